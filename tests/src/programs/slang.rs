//! Random Slang modules, imported from Slang, GLSL and WESL.
//!
//! Plain slangc compiles the one file, so nothing of the product has a part in the expected values.

use std::collections::BTreeSet;
use std::process::Command;

use fastrand::Rng;

use super::slang_source::{Buffer, Importer, Program, generate};
use super::{contents, explain, fill_gaps};
use crate::gpu::{Resource, Run, Via};
use crate::project::Project;
use crate::tools;

/// Builds and runs the program of `seed`. The error has the cause and the sources.
pub fn check(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let importer = [Importer::Slang, Importer::Glsl, Importer::Wesl][(seed % 3) as usize];
    let program = generate(&mut rng, importer);
    let target = rng
        .choice(["vulkan1.1", "vulkan1.2", "vulkan1.3", "wgpu"])
        .unwrap();
    let project = Project::new(&[("spirv-link.toml", &format!("target = '{target}'"))]);
    for (name, text) in &program.files {
        project.write(format!("shaders/{name}"), text);
    }
    let ran = project.build();
    let outcome = match ran.code {
        Some(0) => compare(&project, &program, target),
        _ => Err(ran.stderr),
    };
    outcome.map_err(|cause| explain(seed, &cause, &project, &program.files))
}

fn filled(index: usize, buffer: &Buffer) -> Resource {
    match contents(index) {
        Resource::Uniform(floats) if buffer.is_storage => Resource::ReadOnlyStorage(floats),
        uniform => uniform,
    }
}

fn compare(project: &Project, program: &Program, target: &str) -> Result<(), String> {
    tools::validate(
        &project.output("main"),
        if target == "wgpu" {
            "vulkan1.2"
        } else {
            target
        },
    )?;
    project.write("whole.slang", &program.whole);
    let mut slangc = Command::new("slangc");
    // Debian 12's lavapipe refuses most of these programs as slangc writes them for SPIR-V 1.5.
    slangc
        .current_dir(project.dir())
        .args(["-profile", "spirv_1_3"]);
    tools::run(slangc.args(["whole.slang", "-target", "spirv", "-O0", "-o", "whole.spv"])).ok();
    // Debian's validator does not know Slang's number among the source languages.
    let (mut words, source_of_slang) =
        (tools::words(&project.read("whole.spv")), [3 << 16 | 3, 11]);
    let at = words
        .windows(2)
        .position(|it| it == source_of_slang)
        .unwrap();
    words[at + 1] = 0;
    let mut reference = Run::compute(&tools::bytes(&words)).results(0, 0);
    for (index, buffer) in program.buffers.iter().enumerate() {
        reference = reference.bind(0, index as u32 + 1, filled(index, buffer));
    }

    let described = project.report()["outputs"]["main"].take();
    let (mut run, mut taken, mut bound) = (
        Run::built(project, "main"),
        BTreeSet::new(),
        BTreeSet::new(),
    );
    for resource in described["bindings"].as_array().unwrap() {
        let binding = resource["binding"].as_u64().unwrap() as u32;
        taken.insert(binding);
        let is_it = |it: &Buffer| resource["source"] == it.file && resource["name"] == it.name;
        match program.buffers.iter().position(is_it) {
            Some(index) if bound.insert(index) => {
                run = run.bind(0, binding, filled(index, &program.buffers[index]))
            }
            None if binding == 0 => {}
            _ => {
                return Err(format!(
                    "this resource is unknown, or comes twice: {resource}"
                ));
            }
        }
    }
    let expected = reference.floats(Via::Vulkan);
    let got = fill_gaps(run, &taken).floats(if target == "wgpu" {
        Via::Wgpu
    } else {
        Via::Vulkan
    });
    match got[..24] == expected[..24] {
        true => Ok(()),
        false => Err(format!(
            "computed {:?}, expected {:?}",
            &got[..24],
            &expected[..24]
        )),
    }
}
