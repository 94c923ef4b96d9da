//! Gives diagnostics the lines that they speak of, since the linker reads no files.
//!
//! No excerpt is better than a wrong one. So only the files of this build are quoted, and only
//! while they are as the build found them. Excerpts are never cached.

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use crate::base::{Diagnostic, Excerpt, Label, Location, Map, Set, TextFile, decode};
use crate::compile::{self, Declarations};
use crate::host::changes::is_modified_since;
use crate::host::{FileNames, Observations, WatchList, paths};

/// Adds excerpts to the errors or the warnings of a build that began at `started`.
pub(super) fn add(
    diagnostics: &mut [Diagnostic],
    names: &FileNames,
    observed: &Observations,
    started: SystemTime,
) {
    if diagnostics.is_empty() {
        return;
    }
    let files = WatchList::of(observed).files.into_iter();
    let files = files.chain(
        observed
            .given()
            .into_iter()
            .flat_map(|it| it.paths().cloned()),
    );
    let mut inputs = Inputs {
        paths: Map::from_iter(files.map(|path| (paths::shown(&names.name(&path)), path))),
        observed,
        started,
        opened: Map::new(),
    };
    for diagnostic in diagnostics {
        diagnostic.add_excerpts(|label| inputs.excerpt(label));
    }
}

struct Inputs<'a> {
    observed: &'a Observations,
    paths: Map<String, PathBuf>,
    started: SystemTime,
    opened: Map<String, Option<Opened>>,
}

/// A file, and what it declares. Its `includes` are the names of the inputs that they may mean.
type Opened = Rc<(TextFile, Declarations)>;

impl Inputs<'_> {
    fn excerpt(&mut self, Label { location, name, .. }: &Label) -> Option<Excerpt> {
        let found = match location.line {
            0 => self.only_declaration(name.as_deref()?, &location.file)?,
            _ if self.open(&location.file)?.1.is_renumbered => return None,
            _ => location.clone(),
        };
        self.open(&found.file)?.0.excerpt(&found, name.as_deref())
    }

    /// Returns `None` also if a file and its headers declare `name` twice, as the branches of an `#if` may.
    fn only_declaration(&mut self, name: &str, file: &str) -> Option<Location> {
        let (mut pending, mut seen, mut found) = (vec![file.to_owned()], Set::new(), vec![]);
        while let Some(file) = pending.pop() {
            let (file, declarations) = &*self.open(&file)?;
            if seen.insert(file.name.clone()) {
                found.extend(declarations.names.get(name).cloned());
                pending.extend_from_slice(&declarations.includes);
            }
        }
        found.pop().filter(|_| found.is_empty())?
    }

    fn open(&mut self, name: &str) -> Option<Opened> {
        let name = paths::shown(name);
        if !self.opened.contains_key(&name) {
            self.opened.insert(name.clone(), self.read(&name));
        }
        self.opened[&name].clone()
    }

    fn read(&self, name: &str) -> Option<Opened> {
        let path = self.paths.get(name)?;
        let bytes = self.observed.read_again(path).ok()?;
        if self.observed.given_text(path).is_none() && is_modified_since(path, self.started) {
            return None;
        }
        let file = TextFile::new(name, decode(&bytes));
        let mut declarations = compile::declarations(&file);
        let includes = declarations.includes.iter();
        declarations.includes = includes.flat_map(|it| self.headers(name, it)).collect();
        Some(Rc::new((file, declarations)))
    }

    /// Finds the input beside `includer`, or else every input that an include folder may have held.
    fn headers(&self, includer: &str, include: &str) -> Vec<String> {
        let include = include.trim_start_matches("./");
        let beside = paths::shown(&format!("{includer}/../{include}"));
        if self.paths.contains_key(&beside) {
            return vec![beside];
        }
        let end = include.trim_start_matches("../");
        let is_meant = |name: &&String| name.ends_with(end) && Path::new(name).ends_with(end);
        self.paths.keys().filter(is_meant).cloned().collect()
    }
}
