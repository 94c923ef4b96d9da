//! What subcommands share: their description, their failures, and the reading of their arguments.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::base::{Diagnostic, Error};

/// One subcommand.
pub(super) struct Command {
    pub name: &'static str,
    /// One line, for the list of commands.
    pub summary: &'static str,
    /// What `--help` prints. An unknown flag is compared with the flags that it mentions.
    pub help: &'static str,
    pub run: fn(Args) -> Outcome,
}

/// Why a command stopped.
pub(super) enum Failure {
    /// The command line is wrong: exit status 2.
    Usage(Error),
    /// The input is wrong: exit status 1.
    Input(Error),
    /// The same, but the errors have been printed.
    Reported,
}

pub(super) type Outcome<T = ()> = Result<T, Failure>;

impl Failure {
    pub fn usage(message: impl Into<String>) -> Self {
        Self::Usage(Diagnostic::config(message).into())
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

pub(super) enum Arg {
    /// A flag, with its dashes and without its value, such as `--target-env` or `-o`.
    Flag(String),
    /// Anything else, `-` included.
    Path(PathBuf),
}

/// Reads `--flag value`, `--flag=value`, `--`, and paths in any encoding.
pub(super) struct Args {
    words: std::vec::IntoIter<OsString>,
    help: &'static str,
    /// The flag that `next` returned last.
    flag: String,
    /// What followed its `=`, until that is taken.
    attached: Option<OsString>,
    only_paths: bool,
}

impl Args {
    pub fn new(words: Vec<OsString>, help: &'static str) -> Self {
        Self {
            words: words.into_iter(),
            help,
            flag: String::new(),
            attached: None,
            only_paths: false,
        }
    }

    pub fn next(&mut self) -> Outcome<Option<Arg>> {
        if self.attached.is_some() {
            return Err(Failure::usage(format!("`{}` takes no value", self.flag)));
        }
        let Some(word) = self.words.next() else {
            return Ok(None);
        };
        let bytes = word.as_encoded_bytes();
        if self.only_paths || bytes.len() < 2 || bytes[0] != b'-' {
            return Ok(Some(Arg::Path(word.into())));
        }
        if bytes == b"--" {
            self.only_paths = true;
            return self.next();
        }
        let equals = bytes.iter().position(|&byte| byte == b'=');
        self.flag = String::from_utf8_lossy(&bytes[..equals.unwrap_or(bytes.len())]).into_owned();
        self.attached = equals.map(|at| tail(&word, at + 1));
        Ok(Some(Arg::Flag(self.flag.clone())))
    }

    /// The value of the last flag, as a path.
    pub fn path(&mut self) -> Outcome<PathBuf> {
        let value = self.attached.take().or_else(|| self.words.next());
        let value = value.filter(|value| !value.is_empty()).map(PathBuf::from);
        value.ok_or_else(|| Failure::usage(format!("`{}` needs a value", self.flag)))
    }

    /// The value of the last flag, as `parse` reads it. A value that it refuses is bad usage.
    pub fn parse<T>(&mut self, parse: impl FnOnce(&str) -> crate::base::Result<T>) -> Outcome<T> {
        parse(&self.path()?.to_string_lossy()).map_err(Failure::Usage)
    }

    /// The failure for a last flag that the command does not have.
    pub fn unknown_flag(&self) -> Failure {
        let words = self.help.split([' ', '\n', ',', '[', ']', '=']);
        let unknown = Diagnostic::config(format!("unknown flag `{}`", self.flag));
        let flags = words.filter(|word| word.starts_with("--"));
        Failure::Usage(unknown.suggest(&self.flag, flags).into())
    }
}

/// `word` from byte `start` on; all before it is ASCII in any flag that exists.
fn tail(word: &OsStr, start: usize) -> OsString {
    #[cfg(unix)]
    {
        use std::os::unix::ffi::OsStrExt;
        OsStr::from_bytes(&word.as_bytes()[start..]).into()
    }
    #[cfg(windows)]
    {
        use std::os::windows::ffi::{OsStrExt, OsStringExt};
        OsString::from_wide(&word.encode_wide().skip(start).collect::<Vec<_>>())
    }
    #[cfg(not(any(unix, windows)))]
    {
        let text = String::from_utf8_lossy(&word.as_encoded_bytes()[start..]);
        text.into_owned().into()
    }
}
