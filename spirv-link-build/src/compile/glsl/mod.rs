//! Compiles a GLSL file on its own, though glslang knows only whole programs.
//!
//! Each prototype without a body gets a stub, and a library gets an empty `main`. After one run of
//! glslang the stubs become imports, and that `main` becomes the library's initialiser.

#[cfg(feature = "bundled-glslang")]
mod bundled;
mod condition;
mod declarations;
mod dialect;
mod globals;
#[cfg(not(feature = "bundled-glslang"))]
mod glslang;
mod layouts;
mod lines;
mod log;
mod macros;
mod preprocess;
mod scan;
mod stage;
mod stubs;
mod tag;
mod workgroup;

use std::rc::Rc;

#[cfg(feature = "bundled-glslang")]
use bundled as glslang;
pub(super) use declarations::{declarations, references};
use dialect::Dialect;
pub(super) use glslang::identify;
use lines::Position;
use log::Message;
use preprocess::{Preprocessed, preprocess};
use scan::Outline;
use spirv::Op;
use tag::Tag;

use super::headers::SourceFile;
use super::symbols::{self, Declared};
use super::{CompileState, Identity, Request, debug, fault};
use crate::base::{Diagnostic, Error, Result, Stage, Target};
use crate::module::{Inst, Module, SourceSymbol};

/// One run of glslang.
struct Job<'a> {
    request: &'a Request<'a>,
    stage: Stage,
    text: &'a str,
}

struct Answer {
    /// `None` if there were errors.
    words: Option<Vec<u32>>,
    log: String,
}

/// Of the oldest Vulkan 1.x that loads what is compiled for `target`.
pub(super) fn vulkan_minor(target: Target) -> u8 {
    [0, 1, 1, 1, 1, 2, 3][usize::from(target.compile_version().minor())]
}

pub(super) fn is_header(text: &str) -> bool {
    let is_version =
        |line: &lines::Line| matches!(lines::directive(&line.text), Some(("version", _)));
    // Nearly every shader is settled by its first bytes.
    !text.starts_with("#version")
        && lines::logical_lines(text).is_ok_and(|lines| !lines.iter().any(is_version))
}

pub(super) fn compile(state: &mut CompileState, compiler: &Identity) -> Result<Vec<u32>> {
    let request = state.request;
    let file = Rc::new(SourceFile::of(request));
    let stage = default_stage(state, &file);
    let mut dialect = Dialect::new(request, stage);
    let mut corrected = Vec::new();
    loop {
        let (messages, outcome) = attempt(state, compiler, &file, &mut dialect)?;
        let wrong = messages.iter().find_map(|message| match message.tag {
            Some(Tag::Guess(index)) => Some(index),
            _ => None,
        });
        match wrong.and_then(|index| dialect.guesses.iter_mut().nth(index)) {
            Some((name, guess)) if !corrected.contains(name) => {
                *guess = !*guess;
                corrected.push(name.clone());
            }
            _ => return outcome,
        }
        dialect = Dialect {
            guesses: dialect.guesses,
            ..Dialect::new(request, stage)
        };
    }
}

/// The stage for a file that states none.
fn default_stage(state: &mut CompileState, file: &Rc<SourceFile>) -> Stage {
    let mut dialect = Dialect::new(state.request, Stage::Fragment);
    let needed = || {
        let shader = preprocess(
            file.clone(),
            state.request,
            &mut state.headers,
            &mut dialect,
        )
        .ok()?;
        let outline = scan::outline(&shader.tokens);
        stage::needed(&shader.tokens, &outline).filter(|_| stubs::is_library(&outline))
    };
    state
        .request
        .stage()
        .is_none()
        .then(needed)
        .flatten()
        .unwrap_or(Stage::Fragment)
}

/// What glslang says under the dialect's guesses, and the outcome if those were right.
fn attempt(
    state: &mut CompileState,
    compiler: &Identity,
    file: &Rc<SourceFile>,
    dialect: &mut Dialect,
) -> Result<(Vec<Message>, Result<Vec<u32>>)> {
    let request = state.request;
    let shader = preprocess(file.clone(), request, &mut state.headers, dialect);
    let (dialect, stage) = (&*dialect, dialect.stage);
    let glslang = |text: &str| -> Result<Run> {
        let job = Job {
            request,
            stage,
            text,
        };
        let answer = glslang::run(compiler, &job)?;
        Ok((answer.words, log::messages(&answer.log)))
    };
    let shader = match shader {
        Ok(shader) => shader,
        Err(fault) if dialect.guesses.is_empty() => return Err(fault.into()),
        // The fault may lie in a branch that glslang would not take.
        Err(fault) => {
            let (_, messages) = glslang(&(stubs::preamble(dialect) + "void main() {}\n"))?;
            return Ok((messages, Err(fault.into())));
        }
    };
    let mut compilation = Compilation {
        request,
        outline: scan::outline(&shader.tokens),
        shader,
        dialect,
        open_size: false,
    };
    let (words, messages) = compilation.run(glslang)?;
    let outcome = compilation.conclude(words, &messages, &mut state.warnings);
    Ok((messages, outcome))
}

