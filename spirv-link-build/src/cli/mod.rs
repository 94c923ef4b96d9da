//! The `spirv-link-build` command.

mod args;
mod assemble;
mod build;
mod disassemble;
mod inspect;
mod link;
mod tables;

use std::ffi::OsString;
use std::io::{self, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use args::{Arg, Args};

use crate::base::{Diagnostic, Error, ErrorKind};
use crate::host::files;

/// One subcommand. Each has a file of its own.
struct Command {
    name: &'static str,
    /// One line, for the list of commands.
    summary: &'static str,
    /// What `--help` prints. An unknown flag is compared with the flags that it mentions.
    help: &'static str,
    run: fn(Args) -> Outcome,
}

const COMMANDS: &[Command] = &[
    build::BUILD,
    build::WATCH,
    // One line for each command.
    link::COMMAND,
    inspect::COMMAND,
    assemble::COMMAND,
    disassemble::COMMAND,
];

/// Why a command stopped.
enum Failure {
    /// The command line is wrong: exit status 2.
    Usage(Error),
    /// The input is wrong: exit status 1.
    Input(Error),
}

type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    fn usage(message: impl Into<String>) -> Self {
        Self::Usage(Diagnostic::new(ErrorKind::Config, message).into())
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Input(error)
    }
}

impl From<Diagnostic> for Failure {
    fn from(diagnostic: Diagnostic) -> Self {
        Self::Input(diagnostic.into())
    }
}

/// Runs the command that the process's arguments name.
///
/// The status is 0 for success, 1 for bad input and 2 for bad usage.
pub fn main() -> ExitCode {
    let mut words = std::env::args_os().skip(1);
    let name = words.next().unwrap_or_default();
    let name = name.to_string_lossy();
    let command = find(&name);
    let outcome = match command {
        Some(command) => run(command, words.collect()),
        None => run_without_command(&name, words.next()),
    };
    match outcome {
        Ok(()) => ExitCode::SUCCESS,
        Err(Failure::Input(error)) => {
            say(error);
            ExitCode::from(1)
        }
        Err(Failure::Usage(error)) => {
            let topic = command.map_or(String::new(), |command| format!(" {}", command.name));
            say(format_args!(
                "{error}\n\nSee `spirv-link-build{topic} --help`."
            ));
            ExitCode::from(2)
        }
    }
}

fn find(name: &str) -> Option<&'static Command> {
    COMMANDS.iter().find(|command| command.name == name)
}

fn run(command: &Command, words: Vec<OsString>) -> Outcome {
    let has = |flag: &str| {
        let mut flags = words.iter().take_while(|&word| word != "--");
        flags.any(|word| word == flag)
    };
    if has("--help") || has("-h") {
        print(command.help)
    } else if has("--version") {
        print_version()
    } else {
        (command.run)(Args::new(words, command.help))
    }
}

fn run_without_command(word: &str, next: Option<OsString>) -> Outcome {
    match word {
        "--version" | "-V" => print_version(),
        "help" | "--help" | "-h" => match next.and_then(|name| find(&name.to_string_lossy())) {
            Some(command) => print(command.help),
            None => print(overview()),
        },
        "" => {
            say(overview());
            Err(Failure::usage("no command given"))
        }
        _ => {
            let unknown = Diagnostic::new(ErrorKind::Config, format!("unknown command `{word}`"));
            let names = COMMANDS.iter().map(|command| command.name);
            Err(Failure::Usage(unknown.suggest(word, names).into()))
        }
    }
}

fn overview() -> String {
    let mut text = String::from(
        "Compile, link and inspect SPIR-V shaders.\n\n\
         Usage: spirv-link-build COMMAND [OPTIONS]\n\nCommands:\n",
    );
    for Command { name, summary, .. } in COMMANDS {
        text += &format!("  {name:<9}{summary}\n");
    }
    text + "\nEach command takes --help. --version prints the version.\n"
}

fn print_version() -> Outcome {
    print(concat!(
        "spirv-link-build ",
        env!("CARGO_PKG_VERSION"),
        "\n"
    ))
}

/// Writes to standard output. A reader that stops early, as `head` does, is no failure.
fn print(bytes: impl AsRef<[u8]>) -> Outcome {
    let mut out = io::stdout().lock();
    match out.write_all(bytes.as_ref()).and_then(|()| out.flush()) {
        Err(cause) if cause.kind() != io::ErrorKind::BrokenPipe => {
            Err(Diagnostic::io("write", Path::new("standard output"), cause).into())
        }
        _ => Ok(()),
    }
}

/// Writes a line to standard error, without the panic of `eprintln!` when that is closed.
fn say(line: impl std::fmt::Display) {
    // In one piece, since standard error has no buffer.
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

fn warn(warnings: &[Diagnostic]) {
    for warning in warnings {
        say(format_args!("warning: {warning}"));
    }
}

/// Reads a file, or standard input for `-`.
fn read_input(path: &Path) -> Outcome<Vec<u8>> {
    let mut bytes = Vec::new();
    read_input_into(path, &mut bytes)?;
    Ok(bytes)
}

/// [`read_input`] in the place of what `bytes` holds.
fn read_input_into(path: &Path, bytes: &mut Vec<u8>) -> Result<(), Diagnostic> {
    // No module is larger, and a device such as /dev/zero has no end.
    const LIMIT: u64 = 1 << 30;
    bytes.clear();
    let read = if path == Path::new("-") {
        io::stdin().take(LIMIT).read_to_end(bytes)
    } else {
        std::fs::File::open(path).and_then(|file| file.take(LIMIT).read_to_end(bytes))
    };
    match read {
        Ok(length) if (length as u64) < LIMIT => Ok(()),
        Ok(_) => Err(Diagnostic::io(
            "read",
            path,
            "it reaches the limit of 1 GiB",
        )),
        Err(cause) => Err(Diagnostic::io("read", path, cause)),
    }
}

/// Replaces a file atomically, or writes to standard output for `-`.
///
/// The file is written even if it is unchanged, since `make` judges by its time.
fn write_output(path: &Path, bytes: &[u8]) -> Outcome {
    if path == Path::new("-") {
        print(bytes)
    } else {
        Ok(files::write(path, bytes)?)
    }
}
