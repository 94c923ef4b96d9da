//! Which files another compiler reads.
//!
//! Only its depfile can tell, so a result without one is not cached. But a depfile comes too late for
//! hashing before the run, and omits the places where a header was sought in vain. So every file that
//! the source might mean is read first. That also tells Cargo what to watch where there is no depfile.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use super::depfile;
use crate::base::{Location, decode};
use crate::compile::headers::{Headers, SourceFile, join_names};
use crate::compile::{
    CompileState, CompilerCommand, IncludeDir, Request, fault, glsl, with_line_feeds,
};
use crate::host::program::{is_plain_file, read_plain_file};
use crate::host::{changes, paths};

pub(in crate::compile) struct Inputs<'a> {
    compiler: &'a CompilerCommand,
    /// Where any file may be sought: the source's folder, and the include folders of the manifest and
    /// of the command itself.
    folders: Vec<IncludeDir>,
    /// Of the files that were read.
    identities: HashSet<PathBuf>,
    /// Each file that was nowhere to be found, with the one that names it.
    unseen: Vec<(String, String)>,
}

impl<'a> Inputs<'a> {
    pub(in crate::compile) fn read(
        headers: &mut Headers,
        compiler: &'a CompilerCommand,
        request: &Request,
    ) -> Self {
        let root = Rc::new(SourceFile::of(request));
        let mut folders = [vec![root.folder()], request.include_dirs.to_vec()].concat();
        let flag = Some(compiler.include_flag.trim_end())
            .filter(|it| !it.is_empty())
            .unwrap_or("-I");
        for pair in compiler.command.windows(2) {
            let path = compiler.directory.join(&pair[1]);
            if is_plain_file(&path) {
                let _ = headers.read(path, pair[1].clone());
            }
            let folder = if pair[0] == flag {
                Some(&*pair[1])
            } else {
                pair[1].strip_prefix(flag)
            };
            folders.extend(folder.filter(|it| !it.is_empty()).map(|name| IncludeDir {
                path: compiler.directory.join(name),
                name: name.into(),
            }));
        }
        let mut inputs = Self {
            compiler,
            folders,
            identities: HashSet::from([root.identity()]),
            unseen: Vec::new(),
        };
        let mut pending = vec![root];
        while let Some(file) = pending.pop() {
            let (includes, imports) = glsl::references(&decode(&file.bytes));
            for names in includes
                .into_iter()
                .map(|it| vec![it])
                .chain(imports.iter().map(|it| files_of_module(it)))
            {
                let folders = [file.folder()]
                    .into_iter()
                    .chain(inputs.folders.iter().cloned());
                let found = Vec::from_iter(folders.flat_map(|folder| {
                    names
                        .iter()
                        .filter_map(|name| read_in(headers, &folder, name))
                        .collect::<Vec<_>>()
                }));
                inputs.unseen.extend(
                    found
                        .is_empty()
                        .then(|| (names[0].clone(), file.name.clone())),
                );
                pending.extend(
                    found
                        .into_iter()
                        .filter(|it| inputs.identities.insert(it.identity())),
                );
            }
        }
        inputs
    }

    /// Adds what the depfile `rules` lists, and settles whether the result can be cached.
    pub(in crate::compile) fn complete(
        self,
        state: &mut CompileState,
        rules: &[u8],
        scratch: &Path,
        started: SystemTime,
    ) {
        let directory = &self.compiler.directory;
        let exists = |name: &str| is_plain_file(&directory.join(name));
        let listed = depfile::prerequisites(&with_line_feeds(&decode(rules)), exists);
        state.knows_all_inputs &= !listed.is_empty();
        for (name, file) in self.unseen.iter().filter(|_| listed.is_empty()) {
            let warning = fault(format!(
                "cannot find `{name}`, so Cargo will not notice when it changes"
            ));
            state.warnings.push(
                warning
                    .at(Location::file(file))
                    .help("list its folder in `include-dirs`, or give the command a `{depfile}`"),
            );
        }
        for name in listed {
            let path = directory.join(&name);
            let real = paths::canonical(&path).unwrap_or_else(|_| path.clone());
            if path.starts_with(scratch) || self.identities.contains(&real) {
                continue;
            }
            // What cannot be read cannot be watched for changes.
            state.knows_all_inputs &= matches!(state.headers.read(path, name), Ok(Some(_)));
            // It was found by a name that is not known, which another folder may come to hold.
            let holders = self
                .folders
                .iter()
                .filter_map(|it| paths::canonical(&it.path).ok());
            for rest in holders.filter_map(|folder| real.strip_prefix(folder).ok()?.to_str()) {
                self.folders
                    .iter()
                    .for_each(|folder| drop(read_in(&mut state.headers, folder, rest)));
            }
        }
        state.knows_all_inputs &= nothing_changed(&state.headers, state.request, started);
    }
}

fn read_in(headers: &mut Headers, folder: &IncludeDir, name: &str) -> Option<Rc<SourceFile>> {
    headers
        .read(folder.path.join(name), join_names(&folder.name, name))
        .ok()?
}

/// The files that Slang's `import a.b_c;` or `import "a/b";` may mean.
pub(in crate::compile) fn files_of_module(name: &str) -> Vec<String> {
    let path = match name.strip_prefix('"') {
        Some(quoted) => quoted
            .trim_end_matches('"')
            .trim_end_matches(".slang")
            .into(),
        None => name.replace('.', "/"),
    };
    let spellings = [path.clone(), path.replace('_', "-")];
    ["slang", "slang-module"]
        .iter()
        .flat_map(|end| spellings.iter().map(move |it| format!("{it}.{end}")))
        .collect()
}

/// Whether the compiler read the bytes that we hashed.
fn nothing_changed(headers: &Headers, request: &Request, started: SystemTime) -> bool {
    let holds = |path: &Path, hash: Option<blake3::Hash>| {
        !changes::is_modified_since(path, started)
            && read_plain_file(path).is_ok_and(|bytes| bytes.as_deref().map(blake3::hash) == hash)
    };
    let mut headers = headers.dependencies.iter();
    holds(request.path, Some(blake3::hash(request.source)))
        && headers.all(|file| holds(&file.path, file.hash))
}
