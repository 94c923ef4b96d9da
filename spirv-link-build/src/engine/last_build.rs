//! The no-change check. A good build leaves its observations, and while they all still hold, the
//! next build has nothing to do: it neither parses the manifest nor attempts a step.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::runner::Engine;
use crate::base::{RecordReader, RecordWriter, Set, Stored, lock};
use crate::host::recheck::observe_again;
use crate::host::{Aspect, Cache, Digest, Observations, OutDir, digest_of};

/// The cache entries behind a build are marked as used at most this often, which takes a call for each.
const REFRESH: Duration = Duration::from_secs(60);

/// Where the last build's observations lie, and the settings under which they count.
pub(crate) struct LastBuild {
    /// It holds this machine's paths, so it is the only entry of a cache in the output folder.
    home: Cache,
    settings: Digest,
}

impl LastBuild {
    pub fn new(out: &OutDir, settings: Digest) -> Self {
        let home = Cache::new(&out.state().join("last-build"), None, 0);
        Self { home, settings }
    }

    /// Ends a good build. [`Self::check`] gives `result` back while nothing changes, and lets the
    /// caller judge changes to the files in `unused`.
    pub fn store(&self, engine: &Engine, unused: &HashSet<PathBuf>, result: &impl Stored) {
        engine.history.save();
        let Some(entries) = &*lock(&engine.entries) else {
            return;
        };
        let (all, mut seen) = (engine.observed.all(), HashSet::new());
        let repeatable = all.iter().filter(|it| it.aspect != Aspect::ListedFolder);
        // A file is seldom observed twice, while a variable or a folder often is.
        let observations =
            Vec::from_iter(repeatable.filter(|&it| {
                matches!(it.aspect, Aspect::File | Aspect::Output) || seen.insert(it)
            }));
        let entries =
            Vec::from_iter(Set::from_iter(entries.iter().map(|it| *it.as_bytes()))).concat();
        let (entries_key, mut out) = (blake3::hash(&entries), RecordWriter::default());
        engine.cache.store(entries_key, &entries);
        out.value(&self.settings).value(&entries_key);
        out.list(&observations, |out, it| {
            let is_unused = !unused.is_empty() && unused.contains(Path::new(&it.path));
            out.value(&it.aspect).bytes(it.path.as_encoded_bytes());
            out.value(&it.digest).value(&is_unused)
        });
        out.value(result);
        self.home.store(digest_of(()), &out.0);
    }

    /// Returns the last build's result with today's observations, if those are still the same. An
    /// unused file may have changed, as long as `is_still_unused` says so of it.
    pub fn check<T: Stored>(
        &self,
        cache: &Cache,
        out: &OutDir,
        is_still_unused: &dyn Fn(&Path) -> bool,
    ) -> Option<(T, Observations)> {
        let entry = self.home.peek(digest_of(())).ok()?;
        let (mut reader, observed, mut buffer) =
            (RecordReader(&entry), Observations::default(), Vec::new());
        (reader.value::<Digest>()? == self.settings).then_some(())?;
        // The list of the build's entries lies among them, so removing the cache builds everything again.
        let entries_key = reader.value()?;
        let entries = cache.peek(entries_key).ok()?;
        for _ in 0..reader.number()? {
            let (aspect, path) = (reader.value()?, Path::new(reader.text()?));
            let (before, is_unused) = (reader.value::<Option<Digest>>()?, reader.value::<bool>()?);
            let now = observe_again(aspect, path, out, &observed, &mut buffer)?;
            (now == before || is_unused && is_still_unused(path)).then_some(())?;
        }
        let result = reader.value()?;
        if cache.idle(entries_key)? > REFRESH {
            let keys = entries.chunks(blake3::OUT_LEN).flat_map(Digest::from_slice);
            keys.chain([entries_key]).for_each(|key| cache.touch(key));
        }
        Some((result, observed))
    }
}
