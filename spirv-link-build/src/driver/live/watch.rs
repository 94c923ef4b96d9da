//! Builds again whenever a shader changes.
//!
//! It polls the files that the last build looked at. Unlike the system's notifications, that works
//! for files that do not exist yet, through links, and on network and container mounts.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use crate::base::{Diagnostic, Error, Map, OutputForm, Result, decode};
use crate::driver::builder::Builder;
use crate::driver::expected::Expectations;
use crate::driver::report::{Contents, Report};
use crate::driver::setup::Purpose;
use crate::host::{Aspect, Digest, Observations, WatchList, changes, digest_of, files};
use crate::module::words_of;

/// The least time between two looks at the files. A large project waits longer, so that looking stays cheap.
const POLL: Duration = Duration::from_millis(10);
/// An editor saves in several steps, so a build counts only if the files have rested this long.
const SETTLE: Duration = Duration::from_millis(15);

/// Rebuilds on a thread of its own until it is dropped. Made by [`Builder::watch`].
///
/// As an iterator it waits for each [`Update`] in turn.
#[derive(Debug)]
pub struct Watcher {
    updates: Receiver<Result<Update>>,
    /// Dropped to stop the thread.
    running: Option<Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

/// A successful build. The first of a [`Watcher`] has every output in `changed`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Update {
    /// The outputs that are new, or differ from the last update.
    pub changed: Vec<Change>,
    /// The names of the outputs that no longer exist.
    pub removed: Vec<String>,
    /// The whole build.
    pub report: Report,
}

/// An output with new contents.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Change {
    /// The output's name.
    pub name: String,
    /// The module, as its `.spv` file now holds it; empty if it has none.
    pub words: Vec<u32>,
    /// What its `.wgsl` file now holds, if it has one.
    pub wgsl: Option<String>,
    /// Whether the `shaders.rs` of the watcher's first build no longer fits the module.
    pub interface_changed: bool,
    /// If so, this says what has changed.
    pub interface_change: Option<String>,
}

impl Builder {
    /// Builds now, and again on every change, in the background.
    ///
    /// Files are replaced atomically. After an error the last good ones stay, and watching goes on.
    ///
    /// # Errors
    ///
    /// Fails if no thread can be started. Errors in shaders come as updates.
    pub fn watch(&self) -> Result<Watcher, Error> {
        self.serve_if_asked();
        self.watch_for(Purpose::Watch)
    }

    pub(super) fn watch_for(&self, purpose: Purpose) -> Result<Watcher> {
        let (running, stopped) = mpsc::channel();
        let (sender, updates) = mpsc::channel();
        let builder = self.clone();
        let thread = thread::Builder::new().name("spirv-link-watch".into());
        let thread =
            thread.spawn(move || watch(&builder, &purpose, &sender, &stopped).unwrap_or(()));
        let thread = thread.map_err(|cause| Diagnostic::io("start", "a thread".as_ref(), cause))?;
        Ok(Watcher {
            updates,
            running: Some(running),
            thread: Some(thread),
        })
    }
}

impl Watcher {
    /// The next update or error, if there is one. This never blocks, so call it every frame.
    pub fn poll(&self) -> Option<Result<Update, Error>> {
        self.updates.try_recv().ok()
    }

    /// Works like [`poll`](Self::poll), but waits up to `timeout`.
    pub fn wait(&self, timeout: Duration) -> Option<Result<Update, Error>> {
        self.updates.recv_timeout(timeout).ok()
    }
}

impl Iterator for Watcher {
    type Item = Result<Update, Error>;

    /// Returns `None` only if a pass panicked.
    fn next(&mut self) -> Option<Self::Item> {
        self.updates.recv().ok()
    }
}

