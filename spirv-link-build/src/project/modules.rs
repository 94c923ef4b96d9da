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
    /// Whether each package offers its unmarked items, by its key.
    offers_unmarked: Mutex<Map<String, bool>>,
    /// The shader files anywhere in each package's folder, which only an error needs.
    all_files: Mutex<HashMap<PathBuf, Vec<String>>>,
}

impl<'a> ModuleFolders<'a> {
    pub fn new(out: &'a OutDir, observed: &'a Observations) -> Self {
        Self {
            out,
            observed,
            listings: Mutex::default(),
            offers_unmarked: Mutex::default(),
            all_files: Mutex::default(),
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

    /// Whether other packages may import what `package` does not mark `public`. They may if it marks
    /// nothing, as packages do that are older than that keyword.
    pub fn offers_unmarked(&self, package: &ModulePackage) -> bool {
        let search = || {
            let (root, extensions) = (&package.root.path, [compile::WESL_EXTENSION.into()]);
            let files = walk::list(root, usize::MAX, &extensions, self.out, self.observed);
            !files.iter().flatten().any(|file| {
                let language = Language::of_path(&file.path, &[]);
                let source = language.zip(self.observed.read(&file.path).ok());
                source.is_some_and(|(language, bytes)| language.frontend().marks_public(&bytes))
            })
        };
        let mut known = lock(&self.offers_unmarked);
        *known.entry(package.key.clone()).or_insert_with(search)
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
        let mut error = match self.find_in(&folder, &stem[0], package, segments, names) {
            Err(error) if package.name != ModulePackage::OWN => error,
            found => return found,
        };
        if segments == [ModulePackage::OWN]
            && let Some(file) = self.find_top_module(package, names)
        {
            return Ok(file);
        }
        error.diagnostics[0]
            .help
            .extend(self.suggest_root(package, segments));
        Err(error)
    }

    /// Published packages keep their own module in a file that is named after the package, in
    /// `lib.wesl`, or beside the root folder in a file of that folder's name.
    fn find_top_module(
        &self,
        package: &Arc<ModulePackage>,
        names: &FileNames,
    ) -> Option<ModuleFile> {
        let root = &package.root.path;
        let inside = |stem: &str| {
            self.find_in(root, stem, package, &[stem.into()], names)
                .ok()
        };
        let beside = || {
            let above = root.parent().filter(|it| it.starts_with(&package.folder))?;
            let (stem, own) = (root.file_name()?.to_str()?, [ModulePackage::OWN.into()]);
            self.find_in(above, stem, package, &own, names).ok()
        };
        inside(&package.name)
            .or_else(|| inside("lib"))
            .or_else(beside)
    }

    /// Tells which line of `[packages]` would make `segments` a module of `package`, if one would.
    fn suggest_root(&self, package: &ModulePackage, segments: &[String]) -> Option<String> {
        let list = || {
            let extensions = compile::extensions(&package.compilers);
            let unobserved = &Observations::default();
            let files = walk::list(
                &package.folder,
                usize::MAX,
                &extensions,
                self.out,
                unobserved,
            );
            let stem =
                |it: walk::ListedFile| format!("/{}", compile::without_extensions(&it.relative));
            Vec::from_iter(files.into_iter().flatten().map(stem))
        };
        let mut all_files = lock(&self.all_files);
        let files = all_files.entry(package.folder.clone()).or_insert_with(list);
        let ending = format!("/{}", segments.join("/"));
        let exact = files.iter().find_map(|it| it.strip_suffix(&ending));
        let shallowest = || {
            let first = files.iter().min_by_key(|it| it.matches('/').count())?;
            (!files::is_folder(&package.root.path)).then_some(first.rsplit_once('/')?.0)
        };
        let root = exact.or_else(shallowest)?.strip_prefix('/').unwrap_or(".");
        if paths::join(&package.folder, root) == package.root.path {
            return None;
        }
        let name = &package.name;
        Some(match package.is_listed {
            true => format!(
                "its shaders seem to be in `{root}`: give `{name}` in `[packages]` the key `root = {root:?}`"
            ),
            false => format!(
                "its shaders seem to be in `{root}`: add `{name} = {{ root = {root:?} }}` to `[packages]` in spirv-link.toml"
            ),
        })
    }

    /// The module `stem` of `folder`, which has the path `segments`.
    fn find_in(
        &self,
        folder: &Path,
        stem: &str,
        package: &Arc<ModulePackage>,
        segments: &[String],
        names: &FileNames,
    ) -> Result<ModuleFile> {
        let list = || self.list(folder, package);
        let listing = lock(&self.listings)
            .entry(folder.into())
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
                .find(|it| it.0.replace('-', "_") == stem)
                .map(|it| it.1)
        };
        match listing
            .get(stem)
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
                    shown(stem)
                ));
                Err(match files::is_folder(folder) {
                    true => suggest(missing, stem, listing.keys().cloned().collect()),
                    false => {
                        let first_missing = folder
                            .ancestors()
                            .take_while(|it| !files::is_folder(it))
                            .last();
                        let first_missing = first_missing.unwrap_or(folder);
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
