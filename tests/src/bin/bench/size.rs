//! The size of real shaders with `optimize = "size"`, beside glslang and `spirv-opt`.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{self, Goal, Profile};
use spirv_link_tests::project::Project;
use spirv_link_tests::{corpus, tools};

pub fn run(folder: &Path) {
    let root = folder.join("glsl");
    let shaders = corpus::compiled_glsl(&root, 1);
    let manifest = corpus::manifest_of(&root, shaders.iter().map(|it| it.0.as_path()));
    let project = Project::new(&[]);
    let [plain, small] = ["none", "size"].map(|level| {
        project.write(
            "spirv-link.toml",
            format!("optimize = '{level}'\n{manifest}"),
        );
        let mut build = Command::new(bench::product(Profile::Release));
        tools::run(
            build
                .current_dir(project.dir())
                .args(project.build_command().get_args()),
        )
        .ok();
        let modules = project
            .output_names()
            .into_iter()
            .map(|name| project.output(&name));
        modules
            .inspect(|it| tools::assert_valid(it, "vulkan1.2"))
            .map(|it| it.len())
            .sum::<usize>()
    });
    let optimized = |module: &[u8]| {
        tools::tool(
            "spirv-opt",
            &["-Os", "--strip-debug", "-", "-o", "-"],
            module,
        )
        .ok()
        .stdout
        .len()
    };
    let compiled: usize = shaders.iter().map(|it| it.1.len()).sum();
    let theirs: usize = shaders.iter().map(|it| optimized(&it.1)).sum();
    println!(
        "  {} shaders, in bytes: glslang {compiled}, with `spirv-opt -Os --strip-debug` {theirs}",
        shaders.len()
    );
    println!("  ours {plain}, with `optimize = \"size\"` {small}");
    bench::print_ratio(
        "size, ours to theirs",
        small as f64 / theirs as f64,
        Goal::AtMost(1.0),
    );
}
