//! Adds to a reflection what WGSL says about an interface and SPIR-V cannot express.

use naga::{Expression, ImageClass, StorageAccess, StorageFormat, TypeInner};

use super::ir::{reached_variables, resource_type};
use crate::base::{Map, Set};
use crate::reflect::{Binding, Reflection, Sampling};
use crate::webgpu::check::Loaded;

pub(super) fn add(Loaded { module, info }: &Loaded, reflection: &mut Reflection) {
    let names = reflection
        .spec_constants
        .iter()
        .filter_map(|it| Some((it.wgsl_name.as_deref()?, it.id)));
    let names = Map::from_iter(names);
    let id_of = |size: Option<naga::Handle<Expression>>| match module.global_expressions[size?] {
        Expression::Override(it) => {
            let it = &module.overrides[it];
            it.id
                .map(u32::from)
                .or_else(|| names.get(it.name.as_deref()?).copied())
        }
        _ => None,
    };
    let entries = module.entry_points.iter().enumerate();
    let positions = Map::from_iter(entries.map(|(at, it)| (&*it.name, at)));
    let (mut types, mut pairs) = (Map::new(), Set::new());
    for (own, entry) in reflection.entry_points.iter_mut().enumerate() {
        let Some(&at) = positions.get(entry.name_in_wgsl()) else {
            continue;
        };
        let sizes = module.entry_points[at].workgroup_size_overrides;
        entry.workgroup_size_ids = sizes.map(|it| it.map(id_of)).filter(|it| *it != [None; 3]);
        let mut axes = sizes.into_iter().flatten();
        entry.workgroup_size_is_computed = axes.any(|it| it.is_some() && id_of(it).is_none());
        let sampled = &info.get_entry_point(at).sampling_set;
        pairs.extend(sampled.iter().map(|it| [it.sampler, it.image]));
        for handle in reached_variables(module, &module.entry_points[at].function) {
            let slot = module.global_variables[handle].binding;
            types.extend(slot.map(|it| ((own, it.group, it.binding), handle)));
        }
    }
    let handle_of = |binding: &Binding| {
        binding
            .used_by
            .iter()
            .find_map(|&it| types.get(&(it, binding.set, binding.binding)).copied())
    };
    let named = |it: &Binding| Some((handle_of(it)?, it.name.clone()));
    let names = Map::from_iter(reflection.bindings.iter().filter_map(named));
    let sampled = Set::from_iter(pairs.iter().flatten());
    let mut images = Map::<_, Set<_>>::new();
    for [sampler, image] in &pairs {
        images
            .entry(sampler)
            .or_default()
            .extend(names.get(image).cloned());
    }
    for binding in &mut reflection.bindings {
        let Some(handle) = handle_of(binding) else {
            continue;
        };
        binding.images = images.remove(&handle).into_iter().flatten().collect();
        binding.sampling = binding
            .sampling
            .or(sampled.contains(&handle).then_some(Sampling::Plain));
        match (
            &module.types[resource_type(module, &module.global_variables[handle])].inner,
            &mut binding.image,
        ) {
            (TypeInner::Sampler { comparison: true }, _) => {
                binding.sampling = Some(Sampling::Comparison)
            }
            (TypeInner::AccelerationStructure { vertex_return }, _) => {
                binding.vertex_return = *vertex_return
            }
            (
                TypeInner::Image {
                    class: ImageClass::External,
                    ..
                },
                Some(image),
            ) => image.external = true,
            (
                TypeInner::Image {
                    class: ImageClass::Storage { format, access },
                    ..
                },
                Some(image),
            ) => {
                image.atomic = access.contains(StorageAccess::ATOMIC);
                if *format == StorageFormat::Bgra8Unorm {
                    image.format = Some("Bgra8".into());
                }
            }
            _ => {}
        }
    }
}

/// A resource that wgpu would put in a derived layout for `wgsl`, and leave out of one for `spirv`.
pub(super) fn unused_only_in(spirv: &Loaded, wgsl: &Loaded) -> Option<String> {
    let used = |loaded: &Loaded| {
        let entries = loaded.module.entry_points.iter().enumerate();
        let uses = entries.flat_map(|(at, entry)| {
            let variables = loaded.module.global_variables.iter();
            let used =
                variables.filter(move |it| !loaded.info.get_entry_point(at)[it.0].is_empty());
            used.filter_map(|(_, it)| Some(((entry.stage, it.binding?), it.name.clone())))
        });
        Vec::from_iter(uses)
    };
    let in_spirv = Set::from_iter(used(spirv).into_iter().map(|it| it.0));
    used(wgsl)
        .into_iter()
        .find(|it| !in_spirv.contains(&it.0))?
        .1
}
