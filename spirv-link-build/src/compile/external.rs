//! Runs the command of a `[compiler.*]` table.

use std::collections::HashSet;
use std::ffi::OsString;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::rc::Rc;
use std::time::{Duration, SystemTime};

use super::headers::{HeaderName, Headers, SourceFile, read_plain_file};
use super::language::{extension_of_stage, stage_of_name};
use super::program::{self, Finished, Scratch};
use super::{CompilerCommand, Define, Identity, Request, Session, depfile, fault, with_line_feeds};
use crate::base::{Diagnostic, ErrorKind, Location, Result, decode};
use crate::module::words_from_bytes;

/// These may stand within an argument.
const VALUES: [&str; 5] = ["{input}", "{output}", "{depfile}", "{stage}", "{target}"];
/// Each of these is an argument of its own, and stands for any number of them.
const LISTS: [&str; 2] = ["{defines}", "{include-dirs}"];
const OUTPUT: &str = "output.spv";
const DEPFILE: &str = "output.d";
/// How much of a compiler's log a message shows.
const SHOWN_LINES: usize = 60;

impl CompilerCommand {
    /// Refuses an empty command, an unknown placeholder, and a missing `{input}`.
    pub(crate) fn check(&self) -> Result<(), Diagnostic> {
        let refuse = |cause: String| {
            Diagnostic::new(
                ErrorKind::Config,
                format!("the command of compiler `{}` {cause}", self.name),
            )
        };
        for argument in self
            .command
            .iter()
            .filter(|argument| !LISTS.contains(&argument.as_str()))
        {
            let unknown = placeholders(argument).find(|found| !VALUES.contains(found));
            if let Some(list) = unknown.filter(|found| LISTS.contains(found)) {
                return Err(refuse(format!(
                    "must have `{list}` as an argument of its own"
                )));
            } else if let Some(unknown) = unknown {
                let known = VALUES.into_iter().chain(LISTS);
                let note = format!(
                    "the placeholders are {}",
                    Vec::from_iter(known.clone()).join(", ")
                );
                return Err(refuse(format!("has the unknown placeholder `{unknown}`"))
                    .note(note)
                    .suggest(unknown, known));
            }
        }
        if self.command.len() < 2 || !self.mentions("{input}") {
            let help = r#"it is a program and its arguments, such as ["slangc", "{input}", "-o", "{output}"]"#;
            return Err(refuse("has no `{input}` argument".into()).help(help));
        }
        Ok(())
    }

    fn mentions(&self, placeholder: &str) -> bool {
        self.command
            .iter()
            .any(|argument| argument.contains(placeholder))
    }

    /// Compilers copy paths into debug information, so they get relative ones where possible.
    fn shorten(&self, path: &Path) -> PathBuf {
        match path.strip_prefix(&self.directory) {
            Ok(short) if short.as_os_str().is_empty() => ".".into(),
            Ok(short) if short.as_os_str().as_encoded_bytes().starts_with(b"-") => {
                Path::new(".").join(short)
            }
            Ok(short) => short.into(),
            Err(_) => std::path::absolute(path).unwrap_or_else(|_| path.into()),
        }
    }
}

/// Each `{word}` in `argument`. A script's `${word}` is none.
fn placeholders(argument: &str) -> impl Iterator<Item = &str> {
    argument.match_indices('{').filter_map(|(at, _)| {
        let length =
            argument[at + 1..].find(|c: char| !c.is_ascii_lowercase() && !"-_".contains(c))?;
        let found = argument
            .get(at..at + length + 2)
            .filter(|found| found.ends_with('}'))?;
        (length > 0 && !argument[..at].ends_with('$')).then_some(found)
    })
}

pub(super) fn identify(compiler: &CompilerCommand) -> Result<Identity> {
    let name = compiler.command.first().map_or("", String::as_str);
    let found = match Path::new(name).components().count() {
        1 => program::find_on_path(&[name]),
        _ => program::executable_at(&compiler.directory.join(name)),
    };
    let found = found.ok_or_else(|| {
        Diagnostic::new(
            ErrorKind::Io,
            format!(
                "cannot find `{name}`, the program of compiler `{}`",
                compiler.name
            ),
        )
        .help("install it and put it on `PATH`, or give its path from the manifest's folder")
    })?;
    let identity = program::identify(found)?;
    let mut hasher = blake3::Hasher::new();
    hasher.update(identity.hash.as_bytes());
    for word in compiler.command[1..]
        .iter()
        .chain([&compiler.define_flag, &compiler.include_flag])
    {
        hasher
            .update(&(word.len() as u64).to_le_bytes())
            .update(word.as_bytes());
    }
    Ok(Identity {
        hash: hasher.finalize(),
        ..identity
    })
}

