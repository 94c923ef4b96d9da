//! Tells whether files have changed, without reading them.

use std::fs;
use std::path::Path;
use std::time::{Duration, SystemTime};

pub(crate) fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path).and_then(|found| found.modified()).ok()
}

pub(crate) fn is_modified_since(path: &Path, start: SystemTime) -> bool {
    // A time in the future comes from another clock, and not from an edit.
    let end = SystemTime::now() + Duration::from_secs(2);
    modified(path).is_some_and(|time| start < time && time < end)
}

/// A file's time, length and identity, or `None` if there is no such file.
#[cfg(feature = "watch")]
pub(crate) type State = Option<(Option<SystemTime>, u64, [i64; 3])>;

#[cfg(feature = "watch")]
pub(crate) fn state(path: &Path) -> State {
    let found = fs::metadata(path).ok()?;
    // These change also when a file is replaced by one with the same time.
    #[cfg(unix)]
    let identity = {
        use std::os::unix::fs::MetadataExt;
        [found.ino() as i64, found.ctime(), found.ctime_nsec()]
    };
    #[cfg(not(unix))]
    let identity = [0; 3];
    Some((found.modified().ok(), found.len(), identity))
}
