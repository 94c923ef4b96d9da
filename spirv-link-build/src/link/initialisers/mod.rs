//! Global initialisers.
//!
//! A compiled file has one function that initialises all its globals, which its own entry points
//! call. It is split into one for each statement, so that another entry point runs, and binds the
//! resources of, only those that it needs.

mod foreign;
mod schedule;
mod split;

pub(crate) use foreign::check_lost_initialisers;
pub(crate) use schedule::call_initialisers;
use spirv::StorageClass;
pub(super) use split::split;

use crate::base::Map;
use crate::module::{Function, Id, Inst, Module, Role, View};

fn is_initialiser(module: &Module, function: &Function) -> bool {
    let symbol = module.symbol(function.def.id);
    symbol.is_some_and(|it| it.is_initialiser())
        && !function.is_declaration()
        && function.parameters().next().is_none()
}

/// Whether a function is an entry point, or was one until another replaced it.
fn is_entry(module: &Module, function: Id) -> bool {
    module.has_role(function, Role::SpareEntry) || module.is_entry_point(function)
}

fn is_mutable(module: &Module, id: Id) -> bool {
    match module.storage_class(id) {
        None | Some(StorageClass::Function | StorageClass::Input) => false,
        Some(StorageClass::Private) => true,
        Some(_) => !module.is_read_only(id),
    }
}

/// Follows pointers back to the global that they point into, if code can change it.
#[derive(Default)]
struct Pointers(Map<Id, Id>);

impl Pointers {
    fn variable(&self, module: &Module, pointer: Id) -> Option<Id> {
        let root = *self.0.get(&pointer).unwrap_or(&pointer);
        is_mutable(module, root).then_some(root)
    }

    /// The variables that `inst` may write. Call it for each instruction of a function in turn.
    fn written_by(&mut self, module: &Module, inst: Inst) -> Vec<Id> {
        match module.view(inst) {
            View::AccessChain { base, .. } => {
                let root = self.variable(module, base);
                self.0.extend(root.map(|root| (inst.id, root)));
                Vec::new()
            }
            View::Load { .. } => Vec::new(),
            _ => module
                .used_ids(inst)
                .filter_map(|id| self.variable(module, id))
                .collect(),
        }
    }
}

fn written_in(module: &Module, function: &Function) -> Vec<Id> {
    let mut pointers = Pointers::default();
    function
        .body
        .iter()
        .flat_map(|&inst| pointers.written_by(module, inst))
        .collect()
}
