//! Set layouts, push-constant ranges and stage infos for ash.

use std::collections::BTreeSet;

use super::code::{Code, literal, quoted, stage_constant};
use super::layout::{self, Entry, Layout, count_parameters};
use super::names::{Case, Namer};
use super::options::GenerateOptions;
use super::plan::Plan;
use super::vertex::{Attribute, VertexInput};
use crate::base::Stage;
use crate::reflect::BindingKind;

/// The output's layouts, or what keeps Vulkan from using it.
pub(super) fn layouts<'a>(
    plan: &Plan<'a>,
    options: &GenerateOptions,
) -> Result<Vec<Layout<'a>>, String> {
    let reflection = plan.output.reflection;
    if reflection
        .entry_points
        .iter()
        .any(|e| e.stage == Stage::Kernel)
    {
        return Err("Vulkan runs no OpenCL kernel".into());
    }
    let unknown = |kind| matches!(kind, BindingKind::Tensor | BindingKind::Other);
    if let Some(odd) = reflection.bindings.iter().find(|b| unknown(b.kind)) {
        return Err(format!(
            "ash has no descriptor type for `{}` from {}",
            odd.name, odd.source
        ));
    }
    layout::layouts(plan, options, true)
}

pub(super) fn write(plan: &Plan<'_>, layouts: &[Layout<'_>], code: &mut Code) {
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
    stages(plan, code);
    for input in &plan.vertex_inputs {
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
        let length = layout.ranges.len();
        code.open(format!(
            "pub fn push_constant_ranges() -> [vk::PushConstantRange; {length}] {{"
        ));
        code.list("[", ranges, "]");
        code.close("}");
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
    stages
        .iter()
        .map(|&stage| flag(stage))
        .collect::<Vec<_>>()
        .join(" | ")
}

fn stages(plan: &Plan<'_>, code: &mut Code) {
    let entries = &plan.output.reflection.entry_points;
    let functions = Namer::new(Case::Snake).all(&plan.entry_constants);
    code.item("Every stage, in the order of `ENTRY_POINTS`.");
    code.open(format!(
        "pub fn stage_infos(module: vk::ShaderModule) -> [vk::PipelineShaderStageCreateInfo<'static>; {}] {{",
        entries.len()
    ));
    code.list(
        "[",
        functions
            .iter()
            .map(|name| format!("stages::{name}(module)")),
        "]",
    );
    code.close("}");
    code.item("Each stage by name.");
    code.open("pub mod stages {");
    code.line("use super::vk;");
    for (entry, function) in entries.iter().zip(functions) {
        let (name, stage) = (literal(&entry.name), flag(entry.stage));
        code.item(format!(
            "The {} stage {}.",
            entry.stage,
            quoted(&entry.name)
        ));
        code.lines(format!(
            "\
pub fn {function}(module: vk::ShaderModule) -> vk::PipelineShaderStageCreateInfo<'static> {{
    vk::PipelineShaderStageCreateInfo::default()
        .stage({stage})
        .module(module)
        .name(c{name})
}}"
        ));
    }
    code.close("}");
}

fn descriptor_type(entry: &Entry<'_>) -> String {
    let suffix = match entry.kind {
        BindingKind::AccelerationStructure => "_KHR",
        _ if entry.dynamic_offset => "_DYNAMIC",
        _ => "",
    };
    entry.kind.name().replace('-', "_").to_uppercase() + suffix
}

fn set_layouts(layout: &Layout<'_>, code: &mut Code) {
    const BINDING: &str = "vk::DescriptorSetLayoutBinding<'static>";
    let declare = |counts: &[String]| {
        counts
            .iter()
            .map(|name| format!("{name}: u32"))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let all_counts = count_parameters(layout.entries());
    let mut remaining = &all_counts[..];
    let mut sets = vec!["Vec::new()".to_owned(); layout.set_count() as usize];
    for (&index, set) in &layout.sets {
        let counts;
        (counts, remaining) = remaining.split_at(count_parameters(set.entries.values()).len());
        sets[index as usize] = format!("set{index}_bindings({}).to_vec()", counts.join(", "));
        let mut open_counts = counts.iter().cloned();
        let bindings = set.entries.values().map(|entry| {
            let count = entry
                .count
                .map(|count| count.to_string())
                .or_else(|| open_counts.next());
            [
                format!("// {}", quoted(&entry.resource.name)),
                "vk::DescriptorSetLayoutBinding::default()".into(),
                format!("    .binding({})", entry.resource.binding),
                format!(
                    "    .descriptor_type(vk::DescriptorType::{})",
                    descriptor_type(entry)
                ),
                format!("    .descriptor_count({})", count.unwrap_or_default()),
                format!("    .stage_flags({})", flags(&entry.stages)),
            ]
            .join("\n")
        });
        code.item(format!("The layout of set {index}."));
        if set.shared {
            code.doc("Outputs that use only pinned resources in this set have the same.");
        }
        let (parameters, length) = (declare(counts), set.entries.len());
        code.open(format!(
            "pub fn set{index}_bindings({parameters}) -> [{BINDING}; {length}] {{"
        ));
        code.list("[", bindings, "]");
        code.close("}");
    }
    code.item("The layout of every set up to the last one used, for the pipeline layout.");
    let (parameters, length) = (declare(&all_counts), sets.len());
    code.open(format!(
        "pub fn set_layout_bindings({parameters}) -> [Vec<{BINDING}>; {length}] {{"
    ));
    code.list("[", sets, "]");
    code.close("}");
}

fn vertex_input(input: &VertexInput, code: &mut Code) {
    let (module, stride, length) = (&input.module, input.stride, input.attributes.len());
    let attributes = input.attributes.iter().map(|attribute| {
        let Attribute { location, scalar, components, offset, .. } = *attribute;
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
    code.open(format!(
        "pub fn {module}_attributes(binding: u32) -> [vk::VertexInputAttributeDescription; {length}] {{"
    ));
    code.list("[", attributes, "]");
    code.close("}");
}
