//! Measures whole processes, and prints each figure as a ratio to a peer's from the same run.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};
use std::time::Duration;

use crate::corpus::{self, Task};
use crate::project::checkout;
use crate::tools;

/// What a process and its children used.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cost {
    /// User and system time.
    pub cpu: Duration,
    /// The largest resident set of any one process, in bytes.
    pub memory: u64,
}

impl Cost {
    /// In seconds.
    pub fn time(self) -> f64 {
        self.cpu.as_secs_f64()
    }

    /// The cost of this and then `next`.
    pub fn then(self, next: Self) -> Self {
        Self {
            cpu: self.cpu + next.cpu,
            memory: self.memory.max(next.memory),
        }
    }
}

impl std::fmt::Display for Cost {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let megabytes = self.memory as f64 / 1e6;
        write!(f, "{:.1} ms, {megabytes:.1} MB", self.time() * 1e3)
    }
}

/// The first argument that makes a benchmark binary call [`probe`].
const PROBE: &str = "--probe";

/// The `main` of a program that calls [`measure`].
pub fn run_tasks(program: &str, tasks: &[Task]) -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    if words.next().is_some_and(|first| first == PROBE) {
        probe(words);
        return ExitCode::SUCCESS;
    }
    corpus::run_tasks(program, tasks)
}

/// Runs a command and prints what it used.
///
/// A child's peak memory starts at its parent's, so [`measure`] puts this small process between.
fn probe(mut words: impl Iterator<Item = std::ffi::OsString>) {
    let mut command = Command::new(words.next().expect("a program to measure"));
    let status = command.args(words).stdout(Stdio::null()).status();
    let status = status.unwrap_or_else(|cause| panic!("cannot run {command:?}: {cause}"));
    assert!(status.success(), "{:?} failed", command.get_program());
    // SAFETY: all zeros are a valid `rusage`, and the call writes only to it.
    let usage = unsafe {
        let mut usage: libc::rusage = std::mem::zeroed();
        assert_eq!(libc::getrusage(libc::RUSAGE_CHILDREN, &mut usage), 0);
        usage
    };
    let micros = |time: libc::timeval| time.tv_sec as u64 * 1_000_000 + time.tv_usec as u64;
    let unit = if cfg!(target_os = "macos") { 1 } else { 1024 };
    let cpu = micros(usage.ru_utime) + micros(usage.ru_stime);
    println!("{cpu} {}", usage.ru_maxrss * unit);
}

/// Runs `command` once; it must succeed.
pub fn measure(command: &Command) -> Cost {
    let mut probe = Command::new(std::env::current_exe().unwrap());
    probe.arg(PROBE).arg(command.get_program());
    probe.args(command.get_args());
    if let Some(folder) = command.get_current_dir() {
        probe.current_dir(folder);
    }
    for (name, value) in command.get_envs() {
        match value {
            Some(value) => probe.env(name, value),
            None => probe.env_remove(name),
        };
    }
    let text = tools::run(&mut probe).ok().text();
    let (cpu, memory) = text.trim().split_once(' ').unwrap();
    Cost {
        cpu: Duration::from_micros(cpu.parse().unwrap()),
        memory: memory.parse().unwrap(),
    }
}

/// The run of median CPU time among `runs`.
pub fn median(runs: usize, mut run: impl FnMut() -> Cost) -> Cost {
    let mut costs: Vec<Cost> = (0..runs).map(|_| run()).collect();
    costs.sort_by_key(|cost| cost.cpu);
    costs[runs / 2]
}

/// The median of each command. They take turns, so that a change in the machine's speed falls on all alike.
pub fn medians_in_turn<const N: usize>(runs: usize, commands: [&Command; N]) -> [Cost; N] {
    let rounds = Vec::from_iter((0..runs).map(|_| commands.map(measure)));
    std::array::from_fn(|at| {
        let mut costs = rounds.iter().map(|round| round[at]);
        median(runs, || costs.next().unwrap())
    })
}

/// How the product is compiled.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Profile {
    /// Unoptimised, as Cargo compiles a build script's dependencies.
    Debug,
    /// As `cargo install` compiles the command.
    Release,
}

/// Builds the `spirv-link-build` command and gives its path.
pub fn product(profile: Profile) -> PathBuf {
    product_in(checkout(), profile)
}

/// The same for another checkout.
pub fn product_in(folder: &Path, profile: Profile) -> PathBuf {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(folder);
    cargo.args(["build", "-p", "spirv-link-build", "--features", "cli"]);
    cargo.args((profile == Profile::Release).then_some("--release"));
    let messages = tools::run(cargo.arg("--message-format=json")).ok().text();
    let executable = messages.lines().rev().find_map(|line| {
        let message: serde_json::Value = serde_json::from_str(line).ok()?;
        message["executable"].as_str().map(PathBuf::from)
    });
    executable.expect("Cargo names the binary that it built")
}

/// What a ratio should reach.
#[derive(Clone, Copy, Debug)]
pub enum Goal {
    AtLeast(f64),
    AtMost(f64),
}

/// Prints one ratio beside its goal.
pub fn print_ratio(what: &str, ratio: f64, goal: Goal) {
    let (bound, value, met) = match goal {
        Goal::AtLeast(value) => ("at least", value, ratio >= value),
        Goal::AtMost(value) => ("at most", value, ratio <= value),
    };
    let verdict = if met { "met" } else { "MISSED" };
    println!("  {what}: {ratio:.3} (goal: {bound} {value}; {verdict})");
}
