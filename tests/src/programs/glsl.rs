//! Random GLSL programs, each as one file and as a shader with libraries. The two must compute the same.
//!
//! glslang alone compiles the one file, so nothing of the product has a part in the expected values.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::glsl_source::{Program, generate};
use super::{contents, explain, fill_gaps};
use crate::gpu::{Run, Via};
use crate::project::Project;
use crate::tools;

/// Builds and runs the program of `seed` in both forms. The error has the cause and the sources.
pub fn check(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let program = generate(&mut rng);
    let whole = tools::glslang(&program.whole, "comp", &["--target-env", "vulkan1.1"]);
    let mut reference = Run::compute(&whole).results(0, 0);
    for (index, binding) in (0..program.uniforms.len()).zip(1..) {
        reference = reference.bind(0, binding, contents(index));
    }
    let expected = reference.floats(Via::Vulkan);

    let target = rng
        .choice(["vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3", "wgpu"])
        .unwrap();
    let project = Project::new(&[]);
    for (name, text) in &program.files {
        project.write(format!("shaders/{name}"), text);
    }
    let outcome = build(&project, &program, target, &mut rng).and_then(|()| {
        let got = run(&project, &program, target)?;
        match got == expected {
            true => Ok(()),
            false => Err(format!(
                "computed {:?}, expected {:?}",
                &got[..12],
                &expected[..12]
            )),
        }
    });
    outcome.map_err(|cause| explain(seed, &cause, &project, &program.files))
}

/// By discovery, by a table, through `uses`, or through a stored library.
fn build(project: &Project, program: &Program, target: &str, rng: &mut Rng) -> Result<(), String> {
    let top = format!("target = '{target}'\ndebug-info = {}\n", rng.u8(..4) == 0);
    let build = |tables: String| {
        project.write("spirv-link.toml", top.clone() + &tables);
        let ran = project.build();
        if ran.code == Some(0) {
            Ok(())
        } else {
            Err(ran.stderr)
        }
    };
    let libraries = &program.libraries[..];
    let (first, rest) = libraries.split_at(rng.usize(1..=libraries.len()));
    let library = |inputs: &[String]| {
        format!(
            "[link.part]\ninputs = {inputs:?}\ncreate-library = true\nallow-partial-linkage = true\n"
        )
    };
    let (way, place) = (rng.u8(..4), rng.usize(..));
    let table = |inputs: &[String]| {
        let mut inputs = inputs.to_vec();
        inputs.insert(place % (inputs.len() + 1), "main.comp".into());
        format!("[link.main]\ninputs = {inputs:?}\n")
    };
    match way {
        0 => build(String::new()),
        1 => build(table(libraries)),
        2 if !rest.is_empty() => build(table(first) + "uses = ['part']\n" + &library(rest)),
        _ => {
            build(library(first))?;
            project.write("shaders/part.spv", project.output("part"));
            build(table(&[&["part.spv".into()], rest].concat()))
        }
    }
}

fn run(project: &Project, program: &Program, target: &str) -> Result<Vec<f32>, String> {
    let module = project.output("main");
    tools::validate(
        &module,
        if target == "wgpu" {
            "vulkan1.2"
        } else {
            target
        },
    )?;
    let (report, mut run) = (project.report(), Run::compute(&module));
    let mut taken = BTreeSet::new();
    for resource in report["outputs"]["main"]["bindings"].as_array().unwrap() {
        let binding = resource["binding"].as_u64().unwrap() as u32;
        taken.insert(binding);
        run = match program
            .uniforms
            .iter()
            .position(|name| resource["name"] == **name)
        {
            Some(index) => run.bind(0, binding, contents(index)),
            None => run.results(0, binding),
        };
    }
    let run = fill_gaps(run, &taken);
    Ok(run.floats(if target == "wgpu" {
        Via::Wgpu
    } else {
        Via::Vulkan
    }))
}
