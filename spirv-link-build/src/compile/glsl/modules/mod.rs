//! `#include <package/lib/light.h>`: the header of a module, which is made from its interface.
//!
//! Such a header works as a wildcard import does. Only what the file mentions is declared, the file's
//! own declarations win, and two modules may share a name as long as nothing uses it.

mod declare;
mod layout;

use std::sync::Arc;

pub(super) use declare::declare;
use spirv::{Capability, Op};

use super::lines::{FileId, Position, Token};
use super::macros::Macros;
use crate::base::{Diagnostic, Location, Map, Result};
use crate::compile::headers::HeaderName;
use crate::compile::interface::glsl::block_name;
use crate::compile::interface::{Interface, ItemKind, SourceFacts, StructId};
use crate::compile::{ModuleFile, ModulePackage, Request};
use crate::module::{Module, Note};

/// What an `#include` that names no real file leads to.
pub(super) enum Sought {
    Module(ModuleFile, Arc<Interface>),
    /// The file's own module.
    Nothing,
    /// A module that the build has yet to compile.
    Waiting,
}

/// `missing` says that there is no real file.
pub(super) fn seek(request: &Request, header: HeaderName, missing: Diagnostic) -> Result<Sought> {
    let path = header.path();
    let segments = Vec::from_iter(
        path.strip_suffix(".h")
            .unwrap_or_default()
            .split('/')
            .map(String::from),
    );
    let is_plain = |segment: &String| !matches!(&**segment, "" | "." | "..");
    let (package, segments) = match &segments[..] {
        _ if !segments.iter().all(is_plain) => return Err(missing.into()),
        [own, rest @ ..] if own == ModulePackage::OWN && !rest.is_empty() => {
            (Some(request.package.clone()), rest)
        }
        [name, rest @ ..] if header.angled && !rest.is_empty() => {
            match request.modules.package(request.package, name) {
                Ok(package) => (package, rest),
                Err(error) => {
                    return Err(missing
                        .note(format!(
                            "as the header of a module: {}",
                            error.diagnostics[0].message
                        ))
                        .into());
                }
            }
        }
        _ => return Err(missing.into()),
    };
    let Some(package) = package else {
        return Ok(Sought::Waiting);
    };
    let file = request.modules.file(&package, segments)?;
    if file.name == request.name {
        return Ok(Sought::Nothing);
    }
    Ok(request
        .modules
        .interface(&file)?
        .map_or(Sought::Waiting, |interface| Sought::Module(file, interface)))
}

/// The header of one module, where it is first included.
pub(super) struct ModuleHeader {
    pub file: FileId,
    pub interface: Arc<Interface>,
    pub is_own_package: bool,
    /// Of its place in the text, and how many tokens come before it.
    pub offset: usize,
    pub tokens_before: usize,
    /// The names that a macro turns into another there, or into no name.
    pub renamed: Map<String, Option<String>>,
}

impl ModuleHeader {
    /// `#define noise sea_noise` around the `#include` renames, as it does for a real header.
    pub fn renames(interface: &Interface, macros: &mut Macros) -> Map<String, Option<String>> {
        let names = interface
            .items
            .iter()
            .map(|it| &it.name)
            .chain(interface.structs.iter().map(|it| &it.name));
        let names = Vec::from_iter(names.filter(|name| macros.is_defined(name)));
        let renamed = names.into_iter().map(|name| {
            let expanded = macros
                .expand(vec![Token::new(name, Position::default())])
                .ok();
            let only = expanded.filter(|it| it.len() == 1 && it[0].is_name());
            (name.clone(), only.map(|it| it[0].text.to_string()))
        });
        renamed.collect()
    }
}

/// What the headers of modules have declared in a file.
#[derive(Default)]
pub(super) struct Imports {
    pub headers: Vec<ModuleHeader>,
    /// A token of a header has, for its line, one more than a position here.
    items: Vec<ImportedItem>,
    /// Each with its name in the file.
    structs: Vec<(usize, StructId, String)>,
    /// Why a name that the file mentions is not declared as its author may think.
    pub remarks: Map<String, String>,
}

struct ImportedItem {
    /// Positions among the headers, and in that one's interface.
    header: usize,
    item: usize,
    /// In the file.
    name: String,
}

impl Imports {
    pub fn is_header(&self, file: FileId) -> bool {
        self.headers.iter().any(|it| it.file == file)
    }

    /// The module's own name for what a header declares at `place`.
    pub fn name_at(&self, place: Position) -> Option<&str> {
        let item = self
            .items
            .get((place.line as usize).checked_sub(1)?)
            .filter(|_| self.is_header(place.file))?;
        Some(&self.headers[item.header].interface.items[item.item].name)
    }

    /// Tells the file's own importers where its structs come from.
    pub fn add_facts(&self, facts: &mut SourceFacts) {
        for (header, id, _) in &self.structs {
            let own = &self.headers[*header].interface.structs[id.0];
            facts
                .origins
                .extend(own.origin.clone().map(|origin| (own.name.clone(), origin)));
            facts
                .layouts
                .extend(own.layout.clone().map(|layout| (own.name.clone(), layout)));
        }
    }

    /// Gives what the headers declared its module's name for it, and marks the globals as the module's.
    pub fn mark(&self, module: &mut Module, file_name: impl Fn(FileId) -> Location) -> Result<()> {
        if self.items.is_empty() && self.structs.is_empty() {
            return Ok(());
        }
        let globals = module
            .globals
            .iter()
            .filter(|it| it.is_variable() || it.is_specializable());
        let ids = Map::<_, _>::from_iter(
            globals.filter_map(|it| Some((module.resource_name(it.id)?, it.id))),
        );
        for ImportedItem { header, item, name } in &self.items {
            let (header, id) = (
                &self.headers[*header],
                ids.get(name).or(ids.get(&block_name(name))),
            );
            let item = &header.interface.items[*item];
            if let (ItemKind::Variable(_) | ItemKind::Override(..), Some(&id)) = (&item.kind, id) {
                module.rename(id, &item.name);
                module.notes.insert(
                    id,
                    Note {
                        location: file_name(header.file),
                        ..Note::default()
                    },
                );
                module.capabilities.insert(Capability::Linkage as u32);
            }
        }
        let structs = self
            .structs
            .iter()
            .map(|(header, id, name)| (&**name, &self.headers[*header].interface.structs[id.0]));
        let (structs, mut layouts) = (Map::<_, _>::from_iter(structs), Map::new());
        for ty in Vec::from_iter(
            module
                .globals
                .iter()
                .filter(|it| it.op == Op::TypeStruct)
                .map(|it| it.id),
        ) {
            if let Some(own) = module.name(ty).and_then(|name| structs.get(&*name)) {
                module.rename(ty, &own.name);
                layouts.extend(own.layout.as_ref().map(|layout| (ty, layout)));
            }
        }
        layout::keep(module, &layouts)
    }
}
