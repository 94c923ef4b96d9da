//! What a module imports and exports.

use std::borrow::Cow;

use spirv::Decoration;

use crate::base::{Set, Stage, stored};
use crate::module::{INITIALISER_PREFIX, Id, Linkage, Module, Role, decode_string};

/// A function or variable that has linkage.
pub(crate) struct Symbol<'a> {
    pub id: Id,
    pub name: Cow<'a, str>,
    pub linkage: Linkage,
}

/// Drops the parameter types that glslang, or a library for an overload, appends to a name.
pub(crate) fn plain_name(name: &str) -> &str {
    name.split('(').next().unwrap_or_default()
}

impl Module {
    pub(crate) fn function_ids(&self) -> impl Iterator<Item = Id> {
        self.functions.iter().map(|function| function.def.id)
    }

    pub(crate) fn is_entry_point(&self, function: Id) -> bool {
        self.entry_points.iter().any(|it| it.function == function)
    }

    /// Everything that can have linkage: the global variables, then the functions.
    pub(crate) fn linkable(&self) -> impl Iterator<Item = Id> {
        self.variables().chain(self.function_ids())
    }

    pub(crate) fn symbol(&self, id: Id) -> Option<Symbol<'_>> {
        let (name, rest) = decode_string(self.decoration(id, Decoration::LinkageAttributes)?);
        let linkage = Linkage::from_word(*rest.first()?);
        Some(Symbol { id, name, linkage })
    }

    /// The imports and exports, except initialisers and built-ins.
    pub(crate) fn symbols(&self) -> impl Iterator<Item = Symbol<'_>> {
        let all = self.linkable().filter_map(|id| self.symbol(id));
        all.filter(|it| !it.is_initialiser() && !self.is_decorated(it.id, Decoration::BuiltIn))
    }

    pub(crate) fn linkage_type(&self, id: Id) -> Option<Linkage> {
        let word = self.decoration(id, Decoration::LinkageAttributes)?.last()?;
        Some(Linkage::from_word(*word))
    }

    pub(crate) fn is_import(&self, id: Id) -> bool {
        matches!(self.linkage_type(id), Some(Linkage::Import))
    }

    pub(crate) fn is_export(&self, id: Id) -> bool {
        !matches!(self.linkage_type(id), None | Some(Linkage::Import))
    }

    pub(crate) fn has_role(&self, id: Id, role: Role) -> bool {
        self.notes.get(&id).is_some_and(|note| note.role == role)
    }
}

impl Symbol<'_> {
    /// Whether it initialises a library's globals. The library format says so in the name.
    pub fn is_initialiser(&self) -> bool {
        self.linkage != Linkage::Import && self.name.starts_with(INITIALISER_PREFIX)
    }
}

/// What a module offers and needs, for choosing which modules to link. Overloads share a name.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Summary {
    pub has_entry_points: bool,
    /// Whether it has a tessellation evaluation or a geometry stage.
    pub has_middle_stage: bool,
    /// The name of each import, with the file that declares it.
    pub imports: Vec<(String, String)>,
    pub exports: Vec<String>,
}

stored! { struct Summary { has_entry_points, has_middle_stage, imports, exports } }

impl Summary {
    /// Leaves out the imports by which a composed module calls back into the file that it is a part of.
    pub fn of(module: &Module) -> Self {
        let (imports, exports): (Vec<_>, Vec<_>) = module
            .symbols()
            .partition(|it| it.linkage == Linkage::Import);
        let plain = |symbol: &Symbol| plain_name(&symbol.name).to_owned();
        let exports = Vec::from_iter(exports.iter().map(plain));
        let own = Set::<&String>::from_iter(exports.iter().filter(|_| !imports.is_empty()));
        let imports = imports
            .iter()
            .filter(|it| module.unit_of(it.id).1 == 0 || !own.contains(&plain(it)));
        let entries = || module.entry_points.iter();
        Self {
            has_entry_points: entries().any(|it| !module.has_role(it.function, Role::SpareEntry)),
            has_middle_stage: entries()
                .any(|it| matches!(it.stage, Stage::TessellationEvaluation | Stage::Geometry)),
            imports: imports
                .map(|it| (plain(it), module.location(it.id).file))
                .collect(),
            exports,
        }
    }
}
