//! Modules, stages, layouts and vertex input for vulkano.

use super::needs::Needs;
use super::{descriptor_name, stage_flags, stage_name, write_layouts};
use crate::base::{Set, Stage};
use crate::emit::buffers::Placed;
use crate::emit::code::{Code, bracketed, commas, entry_point_doc, literal};
use crate::emit::family::Family;
use crate::emit::layout::PushRange;
use crate::emit::names::{Case, Namer};
use crate::emit::sets::{Layouts, declare};
use crate::emit::vertex::VertexStage;

const DEVICE: &str = "device: ::std::sync::Arc<vk::Device>";

pub(in crate::emit) fn write(family: &Family, layouts: &[Layouts], code: &mut Code) {
    let key = &family.key;
    code.item("Its module, stages and layouts for vulkano.");
    code.module("vulkano");
    code.line("use super::super::vulkano_items as vk;");
    code.item("Loads the module.");
    code.line("#[allow(unsafe_code)]");
    code.function(
        format!("load({}) -> vk::Made<vk::ShaderModule>", commas([DEVICE, &key.parameter(code)])),
        format!(
            "// SAFETY: the build has linked this module, and vulkano checks what it needs of the device.\nunsafe {{ vk::ShaderModule::new(device, vk::ShaderModuleCreateInfo::new(super::words({}))) }}",
            key.argument()
        ),
    );
    needs(&Needs::of(family), code);
    stages(family, code);
    for stage in VertexStage::all(family) {
        vertex_input(family, &stage, code);
    }
    write_layouts(layouts, code, |layout, code| {
        pipeline_layout(family, layout, code);
    });
    code.close("}");
}

fn flag(stage: Stage) -> String {
    format!("vk::ShaderStages::{}", stage_name(stage))
}

fn needs(needs: &Needs, code: &mut Code) {
    let features = Set::from_iter(needs.features.iter().map(|it| it.1.to_owned()));
    let extensions = needs.extensions.iter().map(|it| it.to_lowercase());
    for (name, ty, fields) in [
        ("FEATURES", "DeviceFeatures", Vec::from_iter(features)),
        ("EXTENSIONS", "DeviceExtensions", extensions.collect()),
    ] {
        let fields = String::from_iter(fields.iter().map(|it| format!("{it}: true, ")));
        code.item("What the device must be opened with.");
        code.doc(needs.caveat());
        code.line(format!(
            "pub const {name}: vk::{ty} = vk::{ty} {{ {fields}..vk::{ty}::empty() }};"
        ));
    }
}

fn stages(family: &Family, code: &mut Code) {
    let (overrides, values) = match family.has_overrides() {
        true => (
            "overrides: &super::super::Overrides",
            format!("&overrides.values({})", family.key.argument()),
        ),
        false => ("", "&[]".into()),
    };
    code.item("Each stage by name.");
    code.module("stages");
    code.line("use super::vk;");
    let key = if family.has_overrides() {
        family.key.parameter(code)
    } else {
        String::new()
    };
    for (entry, function) in family
        .first()
        .reflection
        .entry_points
        .iter()
        .zip(family.entry_functions())
    {
        code.item(entry_point_doc(entry));
        code.function(
            format!(
                "{function}({}) -> vk::Stage",
                commas([
                    "module: &::std::sync::Arc<vk::ShaderModule>",
                    &key,
                    overrides
                ])
            ),
            format!(
                "vk::stage(module, {}, vk::ExecutionModel::{}, {values})",
                literal(&entry.name),
                execution_model(entry.stage)
            ),
        );
    }
    code.close("}");
}

fn execution_model(stage: Stage) -> String {
    let name = Namer::new(Case::Camel).one(stage.name());
    match stage {
        Stage::Compute => "GLCompute".into(),
        Stage::Task | Stage::Mesh => name + "EXT",
        _ if stage.is_ray_tracing() => name + "KHR",
        _ => name,
    }
}

fn vertex_input(family: &Family, stage: &VertexStage, code: &mut Code) {
    let key = &family.key;
    let buffers = stage.buffers(|slot, it| format!("({slot}, {}, {})", it.stride, it.per_instance));
    let attributes = stage.attributes(
        |slot,
         Placed {
             location,
             format,
             offset,
         }| {
            format!(
                "({location}, {slot}, vk::Format::{}, {offset})",
                format.vulkan()
            )
        },
    );
    let module = &stage.first.module;
    code.item(format!(
        "The buffers of `{module}::buffers`, each at its slot."
    ));
    code.function(
        format!(
            "{module}_input_state({}) -> vk::VertexInputState",
            key.parameter(code)
        ),
        bracketed(
            "vk::vertex_input(",
            [key.vector(code, buffers), key.vector(code, attributes)],
            ")",
        ),
    );
}

fn pipeline_layout(family: &Family, layout: &Layouts, code: &mut Code) {
    let key = &family.key;
    let sets = layout.set_numbers().map(|index| {
        let bindings = layout.sets.get(&index).map_or(Vec::new(), |set| {
            set.elements(|slot, entry| {
                let (binding, ty) = (
                    entry.resource.binding,
                    Namer::new(Case::Camel).one(&descriptor_name(entry)),
                );
                format!(
                    "({binding}, vk::DescriptorType::{ty}, {}, {})",
                    slot.count_in(entry),
                    stage_flags(&entry.stages, flag)
                )
            })
        });
        format!("vk::set_layout({})", key.vector(code, bindings))
    });
    let ranges = layout.ranges(
        |PushRange {
             stages,
             offset,
             size,
         }| {
            format!(
                "vk::PushConstantRange {{ stages: {}, offset: {offset}, size: {size} }}",
                stage_flags(stages, flag)
            )
        },
    );
    let fields = [
        "flags: Default::default()".into(),
        bracketed("set_layouts: vec![", Vec::from_iter(sets), "]"),
        format!("push_constant_ranges: {}", key.vector(code, ranges)),
    ];
    let parameters = commas([key.parameter(code), declare(layout.counts())]);
    let passed = commas(
        [key.argument()]
            .into_iter()
            .chain(layout.counts().map(String::as_str)),
    );
    code.item("The layout of every set up to the last one used, and the push constants.");
    code.function(
        format!("layout_info({parameters}) -> vk::LayoutInfo"),
        bracketed("vk::LayoutInfo {", fields, "}"),
    );
    code.item("The layout of its pipelines. Its `set_layouts` make descriptor sets.");
    code.function(
        format!(
            "create_pipeline_layout({}) -> vk::Made<vk::PipelineLayout>",
            commas([DEVICE, &parameters])
        ),
        format!("vk::pipeline_layout(device, layout_info({passed}))"),
    );
}
