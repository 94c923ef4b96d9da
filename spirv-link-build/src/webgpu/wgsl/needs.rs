//! Works out what each entry point's own code needs of wgpu's limits, counting as wgpu does.

use naga::back::pipeline_constants::process_overrides;
use naga::{
    AddressSpace, ArraySize, Binding, BuiltIn, Handle, Module, ShaderStage, Type, TypeInner,
};

use super::ir::reached_variables;
use crate::base::{Map, catch_panic};
use crate::reflect::Reflection;
use crate::webgpu::check::Loaded;

pub(super) fn add(Loaded { module, info }: &Loaded, reflection: &mut Reflection) {
    // An override can give the length of a workgroup's array, which then counts at its default.
    let is_open = |it: &Type| {
        matches!(
            it.inner,
            TypeInner::Array {
                size: ArraySize::Pending(_),
                ..
            }
        )
    };
    let specialize = || process_overrides(module, info, None, &Default::default()).ok();
    let specialized =
        (module.types.iter().any(|it| is_open(it.1))).then(|| catch_panic(specialize)?);
    let specialized = specialized.flatten();
    let module = specialized.as_ref().map_or(module, |it| &it.0);
    for own in &module.entry_points {
        let mut entries = reflection.entry_points.iter_mut();
        let is_named = |it: &&mut crate::reflect::EntryPoint| it.name_in_wgsl() == own.name;
        if let Some(entry) = entries.find(is_named) {
            entry.wgpu_limits = needs(module, own).into_iter().collect();
        }
    }
}

fn needs(module: &Module, entry: &naga::EntryPoint) -> Map<String, u64> {
    let size_of = |ty: Handle<Type>| {
        let size = module.types[ty].inner.try_size(module.to_ctx());
        size.map_or(0, u64::from)
    };
    let variables = reached_variables(module, &entry.function).into_iter();
    let variables = variables.map(|it| &module.global_variables[it]);
    let in_workgroup = variables.filter(|it| it.space == AddressSpace::WorkGroup);
    let storage = in_workgroup.map(|it| size_of(it.ty).next_multiple_of(16));
    let payload = entry
        .task_payload
        .map(|it| size_of(module.global_variables[it].ty));
    let mesh = entry.mesh_info.as_ref();
    let needs = [
        ("max_compute_workgroup_storage_size", Some(storage.sum())),
        (
            "max_inter_stage_shader_variables",
            Some(inter_stage_variables(module, entry)),
        ),
        (
            "max_mesh_output_vertices",
            mesh.map(|it| it.max_vertices.into()),
        ),
        (
            "max_mesh_output_primitives",
            mesh.map(|it| it.max_primitives.into()),
        ),
        ("max_task_payload_size", payload),
    ];
    let needed = needs
        .into_iter()
        .filter_map(|(name, amount)| Some((name.into(), amount?)));
    needed.filter(|it| it.1 > 0).collect()
}

/// Some built-ins take the place of variables.
fn inter_stage_variables(module: &Module, entry: &naga::EntryPoint) -> u64 {
    let function = &entry.function;
    let mut pending = match entry.stage {
        ShaderStage::Vertex => {
            Vec::from_iter(function.result.iter().map(|it| (&it.binding, it.ty)))
        }
        ShaderStage::Fragment => {
            Vec::from_iter(function.arguments.iter().map(|it| (&it.binding, it.ty)))
        }
        _ => return 0,
    };
    let (mut count, mut end, mut clip_slots) = (0, 0, 0);
    while let Some((binding, ty)) = pending.pop() {
        match (binding, &module.types[ty].inner) {
            (Some(Binding::Location { location, .. }), _) => {
                (count, end) = (count + 1, end.max(u64::from(*location) + 1));
            }
            (
                Some(Binding::BuiltIn(BuiltIn::ClipDistances)),
                TypeInner::Array {
                    size: ArraySize::Constant(length),
                    ..
                },
            ) => {
                clip_slots = length.get().div_ceil(4).into();
            }
            (Some(Binding::BuiltIn(BuiltIn::Position { .. })), _) => {}
            (Some(Binding::BuiltIn(BuiltIn::Barycentric { .. })), _) => count += 3,
            (Some(Binding::BuiltIn(_)), _) => {
                count += u64::from(entry.stage == ShaderStage::Fragment)
            }
            (None, TypeInner::Struct { members, .. }) => {
                pending.extend(members.iter().map(|it| (&it.binding, it.ty)))
            }
            _ => {}
        }
    }
    count.max(end) + clip_slots
}
