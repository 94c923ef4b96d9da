//! Keeps the inputs of each step until the next build, so that the log can say why a step runs again.

use std::sync::{Mutex, OnceLock};

use super::recorder::Input;
use crate::base::{Map, RecordReader, RecordWriter, lock};
use crate::host::{Miss, OutDir, files};

pub(super) struct History<'a> {
    out: &'a OutDir,
    /// The inputs of the last good build by the titles of its steps, which variants have in common.
    earlier: OnceLock<Map<String, Vec<Vec<Input>>>>,
    now: Mutex<RecordWriter>,
}

impl<'a> History<'a> {
    pub fn new(out: &'a OutDir) -> Self {
        Self {
            out,
            earlier: OnceLock::new(),
            now: Mutex::default(),
        }
    }

    pub fn add(&self, (verb, object): (&str, &str), inputs: &[Input]) {
        let mut now = lock(&self.now);
        now.bytes(format!("{verb} {object}"))
            .list(inputs, RecordWriter::value);
    }

    /// A line for the log that says why a step had to run.
    pub fn explain(&self, (verb, object): (&str, &str), inputs: &[Input], miss: Miss) -> String {
        let title = format!("{verb} {object}");
        let variants = self.earlier.get_or_init(|| self.load()).get(&title);
        let differences = variants
            .into_iter()
            .flatten()
            .map(|before| differences(before, inputs));
        let reason = match differences.min_by_key(Vec::len) {
            _ if miss == Miss::Damaged => "its cache entry is damaged".into(),
            None => "first build".into(),
            Some(differences) if differences.is_empty() => "not in the cache".into(),
            Some(differences) => differences.join(", "),
        };
        format!("{title}: {reason}")
    }

    fn load(&self) -> Map<String, Vec<Vec<Input>>> {
        let bytes = files::read(&self.out.state().join("history")).unwrap_or_default();
        let (mut reader, mut earlier) = (RecordReader(&bytes), Map::<_, Vec<_>>::new());
        while let Some((title, inputs)) = reader.value() {
            earlier.entry(title).or_default().push(inputs);
        }
        earlier
    }

    /// A failure here costs only the wording of a later log.
    pub fn save(&self) {
        let _ = files::write(&self.out.state().join("history"), &lock(&self.now).0);
    }
}

fn differences(before: &[Input], now: &[Input]) -> Vec<String> {
    let present = |inputs: &[Input]| {
        Vec::from_iter(
            inputs
                .iter()
                .filter_map(|it| Some((it.name.clone(), it.digest?))),
        )
    };
    let (before, now) = (present(before), present(now));
    let [old, new] = [&before, &now].map(|it| Map::from_iter(it.clone()));
    let changed = now.iter().filter_map(|(name, _)| match old.get(name) {
        None => Some(format!("{name} is new")),
        Some(digest) => (*digest != new[name]).then(|| format!("{name} changed")),
    });
    let gone = before.iter().filter(|(name, _)| !new.contains_key(name));
    let gone = gone.map(|(name, _)| format!("{name} is no longer used"));
    changed.chain(gone).collect()
}
