//! How many vertex and fragment shaders naga loads, as they are and after the `wgpu` target.

use std::collections::BTreeMap;
use std::panic;
use std::path::Path;

use naga::front::spv;
use naga::valid::{Capabilities, ValidationFlags, Validator};
use spirv_link_tests::bench::{Profile, product};
use spirv_link_tests::project::Project;
use spirv_link_tests::{corpus, tools};

/// As wgpu does on a device with every feature.
fn loads(module: &[u8]) -> bool {
    let options = spv::Options {
        adjust_coordinate_space: false,
        ..Default::default()
    };
    let mut validator = Validator::new(ValidationFlags::all(), Capabilities::all());
    let attempt = panic::AssertUnwindSafe(|| {
        spv::parse_u8_slice(module, &options).is_ok_and(|it| validator.validate(&it).is_ok())
    });
    let hook = panic::take_hook();
    panic::set_hook(Box::new(|_| {}));
    let loaded = panic::catch_unwind(attempt);
    panic::set_hook(hook);
    loaded.unwrap_or(false)
}

/// The first line of an error, without the names in it.
pub fn cause(message: &str) -> String {
    let line = message
        .lines()
        .find(|line| line.starts_with("error"))
        .unwrap_or(message);
    let is_ours = |word: &str| word.starts_with(char::is_uppercase);
    let parts = line.split('`').enumerate();
    let parts = parts.map(|(at, part)| {
        if at % 2 == 0 || is_ours(part) {
            part
        } else {
            "…"
        }
    });
    parts.collect::<Vec<_>>().join("`")
}

pub fn run(folder: &Path) {
    let ours = product(Profile::Debug);
    let output = Project::new(&[]);
    for language in ["glsl", "hlsl", "slang"] {
        let mut modules = corpus::valid_modules(&folder.join(language), "vulkan1.3");
        modules.retain(|(path, _)| {
            let name = path.to_string_lossy();
            name.ends_with(".vert.spv") || name.ends_with(".frag.spv")
        });
        let (mut before, mut after) = (0, 0);
        let (mut refusals, mut outcomes) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for (path, module) in &modules {
            before += usize::from(loads(module));
            let mut command = std::process::Command::new(&ours);
            command
                .args([
                    "link",
                    "--target-env",
                    "wgpu",
                    "--on-collision",
                    "next-free",
                ])
                .arg(path);
            let ran = tools::run(command.arg("-o").arg(output.path("out.spv")));
            let outcome = if ran.code == Some(0) {
                let lowered = output.read("out.spv");
                after += 1;
                let loaded = loads(&lowered)
                    .then_some(())
                    .ok_or("naga refuses it".into());
                tools::validate(&lowered, "vulkan1.3").and(loaded)
            } else {
                refusals
                    .entry(cause(&ran.stderr))
                    .or_default()
                    .push(path.clone());
                let causes = [
                    "the wgpu target does not support",
                    "wgpu could not set the specialization constant",
                ];
                let is_explained = causes.iter().any(|it| ran.stderr.contains(it));
                is_explained.then_some(()).ok_or(ran.stderr)
            };
            outcomes.push((path.clone(), outcome));
        }
        println!(
            "  {language}: naga loads {before} of {} before, {after} after",
            modules.len()
        );
        corpus::print_groups(folder, &refusals);
        let what = "valid and loaded, or refused with the cause";
        corpus::check_each(what, &outcomes, |_, outcome| outcome.clone());
    }
}
