//! The `#version` and stage of a shader, and the macros that glslang predefines for them.

use crate::base::{Map, Stage};
use crate::compile::Request;

pub(super) struct Dialect {
    /// What follows `#version`, if the shader has that line.
    pub(super) version: Option<String>,
    pub(super) stage: Stage,
    /// Whether the input, its name or a pragma gives the stage.
    pub(super) is_stage_stated: bool,
    /// Whether each `GL_` macro is defined.
    ///
    /// Which extensions exist depends on glslang's release, and asking costs as much as compiling.
    /// So we guess, have the compilation itself check each guess, and compile again if one was wrong.
    pub(super) guesses: Map<String, bool>,
    /// For HLSL and Slang: all that their compiler predefines.
    pub(super) foreign_macros: Option<&'static [(&'static str, i32)]>,
}

impl Dialect {
    /// `stage` serves unless one is stated.
    pub(super) fn new(request: &Request, stage: Stage) -> Self {
        Self {
            version: None,
            stage: request.stage().unwrap_or(stage),
            is_stage_stated: request.stage().is_some(),
            guesses: Map::new(),
            foreign_macros: None,
        }
    }

    pub(super) fn version_text(&self) -> &str {
        self.version.as_deref().unwrap_or("460")
    }

    fn number(&self) -> i32 {
        let first = self.version_text().split_ascii_whitespace().next();
        first.and_then(|number| number.parse().ok()).unwrap_or(0)
    }

    pub(super) fn is_profile(&self, profile: &str) -> bool {
        self.version_text().ends_with(profile)
    }

    /// Before version 330, `#line` numbers its own line and not the next.
    pub(super) fn line_bias(&self) -> u32 {
        u32::from(self.number() < 330 && !self.is_profile("es"))
    }

    pub(super) fn predefined(&mut self, name: &str, line: u32) -> Option<i32> {
        match name {
            "__LINE__" => Some(line.cast_signed()),
            "__FILE__" => Some(0),
            _ if self.foreign_macros.is_some() => {
                Some(self.foreign_macros?.iter().find(|it| it.0 == name)?.1)
            }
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
