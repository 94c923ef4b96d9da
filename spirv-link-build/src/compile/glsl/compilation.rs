//! Runs glslang on one preprocessed file, explains its messages, and prepares its module for linking.

use spirv::{Capability, Op, SourceLanguage};

use super::describe::{self, Probe};
use super::dialect::{GlslDialect, INCLUDE_EXTENSIONS};
use super::glslang::Glslang;
use super::job::Job;
use super::scan::{self, Outline};
use super::{
    assumed_modes, globals, keep_alive, layouts, levels, nesting, references, storage_types, stubs,
    unsized_arrays, workgroup,
};
use crate::base::{Diagnostic, Error, Map, Result, Set};
use crate::compile::compiled::functions_by_name;
use crate::compile::debug;
use crate::compile::frontend::CompileState;
use crate::compile::preprocess::lines::Position;
use crate::compile::preprocess::numbers::macro_constants;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::tag::Tag;
use crate::compile::request::{Output, Request, Stop};
use crate::compile::symbols::{self, Declared};
use crate::compile::text::fault;
use crate::compile::tool::glslang_log::{self, Message};
use crate::module::{Inst, Module, SourceSymbol};
use crate::reflect::SourceInfo;

pub(super) type Run = (Option<Vec<u32>>, Vec<Message>);

pub(super) struct Compilation {
    shader: Preprocessed,
    outline: Outline,
    pub dialect: GlslDialect,
    /// Whether the workgroup size is left to the linker. This turns false if glslang refuses that.
    open_size: bool,
    /// Whether the interface is wanted.
    is_described: bool,
    probes: Vec<Probe>,
    /// The macros of [`levels`], if the file needs those.
    level_macros: Option<String>,
    /// The macros of [`storage_types`].
    constructor_macros: String,
}

impl Compilation {
    pub fn new(request: &Request, shader: Preprocessed, dialect: GlslDialect) -> Result<Self> {
        let outline = scan::outline(&shader.tokens);
        let is_described = outline.is_complete && (request.always_describes || outline.is_library);
        let probes = match outline.is_complete {
            true => describe::probes(&shader, is_described),
            false => Vec::new(),
        };
        Ok(Self {
            open_size: workgroup::first_read(&shader, &outline, dialect.stage).is_some(),
            level_macros: levels::macros(&shader, &outline, dialect.stage)?,
            constructor_macros: storage_types::macros(&shader, &dialect.extensions),
            shader,
            outline,
            dialect,
            is_described,
            probes,
        })
    }

    /// Roughly how many bytes of memory it holds.
    pub fn size(&self) -> usize {
        self.shader.text.len() + size_of_val(&*self.shader.tokens)
    }

    /// After [`Stop::WaitingForBatch`], the next call goes on with the text that was queued.
    pub fn run(&mut self, request: &Request, glslang: &Glslang) -> Result<Run, Stop> {
        if self.open_size {
            let layout = workgroup::open_layout(&self.outline);
            let run = self.run_with(&layout, request, glslang)?;
            self.open_size = run.0.is_some();
            if self.open_size {
                return Ok(run);
            }
        }
        self.run_with("", request, glslang)
    }

    fn run_with(&mut self, first: &str, request: &Request, glslang: &Glslang) -> Result<Run, Stop> {
        loop {
            let macros = self.level_macros.clone().unwrap_or_default() + &self.constructor_macros;
            let additions = [&*macros, first];
            let text = stubs::whole_text(additions, &self.shader, &self.outline, &self.dialect);
            let probes = &mut self.probes;
            let probe = describe::text(probes, &self.shader);
            let text = text + &probe;
            let probe = (!probe.is_empty()).then_some(describe::PROBE);
            let with_calls =
                || keep_alive::with_calls(&text, &self.shader, &self.outline, &self.dialect, probe);
            let output = glslang.run(&Job {
                request,
                stage: self.dialect.stage,
                text: &text,
                functions: self.outline.definitions.len(),
                with_calls: &with_calls,
            })?;
            let mut messages = glslang_log::messages(&output.log);
            messages.retain(|it| it.tag != Some(Tag::KeepAlive));
            if describe::drop_refused(probes, &mut messages) {
                continue;
            }
            // A definition can spell its prototype's types another way, as `[N]` for `[4]`.
            let needless = messages.iter().find_map(|message| match message.tag {
                Some(Tag::Stub(index)) if message.text.contains("already has a body") => {
                    Some(index)
                }
                _ => None,
            });
            match needless.filter(|&index| index < self.outline.prototypes.len()) {
                Some(index) => self.outline.prototypes.remove(index),
                None => return Ok((output.words, messages)),
            };
        }
    }

