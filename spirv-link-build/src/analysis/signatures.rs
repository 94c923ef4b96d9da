//! A function's parameters as its source language sees them, and how messages spell them.

use spirv::{Op, StorageClass};

use super::{demangle, plain_name};
use crate::module::{Direction, Id, Module, Role};

#[derive(Clone, Copy)]
pub(crate) struct Parameter {
    /// The type in the signature.
    pub declared: Id,
    /// The type of the value that it carries.
    pub value: Id,
    /// The pointer's storage class, if it is passed by pointer.
    pub class: Option<StorageClass>,
    pub direction: Option<Direction>,
}

type Describe = fn(&Module, Id) -> String;

pub(crate) fn parameters(module: &Module, function: Id) -> Vec<Parameter> {
    let note = module.notes.get(&function);
    let parameters = module
        .parameter_types(function)
        .enumerate()
        .map(|(index, ty)| {
            // A buffer address is a value.
            let pointer = module
                .pointer(ty)
                .filter(|&(class, _)| class != StorageClass::PhysicalStorageBuffer);
            let stated = note.and_then(|note| note.direction(index));
            Parameter {
                declared: ty,
                value: pointer.map_or(ty, |(_, pointee)| pointee),
                class: pointer.map(|(class, _)| class),
                direction: match pointer {
                    None | Some((StorageClass::UniformConstant, _)) => Some(Direction::In),
                    _ => stated,
                },
            }
        });
    parameters.collect()
}

impl Module {
    pub(crate) fn linkage_name(&self, id: Id) -> String {
        let symbol = self.symbol(id);
        symbol.map_or_else(|| self.display_name(id), |it| it.name.into_owned())
    }

    /// The parameter list in parentheses.
    pub(crate) fn parameter_list(&self, function: Id, describe: Describe) -> String {
        let from_source = self.has_role(function, Role::Symbol);
        let list =
            parameters(self, function)
                .into_iter()
                .map(|parameter| match parameter.direction {
                    Some(Direction::In) if from_source => describe(self, parameter.value),
                    Some(Direction::Out) => format!("out {}", describe(self, parameter.value)),
                    Some(Direction::InOut) => format!("inout {}", describe(self, parameter.value)),
                    _ => describe(self, parameter.declared),
                });
        format!("({})", list.collect::<Vec<_>>().join(", "))
    }

    /// A function or a variable with its types.
    pub(crate) fn spell_symbol(&self, id: Id, describe: Describe) -> String {
        let name = demangle(&self.linkage_name(id));
        let (name, ty) = (plain_name(&name), self.type_of(id));
        if self.def(id).is_variable() {
            return format!("{name}: {}", describe(self, ty));
        }
        let returns = match self.def(ty).op {
            Op::TypeVoid => String::new(),
            _ => format!(" -> {}", describe(self, ty)),
        };
        format!("{name}{}{returns}", self.parameter_list(id, describe))
    }

    /// An import or an export, as errors and reflection show it.
    pub(crate) fn describe_symbol(&self, id: Id) -> String {
        let name = self.linkage_name(id);
        match demangle(&name) {
            readable if readable != name => readable,
            _ => self.spell_symbol(id, Module::describe_type),
        }
    }
}
