//! Finds the file of a module by its path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::{Diagnostic, ErrorKind, Map, Result, is_word, lock, nearest};
use crate::compile::{self, Language, ModuleFile, ModulePackage};
use crate::host::{FileNames, Observations, OutDir, files, paths, walk};

/// Maps each module of a folder to the names and languages of its files of the best rank.
type Listing = Map<String, Vec<(String, Language)>>;

/// Lists each folder once in a build. Threads share it.
pub(crate) struct ModuleFolders<'a> {
    out: &'a OutDir,
    observed: &'a Observations,
    listings: Mutex<HashMap<PathBuf, Result<Arc<Listing>>>>,
}

impl<'a> ModuleFolders<'a> {
    pub fn new(out: &'a OutDir, observed: &'a Observations) -> Self {
        Self {
            out,
            observed,
            listings: Mutex::default(),
        }
    }

    fn list(&self, folder: &Path, package: &ModulePackage) -> Result<Arc<Listing>> {
        let extensions = compile::extensions(&package.compilers);
        let (mut listing, mut best) = (Listing::new(), Map::new());
        for file in &walk::list(folder, 1, &extensions, self.out, self.observed)? {
            let Some((module, language, rank)) =
                compile::module_name(&file.relative, &package.compilers)
            else {
                continue;
            };
            let (files, best) = (
                listing.entry(module.into()).or_default(),
                best.entry(module).or_insert(rank),
            );
            if rank < *best {
                (*files, *best) = (Vec::new(), rank);
            }
            files.extend((rank == *best).then(|| (file.relative.clone(), language)));
        }
        Ok(listing.into())
    }

    /// `segments` is the module's path in `package`, and is not empty.
    pub fn find(
        &self,
        package: &Arc<ModulePackage>,
        segments: &[String],
        names: &FileNames,
    ) -> Result<ModuleFile> {
        let (folders, stem) = segments.split_at(segments.len() - 1);
        let folder = self.folder(&package.root.path, folders);
        let list = || self.list(&folder, package);
        let listing = lock(&self.listings)
            .entry(folder.clone())
            .or_insert_with(list)
            .clone()?;
        let shown = |name: &str| paths::shown(&names.name(&folder.join(name)));
        let refuse = |cause: &str| {
            Diagnostic::new(
                ErrorKind::Compile,
                format!("{cause} `{}::{}`", package.name, segments.join("::")),
            )
        };
        let dashed = || {
            listing
                .iter()
                .find(|it| it.0.replace('-', "_") == stem[0])
                .map(|it| it.1)
        };
        match listing
            .get(&stem[0])
            .or_else(dashed)
            .map_or(&[][..], Vec::as_slice)
        {
            [(name, language)] => Ok(ModuleFile {
                package: package.clone(),
                segments: segments.into(),
                path: folder.join(name),
                name: shown(name),
                language: language.clone(),
            }),
            [first, second, ..] => Err(refuse("two files are the module")
                .note(format!(
                    "they are {} and {}",
                    shown(&first.0),
                    shown(&second.0)
                ))
                .help("rename one")
                .into()),
            [] => {
                let missing = refuse("there is no module").note(format!(
                    "looked for {} with a shader's extension, such as .wesl, .glsl, .slang or .spv",
                    shown(&stem[0])
                ));
                Err(match files::is_folder(&folder) {
                    true => suggest(missing, &stem[0], listing.keys().cloned().collect()),
                    false => {
                        let first_missing = folder
                            .ancestors()
                            .take_while(|it| !files::is_folder(it))
                            .last();
                        let first_missing = first_missing.unwrap_or(&folder);
                        let name = first_missing
                            .file_name()
                            .unwrap_or_default()
                            .to_string_lossy();
                        suggest(missing, &name, walk::folders_beside(first_missing))
                    }
                }
                .into())
            }
        }
    }

    /// The folder of a path, in which `_` may stand for `-` as it does in a crate's name.
    fn folder(&self, root: &Path, segments: &[String]) -> PathBuf {
        segments.iter().fold(root.to_owned(), |above, segment| {
            let [exact, dashed] =
                [segment, &segment.replace('_', "-")].map(|it| paths::join(&above, it));
            let is_dashed = exact != dashed
                && !self.observed.is_folder(&exact)
                && self.observed.is_folder(&dashed);
            if is_dashed { dashed } else { exact }
        })
    }
}

/// Adds the nearest of `known` to the error for `wanted`, as an import would have to spell it.
fn suggest(missing: Diagnostic, wanted: &str, known: Vec<String>) -> Diagnostic {
    let Some(near) = nearest(wanted, known.iter().map(String::as_str)) else {
        return missing;
    };
    let spelt = near.replace('-', "_");
    let is_name = spelt.chars().all(is_word) && !spelt.starts_with(|it: char| it.is_ascii_digit());
    missing.help(match is_name && spelt != wanted {
        true => format!("did you mean `{spelt}`?"),
        false => format!("a path cannot spell `{near}`: rename it, with only letters, digits and `_`, and no digit first"),
    })
}
