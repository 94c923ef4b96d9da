//! The paths and variables on which a build's result depends.

use std::path::{Path, PathBuf};

use super::observations::{Aspect, Observation, Observations};
use crate::base::Sort;

/// Each list is sorted and has no repeats, so a folder comes before those inside it.
#[derive(Default)]
pub(crate) struct WatchList {
    pub files: Vec<PathBuf>,
    /// The places where a new file or folder would change the result.
    pub absent: Vec<PathBuf>,
    /// The folders whose entries were listed.
    pub folders: Vec<PathBuf>,
    /// The places where a new program would be found. The folders above them are too busy to watch.
    pub absent_programs: Vec<PathBuf>,
    pub variables: Vec<PathBuf>,
    /// Whether the result also depends on files that are in none of these lists.
    pub is_incomplete: bool,
}

impl WatchList {
    pub fn of(observed: &Observations) -> Self {
        let mut watched = Self::default();
        for Observation {
            aspect,
            path,
            digest,
        } in observed.all().iter()
        {
            let path = Path::new(path);
            watched.is_incomplete |= *aspect == Aspect::UnknownInput;
            let list = match (aspect, digest) {
                (Aspect::File | Aspect::Program, Some(_)) => &mut watched.files,
                (Aspect::ListedFolder, Some(_)) => &mut watched.folders,
                (Aspect::File | Aspect::ListedFolder | Aspect::RealPath, None) => {
                    &mut watched.absent
                }
                (Aspect::Executable, None) if !path.exists() => &mut watched.absent_programs,
                (Aspect::Variable, _) => &mut watched.variables,
                _ => continue,
            };
            list.push(path.into());
        }
        for list in [
            &mut watched.files,
            &mut watched.absent,
            &mut watched.folders,
            &mut watched.absent_programs,
            &mut watched.variables,
        ] {
            list.order_by(|a, b| a.as_os_str().cmp(b.as_os_str()));
            list.dedup_by(|a, b| a.as_os_str() == b.as_os_str());
        }
        watched
    }

    /// Drops the inputs that lie in `folder`.
    pub fn forget(&mut self, folder: &Path) {
        let start = folder.as_os_str().as_encoded_bytes();
        // In an unoptimised build, comparing the bytes first saves most of the time.
        let is_inside = |path: &Path| {
            path.as_os_str().as_encoded_bytes().starts_with(start) && path.starts_with(folder)
        };
        for paths in [&mut self.files, &mut self.absent, &mut self.folders] {
            paths.retain(|path| !is_inside(path) || path.iter().any(|part| part == ".."));
        }
    }
}