pub(super) fn compile(
    session: &mut Session,
    compiler: &CompilerCommand,
    identity: &Identity,
) -> Result<Vec<u32>> {
    let request = session.request;
    let scratch = Scratch::new(request.scratch)?;
    let started = modified(scratch.path());
    read_beforehand(&mut session.headers, compiler, request);

    let mut command = Command::new(identity.program.as_deref().unwrap_or(Path::new("")));
    command.args(arguments(compiler, request, scratch.path())?);
    if !compiler.directory.as_os_str().is_empty() {
        command.current_dir(&compiler.directory);
    }
    let finished = program::run(&mut command)?;

    let rules = fs::read(scratch.path().join(DEPFILE)).unwrap_or_default();
    let source = fs::canonicalize(request.path).ok();
    for name in depfile::prerequisites(&with_line_feeds(&decode(&rules)), |name| {
        compiler.directory.join(name).is_file()
    }) {
        let path = compiler.directory.join(&name);
        if fs::canonicalize(&path).ok() != source && !path.starts_with(scratch.path()) {
            // What cannot be read cannot be watched for changes.
            session.cacheable &= matches!(session.headers.read(path, name), Ok(Some(_)));
        }
    }
    session.cacheable &= nothing_changed(&session.headers, request, started);
    module_of(finished, session, compiler, scratch.path())
}

/// Reads the scripts that the command names, and every header that an `#include` might mean.
///
/// A depfile comes too late for hashing before the run, and omits the places where a header was
/// sought in vain. Some compilers write none.
fn read_beforehand(headers: &mut Headers, compiler: &CompilerCommand, request: &Request) {
    for argument in &compiler.command[1..] {
        let path = compiler.directory.join(argument);
        if path.is_file() {
            let _ = headers.read(path, argument.clone());
        }
    }
    let root = Rc::new(SourceFile::of(request));
    let mut seen = HashSet::new();
    let mut pending = vec![root.clone()];
    while let Some(file) = pending.pop() {
        for line in decode(&file.bytes).split(['\n', '\r']) {
            let directive = line.trim_start().strip_prefix('#').map(str::trim_start);
            if let Some(header) =
                directive.and_then(|rest| HeaderName::parse(rest.strip_prefix("include")?))
                && let Ok(found) = headers.find(header, &[root.clone(), file.clone()])
                && seen.insert(found.identity())
            {
                pending.push(found);
            }
        }
    }
}

fn modified(path: &Path) -> Option<SystemTime> {
    fs::metadata(path)
        .and_then(|metadata| metadata.modified())
        .ok()
}

/// Whether the compiler read the bytes that we hashed.
fn nothing_changed(headers: &Headers, request: &Request, started: Option<SystemTime>) -> bool {
    // A time in the future comes from another clock, and not from an edit.
    let ended = SystemTime::now() + Duration::from_secs(2);
    let holds = |path: &Path, hash: Option<blake3::Hash>| {
        let touched = modified(path).is_some_and(|time| Some(time) > started && time < ended);
        !touched
            && read_plain_file(path).is_ok_and(|bytes| bytes.as_deref().map(blake3::hash) == hash)
    };
    holds(request.path, Some(blake3::hash(request.source)))
        && headers
            .dependencies
            .iter()
            .all(|file| holds(&file.path, file.hash))
}

fn arguments(
    compiler: &CompilerCommand,
    request: &Request,
    scratch: &Path,
) -> Result<Vec<OsString>> {
    let defines = request.defines.iter().flat_map(|(name, value)| {
        let value = match value {
            Define::Bool(truth) => ["0", "1"][usize::from(*truth)],
            Define::Text(text) => text,
        };
        flagged(&compiler.define_flag, format!("{name}={value}").into())
    });
    let folders = request.include_dirs.iter();
    let folders =
        folders.flat_map(|dir| flagged(&compiler.include_flag, compiler.shorten(&dir.path).into()));
    let mut lists: [Vec<OsString>; 2] = [defines.collect(), folders.collect()];

    let stage = request
        .options
        .stage
        .or_else(|| stage_of_name(request.name))
        .and_then(extension_of_stage);
    if stage.is_none() && compiler.mentions("{stage}") {
        let message = format!(
            "compiler `{}` needs the stage of {}",
            compiler.name, request.name
        );
        let help = "put it in the file's name, as in `blur.comp.hlsl`, or give the input a `stage`";
        return Err(Diagnostic::new(ErrorKind::Config, message)
            .help(help)
            .into());
    }
    let values: [OsString; 5] = [
        compiler.shorten(request.path).into(),
        scratch.join(OUTPUT).into(),
        scratch.join(DEPFILE).into(),
        stage.unwrap_or_default().into(),
        format!("vulkan1.{}", super::glsl::vulkan_minor(request.target)).into(),
    ];
    let mut arguments = Vec::new();
    for template in &compiler.command[1..] {
        match LISTS.iter().position(|list| list == template) {
            Some(list) => arguments.append(&mut lists[list]),
            None => arguments.push(fill(template, &values)),
        }
    }
    arguments.extend(lists.into_iter().flatten());
    Ok(arguments)
}

