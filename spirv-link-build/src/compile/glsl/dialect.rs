//! What GLSL adds to the preprocessor: its directives, predefined macros and module headers.

use std::rc::Rc;

use super::modules::{self, Imports};
use crate::base::{Diagnostic, Map, Result, Stage};
use crate::compile::headers::{HeaderName, Headers, SourceFile};
use crate::compile::language::parse_stage;
use crate::compile::preprocess::lines::{Line, Position, edited};
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::preprocessor::{Dialect, Directive, preprocess};
use crate::compile::preprocess::scanned::ScannedFiles;
use crate::compile::request::{Request, Stop};

/// The extensions for `#include` and for file names in `#line`. A shader's own lines for them are
/// dropped, since we inline the headers and not every glslang knows all three.
pub(super) const INCLUDE_EXTENSIONS: [&str; 3] = [
    "GL_GOOGLE_include_directive",
    "GL_GOOGLE_cpp_style_line_directive",
    "GL_ARB_shading_language_include",
];

pub(super) const ENABLE_LINE_NAMES: &str =
    "#extension GL_GOOGLE_cpp_style_line_directive : enable\n";

pub(super) struct GlslDialect<'a> {
    request: &'a Request<'a>,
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
    /// Whether `#pragma shader_stage` may still set the stage.
    accepts_pragma: bool,
    pub imports: Imports,
}

impl<'a> GlslDialect<'a> {
    /// `stage` applies unless the request states one.
    pub fn new(request: &'a Request<'a>, stage: Stage) -> Self {
        Self {
            request,
            version: None,
            version_place: Position::default(),
            stage: request.stage().unwrap_or(stage),
            is_stage_stated: request.stage().is_some(),
            guesses: Map::new(),
            accepts_pragma: request.options.stage.is_none(),
            imports: Imports::default(),
        }
    }

    pub fn preprocess(
        &mut self,
        headers: &mut Headers,
        scanned: &ScannedFiles,
    ) -> Result<Preprocessed, Stop> {
        let file = Rc::new(SourceFile::of(self.request));
        let mut shader = preprocess(file, self.request.defines, headers, scanned, self)?;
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

impl Dialect for GlslDialect<'_> {
    /// Before version 330, `#line` numbers its own line and not the next.
    fn line_bias(&self) -> u32 {
        u32::from(self.number() < 330 && !self.is_profile("es"))
    }

    fn edit_lines(&mut self, lines: &[Line]) -> Option<Vec<Line>> {
        let built_ins = &mut self.imports.built_ins;
        (!built_ins.is_empty()).then(|| edited(lines, |line| Some(built_ins.rename_calls(line))))
    }

    fn predefined(&mut self, name: &str) -> Option<i32> {
        match name {
            "__VERSION__" => Some(self.number()),
            "VULKAN" => Some(100),
            _ if name.starts_with("GL_") => {
                let guess = self.guess(name);
                let guess = self.guesses.entry(name.into()).or_insert(guess);
                guess.then_some(1)
            }
            _ => None,
        }
    }

    fn directive(&mut self, directive: &Directive) -> Result<Option<String>, Diagnostic> {
        let Directive { operand, word, .. } = *directive;
        Ok(match directive.name {
            "version" if self.version.is_none() => {
                (self.version, self.version_place) = (Some(operand.into()), directive.place);
                Some(String::new())
            }
            // A library that is also included as a header has a `#version` of its own.
            "version" if directive.is_in_header => Some(String::new()),
            "extension" if INCLUDE_EXTENSIONS.contains(&word) => Some(String::new()),
            "extension" if word == "all" => {
                Some(format!("{}\n{ENABLE_LINE_NAMES}", directive.line))
            }
            "pragma" if word == "shader_stage" => {
                let stage = parse_stage(operand[word.len()..].trim_matches(['(', ')', ' ', '\t']))?;
                if std::mem::take(&mut self.accepts_pragma) {
                    (self.stage, self.is_stage_stated) = (stage, true);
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
        self.imports.include(self.request, header, missing, shader)
    }
}
