//! Keeps the product's folders in layers, each of which uses only those before it.

mod rings;

use std::collections::{BTreeSet, HashMap};
use std::fs;

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use spirv_link_tests::corpus;
use spirv_link_tests::project::checkout;

/// From the bottom up. The order is total, so every cycle has an upward step.
const LAYERS: [&str; 20] = [
    "base", "module", "text", "analysis", "rewrite", "link", "reflect", "bindings", "webgpu",
    "pipeline", "toolkit", "host", "engine", "compile", "emit", "project", "steps", "resolve",
    "driver", "cli",
];

/// What touches files, processes or the environment.
const HOST_PATHS: [&str; 8] = [
    "std::fs",
    "std::process",
    "std::env",
    "std::os::unix::fs",
    "std::os::windows::fs",
    "walkdir",
    "cargo_metadata",
    "jobserver",
];

/// The methods of `Path` that ask the file system.
const HOST_METHODS: [&str; 9] = [
    "canonicalize",
    "exists",
    "is_dir",
    "is_file",
    "is_symlink",
    "metadata",
    "read_dir",
    "read_link",
    "try_exists",
];

/// The command's own arguments and exit code.
const COMMAND_PATHS: [&str; 5] = [
    "std::env::args",
    "std::env::args_os",
    "std::env::ArgsOs",
    "std::process::ExitCode",
    "std::process::exit",
];

/// What one file mentions, outside comments and strings.
#[derive(Default)]
struct Mentions {
    /// With `super` and `self` resolved, so that the crate's own start with `crate`.
    paths: Vec<Vec<String>>,
    /// The methods that it calls with no arguments, on anything.
    queries: Vec<String>,
    /// The methods that it calls on a `Module`.
    module_calls: Vec<String>,
    /// The functions of its `impl Module` blocks.
    module_methods: Vec<String>,
}

impl Mentions {
    /// `scope` is the path of the Rust module that holds `tokens`.
    fn scan(&mut self, tokens: TokenStream, scope: &[String], in_impl_module: bool) {
        let trees = Vec::from_iter(tokens);
        let words = Vec::from_iter(trees.iter().map(word));
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let mut at = 0;
        while at < trees.len() {
            let (before, rest) = words.split_at(at);
            match (before, rest) {
                ([.., "fn"], [name, ..]) if in_impl_module => {
                    self.module_methods.push(name.to_string());
                }
                ([.., receiver, "."], [name, "(..)" | "()" | ":", ..])
                    if *receiver == "module" || (*receiver == "self" && in_impl_module) =>
                {
                    self.module_calls.push(name.to_string());
                }
                ([.., "."], [name, "()", ..]) => self.queries.push(name.to_string()),
                _ => {}
            }
            match (&trees[at], rest) {
                (TokenTree::Ident(_), [_, ":", ":", ..]) => {
                    let mut paths = Vec::new();
                    at += read_paths(&trees[at..], Vec::new(), &mut paths);
                    paths.into_iter().for_each(|it| self.add_path(it, scope));
                    continue;
                }
                (TokenTree::Group(group), _) => {
                    let mut scope = scope.to_vec();
                    if let [.., "mod", name] = before {
                        scope.push(name.to_string());
                    }
                    let item = before.rsplit(|it| matches!(*it, ";" | "{..}")).next();
                    let mut header = item
                        .unwrap()
                        .iter()
                        .filter(|it| !["#", "!", "[..]"].contains(it));
                    let is_impl = header.next() == Some(&"impl") && rest[0] == "{..}";
                    let inside = match is_impl {
                        true => before.last() == Some(&"Module"),
                        false => in_impl_module,
                    };
                    self.scan(group.stream(), &scope, inside);
                }
                _ => {}
            }
            at += 1;
        }
    }

    fn add_path(&mut self, mut path: Vec<String>, scope: &[String]) {
        if let [.., ty, name] = &path[..]
            && ty == "Module"
        {
            self.module_calls.push(name.clone());
        }
        if path[0] == "super" || path[0] == "self" {
            let steps = path.iter().filter(|it| *it == "super").count();
            path.retain(|it| it != "super");
            path.splice(..0, scope[..scope.len() - steps].iter().cloned());
        }
        path.retain(|it| it != "self");
        self.paths.push(path);
    }
}