/// A flag that ends in a space is an argument of its own.
fn flagged(flag: &str, value: OsString) -> Vec<OsString> {
    match flag.strip_suffix(' ') {
        _ if flag.is_empty() => Vec::new(),
        Some(flag) => vec![flag.into(), value],
        None => vec![OsString::from_iter([flag.into(), value])],
    }
}

fn fill(mut template: &str, values: &[OsString]) -> OsString {
    let mut filled = OsString::new();
    while let Some(first) = template.chars().next() {
        let found = VALUES
            .iter()
            .position(|placeholder| template.starts_with(placeholder));
        let (own, rest) = template.split_at(found.map_or(first.len_utf8(), |at| VALUES[at].len()));
        filled.push(found.map_or(own.as_ref(), |at| values[at].as_os_str()));
        template = rest;
    }
    filled
}

fn module_of(
    mut finished: Finished,
    session: &mut Session,
    compiler: &CompilerCommand,
    scratch: &Path,
) -> Result<Vec<u32>> {
    let name = session.request.name;
    let bytes = match compiler.mentions("{output}") {
        true => fs::read(scratch.join(OUTPUT)).unwrap_or_default(),
        false if finished.status.success() => std::mem::take(&mut finished.stdout),
        false => Vec::new(),
    };
    let log = finished.log().replace(
        &format!("{}{}", scratch.display(), std::path::MAIN_SEPARATOR),
        "",
    );
    let lines: Vec<&str> = log
        .lines()
        .filter(|line| !line.trim().is_empty())
        .take(SHOWN_LINES)
        .collect();
    let with = |word: &'static str| {
        lines
            .iter()
            .filter(move |line| line.to_ascii_lowercase().contains(word))
    };
    // The compiler names files from its own manifest's folder, which may be a shader crate's.
    let folder = name
        .split_inclusive('/')
        .next()
        .filter(|it| it.ends_with(">/"));
    let locate = |line| {
        let mut location = location_in(line)?;
        if Path::new(&location.file).is_relative() {
            location.file.insert_str(0, folder.unwrap_or_default());
        }
        Some(location)
    };
    if finished.status.success() && !bytes.is_empty() {
        let warnings = with("warning").filter_map(|line| Some(fault(*line).at(locate(line)?)));
        session.warnings.extend(warnings);
        return words_from_bytes(
            &format!("what compiler `{}` made of {name}", compiler.name),
            &bytes,
        );
    }
    let mut failed = fault(match finished.status.success() {
        true => format!("compiler `{}` wrote no module for {name}", compiler.name),
        false => format!(
            "compiler `{}` failed on {name} ({})",
            compiler.name, finished.status
        ),
    });
    failed.location = with("error").find_map(|line| locate(line));
    failed
        .notes
        .extend((!lines.is_empty()).then(|| lines.join("\n")));
    Err(failed.into())
}

/// Reads `file:line:` or `file(line):`, with or without a column, and with or without a label before.
fn location_in(line: &str) -> Option<Location> {
    let line = line
        .strip_prefix("ERROR: ")
        .or(line.strip_prefix("WARNING: "))
        .unwrap_or(line);
    let (place, _) = line.split_once(": ")?;
    let (at, _) = place.match_indices([':', '(']).find(|&(at, _)| {
        place[at + 1..]
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b":,) ".contains(&byte))
    })?;
    let mut numbers = place[at + 1..]
        .split([':', ',', ')'])
        .map(|number| number.trim().parse().ok());
    let (line, column) = (numbers.next()??, numbers.next().flatten().unwrap_or(0));
    Some(Location::new(
        place[..at].trim_start_matches("./"),
        line,
        column,
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn places_are_read_in_each_compilers_style() {
        let read = |line| location_in(line).map(|place| place.to_string());
        assert_eq!(read("a b.hlsl:3:7: error: no").unwrap(), "a b.hlsl:3:7");
        assert_eq!(
            read("ERROR: ./x (2).hlsl:12: 'y' : no").unwrap(),
            "x (2).hlsl:12"
        );
        assert_eq!(
            read("C:\\a.slang(5): error 30015: no").unwrap(),
            "C:\\a.slang:5"
        );
        assert_eq!(read("a.fx(5, 9): error X3004: no").unwrap(), "a.fx:5:9");
        assert_eq!(read("glslc: error: no input"), None);
    }
}
