//! What a module asks of the application: entry points, resources, constants and their layouts.

mod defaults;
mod entry_points;
mod layout;
mod model;
mod resources;
mod sampling;
#[cfg(feature = "cli")]
mod table;
mod types;

use std::collections::{BTreeMap, HashMap};

pub(crate) use defaults::Defaults;
use layout::TypeTable;
pub(crate) use layout::{MatrixLayout, members_of, scalar_of, stand_in};
pub use model::*;
pub(crate) use resources::is_wholly;
pub(crate) use sampling::is_handle;
use spirv::{Decoration, Op, StorageClass};
#[cfg(feature = "cli")]
pub(crate) use table::table;
pub use types::*;

use crate::analysis::Uses;
pub use crate::base::Slot;
use crate::base::{BindPoint, Result, Stage};
use crate::bindings::Move;
use crate::module::{INITIALISER_PREFIX, Id, Linkage, Module};

/// Describes `module`, in which binding resolution made `moves`.
pub(crate) fn reflect(module: &Module, moves: &[Move]) -> Result<Reflection> {
    let defaults = Defaults::new(module);
    let mut reflector = Reflector {
        module,
        defaults: &defaults,
        table: TypeTable::new(module, &defaults),
        moves: moves.iter().map(|moved| (moved.id, moved)).collect(),
        sampling: sampling::sampling_of(module),
    };
    let mut reflection = Reflection {
        entry_points: entry_points::entry_points(module, &defaults, &mut reflector.table)?,
        spec_constants: reflector.spec_constants(),
        ..Reflection::default()
    };
    for (variable, used_by) in users(module) {
        match module.storage_class(variable) {
            Some(StorageClass::PushConstant) => {
                reflection
                    .push_constants
                    .push(reflector.push_constants(variable, used_by)?);
            }
            _ => reflection
                .bindings
                .push(reflector.binding(variable, used_by)?),
        }
    }
    reflection.bindings.sort_by_key(Binding::slot);
    add_symbols(module, &mut reflection);
    reflection.types = reflector.table.types;
    Ok(reflection)
}

/// Each resource and push-constant block that is used, with the entry points that use it.
fn users(module: &Module) -> BTreeMap<Id, Vec<usize>> {
    let mut users: BTreeMap<Id, Vec<usize>> = BTreeMap::new();
    for (entry, reach) in Uses::new(module)
        .reach_entry_points(module)
        .iter()
        .enumerate()
    {
        for &id in &reach.ids {
            let is_listed = match module.storage_class(id) {
                None => false,
                Some(StorageClass::PushConstant) => true,
                Some(_) => module.decoration(id, Decoration::Binding).is_some(),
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
    table: TypeTable<'a>,
    moves: HashMap<Id, &'a Move>,
    sampling: HashMap<Id, Sampling>,
}

impl Reflector<'_> {
    fn stages(&self, entries: &[usize]) -> Vec<Stage> {
        let mut stages: Vec<_> = entries
            .iter()
            .map(|&at| self.module.entry_points[at].stage)
            .collect();
        stages.sort();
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
        let block = module.without_arrays(module.content_type(variable));
        let count = resources::count_of(module, self.defaults, variable);
        let moved = self.moves.get(&variable);
        Ok(Binding {
            name: (module.resource_name(variable))
                .unwrap_or_else(|| format!("set{set}_binding{binding}")),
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
            ty: is_buffer.then(|| self.table.add(block)).transpose()?,
            image: resources::image_of(module, variable),
            sampling: self.sampling.get(&variable).copied(),
            input_attachment_index: value(Decoration::InputAttachmentIndex),
        })
    }

    fn push_constants(&mut self, variable: Id, used_by: Vec<usize>) -> Result<PushConstants> {
        let ty = self.table.add(self.module.content_type(variable))?;
        let block = &self.table.types[ty.0];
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

    fn spec_constants(&self) -> Vec<SpecConstant> {
        let globals = self.module.globals.iter();
        let is_leaf = |op| {
            matches!(
                op,
                Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
            )
        };
        let leaves = globals.filter(|inst| is_leaf(inst.op));
        let mut constants: Vec<_> = leaves
            .filter_map(|inst| self.spec_constant(inst.id))
            .collect();
        constants.sort_by_key(|constant| constant.id);
        // glslang can declare the size of a workgroup twice.
        constants.dedup();
        constants
    }

    fn spec_constant(&self, constant: Id) -> Option<SpecConstant> {
        let module = self.module;
        let id = module.decoration_value(constant, Decoration::SpecId)?;
        let scalar = scalar_of(module, module.type_of(constant))?;
        let (bits, signed) = (
            self.defaults.bits(constant)?,
            self.defaults.signed(constant)?,
        );
        let float = |value: f64| match value.is_finite() {
            true => SpecValue::Float(value),
            false => SpecValue::NotFinite(value.to_string()),
        };
        let moved = self.moves.get(&constant);
        Some(SpecConstant {
            name: module
                .name(constant)
                .map_or_else(|| format!("id{id}"), Into::into),
            id,
            declared: match moved.map(|moved| moved.declared) {
                Some(BindPoint::Constant(declared)) => declared,
                _ => id,
            },
            scalar,
            default: match scalar {
                Scalar::Bool => SpecValue::Bool(bits != 0),
                Scalar::F16 => float(half_to_f64(bits)),
                // Through its shortest text, so that 0.1 is not shown as 0.10000000149.
                Scalar::F32 => float(f32::from_bits(bits as u32).to_string().parse().ok()?),
                Scalar::F64 => float(f64::from_bits(bits)),
                _ if scalar.is_signed() && signed < 0 => SpecValue::Negative(signed),
                _ => SpecValue::Unsigned(bits),
            },
            default_bits: bits,
            source: module.location(constant).file,
            moved_because: moved.map(|moved| moved.reason.clone()),
        })
    }
}

fn half_to_f64(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 0x1F) as i32, (bits & 0x3FF) as f64 / 1024.0);
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-14),
        0x1F if fraction == 0.0 => f64::INFINITY,
        0x1F => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 {
        magnitude
    } else {
        -magnitude
    }
}

fn add_symbols(module: &Module, reflection: &mut Reflection) {
    let variables = module.globals.iter().filter(|inst| inst.is_variable());
    for def in variables.chain(module.functions.iter().map(|function| &function.def)) {
        let Some((name, linkage)) = module.linkage(def.id) else {
            continue;
        };
        if name.starts_with(INITIALISER_PREFIX)
            || module.decoration(def.id, Decoration::BuiltIn).is_some()
        {
            continue;
        }
        let signature = if def.op == Op::Function {
            let parameters = module.ids_from(module.def(module.id(*def, 4)), 3);
            let parameters: Vec<_> = parameters.map(|ty| module.describe_type(ty)).collect();
            let plain = name.split('(').next().unwrap_or_default();
            let result = module.describe_type(module.type_of(def.id));
            format!("{plain}({}) -> {result}", parameters.join(", "))
        } else {
            format!(
                "{name}: {}",
                module.describe_type(module.content_type(def.id))
            )
        };
        let list = match linkage {
            Linkage::Import => &mut reflection.imports,
            _ => &mut reflection.exports,
        };
        list.push(LinkedSymbol {
            name: name.into_owned(),
            signature,
        });
    }
}