/// A token as text, with a group's contents left out.
fn word(tree: &TokenTree) -> String {
    match tree {
        TokenTree::Group(group) => match group.delimiter() {
            Delimiter::Parenthesis if group.stream().is_empty() => "()".into(),
            Delimiter::Parenthesis => "(..)".into(),
            Delimiter::Brace => "{..}".into(),
            _ => "[..]".into(),
        },
        other => other.to_string(),
    }
}

/// Expands `a::{b, c::d}` at the start of `trees` into `paths`, and counts the tokens taken.
fn read_paths(trees: &[TokenTree], mut path: Vec<String>, paths: &mut Vec<Vec<String>>) -> usize {
    match trees {
        [TokenTree::Ident(name), one, two, rest @ ..] if word(one) == ":" && word(two) == ":" => {
            path.push(name.to_string());
            3 + read_paths(rest, path, paths)
        }
        [TokenTree::Group(list), ..] => {
            let list = Vec::from_iter(list.stream());
            for item in list.split(|it| word(it) == ",") {
                read_paths(item, path.clone(), paths);
            }
            1
        }
        [last, ..] => {
            path.push(word(last));
            paths.push(path);
            1
        }
        [] => 0,
    }
}

struct SourceFile<'a> {
    /// From `src/`.
    name: &'a str,
    /// Its index in [`LAYERS`]; the two crate roots lie above all.
    layer: usize,
    mentions: Mentions,
}

impl<'a> SourceFile<'a> {
    fn read(name: &'a str, text: &str) -> Result<Self, String> {
        let layer = match name.split_once('/') {
            Some((folder, _)) => layer_of(folder).ok_or(format!("`{folder}` is no layer"))?,
            None if name == "pipeline.rs" => layer_of("pipeline").unwrap(),
            None if name == "lib.rs" || name == "main.rs" => LAYERS.len(),
            None => return Err("belongs in a folder".into()),
        };
        let mut scope = vec!["crate".to_owned()];
        if layer < LAYERS.len() {
            let path = name.trim_end_matches(".rs").trim_end_matches("/mod");
            scope.extend(path.split('/').map(String::from));
        }
        let mut mentions = Mentions::default();
        mentions.scan(text.parse().unwrap(), &scope, false);
        Ok(Self {
            name,
            layer,
            mentions,
        })
    }

    fn upward_imports(&self) -> impl Iterator<Item = String> {
        let own = self.mentions.paths.iter().filter(|it| it[0] == "crate");
        own.filter_map(|path| {
            let first = path.get(1).map_or("self", String::as_str);
            match layer_of(first) {
                Some(layer) => (layer > self.layer).then(|| format!("imports `{first}`")),
                None => Some(format!("reaches `{first}` through lib.rs")),
            }
        })
    }

    /// `lowest` has the lowest layer that gives `Module` each method.
    fn upward_calls(&self, lowest: &HashMap<&String, usize>) -> impl Iterator<Item = String> {
        self.mentions.module_calls.iter().filter_map(|name| {
            let layer = *lowest.get(name).filter(|&&layer| layer > self.layer)?;
            let folder = LAYERS.get(layer).unwrap_or(&"lib.rs");
            Some(format!("calls `Module::{name}` of `{folder}`"))
        })
    }

    fn named_languages(&self) -> impl Iterator<Item = String> {
        let paths = self.mentions.paths.iter();
        paths.filter_map(|path| match &path[..] {
            _ if self.name.starts_with("compile/") => None,
            [.., ty, name] if ty == "Language" && name.starts_with(char::is_uppercase) => {
                Some(format!("names the language `{name}`"))
            }
            _ => None,
        })
    }

