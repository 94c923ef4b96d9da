//! Finds slangc, DXC or glslang, and knows the arguments and messages of each.

use std::ffi::OsString;
use std::path::PathBuf;

use super::outline::{EntryPoint, STAGES};
use crate::base::{Diagnostic, Location, Result, Stage, Version};
use crate::compile::language::extension_of_stage;
use crate::compile::preprocess::preprocessor::{Dialect, Directive};
use crate::compile::request::{Define, Request};
use crate::compile::tool::glslang_log;
use crate::compile::tool::log::{self, Message};
use crate::host::{Observations, toolchain};

pub(super) const OUTPUT: &str = "output.spv";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Slangc,
    Dxc,
    Glslang,
}

/// Each tool's environment variable and program names, in order of preference.
const TOOLS: [(Tool, &str, &[&str]); 3] = [
    (Tool::Slangc, "SLANGC", &["slangc"]),
    (Tool::Dxc, "DXC", &["dxc"]),
    (Tool::Glslang, "GLSLANG", &["glslang", "glslangValidator"]),
];

pub(super) fn find(is_slang: bool, observed: &Observations) -> Result<(Tool, PathBuf)> {
    let (name, tools) = match is_slang {
        true => ("Slang", &TOOLS[..1]),
        false => ("HLSL", &TOOLS[..]),
    };
    // A tool whose variable is set comes first. `GLSLANG` may be set for GLSL, so it does not count.
    let mut tools = tools.to_vec();
    tools.sort_by_key(|it| it.0 == Tool::Glslang || observed.variable(it.1).is_none());
    for &(tool, variable, names) in &tools {
        if let Some(found) = observed
            .find_program(variable, names)?
            .filter(|it| !toolchain::is_named(it, "glslc"))
        {
            return Ok((tool, found));
        }
    }
    let (programs, variables): (Vec<_>, Vec<_>) = tools.iter().map(|it| (it.2[0], it.1)).unzip();
    let message = format!("cannot find {}, to compile {name}", programs.join(" or "));
    Err(toolchain::not_found(message, &variables)
        .help("install the Vulkan SDK, or a release of Slang")
        .into())
}

impl Tool {
    pub fn name(self) -> &'static str {
        TOOLS[self as usize].2[0]
    }

    /// The predefined macros that sources commonly test.
    fn macros(self) -> &'static [(&'static str, i32)] {
        match self {
            Self::Slangc => &[
                ("__SLANG__", 1),
                ("__SLANG_COMPILER__", 1),
                ("__HLSL_VERSION", 2018),
            ],
            Self::Dxc => &[
                ("__hlsl_dx_compiler", 1),
                ("__spirv__", 1),
                ("__HLSL_VERSION", 2021),
            ],
            Self::Glslang => &[],
        }
    }

    /// glslang writes modules for the other stages too, but not valid ones.
    pub fn has_stage(self, stage: Stage) -> bool {
        self != Self::Glslang
            || matches!(
                stage,
                Stage::Vertex | Stage::Geometry | Stage::Fragment | Stage::Compute
            )
    }

    /// Whether one run can compile all of `entries`.
    pub fn takes_all(self, entries: &[EntryPoint]) -> bool {
        self == Self::Slangc || self == Self::Dxc && entries.iter().all(|it| it.has_attribute)
    }

    /// With `keeps_functions`, nothing is inlined, so that functions can be imported or exported.
    pub fn arguments(
        self,
        request: &Request,
        entries: &[EntryPoint],
        keeps_functions: bool,
    ) -> Vec<OsString> {
        let vulkan = request.target.vulkan_minor();
        let version = request.target.compile_version();
        let first = entries.first();
        let (entry, stage) = first.map_or(("", Stage::Compute), |it| {
            (&*it.name.text, it.stage.unwrap_or(Stage::Compute))
        });
        let when = |holds: bool, words: &'static str| if holds { words } else { "" };
        let words = match self {
            // Not every release has the optimiser. The disabled warnings are about shared registers,
            // which the linker moves apart, and about capabilities that the profile does not list.
            Self::Slangc => {
                let unmarked = entries.iter().filter(|it| !it.has_attribute);
                let named = unmarked.filter_map(|it| {
                    let row = STAGES.iter().find(|row| Some(row.0) == it.stage)?;
                    Some(format!("-entry {} -stage {} ", it.name.text, row.1))
                });
                format!(
                    "{} -target spirv -profile spirv_1_{} -O0 -fvk-use-entrypoint-name -warnings-disable 39001,39029,41012 {} {} -o {OUTPUT}",
                    String::from_iter(named),
                    version.minor(),
                    when(
                        keeps_functions,
                        "-preserve-params -ignore-capabilities -disable-non-essential-validations"
                    ),
                    when(request.debug_info, "-g1"),
                )
            }
            Self::Dxc => {
                let profile = match stage {
                    _ if self.takes_all(entries) || stage.is_ray_tracing() => "lib_6_5".into(),
                    _ => format!(
                        "{}_6_5 -E {entry}",
                        ["vs", "hs", "ds", "gs", "as", "ms", "ps", "cs"][(stage as usize).min(7)]
                    ),
                };
                format!(
                    "-spirv -T {profile} -fspv-target-env=vulkan1.{vulkan}{} {} {} -Fo {OUTPUT}",
                    when(version == Version::V1_4, "spirv1.4"),
                    when(keeps_functions, "-O0 -Vd"),
                    when(request.debug_info, "-fspv-debug=line"),
                )
            }
            Self::Glslang => format!(
                "-D -e {entry} -S {} --target-env vulkan1.{vulkan} --target-env spirv{} --auto-map-bindings --auto-map-locations {} {} -o {OUTPUT}",
                extension_of_stage(stage).unwrap_or_default(),
                // It writes `BufferBlock` in any version.
                version.min(Version::V1_3),
                when(keeps_functions, "-Od --keep-uncalled"),
                when(request.debug_info, "-g"),
            ),
        };
        words.split_whitespace().map(OsString::from).collect()
    }

    pub fn messages(self, text: &str) -> Vec<Message> {
        match self {
            Self::Glslang => {
                let each = glslang_log::messages(text).into_iter().map(|it| Message {
                    is_error: it.is_error,
                    text: it.cause(),
                    location: it.tag.map(|tag| Location::new(tag.name(), it.line, 0)),
                });
                each.collect()
            }
            _ => log::messages(text),
        }
    }
}

impl Dialect for Tool {
    fn predefined(&mut self, name: &str) -> Option<i32> {
        Some(self.macros().iter().find(|it| it.0 == name)?.1)
    }

    fn spell(&self, value: &Define) -> String {
        value.as_number()
    }

    /// Drops the `#version` and include extensions of a header that is shared with GLSL.
    fn directive(&mut self, directive: &Directive) -> Result<Option<String>, Diagnostic> {
        let Directive { name, word, .. } = *directive;
        let is_for_includes = word.ends_with("_directive") || word.ends_with("_include");
        Ok((name == "version" || name == "extension" && is_for_includes).then(String::new))
    }
}
