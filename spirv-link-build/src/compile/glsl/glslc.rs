//! Compiles many texts in one run of glslc. Starting a compiler costs as much as some fifty files.
//!
//! A compilation leaves its text in the queue and stops, and finds the result when it goes on.

use std::collections::HashMap;
use std::path::Path;
use std::sync::Mutex;

use super::job::{CompilerOutput, Job};
use crate::base::{DebugInfo, Result, Set, Sort, Stage, Version, lock};
use crate::compile::language::extension_of_stage;
use crate::host::program::{self, Scratch};
use crate::host::{Digest, Jobs, digest_of};
use crate::module::words_of;

/// A smaller batch would spend most of its time starting glslc.
const MIN_BATCH: usize = 64;

/// The names of this many files fit in a command line on Windows.
const MAX_BATCH: usize = 1000;

/// An input that does not exist. glslc's complaint about it separates the logs of two files.
const DIVIDER: &str = "@.frag";

/// glslang's values for the limits that glslc sets differently. Shaders see them as `gl_Max…`.
const LIMITS: &str = "-flimit=MaxAtomicCounterBufferSize 16384 MaxComputeUniformComponents 1024 \
    MaxDrawBuffers 32 MaxFragmentAtomicCounterBuffers 1 MaxFragmentUniformComponents 4096 \
    MaxFragmentUniformVectors 16 MaxGeometryUniformComponents 1024 MaxGeometryVaryingComponents 64 \
    MaxLights 32 MaxTextureCoords 32 MaxTextureImageUnits 32 MaxTextureUnits 32 MaxVaryingFloats 64 \
    MaxVaryingVectors 8 MaxVertexAttribs 64 MaxVertexTextureImageUnits 32 MaxVertexUniformVectors 128";

/// The options that all files of a batch share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Settings {
    vulkan_minor: u32,
    version: Version,
    debug_info: DebugInfo,
}

/// A text in the scratch folder. Its file is named after its number.
#[derive(Clone, Copy)]
struct Unit {
    number: usize,
    stage: Stage,
}

#[derive(Default)]
struct State {
    scratch: Option<Scratch>,
    numbers: HashMap<Digest, usize>,
    /// glslc's log for each unit, or `None` until it has run.
    logs: Vec<Option<String>>,
    waiting: Vec<(Settings, Vec<Unit>)>,
    /// The errors of glslc's that glslang has reported too.
    confirmed: Set<String>,
}

/// The texts of one build. Threads share it.
#[derive(Default)]
pub struct Queue(Mutex<State>);

impl Queue {
    /// `None` until [`Self::run`] has been called. The log is in glslang's form.
    pub fn output_of(&self, job: &Job) -> Result<Option<CompilerOutput>> {
        let (request, stage, text) = (job.request, job.stage, (job.with_calls)());
        let settings = Settings {
            vulkan_minor: request.target.vulkan_minor().into(),
            version: request.target.compile_version(),
            debug_info: request.debug_info,
        };
        let key = digest_of((settings, stage, &text));
        let state = &mut *lock(&self.0);
        let scratch = match &mut state.scratch {
            Some(scratch) => scratch,
            none => none.insert(Scratch::new(request.scratch)?),
        };
        if let Some(&number) = state.numbers.get(&key) {
            return Ok(state.logs[number].clone().map(|log| {
                let words = words_of(&scratch.read(&format!("{number}.spv")));
                let words = (!words.is_empty()).then_some(words);
                CompilerOutput { words, log }
            }));
        }
        let number = state.logs.len();
        scratch.write(&format!("{number}.glsl"), text.as_bytes())?;
        state.numbers.insert(key, number);
        state.logs.push(None);
        let unit = Unit { number, stage };
        match state.waiting.iter_mut().find(|it| it.0 == settings) {
            Some((_, units)) => units.push(unit),
            None => state.waiting.push((settings, vec![unit])),
        }
        Ok(None)
    }

