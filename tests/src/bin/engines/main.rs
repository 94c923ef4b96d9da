//! Checks on the shaders of Vulkan engines: `cargo run -p spirv-link-tests --bin engines -- FOLDER [NAME...]`.
//!
//! FOLDER holds checkouts named `ggml`, `niagara` and `vk_raytracing_tutorial_KHR`, the folder `shaders` of
//! SaschaWillems/Vulkan, and `ggml-variants.tsv`. Each check builds its shaders and validates them. Then it
//! loads each on a device that has only what its `require` gives. The compilers and the driver must be current.

mod devices;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use spirv_link_tests::corpus::{self, Task};
use spirv_link_tests::project::Project;
use spirv_link_tests::{ggml, tools};

/// `outputs` has the name of each output, with the minor version of its Vulkan.
fn check(manifest: &str, outputs: &[(String, char)]) {
    let project = Project::new(&[(
        "spirv-link.toml",
        &format!("generate.ash = true\n{manifest}"),
    )]);
    project.build().ok();
    let items = Vec::from_iter(
        outputs
            .iter()
            .map(|(name, minor)| (PathBuf::from(name), minor)),
    );
    corpus::check_each("valid", &items, |name, minor| {
        let flags = [
            "--scalar-block-layout",
            "--target-env",
            &format!("vulkan1.{minor}"),
            "-",
        ];
        let ran = tools::tool("spirv-val", &flags, &project.output(name.to_str().unwrap()));
        if ran.code == Some(0) {
            Ok(())
        } else {
            Err(ran.stderr)
        }
    });
    devices::load_each(&project, outputs);
}

fn check_files(root: &Path, shaders: &[PathBuf], minor: char) {
    let manifest = corpus::manifest_of(root, shaders.iter().map(PathBuf::as_path));
    let outputs = Vec::from_iter((0..shaders.len()).map(|at| (format!("shader{at}"), minor)));
    check(&format!("target = 'vulkan1.{minor}'\n{manifest}"), &outputs);
}

fn ggml(folder: &Path) {
    let variants = ggml::variants(folder);
    let outputs = variants
        .iter()
        .map(|it| (it.name.clone(), it.target().chars().last().unwrap()));
    check(&ggml::manifest(folder, &variants), &Vec::from_iter(outputs));
}

fn niagara(folder: &Path) {
    let root = folder.join("niagara/src/shaders");
    check_files(&root, &corpus::files(&root, &["glsl"]), '3');
}

fn tutorial(folder: &Path) {
    let root = folder.join("vk_raytracing_tutorial_KHR");
    let stages = [
        "vert", "frag", "comp", "rgen", "rmiss", "rchit", "rahit", "rint", "rcall",
    ];
    check_files(&root, &corpus::files(&root, &stages), '2');
}

fn samples(folder: &Path) {
    let root = folder.join("shaders/glsl");
    let shaders = Vec::from_iter(corpus::compiled_glsl(&root, 1).into_iter().map(|it| it.0));
    check_files(&root, &shaders, '2');
}

fn main() -> ExitCode {
    let tasks: [Task; 4] = [
        ("ggml", ggml),
        ("niagara", niagara),
        ("tutorial", tutorial),
        ("samples", samples),
    ];
    corpus::run_tasks("engines", &tasks)
}
