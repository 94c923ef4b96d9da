//! Which of wgpu's optional features a module needs.

use naga::front::wgsl;
use naga::valid::{Capabilities as Can, ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, ImageClass, ShaderStage, StorageAccess, StorageFormat, TypeInner};

use super::check::{GRANTABLE, Loaded};

/// A constant of `wgpu::Features`, with what it lets naga accept.
type Feature = (&'static str, Can);

const FEATURES: &[Feature] = &[
    ("IMMEDIATES", Can::IMMEDIATES),
    ("CLIP_DISTANCES", Can::CLIP_DISTANCES),
    ("DEBUG_PRINTF", Can::DEBUG_PRINTF),
    ("DUAL_SOURCE_BLENDING", Can::DUAL_SOURCE_BLENDING),
    (
        "MEMORY_DECORATION_COHERENT",
        Can::MEMORY_DECORATION_COHERENT,
    ),
    (
        "MEMORY_DECORATION_VOLATILE",
        Can::MEMORY_DECORATION_VOLATILE,
    ),
    ("MULTIVIEW", Can::MULTIVIEW),
    ("PRIMITIVE_INDEX", Can::PRIMITIVE_INDEX),
    ("SHADER_BARYCENTRICS", Can::SHADER_BARYCENTRICS),
    ("SHADER_EARLY_DEPTH_TEST", Can::EARLY_DEPTH_TEST),
    ("SHADER_F16", Can::SHADER_FLOAT16),
    ("SHADER_F64", Can::FLOAT64),
    ("SHADER_FLOAT32_ATOMIC", Can::SHADER_FLOAT32_ATOMIC),
    ("SHADER_I16", Can::SHADER_INT16),
    ("SHADER_INT64", Can::SHADER_INT64),
    (
        "SHADER_INT64_ATOMIC_ALL_OPS",
        Can::SHADER_INT64_ATOMIC_ALL_OPS,
    ),
    (
        "SHADER_INT64_ATOMIC_MIN_MAX",
        Can::SHADER_INT64_ATOMIC_MIN_MAX,
    ),
    ("SHADER_PER_VERTEX", Can::PER_VERTEX),
    ("SUBGROUP", Can::SUBGROUP),
    ("SUBGROUP_BARRIER", Can::SUBGROUP_BARRIER),
    ("SUBGROUP_VERTEX", Can::SUBGROUP_VERTEX_STAGE),
    (
        "TEXTURE_BINDING_ARRAY",
        Can::TEXTURE_AND_SAMPLER_BINDING_ARRAY.union(Can::STORAGE_TEXTURE_BINDING_ARRAY),
    ),
    (
        "SAMPLED_TEXTURE_AND_STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING",
        Can::TEXTURE_AND_SAMPLER_BINDING_ARRAY_NON_UNIFORM_INDEXING
            .union(Can::STORAGE_BUFFER_BINDING_ARRAY_NON_UNIFORM_INDEXING),
    ),
    (
        "TEXTURE_FORMAT_16BIT_NORM",
        Can::STORAGE_TEXTURE_16BIT_NORM_FORMATS,
    ),
    (
        "BUFFER_BINDING_ARRAY",
        Can::BUFFER_BINDING_ARRAY.union(Can::STORAGE_BUFFER_BINDING_ARRAY),
    ),
    (
        "STORAGE_RESOURCE_BINDING_ARRAY",
        Can::STORAGE_TEXTURE_BINDING_ARRAY.union(Can::STORAGE_BUFFER_BINDING_ARRAY),
    ),
    (
        "STORAGE_TEXTURE_ARRAY_NON_UNIFORM_INDEXING",
        Can::STORAGE_TEXTURE_BINDING_ARRAY_NON_UNIFORM_INDEXING,
    ),
    (
        "UNIFORM_BUFFER_BINDING_ARRAYS",
        Can::BUFFER_BINDING_ARRAY_NON_UNIFORM_INDEXING,
    ),
    (
        "ACCELERATION_STRUCTURE_BINDING_ARRAY",
        Can::ACCELERATION_STRUCTURE_BINDING_ARRAY,
    ),
    ("TEXTURE_ATOMIC", Can::TEXTURE_ATOMIC),
    ("TEXTURE_INT64_ATOMIC", Can::TEXTURE_INT64_ATOMIC),
    ("EXTERNAL_TEXTURE", Can::TEXTURE_EXTERNAL),
    ("SHADER_DRAW_INDEX", Can::DRAW_INDEX),
    ("EXPERIMENTAL_RAY_QUERY", Can::RAY_QUERY),
    (
        "EXPERIMENTAL_RAY_HIT_VERTEX_RETURN",
        Can::RAY_HIT_VERTEX_POSITION,
    ),
    ("EXPERIMENTAL_MESH_SHADER", Can::MESH_SHADER),
    (
        "EXPERIMENTAL_MESH_SHADER_POINTS",
        Can::MESH_SHADER_POINT_TOPOLOGY,
    ),
    ("EXPERIMENTAL_COOPERATIVE_MATRIX", Can::COOPERATIVE_MATRIX),
    (
        "EXPERIMENTAL_RAY_TRACING_PIPELINES",
        Can::RAY_TRACING_PIPELINE,
    ),
    (
        "EXPERIMENTAL_RAY_TRACING_INVOCATION_REORDER",
        Can::RAY_TRACING_INVOCATION_REORDER,
    ),
];

/// The features without which wgpu refuses a module that is valid with [`GRANTABLE`]. `directives`
/// are the `enable`s of its WGSL, each of which needs its feature even if nothing uses it.
pub(super) fn needed(Loaded { module, info }: &Loaded, directives: &str) -> Vec<String> {
    let accepts = |capabilities| {
        let options = wgsl::Options {
            capabilities,
            ..wgsl::Options::new()
        };
        wgsl::Frontend::new_with_options(options)
            .parse(directives)
            .is_ok()
            && Validator::new(ValidationFlags::all(), capabilities)
                .validate(module)
                .is_ok()
    };
    let mut names = Vec::new();
    search(&accepts, FEATURES, &mut GRANTABLE.clone(), &mut names);
    if vertex_stage_can_write(module, info) {
        names.push("VERTEX_WRITABLE_STORAGE".into());
    }
    let images = Vec::from_iter(module.types.iter().filter_map(|(_, ty)| match ty.inner {
        TypeInner::Image {
            class: ImageClass::Storage { format, access },
            ..
        } => Some((format, access)),
        _ => None,
    }));
    if images.iter().any(|it| it.0 == StorageFormat::Bgra8Unorm) {
        names.push("BGRA8UNORM_STORAGE".into());
    }
    if images
        .iter()
        .any(|&(format, access)| !is_guaranteed(format, access))
    {
        names.push("TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES".into());
    }
    names
}

/// Whether every device that has the format allows this access to a storage image of it.
fn is_guaranteed(format: StorageFormat, access: StorageAccess) -> bool {
    use StorageFormat::*;
    match format {
        R32Uint | R32Sint | R32Float => true,
        R64Uint if access.contains(StorageAccess::ATOMIC) => true,
        Bgra8Unorm => access == StorageAccess::STORE,
        R8Unorm | R8Snorm | R8Uint | R8Sint | Rg8Unorm | Rg8Snorm | Rg8Uint | Rg8Sint | R16Uint
        | R16Sint | R16Float | Rg16Uint | Rg16Sint | Rg16Float | Rgb10a2Uint | Rgb10a2Unorm
        | Rg11b10Ufloat => false,
        _ => !access.contains(StorageAccess::LOAD | StorageAccess::STORE),
    }
}

/// naga does not say what a module needs, so this bisects `features` to find out.
fn search(
    accepts: &dyn Fn(Can) -> bool,
    features: &[Feature],
    granted: &mut Can,
    names: &mut Vec<String>,
) {
    let without = features.iter().fold(*granted, |rest, &(_, can)| rest - can);
    if accepts(without) {
        *granted = without;
    } else if let [(name, _)] = features {
        names.push((*name).into());
    } else {
        let (first, second) = features.split_at(features.len() / 2);
        search(accepts, first, granted, names);
        search(accepts, second, granted, names);
    }
}

fn vertex_stage_can_write(module: &naga::Module, info: &ModuleInfo) -> bool {
    let is_writable = |variable: &naga::GlobalVariable| match (
        variable.space,
        &module.types[variable.ty].inner,
    ) {
        (AddressSpace::Storage { access }, _)
        | (
            _,
            &TypeInner::Image {
                class: ImageClass::Storage { access, .. },
                ..
            },
        ) => access.contains(StorageAccess::STORE),
        _ => false,
    };
    let entries = module.entry_points.iter().enumerate();
    let mut vertex = entries.filter(|(_, entry)| entry.stage == ShaderStage::Vertex);
    vertex.any(|(index, _)| {
        let (uses, mut variables) = (info.get_entry_point(index), module.global_variables.iter());
        variables.any(|(handle, variable)| !uses[handle].is_empty() && is_writable(variable))
    })
}