    pub fn conclude(
        &self,
        words: Option<Vec<u32>>,
        messages: &[Message],
        state: &mut CompileState,
    ) -> Result<Output> {
        let request = state.request;
        let (shader, outline, stage) = (&self.shader, &self.outline, self.dialect.stage);
        let explain = |errors: bool| {
            let chosen = messages.iter().filter(|message| message.is_error == errors);
            // glslang links even after a parse error, and then reports the missing parts as well.
            let parsed = chosen.clone().all(|message| message.line == 0);
            let chosen = chosen.filter(|message| parsed || !message.text.starts_with("Linking"));
            let mut all = Vec::from_iter(chosen.map(|message| self.explain(message, request)));
            // Later errors on a line are consequences of the first.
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
        let mut module = Module::read_words(request.name, &words)?;
        keep_alive::remove(&mut module);
        state.warnings = explain(false);
        if self.open_size {
            workgroup::mark(&mut module);
        } else if let Some(read) = workgroup::first_read(shader, outline, stage) {
            workgroup::check_stated(shader, outline, read)?;
        }
        self.link_ready(module, request)
    }

    fn explain(&self, message: &Message, request: &Request) -> Diagnostic {
        let Message { token, text, .. } = message;
        let cause = message.cause();
        let place = self.place_of(message).unwrap_or_default();
        let mut label = self.shader.label(place, token);
        label.name = self
            .dialect
            .imports
            .name_at(place)
            .map(String::from)
            .or(label.name);
        let mut explained = fault(cause.replace(stubs::RESULT, "the result")).label(label);
        if let Some(Tag::Define(index)) = message.tag
            && let Some((name, _)) = request.defines.get(index)
        {
            return explained.note(format!("in `{name}` of `defines`"));
        }
        // A call can fail because of an argument's type, so any hint may apply.
        let hints = &self.dialect.imports.hints;
        explained.notes.extend(match hints.get(token) {
            Some(hint) => vec![hint.clone()],
            None if text.contains("no matching overloaded") || text.contains("syntax error") => {
                Set::from_iter(hints.values().cloned())
                    .into_iter()
                    .take(3)
                    .collect()
            }
            None => Vec::new(),
        });
        explained.help = self.advice(message, request);
        explained
    }

    fn place_of(&self, message: &Message) -> Option<Position> {
        let Message { text, line, .. } = message;
        match message.tag {
            Some(Tag::File(file)) => Some(Position { file, line: *line }),
            Some(Tag::Stub(index)) => Some(self.outline.prototypes.get(index)?.name.place),
            _ if text.contains("version") => Some(self.dialect.version_place),
            _ if text.contains("end of file") => Some(self.shader.tokens.last()?.place),
            _ => None,
        }
    }

    fn advice(&self, Message { token, text, .. }: &Message, request: &Request) -> Vec<String> {
        let last = text.rsplit(' ').next().unwrap_or_default();
        let mut defines = request.defines.iter();
        if text.contains("Macro redefined") && defines.any(|(name, _)| name == last) {
            return vec![format!(
                "`defines` sets `{last}` too: put this one inside `#ifndef {last}`"
            )];
        }
        let mut advice = Vec::new();
        if text.contains("memory exhausted") {
            advice.push("glslang cannot parse code that nests this deeply; a long chain of `else if` can become a `switch`");
        }
        if text.contains("no matching overloaded function") && !self.outline.declares(token) {
            advice.push("to call a function of another file, include `<package/file.h>`, or declare it: `float name(float x);`");
        }
        let mut of_layout =
            "must be sized|primitive type|inconsistent|fixed workgroup size".split('|');
        if self.outline.is_library && of_layout.any(|words| text.contains(words)) {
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

    fn link_ready(&self, mut module: Module, request: &Request) -> Result<Output> {
        nesting::check(&module)?;
        let (shader, outline) = (&self.shader, &self.outline);
        let is_ours = |inst: Inst| {
            inst.op == Op::SourceExtension && INCLUDE_EXTENSIONS.contains(&&*module.text(inst))
        };
        let history = module.history.iter().copied();
        module.history = history.filter(|&inst| !is_ours(inst)).collect();
        if request.debug_info.has_lines() {
            self.describe_sources(&mut module);
        }
        unsized_arrays::restore(&mut module, &shader.tokens);
        let declared = self.declared(&module)?;
        symbols::mark(&mut module, declared, request)?;
        if !self.constructor_macros.is_empty() {
            storage_types::restore_copies(&mut module)?;
        }
        if self.level_macros.is_some() {
            levels::restore(&mut module)?;
        }
        let of_layout = match self.is_described || outline.definitions.len() > 1 {
            true => assumed_modes::mark(&mut module, shader, self.dialect.stage, self.open_size),
            false => Set::new(),
        };
        globals::mark_included(&mut module, shader);
        if outline.is_library {
            globals::mark_private(&mut module, shader);
        }
        let imports = &self.dialect.imports;
        imports.mark(&mut module, shader)?;
        let constants = describe::constants(&module, &self.probes, shader);
        let references = match module.has_capability(Capability::PhysicalStorageBufferAddresses) {
            true => references::stated(&shader.tokens, &constants),
            false => Map::new(),
        };
        let alignments = references
            .iter()
            .map(|(name, it)| (name.clone(), it.alignment));
        let reference_alignments = alignments.collect();
        let interface = self.is_described.then(|| {
            let facts = describe::facts(shader, imports, references);
            describe::describe(&module, &self.probes, facts, &of_layout)
        });
        let source_info = SourceInfo {
            constants: [constants, macro_constants(shader)].concat(),
            reference_alignments,
            included: globals::included_resources(&module, shader),
            ..SourceInfo::default()
        }
        .to_record_unless_empty();
        describe::remove_probes(&mut module);
        if outline.shares_initialisers {
            globals::extract_initialiser(&mut module)?;
        }
        if outline.is_library
            && let Some(main) = module.entry_points.first()
        {
            module.make_library(main.function);
        }
        Ok(Output {
            source_info,
            ..symbols::finish(module, interface, request)?
        })
    }

    fn describe_sources(&self, module: &mut Module) {
        let (shader, prototypes) = (&self.shader, &self.outline.prototypes);
        // With source-level information glslang names its language only there, and the linker needs it.
        if !module.history.iter().any(|it| it.op == Op::Source) {
            let version = self.dialect.number().unsigned_abs();
            let source = module.make(Op::Source, &[SourceLanguage::GLSL as u32, version]);
            module.history.push(source);
        }
        let files = shader.files.iter();
        let files = files.map(|file| (&*file.name, file.read.as_ref().map(|it| &*it.text)));
        debug::describe_sources(module, &Vec::from_iter(files), |name| {
            let file = match Tag::parse(name)? {
                Tag::File(file) => file,
                Tag::Stub(index) => prototypes.get(index)?.name.place.file,
                _ => return Some(0),
            };
            // The module behind a generated header brings its own text, under the same name.
            Some(if shader.file(file).is_generated {
                0
            } else {
                file.0 as usize
            })
        });
    }

    /// glslang writes functions in the order of their bodies, which tells overloads apart.
    fn declared(&self, module: &Module) -> Result<Vec<Declared>> {
        let mut functions = functions_by_name(module);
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
            let imported = self.dialect.imports.name_at(declaration.name.place);
            let symbol = SourceSymbol {
                name: imported.map_or(name, String::from),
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
