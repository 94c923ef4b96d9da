//! One discovered build makes an output of every Slang shader that slangc alone compiles.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{Profile, product};
use spirv_link_tests::project::Project;
use spirv_link_tests::{corpus, tools};

/// The stage and the name of each entry point.
fn entry_points(module: &[u8]) -> BTreeSet<(String, String)> {
    let text = tools::disassemble(module);
    let each = text.lines().filter_map(|line| {
        let (stage, rest) = line.trim().strip_prefix("OpEntryPoint ")?.split_once(' ')?;
        Some((stage.into(), rest.split('"').nth(1)?.into()))
    });
    each.collect()
}

pub fn run(folder: &Path) {
    let (root, project) = (folder.join("slang"), Project::new(&[]));
    let short = |path: &Path| {
        path.strip_prefix(&root)
            .unwrap()
            .to_str()
            .unwrap()
            .to_owned()
    };
    // The samples keep each compiled stage beside its source.
    let (mut shaders, mut exclude) = (Vec::new(), vec!["**/*.spv".to_owned()]);
    for path in corpus::files(&root, &["slang"]) {
        if !String::from_utf8_lossy(&project.read(&path)).contains("[shader(") {
            continue;
        }
        let mut slangc = Command::new("slangc");
        slangc.arg(&path).arg("-I").arg(&root);
        slangc.args(["-target", "spirv", "-O0", "-fvk-use-entrypoint-name", "-o"]);
        if tools::run(slangc.arg(project.path("alone.spv"))).code == Some(0) {
            shaders.push((path, project.read("alone.spv")));
        } else {
            println!("  slangc itself refuses {}", short(&path));
            exclude.push(short(&path));
        }
    }
    let (root_text, exclude) = (
        toml::Value::from(root.to_str().unwrap()),
        toml::Value::from(exclude),
    );
    project.write(
        "spirv-link.toml",
        format!("root = {root_text}\nexclude = {exclude}"),
    );
    let mut build = Command::new(product(Profile::Debug));
    tools::run(
        build
            .current_dir(project.dir())
            .args(project.build_command().get_args()),
    )
    .ok();

    corpus::check_each(
        "valid, with slangc's entry points",
        &shaders,
        |path, alone| {
            let module = project.output(&short(&path.with_extension("")).replace('/', "_"));
            tools::validate(&module, "vulkan1.2")?;
            match (entry_points(&module), entry_points(alone)) {
                (ours, theirs) if ours == theirs => Ok(()),
                (ours, theirs) => Err(format!("{ours:?}, and slangc's has {theirs:?}")),
            }
        },
    );
}
