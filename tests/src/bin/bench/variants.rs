//! A cold build of ggml's variants against one run of glslc for each, and what rustc makes of the Rust.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{self, Cost, Goal, Profile};
use spirv_link_tests::ggml::{self, Variant};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

const RUNS: usize = 3;

fn glslc(folder: &Path, variant: &Variant, output: &Path) -> Command {
    let mut command = Command::new("glslc");
    command.args([
        "-fshader-stage=compute",
        &format!("--target-env={}", variant.target()),
    ]);
    command.args(
        variant
            .defines
            .iter()
            .map(|(name, value)| format!("-D{name}={value}")),
    );
    command
        .arg(ggml::shaders(folder).join(&variant.source))
        .arg("-o")
        .arg(output);
    command
}

/// `samples` lies beside the checkout of ggml and the list of its variants.
pub fn run(samples: &Path) {
    let folder = samples.parent().unwrap();
    let variants = ggml::variants(folder);
    let project = Project::new(&[("spirv-link.toml", &ggml::manifest(folder, &variants))]);
    let mut ours = Command::new(bench::product(Profile::Debug));
    ours.current_dir(project.dir())
        .args(["build", "--out-dir", "built"])
        .env_remove("SPIRV_LINK_CACHE_DIR");

    // Our build runs between the parts of the peer's work, so that a busy spell of the machine falls on both.
    let (mut alone, mut builds) = (Cost::default(), Vec::new());
    for part in variants.chunks(variants.len().div_ceil(RUNS)) {
        let each = part
            .iter()
            .map(|it| bench::measure(&glslc(folder, it, &project.path("out.spv"))));
        alone = each.fold(alone, Cost::then);
        let _ = std::fs::remove_dir_all(project.path("built"));
        builds.push(bench::measure(&ours));
    }
    let built = bench::median(RUNS, || builds.pop().unwrap());
    println!("  glslc on each of {} variants: {alone}", variants.len());
    println!("  our unoptimised cold build: {built}");
    bench::print_ratio(
        "times faster",
        alone.time() / built.time(),
        Goal::AtLeast(8.0),
    );

    let size = |what, file| {
        let kilobytes = project.read(file).len() as f64 / 1e3;
        bench::print_ratio(what, kilobytes / variants.len() as f64, Goal::AtMost(4.0));
    };
    size("KB of Rust for each variant", "built/shaders.rs");
    project.write(
        "ash.toml",
        format!("generate.ash = true\n{}", ggml::manifest(folder, &variants)),
    );
    let mut with_ash = Command::new(ours.get_program());
    tools::run(with_ash.current_dir(project.dir()).args([
        "build",
        "--manifest",
        "ash.toml",
        "--out-dir",
        "ash",
    ]))
    .ok();
    size("with the code for ash", "ash/shaders.rs");
    project.write("lib.rs", "include!(\"built/shaders.rs\");");
    let mut rustc = Command::new("rustc");
    rustc
        .current_dir(project.dir())
        .args(["--edition=2024", "--crate-type=lib", "lib.rs"]);
    let compiled = bench::median(RUNS, || bench::measure(&rustc));
    println!(
        "  rustc on it: {compiled}, {:.3} of glslc's time",
        compiled.time() / alone.time()
    );
}
