//! A cold build of real Slang shaders, against running slangc on each.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{self, Cost, Goal, Profile};
use spirv_link_tests::corpus;
use spirv_link_tests::project::Project;

/// Every fourth shader, so that they come from most of the samples.
const STEP: usize = 4;
const COUNT: usize = 40;
const RUNS: usize = 3;

pub fn run(folder: &Path) {
    let (ours, root) = (bench::product(Profile::Debug), folder.join("slang"));
    // slangc refuses a fragment stage that reads `SV_PointSize`.
    let is_shader = |text: String| text.contains("[shader(") && !text.contains("SV_PointSize");
    let mut paths = corpus::files(&root, &["slang"]);
    paths.retain(|path| std::fs::read_to_string(path).is_ok_and(is_shader));
    let paths = Vec::from_iter(
        paths
            .iter()
            .step_by(STEP)
            .take(COUNT)
            .map(|it| it.as_path()),
    );
    let manifest = corpus::manifest_of(&root, paths.iter().copied());

    // The two take turns, so that a busy spell of the machine falls on both.
    let mut rounds = [(); RUNS].map(|()| {
        let project = Project::new(&[("spirv-link.toml", &manifest)]);
        let each = paths.iter().map(|path| {
            let mut slangc = Command::new("slangc");
            slangc
                .arg(path)
                .arg("-I")
                .arg(&root)
                .args(["-target", "spirv", "-O0", "-o"]);
            bench::measure(slangc.arg(project.path("out.spv")))
        });
        let alone = each.fold(Cost::default(), Cost::then);
        let mut build = Command::new(&ours);
        build
            .current_dir(project.dir())
            .args(project.build_command().get_args());
        let built = bench::measure(build.env_remove("SPIRV_LINK_CACHE_DIR"));
        assert_eq!(project.output_names().len(), COUNT);
        (built.time() / alone.time(), built, alone)
    });
    rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (ratio, built, alone) = rounds[RUNS / 2];
    println!("  slangc on each of {COUNT} shaders: {alone}");
    println!("  our unoptimised cold build: {built}");
    bench::print_ratio("CPU time, ours to slangc's", ratio, Goal::AtMost(1.0 / 3.0));
}
