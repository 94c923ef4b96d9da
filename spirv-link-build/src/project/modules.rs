//! Finds the file of a module by its path.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::base::{Diagnostic, ErrorKind, Map, Result};
use crate::compile::{Language, ModuleFile, ModulePackage, stage_of_extension};
use crate::host::consulted::Consulted;
use crate::host::paths::{self, FileNames};
use crate::host::walk;

/// The files of a folder that can be modules, by the name of the module, each with its rank.
type Listing = Map<String, Vec<(Rank, String, Language)>>;

/// Of two files with one module's name, the lower is the module.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    Wesl,
    Source,
    /// Such as `noise.comp.glsl`.
    SourceOfStage,
    /// What another tool may have made of a source beside it.
    Binary,
    BinaryOfStage,
    HlslOrSlang,
}

/// Each folder is listed once in a build. Threads share it.
#[derive(Default)]
pub(crate) struct ModuleFolders(Mutex<HashMap<PathBuf, Option<Arc<Folder>>>>);

struct Folder {
    names: Vec<String>,
    modules: Listing,
}

fn list(folder: &std::path::Path, package: &ModulePackage) -> Option<Arc<Folder>> {
    let (names, mut listing) = (walk::files_in(folder)?, Listing::new());
    for name in &names {
        let (Some((stem, extension)), Some(language)) = (
            name.rsplit_once('.'),
            Language::of_path(name.as_ref(), &package.compilers),
        ) else {
            continue;
        };
        let of_stage = stem
            .rsplit_once('.')
            .filter(|it| stage_of_extension(it.1).is_some());
        let rank = match (language.is_source(), of_stage) {
            // A file such as `sky.frag` is a shader, and shares its name with the other stages.
            _ if stage_of_extension(extension).is_some() => continue,
            _ if language.is_hlsl_or_slang() => Rank::HlslOrSlang,
            (true, None) if extension.eq_ignore_ascii_case("wesl") => Rank::Wesl,
            (true, None) => Rank::Source,
            (true, Some(_)) => Rank::SourceOfStage,
            (false, None) => Rank::Binary,
            (false, Some(_)) => Rank::BinaryOfStage,
        };
        listing
            .entry(of_stage.map_or(stem, |it| it.0).into())
            .or_default()
            .push((rank, name.clone(), language));
    }
    Some(Arc::new(Folder {
        names,
        modules: listing,
    }))
}

impl ModuleFolders {
    /// `segments` is not empty.
    pub(crate) fn find(
        &self,
        package: &Arc<ModulePackage>,
        segments: &[String],
        names: &FileNames,
    ) -> Result<ModuleFile> {
        let (folders, stem) = segments.split_at(segments.len() - 1);
        let folder = paths::join(&package.root.path, &folders.join("/"));
        let listing = self
            .0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .entry(folder.clone())
            .or_insert_with(|| list(&folder, package))
            .clone();
        let shown = |name: &str| paths::shown(&names.name(&folder.join(name)));
        let refuse = |cause: &str| {
            Diagnostic::new(
                ErrorKind::Compile,
                format!("{cause} `{}::{}`", package.name, segments.join("::")),
            )
        };
        let files = listing
            .as_ref()
            .and_then(|it| it.modules.get(&stem[0]))
            .map_or(&[][..], Vec::as_slice);
        let best = files.iter().map(|it| it.0).min();
        match Vec::from_iter(files.iter().filter(|it| Some(it.0) == best))[..] {
            [(_, name, language)] => Ok(ModuleFile {
                package: package.clone(),
                segments: segments.into(),
                path: folder.join(name),
                name: shown(name),
                language: language.clone(),
            }),
            [first, second, ..] => Err(refuse("two files are the module")
                .note(format!(
                    "they are {} and {}",
                    shown(&first.1),
                    shown(&second.1)
                ))
                .help("rename one")
                .into()),
            [] => {
                let missing = refuse("there is no module").note(format!(
                    "looked for {} with a shader's extension, such as .wesl, .glsl, .slang or .spv",
                    shown(&stem[0])
                ));
                Err(match &listing {
                    Some(listing) => {
                        missing.suggest(&stem[0], listing.modules.keys().map(String::as_str))
                    }
                    None => super::discover::suggest_folder(missing, &folder),
                }
                .into())
            }
        }
    }

    /// A new file in any of them may be a module that was missing, or hide one.
    pub(crate) fn note(&self, consulted: &mut Consulted) {
        for (folder, listing) in self.0.lock().unwrap_or_else(PoisonError::into_inner).iter() {
            consulted.note_files_in(folder, listing.as_ref().map(|it| &*it.names));
        }
    }
}
