//! The log, and progress on a terminal.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use crate::base::lock;
use crate::host::{cargo, terminal};

/// A build that ends sooner shows no progress.
const PATIENCE: Duration = Duration::from_millis(400);
const CLEAR_LINE: &str = "\r\x1b[K";

pub(crate) struct Console {
    logs: bool,
    /// Cargo hides what a build script prints, apart from warnings.
    through_cargo: bool,
    shows_progress: bool,
    started: Instant,
    phase_started: Mutex<Instant>,
}

impl Console {
    pub fn new(logs: bool, through_cargo: bool, owns_terminal: bool) -> Self {
        Self {
            logs,
            through_cargo,
            shows_progress: owns_terminal && !logs && terminal::can_redraw(),
            started: Instant::now(),
            phase_started: Mutex::new(Instant::now()),
        }
    }

    pub fn log(&self, line: impl FnOnce() -> String) {
        if !self.logs {
            return;
        }
        let line = format!("spirv-link: {}\n", line());
        if self.through_cargo {
            cargo::warn(&line);
        } else {
            terminal::say(&line);
        }
    }

    /// Logs the time since the phase before ended.
    pub fn end_phase(&self, name: &str) {
        let took = std::mem::replace(&mut *lock(&self.phase_started), Instant::now()).elapsed();
        self.log(|| format!("phase {name} took {:.1} ms", took.as_secs_f64() * 1e3));
    }

    pub fn progress(&self, verb: &'static str, total: usize) -> Progress<'_> {
        Progress {
            console: self,
            verb,
            total,
            state: Mutex::default(),
        }
    }
}

/// One line that counts the steps of a phase, and goes away with it.
pub(crate) struct Progress<'a> {
    console: &'a Console,
    verb: &'static str,
    total: usize,
    /// How many steps have begun, and when the line was last drawn.
    state: Mutex<(usize, Option<Instant>)>,
}

impl Progress<'_> {
    pub fn step(&self, name: &str) {
        let (true, Ok(mut state)) = (self.console.shows_progress, self.state.lock()) else {
            return;
        };
        let (begun, drawn) = &mut *state;
        *begun += 1;
        let is_due = drawn.is_none_or(|at| at.elapsed() > Duration::from_millis(50));
        if is_due && self.console.started.elapsed() > PATIENCE {
            *drawn = Some(Instant::now());
            // A line that wraps cannot be erased.
            let skipped = name.chars().count().saturating_sub(40);
            let name = name.chars().skip(skipped).filter(|c| !c.is_control());
            let (verb, total, name) = (self.verb, self.total, String::from_iter(name));
            let line = format!("{CLEAR_LINE}{verb} {begun}/{total} {name}");
            terminal::say(&line);
        }
    }
}

impl Drop for Progress<'_> {
    fn drop(&mut self) {
        if let Ok((_, Some(_))) = self.state.get_mut() {
            terminal::say(CLEAR_LINE);
        }
    }
}
