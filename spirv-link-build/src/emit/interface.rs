//! What is worked out once for an output, before any of its code is written.

use super::names::{Case, Namer};
use super::options::{GenerateOptions, LinkedOutput};
use super::structs::Structs;
use super::translator::Translator;
use super::vertex::VertexInput;
use crate::base::{Map, Set, Stage, Target};
use crate::reflect::{EntryPoint, Reflection, Shape, TypeId};

/// Offsets and sizes of push constants are 32 bits wide in every API.
const PUSH_LIMIT: u64 = 0xFFFF_FFFC;

pub(super) struct OutputInterface<'a> {
    pub(super) linked: LinkedOutput<'a>,
    pub(super) reflection: &'a Reflection,
    /// Whether entry points and overrides go by their names in the WGSL, as that is what wgpu gets.
    pub(super) names_follow_wgsl: bool,
    /// The constant of each entry point.
    pub(super) entry_constants: Vec<String>,
    /// For each binding that is a buffer: its least size, and whether it ends in an open array.
    pub(super) buffer_sizes: Vec<Option<(u64, bool)>>,
    /// Where each push-constant block starts and ends.
    pub(super) push_spans: Vec<(u64, u64)>,
    pub(super) vertex_inputs: Vec<VertexInput>,
    /// The shader's name for each struct that it uses, and the identifier among all outputs.
    pub(super) structs: Vec<(String, String)>,
}

impl<'a> OutputInterface<'a> {
    pub(super) fn new(
        output: LinkedOutput<'a>,
        options: &GenerateOptions,
        structs: &mut Structs,
    ) -> Self {
        let reflection = output.reflection;
        let is_for_wgpu = output.target == Target::Wgpu || options.wgpu;
        let mut translator = Translator::new(structs, output, is_for_wgpu);

        let mut buffer_sizes = Vec::new();
        for binding in &reflection.bindings {
            buffer_sizes.push(binding.ty.map(|block| {
                translator.block(block, &binding.name, false);
                (translator.binding_size(block), is_open(reflection, block))
            }));
        }

        // wgpu demands the padding at the end of a block; in Vulkan it could reach into another range.
        let tight = !is_for_wgpu;
        let mut push_spans = Vec::new();
        for block in &reflection.push_constants {
            let made = translator.block(block.ty, &block.name, tight);
            let whole = made.filter(|_| !tight || reflection.push_constants.len() == 1);
            let end = whole.map_or(block.offset.saturating_add(block.size), |made| made.size);
            let end = end.min(PUSH_LIMIT).next_multiple_of(4);
            push_spans.push(((block.offset / 4 * 4).min(end), end));
        }

        for ty in &reflection.types {
            if let Shape::Pointer { pointee: Some(to) } = ty.shape {
                translator.block(to, "pointee", false);
            }
        }
        let (mut blocks, mut seen) = (translator.used, Set::new());
        blocks.retain(|(_, identifier)| seen.insert(identifier.clone()));

        let vertex = Vec::from_iter(
            reflection
                .entry_points
                .iter()
                .enumerate()
                .filter(|it| it.1.stage == Stage::Vertex),
        );
        let mut modules = Namer::new(Case::Snake);
        let vertex_inputs = vertex.iter().filter_map(|&(at, entry)| {
            let suffix = if vertex.len() == 1 { "" } else { &entry.name };
            VertexInput::new(
                modules.one(&format!("vertex {suffix}")),
                output,
                at,
                structs,
            )
        });

        Self {
            linked: output,
            reflection,
            names_follow_wgsl: reflection.loads_wgsl() && (options.wgpu || options.always_wgsl),
            entry_constants: entry_constants(&reflection.entry_points),
            buffer_sizes,
            push_spans,
            vertex_inputs: vertex_inputs.collect(),
            structs: blocks,
        }
    }
}

fn is_open(reflection: &Reflection, block: TypeId) -> bool {
    let Shape::Struct { members, .. } = &reflection[block].shape else {
        return false;
    };
    let last = members.last().map(|last| &reflection[last.ty].shape);
    matches!(last, Some(Shape::Array { length: None, .. }))
}

/// An entry point's name, followed by its stage if another has the same name.
fn entry_constants(entries: &[EntryPoint]) -> Vec<String> {
    let mut uses: Map<&str, u32> = Map::new();
    for entry in entries {
        *uses.entry(&entry.name).or_default() += 1;
    }
    let names = entries.iter().map(|entry| match uses[&*entry.name] {
        1 => entry.name.clone(),
        _ => format!("{} {}", entry.name, entry.stage),
    });
    Namer::new(Case::Upper).all(&names.collect::<Vec<_>>())
}
