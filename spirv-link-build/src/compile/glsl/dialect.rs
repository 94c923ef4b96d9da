//! What GLSL adds to the preprocessor: its directives, predefined macros and module headers.

use std::sync::Arc;

use super::modules::{self, Imports};
use crate::base::{Diagnostic, Map, Result, Set, Stage};
use crate::compile::frontend::CompileState;
use crate::compile::headers::{HeaderName, SourceFile};
use crate::compile::language::parse_stage;
use crate::compile::preprocess::lines::{Line, Position, edited};
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::preprocessor::{Dialect, Directive, preprocess};
use crate::compile::preprocess::tag::Tag;
use crate::compile::request::{Request, Stop};
use crate::compile::tool::glslang_log::Message;

/// The extensions for `#include` and for file names in `#line`. A shader's own lines for them are
/// dropped, since we inline the headers and not every glslang knows all three.
pub(super) const INCLUDE_EXTENSIONS: [&str; 3] = [
    "GL_GOOGLE_include_directive",
    "GL_GOOGLE_cpp_style_line_directive",
    "GL_ARB_shading_language_include",
];

pub(super) const ENABLE_LINE_NAMES: &str =
    "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";

/// What preprocessing finds out about a GLSL file.
pub(super) struct GlslDialect {
    /// What follows `#version`, if the shader has that line.
    pub version: Option<String>,
    pub version_place: Position,
    pub stage: Stage,
    /// Whether the input, its name or a pragma gives the stage.
    pub is_stage_stated: bool,
    /// Whether each `GL_` macro is defined.
    ///
    /// Which extensions exist depends on glslang's release, and asking costs as much as compiling.
    /// So we guess, have the compilation itself check each guess, and compile again if one was wrong.
    pub guesses: Map<String, bool>,
    /// The extensions that the shader has enabled.
    pub extensions: Set<String>,
    /// The guesses that glslang has found wrong. None is changed twice.
    corrected: Set<String>,
    /// The stage that applies if nothing states one.
    default_stage: Stage,
    /// Whether `#pragma shader_stage` may still set the stage.
    accepts_pragma: bool,
    pub imports: Imports,
}

impl GlslDialect {
    pub fn new(request: &Request, default_stage: Stage) -> Self {
        Self {
            version: None,
            version_place: Position::default(),
            stage: request.stage().unwrap_or(default_stage),
            is_stage_stated: request.stage().is_some(),
            guesses: Map::new(),
            extensions: Set::new(),
            corrected: Set::new(),
            default_stage,
            accepts_pragma: request.options.stage.is_none(),
            imports: Imports::default(),
        }
    }

    /// Learns from glslang's messages. Returns whether another attempt could now have another outcome.
    pub fn learn_from(&mut self, messages: &[Message]) -> bool {
        let wrong = messages.iter().find_map(|message| match message.tag {
            Some(Tag::MacroCheck(index)) => Some(index),
            _ => None,
        });
        if let Some((name, guess)) = wrong.and_then(|index| self.guesses.iter_mut().nth(index))
            && self.corrected.insert(name.clone())
        {
            *guess = !*guess;
            return true;
        }
        messages
            .iter()
            .any(|it| it.is_error && self.imports.learn_from(it))
    }

    /// Keeps only what has been learnt, for another reading of the file.
    pub fn for_next_attempt(self, request: &Request) -> Self {
        let mut next = Self::new(request, self.default_stage);
        (next.guesses, next.corrected) = (self.guesses, self.corrected);
        next.imports.built_ins = self.imports.built_ins.for_next_attempt();
        next
    }

    pub fn preprocess(&mut self, state: &mut CompileState) -> Result<Preprocessed, Stop> {
        let (request, headers) = (state.request, &mut state.headers);
        let file = Arc::new(SourceFile::of(request));
        let hooks = &mut Hooks {
            request,
            dialect: self,
        };
        let mut shader = preprocess(file, request.defines, headers, state.scanned, hooks)?;
        if self.imports.is_waiting {
            return Err(Stop::WaitingForImports);
        }
        let states_precisions = self.is_profile("es");
        modules::declare::declare(&mut self.imports, &mut shader, states_precisions)?;
        Ok(shader)
    }

    pub fn version_text(&self) -> &str {
        self.version.as_deref().unwrap_or("460")
    }

    pub fn number(&self) -> i32 {
        let first = self.version_text().split_ascii_whitespace().next();
        first.and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    pub fn is_profile(&self, profile: &str) -> bool {
        self.version_text().ends_with(profile)
    }

    /// Before version 330, `#line` numbers its own line and not the next.
    pub fn line_bias(&self) -> u32 {
        u32::from(self.number() < 330 && !self.is_profile("es"))
    }

    fn guess(&self, name: &str) -> bool {
        match name {
            "GL_ES" | "GL_es_profile" => self.is_profile("es"),
            "GL_core_profile" => !self.is_profile("es"),
            "GL_compatibility_profile" => self.is_profile("compatibility"),
            "GL_SPIRV" => false,
            _ => match name.trim_end_matches("_EXT").strip_suffix("_SHADER") {
                Some(stage) => stage[2..]
                    .replace('_', "-")
                    .eq_ignore_ascii_case(&format!("-{}", self.stage)),
                None => true,
            },
        }
    }
}

/// Answers the preprocessor's questions about one file.
struct Hooks<'a> {
    request: &'a Request<'a>,
    dialect: &'a mut GlslDialect,
}

impl Dialect for Hooks<'_> {
    fn line_bias(&self) -> u32 {
        self.dialect.line_bias()
    }

    fn edit_lines(&mut self, lines: &[Line]) -> Option<Vec<Line>> {
        let built_ins = &mut self.dialect.imports.built_ins;
        (!built_ins.is_empty()).then(|| edited(lines, |line| Some(built_ins.rename_calls(line))))
    }

    fn predefined(&mut self, name: &str) -> Option<i32> {
        match name {
            "__VERSION__" => Some(self.dialect.number()),
            "VULKAN" => Some(100),
            _ if name.starts_with("GL_") => {
                let guess = self.dialect.guess(name);
                let guess = self.dialect.guesses.entry(name.into()).or_insert(guess);
                guess.then_some(1)
            }
            _ => None,
        }
    }

    fn directive(&mut self, directive: &Directive) -> Result<Option<String>, Diagnostic> {
        let Directive { operand, word, .. } = *directive;
        let dialect = &mut *self.dialect;
        Ok(match directive.name {
            "version" if dialect.version.is_none() => {
                (dialect.version, dialect.version_place) = (Some(operand.into()), directive.place);
                Some(String::new())
            }
            // A library that is also included as a header has a `#version` of its own.
            "version" if directive.is_in_header => Some(String::new()),
            "extension" if INCLUDE_EXTENSIONS.contains(&word) => Some(String::new()),
            "extension" if word == "all" => {
                Some(format!("{}\n{ENABLE_LINE_NAMES}", directive.line))
            }
            "extension" if !operand.trim_end().ends_with("disable") => {
                dialect.extensions.insert(word.into());
                None
            }
            "pragma" if word == "shader_stage" => {
                let stage = parse_stage(operand[word.len()..].trim_matches(['(', ')', ' ', '\t']))?;
                if std::mem::take(&mut dialect.accepts_pragma) {
                    (dialect.stage, dialect.is_stage_stated) = (stage, true);
                }
                None
            }
            _ => None,
        })
    }

    fn include_missing(
        &mut self,
        header: HeaderName,
        missing: Diagnostic,
        shader: &mut Preprocessed,
    ) -> Result<()> {
        self.dialect
            .imports
            .include(self.request, header, missing, shader)
    }
}
