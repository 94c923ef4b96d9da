//! Prints the module `ray_tracing` of a family: its shader groups, their records and the binding table.

use super::code::*;
use super::key::option;
use crate::base::Stage;
use crate::emit::model::*;

const KINDS: [(GroupKind, &str, &str); 4] = [
    (
        GroupKind::RayGeneration,
        "ray_generation",
        "The position of each group in `BindingTable::ray_generation`.",
    ),
    (
        GroupKind::Miss,
        "miss",
        "The miss index that a ray must be traced with to reach each group.",
    ),
    (
        GroupKind::Hit,
        "hit",
        "The record offset that an instance must have for each group, if the table has one record for each.",
    ),
    (
        GroupKind::Callable,
        "callable",
        "The index that calls each group.",
    ),
];

pub fn print(family: &Family, pipeline: &RayTracing, code: &mut Code) {
    code.item("The shader groups of its ray-tracing pipeline, and their binding table.");
    code.open_module("ray_tracing");
    code.line("use super::super::{BindingTable, BindingTableLimits, ShaderGroup, ShaderGroupKind, ShaderRecord};");
    code.item("Every group, in the order of the pipeline.");
    let groups = pipeline.groups.iter().map(|it| group(family, pipeline, it));
    code.list("pub const GROUPS: &[ShaderGroup] = &[", groups, "];");
    code.item(
        "Lays out the shader binding table. `handles` holds the handles of all `GROUPS`, as the device gives them.\n\n\
         The hit region holds the hit records among `records`, in their order. If there are none, it holds one record\n\
         for each hit group. Every other group has exactly one record. A record that is not given is zero.",
    );
    let parameters = [
        "limits: BindingTableLimits",
        "handles: &[u8]",
        "records: &[ShaderRecord]",
    ];
    code.function(
        "binding_table",
        &parameters,
        "BindingTable",
        "BindingTable::new(GROUPS, limits, handles, records)",
    );
    for (kind, module, doc) in KINDS {
        code.item(doc);
        code.open_module(module);
        for (index, group) in pipeline
            .groups
            .iter()
            .filter(|it| it.kind == kind)
            .enumerate()
        {
            code.doc(format!("The group {}.", quoted(&group.name.word)));
            code.constant(group.name.word.to_uppercase(), "u32", index);
        }
        code.close();
    }
    records(pipeline, code);
    code.close();
}

fn group(family: &Family, pipeline: &RayTracing, group: &ShaderGroup) -> String {
    let position = |is_wanted: &dyn Fn(Stage) -> bool| {
        let entry = group
            .entries
            .iter()
            .find(|&&at| is_wanted(family.entries[at].stage));
        option(
            entry
                .and_then(|it| pipeline.stages.binary_search(it).ok())
                .map(|it| it.to_string()),
        )
    };
    let fields = [
        format!("kind: ShaderGroupKind::{:?}", group.kind),
        format!("general: {}", position(&|_| group.kind != GroupKind::Hit)),
        format!("closest_hit: {}", position(&|it| it == Stage::ClosestHit)),
        format!("any_hit: {}", position(&|it| it == Stage::AnyHit)),
        format!(
            "intersection: {}",
            position(&|it| it == Stage::Intersection)
        ),
        format!(
            "record_size: {}",
            group.record.as_ref().map_or(0, |it| it.1)
        ),
    ];
    struct_literal("ShaderGroup", fields)
}

fn records(pipeline: &RayTracing, code: &mut Code) {
    code.item("Makes a record of each group, from the struct that its stages read.");
    code.open_module("records");
    for (kind, module, _) in KINDS {
        for (at, group) in pipeline
            .groups
            .iter()
            .enumerate()
            .filter(|it| it.1.kind == kind)
        {
            let (parameter, data) = match &group.record {
                Some((ty, _)) => (format!("data: &{}", code.path(ty)), "data.to_bytes()"),
                None => (String::new(), "Vec::new()"),
            };
            code.item(format!(
                "A record of the group {}.",
                quoted(&group.name.word)
            ));
            let body = format!("super::ShaderRecord {{ group: {at}, data: {data} }}");
            let name = format!("{module}_{}", group.name.word.trim_start_matches('_'));
            code.function(name, &[&parameter], "super::ShaderRecord", body);
        }
    }
    code.close();
}
