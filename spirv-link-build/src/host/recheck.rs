//! Repeats an observation of an earlier build.

use std::path::Path;

use super::cache::Digest;
use super::observations::{Observations, Probe};
use super::out_dir::OutDir;
use super::{files, toolchain, walk};

/// Makes the observation again and adds it to `observed`. Returns the digest of what is there now,
/// or `None` if that cannot be told. `buffer` is scratch space for reading files.
pub(crate) fn observe_again(
    probe: Probe,
    path: &Path,
    out: &OutDir,
    observed: &Observations,
    buffer: &mut Vec<u8>,
) -> Option<Option<Digest>> {
    match probe {
        Probe::File | Probe::CargoConfig | Probe::Output => {
            let digest = files::hash(path, buffer).ok()?;
            observed.note(probe, path, digest);
            return Some(digest);
        }
        Probe::Listing(depth, extensions) => {
            walk::list(path, depth, &extensions, out, observed).ok()?;
        }
        Probe::ListedFolder => return None,
        Probe::RealPath => drop(observed.real_path(path)),
        Probe::Executable => drop(observed.executable_at(path)),
        Probe::Program => drop(toolchain::fingerprint(path, observed).ok()?),
        Probe::Version(flag) => drop(toolchain::version(path, &flag, observed)),
        Probe::Variable => drop(observed.variable(path.to_str()?)),
    }
    Some(observed.all().last()?.digest)
}
