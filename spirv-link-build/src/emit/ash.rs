//! Set layouts, push-constant ranges and stage infos for ash.

use std::collections::BTreeSet;

use super::code::{Code, entry_point_doc, literal, quoted, stage_constant};
use super::interface::OutputInterface;
use super::layout::{self, Descriptor, PipelineLayout, declare};
use super::names::{Case, Namer};
use super::options::GenerateOptions;
use super::vertex::VertexInput;
use crate::base::Stage;
use crate::reflect::{Attribute, BindingKind};

/// The output's layouts, or what keeps Vulkan from using it.
pub(super) fn layouts<'a>(
    output: &OutputInterface<'a>,
    options: &GenerateOptions,
) -> Result<Vec<PipelineLayout<'a>>, String> {
    let reflection = output.reflection;
    if (reflection.entry_points.iter()).any(|entry| entry.stage == Stage::Kernel) {
        return Err("Vulkan runs no OpenCL kernel".into());
    }
    let unknown = |kind| matches!(kind, BindingKind::Tensor | BindingKind::Other);
    if let Some(odd) = reflection.bindings.iter().find(|b| unknown(b.kind)) {
        let resource = format!("`{}` from {}", odd.name, odd.source);
        return Err(format!("ash has no descriptor type for {resource}"));
    }
    layout::layouts(output, options, true)
}

pub(super) fn write(output: &OutputInterface, layouts: &[PipelineLayout], code: &mut Code) {
    code.item("Its layouts and stages for ash.");
    code.open("pub mod ash {");
    code.lines(
        "\
use ::ash::vk;

/// What `create_shader_module` takes.
pub fn shader_module_info() -> vk::ShaderModuleCreateInfo<'static> {
    vk::ShaderModuleCreateInfo::default().code(super::words())
}",
    );
    stages(output, code);
    for input in &output.vertex_inputs {
        vertex_input(input, code);
    }
    let mut modules = Namer::new(Case::Snake);
    for layout in layouts {
        if layout.open_own_module(&mut modules, code) {
            code.line("use super::vk;");
        }
        set_layouts(layout, code);
        let ranges = layout.ranges.iter().map(|range| {
            let (flags, offset, size) = (flags(&range.stages), range.offset, range.size);
            format!("vk::PushConstantRange::default().stage_flags({flags}).offset({offset}).size({size})")
        });
        code.item("The ranges of the pipeline layout.");
        code.array_function("push_constant_ranges()", "vk::PushConstantRange", ranges);
        if layout.only_for.is_some() {
            code.close("}");
        }
    }
    code.close("}");
}

fn flag(stage: Stage) -> String {
    let name = match stage {
        Stage::RayGeneration => "RAYGEN".into(),
        _ => stage_constant(stage),
    };
    let suffix = match stage {
        Stage::Task | Stage::Mesh => "_EXT",
        _ if stage.is_ray_tracing() => "_KHR",
        _ => "",
    };
    format!("vk::ShaderStageFlags::{name}{suffix}")
}

fn flags(stages: &BTreeSet<Stage>) -> String {
    Vec::from_iter(stages.iter().map(|&stage| flag(stage))).join(" | ")
}

fn stages(output: &OutputInterface, code: &mut Code) {
    const INFO: &str = "vk::PipelineShaderStageCreateInfo<'static>";
    let entries = &output.reflection.entry_points;
    let functions = Namer::new(Case::Snake).all(&output.entry_constants);
    code.item("Every stage, in the order of `ENTRY_POINTS`.");
    let calls = functions.iter().map(|it| format!("stages::{it}(module)"));
    code.array_function("stage_infos(module: vk::ShaderModule)", INFO, calls);
    code.item("Each stage by name.");
    code.open("pub mod stages {");
    code.line("use super::vk;");
    for (entry, function) in entries.iter().zip(functions) {
        let (name, stage) = (literal(&entry.name), flag(entry.stage));
        code.item(entry_point_doc(entry));
        code.lines(format!(
            "\
pub fn {function}(module: vk::ShaderModule) -> {INFO} {{
    vk::PipelineShaderStageCreateInfo::default()
        .stage({stage})
        .module(module)
        .name(c{name})
}}"
        ));
    }
    code.close("}");
}

fn descriptor_type(entry: &Descriptor) -> String {
    let suffix = match entry.kind {
        BindingKind::AccelerationStructure => "_KHR",
        _ if entry.dynamic_offset => "_DYNAMIC",
        _ => "",
    };
    entry.kind.name().replace('-', "_").to_uppercase() + suffix
}

fn set_layouts(layout: &PipelineLayout, code: &mut Code) {
    const BINDING: &str = "vk::DescriptorSetLayoutBinding<'static>";
    let counts = layout.counts_by_set();
    for (index, set) in &layout.sets {
        let mut open_counts = counts[index].iter().cloned();
        let bindings = set.entries.values().map(|entry| {
            let count = entry.count.map(|count| count.to_string());
            let count = count.or_else(|| open_counts.next()).unwrap_or_default();
            let (name, binding) = (quoted(&entry.resource.name), entry.resource.binding);
            let (ty, flags) = (descriptor_type(entry), flags(&entry.stages));
            format!(
                "\
// {name}
vk::DescriptorSetLayoutBinding::default()
    .binding({binding})
    .descriptor_type(vk::DescriptorType::{ty})
    .descriptor_count({count})
    .stage_flags({flags})"
            )
        });
        code.item(format!("The layout of set {index}."));
        if set.shared {
            code.doc("Outputs that use only pinned resources in this set have the same.");
        }
        let signature = format!("set{index}_bindings({})", declare(&[], &counts[index]));
        code.array_function(&signature, BINDING, bindings);
    }
    let sets = layout.set_numbers().map(|index| match counts.get(&index) {
        Some(counts) => format!("set{index}_bindings({}).to_vec()", counts.join(", ")),
        None => "Vec::new()".into(),
    });
    let parameters = declare(&[], counts.values().flatten());
    let signature = format!("set_layout_bindings({parameters})");
    code.item("The layout of every set up to the last one used, for the pipeline layout.");
    code.array_function(&signature, &format!("Vec<{BINDING}>"), sets);
}

fn vertex_input(input: &VertexInput, code: &mut Code) {
    let (module, stride) = (&input.module, input.stride);
    let attributes = input.attributes.iter().map(|(attribute, offset)| {
        let Attribute { location, scalar, components, .. } = *attribute;
        let channels = ["R", "G", "B", "A"].iter().take(components as usize);
        let channels: String = channels.map(|c| format!("{c}{}", scalar.size() * 8)).collect();
        let kind = match scalar {
            _ if scalar.is_float() => "SFLOAT",
            _ if scalar.is_signed() => "SINT",
            _ => "UINT",
        };
        format!(
            "vk::VertexInputAttributeDescription {{ location: {location}, binding, format: vk::Format::{channels}_{kind}, offset: {offset} }}"
        )
    });
    code.lines(format!(
        "
/// A buffer of `{module}::Vertex` at the vertex binding `binding`.
pub fn {module}_binding(binding: u32) -> vk::VertexInputBindingDescription {{
    vk::VertexInputBindingDescription {{ binding, stride: {stride}, input_rate: vk::VertexInputRate::VERTEX }}
}}"
    ));
    code.item("The attributes in that buffer.");
    let signature = format!("{module}_attributes(binding: u32)");
    code.array_function(
        &signature,
        "vk::VertexInputAttributeDescription",
        attributes,
    );
}
