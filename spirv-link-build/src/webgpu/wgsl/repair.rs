//! Puts right what naga's SPIR-V reader drops or misreads, in the module that it has made.

use naga::{
    Binding, Expression, ImageQuery, Interpolation, Sampling, SwizzleComponent, TypeInner,
    VectorSize,
};
use spirv::{Decoration, StorageClass};

use super::ir::{functions_mut, resource_type};
use crate::base::{Map, Set};
use crate::module::{EntryPoint, Module};
use crate::webgpu::stage_io::location;

pub(super) fn repair(module: &Module, read: &mut naga::Module) {
    for (entry, own) in module.entry_points.iter().zip(&mut read.entry_points) {
        let [inputs, outputs] = [StorageClass::Input, StorageClass::Output]
            .map(|class| samplings(module, entry, class));
        let function = &mut own.function;
        function
            .arguments
            .iter_mut()
            .for_each(|it| sample(&mut it.binding, &inputs));
        let Some(result) = function.result.as_mut().filter(|_| !outputs.is_empty()) else {
            continue;
        };
        let mut ty = read.types[result.ty].clone();
        if let TypeInner::Struct { members, .. } = &mut ty.inner {
            members
                .iter_mut()
                .for_each(|it| sample(&mut it.binding, &outputs));
            let old =
                std::mem::replace(&mut result.ty, read.types.insert(ty, naga::Span::UNDEFINED));
            for (_, expression) in function.expressions.iter_mut() {
                if let Expression::Compose { ty, .. } = expression
                    && *ty == old
                {
                    *ty = result.ty;
                }
            }
        }
    }
    functions_mut(read).for_each(keep_gathered_depths);
    count_layers(read);
}

/// The `sample` or `centroid` qualifier at each location that has one.
fn samplings(module: &Module, entry: &EntryPoint, class: StorageClass) -> Map<u32, Sampling> {
    let kinds = [
        (Decoration::Sample, Sampling::Sample),
        (Decoration::Centroid, Sampling::Centroid),
    ];
    let variables = module.of_class(&entry.interface, class);
    let each = variables.iter().filter_map(|&id| {
        let kind = kinds.iter().find(|it| module.is_decorated(id, it.0))?;
        Some((location(module, id)?, kind.1))
    });
    each.collect()
}

fn sample(binding: &mut Option<Binding>, wanted: &Map<u32, Sampling>) {
    if let Some(Binding::Location {
        location,
        interpolation: Some(Interpolation::Perspective),
        sampling,
        ..
    }) = binding
    {
        *sampling = wanted.get(location).copied().or(*sampling);
    }
}

/// naga splats every read of a depth image to four components, even a gather, which has four.
fn keep_gathered_depths(function: &mut naga::Function) {
    let spread = function
        .expressions
        .iter()
        .filter_map(|(handle, expression)| match *expression {
            Expression::Splat { value, .. }
                if matches!(
                    function.expressions[value],
                    Expression::ImageSample {
                        gather: Some(_),
                        ..
                    }
                ) =>
            {
                Some((handle, value))
            }
            _ => None,
        });
    for (handle, vector) in Vec::from_iter(spread) {
        function.expressions[handle] = Expression::Swizzle {
            size: VectorSize::Quad,
            vector,
            pattern: SwizzleComponent::XYZW,
        };
    }
}

/// Undoes [`ask_as_samples`](crate::webgpu::layer_counts::ask_as_samples).
fn count_layers(read: &mut naga::Module) {
    let is_layered = |it: &(_, &naga::GlobalVariable)| matches!(read.types[resource_type(read, it.1)].inner, TypeInner::Image { arrayed: true, class, .. } if !class.is_multisampled());
    let layered = Set::from_iter(
        read.global_variables
            .iter()
            .filter(is_layered)
            .map(|it| it.0),
    );
    for function in functions_mut(read).filter(|_| !layered.is_empty()) {
        let queries = function
            .expressions
            .iter()
            .filter_map(|(handle, expression)| match *expression {
                Expression::ImageQuery {
                    image,
                    query: ImageQuery::NumSamples,
                } => layered
                    .contains(&function.originating_global(image)?)
                    .then_some((handle, image)),
                _ => None,
            });
        for (handle, image) in Vec::from_iter(queries) {
            function.expressions[handle] = Expression::ImageQuery {
                image,
                query: ImageQuery::NumLayers,
            };
        }
    }
}
