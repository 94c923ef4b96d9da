//! Random WESL modules with defines, permutations, and items that share their names.
//!
//! wgpu alone runs the one file, so nothing of the product has a part in the expected values.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::Value;

use super::wesl_source::{Permutation, Program, QUALITIES, generate};
use super::{contents, explain, fill_gaps};
use crate::gpu::{Run, Via};
use crate::project::Project;
use crate::tools;

/// Builds the program of `seed`, and runs some permutations with some overrides set. The error has the
/// cause and the sources.
pub fn check(seed: u64) -> Result<(), String> {
    let mut rng = Rng::with_seed(seed);
    let program = generate(&mut rng);
    let target = rng
        .choice(["vulkan1.0", "vulkan1.2", "vulkan1.3", "wgpu", "wgpu"])
        .unwrap();
    let manifest = format!(
        "target = '{target}'\ndebug-info = {}\ndefines = {{ {} }}\n[link.main]\ninputs = ['main.wesl']\n\
         permutations = {{ FOG = [false, true], RAIN = [0, 1], QUALITY = {QUALITIES:?} }}\n",
        rng.u8(..4) == 0,
        program.defines,
    );
    let project = Project::new(&[("spirv-link.toml", &manifest)]);
    for (name, text) in &program.files {
        project.write(format!("shaders/{name}"), text);
    }
    let ran = project.build();
    let outcome = match ran.code {
        Some(0) => check_names(&project)
            .and_then(|()| (0..3).try_for_each(|_| compare(&project, &program, target, &mut rng))),
        _ => Err(ran.stderr),
    };
    outcome.map_err(|cause| explain(seed, &cause, &project, &program.files))
}

/// A number after a name would depend on the order in which the shader uses the items.
fn check_names(project: &Project) -> Result<(), String> {
    let code = String::from_utf8(project.read(project.out_dir().join("shaders.rs"))).unwrap();
    let numbered = code
        .lines()
        .find(|it| it.contains("_2:") || it.contains("Params2"));
    numbered.map_or(Ok(()), |line| {
        Err(format!("an item is told apart by a number: {line}"))
    })
}

fn compare(
    project: &Project,
    program: &Program,
    target: &str,
    rng: &mut Rng,
) -> Result<(), String> {
    let permutation = Permutation {
        fog: rng.bool(),
        rain: rng.bool(),
        quality: rng.usize(..QUALITIES.len()),
    };
    let name = permutation.output_name();
    let described = project.report()["outputs"][&name].take();
    tools::validate(
        &project.output(&name),
        if target == "wgpu" {
            "vulkan1.2"
        } else {
            target
        },
    )?;
    let is = |item: &Value, (file, name): &(String, String)| {
        item["source"] == **file && item["name"] == **name
    };

    let whole = program.whole(permutation);
    let (mut reference, mut run) = (Run::wgsl(&whole).results(0, 0), Run::built(project, &name));
    for (index, binding) in (0..program.uniforms.len()).zip(1..) {
        reference = reference.bind(0, binding, contents(index));
    }
    let mut taken = BTreeSet::new();
    for resource in described["bindings"].as_array().unwrap() {
        let binding = resource["binding"].as_u64().unwrap() as u32;
        taken.insert(binding);
        if let Some(index) = program.uniforms.iter().position(|it| is(resource, it)) {
            run = run.bind(0, binding, contents(index));
        }
    }
    let mut set = Vec::new();
    for (declared, id) in program.overrides.iter().zip(0..) {
        // The defaults are small too, so an override is often set to its own.
        let value = f64::from(rng.u8(1..5));
        let mut listed = described["spec_constants"].as_array().unwrap().iter();
        if let Some(own) = listed.find(|it| is(it, declared))
            && (own["required"] == true || rng.bool())
        {
            let value = if own["scalar"] == "bool" {
                value % 2.0
            } else {
                value
            };
            reference = reference.specialize(id, value);
            run = run.specialize(own["id"].as_u64().unwrap() as u32, value);
            set.push((declared, value));
        }
    }
    let expected = reference.floats(Via::Wgsl);
    let got = fill_gaps(run, &taken).floats(if target == "wgpu" {
        Via::Wgpu
    } else {
        Via::Vulkan
    });
    match got == expected {
        true => Ok(()),
        false => Err(format!(
            "with {set:?}, {name} computed {:?}, expected {:?}\n// as one file\n{whole}",
            &got[..48],
            &expected[..48]
        )),
    }
}