    fn input_and_output(&self) -> Vec<String> {
        if self.name.starts_with("host/") {
            return Vec::new();
        }
        let is_command = self.name == "main.rs" || self.name.starts_with("cli/");
        let is_in = |path: &str, list: &[&str]| {
            let mut list = list.iter();
            list.any(|it| format!("{path}::").starts_with(&format!("{it}::")))
        };
        let paths = self.mentions.paths.iter().filter_map(|parts| {
            let mut path = parts.join("::");
            // The command may import these two whole, so what it takes from them is checked.
            if is_command && is_in(&path, &["env", "process"]) {
                path.insert_str(0, "std::");
            }
            let is_whole = path == "std::env" || path == "std::process";
            let is_allowed = is_command && (is_whole || is_in(&path, &COMMAND_PATHS));
            (is_in(&path, &HOST_PATHS) && !is_allowed).then_some(path)
        });
        let queries = self.mentions.queries.iter();
        let queries = queries.filter(|name| HOST_METHODS.contains(&name.as_str()));
        let all = paths.chain(queries.map(|name| format!(".{name}()")));
        all.map(|it| format!("uses `{it}` outside `host`"))
            .collect()
    }
}

fn layer_of(folder: &str) -> Option<usize> {
    LAYERS.iter().position(|layer| *layer == folder)
}

/// Every breach in `sources`, each of which is a path from `src/` and its text.
fn breaches(sources: &[(impl AsRef<str>, impl AsRef<str>)]) -> Vec<String> {
    let (mut files, mut found) = (Vec::new(), BTreeSet::new());
    for (name, text) in sources {
        match SourceFile::read(name.as_ref(), text.as_ref()) {
            Ok(file) => files.push(file),
            Err(breach) => drop(found.insert(format!("{}: {breach}", name.as_ref()))),
        }
    }
    let mut lowest = HashMap::new();
    files.sort_by_key(|file| file.layer);
    for file in &files {
        for name in &file.mentions.module_methods {
            lowest.entry(name).or_insert(file.layer);
        }
    }
    for file in &files {
        let upward = file.upward_imports().chain(file.upward_calls(&lowest));
        let all = upward
            .chain(file.named_languages())
            .chain(file.input_and_output());
        found.extend(all.map(|breach| format!("{}: {breach}", file.name)));
    }
    found.into_iter().collect()
}

/// The path from `src/` and the text of each of the product's files.
fn product_sources() -> Vec<(String, String)> {
    let root = checkout().join("spirv-link-build/src");
    let mut sources = Vec::new();
    for path in corpus::files(&root, &["rs"]) {
        let name = path.strip_prefix(&root).unwrap().to_str().unwrap();
        let name = name.replace('\\', "/");
        // Templates are text for the application's crate.
        if !name.starts_with("emit/templates/") {
            sources.push((name, fs::read_to_string(&path).unwrap()));
        }
    }
    assert!(sources.iter().any(|(name, _)| name == "lib.rs"));
    sources
}

#[test]
fn the_product_keeps_to_its_layers() {
    let found = breaches(&product_sources());
    assert!(found.is_empty(), "\n{}", found.join("\n"));
}

#[test]
fn only_the_front_ends_tell_languages_apart() {
    let text = "fn f(it: &Language) -> bool { Language::of_path(p, c); *it == Language::Wgsl }";
    check("steps/a.rs", text, &["names the language `Wgsl`"]);
    check("compile/a.rs", text, &[]);
}

/// Asserts what a crate of one file is refused for.
#[track_caller]
fn check(name: &str, text: &str, expected: &[&str]) {
    let expected = expected.iter().map(|it| format!("{name}: {it}"));
    assert_eq!(breaches(&[(name, text)]), Vec::from_iter(expected));
}

