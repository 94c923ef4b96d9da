//! Runs the command of a `[compiler.*]` table.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use super::frontend::{CompileState, Compiler, Declarations, Frontend, Support};
use super::language::{CompilerCommand, extension_of_stage};
use super::preprocess::as_written;
use super::request::{Output, Request, Stop};
use super::symbols;
use super::text::fault;
use super::tool::inputs::{DEPFILE, Inputs};
use super::tool::log::{location_in, place_below};
use crate::base::{Diagnostic, ErrorKind, Result, TextFile, decode};
use crate::host::program::{self, Scratch};
use crate::host::{Digest, Observations, Release, digest_of};
use crate::module::words_from_bytes;

/// These placeholders may be part of an argument.
const VALUES: [&str; 5] = ["{input}", "{output}", "{depfile}", "{stage}", "{target}"];
/// Each of these placeholders is a whole argument, and expands to any number of arguments.
const LISTS: [&str; 2] = ["{defines}", "{include-dirs}"];
const OUTPUT: &str = "output.spv";

const SHOWN_LINES: usize = 60;

impl CompilerCommand {
    /// Refuses an empty command, an unknown placeholder, and a missing `{input}`.
    pub fn check(&self) -> Result<(), Diagnostic> {
        let refuse = |cause: String| {
            let message = format!("the command of compiler `{}` {cause}", self.name);
            Diagnostic::config(message)
        };
        let known = [&VALUES[..], &LISTS].concat();
        let is_list = |word: &str| LISTS.contains(&word);
        let words = self.command.iter().filter(|word| !is_list(word));
        let mut used = words.flat_map(|word| placeholders(word)).map(|it| it.1);
        if let Some(odd) = used.find(|it| !VALUES.contains(it)) {
            return Err(match is_list(odd) {
                true => refuse(format!("must have `{odd}` as an argument of its own")),
                false => refuse(format!("has the unknown placeholder `{odd}`"))
                    .note(format!("the placeholders are {}", known.join(", ")))
                    .suggest(odd, known),
            });
        }
        if self.command.len() < 2 || !self.mentions("{input}") {
            let help = r#"it is a program and its arguments, such as ["slangc", "{input}", "-o", "{output}"]"#;
            return Err(refuse("has no `{input}` argument".into()).help(help));
        }
        Ok(())
    }

