//! Builds NVIDIA's shaders with their own flags, and compares each buffer's layout with plain slangc's:
//! `cargo run -p spirv-link-tests --bin nvpro -- CHECKOUT`, for a checkout of `nvpro-samples/nvpro_core2`.

use std::collections::BTreeMap;
use std::path::Path;
use std::process::Command;

use spirv_link_build::Module;
use spirv_link_build::reflect::{Reflection, Shape, TypeId};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

/// The flags that its CMake files give slangc by default.
const FLAGS: &str = "-emit-spirv-directly -matrix-layout-row-major -force-glsl-scalar-layout -fvk-use-entrypoint-name \
    -profile sm_6_6+spirv_1_6 -target spirv -restrictive-capability-check -O0";

/// Lists where each number, vector and matrix lies, and the stride of each array.
fn flatten(reflection: &Reflection, ty: TypeId, start: u64, found: &mut Vec<String>) {
    match &reflection[ty].shape {
        Shape::Struct { members, .. } => {
            members
                .iter()
                .for_each(|it| flatten(reflection, it.ty, start + it.offset, found));
        }
        Shape::Array {
            element,
            length,
            stride,
            ..
        } => {
            found.push(format!("{start}: {length:?} elements, {stride} apart"));
            flatten(reflection, *element, start, found);
        }
        Shape::Pointer { .. } => found.push(format!("{start}: an address")),
        leaf => found.push(format!("{start}: {leaf:?}")),
    }
}

/// Keyed by the set and the binding, which push constants do not have.
fn layouts(module: &[u8]) -> BTreeMap<Option<(u32, u32)>, Vec<String>> {
    let reflection = Module::read("module", module).unwrap().reflect().unwrap();
    let buffers = reflection
        .bindings
        .iter()
        .filter_map(|it| Some((Some((it.set, it.binding)), it.ty?)));
    let mut all = BTreeMap::new();
    for (slot, ty) in buffers.chain(reflection.push_constants.iter().map(|it| (None, it.ty))) {
        flatten(&reflection, ty, 0, all.entry(slot).or_default());
    }
    all
}

fn main() {
    let checkout = std::env::args().nth(1).expect("usage: nvpro CHECKOUT");
    let root = Path::new(&checkout)
        .canonicalize()
        .unwrap()
        .join("nvshaders");
    let flags = Vec::from_iter(FLAGS.split_whitespace());
    let root_text = toml::Value::from(root.to_str().unwrap());
    let manifest = format!(
        "root = {root_text}\ninclude-dirs = ['..']\ntarget = 'vulkan1.3'\nslang.flags = {flags:?}"
    );
    let project = Project::new(&[("spirv-link.toml", &manifest)]);
    project.build().ok();
    for name in project.output_names() {
        let mut slangc = Command::new("slangc");
        slangc
            .arg(root.join(format!("{name}.slang")))
            .arg("-I")
            .arg(&checkout)
            .args(&flags);
        tools::run(slangc.arg("-o").arg(project.path("alone.spv"))).ok();
        let (ours, theirs) = (
            layouts(&project.output(&name)),
            layouts(&project.read("alone.spv")),
        );
        assert_eq!(ours, theirs, "{name}");
        let parts = Vec::from_iter(ours.values().flatten());
        let matrices = parts.iter().filter(|it| it.contains("Matrix")).count();
        println!(
            "{name}: {} parts agree, of which {matrices} are matrices",
            parts.len()
        );
    }
}
