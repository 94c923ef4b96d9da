//! Gives each gathered declaration a name that nothing hides at any of its uses.

use naga::keywords::wgsl::RESERVED_SET;
use naga::{FastHashMap, FastHashSet};

use super::gather::Program;
use super::loading::Loader;
use super::resolve::{DeclarationId, Meaning};

/// Where the preferred name is taken, a number is added to it.
pub(super) fn assign(loader: &Loader, program: &Program) -> FastHashMap<DeclarationId, String> {
    // A declaration of one module must not hide a built-in from another.
    let mut taken: FastHashSet<&str> = FastHashSet::default();
    // For each declaration: the locals around each use of it, and how that use is spelt.
    let mut users: FastHashMap<DeclarationId, Vec<(&FastHashSet<String>, &str)>> =
        FastHashMap::default();
    for gathered in &program.declarations {
        let references = &loader.declaration(gathered.id).references;
        taken.extend(references.enumerants.iter().map(String::as_str));
        for (reference, meaning) in references.list.iter().zip(&gathered.meanings) {
            let spelt = match &reference.path[..] {
                [only] => &*only.text,
                _ => "",
            };
            match meaning {
                Meaning::Declaration(id, _) => users
                    .entry(*program.same.get(id).unwrap_or(id))
                    .or_default()
                    .push((&references.locals, spelt)),
                Meaning::Predeclared => drop(taken.insert(spelt)),
                Meaning::Text(text) => taken.extend(text.split(|it| !crate::base::is_word(it))),
            }
        }
    }
    let (mut names, mut given) = (FastHashMap::default(), FastHashSet::default());
    let mut counts: FastHashMap<&str, usize> = FastHashMap::default();
    for gathered in &program.declarations {
        let (id, own) = (gathered.id, loader.declaration(gathered.id));
        if loader.first_declaration(id.module, &own.name.text) != Some(id) {
            continue;
        }
        let users = users.get(&gathered.id).map_or(&[][..], Vec::as_slice);
        let is_hidden = |name: &str| {
            users
                .iter()
                .any(|&(locals, spelt)| spelt != name && locals.contains(name))
        };
        let mut name = gathered.preferred_name.clone();
        while taken.contains(&*name)
            || given.contains(&name)
            || RESERVED_SET.contains(&name)
            || is_hidden(&name)
        {
            let count = counts.entry(&gathered.preferred_name).or_default();
            name = format!("{}{count}", gathered.preferred_name);
            *count += 1;
        }
        given.insert(name.clone());
        names.insert(gathered.id, name);
    }
    for (copy, original) in &program.same {
        names.insert(*copy, names[original].clone());
    }
    names
}
