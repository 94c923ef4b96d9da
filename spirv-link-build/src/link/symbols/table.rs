//! All imports and exports, and which of several definitions counts.

use super::signature::{self, Call, Fit, declared};
use crate::analysis::{Symbol, demangle, plain_name};
use crate::base::{Error, ErrorKind, LinkOptions, Result, Sort};
use crate::link::types::unify;
use crate::link::{Merges, Scopes};
use crate::module::{Id, Linkage, Module, Role};
use crate::rewrite::mix;

pub(super) struct SymbolEntry {
    pub id: Id,
    /// The name, without the parameter types that a library appends for an overload.
    pub name: String,
    pub linkage: Linkage,
    /// Whether it has [`Role::Symbol`].
    pub is_from_source: bool,
    /// Its function type, if that alone decides whether it matches another symbol.
    pub only_type: Option<Id>,
    /// The hash of the name. With many modules, comparing names would miss the CPU's cache.
    hash: u32,
}

fn hash(name: &str) -> u32 {
    (name.bytes().fold(0, |hash, byte| mix(hash, byte.into())) >> 32) as u32
}

pub(super) struct SymbolTable {
    pub imports: Vec<SymbolEntry>,
    /// Sorted by hash, then by name, then in input order.
    exports: Vec<SymbolEntry>,
    /// The hashes of `exports`, stored contiguously for the binary search.
    hashes: Vec<u32>,
}

fn malformed<T>(module: &Module, id: Id, fault: &str) -> Result<T> {
    let message = format!("`{}` {fault}", module.display_name(id));
    Err(module.fault(ErrorKind::InvalidModule, id, message).into())
}

/// Checks that imports, and only imports, lack a body.
fn check_bodies(module: &Module) -> Result<()> {
    for function in &module.functions {
        let id = function.def.id;
        match (function.is_declaration(), module.is_import(id)) {
            (true, false) => return malformed(module, id, "has no body and is no import"),
            (false, true) => return malformed(module, id, "is an import and has a body"),
            _ => {}
        }
    }
    let mut entries = module.entry_points.iter().map(|entry| entry.function);
    let import = entries.find(|&id| module.is_import(id));
    import.map_or(Ok(()), |id| {
        malformed(module, id, "is an entry point and an import")
    })
}

impl SymbolTable {
    pub fn new(module: &mut Module, merges: &mut Merges, scopes: Scopes) -> Result<Self> {
        let mut table = Self {
            imports: Vec::new(),
            exports: Vec::new(),
            hashes: Vec::new(),
        };
        check_bodies(module)?;
        for Symbol { id, name, linkage } in module.symbols() {
            let list = match linkage {
                Linkage::Unknown(word) => {
                    return malformed(module, id, &format!("has the unknown linkage type {word}"));
                }
                Linkage::Import => &mut table.imports,
                _ => &mut table.exports,
            };
            let is_from_source = module.has_role(id, Role::Symbol);
            let name = if is_from_source {
                plain_name(&name)
            } else {
                &name
            };
            list.push(SymbolEntry {
                only_type: signature::only_type(module, id).filter(|_| !is_from_source),
                hash: hash(name),
                id,
                name: name.to_owned(),
                linkage,
                is_from_source,
            });
        }
        table
            .exports
            .order_by(|a, b| a.hash.cmp(&b.hash).then_with(|| a.name.cmp(&b.name)));
        table.choose_definitions(module, merges, scopes)?;
        table.hashes = table.exports.iter().map(|export| export.hash).collect();
        Ok(table)
    }

    pub fn exports_named(&self, import: &SymbolEntry) -> &[SymbolEntry] {
        let named = |name: &str| {
            let hash = hash(name);
            let start = self.hashes.partition_point(|&other| other < hash);
            let count = self.hashes[start..]
                .iter()
                .take_while(|&&other| other == hash)
                .count();
            let mut groups = self.exports[start..start + count].chunk_by(|a, b| a.name == b.name);
            groups
                .find(|group| group[0].name == name)
                .unwrap_or_default()
        };
        match named(&import.name) {
            // Another tool may import one overload, under the full name that a library gave it.
            [] => match named(plain_name(&import.name)) {
                overloads if overloads.iter().all(|export| export.is_from_source) => overloads,
                _ => &[],
            },
            exact => exact,
        }
    }

    /// Leaves one explicit definition of each name, and points the uses of the others at it.
    fn choose_definitions(
        &mut self,
        module: &mut Module,
        merges: &mut Merges,
        scopes: Scopes,
    ) -> Result<()> {
        let mut errors = Vec::new();
        for group in self
            .exports
            .chunk_by(|a, b| a.hash == b.hash && a.name == b.name)
            .filter(|group| group.len() > 1)
        {
            // Imported modules are namespaces.
            let is_global =
                |it: &&SymbolEntry| !it.is_from_source && !scopes.of(module, it.id).is_internal;
            let explicit = Vec::from_iter(group.iter().filter(is_global));
            let explicit = || explicit.iter();
            let Some(winner) = explicit().min_by_key(|symbol| symbol.linkage == Linkage::Weak)
            else {
                continue;
            };
            for loser in explicit().filter(|symbol| symbol.id != winner.id) {
                let (pair, name) = ([winner.id, loser.id], demangle(&winner.name));
                if loser.linkage != Linkage::Weak
                    && [winner.linkage, loser.linkage] != [Linkage::Once; 2]
                {
                    let [first, second] = pair.map(|id| module.location(id));
                    let message = format!("`{name}` is exported by both {first} and {second}");
                    errors.push(module.clash(ErrorKind::Link, pair, message));
                    continue;
                }
                match signature::fit(module, loser.id, winner.id, false, &LinkOptions::default()) {
                    Some((_, Ok(Fit(Call::Direct, pairs)))) => {
                        unify(module, merges, &pairs);
                        merges.merge(loser.id, winner.id);
                    }
                    _ => {
                        let message = format!("the definitions of `{name}` do not agree");
                        let [first, second] = pair.map(|id| declared(module, "defined", id));
                        let error = module.clash(ErrorKind::Link, pair, message);
                        errors.push(error.note(first).note(second));
                    }
                }
            }
        }
        if !merges.is_empty() {
            self.exports
                .retain(|symbol| merges.find(symbol.id) == symbol.id);
        }
        Error::check(errors)
    }
}
