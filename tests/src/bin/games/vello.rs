//! vello's compute shaders, with the permutations that vello itself builds.

use std::path::Path;

use spirv_link_tests::corpus;
use spirv_link_tests::project::Project;

const MANIFEST: &str = r#"
target = "wgpu"
discover = true
include-dirs = ["shared"]

[generate]
wgpu = true
wgpu-source = "wgsl"

[link.pathtag_scan]
inputs = ["pathtag_scan.wgsl"]
variants = { large = {}, small = { small = true } }

[link.fine]
inputs = ["fine.wgsl"]
variants = { area = {}, msaa8 = { msaa = true, msaa8 = true }, msaa16 = { msaa = true, msaa16 = true } }
"#;

pub fn run(folder: &Path) {
    let project = Project::new(&[("spirv-link.toml", MANIFEST)]);
    super::copy(
        &project,
        &folder.join("vello/vello_shaders/shader"),
        "shaders",
        &["wgsl"],
    );
    super::build(&project, "spirv-link.toml").unwrap();
    let (outputs, root) = (project.output_names(), project.path("shaders"));
    let shaders = corpus::files(&root, &["wgsl"]).into_iter();
    let shaders = shaders.filter(|it| it.parent() == Some(&root));
    let shaders = Vec::from_iter(shaders.map(|it| (it, ())));
    corpus::check_each("shaders that build", &shaders, |path, ()| {
        let stem = path.file_stem().unwrap().to_str().unwrap();
        let is_variant = |name: &String| {
            MANIFEST.contains(&format!("[link.{stem}]")) && name.starts_with(&format!("{stem}_"))
        };
        let is_built = outputs.iter().any(|it| it == stem || is_variant(it));
        is_built.then_some(()).ok_or("it made no output".into())
    });
    println!("  {} outputs", outputs.len());
}
