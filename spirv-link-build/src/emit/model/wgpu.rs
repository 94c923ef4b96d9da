//! Decides whether wgpu can use a family, and what its module `wgpu` holds.

use super::family::Family;
use super::interface::OutputInterface;
use super::layout::{self, Api, OutputLayouts, PipelineLayout};
use super::limits::WgpuLimits;
use super::names::Identifier;
use super::plain::VertexStage;
use super::sets::FamilyLayout;
use super::wgpu_binding::BindingType;
use super::wgpu_pipelines::{
    Pipeline, VertexLayouts, WgpuStage, narrowest_layout, pipelines, runnable_stages,
};
use crate::base::{Addition, Set, Stage, Target, WgpuVersion};
use crate::emit::options::GenerateOptions;
use crate::reflect::{Binding, BindingKind};

pub struct WgpuModule<'a> {
    pub version: WgpuVersion,
    /// The features that the device needs are known only for the target `wgpu`.
    pub features: Option<Vec<&'a str>>,
    pub limits: WgpuLimits,
    pub vertex_layouts: Vec<VertexLayouts>,
    pub layouts: Vec<FamilyLayout<'a>>,
    pub stages: Vec<WgpuStage>,
    pub pipelines: Vec<Pipeline>,
}

impl<'a> WgpuModule<'a> {
    pub fn new(
        family: &Family<'a>,
        vertex: &[VertexStage],
        layouts: OutputLayouts<'a>,
        options: &GenerateOptions,
        types: &Identifier,
    ) -> Self {
        let features = (family.target() == Target::Wgpu && cfg!(feature = "wgsl")).then(|| {
            let of_code = family.reflections().flat_map(|it| &it.wgpu_features);
            let buffers = vertex
                .iter()
                .flat_map(|it| &it.slots)
                .flat_map(|it| it.present());
            let mut attributes = buffers.flat_map(|it| &it.attributes);
            let has_doubles = attributes.any(|it| it.format.is_64_bits_wide());
            let features = of_code
                .map(String::as_str)
                .chain(has_doubles.then_some("VERTEX_ATTRIBUTE_64BIT"));
            let mut seen = Set::new();
            features.filter(|&it| seen.insert(it)).collect()
        });
        let vertex_layouts = Vec::from_iter(vertex.iter().map(|it| VertexLayouts::new(family, it)));
        let limits = WgpuLimits::of(family, &layouts, options);
        let layouts = FamilyLayout::merge(family, layouts, types);
        let stages = runnable_stages(family, &vertex_layouts);
        let pipelines = pipelines(family, &stages, &layouts);
        Self {
            version: options.version(),
            features,
            limits,
            vertex_layouts,
            layouts,
            stages,
            pipelines,
        }
    }
}

/// The error says why wgpu cannot use the family.
pub fn wgpu_layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
) -> Result<OutputLayouts<'a>, String> {
    if !family.reflections().all(|it| it.loads_wgsl()) {
        let is_read = |stage| matches!(stage, Stage::Vertex | Stage::Fragment | Stage::Compute);
        if let Some(entry) = family.entries.iter().find(|it| !is_read(it.stage)) {
            return Err(format!("wgpu reads no {} stage from SPIR-V", entry.stage));
        }
        if !family.reflections().all(|it| it.has_spirv()) {
            let cause = "some of its permutations have only WGSL, and others only SPIR-V";
            return Err(cause.into());
        }
    }
    family.outputs.iter().try_for_each(check_vertex_inputs)?;
    check_vertex_slots(family, options.version())?;
    let mut layouts = layout::layouts(family, options, Api::Wgpu)?;
    for (reflection, layouts) in family.reflections().zip(&layouts) {
        for entry in layouts.iter().flat_map(PipelineLayout::entries) {
            // naga reads no array of buffers and no acceleration structure from SPIR-V.
            let needs_wgsl = entry.resource.array && entry.size.is_some()
                || entry.kind == BindingKind::AccelerationStructure;
            if BindingType::of(entry).is_none() || needs_wgsl && !reflection.loads_wgsl() {
                let Binding { name, source, .. } = entry.resource;
                let array = if entry.resource.array { " array" } else { "" };
                let resource = format!("{}{array} `{name}` from {source}", entry.kind.name());
                return Err(format!("wgpu has no binding for the {resource}"));
            }
        }
    }
    add_depth_only_layouts(family, options, &mut layouts)?;
    Ok(layouts)
}

/// A pass that draws only depth must not have to bind what the fragment stage reads, which may be the
/// very shadow map that it draws. Such a vertex stage gets a layout of its own.
fn add_depth_only_layouts<'a>(
    family: &Family<'a>,
    options: &GenerateOptions,
    layouts: &mut OutputLayouts<'a>,
) -> Result<(), String> {
    for vertex in family.paired_vertex_stages() {
        let own = layout::layouts_for(family, options, Api::Wgpu, &[Some(&[vertex])])?;
        let at = narrowest_layout(layouts[0].iter().map(|it| it.only_for.as_ref()), &[vertex]);
        let serves = |at: usize| {
            let mut each = layouts.iter().zip(&own);
            each.all(|(all, own)| all[at].unsafe_slots() == own[0].unsafe_slots())
        };
        if !at.is_some_and(serves) {
            layouts
                .iter_mut()
                .zip(own)
                .for_each(|(all, own)| all.extend(own));
        }
    }
    Ok(())
}

fn check_vertex_inputs(output: &OutputInterface) -> Result<(), String> {
    let entries = output.reflection.entry_points.iter().enumerate();
    for (at, entry) in entries.filter(|it| it.1.stage == Stage::Vertex && !it.1.inputs.is_empty()) {
        let Some(input) = output.vertex_inputs.iter().find(|it| it.entry == at) else {
            return Err(format!(
                "no vertex buffer can hold the inputs of `{}`",
                entry.name
            ));
        };
        let odd = input
            .buffers
            .iter()
            .find_map(|it| it.attribute_without_wgpu_format());
        if let Some(odd) = input.attributes.iter().find(|it| Some(it.location) == odd) {
            let (name, scalar) = (&odd.name, odd.scalar);
            return Err(format!(
                "wgpu has no vertex format for `{name}`, an input of {scalar}"
            ));
        }
    }
    Ok(())
}

/// A buffer has one slot in all permutations, and older versions cannot skip a slot.
fn check_vertex_slots(family: &Family, version: WgpuVersion) -> Result<(), String> {
    let Some((since, _)) = version.lacks(Addition::OPTIONAL_VERTEX_BUFFERS) else {
        return Ok(());
    };
    for slots in family.vertex_slots().iter().map(|it| &it.1) {
        for pair in slots.windows(2) {
            let is_skipped = |at: &usize| pair[0].0[*at].is_none() && pair[1].0[*at].is_some();
            if let Some(at) = (0..family.outputs.len()).find(is_skipped) {
                let [skipped, next] = [0, 1].map(|it| &pair[it].first().element.name);
                return Err(format!(
                    "`{}` has the vertex buffer `{next}` without `{skipped}`, whose slot only {since} can \
                     leave empty; use `variants` in place of `permutations`",
                    family.outputs[at].linked.name
                ));
            }
        }
    }
    Ok(())
}
