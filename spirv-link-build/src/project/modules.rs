//! Finds the file of a module by its path.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use crate::base::{Diagnostic, ErrorKind, Map, Result, lock};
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
        let folder = paths::join(&package.root.path, &folders.join("/"));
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
        match listing.get(&stem[0]).map_or(&[][..], Vec::as_slice) {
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
                    true => missing.suggest(&stem[0], listing.keys().map(String::as_str)),
                    false => walk::suggest_folder(missing, &folder),
                }
                .into())
            }
        }
    }
}
