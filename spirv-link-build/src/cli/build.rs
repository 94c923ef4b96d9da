//! `build`, `check` and `watch`, which take the same flags.

use super::command::{Arg, Args, Command, Failure, Outcome};
use super::messages::{MessageFormat, Messages};
use super::streams::say;
use crate::base::{Diagnostic, ErrorKind, Map};
use crate::driver::builder::Builder;
use crate::driver::expected::Expectations;
use crate::driver::report::Report;
use crate::emit::report::Stats;
use crate::host::cache;
use crate::host::program::Scratch;

macro_rules! help {
    ($name:literal, $what:literal $(, $writing:expr)?) => {
        concat!($what, "\n\nUsage: spirv-link-build ", $name, " [OPTIONS]

  --manifest FILE    The manifest, or a project's folder; default: the current folder
", $($writing,)? "  --cache-dir DIR    A cache to share; default: SPIRV_LINK_CACHE_DIR, or one in the output folder
  --cache-size SIZE  Its cap, such as 2G; default: SPIRV_LINK_CACHE_SIZE, or 512M
  --profile NAME     Whose [profile.*] table applies: dev or release; default: PROFILE, or dev
  --message-format FORMAT
                     human, short or json, as rustc has them; default: human
  -j, --jobs N       The most compilations at once; default: one for each core
  -q, --quiet        Print only errors and warnings

SPIRV_LINK_LOG=1 says why each thing is rebuilt, and how long each phase takes.
")
    };
}

macro_rules! writing_flags {
    () => {
        "  --out-dir DIR      For NAME.spv, shaders.rs and report.json; default: target/shaders
  --depfile FILE     Also write what report.json depends on, for Make or Ninja
"
    };
}

pub(super) const CHECK: Command = Command {
    name: "check",
    summary: "Report the errors in all shaders and modules, and write nothing",
    help: help!(
        "check",
        "Compiles every shader, and every function of every module, and writes nothing."
    ),
    run: check,
};

pub(super) const BUILD: Command = Command {
    name: "build",
    summary: "Compile and link a project's shaders, as build.rs does",
    help: help!(
        "build",
        "Compiles and links a project's shaders, as build.rs does.",
        writing_flags!()
    ),
    run: build,
};

pub(super) const WATCH: Command = Command {
    name: "watch",
    summary: "Build, and again on every change",
    help: help!(
        "watch",
        "Builds a project's shaders, and again on every change, until interrupted.",
        writing_flags!()
    ),
    run: watch,
};

/// Says what a build has done.
#[derive(Default)]
struct Reporter {
    messages: Messages,
    is_quiet: bool,
}

fn read_flags(mut args: Args, writes: bool) -> Outcome<(Builder, Reporter)> {
    let (mut builder, mut reporter) = (Builder::new(), Reporter::default());
    builder.is_command = true;
    while let Some(arg) = args.next()? {
        let flag = match arg {
            Arg::Flag(flag) => flag,
            Arg::Path(path) => {
                let path = path.display();
                let message = format!("unexpected `{path}`; name a project with `--manifest`");
                return Err(Failure::usage(message));
            }
        };
        builder = match flag.as_str() {
            "--manifest" => {
                let path = args.path()?;
                reporter.messages.set_manifest(&path);
                builder.manifest(path)
            }
            "--message-format" => {
                reporter.messages.format = args.parse(MessageFormat::parse)?;
                builder
            }
            "--out-dir" if writes => builder.out_dir(args.path()?),
            "--cache-dir" => builder.cache_dir(args.path()?),
            "--cache-size" => builder.cache_size(args.parse(cache::parse_size)?),
            "--depfile" if writes => builder.depfile(args.path()?),
            "--profile" => {
                builder.overrides.profile = Some(args.parse(str::parse)?);
                builder
            }
            "-j" | "--jobs" => builder.jobs(args.parse(parse_jobs)?),
            "-q" | "--quiet" => {
                reporter.is_quiet = true;
                builder
            }
            joined => match joined.strip_prefix("-j") {
                Some(count) => builder.jobs(parse_jobs(count).map_err(Failure::Usage)?),
                None => return Err(args.unknown_flag()),
            },
        };
    }
    Ok((builder, reporter))
}

fn parse_jobs(text: &str) -> crate::base::Result<usize> {
    let count = text.parse().ok().filter(|&count| count > 0);
    let message = || format!("`--jobs` takes a number from 1, not `{text}`");
    count.ok_or_else(|| Diagnostic::config(message()).into())
}

impl Reporter {
    /// `verb` says what was done to the outputs.
    fn tell(&self, verb: &str, report: &Report) {
        self.messages.print("warning", &report.warnings);
        let (
            Stats {
                compiled,
                linked,
                cached,
            },
            count,
        ) = (report.stats, report.outputs.len());
        let outputs = if count == 1 { "output" } else { "outputs" };
        if !self.is_quiet {
            say(format!(
                "{verb} {count} {outputs} (compiled: {compiled}, linked: {linked}, cached: {cached})"
            ));
        }
    }

    fn run(&self, verb: &str, builder: &Builder) -> Outcome {
        let report = builder.run().map_err(|error| {
            self.messages.print("error", error.diagnostics());
            Failure::Reported
        });
        self.tell(verb, &report?);
        Ok(())
    }
}

fn build(args: Args) -> Outcome {
    let (builder, reporter) = read_flags(args, true)?;
    reporter.run("built", &builder)
}

fn check(args: Args) -> Outcome {
    let (mut builder, reporter) = read_flags(args, false)?;
    builder.overrides.checks_modules = true;
    let scratch = Scratch::in_system_folder()?;
    reporter.run("checked", &builder.out_dir(scratch.path()))
}

fn watch(args: Args) -> Outcome {
    let (builder, reporter) = read_flags(args, true)?;
    // The user compiles the app again after each warning, so that build is what later ones must fit.
    let mut compiled: Option<Map<String, Expectations>> = None;
    for update in builder.watch()? {
        let update = match update {
            Ok(update) => update,
            Err(error) => {
                reporter.messages.print("error", error.diagnostics());
                say("the last good outputs stay; waiting for a change");
                continue;
            }
        };
        let (is_first, compiled) = (compiled.is_none(), compiled.get_or_insert_default());
        let mut changes = Vec::from_iter(
            update
                .removed
                .iter()
                .map(|it| (it, "it is gone".to_owned())),
        );
        for output in &update.report.outputs {
            let Some((product, target)) = &output.product.0 else {
                continue;
            };
            let new = Expectations::of(product, *target)?;
            if let Some(cause) = compiled
                .get(&output.name)
                .map_or(Some("it is new".into()), |old| old.misfit(&new))
            {
                compiled.insert(output.name.clone(), new);
                changes.extend((!is_first).then_some((&output.name, cause)));
            }
        }
        let warnings = changes.into_iter().map(|(name, cause)| {
            Diagnostic::new(
                ErrorKind::Link,
                format!("the interface of `{name}` changed: recompile the app"),
            )
            .note(cause)
        });
        reporter
            .messages
            .print("warning", &Vec::from_iter(warnings));
        reporter.tell("built", &update.report);
    }
    Err(Diagnostic::new(ErrorKind::Io, "the watcher stopped").into())
}