/// Makes the text for glslang, and drops it.
#[cfg(fuzzing)]
pub(super) fn prepare(request: &Request, headers: &mut super::Headers) {
    let mut dialect = Dialect::new(request, Stage::Fragment);
    let file = Rc::new(SourceFile::of(request));
    if let Ok(shader) = preprocess(file, request, headers, &mut dialect) {
        stubs::whole_text("", &shader, &scan::outline(&shader.tokens), &dialect);
    }
}

type Run = (Option<Vec<u32>>, Vec<Message>);

struct Compilation<'a> {
    request: &'a Request<'a>,
    shader: Preprocessed,
    outline: Outline,
    dialect: &'a Dialect,
    /// Whether the workgroup size is left to the linker.
    open_size: bool,
}

impl Compilation<'_> {
    fn run(&mut self, glslang: impl Fn(&str) -> Result<Run>) -> Result<Run> {
        if workgroup::first_read(&self.shader, &self.outline, self.dialect.stage).is_some() {
            let layout = workgroup::open_layout(&self.outline);
            let run = self.run_with(&layout, &glslang)?;
            self.open_size = run.0.is_some();
            if self.open_size {
                return Ok(run);
            }
        }
        self.run_with("", &glslang)
    }

    fn run_with(&mut self, first: &str, glslang: impl Fn(&str) -> Result<Run>) -> Result<Run> {
        loop {
            let text = stubs::whole_text(first, &self.shader, &self.outline, self.dialect);
            let (words, messages) = glslang(&text)?;
            // A definition can spell its prototype's types another way, as `[N]` for `[4]`.
            let needless = messages.iter().find_map(|message| match message.tag {
                Some(Tag::Stub(index)) if message.text.contains("already has a body") => {
                    Some(index)
                }
                _ => None,
            });
            match needless.filter(|&index| index < self.outline.prototypes.len()) {
                Some(index) => self.outline.prototypes.remove(index),
                None => return Ok((words, messages)),
            };
        }
    }

    fn conclude(
        &self,
        words: Option<Vec<u32>>,
        messages: &[Message],
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Vec<u32>> {
        let (shader, outline, stage) = (&self.shader, &self.outline, self.dialect.stage);
        let explain = |errors: bool| {
            let chosen = messages.iter().filter(|message| message.is_error == errors);
            // glslang links even what did not parse, and reports the holes.
            let parsed = chosen.clone().all(|message| message.line == 0);
            let chosen = chosen.filter(|message| parsed || !message.text.starts_with("Linking"));
            let mut all = Vec::from_iter(chosen.map(|message| self.explain(message)));
            // After its first error on a line, glslang reports what follows from that one.
            all.dedup_by(|later, first| {
                later.location == first.location
                    && first.location.as_ref().is_some_and(|at| at.line > 0)
            });
            all
        };
        let Some(words) = words else {
            Error::check(explain(true))?;
            return Err(fault("glslang failed, and did not say why").into());
        };
        let mut module = Module::read_words(self.request.name, &words)?;
        *warnings = [explain(false), shader.warnings.clone()].concat();
        if stubs::is_library(outline) {
            warnings.extend(layouts::guessed_length(&module, outline, stage));
        }
        if stage != Stage::Fragment
            && !self.dialect.is_stage_stated
            && let Some(call) = stage::first_implicit_level(&shader.tokens)
        {
            let message = format!(
                "this library needs the {stage} stage, so `{}` reads level 0 for a fragment shader too",
                call.text
            );
            let help = "state the stage, as in `x.comp.glsl`, or move what fragment shaders call to another file";
            warnings.push(
                fault(message)
                    .label(shader.label(call.place, &call.text))
                    .help(help),
            );
        }
        if self.open_size {
            workgroup::mark(&mut module);
        } else if let Some(read) = workgroup::first_read(shader, outline, stage) {
            warnings.push(workgroup::fixed(shader, outline, read)?);
        }
        self.link_ready(module)
    }

    fn explain(&self, message: &Message) -> Diagnostic {
        let Message { token, text, .. } = message;
        let cause = match token.is_empty() {
            true => text.clone(),
            false => format!("`{token}`: {text}"),
        };
        let label = self
            .shader
            .label(self.place_of(message).unwrap_or_default(), token);
        let mut explained = fault(cause.replace(stubs::RESULT, "the result")).label(label);
        if let Some(Tag::Define(index)) = message.tag
            && let Some((name, _)) = self.request.defines.get(index)
        {
            return explained.note(format!("in `{name}` of `defines`"));
        }
        explained.help = self.advice(message);
        explained
    }

    fn place_of(&self, message: &Message) -> Option<Position> {
        let Message { text, line, .. } = message;
        match message.tag {
            Some(Tag::File(file)) => Some(Position { file, line: *line }),
            Some(Tag::Stub(index)) => Some(self.outline.prototypes.get(index)?.name.place),
            _ if text.contains("version") => Some(self.shader.version_place),
            _ if text.contains("end of file") => Some(self.shader.tokens.last()?.place),
            _ => None,
        }
    }

    fn advice(&self, Message { token, text, .. }: &Message) -> Vec<String> {
        let last = text.rsplit(' ').next().unwrap_or_default();
        let mut defines = self.request.defines.iter();
        if text.contains("Macro redefined") && defines.any(|(name, _)| name == last) {
            return vec![format!(
                "`defines` sets `{last}` too: put this one inside `#ifndef {last}`"
            )];
        }
        let mut advice = Vec::new();
        if text.contains("no matching overloaded function") && !self.outline.declares(token) {
            advice.push("to call a function of another file, declare it: `float name(float x);`");
        }
        let mut of_layout =
            "must be sized|primitive type|inconsistent|fixed workgroup size".split('|');
        if stubs::is_library(&self.outline) && of_layout.any(|words| text.contains(words)) {
            advice.push(layouts::HELP);
        }
        let of_stage = text.contains("this stage")
            || token.starts_with("gl_")
            || token.starts_with("local_size")
            || token.contains("arrier");
        if of_stage && !self.dialect.is_stage_stated {
            advice.push(
                "a `.glsl` file is compiled for one stage; to choose it, name the file as in \
                 `x.comp.glsl`, or write `#pragma shader_stage(compute)`",
            );
        }
        let is_macro_name = token.len() > 1 && !token.contains(char::is_lowercase);
        if token == "#error" || is_macro_name && text.contains("undeclared") {
            advice.push("if the file needs a define, set it in `defines` or `variants`; `exclude` leaves a file out");
        }
        advice.into_iter().map(String::from).collect()
    }

    fn link_ready(&self, mut module: Module) -> Result<Vec<u32>> {
        let (request, shader, outline) = (self.request, &self.shader, &self.outline);
        let is_ours =
            |inst: Inst| inst.op == Op::SourceExtension && module.text(inst) == Tag::EXTENSION;
        let history = module.history.iter().copied();
        module.history = history.filter(|&inst| !is_ours(inst)).collect();
        if request.debug_info {
            let files = shader.files.iter();
            let files = files.map(|file| (&*file.name, file.read.as_ref().map(|it| &*it.text)));
            let files = Vec::from_iter(files);
            debug::describe_sources(&mut module, &files, |name| match Tag::parse(name)? {
                Tag::File(file) => Some(file.0 as usize),
                Tag::Stub(index) => Some(outline.prototypes.get(index)?.name.place.file.0 as usize),
                _ => Some(0),
            });
        }
        let declared = self.declared(&module)?;
        symbols::mark(&mut module, declared, request)?;
        globals::mark_included(&mut module, shader);
        if outline.shares_initialisers {
            globals::extract_initialiser(&mut module)?;
        }
        if let Some(main) = module
            .entry_points
            .first()
            .filter(|_| stubs::is_library(outline))
        {
            module.make_library(main.function);
        }
        symbols::finish(module, request)
    }

    /// glslang writes functions in the order of their bodies, which tells overloads apart.
    fn declared(&self, module: &Module) -> Result<Vec<Declared>> {
        let mut functions = symbols::functions_by_name(module);
        let definitions = self.outline.definitions.iter();
        let definitions = definitions.filter(|defined| !defined.name.is("main"));
        let mut declared = Vec::new();
        for declaration in definitions.chain(&self.outline.prototypes).rev() {
            let name = declaration.name.text.to_string();
            let location = self.shader.location(declaration.name.place);
            let Some(function) = functions.get_mut(&name).and_then(Vec::pop) else {
                let missing = fault(format!("glslang's output has no function `{name}`"));
                return Err(missing.at(location).into());
            };
            let symbol = SourceSymbol {
                name,
                location,
                directions: Some(declaration.directions.clone()),
            };
            declared.push(Declared {
                function,
                symbol,
                is_stub: !declaration.has_body,
            });
        }
        Ok(declared)
    }
}
