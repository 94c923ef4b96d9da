//! Works out the structs, buffer sizes, push constants and vertex inputs of one output.

use std::ops::Range;

use super::names::{Case, Identifier, Namer};
use super::struct_names::StructNames;
use super::structs::{StructUse, Structs};
use super::translator::{EndPadding, Translator};
use super::type_layout::TypeLayout;
use super::vertex_buffer::{BufferField, BufferPlan, StepMode, VertexBuffer};
use crate::base::{Map, Set, Sort, Stage, Target};
use crate::emit::options::{GenerateOptions, LinkedOutput};
use crate::reflect::{Attribute, Reflection, SpecConstant};

/// Offsets and sizes of push constants are 32 bits wide in every API.
const PUSH_LIMIT: u64 = 0xFFFF_FFFC;

pub struct OutputInterface<'a> {
    pub linked: LinkedOutput<'a>,
    pub reflection: &'a Reflection,
    /// wgpu loads the WGSL, so entry points and overrides go by the names that they have there.
    uses_wgsl_names: bool,
    /// Each binding has an entry, which is `None` unless it is a buffer.
    pub buffer_sizes: Vec<Option<BufferSize>>,
    /// The bytes of each push constant block, with its struct if that covers them.
    pub push_blocks: Vec<(Range<u64>, Option<Identifier>)>,
    /// The struct of each shader record, with its size.
    pub records: Vec<Option<(Identifier, u64)>>,
    pub vertex_inputs: Vec<VertexInput<'a>>,
    pub structs: Vec<StructUse>,
    pub type_layouts: Vec<TypeLayout>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct BufferSize {
    pub minimum: u64,
    pub has_runtime_array: bool,
}

pub struct PushRange {
    pub stages: Set<Stage>,
    pub offset: u64,
    pub size: u64,
}

pub struct VertexInput<'a> {
    /// The module is `vertex`, or `vertex_NAME` if the output has several vertex stages.
    pub module: Identifier,
    pub entry: usize,
    pub attributes: &'a [Attribute],
    /// This one buffer holds every attribute as the shader declares it.
    pub interleaved: VertexBuffer,
    /// These buffers follow the shader's input structs and the manifest.
    pub buffers: Vec<VertexBuffer>,
}

impl<'a> OutputInterface<'a> {
    pub fn new(
        output: LinkedOutput<'a>,
        options: &GenerateOptions,
        structs: &mut Structs,
        renamed: &StructNames<'a>,
    ) -> Self {
        let reflection = output.reflection;
        let is_for_wgpu = output.target == Target::Wgpu || options.wgpu;
        let mut translator = Translator::new(structs, output, is_for_wgpu);
        translator.renamed = renamed.clone();

        let mut buffer_sizes = Vec::new();
        for binding in &reflection.bindings {
            buffer_sizes.push(binding.ty.map(|block| {
                translator.block(block, (&binding.name, &binding.source), EndPadding::Kept);
                BufferSize {
                    minimum: translator.layouts[block.0].size,
                    has_runtime_array: reflection.has_runtime_array(block),
                }
            }));
        }

        // wgpu demands the padding at the end of a block. In Vulkan it could overlap another range.
        let padding = if is_for_wgpu {
            EndPadding::Kept
        } else {
            EndPadding::Dropped
        };
        let mut push_blocks = Vec::new();
        for block in &reflection.push_constants {
            let made = translator.block(block.ty, (&block.name, &block.source), padding);
            let whole = made.filter(|_| is_for_wgpu || reflection.push_constants.len() == 1);
            let end = whole
                .as_ref()
                .map_or(block.offset.saturating_add(block.size), |made| made.size);
            let end = end.min(PUSH_LIMIT).next_multiple_of(4);
            let ty = whole
                .filter(|it| it.size >= end)
                .and_then(|it| it.struct_identifier());
            push_blocks.push(((block.offset / 4 * 4).min(end)..end, ty));
        }

        let records = Vec::from_iter(reflection.shader_records.iter().map(|block| {
            let made =
                translator.block(block.ty, (&block.name, &block.source), EndPadding::Kept)?;
            let size = made.size;
            Some((made.struct_identifier()?, size))
        }));
        translator.pointees();
        let (mut used, type_layouts) = (translator.used, translator.layouts);
        let mut seen = Set::new();
        used.retain(|it| seen.insert(it.identifier.clone()));

        Self {
            linked: output,
            reflection,
            uses_wgsl_names: reflection.loads_wgsl() && (options.wgpu || options.always_wgsl),
            buffer_sizes,
            push_blocks,
            records,
            vertex_inputs: vertex_inputs(output, structs),
            structs: used,
            type_layouts,
        }
    }

