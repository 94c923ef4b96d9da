//! Every GLSL shader that glslang alone compiles to a valid module builds unchanged.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{Profile, product};
use spirv_link_tests::project::Project;
use spirv_link_tests::{corpus, tools};

/// How many instructions a module has in its functions.
fn code_size(module: &[u8]) -> usize {
    let text = tools::disassemble(module);
    let code = text
        .lines()
        .skip_while(|line| !line.contains("= OpFunction "));
    code.count()
}

pub fn run(folder: &Path) {
    let ours = product(Profile::Debug);
    let root = folder.join("glsl");
    let shaders = corpus::compiled_glsl(&root, 1);
    corpus::check_each("valid, with glslang's code", &shaders, |path, alone| {
        let manifest = corpus::manifest_of(&root, [path]);
        let project = Project::new(&[("spirv-link.toml", &manifest)]);
        let mut build = Command::new(&ours);
        build
            .current_dir(project.dir())
            .args(["build", "--out-dir"]);
        let ran = tools::run(build.arg(project.out_dir()));
        if ran.code != Some(0) {
            return Err(ran.stderr);
        }
        let module = project.output("shader0");
        tools::validate(&module, "vulkan1.2")?;
        match (code_size(&module), code_size(alone)) {
            (ours, theirs) if ours == theirs => Ok(()),
            (ours, theirs) => Err(format!("{ours} instructions, and glslang's has {theirs}")),
        }
    });
}
