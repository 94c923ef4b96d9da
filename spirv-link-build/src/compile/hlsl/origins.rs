//! Finds the file that declares each global.
//!
//! A compiler copies what a file imports or includes into that file's module. When two such modules are
//! linked, a global that both took from one file must exist only once.

use std::collections::HashSet;
use std::rc::Rc;

use super::outline::{has, spell, split_at_commas, split_modifiers, variable};
use super::run::Source;
use crate::base::{Location, Map};
use crate::compile::compiled::note_of;
use crate::compile::headers::{HeaderName, Headers, SourceFile};
use crate::compile::preprocess::lines::Token;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::tool::inputs::files_of_module;
use crate::module::{Id, Module, Role, Sharing};

struct Declaration {
    location: Location,
    scope: Scope,
    /// Whether it states a binding or an id. Otherwise each compilation numbers it anew.
    has_slot: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// Outside all braces, apart from those of namespaces.
    File,
    Struct,
    /// A function or a generic type, where a name does not tell which variable is meant.
    Local,
}

/// The declarations of a file and of all that it imports, by name.
#[derive(Default)]
pub(super) struct Origins(Map<String, Vec<Declaration>>);

fn states_slot(declaration: &[Token]) -> bool {
    let is_keyword = |it: &Token| ["register", "binding", "constant_id"].contains(&&*it.text);
    declaration
        .windows(2)
        .any(|it| is_keyword(&it[0]) && it[1].is("("))
}

/// The file that `importer` means by `import NAME` or `__include NAME`.
pub(super) fn find_module(
    headers: &mut Headers,
    name: &str,
    importer: &Rc<SourceFile>,
) -> Option<Rc<SourceFile>> {
    files_of_module(name).iter().find_map(|name| {
        let header = HeaderName {
            name,
            angled: false,
        };
        headers.find(header, std::slice::from_ref(importer)).ok()
    })
}

impl Origins {
    pub fn read(root: &Rc<SourceFile>, source: &Source, headers: &mut Headers) -> Self {
        let mut origins = Self::default();
        let mut pending = vec![(root.clone(), origins.add(source.shader))];
        let mut seen = HashSet::from([root.identity()]);
        while let Some((importer, imports)) = pending.pop() {
            for name in imports {
                if let Some(file) = find_module(headers, &name, &importer)
                    && seen.insert(file.identity())
                    && let Some(text) = source.preprocess_other(file.clone(), headers)
                {
                    pending.push((file, origins.add(&text)));
                }
            }
        }
        origins
    }

    /// Returns the modules that `file` imports.
    fn add(&mut self, file: &Preprocessed) -> Vec<String> {
        let (mut imports, mut scopes) = (Vec::new(), Vec::new());
        let is_end = |it: &Token| b";{}".contains(&it.first_byte());
        for statement in file.tokens.split_inclusive(is_end) {
            let [head @ .., end] = statement else {
                continue;
            };
            let scope = scopes.last().copied().unwrap_or(Scope::File);
            let mut declare = |name: &Token| {
                let known = self.0.entry(name.text.to_string()).or_default();
                known.push(Declaration {
                    location: file.location(name.place),
                    scope,
                    has_slot: states_slot(head),
                });
            };
            let mut inner = Scope::Local;
            if scope != Scope::Local || has(head, "static") {
                let rest = split_modifiers(head).1;
                let rest = &rest[usize::from(rest.first().is_some_and(|it| it.is("__exported")))..];
                match (rest.first().map_or("", |it| &it.text), rest) {
                    ("import" | "__import" | "__include", [_, name @ ..]) => {
                        imports.push(spell(name))
                    }
                    ("module" | "implementing" | "typedef" | "typealias" | "using", _) => {}
                    ("namespace", _) => inner = scope,
                    ("struct" | "class" | "extension", _) if has(head, "<") => {}
                    ("struct" | "class" | "extension", _) => inner = Scope::Struct,
                    ("cbuffer" | "tbuffer", [_, name, ..]) => declare(name),
                    _ if has(head, "static") && has(head, "const") => {}
                    _ if scope == Scope::File || has(head, "static") => {
                        let declared = split_at_commas(rest).into_iter().filter_map(variable);
                        declared.for_each(|it| declare(it.name));
                    }
                    _ => {}
                }
            }
            match end.first_byte() {
                b'{' => scopes.push(inner),
                b'}' => drop(scopes.pop()),
                _ => {}
            }
        }
        imports
    }

    /// Tells the linker the file of each global that is not declared in the file `own`. Returns the
    /// variables whose names are ambiguous.
    pub fn mark(&self, module: &mut Module, own: &str) -> Vec<Id> {
        let mut by_name = Map::<String, Vec<Id>>::new();
        for &global in &module.globals {
            let id = global.id;
            if (module.is_state(id) || module.bind_point(global).is_some())
                && let Some(name) = module.resource_name(id)
            {
                by_name.entry(name).or_default().push(id);
            }
        }
        let mut ambiguous = Vec::new();
        for (name, ids) in by_name {
            match (self.of(&name), &ids[..]) {
                ([], _) => {}
                ([only], &[id]) if only.scope != Scope::Local => {
                    if only.location.file == own {
                        continue;
                    }
                    let role = match only.has_slot {
                        true => Role::Declaration,
                        false => Role::Included,
                    };
                    let note = note_of(module, id);
                    (note.location, note.role) = (only.location.clone(), role);
                }
                _ => ambiguous.extend(ids),
            }
        }
        for &id in &ambiguous {
            self.mark_ambiguous(module, id, own);
        }
        ambiguous
    }

    /// Lets the linker refuse an entry point that reaches two files' copies of an ambiguous variable.
    fn mark_ambiguous(&self, module: &mut Module, id: Id, own: &str) {
        let declarations = self.of(&module.resource_name(id).unwrap_or_default());
        let foreign = declarations.iter().find(|it| it.location.file != own);
        if let Some(declared) = foreign.or(declarations.first())
            && module.is_state(id)
        {
            let note = note_of(module, id);
            (note.location, note.role) = (declared.location.clone(), Role::Included);
            note.sharing = Sharing::Ambiguous;
        }
    }

    /// Whether the source leaves the binding of the resource `id` to the compiler.
    pub fn states_no_slot(&self, module: &Module, id: Id) -> bool {
        let declarations = self.of(&module.resource_name(id).unwrap_or_default());
        !declarations.is_empty() && declarations.iter().all(|it| !it.has_slot)
    }

    /// A compiler that splits a variable calls each part `VARIABLE.PART` or `VARIABLE@PART`.
    fn of(&self, name: &str) -> &[Declaration] {
        let variable = name.split(['.', '@']).next().unwrap_or(name);
        self.0.get(variable).map_or(&[], Vec::as_slice)
    }
}
