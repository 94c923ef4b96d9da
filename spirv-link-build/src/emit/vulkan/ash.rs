//! Modules, stages, vertex input and device features for ash.

use super::needs::{Holder, Needs};
use super::{ash_sets, stage_flags, stage_name, write_layouts};
use crate::base::{Set, Stage};
use crate::emit::buffers::{Buffer, Placed};
use crate::emit::code::{Code, entry_point_doc, literal};
use crate::emit::family::Family;
use crate::emit::layout::PushRange;
use crate::emit::sets::Layouts;
use crate::emit::vertex::VertexStage;

/// `shared` has the path of each shared set's type from the top of the file.
pub(in crate::emit) fn write(
    family: &Family,
    layouts: &[Layouts],
    shared: &[String],
    code: &mut Code,
) {
    let key = &family.key;
    code.item("Its layouts, stages and descriptor writes for ash.");
    code.module("ash");
    code.line("use ::ash::vk;");
    code.item("What `create_shader_module` takes.");
    code.function(
        format!(
            "shader_module_info({}) -> vk::ShaderModuleCreateInfo<'static>",
            key.parameter(code)
        ),
        format!(
            "vk::ShaderModuleCreateInfo::default().code(super::words({}))",
            key.argument()
        ),
    );
    require(&Needs::of(family), code);
    stages(family, code);
    for stage in VertexStage::all(family) {
        vertex_input(family, &stage, code);
    }
    write_layouts(layouts, code, |layout, code| {
        ash_sets::write(family, layout, shared, code);
        let ranges = layout.ranges(|PushRange { stages, offset, size }| {
                format!("vk::PushConstantRange::default().stage_flags({}).offset({offset}).size({size})", stage_flags(stages, flag))
            });
        code.item("The ranges of the pipeline layout.");
        key.list(
            code,
            &format!("push_constant_ranges({})", key.parameter(code)),
            "vk::PushConstantRange",
            ranges,
        );
    });
    code.close("}");
}

pub(super) fn flag(stage: Stage) -> String {
    let suffix = match stage {
        Stage::Task | Stage::Mesh => "_EXT",
        _ if stage.is_ray_tracing() => "_KHR",
        _ => "",
    };
    format!("vk::ShaderStageFlags::{}{suffix}", stage_name(stage))
}

fn require(needs: &Needs, code: &mut Code) {
    code.item("Adds the features and extensions that its device must have.");
    code.doc(needs.caveat());
    let features = needs
        .features
        .iter()
        .map(|(holder, name)| match holder.field() {
            Some(field) => {
                format!("needs.{field}.get_or_insert_with(Default::default).{name} = vk::TRUE;\n")
            }
            None => format!("needs.features.{name} = vk::TRUE;\n"),
        });
    let extensions = needs
        .extensions
        .iter()
        .map(|it| format!("needs.add_extension(c\"VK_{it}\");\n"));
    let body = String::from_iter(features.chain(extensions));
    code.function(
        format!(
            "require({}needs: &mut super::super::DeviceNeeds)",
            if body.is_empty() { "_" } else { "" }
        ),
        body,
    );
}

/// The support type that gathers what all outputs need.
pub(in crate::emit) fn write_device_needs<'a>(
    families: impl Iterator<Item = &'a Family<'a>>,
    code: &mut Code,
) {
    let mut holders = Set::from_iter([1, 2, 3].map(Holder::Vulkan1));
    holders.extend(
        families
            .flat_map(|it| Needs::of(it).features)
            .map(|it| it.0),
    );
    let fields = holders
        .iter()
        .filter_map(|it| Some(format!("{}: {}", it.field()?, it.vulkan_name())));
    code.lines(include_str!("../templates/ash.rs"));
    code.item("");
    code.list("device_needs! {", fields, "}");
}

fn stages(family: &Family, code: &mut Code) {
    const INFO: &str = "vk::PipelineShaderStageCreateInfo<'static>";
    let functions = family.entry_functions();
    code.item("Every stage, in the order of `ENTRY_POINTS`.");
    let calls = functions.iter().map(|it| format!("stages::{it}(module)"));
    code.array_function("stage_infos(module: vk::ShaderModule)", INFO, calls);
    code.item("Each stage by name.");
    code.module("stages");
    code.line("use super::vk;");
    for (entry, function) in family.first().reflection.entry_points.iter().zip(functions) {
        let (name, stage) = (literal(&entry.name), flag(entry.stage));
        code.item(entry_point_doc(entry));
        code.function(
            format!("{function}(module: vk::ShaderModule) -> {INFO}"),
            format!("vk::PipelineShaderStageCreateInfo::default()\n    .stage({stage})\n    .module(module)\n    .name(c{name})"),
        );
    }
    code.close("}");
}

fn vertex_input(family: &Family, stage: &VertexStage, code: &mut Code) {
    const BINDING: &str = "vk::VertexInputBindingDescription";
    const ATTRIBUTE: &str = "vk::VertexInputAttributeDescription";
    let buffer = |binding: &str, it: &Buffer| {
        let rate = if it.per_instance {
            "INSTANCE"
        } else {
            "VERTEX"
        };
        format!(
            "{BINDING} {{ {binding}, stride: {}, input_rate: vk::VertexInputRate::{rate} }}",
            it.stride
        )
    };
    let attribute = |binding: &str,
                     Placed {
                         location,
                         format,
                         offset,
                     }: &Placed| {
        format!(
            "{ATTRIBUTE} {{ location: {location}, {binding}, format: vk::Format::{}, offset: {offset} }}",
            format.vulkan()
        )
    };
    let (key, module, whole) = (&family.key, &stage.first.module, &stage.first.interleaved);
    if !key.has_axes() {
        code.item(format!(
            "A buffer of `{module}::Vertex` at the vertex binding `binding`."
        ));
        code.function(
            format!("{module}_binding(binding: u32) -> {BINDING}"),
            buffer("binding", whole),
        );
        code.item("The attributes in that buffer.");
        code.array_function(
            &format!("{module}_attributes(binding: u32)"),
            ATTRIBUTE,
            whole.attributes.iter().map(|it| attribute("binding", it)),
        );
    }
    let parameter = key.parameter(code);
    code.item(format!(
        "The buffers of `{module}::buffers`, each at its slot."
    ));
    key.list(
        code,
        &format!("{module}_buffers({parameter})"),
        BINDING,
        stage.buffers(|slot, it| buffer(&format!("binding: {slot}"), it)),
    );
    code.item("The attributes in those buffers.");
    key.list(
        code,
        &format!("{module}_buffer_attributes({parameter})"),
        ATTRIBUTE,
        stage.attributes(|slot, it| attribute(&format!("binding: {slot}"), it)),
    );
}
