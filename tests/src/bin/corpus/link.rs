//! Links the shaders alone and together, and compares `shift` with `spirv-opt`.

use std::path::{Path, PathBuf};

use spirv_link_build::{Input, LinkOptions, OnCollision, link};
use spirv_link_tests::crowded::{Crowded, bindings};
use spirv_link_tests::{binary, corpus, tools};

fn linked(modules: &[impl AsRef<[u8]>], options: &LinkOptions) -> Result<Vec<u8>, String> {
    let inputs = modules.iter().enumerate().map(|(at, module)| {
        Input::from_words(format!("input {at}"), tools::words(module.as_ref()))
    });
    let linked = link(&Vec::from_iter(inputs), options).map_err(|error| error.to_string())?;
    Ok(linked.module.to_bytes())
}

pub fn run(folder: &Path) {
    let modules = corpus::valid_modules(folder, "vulkan1.3");
    let mut options = LinkOptions::default();
    options.verify_ids = true;
    corpus::check_each(
        "linked alone, valid and with the same code",
        &modules,
        |_, module| {
            let output = linked(&[module], &options)?;
            tools::validate(&output, "vulkan1.3")?;
            let is_same = binary::code_outline(&output) == binary::code_outline(module);
            is_same.then_some(()).ok_or("the code differs".into())
        },
    );

    let mut as_built = options.clone();
    (as_built.remove_dead_code, as_built.on_collision) = (true, Some(OnCollision::NextFree));
    as_built.target = spirv_link_build::Target::Vulkan1_3;
    corpus::check_each(
        "linked alone as a build does, valid",
        &modules,
        |_, module| tools::validate(&linked(&[module], &as_built)?, "vulkan1.3"),
    );

    let renamed = modules
        .iter()
        .enumerate()
        .map(|(at, (_, module))| binary::rename_entry_points(module, &format!("shader{at}")));
    let renamed: Vec<Vec<u8>> = renamed.collect();
    let draw = |seed| {
        let mut drawn: Vec<&Vec<u8>> = renamed.iter().collect();
        fastrand::Rng::with_seed(seed).shuffle(&mut drawn);
        drawn.truncate(300);
        (PathBuf::from(format!("seed {seed}")), drawn)
    };
    (options.use_highest_version, as_built.use_highest_version) = (true, true);
    corpus::check_each(
        "draws of 300 from all compilers, valid for Vulkan 1.3",
        &Vec::from_iter((0..10).map(draw)),
        |_, drawn| {
            [&options, &as_built]
                .iter()
                .try_for_each(|options| tools::validate(&linked(drawn, options)?, "vulkan1.3"))
        },
    );
}

/// Needs the `spirv-opt` of 2025 or later.
pub fn shift(_: &Path) {
    let modules: Vec<_> = (0..500)
        .map(|seed| {
            (
                PathBuf::from(format!("seed {seed}")),
                Crowded::new(seed).module(),
            )
        })
        .collect();
    let mut options = LinkOptions::default();
    options.on_collision = Some(OnCollision::Shift);
    corpus::check_each(
        "random modules numbered as spirv-opt does",
        &modules,
        |_, module| {
            let theirs = tools::tool(
                "spirv-opt",
                &["--resolve-binding-conflicts", "-", "-o", "-"],
                module,
            )
            .ok()
            .stdout;
            let (ours, theirs) = (bindings(&linked(&[module], &options)?), bindings(&theirs));
            (ours == theirs)
                .then_some(())
                .ok_or(format!("{ours:?} against {theirs:?}"))
        },
    );
}