impl Drop for Watcher {
    /// Waits for a build that is under way, so that nothing is written afterwards.
    fn drop(&mut self) {
        self.running = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

/// Runs until the [`Watcher`] is dropped.
fn watch(
    builder: &Builder,
    purpose: &Purpose,
    sender: &Sender<Result<Update>>,
    stopped: &Receiver<()>,
) -> Option<()> {
    let sleep = |time| (stopped.recv_timeout(time) == Err(RecvTimeoutError::Timeout)).then_some(());
    let mut reported = Reported::default();
    let (mut before, mut has_rested) = (States::new(), true);
    loop {
        let (observed, started) = (Observations::default(), Instant::now());
        let result = builder.run_observing(purpose.clone(), &observed);
        let watched = WatchList::of(&observed);
        let outputs = accept_outputs(&observed, &mut before);
        let paths = [
            watched.files,
            watched.absent,
            watched.folders,
            watched.absent_programs,
            outputs,
        ]
        .concat();
        let look = || States::from_iter(paths.iter().map(|it| state(it)));
        if !has_rested {
            sleep(SETTLE.saturating_sub(started.elapsed()))?;
        }
        let started = Instant::now();
        let mut now = look();
        let pause = (started.elapsed() * 50).clamp(POLL, 20 * POLL);
        let has_changed = |(path, it)| before.get(path).is_some_and(|old| old != it);
        let was_half_saved = !has_rested && now.iter().any(has_changed);
        if !was_half_saved && let Some(news) = reported.news(result) {
            sender.send(news).ok()?;
        }
        // Only a look from before the build shows that it saw a file's last state. So a file that
        // is read for the first time costs one more build, which finds nothing to do.
        while now.iter().all(|(path, it)| before.get(path) == Some(it)) {
            sleep(pause)?;
            now = look();
        }
        // A build for live reload writes no outputs, so it starts without waiting for the files to rest.
        // Its result is discarded above if the editor was still saving.
        has_rested = was_half_saved || !matches!(purpose, Purpose::Serve(_));
        // A file that never rests must not hold up the rest for ever.
        for _ in (0..30).take_while(|_| has_rested) {
            sleep(SETTLE)?;
            before = std::mem::replace(&mut now, look());
            if before == now {
                break;
            }
        }
        before = now;
    }
}

type States = Map<OsString, changes::State>;

fn state(path: &Path) -> (OsString, changes::State) {
    (path.into(), changes::state(path))
}

/// Notes the state of each output that holds what the build has just written, since that change is
/// no reason for another build. Returns the paths of all outputs.
fn accept_outputs(observed: &Observations, accepted: &mut States) -> Vec<PathBuf> {
    let (all, mut buffer, mut paths) = (observed.all(), Vec::new(), Vec::new());
    for output in all.iter().filter(|it| it.aspect == Aspect::Output) {
        let path = PathBuf::from(&output.path);
        let (name, now) = state(&path);
        if accepted.get(&name) != Some(&now)
            && let Ok(Some(contents)) = files::hash(&path, &mut buffer)
            && output.digest.is_none_or(|it| it == contents)
        {
            accepted.insert(name, now);
        }
        paths.push(path);
    }
    paths
}

/// What the watcher's owner knows so far.
#[derive(Default)]
struct Reported {
    /// What an application expects of each output of the first good build.
    first: Option<Map<String, Expectations>>,
    /// Each output's contents, and the digest of its reflection, in the last good build.
    last: Map<String, (Contents, Digest)>,
    error: Option<Error>,
}

impl Reported {
    /// Returns `None` if the build has nothing new to say.
    fn news(&mut self, result: Result<Report>) -> Option<Result<Update>> {
        let is_due = self.first.is_none() || self.error.is_some();
        match result.and_then(|report| self.update(report)) {
            Ok(update) => {
                self.error = None;
                let is_news = !update.changed.is_empty() || !update.removed.is_empty();
                (is_due || is_news || update.report.stats.compiled > 0).then_some(Ok(update))
            }
            Err(error) if self.error.as_ref() == Some(&error) => None,
            Err(error) => Some(Err(self.error.insert(error).clone())),
        }
    }

    fn update(&mut self, report: Report) -> Result<Update> {
        let (is_first, mut changed, mut now) = (self.first.is_none(), Vec::new(), Map::new());
        let first = self.first.get_or_insert_default();
        for output in &report.outputs {
            let Some((product, target)) = &output.product.0 else {
                continue;
            };
            let state = (
                output.contents.clone(),
                digest_of((&product.reflection_json, &product.codegen_record)),
            );
            if self.last.get(&output.name) != Some(&state) {
                let new = Expectations::of(product, *target)?;
                if is_first {
                    first.insert(output.name.clone(), new.clone());
                }
                let misfit = first
                    .get(&output.name)
                    .map_or(Some("it is new".into()), |old| old.misfit(&new));
                changed.push(Change {
                    name: output.name.clone(),
                    words: product
                        .forms
                        .get(&OutputForm::Spirv)
                        .map_or(Vec::new(), |it| words_of(it)),
                    wgsl: product
                        .forms
                        .get(&OutputForm::Wgsl)
                        .map(|it| decode(it).into()),
                    interface_changed: misfit.is_some(),
                    interface_change: misfit,
                });
            }
            now.insert(output.name.clone(), state);
        }
        let before = std::mem::replace(&mut self.last, now);
        let removed = before.into_keys().filter(|it| !self.last.contains_key(it));
        Ok(Update {
            changed,
            removed: removed.collect(),
            report,
        })
    }
}
