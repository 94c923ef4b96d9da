//! Counts what one output needs of each of wgpu's limits, as wgpu counts it.

use super::descriptor::Descriptor;
use super::interface::OutputInterface;
use super::layout::PipelineLayout;
use crate::base::{Map, Stage};
use crate::reflect::{Binding, BindingKind, EntryPoint, Reflection, Shape, StageVariable};

pub struct Need<'a> {
    /// The name of the limit in `wgpu::Limits`.
    pub limit: &'a str,
    pub amount: u64,
    /// The stage that the amount is counted for, unless it holds for the whole pipeline.
    pub stage: Option<Stage>,
    /// The resources that count towards it.
    pub resources: Vec<&'a Binding>,
}

impl<'a> Need<'a> {
    fn new(limit: &'a str, amount: u64, stage: Option<Stage>) -> Self {
        Self {
            limit,
            amount,
            stage,
            resources: Vec::new(),
        }
    }
}

pub fn needs<'a>(output: &OutputInterface<'a>, layouts: &[PipelineLayout<'a>]) -> Vec<Need<'a>> {
    let mut all = Vec::from_iter(layouts.iter().flat_map(of_layout));
    for entry in &output.reflection.entry_points {
        let amounts = of_entry_point(output.reflection, entry).into_iter();
        all.extend(amounts.map(|(limit, amount)| Need::new(limit, amount, Some(entry.stage))));
    }
    for buffers in output.vertex_inputs.iter().map(|it| &it.buffers) {
        let attributes = buffers.iter().flat_map(|it| &it.attributes);
        let locations = attributes.map(|it| u64::from(it.location) + 1).max();
        let stride = buffers.iter().map(|it| it.stride).max();
        let amounts = [
            ("max_vertex_buffers", buffers.len() as u64),
            ("max_vertex_attributes", locations.unwrap_or(0)),
            ("max_vertex_buffer_array_stride", stride.unwrap_or(0)),
        ];
        all.extend(amounts.map(|(limit, amount)| Need::new(limit, amount, Some(Stage::Vertex))));
    }
    all
}

fn of_layout<'a>(layout: &PipelineLayout<'a>) -> Vec<Need<'a>> {
    let ends = layout.push_ranges.iter().map(|it| it.offset + it.size);
    let mut all = vec![Need::new(
        "max_immediate_size",
        ends.max().unwrap_or(0),
        None,
    )];
    let mut sums = Map::new();
    for entry in layout.entries() {
        let resource = entry.resource;
        all.extend(of_resource(entry).into_iter().map(|(limit, amount)| Need {
            resources: vec![resource],
            ..Need::new(limit, amount, None)
        }));
        let dynamic = match entry.kind {
            BindingKind::UniformBuffer => "max_dynamic_uniform_buffers_per_pipeline_layout",
            _ => "max_dynamic_storage_buffers_per_pipeline_layout",
        };
        let per_stage = entry.stages.iter().flat_map(|&stage| {
            let counts = counts_in_stage(entry, stage).into_iter();
            counts.map(move |(limit, count)| (limit, count, Some(stage)))
        });
        for (limit, count, stage) in
            per_stage.chain(entry.dynamic_offset.then_some((dynamic, 1, None)))
        {
            let sum = sums
                .entry((limit, stage))
                .or_insert(Need::new(limit, 0, stage));
            sum.amount += count;
            sum.resources.push(resource);
        }
    }
    all.extend(sums.into_values());
    all
}

/// The limits that one resource can exceed by itself.
fn of_resource(entry: &Descriptor) -> Vec<(&'static str, u64)> {
    let mut amounts = vec![
        ("max_bind_groups", u64::from(entry.resource.set) + 1),
        (
            "max_bindings_per_bind_group",
            u64::from(entry.resource.binding) + 1,
        ),
    ];
    if let Some(size) = entry.size {
        let limit = match entry.kind {
            BindingKind::UniformBuffer => "max_uniform_buffer_binding_size",
            _ => "max_storage_buffer_binding_size",
        };
        amounts.extend([(limit, size.minimum), ("max_buffer_size", size.minimum)]);
    }
    amounts
}

