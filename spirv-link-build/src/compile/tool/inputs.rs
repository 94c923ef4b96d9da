//! Tracks the files that another compiler reads.
//!
//! Only its depfile can tell, so a result without one is not cached. But a depfile comes too late for
//! hashing before the run, and omits the paths where no header was found. So every file that the source
//! might mean is read first. That also tells Cargo what to watch where there is no depfile.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::depfile;
use crate::base::{Diagnostic, Location, decode};
use crate::compile::frontend::CompileState;
use crate::compile::headers::{HeaderName, Headers, SourceFile, join_names};
use crate::compile::language::CompilerCommand;
use crate::compile::preprocess::lines::{directive, logical_lines, swallowing_comment};
use crate::compile::preprocess::switches;
use crate::compile::request::{IncludeDir, Request};
use crate::compile::text::{fault, with_line_feeds};
use crate::host::program::{Scratch, is_plain_file, read_plain_file};
use crate::host::{changes, paths};

pub const DEPFILE: &str = "output.d";

pub struct Inputs<'a> {
    compiler: &'a CompilerCommand,
    /// The search path: the source's folder, then the include folders of the manifest and the command.
    folders: Vec<IncludeDir>,
    /// The source, and the files that it may include or import.
    sources: Vec<Arc<SourceFile>>,
    /// The canonical paths of those files.
    identities: HashSet<PathBuf>,
    /// Each file that was not found, with the file that names it.
    unseen: Vec<(String, String)>,
    scratch: &'a Scratch,
    started: SystemTime,
}

impl<'a> Inputs<'a> {
    pub fn read(
        headers: &mut Headers,
        compiler: &'a CompilerCommand,
        request: &Request,
        scratch: &'a Scratch,
    ) -> Self {
        let started = changes::modified(scratch.path()).unwrap_or(SystemTime::UNIX_EPOCH);
        let root = Arc::new(SourceFile::of(request));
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
            sources: Vec::new(),
            identities: HashSet::from([root.identity()]),
            unseen: Vec::new(),
            scratch,
            started,
        };
        let mut pending = vec![root];
        while let Some(file) = pending.pop() {
            for names in references(&decode(&file.bytes)) {
                let mut found = Vec::new();
                for folder in [&file.folder()].into_iter().chain(&inputs.folders) {
                    found.extend(names.iter().filter_map(|it| read_in(headers, folder, it)));
                }
                if found.is_empty() {
                    inputs.unseen.push((names[0].clone(), file.name.clone()));
                }
                found.retain(|it| inputs.identities.insert(it.identity()));
                pending.append(&mut found);
            }
            inputs.sources.push(file);
        }
        inputs
    }

    /// The name and the value of each define to pass. Fails if the compiler would misread a file.
    pub fn defines<'r>(&self, request: &Request<'r>) -> Result<Vec<(&'r str, String)>, Diagnostic> {
        for file in &self.sources {
            if let Some(line) = swallowing_comment(&with_line_feeds(&decode(&file.bytes))) {
                return Err(fault(
                    "the compiler would take the next line for a part of this comment",
                )
                .at(Location::new(&*file.name, line, 0))
                .note("in Shift JIS, GBK and Big5 a character can end in the byte of a backslash")
                .help("save the file as UTF-8"));
            }
        }
        let files = Vec::from_iter(self.sources.iter().map(|it| &**it));
        switches::for_command_line(request.defines, &files)
    }

    /// The source, and every file that it may include or import.
    pub fn sources(&self) -> &[Arc<SourceFile>] {
        &self.sources
    }

    pub fn listed_in_depfile(&self) -> Vec<String> {
        let exists = |name: &str| is_plain_file(&self.compiler.directory.join(name));
        depfile::prerequisites(
            &with_line_feeds(&decode(&self.scratch.read(DEPFILE))),
            exists,
        )
    }

    /// Adds the files that the compiler has `listed`, and decides whether the result can be cached.
    pub fn complete(&self, state: &mut CompileState, listed: Vec<String>) {
        let directory = &self.compiler.directory;
        state.knows_all_inputs &= !listed.is_empty();
        for (name, file) in self.unseen.iter().filter(|_| listed.is_empty()) {
            let warning = fault(format!(
                "cannot find `{name}`, so Cargo has to run the build script in every build"
            ));
            state.reads_unknown_files = true;
            state.warnings.push(
                warning
                    .at(Location::file(file))
                    .help("list its folder in `include-dirs`, or give the command a `{depfile}`"),
            );
        }
        for name in listed {
            let path = directory.join(&name);
            let real = paths::canonical(&path).unwrap_or_else(|_| path.clone());
            if path.starts_with(self.scratch.path()) || self.identities.contains(&real) {
                continue;
            }
            // What cannot be read cannot be watched for changes.
            state.knows_all_inputs &= matches!(state.headers.read(path, name), Ok(Some(_)));
            // A file that later appears in another search folder could shadow this one.
            let holders = self
                .folders
                .iter()
                .filter_map(|it| paths::canonical(&it.path).ok());
            for rest in holders.filter_map(|folder| real.strip_prefix(folder).ok()?.to_str()) {
                for folder in &self.folders {
                    read_in(&mut state.headers, folder, rest);
                }
            }
        }
        state.knows_all_inputs &= nothing_changed(&state.headers, state.request, self.started);
    }
}

/// The file names that each `#include`, and then each Slang import, may mean. Every branch is read.
fn references(text: &str) -> Vec<Vec<String>> {
    const IMPORTS: [&str; 4] = ["import", "__import", "__include", "implementing"];
    let (mut includes, mut imports) = (Vec::new(), Vec::new());
    for line in logical_lines(&with_line_feeds(text)).unwrap_or_default() {
        if let Some(("include", rest)) = directive(&line.text) {
            includes.extend(HeaderName::parse(rest).map(|it| vec![it.path()]));
        }
        for statement in line.text.split(';') {
            if let [.., keyword, name] = Vec::from_iter(statement.split_whitespace())[..]
                && IMPORTS.contains(&keyword)
            {
                imports.push(files_of_module(name));
            }
        }
    }
    [includes, imports].concat()
}

fn read_in(headers: &mut Headers, folder: &IncludeDir, name: &str) -> Option<Arc<SourceFile>> {
    headers
        .read(folder.path.join(name), join_names(&folder.name, name))
        .ok()?
}

/// The files that Slang's `import a.b_c;` or `import "a/b";` may mean.
pub fn files_of_module(name: &str) -> Vec<String> {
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
    let mut headers = headers.found.dependencies.iter();
    holds(request.path, Some(blake3::hash(request.source)))
        && headers.all(|file| holds(&file.path, file.hash))
}
