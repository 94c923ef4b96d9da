//! Prints a pipeline layout for wgpu, and the functions that set its immediates.

use super::code::*;
use super::common::stage_union;
use super::wgpu_groups::{DEVICE, create};
use crate::base::{Addition, Set, Stage, WgpuVersion};
use crate::emit::model::*;

pub fn print(family: &Family, layout: &FamilyLayout, version: WgpuVersion, code: &mut Code) {
    let (key, size) = (&family.key, family.key.value_name("IMMEDIATE_SIZE"));
    let sizes = layout.push_ranges.iter().map(|ranges| {
        let ends = ranges.iter().map(|it| it.offset + it.size);
        ends.max().unwrap_or(0).to_string()
    });
    code.item("The bytes of push constants, which wgpu calls immediates.");
    key.value(code, &size, "u32", sizes);
    let (mut body, size) = (String::new(), key.value_of(&size));
    let groups = groups(key, layout, code);
    let groups = match version.has(Addition::OPTIONAL_BIND_GROUPS) {
        true => bracketed("&[", groups, "]"),
        false => {
            let root = code.root();
            body = format!(
                "let groups = {root}wgpu_fill_gaps(device, {});\n",
                bracketed("&[", groups, "]")
            );
            "&Vec::from_iter(&groups)".into()
        }
    };
    let immediates = match version.has(Addition::IMMEDIATES) {
        true => format!("immediate_size: {size}"),
        false => format!(
            "push_constant_ranges: &{}wgpu_push_range({}, {size})",
            code.root(),
            push_stages(key, layout, code)
        ),
    };
    let fields = [format!("bind_group_layouts: {groups}"), immediates];
    body += &create(
        "pipeline_layout",
        "&wgpu::PipelineLayout",
        family.name,
        fields,
    );
    code.item("The layout of its pipelines.");
    let parameters = [DEVICE, &key.parameters_with(&layout.counts, code)];
    code.function(
        "create_pipeline_layout",
        &parameters,
        "wgpu::PipelineLayout",
        body,
    );
    if !version.has(Addition::OPTIONAL_BIND_GROUPS) {
        empty_groups(key, layout, code);
    }
    for setter in &layout.immediates {
        set_immediates(key, layout, setter, version, code);
    }
}

/// An `Option` of the layout of each group, up to the last that any permutation uses.
fn groups(key: &Key, layout: &FamilyLayout, code: &Code) -> Vec<String> {
    let groups = layout.sets_with_gaps().map(|set| {
        let Some(set) = set else { return "None".into() };
        let arguments = match set.shared() {
            Some(_) => commas(&set.counts),
            None => key.arguments_with(&set.counts),
        };
        let function = format!("BindGroup{}::create_layout", set.index);
        let made = call(function, &["device", &arguments]);
        if set.uses.is_in_all() {
            return format!("Some(&{made})");
        }
        let optional = key.select_option(code, set.uses.map(|_| made.clone()));
        format!("({optional}).as_ref()")
    });
    groups.collect()
}

fn empty_groups(key: &Key, layout: &FamilyLayout, code: &mut Code) {
    let gaps = Vec::from_iter((0..layout.push_ranges.len()).map(|at| {
        let used = layout.sets.iter().filter(|it| it.uses.0[at].is_some());
        let used = Set::from_iter(used.map(|it| it.index));
        Vec::from_iter((0..used.last().copied().unwrap_or(0)).filter(|it| !used.contains(it)))
    }));
    if gaps.iter().all(Vec::is_empty) {
        return;
    }
    let (gaps, root) = (
        key.select(code, gaps.iter().map(|it| format!("&{it:?}"))),
        code.root(),
    );
    code.item("Binds an empty group at each number that the layout skips, as this version of wgpu demands.");
    let pass = format!("pass: &mut impl {root}WgpuPass");
    code.open(format!(
        "pub fn {}",
        call("bind_empty_groups", &[DEVICE, &pass, &key.parameter(code)])
    ));
    code.lines(format!("{root}wgpu_bind_empty(device, pass, {gaps});"));
    code.close();
}

/// The stages that read push constants, which older versions are told.
fn push_stages(key: &Key, layout: &FamilyLayout, code: &Code) -> String {
    let each = layout.push_ranges.iter().map(|ranges| {
        let stages = Set::<Stage>::from_iter(ranges.iter().flat_map(|it| &it.stages).copied());
        stage_union("wgpu::ShaderStages", &stages)
    });
    key.select(code, each)
}

fn set_immediates(
    key: &Key,
    layout: &FamilyLayout,
    setter: &ImmediateSetter,
    version: WgpuVersion,
    code: &mut Code,
) {
    let stages = match version.has(Addition::IMMEDIATES) {
        true => String::new(),
        false => format!("{}, ", push_stages(key, layout, code)),
    };
    let ranges = setter
        .bytes
        .0
        .iter()
        .map(|it| format!("{:?}", it.clone().unwrap_or_default()));
    let body = format!(
        "let (bytes, range): (_, ::core::ops::Range<usize>) = (value.to_bytes(), {});\n\
         if !range.is_empty() {{\n    pass.write_immediates({stages}range.start as u32, &bytes[range]);\n}}",
        key.select(code, ranges)
    );
    code.item(format!(
        "Sets the immediates {} for the pipeline that is set.",
        quoted(setter.variable)
    ));
    if !setter.bytes.is_in_all() {
        code.doc("It does nothing for a permutation that has no immediates of this type.");
    }
    let pass = format!("pass: &mut impl {}WgpuPass", code.root());
    let value = format!("value: &{}", code.path(&setter.ty));
    code.open(format!(
        "pub fn {}",
        call(&setter.function, &[&pass, &key.parameter(code), &value])
    ));
    code.lines(body);
    code.close();
}