#[test]
fn an_upward_path_is_found_however_it_is_written() {
    for text in [
        "use crate::webgpu;",
        "pub(crate) use crate::webgpu::Editor as E;",
        "use crate::{base::{Error, Result}, webgpu::{self, check}};",
        "use {std::fmt, crate::webgpu::*};",
        "use super::super::webgpu::check;",
        "fn f(x: &crate::webgpu::Editor) {}",
        "fn f() { assert!(Vec::<crate::webgpu::Editor>::new().is_empty()) }",
        "macro_rules! m { () => { $crate::webgpu::check() } }",
        "mod tests { use super::super::super::webgpu; }",
    ] {
        check("link/a.rs", text, &["imports `webgpu`"]);
    }
    check("link/mod.rs", "use super::webgpu;", &["imports `webgpu`"]);
    check("pipeline.rs", "use super::toolkit;", &["imports `toolkit`"]);
}

#[test]
fn lower_layers_comments_and_strings_pass() {
    let text = r##"
        //! See [`crate::cli`].
        use crate::{base::Error, link::b, module};
        use super::webgpu; // crate::cli
        /* std::fs */ pub(crate) fn f() { g("crate::cli", '"', r#"" std::env"#, env!("A")) }
        mod tests { use super::super::*; }
    "##;
    check("link/a.rs", text, &[]);
}

#[test]
fn a_cycle_within_a_row_is_found() {
    let text = ("text/mod.rs", "use crate::analysis;");
    let analysis = ("analysis/mod.rs", "use crate::text;");
    let expected = ["text/mod.rs: imports `analysis`"];
    assert_eq!(breaches(&[text, analysis]), expected);
}

#[test]
fn the_public_re_exports_hide_a_layer_and_are_refused() {
    let stage = ["reaches `Stage` through lib.rs"];
    check("cli/a.rs", "fn f(stage: crate::Stage) {}", &stage);
    check("cli/mod.rs", "use super::Stage;", &stage);
    check("cli/a.rs", "use crate::*;", &["reaches `*` through lib.rs"]);
    check("lib.rs", "pub use base::Stage;", &[]);
}

#[test]
fn every_file_has_a_layer() {
    check("util/mod.rs", "", &["`util` is no layer"]);
    check("link.rs", "", &["belongs in a folder"]);
    check("pipeline/options.rs", "use crate::webgpu;", &[]);
}

#[test]
fn only_the_host_touches_the_machine() {
    for (text, used) in [
        ("use std::{fmt, fs};", "std::fs"),
        ("use std::env::{self};", "std::env"),
        ("fn f() { ::std::process::exit(1) }", "std::process::exit"),
        ("use walkdir::WalkDir;", "walkdir::WalkDir"),
        ("fn f(path: &Path) -> bool { path.is_dir() }", ".is_dir()"),
    ] {
        let breach = format!("uses `{used}` outside `host`");
        check("driver/a.rs", text, &[&breach]);
        check("host/a.rs", text, &[]);
    }
}

#[test]
fn the_command_has_its_arguments_and_its_exit_code() {
    let text = "use std::{env, io::stdout}; fn f() -> std::process::ExitCode { env::args_os() }";
    check("main.rs", text, &[]);
    check("cli/mod.rs", text, &[]);
    let text = "use std::env; fn f() { env::var(NAME); }";
    check("cli/a.rs", text, &["uses `std::env::var` outside `host`"]);
}

#[test]
fn a_method_that_a_later_layer_gives_the_module_is_an_upward_call() {
    let strip = "/// More.\nimpl Module { pub fn strip(&mut self) {} }";
    let with = |text| breaches(&[("rewrite/a.rs", strip), ("analysis/a.rs", text)]);
    for text in [
        "fn f(module: &mut Module) { module.strip(); }",
        "impl Walk { fn f(&mut self) { self.module.strip::<u8>(1); } }",
        "impl crate::module::Module { fn f(&mut self) { if x { self.strip() } } }",
        "fn f() { all.for_each(Module::strip) }",
    ] {
        let expected = ["analysis/a.rs: calls `Module::strip` of `rewrite`"];
        assert_eq!(with(text), expected, "{text}");
    }
    for text in [
        "impl Walk { fn f(&mut self) { self.strip(); name.strip(); } }",
        "impl Module { fn strip(&self) {} } fn f() { module.strip() }",
    ] {
        assert_eq!(with(text), [""; 0], "{text}");
    }
}
