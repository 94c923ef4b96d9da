//! `#include <package/lib/light.h>`: the header of a module, which is made from its interface.
//!
//! Such a header works as a wildcard import does. Only what the file mentions is declared, the file's
//! own declarations win, and two modules may share a name as long as nothing uses it.

mod built_ins;
pub mod declare;
mod layout;
pub mod print;

use std::sync::Arc;

pub(super) use built_ins::BuiltInNames;
use print::block_name;
use spirv::Op;

use crate::base::{Diagnostic, Location, Map, Result};
use crate::compile::compiled::note_of;
use crate::compile::headers::HeaderName;
use crate::compile::interface::describe::SourceFacts;
use crate::compile::interface::{Interface, ItemKind, Struct, StructId};
use crate::compile::modules::{ModuleFile, ModulePackage};
use crate::compile::preprocess::lines::{FileId, Position, Token};
use crate::compile::preprocess::macros::Macros;
use crate::compile::preprocess::output::{NamedFile, Preprocessed};
use crate::compile::preprocess::tag::Tag;
use crate::compile::request::Request;
use crate::compile::tool::glslang_log::Message;
use crate::module::{Module, Note};

/// The module whose header is named; `None` if the build has yet to find its package.
fn find_module(
    request: &Request,
    header: HeaderName,
    missing: Diagnostic,
) -> Result<Option<ModuleFile>> {
    let path = header.path();
    let stem = path.strip_suffix(".h").unwrap_or_default();
    let segments = Vec::from_iter(stem.split('/').map(String::from));
    let is_plain = |segment: &String| !matches!(&**segment, "" | "." | "..");
    let package = match &*segments[0] {
        _ if segments.len() < 2 || !segments.iter().all(is_plain) => return Err(missing.into()),
        ModulePackage::OWN => Some(request.package.clone()),
        name if header.angled => {
            request
                .modules
                .package(request.package, name)
                .map_err(|error| {
                    let cause = &error.diagnostics[0].message;
                    missing.note(format!("as the header of a module: {cause}"))
                })?
        }
        _ => return Err(missing.into()),
    };
    let file = package.map(|package| request.modules.file(&package, &segments[1..]));
    file.transpose()
}

/// The header of one module, where it is first included.
struct ModuleHeader {
    file: FileId,
    interface: Arc<Interface>,
    /// Whether the file may use the module's items that are not `public`.
    sees_unmarked: bool,
    /// Where in the preprocessed text its declarations go.
    offset: usize,
    tokens_before: usize,
    /// The new name of each item or member that a macro renames; `None` if the macro gives no single name.
    renamed: Map<String, Option<String>>,
}

/// `#define noise sea_noise` around the `#include` renames an item, as it does in a real header.
fn renames(interface: &Interface, macros: &mut Macros) -> Map<String, Option<String>> {
    let items = interface.items.iter().map(|it| &it.name);
    let names = items.chain(interface.structs.iter().map(|it| &it.name));
    let members = interface.structs.iter().flat_map(|it| &it.members);
    let names = names.chain(members.map(|it| &it.0));
    let names = Vec::from_iter(names.filter(|name| macros.is_defined(name)));
    let renamed = names.into_iter().map(|name| {
        let expanded = macros.expand(vec![Token::new(name, Position::default())]);
        let only = expanded.ok().filter(|it| it.len() == 1 && it[0].is_name());
        (name.clone(), only.map(|it| it[0].text.to_string()))
    });
    renamed.collect()
}

/// What the headers of modules have declared in a file.
#[derive(Default)]
pub(super) struct Imports {
    headers: Vec<ModuleHeader>,
    /// Whether the build has yet to compile a module that is included.
    pub is_waiting: bool,
    /// A header declares item N on line N + 1, so that a token's line identifies its item.
    items: Vec<ImportedItem>,
    /// Each declared struct: its header's index, its id there, and its name in the file.
    structs: Vec<(usize, StructId, String)>,
    /// For error messages: why a name was left undeclared, or was declared differently.
    pub hints: Map<String, String>,
    pub built_ins: BuiltInNames,
}

struct ImportedItem {
    /// The header's index, and the item's index in that header's interface.
    header: usize,
    item: usize,
    /// Its name in the including file.
    name: String,
}

