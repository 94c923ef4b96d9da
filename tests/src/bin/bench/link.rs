//! `link` beside the `spirv-link` on `PATH`, with the same arguments.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{self, Cost, Goal, Profile, print_ratio};
use spirv_link_tests::project::Project;
use spirv_link_tests::{binary, corpus, tools};

use crate::synthetic;

pub struct Work {
    project: Project,
    names: Vec<String>,
}

impl Work {
    pub fn new(modules: impl Iterator<Item = Vec<u8>>) -> Self {
        let (project, mut names, mut size) = (Project::new(&[]), Vec::new(), 0);
        for module in modules {
            names.push(format!("{}.spv", names.len()));
            project.write(&names[names.len() - 1], &module);
            size += module.len();
        }
        println!("  {} modules, {:.2} MB", names.len(), size as f64 / 1e6);
        Self { project, names }
    }

    pub fn measure(&self, mut linker: Command) -> Cost {
        bench::measure(
            linker
                .current_dir(self.project.dir())
                .args(&self.names)
                .args(["-o", "linked"]),
        )
    }
}

/// Prints the median cost of each linker on its work, whose output must be valid. They take
/// turns, so that a change in the machine's speed falls on all alike.
fn compare<const N: usize>(rounds: usize, runs: [(&Linker, &Work); N]) -> [Cost; N] {
    let mut costs = [(); N].map(|()| Vec::new());
    for round in 0..rounds {
        for ((linker, work), costs) in runs.iter().zip(&mut costs) {
            costs.extend((0..linker.repeats).map(|_| work.measure((linker.command)())));
            if round == 0 {
                tools::validate(&work.project.read("linked"), "vulkan1.2").unwrap();
            }
        }
    }
    std::array::from_fn(|at| {
        let cost = bench::median(costs[at].len(), || costs[at].pop().unwrap());
        println!(
            "    {} on {}: {cost}",
            runs[at].0.name,
            runs[at].1.names.len()
        );
        cost
    })
}

struct Linker {
    name: String,
    command: Box<dyn Fn() -> Command>,
    /// Runs in each round: more for one that takes less time.
    repeats: usize,
}

fn ours(profile: Profile) -> Linker {
    let program = bench::product(profile);
    let command = move || {
        let mut command = Command::new(&program);
        command.arg("link");
        command
    };
    Linker {
        name: format!("ours, {profile:?}"),
        command: Box::new(command),
        repeats: 5,
    }
}

fn peer() -> Linker {
    let version = tools::tool("spirv-link", &["--version"], b"").ok().text();
    let name = format!("spirv-link, {}", version.lines().next().unwrap_or_default());
    Linker {
        name,
        command: Box::new(|| Command::new("spirv-link")),
        repeats: 1,
    }
}

/// 300 of the real shaders.
pub fn real_work(folder: &Path) -> Work {
    // spirv-link gives a valid module only for inputs of one version and one addressing model.
    let is_plain = |module: &Vec<u8>| {
        binary::minor_version(module) == 0
            && tools::disassemble(module).contains("OpMemoryModel Logical")
    };
    let modules = corpus::valid_modules(&folder.join("glsl"), "vulkan1.2")
        .into_iter()
        .map(|(_, module)| module)
        .filter(is_plain);
    Work::new(
        modules
            .take(300)
            .enumerate()
            .map(|(at, module)| binary::rename_entry_points(&module, &format!("shader{at}"))),
    )
}

pub fn real(folder: &Path) {
    let work = real_work(folder);
    let linkers = [peer(), ours(Profile::Release), ours(Profile::Debug)];
    let [peer, release, debug] = compare(21, linkers.each_ref().map(|linker| (linker, &work)));
    let [release_ratio, debug_ratio] = [release, debug].map(|it| peer.time() / it.time());
    println!("  times faster: {release_ratio:.1}, and {debug_ratio:.1} unoptimised");
    println!(
        "  share of the memory: {:.2}",
        release.memory as f64 / peer.memory as f64
    );
}

pub fn synthetic(_: &Path) {
    let [small, large] = [1000, 10_000].map(|count| Work::new((0..count).map(synthetic::module)));
    let linker = ours(Profile::Release);
    let [theirs, own] = compare(3, [(&peer(), &small), (&linker, &small)]);
    print_ratio(
        "times faster",
        theirs.time() / own.time(),
        Goal::AtLeast(150.0),
    );
    print_ratio(
        "share of the memory",
        own.memory as f64 / theirs.memory as f64,
        Goal::AtMost(0.25),
    );
    let [small, large] = compare(7, [(&linker, &small), (&linker, &large)]);
    print_ratio(
        "time for 10,000 over time for 1,000",
        large.time() / small.time(),
        Goal::AtMost(12.0),
    );
}
