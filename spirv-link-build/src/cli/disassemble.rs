//! The `dis` command.

use std::path::PathBuf;

use super::{Arg, Args, Command, Failure, Outcome, read_input, write_output};
use crate::base::Target;
use crate::module::words_from_bytes;
use crate::text::{Style, disassemble};

pub(super) const COMMAND: Command = Command {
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
    run,
};

fn run(mut args: Args) -> Outcome {
    let (mut input, mut output) = (None, PathBuf::from("-"));
    let mut style = Style::default();
    while let Some(arg) = args.next()? {
        match arg {
            Arg::Path(path) if input.is_none() => input = Some(path),
            Arg::Path(_) => return Err(Failure::usage("`dis` takes one input")),
            Arg::Flag(flag) => match &*flag {
                "-o" => output = args.path()?,
                "--raw-id" => style.raw_ids = true,
                "--no-header" => style.no_header = true,
                "--no-indent" => style.no_indent = true,
                "--no-color" => {}
                "--target-env" => _ = args.parse(Target::from_env_name)?,
                _ => return Err(args.unknown_flag()),
            },
        }
    }
    let input = input.unwrap_or_else(|| "-".into());
    let name = input.to_string_lossy();
    let words = words_from_bytes(&name, &read_input(&input)?)?;
    write_output(&output, &disassemble(&name, &words, style)?)
}
