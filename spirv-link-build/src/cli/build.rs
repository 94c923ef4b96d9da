//! `build` and `watch`, which take the same flags.

use super::command::{Arg, Args, Command, Failure, Outcome};
use super::streams::{say, warn};
use crate::base::{Diagnostic, ErrorKind, Map};
use crate::driver::builder::Builder;
use crate::driver::report::Report;
use crate::emit::report::Stats;
use crate::host::cache;
use crate::host::cache::Digest;

macro_rules! help {
    ($name:literal, $what:literal) => {
        concat!($what, "\n\nUsage: spirv-link-build ", $name, " [OPTIONS]

  --manifest FILE    The manifest, or a project's folder; default: the current folder
  --out-dir DIR      For NAME.spv, shaders.rs and report.json; default: target/shaders
  --cache-dir DIR    A cache to share; default: SPIRV_LINK_CACHE_DIR, or one in the output folder
  --cache-size SIZE  Its cap, such as 2G; default: SPIRV_LINK_CACHE_SIZE, or 512M
  --profile NAME     Whose [profile.*] table applies: dev or release; default: PROFILE, or dev
  --depfile FILE     Also write what report.json depends on, for Make or Ninja
  -j, --jobs N       The most compilations at once; default: one for each core
  -q, --quiet        Print only errors and warnings

SPIRV_LINK_LOG=1 says why each thing is rebuilt, and how long each phase takes.
")
    };
}

pub(super) const BUILD: Command = Command {
    name: "build",
    summary: "Compile and link a project's shaders, as build.rs does",
    help: help!(
        "build",
        "Compiles and links a project's shaders, as build.rs does."
    ),
    run: build,
};

pub(super) const WATCH: Command = Command {
    name: "watch",
    summary: "Build, and again on every change",
    help: help!(
        "watch",
        "Builds a project's shaders, and again on every change, until interrupted."
    ),
    run: watch,
};

/// The builder, and whether to keep quiet.
fn read_flags(mut args: Args) -> Outcome<(Builder, bool)> {
    let (mut builder, mut quiet) = (Builder::new(), false);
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
            "--manifest" => builder.manifest(args.path()?),
            "--out-dir" => builder.out_dir(args.path()?),
            "--cache-dir" => builder.cache_dir(args.path()?),
            "--cache-size" => builder.cache_size(args.parse(cache::parse_size)?),
            "--depfile" => builder.depfile(args.path()?),
            "--profile" => {
                builder.overrides.profile = Some(args.parse(str::parse)?);
                builder
            }
            "-j" | "--jobs" => builder.jobs(args.parse(parse_jobs)?),
            "-q" | "--quiet" => {
                quiet = true;
                builder
            }
            joined => match joined.strip_prefix("-j") {
                Some(count) => builder.jobs(parse_jobs(count).map_err(Failure::Usage)?),
                None => return Err(args.unknown_flag()),
            },
        };
    }
    Ok((builder, quiet))
}

fn parse_jobs(text: &str) -> crate::base::Result<usize> {
    let count = text.parse().ok().filter(|&count| count > 0);
    let message = || format!("`--jobs` takes a number from 1, not `{text}`");
    count.ok_or_else(|| Diagnostic::config(message()).into())
}

fn tell(report: &Report, quiet: bool) {
    warn(&report.warnings);
    let (
        Stats {
            compiled,
            linked,
            cached,
        },
        count,
    ) = (report.stats, report.outputs.len());
    let outputs = if count == 1 { "output" } else { "outputs" };
    if !quiet {
        let work = format!("compiled: {compiled}, linked: {linked}, cached: {cached}");
        say(format!("built {count} {outputs} ({work})"));
    }
}

fn build(args: Args) -> Outcome {
    let (builder, quiet) = read_flags(args)?;
    tell(&builder.run()?, quiet);
    Ok(())
}

fn watch(args: Args) -> Outcome {
    let (builder, quiet) = read_flags(args)?;
    // The user recompiles while this runs, so each build is compared with the one before.
    let mut interfaces: Option<Map<String, Digest>> = None;
    for update in builder.watch()? {
        let update = match update {
            Ok(update) => update,
            Err(error) => {
                say(error);
                say("the last good outputs stay; waiting for a change");
                continue;
            }
        };
        let outputs = update.report.outputs.iter();
        let now = outputs.clone().map(|it| (it.name.clone(), it.interface));
        if let Some(before) = interfaces.replace(now.collect()) {
            let changed = outputs.filter(|it| before.get(&it.name) != Some(&it.interface));
            for name in changed.map(|it| &it.name).chain(&update.removed) {
                say(format_args!(
                    "warning: the interface of `{name}` changed: recompile the app"
                ));
            }
        }
        tell(&update.report, quiet);
    }
    Err(Diagnostic::new(ErrorKind::Io, "the watcher stopped").into())
}
