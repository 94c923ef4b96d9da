//! Remembers what each result was made of, so that the log can say why it is made again.

use std::sync::{Mutex, OnceLock};

use super::{Console, OutDir};
use crate::base::{Map, RecordReader, RecordWriter, Sort};
use crate::host::cache::{Digest, Miss, key_of};
use crate::host::files;

/// The things that one result depends on, each as the log calls it.
pub(super) struct Prerequisites(Vec<(String, Digest)>);

impl Prerequisites {
    pub(super) fn new() -> Self {
        Self(vec![("spirv-link-build".into(), key_of("", ()))])
    }

    /// `None` is a missing file.
    pub(super) fn add(&mut self, what: &str, digest: Option<Digest>) {
        self.0.extend(digest.map(|digest| (what.into(), digest)));
    }

    fn differences(&self, before: &Self) -> Vec<String> {
        let [now, then] = [self, before].map(|it| Map::<_, _>::from_iter(it.0.clone()));
        let changed = self.0.iter().filter_map(|(what, _)| match then.get(what) {
            None => Some(format!("{what} is new")),
            Some(old) => (*old != now[what]).then(|| format!("{what} changed")),
        });
        let gone = before.0.iter().filter(|(what, _)| !now.contains_key(what));
        let gone = gone.map(|(what, _)| format!("{what} is no longer used"));
        changed.chain(gone).collect()
    }
}

pub(super) struct History<'a> {
    out: &'a OutDir,
    /// Read only if there is something to explain. A file has an entry for each of its variants.
    earlier: OnceLock<Map<String, Vec<Prerequisites>>>,
    now: Mutex<Vec<(String, Prerequisites)>>,
}

impl<'a> History<'a> {
    pub(super) fn new(out: &'a OutDir) -> Self {
        Self {
            out,
            earlier: OnceLock::new(),
            now: Mutex::default(),
        }
    }

    /// Notes a result for the next build, and logs why the cache did not have it.
    pub(super) fn record(
        &self,
        console: &Console,
        verb: &str,
        name: &str,
        deps: Prerequisites,
        miss: Option<Miss>,
    ) {
        let subject = format!("{verb} {name}");
        if let Some(miss) = miss {
            console.log(|| format!("{subject}: {}", self.reason(&subject, &deps, miss)));
        }
        if let Ok(mut now) = self.now.lock() {
            now.push((subject, deps));
        }
    }

    fn reason(&self, subject: &str, deps: &Prerequisites, miss: Miss) -> String {
        let earlier = self.earlier.get_or_init(|| self.load().unwrap_or_default());
        let variants = earlier.get(subject).into_iter().flatten();
        let differences = variants.map(|before| deps.differences(before));
        match differences.min_by_key(Vec::len) {
            _ if miss == Miss::Damaged => "its cache entry is damaged".into(),
            None => "first build".into(),
            Some(differences) if differences.is_empty() => "not in the cache".into(),
            Some(differences) => differences.join(", "),
        }
    }

    fn load(&self) -> Option<Map<String, Vec<Prerequisites>>> {
        let bytes = self.out.read(OutDir::HISTORY)?;
        let read = |it: &mut RecordReader| Some((it.text()?.to_owned(), it.digest()?));
        let results = RecordReader(&bytes).list(|it| Some((it.text()?, it.list(read)?)))?;
        let mut earlier: Map<String, Vec<Prerequisites>> = Map::new();
        for (subject, deps) in results {
            let variants = earlier.entry(subject.into()).or_default();
            variants.push(Prerequisites(deps));
        }
        Some(earlier)
    }

    /// A failure costs only the wording of a later log.
    pub(super) fn save(&self) {
        let Ok(mut now) = self.now.lock() else { return };
        now.order_by(|a, b| a.0.cmp(&b.0));
        let mut out = RecordWriter::default();
        out.list(&now, |out, (subject, deps)| {
            out.bytes(subject);
            out.list(&deps.0, |out, it| out.bytes(&it.0).digest(it.1))
        });
        let _ = files::write(&self.out.real().join(OutDir::HISTORY), &out.0);
    }
}
