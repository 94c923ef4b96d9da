//! Checks that a WGSL text asks of the application what the reflection says.

use naga::{
    AddressSpace, ArraySize, GlobalVariable, Handle, ImageClass, ImageDimension, Module,
    ScalarKind, ShaderStage, StorageAccess, Type, TypeInner,
};

use super::ir::{reached_variables, resource_type};
use super::text::inexpressible;
use crate::base::{Location, Map, Result, Set, Stage};
use crate::reflect::{
    Access, Binding, BindingKind, Dimension, EntryPoint, Reflection, Sampling, Scalar, Shape,
    StageVariable, TypeId, stored_vectors,
};
use crate::webgpu::check::Loaded;

/// How many parts of one buffer are compared. Types that repeat each other can have far more.
const MOST_PARTS: usize = 20_000;

pub(super) fn check(Loaded { module, .. }: &Loaded, reflection: &Reflection) -> Result<()> {
    let differs =
        |what: String| inexpressible(format!("WGSL cannot declare {what} as the shader does"));
    let entries = Map::from_iter(module.entry_points.iter().map(|it| (&*it.name, it)));
    for (at, entry) in reflection.entry_points.iter().enumerate() {
        let own = entries.get(entry.name_in_wgsl()).filter(|own| {
            entries.len() == reflection.entry_points.len()
                && is_entry_point(module, own, reflection, entry)
        });
        let own = own.ok_or_else(|| differs(format!("the entry point `{}`", entry.name)))?;
        let variables = reached_variables(module, &own.function);
        let mut variables = variables.iter().map(|&it| &module.global_variables[it]);
        let mut slots = Map::from_iter(
            variables
                .clone()
                .filter_map(|it| Some(((it.binding?.group, it.binding?.binding), it))),
        );
        for binding in reflection
            .bindings
            .iter()
            .filter(|it| it.used_by.contains(&at))
        {
            if !slots
                .remove(&(binding.set, binding.binding))
                .is_some_and(|it| is_binding(module, it, reflection, binding))
            {
                return Err(differs(format!("`{}`", binding.name))
                    .at(Location::file(&binding.source))
                    .into());
            }
        }
        if let Some((set, binding)) = slots.keys().next() {
            return Err(differs(format!("the resource at set {set}, binding {binding}")).into());
        }
        let pushed = variables.find(|it| it.space == AddressSpace::Immediate);
        let block = reflection
            .push_constants
            .iter()
            .find(|it| it.used_by.contains(&at));
        if pushed
            .zip(block)
            .is_some_and(|(own, block)| !has_layout(module, own.ty, reflection, block.ty))
            || pushed.is_some() && block.is_none()
        {
            return Err(differs(format!("the push constants of `{}`", entry.name)).into());
        }
    }
    let own = module
        .overrides
        .iter()
        .map(|(_, it)| it)
        .filter(|it| it.name.is_some())
        .map(|it| {
            let key = it.id.map(|id| id.to_string()).or_else(|| it.name.clone());
            (key, module.types[it.ty].inner.scalar(), it.init.is_none())
        });
    let wanted = reflection.spec_constants.iter().map(|it| {
        (
            Some(it.wgsl_name.clone().unwrap_or(it.id.to_string())),
            Some(scalar_of(it.scalar)),
            it.required,
        )
    });
    match Set::from_iter(own).first_difference(&wanted.collect()) {
        Some((key, ..)) => Err(differs(format!(
            "the override `{}`",
            key.as_deref().unwrap_or_default()
        ))
        .into()),
        None => Ok(()),
    }
}

