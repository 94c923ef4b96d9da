//! Lists folders, and matches globs against the lists.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use walkdir::WalkDir;

use crate::base::{Diagnostic, Result, Sort};
use crate::host::cache::{Digest, digest_of};
use crate::host::files::is_missing;
use crate::host::observations::{Aspect, Observations};
use crate::host::out_dir::OutDir;
use crate::host::paths;

const OPTIONS: MatchOptions = MatchOptions {
    case_sensitive: true,
    require_literal_separator: true,
    require_literal_leading_dot: true,
};

/// A file in a listing.
pub(crate) struct ListedFile {
    /// Its path from the listed folder, with `/` between the parts.
    pub relative: String,
    pub path: PathBuf,
}

/// Lists the files that have one of `extensions`, down to `depth` levels below `folder`.
///
/// The list is sorted. Symbolic links are followed, and what a build has written is left out.
pub(crate) fn list(
    folder: &Path,
    depth: usize,
    extensions: &[String],
    out: &OutDir,
    observed: &Observations,
) -> Result<Vec<ListedFile>> {
    let (mut files, mut seen) = (Vec::new(), HashMap::new());
    let is_wanted = |name: &str| extensions.iter().any(|it| paths::has_extension(name, it));
    let walk = WalkDir::new(folder).follow_links(true).max_depth(depth);
    let walk = walk.into_iter().filter_entry(|entry| {
        entry.depth() == 0
            || !(is_hidden_or_backup(entry.file_name().as_encoded_bytes())
                || out.is_built(entry, &mut seen))
    });
    for entry in walk {
        match entry {
            Ok(entry) if entry.file_type().is_file() && entry.depth() > 0 => {
                let relative = paths::slashes(entry.relative_path().to_string_lossy().into());
                if is_wanted(&relative) {
                    let path = entry.into_path();
                    files.push(ListedFile { relative, path });
                }
            }
            Ok(entry) if entry.file_type().is_dir() && entry.depth() < depth => {
                observed.note(Aspect::ListedFolder, entry.path(), Some(digest_of(())));
            }
            Ok(_) => {}
            Err(fault) => match (fault.path().unwrap_or(folder), fault.io_error()) {
                (path, Some(cause)) if is_missing(cause) => {
                    observed.note(Aspect::ListedFolder, path, None);
                }
                (path, Some(cause)) => return Err(Diagnostic::io("list", path, cause).into()),
                // A link to a folder above it holds nothing new.
                (_, None) => {}
            },
        }
    }
    files.order_by(|a, b| {
        a.relative
            .cmp(&b.relative)
            .then_with(|| a.path.cmp(&b.path))
    });
    let names = digest_of(Vec::from_iter(files.iter().map(|it| &it.relative)));
    observed.note(
        Aspect::Listing(depth, extensions.into()),
        folder,
        Some(names),
    );
    for relative in observed
        .given()
        .iter()
        .flat_map(|it| it.below(folder, depth))
    {
        let path = folder.join(relative);
        let relative = paths::slashes(relative.to_string_lossy().into());
        let position = files.binary_search_by(|it| it.relative.cmp(&relative));
        if let Err(position) = position
            && is_wanted(&relative)
        {
            files.insert(position, ListedFile { relative, path });
        }
    }
    Ok(files)
}

/// Matches patterns, and lists each folder once however many patterns look into it.
pub(crate) struct Globs<'a> {
    out: &'a OutDir,
    observed: &'a Observations,
    listings: HashMap<(PathBuf, usize, Digest), Vec<ListedFile>>,
}

impl<'a> Globs<'a> {
    pub fn new(out: &'a OutDir, observed: &'a Observations) -> Self {
        Self {
            out,
            observed,
            listings: HashMap::new(),
        }
    }

    /// The files with one of `extensions` that `pattern` matches from `root`, sorted.
    pub fn matches(
        &mut self,
        root: &Path,
        pattern: &str,
        extensions: &[String],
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
            let key = (paths::join(root, folder), depth, digest_of(extensions));
            if !self.listings.contains_key(&key) {
                let listing = list(&key.0, depth, extensions, self.out, self.observed)?;
                self.listings.insert(key.clone(), listing);
            }
            let listing = &self.listings[&key];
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
    pub fn add(&mut self, pattern: &str) -> Result<(), Diagnostic> {
        for choice in expand_braces(pattern.trim_start_matches("./").trim_end_matches('/'))? {
            self.0
                .push(Pattern::new(&choice).map_err(|fault| bad_pattern(pattern, fault.msg))?);
        }
        Ok(())
    }

    pub fn cover(&self, path: &Path, root: &Path) -> bool {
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

/// Adds "did you mean" if a folder beside the missing one has a similar name.
pub(crate) fn suggest_folder(fault: Diagnostic, missing: &Path) -> Diagnostic {
    let name = missing.file_name().unwrap_or_default().to_string_lossy();
    fault.suggest(&name, folders_beside(missing).iter().map(String::as_str))
}

pub(crate) fn folders_beside(missing: &Path) -> Vec<String> {
    let entries = missing
        .parent()
        .into_iter()
        .flat_map(Path::read_dir)
        .flatten()
        .flatten();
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
    Diagnostic::config(message)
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
