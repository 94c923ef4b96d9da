//! The `as` command.

use std::path::PathBuf;

use super::{Arg, Args, Command, Failure, Outcome, read_input, write_output};
use crate::base::{Target, Version, decode};
use crate::module::bytes_of;
use crate::text::{Assembly, assemble};

pub(super) const COMMAND: Command = Command {
    name: "as",
    summary: "Assemble text into a module",
    help: "\
Assemble text in the syntax of spirv-as into a module.

Usage: spirv-link-build as [OPTIONS] [FILE]

With no FILE, or with -, the text is read from standard input.

  -o FILE                 Where to write; - is standard output [default: out.spv]
  --target-env ENV        Sets the version: vulkan1.0 to vulkan1.4, spv1.0 to spv1.6, ...
                          [default: that of a `; Version:` comment, or else 1.6]
  --preserve-numeric-ids  %12 is id 12; other names fill the gaps
",
    run,
};

fn run(mut args: Args) -> Outcome {
    let (mut input, mut output) = (None, PathBuf::from("out.spv"));
    let mut options = Assembly {
        check_ids: false,
        ..Assembly::module(Version::V1_6)
    };
    while let Some(arg) = args.next()? {
        match arg {
            Arg::Path(path) if input.is_none() => input = Some(path),
            Arg::Path(_) => return Err(Failure::usage("`as` takes one input")),
            Arg::Flag(flag) => match &*flag {
                "-o" => output = args.path()?,
                "--target-env" => {
                    options.version = Some(args.parse(Target::from_env_name)?.highest_version())
                }
                "--preserve-numeric-ids" => options.preserve_numeric_ids = true,
                _ => return Err(args.unknown_flag()),
            },
        }
    }
    let input = input.unwrap_or_else(|| "-".into());
    let bytes = read_input(&input)?;
    let words = assemble(&input.to_string_lossy(), &decode(&bytes), options)?;
    write_output(&output, &bytes_of(&words))
}
