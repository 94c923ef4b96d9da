//! What a build has found on the machine, in a form that the next one can check without planning.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::cache::{Digest, digest_of};
use super::consulted::{Consulted, is_missing};
use super::walk::{self, Walker};
use super::{paths, program};
use crate::base::stored;

/// A question whose answer shapes a build.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Probe {
    /// The contents of a file that Cargo is told of.
    File,
    /// The contents of a file that only Cargo reads.
    Configuration,
    /// The fingerprint of a program that may run.
    Program,
    /// Which file running a path would start.
    Executable,
    /// The real path of a folder.
    Folder,
}

stored! {
    enum Probe { 0 => File, 1 => Configuration, 2 => Program, 3 => Executable, 4 => Folder }
}

/// A probe of a path, with the digest of its answer; `None` if nothing was there.
#[derive(Debug)]
pub(crate) struct Fact {
    pub probe: Probe,
    pub path: PathBuf,
    pub answer: Option<Digest>,
}

/// The names in a folder.
#[derive(Debug)]
pub(crate) struct Listing {
    pub folder: PathBuf,
    /// How far a [`Walker`] went; `None` for [`walk::files_in`].
    pub depth: Option<usize>,
    pub names: Vec<String>,
}

/// `None` if there is no plain file.
pub(crate) fn hash_file(path: &Path, buffer: &mut Vec<u8>) -> io::Result<Option<Digest>> {
    let found = match fs::metadata(path) {
        Ok(found) if found.is_file() => found,
        Err(cause) if !is_missing(&cause) => return Err(cause),
        _ => return Ok(None),
    };
    // One call reads it all. One byte more than is expected shows a file that has grown since.
    let length = usize::try_from(found.len()).map_err(io::Error::other)?;
    if buffer.len() <= length {
        *buffer = vec![0; 2 * length + 1];
    }
    let mut file = File::open(path)?;
    if file.read(buffer)? == length {
        return Ok(Some(blake3::hash(&buffer[..length])));
    }
    Ok(Some(blake3::hash(&fs::read(path)?)))
}

impl Probe {
    /// The present answer, which `consulted` learns of as it would in a build. An error matches no fact.
    pub(crate) fn ask(
        self,
        path: &Path,
        consulted: &mut Consulted,
        buffer: &mut Vec<u8>,
    ) -> Result<Option<Digest>, ()> {
        Ok(match self {
            Self::File | Self::Configuration => {
                let hash = hash_file(path, buffer).map_err(drop)?;
                if self == Self::File {
                    consulted.note(path.into(), hash.is_some());
                }
                hash
            }
            Self::Program => {
                consulted.files.push(path.into());
                Some(program::fingerprint(path).map_err(drop)?)
            }
            Self::Executable => consulted.search.at(path).map(digest_of),
            Self::Folder => paths::canonical(path)
                .ok()
                .filter(|it| it.is_dir())
                .map(digest_of),
        })
    }
}

impl Listing {
    /// As the folder is now. `consulted` learns of it as it would in a build.
    pub(crate) fn again(
        folder: &Path,
        depth: Option<usize>,
        walker: &mut Walker,
        consulted: &mut Consulted,
    ) -> Option<Self> {
        match depth {
            Some(depth) => drop(walker.list(folder, depth, consulted).ok()?),
            None => consulted.note_files_in(folder, walk::files_in(folder).as_deref()),
        }
        consulted.listings.pop()
    }
}
