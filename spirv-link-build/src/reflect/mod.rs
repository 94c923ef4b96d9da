//! What a module asks of the application: entry points, resources, constants and their layouts.

mod calls;
mod codegen_info;
mod constants;
mod device_features;
mod entry_points;
mod model;
mod resources;
mod sampling;
mod source;
mod type_list;
mod types;

pub(crate) use calls::{CALLS_BUFFER, CallValue};
pub(crate) use codegen_info::{Attribute, CodegenInfo, LibraryItems, SplitVariables, Std140Copy};
pub(crate) use constants::half_to_f64;
pub use model::*;
pub(crate) use resources::{describe_image, kind_of, stated_access};
pub(crate) use sampling::loaded_handle;
#[cfg(feature = "wgsl")]
pub(crate) use source::StatedSize;
pub(crate) use source::{
    Constant, IncludedResource, SourceInfo, VertexStruct, module_name, qualify_by_module,
};
use spirv::{Decoration, StorageClass};
use type_list::TypeList;
pub(crate) use type_list::scalar_of;
pub use types::*;

use crate::analysis::{CallGraph, Defaults, Symbol};
pub use crate::base::Slot;
use crate::base::{BindPoint, Map, Result, Set, Sort, Stage};
use crate::module::{Id, Linkage, Module};

pub(crate) fn reflect(module: &Module) -> Result<Reflection> {
    let defaults = Defaults::new(module);
    let mut reflector = Reflector {
        module,
        defaults: &defaults,
        list: TypeList::new(module, &defaults),

        sampling: sampling::sampling_of(module),
        images: sampling::images_of_samplers(module),
    };
    let mut reflection = Reflection {
        entry_points: entry_points::entry_points(module, &defaults, &mut reflector.list)?,
        spec_constants: constants::spec_constants(module, &defaults),
        ..Reflection::default()
    };
    for (variable, used_by) in users(module) {
        match module.storage_class(variable) {
            Some(StorageClass::PushConstant) => {
                reflection
                    .push_constants
                    .push(reflector.push_constants(variable, used_by)?);
            }
            Some(StorageClass::ShaderRecordBufferKHR) => {
                let record = reflector.push_constants(variable, used_by)?;
                reflection.shader_records.push(record);
            }
            _ => reflection
                .bindings
                .push(reflector.binding(variable, used_by)?),
        }
    }
    for address in module.cast_address_types() {
        reflector.list.add(address)?;
    }
    reflection.bindings.order_by_key(Binding::slot);
    add_symbols(module, &mut reflection);
    reflection.types = reflector.list.types;
    Ok(reflection)
}

/// Each resource, push-constant block and shader record that is used, with the entry points that use it.
fn users(module: &Module) -> Map<Id, Vec<usize>> {
    let mut users: Map<Id, Vec<usize>> = Map::new();
    for (entry, reach) in CallGraph::new(module).reaches.iter().enumerate() {
        for &id in &reach.ids {
            let is_listed = match module.storage_class(id) {
                None => false,
                Some(StorageClass::PushConstant | StorageClass::ShaderRecordBufferKHR) => true,
                Some(_) => module.is_decorated(id, Decoration::Binding),
            };
            if is_listed {
                users.entry(id).or_default().push(entry);
            }
        }
    }
    users
}

struct Reflector<'a> {
    module: &'a Module,
    defaults: &'a Defaults<'a>,
    list: TypeList<'a>,

    sampling: Map<Id, Sampling>,
    images: Map<Id, Set<String>>,
}

impl Reflector<'_> {
    fn stages(&self, entries: &[usize]) -> Vec<Stage> {
        let mut stages: Vec<_> = entries
            .iter()
            .map(|&at| self.module.entry_points[at].stage)
            .collect();
        stages.order();
        stages.dedup();
        stages
    }

    fn binding(&mut self, variable: Id, used_by: Vec<usize>) -> Result<Binding> {
        let module = self.module;
        let value = |kind| module.decoration_value(variable, kind);
        let [set, binding] =
            [Decoration::DescriptorSet, Decoration::Binding].map(|kind| value(kind).unwrap_or(0));
        let kind = resources::kind_of(module, variable);
        let is_buffer = matches!(
            kind,
            BindingKind::UniformBuffer | BindingKind::StorageBuffer
        );
        let block = module.element_type(variable);
        let count = resources::count_of(module, self.defaults, variable);
        let moved = module.declared.moves.get(&variable);
        Ok(Binding {
            name: binding_name(module, variable, Slot { set, binding }),
            kind,
            set,
            binding,
            count: count.unwrap_or(1),
            array: count.is_some(),
            access: resources::access_of(module, variable, kind),
            stages: self.stages(&used_by),
            used_by,
            declared: match moved.map(|moved| moved.declared) {
                Some(BindPoint::Resource(declared)) => declared,
                _ => Slot { set, binding },
            },
            source: module.location(variable).file,
            moved_because: moved.map(|moved| moved.reason.clone()),
            ty: is_buffer.then(|| self.list.add(block)).transpose()?,
            image: resources::image_of(module, variable),
            sampling: self.sampling.get(&variable).copied(),
            images: self
                .images
                .remove(&variable)
                .unwrap_or_default()
                .into_iter()
                .collect(),
            count_is_specialized: resources::has_specialized_count(module, variable),
            input_attachment_index: value(Decoration::InputAttachmentIndex),
            vertex_return: false,
        })
    }

    fn push_constants(&mut self, variable: Id, used_by: Vec<usize>) -> Result<PushConstants> {
        let ty = self.list.add(self.module.content_type(variable))?;
        let block = &self.list.types[ty.0];
        let offset = match &block.shape {
            Shape::Struct { members, .. } => members.iter().map(|m| m.offset).min().unwrap_or(0),
            _ => 0,
        };
        Ok(PushConstants {
            name: (self.module.resource_name(variable)).unwrap_or_else(|| "push_constants".into()),
            offset,
            size: block.size - offset,
            stages: self.stages(&used_by),
            used_by,
            ty,
            source: self.module.location(variable).file,
        })
    }
}

/// What a reflection calls a resource that lies on `slot`.
pub(crate) fn binding_name(module: &Module, variable: Id, Slot { set, binding }: Slot) -> String {
    module
        .resource_name(variable)
        .unwrap_or_else(|| format!("set{set}_binding{binding}"))
}

fn add_symbols(module: &Module, reflection: &mut Reflection) {
    for Symbol { id, name, linkage } in module.symbols() {
        let signature = module.describe_symbol(id);
        let list = match linkage {
            Linkage::Import => &mut reflection.imports,
            _ => &mut reflection.exports,
        };
        let name = name.into_owned();
        list.push(LinkedSymbol { name, signature });
    }
}
