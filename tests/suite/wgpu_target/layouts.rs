//! Random blocks. Each form must read and write the bytes that Vulkan does for the GLSL itself.

use fastrand::Rng;
use spirv_link_build::{Input, LinkOptions, Target, link};
use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::tools;

use super::{project, source};

const FLOATS: u16 = 4096;

/// A type, as what stands before and after a name, and the way to each of its floats.
struct Shape {
    name: String,
    lengths: String,
    floats: Vec<String>,
}

struct Maker {
    rng: Rng,
    has_matrices: bool,
    structs: Vec<String>,
}

impl Maker {
    fn shape(&mut self, depth: u32) -> Shape {
        let indexed = |count: u32, rest: &[String]| {
            Vec::from_iter(
                (0..count).flat_map(|at| rest.iter().map(move |it| format!("[{at}]{it}"))),
            )
        };
        let (scalar, [a, b]) = ([String::new()], [(); 2].map(|()| self.rng.u32(2..=4)));
        let (name, floats) = match self.rng.u32(0..if depth == 0 { 4 } else { 8 }) {
            3 if self.has_matrices => (format!("mat{a}x{b}"), indexed(a, &indexed(b, &scalar))),
            1..=3 => (format!("vec{a}"), indexed(a, &scalar)),
            4 | 5 => {
                let element = self.shape(depth - 1);
                let (lengths, floats) = (
                    format!("[{}]{}", a - 1, element.lengths),
                    indexed(a - 1, &element.floats),
                );
                return Shape {
                    lengths,
                    floats,
                    ..element
                };
            }
            6 | 7 => {
                let (members, floats) = self.members(a - 1, depth - 1);
                let name = format!("S{}", self.structs.len());
                self.structs.push(format!("struct {name} {{ {members} }};"));
                (name, floats)
            }
            _ => ("float".into(), scalar.into()),
        };
        Shape {
            name,
            lengths: String::new(),
            floats,
        }
    }

    fn members(&mut self, count: u32, depth: u32) -> (String, Vec<String>) {
        let (mut text, mut floats) = (String::new(), Vec::new());
        for at in 0..count {
            let shape = self.shape(depth);
            text += &format!("{} m{at}{}; ", shape.name, shape.lengths);
            floats.extend(shape.floats.iter().map(|it| format!(".m{at}{it}")));
        }
        (text, floats)
    }
}

/// Copies each member of a block whole and each float alone, and writes back where it may.
fn program(seed: u64, layout: &str, class: &str) -> String {
    let mut maker = Maker {
        rng: Rng::with_seed(seed),
        has_matrices: layout != "scalar",
        structs: Vec::new(),
    };
    let (members, floats) = maker.members(5, 3);
    let major = if maker.rng.bool() {
        "row_major"
    } else {
        "column_major"
    };
    let copies = String::from_iter((0..5).map(|at| format!("copy.m{at} = block.m{at}; ")));
    let mut body = format!("Whole copy; {copies}");
    for float in floats.iter().take(60) {
        body += &format!("put(block{float}); put(copy{float});\n");
    }
    if class == "buffer" {
        body += &String::from_iter(floats.iter().map(|it| format!("copy{it} += 0.5; ")));
        body += &String::from_iter((0..5).map(|at| format!("block.m{at} = copy.m{at}; ")));
        body += &String::from_iter(
            floats
                .iter()
                .rev()
                .take(60)
                .map(|it| format!("put(block{it});")),
        );
    }
    source(&format!(
        "#extension GL_EXT_scalar_block_layout : require
        {} struct Whole {{ {members} }};
        layout(binding = 2, {layout}, {major}) {class} Block {{ {members} }} block;
        void main() {{ {body} }}",
        maker.structs.concat()
    ))
}

fn check(layout: &str, class: &str) {
    let seeds = std::env::var("LAYOUT_SEEDS").map_or(8, |it| it.parse().unwrap());
    for seed in 0..seeds {
        let code = program(seed, layout, class);
        println!("{code}");
        let numbers = Vec::from_iter((0..FLOATS).map(f32::from));
        let block = match class {
            "uniform" => Resource::Uniform(numbers),
            _ => Resource::Storage(numbers),
        };
        let project = project(&[("main.comp", &code)]);
        project.build().ok();
        tools::assert_valid(&project.output("main"), "vulkan1.3");
        let run = Run::built(&project, "main").named("block", block.clone());
        // The scalar layout needs a flag of spirv-val, and there each float follows the last.
        let expected = match layout {
            "scalar" => in_order(
                code.matches("put(copy").count(),
                code.matches("+= 0.5").count(),
            ),
            _ => {
                let original = Run::compute(&tools::glslang(&code, "comp", &[])).results(0, 0);
                original
                    .bind(0, 1, Resource::ReadOnlyStorage(vec![0.0]))
                    .bind(0, 2, block)
                    .floats(Via::Vulkan)
            }
        };
        run.expect(Via::Spirv, &expected);
        run.expect(Via::Wgsl, &expected);
    }
}

/// What [`program`] gives for a buffer with no gaps.
fn in_order(shown: usize, floats: usize) -> Vec<f32> {
    let read = (0..shown).flat_map(|at| [at as f32; 2]);
    read.chain((0..floats).rev().take(shown).map(|at| at as f32 + 0.5))
        .collect()
}

#[test]
fn std140_uniforms() {
    check("std140", "uniform");
}

#[test]
fn std140_buffers() {
    check("std140", "buffer");
}

#[test]
fn std430_buffers() {
    check("std430", "buffer");
}

#[test]
fn scalar_buffers() {
    check("scalar", "buffer");
}

#[test]
fn the_reflection_of_a_link_shows_no_padding() {
    let code = "#version 450
        struct Inner { float a; };
        layout(binding = 0, std140) buffer Block { layout(offset = 80) float late; layout(offset = 0) Inner inner[2]; vec3 v; } block;
        void main() { Inner copy[2] = block.inner; block.late = copy[1].a + block.v.x; }";
    let module = tools::glslang(code, "comp", &[]);
    let types = [Target::Vulkan1_2, Target::Wgpu].map(|target| {
        let mut options = LinkOptions::default();
        options.target = target;
        let linked = link(&[Input::from_bytes("in.spv", &module).unwrap()], &options).unwrap();
        linked.module.reflect().unwrap().types
    });
    assert_eq!(types[0], types[1]);
}
