//! All imports and exports, and which of several definitions counts.

use spirv::Decoration;

use super::report;
use super::signature::{self, Fit};
use crate::base::{Diagnostic, Error, ErrorKind, LinkOptions, Result};
use crate::link::merges::Merges;
use crate::link::types::{mix, unify};
use crate::link::{conflict, plain_name};
use crate::module::{INITIALISER_PREFIX, Id, Linkage, Module, Role};

pub(super) struct Symbol {
    pub id: Id,
    /// Without the parameter types that a library gives to overloads.
    pub name: String,
    pub linkage: Linkage,
    /// Whether it links by the rules of source files.
    pub is_from_source: bool,
    /// Its function type, if nothing else about it can differ from another of that type.
    pub only_type: Option<Id>,
    /// Of the name. With many modules, each look at a name or a declaration misses the cache.
    hash: u32,
}

fn hash(name: &str) -> u32 {
    (name.bytes().fold(0, |hash, byte| mix(hash, byte.into())) >> 32) as u32
}

pub(super) struct Table {
    pub imports: Vec<Symbol>,
    /// Sorted by hash, then by name, then in input order.
    exports: Vec<Symbol>,
    /// Those of `exports`, close together for the search.
    hashes: Vec<u32>,
}

impl Table {
    pub fn new(module: &mut Module, merges: &mut Merges) -> Result<Self> {
        let mut table = Self {
            imports: Vec::new(),
            exports: Vec::new(),
            hashes: Vec::new(),
        };
        let variables = module
            .globals
            .iter()
            .filter(|inst| inst.is_variable())
            .map(|inst| (inst.id, None));
        let functions = module
            .functions
            .iter()
            .map(|function| (function.def.id, Some(function)));
        for (id, function) in variables.chain(functions) {
            let malformed = |fault: &str| {
                let message = format!("`{}` {fault}", module.display_name(id));
                Err(Diagnostic::new(ErrorKind::InvalidModule, message)
                    .at(module.location(id))
                    .into())
            };
            let linkage = module.linkage(id);
            let is_import = matches!(linkage, Some((_, Linkage::Import)));
            match function.map(|function| function.is_declaration()) {
                Some(true) if !is_import => return malformed("has no body and is no import"),
                Some(false) if is_import => return malformed("is an import and has a body"),
                _ => {}
            }
            let Some((name, linkage)) = linkage else {
                continue;
            };
            if let Linkage::Unknown(word) = linkage {
                return malformed(&format!("has the unknown linkage type {word}"));
            }
            if name.starts_with(INITIALISER_PREFIX) && !is_import
                || function.is_none() && module.decoration(id, Decoration::BuiltIn).is_some()
            {
                continue;
            }
            let is_from_source = module
                .notes
                .get(&id)
                .is_some_and(|note| note.role == Role::Symbol);
            let name = if is_from_source {
                plain_name(&name).to_owned()
            } else {
                name.into_owned()
            };
            let list = if is_import {
                &mut table.imports
            } else {
                &mut table.exports
            };
            list.push(Symbol {
                only_type: signature::only_type(module, id).filter(|_| !is_from_source),
                hash: hash(&name),
                id,
                name,
                linkage,
                is_from_source,
            });
        }
        if let Some(entry) = module
            .entry_points
            .iter()
            .find(|entry| matches!(module.linkage(entry.function), Some((_, Linkage::Import))))
        {
            let message = format!("the entry point `{}` is an import", entry.name);
            return Err(Diagnostic::new(ErrorKind::InvalidModule, message)
                .at(module.location(entry.function))
                .into());
        }
        table
            .exports
            .sort_by(|a, b| a.hash.cmp(&b.hash).then_with(|| a.name.cmp(&b.name)));
        table.choose_definitions(module, merges)?;
        table.hashes = table.exports.iter().map(|export| export.hash).collect();
        Ok(table)
    }

    pub fn exports_named(&self, import: &Symbol) -> &[Symbol] {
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
            // Another tool's import of one overload, under the name that a library gave it.
            [] => match named(plain_name(&import.name)) {
                overloads if overloads.iter().all(|export| export.is_from_source) => overloads,
                _ => &[],
            },
            exact => exact,
        }
    }

    /// Leaves one explicit definition of each name, and points the uses of the others at it.
    fn choose_definitions(&mut self, module: &mut Module, merges: &mut Merges) -> Result<()> {
        let mut errors = Vec::new();
        for group in self
            .exports
            .chunk_by(|a, b| a.hash == b.hash && a.name == b.name)
            .filter(|group| group.len() > 1)
        {
            let explicit = || group.iter().filter(|symbol| !symbol.is_from_source);
            let Some(winner) = explicit().min_by_key(|symbol| symbol.linkage == Linkage::Weak)
            else {
                continue;
            };
            for loser in explicit().filter(|symbol| symbol.id != winner.id) {
                let (first, second) = (module.location(winner.id), module.location(loser.id));
                let name = report::demangle(&winner.name);
                if loser.linkage != Linkage::Weak
                    && [winner.linkage, loser.linkage] != [Linkage::Once; 2]
                {
                    errors.push(
                        conflict(format!("`{name}` is exported by both {first} and {second}"))
                            .at(second),
                    );
                    continue;
                }
                match signature::fit(module, loser.id, winner.id, false, &LinkOptions::default()) {
                    Some((_, Ok(Fit::Same(pairs)))) => {
                        unify(module, merges, &pairs);
                        merges.merge(loser.id, winner.id);
                    }
                    _ => errors.push(
                        conflict(format!("the definitions of `{name}` do not agree"))
                            .note(report::declared(module, "defined", winner.id))
                            .note(report::declared(module, "defined", loser.id)),
                    ),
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
