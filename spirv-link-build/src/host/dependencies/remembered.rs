//! Keeps Cargo's answers in the cache, since asking Cargo costs more than the rest of a small edit.

use std::path::{Path, PathBuf};

use super::{CrateLocation, environment};
use crate::base::{Map, Result, Stored, stored};
use crate::host::cache::{Cache, Digest, digest_of};
use crate::host::files;
use crate::host::observations::{Aspect, Observations};

/// Where a crate is, and the files that Cargo's answer depends on.
struct Answer {
    name: String,
    folder: PathBuf,
    /// The hash of each file, and whether a change of it has to start a build.
    files: Map<PathBuf, (Option<Digest>, bool)>,
}

stored! { struct Answer { name, folder, files } }

/// Returns what `ask` returned for `question` before, unless a file that it observed has changed.
pub(super) fn remembered(
    cache: &Cache,
    question: impl std::hash::Hash,
    observed: &Observations,
    ask: impl FnOnce(&Observations) -> Result<Option<CrateLocation>>,
) -> Result<Option<CrateLocation>> {
    let key = digest_of(("the folder of a crate", environment(), question));
    let known = cache.load(key).ok().and_then(|it| Answer::from_record(&it));
    if let Some(Answer {
        name,
        folder,
        files,
    }) = known.filter(Answer::still_holds)
    {
        for (path, (digest, is_watched)) in files {
            observed.note(
                if is_watched {
                    Aspect::File
                } else {
                    Aspect::CargoConfig
                },
                &path,
                digest,
            );
        }
        return Ok(Some(CrateLocation {
            name,
            folder,
            exported: Vec::new(),
        }));
    }
    let own = Observations::default();
    let found = ask(&own);
    if let Ok(Some(CrateLocation { name, folder, .. })) = found.clone() {
        let mut files = Map::new();
        for it in own.all().iter() {
            files
                .entry(it.path.clone().into())
                .or_insert((it.digest, false))
                .1 |= it.aspect == Aspect::File;
        }
        cache.store(
            key,
            &Answer {
                name,
                folder,
                files,
            }
            .to_record(),
        );
    }
    observed.append(own);
    found
}

impl Answer {
    fn still_holds(&self) -> bool {
        let is_same = |path: &Path, digest| files::hash(path, &mut Vec::new()).ok() == Some(digest);
        self.folder.join("Cargo.toml").is_file()
            && self.files.iter().all(|(path, it)| is_same(path, it.0))
    }
}