impl Imports {
    /// Reserves the place for a module's declarations, which depend on the rest of the file.
    pub fn include(
        &mut self,
        request: &Request,
        header: HeaderName,
        missing: Diagnostic,
        shader: &mut Preprocessed,
    ) -> Result<()> {
        let module = find_module(request, header, missing)?;
        let is_known = |it: &NamedFile, name| it.is_generated && it.name == name;
        let interface = match &module {
            Some(it) if it.name == request.name => return Ok(()),
            Some(it) if shader.files.iter().any(|file| is_known(file, &*it.name)) => return Ok(()),
            Some(it) => request.modules.interface(it)?,
            None => None,
        };
        let Some((module, interface)) = module.zip(interface) else {
            self.is_waiting = true;
            return Ok(());
        };
        let file = FileId(shader.files.len() as u32);
        let sees_unmarked = module.package.key == request.package.key
            || interface.has_unmarked_items() && request.modules.offers_unmarked(&module.package);
        self.headers.push(ModuleHeader {
            file,
            sees_unmarked,
            offset: shader.text.len(),
            tokens_before: shader.tokens.len(),
            renamed: renames(&interface, &mut shader.macros),
            interface,
        });
        shader.files.push(NamedFile {
            name: module.name,
            read: None,
            within: file,
            is_generated: true,
        });
        Ok(())
    }

    fn item_at(&self, place: Position) -> Option<&ImportedItem> {
        self.headers.iter().find(|it| it.file == place.file)?;
        self.items.get((place.line as usize).checked_sub(1)?)
    }

    /// The module's own name for what a header declares at `place`.
    pub fn name_at(&self, place: Position) -> Option<&str> {
        let item = self.item_at(place)?;
        Some(&self.headers[item.header].interface.items[item.item].name)
    }

    /// Returns whether glslang's `error` shows how to avoid a clash with its built-in functions.
    pub fn learn_from(&mut self, error: &Message) -> bool {
        let item = match error.tag {
            Some(Tag::File(file)) => self.item_at(Position {
                file,
                line: error.line,
            }),
            _ => None,
        };
        let declared = item.map(|it| it.name.clone());
        self.built_ins
            .learn(&error.text, &error.token, declared.as_deref())
    }

    fn structs(&self) -> impl Iterator<Item = (&Struct, &str)> {
        let all = self.structs.iter();
        all.map(|(header, id, name)| (&self.headers[*header].interface.structs[id.0], &**name))
    }

    /// Tells the file's own importers where its structs come from.
    pub fn add_facts(&self, facts: &mut SourceFacts) {
        for (own, _) in self.structs() {
            if let Some(origin) = &own.origin {
                facts.origins.insert(own.name.clone(), origin.clone());
            }
            if let Some(layout) = &own.layout {
                facts.layouts.insert(own.name.clone(), layout.clone());
            }
        }
    }

    /// Restores the module's own names for what its header declared, and marks the globals as imported.
    pub fn mark(&self, module: &mut Module, shader: &Preprocessed) -> Result<()> {
        if self.items.is_empty() && self.structs.is_empty() {
            return Ok(());
        }
        let globals = module
            .globals
            .iter()
            .filter(|it| it.is_variable() || it.is_specializable());
        let ids =
            Map::from_iter(globals.filter_map(|it| Some((module.resource_name(it.id)?, it.id))));
        for ImportedItem { header, item, name } in &self.items {
            let header = &self.headers[*header];
            let id = ids.get(&block_name(name)).or(ids.get(name));
            let item = &header.interface.items[*item];
            if let (ItemKind::Variable(_) | ItemKind::Override(..), Some(&id)) = (&item.kind, id) {
                module.rename(id, &item.name);
                module.forget_debug_variable(id);
                *note_of(module, id) = Note {
                    location: Location::file(&shader.file(header.file).name),
                    ..Note::default()
                };
            }
        }
        let structs = Map::from_iter(self.structs().map(|(own, name)| (name, own)));
        let (types, mut layouts) = (module.globals.iter(), Map::new());
        for ty in Vec::from_iter(types.filter(|it| it.op == Op::TypeStruct).map(|it| it.id)) {
            if let Some(own) = module.name(ty).and_then(|name| structs.get(&*name)) {
                module.rename(ty, &own.name);
                layouts.extend(own.layout.as_ref().map(|layout| (ty, layout)));
            }
        }
        layout::keep(module, &layouts)
    }
}
