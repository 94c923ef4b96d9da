//! Finds the declaration of each global.
//!
//! A compiler copies what a file imports or includes into that file's module. When two such modules are
//! linked, a global that both took from one file must exist only once.

use spirv::StorageClass;

use super::declarations::{Declaration, Kind, Variables};
use super::loose_uniforms::LOOSE_BLOCK;
use super::stated::Stated;
use crate::base::{Location, Map, Set};
use crate::compile::compiled::note_of;
use crate::module::{Id, Inst, Module, Role, Sharing};

/// The variable that a compiler has made a global of. A part of one is called `VARIABLE.PART`.
pub(super) fn variable_of(name: &str) -> &str {
    let name = name
        .strip_prefix(LOOSE_BLOCK)
        .and_then(|it| it.strip_prefix('.'))
        .unwrap_or(name);
    let name = name.strip_prefix("counter.var.").unwrap_or(name);
    name.split('.').next().unwrap_or(name)
}

/// The globals that a source can declare: resources, specialization constants and state.
pub(super) fn globals(module: &Module) -> Vec<Id> {
    let is_declared = |it: &&Inst| {
        module.is_state(it.id)
            || module.bind_point(**it).is_some()
            || module.is_in(it.id, StorageClass::PushConstant)
    };
    module
        .globals
        .iter()
        .filter(is_declared)
        .map(|it| it.id)
        .collect()
}

#[derive(Clone)]
pub(super) enum Place {
    Declared(Location),
    /// The first statement that uses it, which for a `static` of a function with a value is its
    /// declaration. The number tells it from others of its name there, such as the compiler's flags.
    Used(Location, u32),
}

/// What is known of one global.
struct Origin {
    location: Location,
    /// A name for it, if its own does not tell it from the others of its file.
    new_name: Option<String>,
    sharing: Sharing,
    /// Whether it is an item of the compiled module.
    is_offered: bool,
}

#[derive(Default)]
pub(super) struct Origins {
    by_global: Map<Id, Origin>,
    /// The globals that importers can name.
    pub offered: Set<Id>,
}

impl<'a> Variables<'a> {
    fn named_like(&self, module: &Module, id: Id) -> &[&'a Declaration] {
        let name = module.name(id).unwrap_or_default();
        self.named(variable_of(&name))
    }

    /// Whether the names alone tell the declarations. A `static` of a function can have any name.
    pub fn are_clear(&self, module: &Module, links_state: bool) -> bool {
        let is_clear = |id| {
            if module.is_state(id) {
                !links_state
            } else {
                self.named_like(module, id).len() < 2
            }
        };
        globals(module).into_iter().all(is_clear)
    }

    /// Whether `place` lies in a generic function or type, each use of which has variables of its own.
    fn is_in_generic(&self, place: &Location) -> bool {
        let earlier = self
            .all
            .iter()
            .filter(|it| it.location.file == place.file && it.location.line <= place.line);
        earlier
            .max_by_key(|it| (it.location.line, it.kind == Kind::Generic))
            .is_some_and(|it| it.kind == Kind::Generic)
    }

    fn origin(&self, module: &Module, id: Id, place: Option<&Place>) -> Option<Origin> {
        let (name, named) = (
            module.name(id).unwrap_or_default(),
            self.named_like(module, id),
        );
        let is_at = |it: &Declaration, place: &Location| {
            (&it.location.file, it.location.line) == (&place.file, place.line)
        };
        let declared = match (place, named) {
            (Some(Place::Declared(place)), _) => named.iter().copied().find(|it| is_at(it, place)),
            (Some(Place::Used(..)), _) if module.is_state(id) => None,
            (_, &[only]) => Some(only),
            _ => None,
        };
        if let Some(declared) = declared {
            let in_file = named
                .iter()
                .filter(|it| it.location.file == declared.location.file);
            let needs_scope = in_file.count() > 1 && !declared.scope.is_empty();
            return Some(Origin {
                is_offered: declared.is_own && !needs_scope,
                location: declared.location.clone(),
                new_name: needs_scope.then(|| declared.scope.replace("::", ".") + &name),
                sharing: if named.len() > 1 && !module.is_state(id) {
                    Sharing::Private
                } else {
                    Sharing::Alike
                },
            });
        }
        let (location, number) = match place.filter(|_| module.is_state(id))? {
            Place::Declared(location) => (location, 0),
            Place::Used(location, number) => (location, *number),
        };
        Some(Origin {
            is_offered: false,
            new_name: Some(format!(
                "{name}@{}:{}:{number}",
                location.line, location.column
            )),
            sharing: if self.is_in_generic(location) {
                Sharing::Ambiguous
            } else {
                Sharing::Alike
            },
            location: Location {
                column: 0,
                ..location.clone()
            },
        })
    }
}

