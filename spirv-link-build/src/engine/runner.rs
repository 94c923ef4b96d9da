//! Attempts steps: from the cache if it can, and otherwise once for all that have the same inputs.

use std::collections::{HashMap, HashSet};
use std::sync::Mutex;

use super::history::History;
use super::recorder::{Files, Input, KnownFiles, Recorder, Source};
use super::step::{Attempt, Outcome, Step};
use super::store::{Entry, add_to_index};
use crate::base::{Stored, lock};
use crate::host::{
    Aspect, Cache, Console, Digest, FileNames, Jobs, Miss, Observations, OutDir, digest_of,
};

type AttemptAt<S> = Attempt<<S as Step>::Output, <S as Step>::Need>;

/// Runs the steps of one build.
pub(crate) struct Engine<'a> {
    pub(super) cache: &'a Cache,
    pub(super) observed: &'a Observations,
    jobs: &'a Jobs,
    console: &'a Console,
    /// If this is false, every step runs by itself.
    pub reuses_results: bool,
    known_files: KnownFiles,
    pub(super) history: History<'a>,
    /// The cache entries that hold the results so far, or `None` once a step had unknown inputs.
    pub(super) entries: Mutex<Option<Vec<Digest>>>,
    /// The discovered files that have been added to `observed`.
    noted: Mutex<HashSet<(String, Option<Digest>)>>,
}

/// A step with the inputs that it has declared.
struct Declared<'a, S> {
    step: &'a S,
    recorder: Recorder<'a>,
    /// A digest of the inputs that are known before it runs. Steps with the same digest may be able to share a result.
    group: Digest,
    index_key: Digest,
}

/// What a step finds when it compares its inputs with those of a finished one.
enum Comparison<S: Step> {
    Settled(AttemptAt<S>),
    /// The key of the inputs up to the first that differs.
    Differs(Digest),
}

impl<'a> Engine<'a> {
    pub fn new(
        cache: &'a Cache,
        out: &'a OutDir,
        observed: &'a Observations,
        jobs: &'a Jobs,
        console: &'a Console,
    ) -> Self {
        Self {
            cache,
            observed,
            jobs,
            console,
            reuses_results: true,
            known_files: KnownFiles::default(),
            history: History::new(out),
            entries: Mutex::new(Some(Vec::new())),
            noted: Mutex::default(),
        }
    }

    /// Attempts each step once, in parallel. `names` leads from the names of files to their paths.
    pub fn attempt<S: Step>(&self, steps: &[S], names: &FileNames) -> Vec<AttemptAt<S>> {
        let files = &Files {
            names,
            observed: self.observed,
            known: &self.known_files,
        };
        let looked_up = self.jobs.map(steps, |step| {
            let mut declared = Declared::new(step, files);
            let found = self.look_up(&mut declared);
            (declared, found)
        });
        let (declared, mut attempts): (Vec<_>, Vec<_>) = looked_up.into_iter().unzip();

        self.run_misses(&declared, &mut attempts);
        let attempts = Vec::from_iter(attempts.into_iter().flatten());
        for (step, attempt) in steps.iter().zip(&attempts) {
            if !matches!(attempt.outcome, Outcome::Waiting(_)) {
                self.note_inputs(step.title(), &attempt.inputs, names);
            }
        }
        attempts
    }

    /// Of each group of steps that may have the same inputs, one leads: it runs, unless the cache had
    /// its result. The others compare their inputs with the leader's, and those that differ form new groups.
    fn run_misses<S: Step>(
        &self,
        declared: &[Declared<S>],
        attempts: &mut [Result<AttemptAt<S>, Miss>],
    ) {
        let mut open = Vec::from_iter(declared.iter().map(|it| it.group).enumerate());
        let misses = attempts.iter().filter(|it| it.is_err()).count();
        let progress = self.console.progress(S::ACTIVITY, misses);
        while open.iter().any(|it| attempts[it.0].is_err()) {
            let (mut leaders, mut to_run, mut followers) = (HashMap::new(), Vec::new(), Vec::new());
            for &(at, group) in &open {
                if attempts[at].as_ref().is_ok_and(|it| !it.inputs.is_empty()) {
                    leaders.entry(group).or_insert(at);
                }
            }
            for (at, group) in open {
                let Err(miss) = attempts[at] else { continue };
                match *leaders.entry(group).or_insert(at) {
                    leader if leader != at && self.reuses_results => followers.push((at, leader)),
                    _ => to_run.push((at, miss)),
                }
            }
            let ran = self.jobs.map(&to_run, |&(at, miss)| {
                progress.step(declared[at].step.title().1);
                self.run(&declared[at], miss)
            });
            for ((at, _), attempt) in to_run.into_iter().zip(ran) {
                attempts[at] = Ok(attempt);
            }
            let compared = self.jobs.map(&followers, |&(at, leader)| {
                let attempt = attempts[leader]
                    .as_ref()
                    .ok()
                    .filter(|it| it.knows_all_inputs)?;
                Some(self.follow(&declared[at], attempt))
            });
            open = Vec::new();
            for ((at, _), comparison) in followers.into_iter().zip(compared) {
                match comparison {
                    Some(Comparison::Settled(attempt)) => attempts[at] = Ok(attempt),
                    Some(Comparison::Differs(group)) => open.push((at, group)),
                    None => open.push((at, digest_of(at))),
                }
            }
        }
    }

