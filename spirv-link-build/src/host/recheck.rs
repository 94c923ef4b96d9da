//! Repeats an observation of an earlier build.

use std::path::Path;

use super::cache::Digest;
use super::observations::{Aspect, Observations};
use super::out_dir::OutDir;
use super::{files, toolchain, walk};

/// Makes the observation again and adds it to `observed`. Returns the digest of what is there now,
/// or `None` if that cannot be told. `buffer` is scratch space for reading files.
pub(crate) fn observe_again(
    aspect: Aspect,
    path: &Path,
    out: &OutDir,
    observed: &Observations,
    buffer: &mut Vec<u8>,
) -> Option<Option<Digest>> {
    match aspect {
        Aspect::File | Aspect::CargoConfig | Aspect::Output => {
            let digest = files::hash(path, buffer).ok()?;
            observed.note(aspect, path, digest);
            return Some(digest);
        }
        Aspect::Listing(depth, extensions) => {
            walk::list(path, depth, &extensions, out, observed).ok()?;
        }
        Aspect::ListedFolder | Aspect::UnknownInput => return None,
        Aspect::RealPath => drop(observed.real_path(path)),
        Aspect::Executable => drop(observed.executable_at(path)),
        Aspect::Program => drop(toolchain::fingerprint(path, observed).ok()?),
        Aspect::Version(flag) => drop(toolchain::version(path, &flag, observed)),
        Aspect::Variable => drop(observed.variable(path.to_str()?)),
    }
    Some(observed.all().last()?.digest)
}