impl Origins {
    /// `module` must have its compiler's names still. `places` is what a survey has found, and `own` is
    /// the compiled file.
    pub fn find(
        module: &Module,
        variables: &Variables,
        places: &Map<Id, Place>,
        own: &str,
    ) -> Self {
        let (mut origins, mut by_name) = (Self::default(), Map::<String, Vec<Id>>::new());
        for id in globals(module) {
            let origin = variables.origin(module, id, places.get(&id));
            let name = origin.as_ref().and_then(|it| it.new_name.clone());
            by_name
                .entry(name.or(module.resource_name(id)).unwrap_or_default())
                .or_default()
                .push(id);
            origins.by_global.extend(origin.map(|it| (id, it)));
        }
        for ids in by_name.into_values() {
            let file_of = |id: &Id| origins.by_global.get(id).map(|it| it.location.file.clone());
            let files = Vec::from_iter(ids.iter().map(file_of));
            for (id, file) in ids.iter().zip(&files) {
                let is_alone = files.iter().filter(|it| *it == file).count() == 1;
                let is_meant = ids.len() == 1 || is_alone && file.as_deref() == Some(own);
                let is_offered = origins.by_global.get(id).is_some_and(|it| it.is_offered);
                origins
                    .offered
                    .extend((is_meant && is_offered).then_some(id));
                if let Some(origin) = origins
                    .by_global
                    .get_mut(id)
                    .filter(|_| !is_alone && module.is_state(*id))
                {
                    origin.sharing = Sharing::Ambiguous;
                }
            }
        }
        origins
    }

    pub fn add_loose_block(&mut self, block: Id, first: &Declaration) {
        let location = first.location.clone();
        self.offered.extend(first.is_own.then_some(block));
        self.by_global.insert(
            block,
            Origin {
                location,
                new_name: None,
                is_offered: false,
                sharing: Sharing::Private,
            },
        );
    }

    /// Tells the linker. In Slang, what `belongs_to_module` is never another module's resource of the same name.
    pub fn mark(
        &self,
        module: &mut Module,
        stated: &Stated,
        own: &str,
        belongs_to_module: impl Fn(&str) -> bool,
    ) {
        let live = Set::from_iter(module.globals.iter().map(|it| it.id));
        for (&id, origin) in self.by_global.iter().filter(|it| live.contains(it.0)) {
            let name = module.resource_name(id).unwrap_or_default();
            let is_resource = module.bind_point(module.def(id)).is_some();
            let has_slot =
                !module.is_state(id) && (!is_resource || stated.slots.contains(variable_of(&name)));
            let sharing = match origin.sharing {
                _ if has_slot => Sharing::Alike,
                Sharing::Alike if is_resource && belongs_to_module(&origin.location.file) => {
                    Sharing::Private
                }
                sharing => sharing,
            };
            let is_copy =
                !has_slot && (origin.location.file != own || sharing == Sharing::Ambiguous);
            if let Some(name) = &origin.new_name {
                module.rename(id, name);
            }
            if origin.location.file != own || sharing != Sharing::Alike {
                let note = note_of(module, id);
                (note.location, note.sharing) = (origin.location.clone(), sharing);
                note.role = if is_copy {
                    Role::Included
                } else {
                    Role::Declaration
                };
            }
        }
    }
}