fn is_entry_point(
    module: &Module,
    own: &naga::EntryPoint,
    reflection: &Reflection,
    entry: &EntryPoint,
) -> bool {
    let stage = match own.stage {
        ShaderStage::Vertex => Stage::Vertex,
        ShaderStage::Task => Stage::Task,
        ShaderStage::Mesh => Stage::Mesh,
        ShaderStage::Fragment => Stage::Fragment,
        ShaderStage::Compute => Stage::Compute,
        ShaderStage::RayGeneration => Stage::RayGeneration,
        ShaderStage::Miss => Stage::Miss,
        ShaderStage::AnyHit => Stage::AnyHit,
        ShaderStage::ClosestHit => Stage::ClosestHit,
    };
    let wanted = |variables: &[StageVariable]| {
        let each = variables.iter().map(|it| {
            let mut shape = &reflection[it.ty].shape;
            // A per-vertex input is an array.
            while let Shape::Array { element, .. } = shape {
                shape = &reflection[*element].shape;
            }
            let ty = match *shape {
                Shape::Scalar { scalar } => Some((None, scalar_of(scalar))),
                Shape::Vector { scalar, components } => Some((Some(components), scalar_of(scalar))),
                _ => None,
            };
            (it.location, ty)
        });
        Set::from_iter(each)
    };
    let inputs = own.function.arguments.iter().map(|it| (&it.binding, it.ty));
    let outputs = own.function.result.iter().map(|it| (&it.binding, it.ty));
    stage == entry.stage
        && (own.workgroup_size_overrides.is_some()
            || entry
                .workgroup_size
                .is_none_or(|it| it == own.workgroup_size))
        && locations(module, inputs.collect()) == wanted(&entry.inputs)
        && (stage == Stage::Mesh || locations(module, outputs.collect()) == wanted(&entry.outputs))
}

/// A location, with the number of components and their type.
type Varying = (u32, Option<(Option<u32>, naga::Scalar)>);

fn locations<'a>(
    module: &'a Module,
    mut pending: Vec<(&'a Option<naga::Binding>, Handle<Type>)>,
) -> Set<Varying> {
    let mut found = Set::new();
    while let Some((binding, ty)) = pending.pop() {
        match (binding, &module.types[ty].inner) {
            (Some(_), TypeInner::Array { base, .. }) => pending.push((binding, *base)),
            (Some(naga::Binding::Location { location, .. }), inner) => {
                let parts = inner.vector_size_and_scalar();
                found.insert((*location, parts.map(|it| (it.0.map(u32::from), it.1))));
            }
            (None, TypeInner::Struct { members, .. }) => {
                pending.extend(members.iter().map(|it| (&it.binding, it.ty)))
            }
            _ => {}
        }
    }
    found
}

fn is_binding(
    module: &Module,
    own: &GlobalVariable,
    reflection: &Reflection,
    binding: &Binding,
) -> bool {
    let count = match module.types[own.ty].inner {
        TypeInner::BindingArray {
            size: ArraySize::Constant(count),
            ..
        } => Some(count.get()),
        TypeInner::BindingArray { .. } => Some(0),
        _ => None,
    };
    let ty = resource_type(module, own);
    let has_block = || {
        binding
            .ty
            .is_some_and(|block| has_layout(module, ty, reflection, block))
    };
    let can_write = |access: StorageAccess| {
        access.contains(StorageAccess::STORE)
            == matches!(binding.access, Access::Write | Access::ReadWrite)
    };
    let compares = binding.sampling == Some(Sampling::Comparison);
    count == binding.array.then_some(binding.count)
        && match (
            binding.kind,
            own.space,
            &module.types[ty].inner,
            &binding.image,
        ) {
            (BindingKind::UniformBuffer, AddressSpace::Uniform, ..) => has_block(),
            (BindingKind::StorageBuffer, AddressSpace::Storage { access }, ..) => {
                can_write(access) && has_block()
            }
            (BindingKind::Sampler, _, TypeInner::Sampler { comparison }, _) => {
                *comparison == compares
            }
            (BindingKind::AccelerationStructure, _, TypeInner::AccelerationStructure { .. }, _) => {
                true
            }
            (
                kind,
                _,
                &TypeInner::Image {
                    dim,
                    arrayed,
                    class,
                },
                Some(image),
            ) => {
                let dimension = match dim {
                    ImageDimension::D1 => Dimension::D1,
                    ImageDimension::D2 => Dimension::D2,
                    ImageDimension::D3 => Dimension::D3,
                    ImageDimension::Cube => Dimension::Cube,
                };
                (
                    dimension,
                    arrayed,
                    class.is_multisampled(),
                    class.is_depth(),
                ) == (
                    image.dimension,
                    image.arrayed,
                    image.multisampled,
                    image.depth || compares,
                ) && match class {
                    ImageClass::Storage { access, .. } => {
                        kind == BindingKind::StorageImage && can_write(access)
                    }
                    _ => kind == BindingKind::SampledImage,
                }
            }
            _ => false,
        }
}

