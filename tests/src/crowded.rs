//! Random modules whose resources crowd onto a few slots.

use std::collections::BTreeMap;

use crate::{shorthand, tools};

pub struct Resource {
    pub set: u32,
    pub binding: u32,
    pub kind: Kind,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Buffer,
    Image,
    Sampler,
    Samplers,
}

pub struct Crowded {
    /// In the order of their ids. Each is named `r` and its position.
    pub resources: Vec<Resource>,
    /// For each compute entry point: the positions of the resources that it uses.
    pub entry_points: Vec<Vec<usize>>,
}

impl Crowded {
    pub fn new(seed: u64) -> Self {
        let rng = &mut fastrand::Rng::with_seed(seed);
        let count = rng.usize(2..12);
        let kinds = [Kind::Buffer, Kind::Image, Kind::Sampler, Kind::Samplers];
        let resources = (0..count).map(|_| Resource {
            set: rng.u32(..2),
            binding: rng.u32(..4),
            kind: kinds[rng.usize(..4)],
        });
        let resources = resources.collect();
        let entry_points =
            (0..rng.usize(1..4)).map(|_| (0..count).filter(|_| rng.u32(..3) > 0).collect());
        Self {
            resources,
            entry_points: entry_points.collect(),
        }
    }

    pub fn module(&self) -> Vec<u8> {
        let mut text = "%image = OpTypeImage %f32 2D 0 0 0 1 Unknown; %sampler = OpTypeSampler; %samplers = OpTypeArray %sampler %u_2;".to_owned();
        for (at, Resource { set, binding, kind }) in self.resources.iter().enumerate() {
            let (class, ty) = match kind {
                Kind::Buffer => ("Uniform", "%Scalar"),
                Kind::Image => ("UniformConstant", "%image"),
                Kind::Sampler => ("UniformConstant", "%sampler"),
                Kind::Samplers => ("UniformConstant", "%samplers"),
            };
            text += &format!(
                "var %r{at} {class} {ty}; OpDecorate %r{at} DescriptorSet {set}; OpDecorate %r{at} Binding {binding}
                fn %use{at} %void; %x{at} = OpLoad {ty} %r{at}; end;"
            );
        }
        for (entry, used) in self.entry_points.iter().enumerate() {
            let calls = used
                .iter()
                .map(|at| format!("%c{entry}x{at} = OpFunctionCall %void %use{at};"));
            text += &format!("compute %main{entry}; {} end;", String::from_iter(calls));
        }
        shorthand::module(&text)
    }
}

/// The `Binding` of each variable, by its name.
pub fn bindings(module: &[u8]) -> BTreeMap<String, u32> {
    let text = tools::disassemble(module);
    let found = text
        .lines()
        .filter_map(|line| line.strip_prefix("OpDecorate %")?.split_once(" Binding "));
    found
        .map(|(name, binding)| (name.to_owned(), binding.parse().unwrap()))
        .collect()
}
