//! The Vulkan features that a module's code needs, and that its capabilities do not tell.
//!
//! These are the run-time rules of the specification's appendix on SPIR-V, which the registry lacks.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, Scope, StorageClass};

use super::model::BindingKind;
use super::resources::kind_of;
use crate::base::{Set, Stage};
use crate::module::{Id, Inst, Module, View, grammar};

/// Returns each feature by its name in Rust.
pub(super) fn device_features(module: &Module) -> Vec<String> {
    let mut features = Set::from_iter(of_declarations(module).map(String::from));
    let arrays = module.variables().filter(|&id| {
        module.def(module.content_type(id)).op != Op::TypeStruct
            && module.content_type(id) != module.element_type(id)
            && module.is_decorated(id, Decoration::Binding)
    });
    let arrays = Set::from_iter(arrays);
    let subgroup_ops = Op::GroupNonUniformElect as u32..=Op::GroupNonUniformQuadSwap as u32;
    for inst in module.code() {
        match inst.op {
            Op::AccessChain | Op::InBoundsAccessChain if !arrays.is_empty() => {
                features.extend(of_indexing(module, inst, &arrays).into_iter().flatten())
            }
            Op::ReadClockKHR => {
                let [scope] = module.operands(inst).leading();
                features.insert(
                    match module.constant_bits(scope) == Some(Scope::Device as u64) {
                        true => "shader_device_clock".into(),
                        false => "shader_subgroup_clock".into(),
                    },
                );
            }
            // Atomics, and the operations of subgroups, all come after these.
            op if (op as u32) < Op::AtomicLoad as u32 => {}
            op if grammar::is_atomic(op) => features.extend(of_atomic(module, inst)),
            op if subgroup_ops.contains(&(op as u32)) || op == Op::GroupNonUniformRotateKHR => {
                features.extend(of_subgroup_operation(module, inst).map(String::from))
            }
            _ => {}
        }
    }
    Vec::from_iter(features)
}

fn of_declarations(module: &Module) -> impl Iterator<Item = &'static str> {
    let has_stage = |stage| module.entry_points.iter().any(|it| it.stage == stage);
    let has_mode = |mode| module.execution_modes().any(|it| it.1 == mode);
    let (has, outputs) = (
        |it| module.has_capability(it),
        module.variables_in(StorageClass::Output),
    );
    let mut shared = module.variables_in(StorageClass::Workgroup).into_iter();
    let has_views = has(Capability::MultiView);
    let writes_rate = outputs.iter().any(|&id| {
        module
            .builtins_of(id)
            .contains(&(BuiltIn::PrimitiveShadingRateKHR as u32))
    });
    let is_second_source = |&id: &Id| module.decoration_value(id, Decoration::Index) == Some(1);
    let (is_mesh, is_nv_mesh) = (
        has(Capability::MeshShadingEXT),
        has(Capability::MeshShadingNV),
    );
    let traces_rays = has(Capability::RayTracingKHR) || has(Capability::RayQueryKHR);
    let rules = [
        (has_mode(ExecutionMode::LocalSizeId), "maintenance4"),
        (
            shared.any(|id| module.initializer(id).is_some()),
            "shader_zero_initialize_workgroup_memory",
        ),
        (outputs.iter().any(is_second_source), "dual_src_blend"),
        (is_mesh, "mesh_shader.mesh_shader"),
        (is_mesh && has_stage(Stage::Task), "mesh_shader.task_shader"),
        (is_nv_mesh, "mesh_shader_nv.mesh_shader"),
        (
            is_nv_mesh && has_stage(Stage::Task),
            "mesh_shader_nv.task_shader",
        ),
        (has_views && is_mesh, "multiview_mesh_shader"),
        (
            has_views && has_stage(Stage::Geometry),
            "multiview_geometry_shader",
        ),
        (
            has_views && has_stage(Stage::TessellationEvaluation),
            "multiview_tessellation_shader",
        ),
        (writes_rate, "primitive_fragment_shading_rate"),
        (
            writes_rate && is_mesh,
            "primitive_fragment_shading_rate_mesh_shader",
        ),
        // Acceleration structures and shader binding tables are given by their addresses.
        (traces_rays, "acceleration_structure"),
        (traces_rays, "buffer_device_address"),
        // Once the memory model is on, any other module on the device needs this for its atomics.
        (
            has(Capability::VulkanMemoryModel),
            "vulkan_memory_model_device_scope",
        ),
    ];
    rules
        .into_iter()
        .filter_map(|(holds, feature)| holds.then_some(feature))
}

/// A specialization constant counts as a constant index.
fn of_indexing(module: &Module, inst: Inst, arrays: &Set<Id>) -> Option<Vec<String>> {
    let View::AccessChain { base, indices } = module.view(inst) else {
        return None;
    };
    let [index] = indices.leading();
    let is_constant = grammar::info(module.def(index).op).class == grammar::Class::Constant;
    (arrays.contains(&base) && index != Id::NONE && !is_constant).then_some(())?;
    let kind = match kind_of(module, base) {
        BindingKind::Sampler | BindingKind::CombinedImageSampler => BindingKind::SampledImage,
        BindingKind::AccelerationStructure | BindingKind::Tensor | BindingKind::Other => None?,
        kind => kind,
    };
    let stem = format!("shader_{}_array", kind.name().replace('-', "_"));
    let mut features = vec![format!("{stem}_dynamic_indexing")];
    if [inst.id, index]
        .iter()
        .any(|&id| module.is_decorated(id, Decoration::NonUniform))
    {
        features.push(format!("{stem}_non_uniform_indexing"));
    }
    Some(features)
}

fn of_atomic(module: &Module, inst: Inst) -> Option<String> {
    let [pointer] = module.operands(inst).leading();
    let View::TypePointer { storage, pointee } = module.view_of(module.type_of(pointer)) else {
        return None;
    };
    let place = match storage? {
        StorageClass::Workgroup | StorageClass::TaskPayloadWorkgroupEXT => "shared",
        StorageClass::Image => "image",
        _ => "buffer",
    };
    let operation = match inst.op {
        Op::AtomicFAddEXT => "atomic_add",
        Op::AtomicFMinEXT | Op::AtomicFMaxEXT => "atomic_min_max",
        _ => "atomics",
    };
    match module.view_of(pointee.unwrap_or(module.result_type(inst))) {
        View::TypeInt { width: 64, .. } => Some(format!("shader_{place}_int64_atomics")),
        View::TypeFloat { width, .. } => Some(format!("shader_{place}_float{width}_{operation}")),
        _ => None,
    }
}

fn of_subgroup_operation(module: &Module, inst: Inst) -> impl Iterator<Item = &'static str> {
    let [_, value, lane] = module.operands(inst).leading();
    let number = module.components(module.type_of(value)).0;
    let is_extended = match module.view_of(number) {
        View::TypeInt { width, .. } => width != 32,
        View::TypeFloat { width, .. } => width == 16,
        _ => false,
    };
    let has_dynamic_lane = matches!(
        inst.op,
        Op::GroupNonUniformBroadcast | Op::GroupNonUniformQuadBroadcast
    ) && grammar::info(module.def(lane).op).class
        != grammar::Class::Constant;
    let features = [
        is_extended.then_some("shader_subgroup_extended_types"),
        has_dynamic_lane.then_some("subgroup_broadcast_dynamic_id"),
    ];
    features.into_iter().flatten()
}