/// Whether `ty` has the same scalars at the same offsets as `block`. For an array, only the first
/// and the last element are compared.
fn has_layout(module: &Module, ty: Handle<Type>, reflection: &Reflection, block: TypeId) -> bool {
    let mut pending = vec![(block, 0_u64)];
    for _ in 0..MOST_PARTS {
        let Some((part, start)) = pending.pop() else {
            break;
        };
        let (scalar, last) = match reflection[part].shape {
            Shape::Scalar { scalar } => (scalar, 0),
            Shape::Vector { scalar, components } => {
                (scalar, u64::from(components - 1) * scalar.size())
            }
            Shape::Matrix {
                scalar,
                columns,
                rows,
                stride,
                row_major,
            } => {
                let (count, length) = stored_vectors(columns, rows, row_major);
                let last_vector = u64::from(count - 1) * stride;
                (scalar, last_vector + u64::from(length - 1) * scalar.size())
            }
            Shape::Array {
                element,
                length,
                stride,
            } => {
                let last = length.unwrap_or(2).saturating_sub(1);
                pending.extend([
                    (element, start),
                    (element, start.saturating_add(last.saturating_mul(stride))),
                ]);
                continue;
            }
            Shape::Struct { ref members, .. } => {
                for it in members {
                    pending.push((it.ty, start.saturating_add(it.offset)));
                }
                continue;
            }
            _ => return false,
        };
        if [start, start.saturating_add(last)]
            .iter()
            .any(|&at| scalar_at(module, ty, at) != Some(scalar_of(scalar)))
        {
            return false;
        }
    }
    true
}

fn scalar_at(module: &Module, ty: Handle<Type>, offset: u64) -> Option<naga::Scalar> {
    let within = |scalar: naga::Scalar, count: u64, offset: u64| {
        (offset.is_multiple_of(scalar.width.into()) && offset < count * u64::from(scalar.width))
            .then_some(scalar)
    };
    match module.types[ty].inner {
        TypeInner::Scalar(scalar) | TypeInner::Atomic(scalar) => within(scalar, 1, offset),
        TypeInner::Vector { size, scalar } => within(scalar, size as u64, offset),
        TypeInner::Matrix {
            columns,
            rows,
            scalar,
        } => {
            let stride = (rows as u64).next_power_of_two() * u64::from(scalar.width);
            within(scalar, rows as u64, offset % stride)
                .filter(|_| offset / stride < columns as u64)
        }
        TypeInner::Array { base, size, stride } => {
            let is_past_end = matches!(size, ArraySize::Constant(count) if offset / u64::from(stride) >= count.get().into());
            scalar_at(module, base, offset % u64::from(stride)).filter(|_| !is_past_end)
        }
        TypeInner::Struct { ref members, .. } => {
            let member = &members[members
                .partition_point(|it| u64::from(it.offset) <= offset)
                .checked_sub(1)?];
            scalar_at(module, member.ty, offset - u64::from(member.offset))
        }
        _ => None,
    }
}

fn scalar_of(scalar: Scalar) -> naga::Scalar {
    let kind = match scalar {
        Scalar::Bool => return naga::Scalar::BOOL,
        _ if scalar.is_float() => ScalarKind::Float,
        _ if scalar.is_signed() => ScalarKind::Sint,
        _ => ScalarKind::Uint,
    };
    naga::Scalar {
        kind,
        width: scalar.size() as u8,
    }
}
