//! Gives diagnostics the lines that they speak of, since the linker reads no files.
//!
//! No excerpt is better than a wrong one. So only the files of this build are quoted, and only
//! while they are as the build found them. Excerpts are never cached.

use std::collections::HashMap;
use std::path::PathBuf;
use std::rc::Rc;
use std::time::SystemTime;

use super::report::Report;
use crate::base::{Diagnostic, Excerpt, Label, Location, Result, TextFile, decode};
use crate::compile::Declarations;
use crate::host::changes::is_modified_since;
use crate::host::consulted::{Consulted, read_file};
use crate::host::paths::{self, Names};

/// For the errors or the warnings of a build that began at `started`.
pub(super) fn add_to_build(
    result: &mut Result<Report>,
    names: &Names,
    consulted: &Consulted,
    started: SystemTime,
) {
    let diagnostics = match result {
        Ok(report) => &mut report.warnings,
        Err(error) => &mut error.diagnostics,
    };
    let named = |path: &PathBuf| (paths::shown(&names.name(path)), path.clone());
    add_excerpts(diagnostics, consulted.files.iter().map(named), started);
}

/// `files` are the inputs, each under the name that messages give it. Reading them began at `started`.
pub(crate) fn add_excerpts(
    diagnostics: &mut [Diagnostic],
    files: impl Iterator<Item = (String, PathBuf)>,
    started: SystemTime,
) {
    if diagnostics.is_empty() {
        return;
    }
    let mut inputs = Inputs {
        paths: files.collect(),
        started,
        opened: HashMap::new(),
    };
    for diagnostic in diagnostics {
        diagnostic.add_excerpts(|label| inputs.excerpt(label));
    }
}

struct Inputs {
    paths: HashMap<String, PathBuf>,
    started: SystemTime,
    opened: HashMap<String, Option<Rc<Opened>>>,
}

struct Opened {
    file: TextFile,
    declared: HashMap<String, Vec<Location>>,
    /// Each input that one of its `#include`s may mean.
    headers: Vec<String>,
    is_renumbered: bool,
}

impl Inputs {
    fn excerpt(&mut self, label: &Label) -> Option<Excerpt> {
        if label.location.line > 0 {
            let opened = self.open(&label.location.file)?;
            return opened
                .file
                .excerpt_of(label)
                .filter(|_| !opened.is_renumbered);
        }
        let name = label.name.as_deref()?;
        let location = self.only_declaration(name, &label.location.file)?;
        self.open(&location.file)?
            .file
            .excerpt(&location, Some(name))
    }

    /// `None` also if the file and its headers declare `name` twice, as the branches of an `#if` may.
    fn only_declaration(&mut self, name: &str, file: &str) -> Option<Location> {
        let (mut files, mut found) = (vec![file.to_owned()], Vec::new());
        let mut next = 0;
        while let Some(file) = files.get(next) {
            let opened = self.open(file)?;
            found.extend(
                opened
                    .declared
                    .get(name)
                    .into_iter()
                    .flatten()
                    .take(2)
                    .cloned(),
            );
            for header in &opened.headers {
                if !files.contains(header) {
                    files.push(header.clone());
                }
            }
            next += 1;
        }
        found.pop().filter(|_| found.is_empty())
    }

    fn open(&mut self, name: &str) -> Option<Rc<Opened>> {
        if !self.opened.contains_key(name) {
            self.opened
                .insert(name.into(), self.read(name).map(Rc::new));
        }
        self.opened[name].clone()
    }

    fn read(&self, name: &str) -> Option<Opened> {
        let path = self
            .paths
            .get(name)
            .or_else(|| self.paths.get(&paths::shown(name)))?;
        let bytes = read_file(path).ok();
        let bytes = bytes.filter(|_| !is_modified_since(path, self.started))?;
        let file = TextFile::new(name, decode(&bytes));
        let declarations = Declarations::of(&file);
        let mut declared: HashMap<_, Vec<_>> = HashMap::new();
        for (name, location) in declarations.names {
            declared.entry(name).or_default().push(location);
        }
        let includes = declarations.includes.iter();
        Some(Opened {
            headers: includes.flat_map(|it| self.headers(name, it)).collect(),
            file,
            declared,
            is_renumbered: declarations.is_renumbered,
        })
    }

    /// The input beside `includer`; or else each that some include folder may have held.
    fn headers(&self, includer: &str, include: &str) -> Vec<String> {
        let include = include.trim_start_matches("./");
        let beside = paths::shown(&format!("{includer}/../{include}"));
        if self.paths.contains_key(&beside) {
            return vec![beside];
        }
        let end = format!("/{}", include.trim_start_matches("../"));
        let names = self.paths.keys();
        names
            .filter(|name| name.ends_with(&end) || **name == end[1..])
            .cloned()
            .collect()
    }
}
