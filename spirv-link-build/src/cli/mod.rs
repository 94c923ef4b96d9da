//! The `spirv-link-build` command.

mod build;
mod command;
mod inspect;
mod link;
mod messages;
mod streams;
mod tables;
mod text;

use std::ffi::OsString;
use std::process::ExitCode;

use command::{Args, Command, Failure, Outcome};
use streams::{print, say};

use crate::base::{Diagnostic, is_catching_panic};
use crate::host::program;

const COMMANDS: &[Command] = &[
    build::BUILD,
    build::CHECK,
    build::WATCH,
    link::COMMAND,
    inspect::COMMAND,
    text::ASSEMBLE,
    text::DISASSEMBLE,
];

/// Runs the command that the process's arguments name.
///
/// The status is 0 for success, 1 for bad input and 2 for bad usage.
pub fn main() -> ExitCode {
    // This process is ours alone, so a panic that becomes an error need not be printed too.
    let report_panic = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !is_catching_panic() {
            report_panic(panic);
        }
    }));
    let mut words = program::arguments();
    let name = words.next().unwrap_or_default();
    let name = name.to_string_lossy();
    let command = find(&name);
    let outcome = match command {
        Some(command) => run(command, words.collect()),
        None => run_without_command(&name, words.next()),
    };
    let (error, status) = match outcome {
        Ok(()) => return ExitCode::SUCCESS,
        Err(Failure::Reported) => return ExitCode::FAILURE,
        Err(Failure::Input(error)) => (error.to_string(), 1),
        Err(Failure::Usage(error)) => {
            let topic = command.map_or(String::new(), |command| format!(" {}", command.name));
            (
                format!("{error}\n\nSee `spirv-link-build{topic} --help`."),
                2,
            )
        }
    };
    say(error);
    ExitCode::from(status)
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
            let unknown = Diagnostic::config(format!("unknown command `{word}`"));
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
    print(format!("spirv-link-build {}\n", env!("CARGO_PKG_VERSION")))
}