/// What one resource adds to the counts of a stage that sees it.
fn counts_in_stage(entry: &Descriptor, stage: Stage) -> Vec<(&'static str, u64)> {
    const TEXTURES: &str = "max_sampled_textures_per_shader_stage";
    const SAMPLERS: &str = "max_samplers_per_shader_stage";
    const UNIFORMS: &str = "max_uniform_buffers_per_shader_stage";
    const BUFFERS: &str = "max_buffers_and_acceleration_structures_per_shader_stage";
    if entry.resource.array {
        let also = match entry.kind {
            BindingKind::Sampler => Some("max_binding_array_sampler_elements_per_shader_stage"),
            BindingKind::AccelerationStructure => {
                Some("max_binding_array_acceleration_structure_elements_per_shader_stage")
            }
            _ => None,
        };
        let limits = also
            .into_iter()
            .chain(["max_binding_array_elements_per_shader_stage"]);
        return Vec::from_iter(limits.map(|it| (it, entry.count.unwrap_or(1).into())));
    } else if entry.resource.image.as_ref().is_some_and(|it| it.external) {
        return vec![(TEXTURES, 4), (SAMPLERS, 1), (UNIFORMS, 1), (BUFFERS, 1)];
    }
    let mut limits = match entry.kind {
        BindingKind::Sampler => vec![SAMPLERS],
        BindingKind::UniformBuffer => vec![UNIFORMS, BUFFERS],
        BindingKind::StorageBuffer => vec!["max_storage_buffers_per_shader_stage", BUFFERS],
        BindingKind::StorageImage => vec!["max_storage_textures_per_shader_stage"],
        BindingKind::AccelerationStructure => {
            vec!["max_acceleration_structures_per_shader_stage", BUFFERS]
        }
        _ => vec![TEXTURES],
    };
    limits.extend(match (entry.kind, stage) {
        (BindingKind::StorageBuffer, Stage::Vertex) => Some("max_storage_buffers_in_vertex_stage"),
        (BindingKind::StorageBuffer, Stage::Fragment) => {
            Some("max_storage_buffers_in_fragment_stage")
        }
        (BindingKind::StorageImage, Stage::Vertex) => Some("max_storage_textures_in_vertex_stage"),
        (BindingKind::StorageImage, Stage::Fragment) => {
            Some("max_storage_textures_in_fragment_stage")
        }
        _ => None,
    });
    Vec::from_iter(limits.into_iter().map(|it| (it, 1)))
}

fn of_entry_point<'a>(reflection: &Reflection, entry: &'a EntryPoint) -> Vec<(&'a str, u64)> {
    let mut amounts = Vec::from_iter(
        entry
            .wgpu_limits
            .iter()
            .map(|(name, &amount)| (&**name, amount)),
    );
    let components = |variables: &[StageVariable]| {
        let each = variables.iter().map(|it| match reflection[it.ty].shape {
            Shape::Vector { components, .. } => components.into(),
            _ => 1_u64,
        });
        ("max_inter_stage_shader_components", each.sum())
    };
    let [x, y, z] = entry.workgroup_size.unwrap_or_default().map(u64::from);
    let (invocations, widest) = ((x * y).saturating_mul(z), x.max(y).max(z));
    amounts.extend(match entry.stage {
        Stage::Vertex => vec![components(&entry.outputs)],
        Stage::Fragment => {
            let targets = entry.outputs.iter().map(|it| u64::from(it.location) + 1);
            vec![
                components(&entry.inputs),
                ("max_color_attachments", targets.max().unwrap_or(0)),
            ]
        }
        Stage::Compute => vec![
            ("max_compute_invocations_per_workgroup", invocations),
            ("max_compute_workgroup_size_x", x),
            ("max_compute_workgroup_size_y", y),
            ("max_compute_workgroup_size_z", z),
            ("max_compute_workgroups_per_dimension", invocations.min(1)),
        ],
        Stage::Task => vec![
            ("max_task_invocations_per_workgroup", invocations),
            ("max_task_invocations_per_dimension", widest),
        ],
        Stage::Mesh => vec![
            ("max_mesh_invocations_per_workgroup", invocations),
            ("max_mesh_invocations_per_dimension", widest),
        ],
        _ => Vec::new(),
    });
    amounts
}
