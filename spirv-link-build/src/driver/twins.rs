//! Lets permutations share the compilation of a file that reads none of the defines they differ in.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::compiling::{CompileResult, Objects};
use super::imports::{Asker, Inquiry, Need};
use crate::base::{decode, mentions};
use crate::host::cache::{Digest, digest_of};
use crate::host::consulted::read_file;
use crate::project::discover::{ActionId, CompileAction};

type Attempt = Result<CompileResult, Vec<Need>>;

type Shared<T> = Arc<Mutex<T>>;

/// By all that the compilations of a file have in common.
#[derive(Default)]
pub(super) struct Twins(Mutex<HashMap<Digest, Shared<Siblings>>>);

/// The compilations of one file for the permutations of a table.
#[derive(Default)]
struct Siblings {
    /// Each set of axes that one of them has read. A condition can hide a header, and its reads.
    readings: Vec<Vec<String>>,
    /// By a reading and its values. Their imports may still differ.
    results: HashMap<Digest, Vec<CompileResult>>,
    /// Held while compiling, by the values of all readings, so that a twin waits for the result.
    turns: HashMap<Digest, Shared<()>>,
    /// By a reading and its values: the one that waits for the compiler on behalf of all.
    queued: HashMap<Digest, ActionId>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn values<'a>(action: &CompileAction, reading: impl IntoIterator<Item = &'a String>) -> Digest {
    let defines = &action.settings.defines;
    let value = |name| {
        defines
            .binary_search_by_key(&name, |it| &it.0)
            .ok()
            .map(|at| &defines[at])
    };
    digest_of(Vec::from_iter(reading.into_iter().map(value)))
}

impl Objects<'_> {
    /// The result of an earlier compilation that read the same, or else of a new one.
    pub(super) fn compile_once(&self, id: ActionId) -> Attempt {
        let action = &self.actions[id.0];
        if action.settings.axes.is_empty() {
            return self.run_compiler(id);
        }
        let key = digest_of((
            &action.source.path,
            &action.options,
            action.settings.digest_without_axes(),
        ));
        let siblings = lock(&self.twins.0).entry(key).or_default().clone();
        let mut known = lock(&siblings);
        if known.readings.is_empty() {
            // Until one has been compiled, nothing tells which are twins.
            let result = self.run_compiler(id);
            known.add(id, action, self.reading(action, &result), &result);
            return result;
        }
        let all = values(action, known.readings.iter().flatten());
        let turn = known.turns.entry(all).or_default().clone();
        drop(known);

        let _turn = lock(&turn);
        if let Some(twin) = self.find_twin(id, &lock(&siblings))? {
            return Ok(twin);
        }
        let result = self.run_compiler(id);
        let reading = self.reading(action, &result);
        lock(&siblings).add(id, action, reading, &result);
        result
    }

    fn find_twin(
        &self,
        id: ActionId,
        siblings: &Siblings,
    ) -> Result<Option<CompileResult>, Vec<Need>> {
        let action = &self.actions[id.0];
        let alike = siblings
            .readings
            .iter()
            .filter_map(|it| siblings.results.get(&values(action, it)));
        let is_imported = self.imported.contains(&id);
        for twin in alike
            .flatten()
            .filter(|it| !is_imported || it.can_be_imported(&action.language))
        {
            let asker = Asker::new(self, id);
            twin.answers().iter().for_each(|it| asker.repeat(&it.0));
            let inquiry = asker.finish();
            if !inquiry.needs.is_empty() {
                return Err(inquiry.needs);
            }
            if inquiry.answers == twin.answers() {
                return Ok(Some(twin.copy_with(inquiry)));
            }
        }
        let queued = siblings
            .readings
            .iter()
            .filter_map(|it| siblings.queued.get(&values(action, it)));
        match Vec::from_iter(queued.filter(|it| !self.results.contains_key(it)))[..] {
            ref all @ [&first, ..] if !all.contains(&&id) => Err(vec![Need::Twin(first)]),
            _ => Ok(None),
        }
    }

    /// The axes that a compilation may have read: those that its texts mention. `##` can spell any.
    fn reading(&self, action: &CompileAction, attempt: &Attempt) -> Option<Vec<String>> {
        let headers = match attempt.as_ref().map_err(Vec::as_slice) {
            Ok(result) => result.exact_headers(),
            Err([Need::Compiler(headers)]) => headers.as_deref(),
            Err(_) => return None,
        };
        let settings = &action.settings;
        let texts = || {
            let values = settings.defines.iter().map(|it| format!("{} ", it.1));
            let mut texts = vec![decode(&action.source.bytes).into_owned(), values.collect()];
            for header in headers?.iter().filter(|it| it.hash.is_some()) {
                let bytes = read_file(&self.names.path(&header.name)).ok()?;
                (Some(blake3::hash(&bytes)) == header.hash).then_some(())?;
                texts.push(decode(&bytes).into_owned());
            }
            // A line may also be continued within a name.
            texts.extend(
                texts
                    .clone()
                    .iter()
                    .filter(|it| it.contains('\\'))
                    .map(|it| it.replace('\r', "").replace("\\\n", "")),
            );
            (!texts.iter().any(|it| it.contains("##"))).then_some(texts)
        };
        let texts = texts();
        let is_read = |name: &&String| {
            texts
                .as_ref()
                .is_none_or(|all| all.iter().any(|it| mentions(it, name)))
        };
        Some(settings.axes.iter().filter(is_read).cloned().collect())
    }
}

impl Siblings {
    fn add(
        &mut self,
        id: ActionId,
        action: &CompileAction,
        reading: Option<Vec<String>>,
        attempt: &Attempt,
    ) {
        let Some(reading) = reading else {
            return;
        };
        let key = values(action, &reading);
        match attempt {
            Ok(result) => {
                let mut inquiry = Inquiry::default();
                inquiry.answers = result.answers().into();
                self.results
                    .entry(key)
                    .or_default()
                    .push(result.copy_with(inquiry));
            }
            Err(_) => drop(self.queued.entry(key).or_insert(id)),
        }
        if !self.readings.contains(&reading) {
            self.readings.push(reading);
        }
    }
}
