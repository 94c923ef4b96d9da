//! `as` and `dis`, which take the place of Khronos's `spirv-as` and `spirv-dis`.

use std::path::PathBuf;

use super::command::{Arg, Args, Command, Failure, Outcome};
use super::streams::{read_input, write_output};
use crate::base::{Target, Version, decode};
use crate::module::{bytes_of, words_from_bytes};
use crate::text::{self, Assembly, Style};

pub(super) const ASSEMBLE: Command = Command {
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
    run: assemble,
};

pub(super) const DISASSEMBLE: Command = Command {
    name: "dis",
    summary: "Print a module as text",
    help: "\
Print a module as text, as spirv-dis does.

Usage: spirv-link-build dis [OPTIONS] [FILE]

With no FILE, or with -, the module is read from standard input.

  -o FILE           Where to write [default: standard output]
  --raw-id          Print %12 and not %float
  --no-header       Leave out the comments at the start
  --no-indent       Start each instruction in the first column
  --no-color        Accepted; the text never has colours
  --target-env ENV  Accepted; the text is the same for every environment
",
    run: disassemble,
};

/// The input and the output. `take` is given each flag other than `-o`.
fn read_flags(
    command: &str,
    mut args: Args,
    default_output: &str,
    mut take: impl FnMut(&str, &mut Args) -> Outcome,
) -> Outcome<(PathBuf, PathBuf)> {
    let (mut input, mut output) = (None, default_output.into());
    while let Some(arg) = args.next()? {
        match arg {
            Arg::Path(path) if input.is_none() => input = Some(path),
            Arg::Path(_) => return Err(Failure::usage(format!("`{command}` takes one input"))),
            Arg::Flag(flag) if flag == "-o" => output = args.path()?,
            Arg::Flag(flag) => take(&flag, &mut args)?,
        }
    }
    Ok((input.unwrap_or("-".into()), output))
}

fn assemble(args: Args) -> Outcome {
    let mut options = Assembly::module(Version::V1_6);
    options.check_ids = false;
    let (input, output) = read_flags("as", args, "out.spv", |flag, args| {
        match flag {
            "--target-env" => {
                options.version = Some(args.parse(Target::from_env_name)?.highest_version())
            }
            "--preserve-numeric-ids" => options.preserve_numeric_ids = true,
            _ => return Err(args.unknown_flag()),
        }
        Ok(())
    })?;
    let bytes = read_input(&input)?;
    let words = text::assemble(&input.to_string_lossy(), &decode(&bytes), options)?;
    write_output(&output, &bytes_of(&words))
}

fn disassemble(args: Args) -> Outcome {
    let mut style = Style::default();
    let (input, output) = read_flags("dis", args, "-", |flag, args| {
        match flag {
            "--raw-id" => style.raw_ids = true,
            "--no-header" => style.no_header = true,
            "--no-indent" => style.no_indent = true,
            "--no-color" => {}
            "--target-env" => _ = args.parse(Target::from_env_name)?,
            _ => return Err(args.unknown_flag()),
        }
        Ok(())
    })?;
    let name = input.to_string_lossy();
    let words = words_from_bytes(&name, &read_input(&input)?)?;
    write_output(&output, &text::disassemble(&name, &words, style)?)
}