    pub fn has_entry(&self, entry: usize) -> bool {
        !self.linked.absent_entries.contains(&entry)
    }

    pub fn entry_point_name(&self, entry: usize) -> &str {
        let entry = &self.reflection.entry_points[entry];
        match self.uses_wgsl_names {
            true => entry.name_in_wgsl(),
            false => &entry.name,
        }
    }

    /// Returns the key of an override in wgpu's `constants`.
    pub fn override_key(&self, constant: &SpecConstant) -> String {
        let name = constant.wgsl_name.clone().filter(|_| self.uses_wgsl_names);
        name.unwrap_or(constant.id.to_string())
    }

    /// Returns the stages of the entry points `users`, leaving out those that are not in `only`.
    pub fn stages_of(&self, users: &[usize], only: Option<&[usize]>) -> Set<Stage> {
        let is_included = |user: &&usize| only.is_none_or(|only| only.contains(user));
        let stage = |&user: &usize| self.reflection.entry_points[user].stage;
        users.iter().filter(is_included).map(stage).collect()
    }

    /// Vulkan allows one range for a stage, so that range spans every block that the stage reads.
    /// A push must name the stages of all ranges that it touches, so overlapping ranges are joined.
    pub fn push_ranges(&self, only: Option<&[usize]>) -> Vec<PushRange> {
        let mut spans: Map<Stage, Range<u64>> = Map::new();
        for (block, (bytes, _)) in self.reflection.push_constants.iter().zip(&self.push_blocks) {
            for stage in self.stages_of(&block.used_by, only) {
                let span = spans.entry(stage).or_insert(bytes.clone());
                *span = span.start.min(bytes.start)..span.end.max(bytes.end);
            }
        }
        let mut spans = Vec::from_iter(spans);
        spans.order_by_key(|(_, span)| (span.start, span.end));
        let mut ranges: Vec<PushRange> = Vec::new();
        for (stage, Range { start, end }) in spans {
            match ranges.last_mut() {
                Some(last) if start < last.offset + last.size || start == last.offset => {
                    last.stages.insert(stage);
                    last.size = last.size.max(end - last.offset);
                }
                _ => ranges.push(PushRange {
                    stages: Set::from_iter([stage]),
                    offset: start,
                    size: end - start,
                }),
            }
        }
        ranges
    }
}

/// A stage is left out if it has no inputs, or has some that no vertex buffer can hold.
fn vertex_inputs<'a>(output: LinkedOutput<'a>, structs: &mut Structs) -> Vec<VertexInput<'a>> {
    let entries = output.reflection.entry_points.iter().enumerate();
    let stages = Vec::from_iter(entries.filter(|it| it.1.stage == Stage::Vertex));
    let mut modules = Namer::new(Case::Snake);
    let inputs = stages.iter().filter_map(|&(entry, stage)| {
        let suffix = if stages.len() == 1 { "" } else { &stage.name };
        let module = modules.one(&format!("vertex {suffix}"));
        let attributes = output.codegen_info.attributes.get(entry)?;
        let plan = BufferPlan {
            name: "Vertex",
            step: StepMode::Vertex,
            fields: attributes.iter().map(BufferField::as_declared).collect(),
        };
        (!attributes.is_empty()).then(|| VertexInput {
            module,
            entry,
            attributes,
            interleaved: plan.lay_out(output.family_name(), structs),
            buffers: Vec::new(),
        })
    });
    inputs.collect()
}