    pub fn is_confirmed(&self, error: &str) -> bool {
        lock(&self.0).confirmed.contains(error)
    }

    pub fn confirm(&self, error: &str) {
        lock(&self.0).confirmed.insert(error.into());
    }

    /// Compiles every queued text.
    pub fn run(&self, glslc: &Path, jobs: &Jobs) {
        let state = &mut *lock(&self.0);
        let Some(scratch) = &state.scratch else {
            return;
        };
        let mut waiting = std::mem::take(&mut state.waiting);
        let mut batches = Vec::new();
        for (settings, units) in &mut waiting {
            // glslang builds its symbol tables once for each stage.
            units.order_by_key(|unit| unit.stage);
            let count = (units.len() / MIN_BATCH).clamp(1, jobs.threads().max(1));
            let size = units.len().div_ceil(count).min(MAX_BATCH);
            batches.extend(units.chunks(size).map(|units| (*settings, units)));
        }
        let compile = |&(settings, units): &(Settings, &[Unit])| {
            let mut logs = Vec::new();
            while logs.len() < units.len() {
                logs.extend(run_once(glslc, settings, &units[logs.len()..], scratch));
            }
            logs
        };
        for ((_, units), logs) in batches.iter().zip(jobs.map(&batches, compile)) {
            for (unit, log) in units.iter().zip(logs) {
                state.logs[unit.number] = Some(log);
            }
        }
    }
}

/// Returns the log of each unit, up to the one at which glslc crashed if it did.
fn run_once(glslc: &Path, settings: Settings, units: &[Unit], scratch: &Scratch) -> Vec<String> {
    let mut arguments = vec![
        "-c".to_owned(),
        format!("--target-env=vulkan1.{}", settings.vulkan_minor),
        format!("--target-spv=spv{}", settings.version),
        LIMITS.into(),
    ];
    arguments.extend(settings.debug_info.has_lines().then(|| "-g".into()));
    arguments.push(DIVIDER.into());
    for units in units.chunk_by(|a, b| a.stage == b.stage) {
        let stage = extension_of_stage(units[0].stage).unwrap_or_default();
        arguments.push(format!("-fshader-stage={stage}"));
        for unit in units {
            arguments.extend([format!("{}.glsl", unit.number), DIVIDER.into()]);
        }
    }
    let (log, end) = match program::run(glslc, &arguments, scratch.path()) {
        Ok(finished) => (program::log(&finished), finished.status.to_string()),
        Err(error) => (String::new(), error.diagnostics[0].message.clone()),
    };
    let mut logs = vec![String::new()];
    for line in log.lines() {
        match logs.last_mut() {
            Some(last) if !line.contains(DIVIDER) => *last += &(in_glslangs_form(line) + "\n"),
            _ => logs.push(String::new()),
        }
    }
    let last = logs.pop().unwrap_or_default() + &format!("glslc stopped: {end}\n");
    if logs.is_empty() {
        return vec![last; units.len()];
    }
    logs.remove(0);
    if let Some(unit) = units.get(logs.len()) {
        // The module of this unit may be only partly written.
        scratch.remove(&format!("{}.spv", unit.number));
        logs.push(last);
    }
    logs.truncate(units.len());
    logs
}

/// `PLACE: error: TEXT` becomes `ERROR: PLACE: TEXT`. A place with no line is left out.
fn in_glslangs_form(line: &str) -> String {
    let labels = [(": error: ", "ERROR"), (": warning: ", "WARNING")];
    let found = labels
        .into_iter()
        .filter_map(|(own, label)| Some((line.split_once(own)?, label)));
    match found.min_by_key(|((place, _), _)| place.len()) {
        Some(((place, text), label)) if place.contains(':') => format!("{label}: {place}: {text}"),
        Some(((_, text), label)) => format!("{label}: {text}"),
        None => line.into(),
    }
}