    fn mentions(&self, placeholder: &str) -> bool {
        let mut used = self.command.iter().flat_map(|word| placeholders(word));
        used.any(|(_, found)| found == placeholder)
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

/// Each `{word}` in `argument`, with its offset. A shell's `${word}` does not count.
fn placeholders(argument: &str) -> impl Iterator<Item = (usize, &str)> {
    argument.match_indices('{').filter_map(|(at, _)| {
        let rest = argument[at + 1..].trim_start_matches(|c| matches!(c, 'a'..='z' | '-' | '_'));
        let found = &argument[at..argument.len() - rest.strip_prefix('}')?.len()];
        (found != "{}" && !argument[..at].ends_with('$')).then_some((at, found))
    })
}

impl Frontend for CompilerCommand {
    fn find_compiler(&self, _: Option<&str>, observed: &Observations) -> Result<Box<dyn Compiler>> {
        let name = self.command.first().map_or("", String::as_str);
        let found = match Path::new(name).components().count() {
            1 => observed.executable_on_path(&[name]),
            _ => observed.executable_at(&self.directory.join(name)),
        };
        let program = found.ok_or_else(|| {
            let table = &self.name;
            let message = format!("cannot find `{name}`, the program of compiler `{table}`");
            Diagnostic::new(ErrorKind::Io, message).help(
                "install it and put it on `PATH`, or give its path from the manifest's folder",
            )
        })?;
        // The program may be an interpreter, with the real compiler named in its script.
        let mut release = Release::new(observed);
        release.add(&program, None)?;
        for word in &self.command[1..] {
            let script = program::read_plain_file(&self.directory.join(word))
                .ok()
                .flatten();
            release.add_named_in(&decode(script.as_deref().unwrap_or(word.as_bytes())))?;
        }
        let flags = [&self.define_flag, &self.include_flag];
        Ok(Box::new(External {
            release: digest_of((release.digest(), &self.command, flags)),
            is_release_known: release.is_complete(),
            command: self.clone(),
            program,
        }))
    }

    fn support(&self) -> Support {
        Support::External
    }

    fn declarations(&self, file: &TextFile) -> Declarations {
        as_written::declarations(file, |_| false)
    }
}

struct External {
    command: CompilerCommand,
    program: PathBuf,
    release: Digest,
    /// If this is false, the compiler may be upgraded unseen, so its results are never cached.
    is_release_known: bool,
}

impl Compiler for External {
    fn release(&self) -> Digest {
        self.release
    }

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop> {
        let (request, command) = (state.request, &self.command);
        let scratch = Scratch::new(request.scratch)?;

        let inputs = Inputs::read(&mut state.headers, command, request, &scratch);
        let arguments = arguments(command, request, inputs.defines(request)?, scratch.path())?;
        let finished = program::run(&self.program, &arguments, &command.directory)?;

        inputs.complete(state, inputs.listed_in_depfile());
        state.knows_all_inputs &= self.is_release_known;
        let words = module_of(finished, state, command, &scratch)?;
        Ok(symbols::finish_foreign(words, request)?)
    }
}

fn arguments(
    compiler: &CompilerCommand,
    request: &Request,
    defines: Vec<(&str, String)>,
    scratch: &Path,
) -> Result<Vec<OsString>> {
    let defines = defines
        .iter()
        .flat_map(|(name, value)| flagged(&compiler.define_flag, format!("{name}={value}").into()));
    let folders = request.include_dirs.iter();
    let folders =
        folders.flat_map(|dir| flagged(&compiler.include_flag, compiler.shorten(&dir.path).into()));
    let mut lists: [Vec<OsString>; 2] = [defines.collect(), folders.collect()];

    let stage = request.stage().and_then(extension_of_stage);
    if stage.is_none() && compiler.mentions("{stage}") {
        let (table, file) = (&compiler.name, request.name);
        let message = format!("compiler `{table}` needs the stage of {file}");
        let help = "put it in the file's name, as in `blur.comp.hlsl`, or give the input a `stage`";
        let unknown = Diagnostic::config(message);
        return Err(unknown.help(help).into());
    }
    let values: [OsString; 5] = [
        compiler.shorten(request.path).into(),
        scratch.join(OUTPUT).into(),
        scratch.join(DEPFILE).into(),
        stage.unwrap_or_default().into(),
        format!("vulkan1.{}", request.target.vulkan_minor()).into(),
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

fn fill(template: &str, values: &[OsString]) -> OsString {
    let (mut filled, mut copied) = (OsString::new(), 0);
    for (at, found) in placeholders(template) {
        if let Some(value) = VALUES.iter().position(|&it| it == found) {
            filled.extend([template[copied..at].as_ref(), values[value].as_os_str()]);
            copied = at + found.len();
        }
    }
    filled.push(&template[copied..]);
    filled
}

fn module_of(
    mut finished: program::Output,
    state: &mut CompileState,
    compiler: &CompilerCommand,
    scratch: &Scratch,
) -> Result<Vec<u32>> {
    let (name, table, status) = (state.request.name, &compiler.name, finished.status);
    let bytes = match compiler.mentions("{output}") {
        true => scratch.read(OUTPUT),
        false if status.success() => std::mem::take(&mut finished.stdout),
        false => Vec::new(),
    };
    let log = program::log(&finished).replace(&*scratch.path().join("").to_string_lossy(), "");
    let lines = log.lines().filter(|line| !line.trim().is_empty());
    let lines: Vec<&str> = lines.take(SHOWN_LINES).collect();
    let with = |word: &'static str| {
        let lines = lines.iter().copied();
        lines.filter(move |line| line.to_ascii_lowercase().contains(word))
    };
    // The compiler's paths are relative to its manifest, which may be in a shader crate.
    let folder = name
        .split_inclusive('/')
        .next()
        .filter(|it| it.ends_with(">/"));
    let locate = |line: &str| {
        let mut location = location_in(line)?;
        if Path::new(&location.file).is_relative() {
            location.file.insert_str(0, folder.unwrap_or_default());
        }
        Some(location)
    };
    if status.success() && !bytes.is_empty() {
        let warnings = with("warning").filter_map(|line| Some(fault(line).at(locate(line)?)));
        state.warnings.extend(warnings);
        return words_from_bytes(&format!("what compiler `{table}` made of {name}"), &bytes);
    }
    let mut failed = fault(match status.success() {
        true => format!("compiler `{table}` wrote no module for {name}"),
        false => format!("compiler `{table}` failed on {name} ({status})"),
    });
    let mut below = lines.iter().filter_map(|line| place_below(line));
    failed.location = with("error")
        .find_map(locate)
        .or_else(|| below.find_map(|it| locate(&it)));
    failed.notes = Vec::from_iter((!lines.is_empty()).then(|| lines.join("\n")));
    Err(failed.into())
}
