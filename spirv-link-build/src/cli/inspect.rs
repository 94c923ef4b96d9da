//! `inspect`: what a module asks of the application.

use super::command::{Arg, Args, Command, Failure, Outcome};
use super::streams::{print, read_input};
use crate::base::{Diagnostic, ErrorKind};
use crate::module::Module;

pub(super) const COMMAND: Command = Command {
    name: "inspect",
    summary: "Show a module's entry points, bindings, types, imports and exports",
    help: "\
Show a module's entry points, bindings, constants, types, imports and exports.

Usage: spirv-link-build inspect [--json] FILE

FILE is a SPIR-V binary, or - for standard input.

Options:
  --json  Print one value of report.json's `outputs` instead of tables
",
    run,
};

fn run(mut args: Args) -> Outcome {
    let (mut json, mut paths) = (false, Vec::new());
    while let Some(arg) = args.next()? {
        match arg {
            Arg::Flag(flag) if flag == "--json" => json = true,
            Arg::Flag(_) => return Err(args.unknown_flag()),
            Arg::Path(path) => paths.push(path),
        }
    }
    let [path] = &paths[..] else {
        return Err(Failure::usage("`inspect` takes one file"));
    };
    let module = Module::read(&path.to_string_lossy(), &read_input(path)?)?;
    let reflection = module.reflect()?;
    if !json {
        return print(super::tables::tables(&reflection));
    }
    let text = serde_json::to_string_pretty(&reflection)
        .map_err(|cause| Diagnostic::new(ErrorKind::Io, format!("cannot write JSON: {cause}")))?;
    print(text + "\n")
}
