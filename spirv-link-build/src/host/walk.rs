//! Lists folders, and matches globs against the lists.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use crate::base::{Diagnostic, ErrorKind, Result, Sort};
use crate::host::consulted::{Consulted, is_missing};
use crate::host::facts::Listing;
use crate::host::out_dir::OutDir;
use crate::host::paths;

const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// A file in a listing.
pub(crate) struct ListedFile {
    /// From the listed folder, with `/`.
    pub(crate) relative: String,
    pub(crate) path: PathBuf,
}

pub(crate) struct Walker<'a> {
    /// What a build has written is never an input.
    out: &'a OutDir,
    listings: HashMap<(PathBuf, usize), Rc<[ListedFile]>>,
}

impl<'a> Walker<'a> {
    pub(crate) fn new(out: &'a OutDir) -> Self {
        let listings = HashMap::new();
        Self { out, listings }
    }

    /// The files down to `depth` levels below `folder`, sorted. Links are followed.
    pub(crate) fn list(
        &mut self,
        folder: &Path,
        depth: usize,
        consulted: &mut Consulted,
    ) -> Result<Rc<[ListedFile]>> {
        let key = (folder.to_owned(), depth);
        if let Some(listing) = self.listings.get(&key) {
            return Ok(listing.clone());
        }
        let (mut files, mut seen) = (Vec::new(), HashMap::new());
        let walk = WalkDir::new(folder).follow_links(true).max_depth(depth);
        let walk = walk.into_iter().filter_entry(|entry| {
            entry.depth() == 0
                || !(is_hidden_or_backup(entry.file_name().as_encoded_bytes())
                    || self.out.is_built(entry, &mut seen))
        });
        for entry in walk {
            match entry {
                Ok(entry) if entry.file_type().is_file() && entry.depth() > 0 => {
                    let relative = entry.relative_path().to_string_lossy().into_owned();
                    let (relative, path) = (paths::slashes(relative), entry.into_path());
                    files.push(ListedFile { relative, path });
                }
                Ok(entry) if entry.file_type().is_dir() && entry.depth() < depth => {
                    consulted.folders.push(entry.into_path());
                }
                Ok(_) => {}
                Err(fault) => match (fault.path().unwrap_or(folder), fault.io_error()) {
                    (path, Some(cause)) if is_missing(cause) => consulted.note(path.into(), false),
                    (path, Some(cause)) => return Err(Diagnostic::io("list", path, cause).into()),
                    // A link to a folder above it holds nothing new.
                    (_, None) => {}
                },
            }
        }
        files.order_by(|a, b| (&a.relative, &a.path).cmp(&(&b.relative, &b.path)));
        let names = files.iter().map(|it| it.relative.clone()).collect();
        consulted.listings.push(Listing {
            folder: folder.into(),
            depth: Some(depth),
            names,
        });
        Ok(self.listings.entry(key).or_insert(files.into()).clone())
    }

    /// The files that `pattern` matches from `root`, sorted.
    pub(crate) fn glob(
        &mut self,
        root: &Path,
        pattern: &str,
        consulted: &mut Consulted,
    ) -> Result<Vec<PathBuf>> {
        let mut paths = Vec::new();
        for choice in expand_braces(pattern)? {
            let literal = &choice[..choice.find(['*', '?', '[']).unwrap_or(choice.len())];
            let (folder, rest) = choice.split_at(literal.rfind('/').map_or(0, |at| at + 1));
            let matcher = Pattern::new(rest).map_err(|fault| bad_pattern(pattern, fault.msg))?;
            let depth = match rest.contains("**") {
                true => usize::MAX,
                false => rest.split('/').count(),
            };
            let listing = self.list(&paths::join(root, folder), depth, consulted)?;
            // With a table for each shader, trying every pattern on every file is quadratic.
            let start = &literal[folder.len()..];
            let first = listing.partition_point(|file| file.relative.as_str() < start);
            let near = listing[first..].iter();
            let near = near.take_while(|file| file.relative.starts_with(start));
            let matches = near.filter(|file| matcher.matches_with(&file.relative, OPTIONS));
            paths.extend(matches.map(|file| file.path.clone()));
        }
        paths.order_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
        paths.dedup();
        Ok(paths)
    }
}

/// Patterns for files to leave out. One that matches a folder leaves out all below it.
#[derive(Clone, Debug, Default)]
pub(crate) struct Exclusions(Vec<Pattern>);

impl Exclusions {
    pub(crate) fn add(&mut self, pattern: &str) -> Result<(), Diagnostic> {
        for choice in expand_braces(pattern.trim_start_matches("./").trim_end_matches('/'))? {
            self.0
                .push(Pattern::new(&choice).map_err(|fault| bad_pattern(pattern, fault.msg))?);
        }
        Ok(())
    }

    pub(crate) fn cover(&self, path: &Path, root: &Path) -> bool {
        let ancestors = || {
            path.strip_prefix(root)
                .unwrap_or(path)
                .ancestors()
                .filter(|it| !it.as_os_str().is_empty())
        };
        self.0
            .iter()
            .any(|pattern| ancestors().any(|it| pattern.matches_path_with(it, OPTIONS)))
    }
}

/// The names of the files in `folder`, sorted, without hidden ones and backups; `None` if there is no such folder.
pub(crate) fn files_in(folder: &Path) -> Option<Vec<String>> {
    let entries = folder.read_dir().ok()?.flatten();
    let files =
        entries.filter(|it| it.file_type().is_ok_and(|kind| kind.is_file()) || it.path().is_file());
    let mut names = Vec::from_iter(files.filter_map(|it| it.file_name().into_string().ok()));
    names.retain(|name| !is_hidden_or_backup(name.as_bytes()));
    names.order();
    Some(names)
}

/// The names of the folders that lie beside `path`.
pub(crate) fn folders_beside(path: &Path) -> Vec<String> {
    let entries = path.parent().and_then(|parent| parent.read_dir().ok());
    let entries = entries.into_iter().flatten().flatten();
    let folders = entries.filter(|entry| entry.path().is_dir());
    Vec::from_iter(folders.filter_map(|it| it.file_name().into_string().ok()))
}

pub(crate) fn is_glob(pattern: &str) -> bool {
    pattern.contains(['*', '?', '[', '{'])
}

/// Most backups are passed over for their extension; these keep that of the original.
fn is_hidden_or_backup(name: &[u8]) -> bool {
    matches!(name, [b'.' | b'#' | b'~', ..] | [.., b'~'] | b"__MACOSX")
}

fn bad_pattern(pattern: &str, cause: &str) -> Diagnostic {
    let message = format!("invalid pattern `{pattern}`: {cause}");
    Diagnostic::new(ErrorKind::Config, message)
}

/// `*.{vert,frag}` gives `*.vert` and `*.frag`.
fn expand_braces(pattern: &str) -> Result<Vec<String>, Diagnostic> {
    const MOST: usize = 1024;
    let mut choices = vec![String::new()];
    let mut rest = pattern;
    while let Some((before, after)) = rest.split_once('{') {
        let (list, after) = match after.split_once('}') {
            Some((list, after)) if !list.contains('{') => (list, after),
            _ => return Err(bad_pattern(pattern, "a `{` is nested or not closed")),
        };
        if choices.len() * list.split(',').count() > MOST {
            return Err(bad_pattern(pattern, "its braces give over 1024 choices"));
        }
        let longer = choices.iter().flat_map(|start| {
            let items = list.split(',');
            items.map(move |item| format!("{start}{before}{}", item.trim()))
        });
        choices = longer.collect();
        rest = after;
    }
    Ok(choices.into_iter().map(|start| start + rest).collect())
}