    fn look_up<S: Step>(&self, declared: &mut Declared<S>) -> Result<AttemptAt<S>, Miss> {
        if !self.reuses_results {
            return Err(Miss::Absent);
        }
        let lists = match Entry::load(self.cache, declared.index_key)? {
            Entry::Index(lists) => lists,
            result => {
                let outcome = result.into_result()?.into();
                self.note_entries(&[declared.index_key]);
                return Ok(reused(outcome, declared.recorder.inputs.clone()));
            }
        };
        let mut miss = Miss::Absent;
        for list in &lists {
            let mut recorder = declared.recorder.clone();
            let needs = list
                .iter()
                .flat_map(|it| declared.read_again(it, &mut recorder));
            let needs = Vec::from_iter(needs);
            if !needs.is_empty() {
                return Ok(reused(Outcome::Waiting(needs), Vec::new()));
            }
            let key = recorder.key();
            match Entry::load(self.cache, key).and_then(Entry::into_result) {
                Ok(result) if recorder.knows_all_inputs => {
                    self.note_entries(&[declared.index_key, key]);
                    return Ok(reused(result.into(), recorder.inputs));
                }
                Err(Miss::Damaged) => miss = Miss::Damaged,
                _ => {}
            }
        }
        declared.narrow_group(&lists);
        Err(miss)
    }

    fn run<S: Step>(&self, declared: &Declared<S>, miss: Miss) -> AttemptAt<S> {
        let mut recorder = declared.recorder.clone();
        let outcome = declared.step.run(&mut recorder);
        if !matches!(outcome, Outcome::Waiting(_)) {
            let title = declared.step.title();
            self.console
                .log(|| self.history.explain(title, &recorder.inputs, miss));
            if !recorder.knows_all_inputs {
                *lock(&self.entries) = None;
            }
        }
        let attempt = Attempt {
            outcome,
            inputs: recorder.inputs,
            is_reused: false,
            knows_all_inputs: recorder.knows_all_inputs,
        };
        if attempt.knows_all_inputs {
            self.store(declared, &attempt, recorder.keeps_failure);
        }
        attempt
    }

    /// Gives a step the outcome of `leader` if it reads the same inputs.
    fn follow<S: Step>(&self, declared: &Declared<S>, leader: &AttemptAt<S>) -> Comparison<S> {
        let mut recorder = declared.recorder.clone();
        while let Some(input) = leader.inputs.get(recorder.inputs.len()) {
            let start = recorder.inputs.len();
            let needs = declared.read_again(input, &mut recorder);
            if !needs.is_empty() {
                return Comparison::Settled(reused(Outcome::Waiting(needs), Vec::new()));
            }
            let read = &recorder.inputs[start..];
            if read.is_empty() || !leader.inputs[start..].starts_with(read) {
                return Comparison::Differs(recorder.key());
            }
        }
        let attempt = reused(leader.outcome.clone(), recorder.inputs);
        self.store(declared, &attempt, false);
        Comparison::Settled(attempt)
    }

    fn store<S: Step>(&self, declared: &Declared<S>, attempt: &AttemptAt<S>, keeps_failure: bool) {
        let entry = || match &attempt.outcome {
            Outcome::Done(value) => Some(Entry::Done(value.to_record())),
            Outcome::Failed(error) if keeps_failure => {
                Some(Entry::Failed(error.diagnostics.clone()))
            }
            _ => None,
        };
        let discovered = &attempt.inputs[declared.recorder.inputs.len()..];
        let key = match discovered {
            [] => declared.index_key,
            _ => digest_of(&attempt.inputs),
        };
        match entry() {
            // The leader has stored it under the same key.
            Some(_) if attempt.is_reused && !discovered.is_empty() => {}
            Some(entry) => self.cache.store(key, &entry.to_record()),
            None => return,
        }
        if !discovered.is_empty() {
            add_to_index(self.cache, declared.index_key, discovered);
        }
        self.note_entries(&[declared.index_key, key]);
    }

    fn note_entries(&self, keys: &[Digest]) {
        if let Some(entries) = &mut *lock(&self.entries) {
            entries.extend(keys);
        }
    }

    /// Hands the inputs of a finished step on: to the history, and its files to the observations.
    fn note_inputs(&self, title: (&str, &str), inputs: &[Input], names: &FileNames) {
        let mut noted = lock(&self.noted);
        for input in inputs.iter().filter(|it| it.source == Source::File) {
            if noted.insert((input.name.clone(), input.digest)) {
                self.observed
                    .note(Aspect::File, &names.path(&input.name), input.digest);
            }
        }
        self.history.add(title, inputs);
    }
}

impl<'a, S: Step> Declared<'a, S> {
    fn new(step: &'a S, files: &'a Files) -> Self {
        let mut recorder = Recorder::new(files);
        step.declare(&mut recorder);
        let key = recorder.key();
        Self {
            step,
            recorder,
            group: key,
            index_key: step
                .variant()
                .map_or(key, |variant| digest_of((key, variant))),
        }
    }

    /// Extends `group` by the inputs that every earlier run discovered first. `lists` has the inputs of those runs.
    /// Permutations that differ in these cannot share a result, so they need not wait for each other.
    fn narrow_group(&mut self, lists: &[Vec<Input>]) {
        let mut recorder = self.recorder.clone();
        for (at, input) in lists.first().into_iter().flatten().enumerate() {
            if lists.iter().any(|list| list.get(at) != Some(input)) {
                break;
            }
            self.read_again(input, &mut recorder);
        }
        self.group = recorder.key();
    }

    /// Records the present state of an input that another run has discovered.
    fn read_again(&self, input: &Input, recorder: &mut Recorder) -> Vec<S::Need> {
        match &input.source {
            Source::Query(query) => return self.step.ask_again(query, recorder),
            Source::File => recorder.file_again(&input.name),
            Source::Value => {}
        }
        Vec::new()
    }
}

fn reused<T, N>(outcome: Outcome<T, N>, inputs: Vec<Input>) -> Attempt<T, N> {
    Attempt {
        outcome,
        inputs,
        is_reused: true,
        knows_all_inputs: true,
    }
}
