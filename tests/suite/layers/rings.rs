//! No three files of one folder import each other in a ring.
//!
//! A folder's `mod.rs` counts as one of its files, and so does each folder in it. An import counts
//! against the file that defines the name, whichever files pass that name on.

use std::collections::{BTreeMap, BTreeSet};

use proc_macro2::{TokenStream, TokenTree};

use super::{product_sources, read_paths, word};

type ModulePath = Vec<String>;

#[derive(Default)]
struct File {
    /// The path that each `use` gives a name to.
    imports: BTreeMap<String, Vec<String>>,
    /// The paths and the single names in the rest of its code.
    mentions: Vec<Vec<String>>,
}

impl File {
    fn scan(&mut self, tokens: TokenStream) {
        let trees = Vec::from_iter(tokens);
        let mut at = 0;
        while at < trees.len() {
            at += match (&trees[at], &*word(&trees[at])) {
                // A module in the same file holds its tests.
                (_, "mod") => 3,
                (_, "pub") if matches!(trees.get(at + 1), Some(TokenTree::Group(_))) => 2,
                (_, ".") if matches!(trees.get(at + 1), Some(TokenTree::Ident(_))) => 2,
                (_, "use") => {
                    let mut paths = Vec::new();
                    let taken = read_paths(&trees[at + 1..], Vec::new(), &mut paths);
                    let alias = trees.get(at + 1 + taken).filter(|it| word(it) == "as");
                    for mut path in paths {
                        path.retain(|it| it != "self");
                        let name = alias.map(|_| word(&trees[at + 2 + taken]));
                        self.imports
                            .insert(name.unwrap_or(path[path.len() - 1].clone()), path);
                    }
                    1 + taken + 2 * usize::from(alias.is_some())
                }
                (TokenTree::Ident(_), _) => {
                    read_paths(&trees[at..], Vec::new(), &mut self.mentions)
                }
                (TokenTree::Group(group), _) => {
                    self.scan(group.stream());
                    1
                }
                _ => 1,
            };
        }
    }
}

/// The module that defines what `path` names in `module`.
fn definer(files: &BTreeMap<ModulePath, File>, module: &[String], path: &[String]) -> ModulePath {
    let Some((first, rest)) = path.split_first() else {
        return module.into();
    };
    let child = [module, std::slice::from_ref(first)].concat();
    match (
        &**first,
        files.get(module).and_then(|it| it.imports.get(first)),
    ) {
        ("crate", _) => definer(files, &[], rest),
        ("super", _) => definer(files, &module[..module.len() - 1], rest),
        _ if files.contains_key(&child) && !rest.is_empty() => definer(files, &child, rest),
        (_, Some(imported)) if imported != std::slice::from_ref(first) => {
            definer(files, module, &[imported, rest].concat())
        }
        // A module's name by itself is a local variable's, which belongs to no folder.
        _ if files.contains_key(&child) => ModulePath::new(),
        _ => module.into(),
    }
}

/// Each group of three or more files that all reach each other.
fn rings(sources: &[(impl AsRef<str>, impl AsRef<str>)]) -> BTreeSet<String> {
    let mut files = BTreeMap::<ModulePath, File>::new();
    for (name, text) in sources
        .iter()
        .filter(|it| !["lib.rs", "main.rs"].contains(&it.0.as_ref()))
    {
        let path = name
            .as_ref()
            .trim_end_matches(".rs")
            .trim_end_matches("/mod");
        let file = files
            .entry(path.split('/').map(String::from).collect())
            .or_default();
        file.scan(text.as_ref().parse().unwrap());
    }
    for layer in Vec::from_iter(files.keys().map(|it| it[..1].to_vec())) {
        files.entry(layer).or_default();
    }
    let mut edges = BTreeMap::<String, BTreeSet<String>>::new();
    for (module, file) in &files {
        for target in file
            .mentions
            .iter()
            .map(|path| definer(&files, module, path))
        {
            let shared = module
                .iter()
                .zip(&target)
                .take_while(|(a, b)| a == b)
                .count();
            let node = |path: &[String]| {
                format!(
                    "{}/{}",
                    path[..shared].join("/"),
                    path.get(shared).map_or("mod", |it| it)
                )
            };
            if shared > 0 && target != *module {
                edges.entry(node(module)).or_default().insert(node(&target));
            }
        }
    }
    let reached = |start: &String| {
        let (mut seen, mut pending) = (BTreeSet::new(), vec![start]);
        while let Some(node) = pending.pop() {
            pending.extend(
                edges
                    .get(node)
                    .into_iter()
                    .flatten()
                    .filter(|&it| seen.insert(it.clone())),
            );
        }
        seen
    };
    let groups = edges.keys().map(|node| {
        Vec::from_iter(
            reached(node)
                .into_iter()
                .filter(|it| reached(it).contains(node)),
        )
    });
    groups
        .filter(|it| it.len() > 2)
        .map(|it| it.join(", "))
        .collect()
}

#[test]
fn no_three_files_of_a_folder_form_a_ring() {
    assert_eq!(rings(&product_sources()), BTreeSet::new());
}

#[test]
fn a_ring_is_found_through_re_exports_and_folders() {
    let with = |last: &'static str| {
        let found = rings(&[
            (
                "link/mod.rs",
                "mod a; pub use b::B; pub use a::A; pub(super) struct Shared;",
            ),
            ("link/a.rs", "use super::B; struct A(B);"),
            ("link/b.rs", "struct B(crate::link::c::inner::C);"),
            ("link/c/mod.rs", ""),
            ("link/c/inner.rs", last),
        ]);
        Vec::from_iter(found)
    };
    assert_eq!(
        with("use crate::link::A as Other; struct C(Other);"),
        ["link/a, link/b, link/c"]
    );
    assert_eq!(with("struct C(super::super::Shared);"), [""; 0]);
    assert_eq!(with("struct C(super::super::B);"), [""; 0]);
}
