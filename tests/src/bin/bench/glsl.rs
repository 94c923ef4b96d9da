//! A cold build of real GLSL shaders, against running glslang on each.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{self, Cost, Goal, Profile};
use spirv_link_tests::project::Project;
use spirv_link_tests::{binary, corpus};

/// Every third shader, so that they come from most of the samples.
const STEP: usize = 3;
const COUNT: usize = 100;
const RUNS: usize = 5;

pub fn run(folder: &Path) {
    let ours = bench::product(Profile::Debug);
    let root = folder.join("glsl");
    let shaders = &corpus::compiled_glsl(&root, STEP)[..COUNT];
    let paths = || shaders.iter().map(|(path, _)| path.as_path());
    let manifest = corpus::manifest_of(&root, paths());

    // The two take turns, so that a busy spell of the machine falls on both.
    let mut rounds = [(); RUNS].map(|()| {
        let project = Project::new(&[("spirv-link.toml", &manifest)]);
        let output = project.path("out.spv");
        let each = paths().map(|path| bench::measure(&corpus::glslang_command(path, &output)));
        let alone = each.fold(Cost::default(), Cost::then);

        let mut build = Command::new(&ours);
        build
            .current_dir(project.dir())
            .args(["build", "--out-dir"]);

        let built = bench::measure(
            build
                .arg(project.out_dir())
                .env_remove("SPIRV_LINK_CACHE_DIR"),
        );
        for (index, (path, module)) in shaders.iter().enumerate() {
            let [ours, theirs] = [&project.output(&format!("shader{index}")), module]
                .map(|it| binary::code_outline(it));
            assert_eq!(ours, theirs, "{}", path.display());
        }
        (built.time() / alone.time(), built, alone)
    });
    rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (ratio, built, alone) = rounds[RUNS / 2];
    println!("  glslang on each of {} shaders: {alone}", shaders.len());
    println!("  our unoptimised cold build: {built}");
    bench::print_ratio("CPU time, ours to glslang's", ratio, Goal::AtMost(0.1));
}
