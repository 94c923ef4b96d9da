//! A cold build of real GLSL shaders, against running glslang on each.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{self, Cost, Goal, Profile};
use spirv_link_tests::corpus;
use spirv_link_tests::project::Project;

/// Every third shader is about 115 of them.
const STEP: usize = 3;
const RUNS: usize = 3;

pub fn run(folder: &Path) {
    let ours = bench::product(Profile::Debug);
    let root = folder.join("glsl");
    let shaders = corpus::compiled_glsl(&root, STEP);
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
        build.env("GLSLANG", spirv_link_tests::tools::GLSLANG);
        let built = bench::measure(
            build
                .arg(project.out_dir())
                .env_remove("SPIRV_LINK_CACHE_DIR"),
        );
        assert_eq!(project.output_names().len(), shaders.len());
        (built.time() / alone.time(), built, alone)
    });
    rounds.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (ratio, built, alone) = rounds[RUNS / 2];
    println!("  glslang on each of {} shaders: {alone}", shaders.len());
    println!("  our unoptimised cold build: {built}");
    bench::print_ratio("CPU time, ours to glslang's", ratio, Goal::AtMost(1.2));
}
