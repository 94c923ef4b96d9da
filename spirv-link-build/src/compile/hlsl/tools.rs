//! Finds slangc or DXC, and knows the arguments of each.

use std::path::PathBuf;

use super::entry_points::{EntryPoint, STAGES};
use crate::base::{DebugInfo, Diagnostic, Result, Stage, Version};
use crate::compile::frontend::LanguageTable;
use crate::compile::request::Request;
use crate::host::{Observations, toolchain};

pub(super) const OUTPUT: &str = "output.spv";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tool {
    Slangc,
    Dxc,
}

/// One run of the compiler.
#[derive(Clone, Copy)]
pub(super) struct Job<'a> {
    pub entries: &'a [EntryPoint<'a>],
    /// The texts that go before and after a library's own.
    pub added: Option<[&'a str; 2]>,
    /// Whether nothing may be inlined, so that functions can be imported or exported.
    pub keeps_functions: bool,
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Code,
    /// The code with full debug information, which says where each variable is declared.
    DebugInfo,
    Declarations,
}

pub(in crate::compile) static TABLES: [LanguageTable; 2] = [
    LanguageTable {
        name: "slang",
        compilers: &[],
        check_flag,
    },
    LanguageTable {
        name: "hlsl",
        compilers: &["slangc", "dxc"],
        check_flag,
    },
];

fn check_flag(flag: &str) -> Result<(), Diagnostic> {
    let help = match flag {
        "" => "leave it out",
        _ if flag.contains('\0') => "remove its zero byte",
        _ if flag.starts_with("-I") => {
            "list the folder in `include-dirs`, so that its files are watched"
        }
        "-o" | "-Fo" | "-depfile" | "-T" => "the build passes that itself",
        "-entry" | "-E" | "-stage" => {
            "entry points are found in the source; an input's `stage` picks among them"
        }
        _ => return Ok(()),
    };
    Err(Diagnostic::config(format!("`flags` cannot have `{}`", flag.escape_debug())).help(help))
}

impl Tool {
    /// `choice` is what the manifest says for HLSL.
    pub fn for_hlsl(choice: Option<&str>, observed: &Observations) -> Self {
        match choice.map_or_else(|| observed.variable("DXC").is_some(), |it| it == "dxc") {
            true => Self::Dxc,
            false => Self::Slangc,
        }
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Slangc => "slangc",
            Self::Dxc => "dxc",
        }
    }

    pub fn find(self, is_slang: bool, observed: &Observations) -> Result<PathBuf> {
        let (name, variable) = (self.name(), self.name().to_uppercase());
        let found = observed.find_program(&variable, &[name])?;
        found.ok_or_else(|| {
            let language = if is_slang { "Slang" } else { "HLSL" };
            let missing = toolchain::not_found(format!("cannot find {name}, to compile {language}"), &[&variable]);
            let help = match self {
                Self::Slangc if is_slang => "install the Vulkan SDK, or a release of Slang",
                Self::Slangc => "install the Vulkan SDK or a release of Slang, or write `compiler = \"dxc\"` under `[hlsl]`",
                Self::Dxc => "install the Vulkan SDK, or a release of DXC",
            };
            missing.help(help).into()
        })
    }

    /// Whether one run can compile all these stages. In one run, DXC numbers their locations together.
    pub fn takes_together(self, stages: [Option<Stage>; 2]) -> bool {
        self == Self::Slangc
            || stages
                .iter()
                .all(|it| it.is_some_and(Stage::is_ray_tracing))
    }

    /// The project's flags come after these.
    pub fn arguments(self, request: &Request, job: &Job) -> Vec<String> {
        let words = match self {
            Self::Slangc => slangc_arguments(request, job),
            Self::Dxc => dxc_arguments(request, job),
        };
        words.split_whitespace().map(String::from).collect()
    }
}

fn when(holds: bool, words: &str) -> &str {
    if holds { words } else { "" }
}

/// Not every release has the optimiser. The disabled warnings are about shared registers, which the
/// linker moves apart, and about capabilities that the profile does not list.
fn slangc_arguments(request: &Request, job: &Job) -> String {
    let lacks = |flag: &str| !request.flags.iter().any(|it| it == flag);
    let named = job
        .entries
        .iter()
        .filter(|it| !it.has_attribute)
        .filter_map(|it| {
            let row = STAGES.iter().find(|row| Some(row.0) == it.stage)?;
            Some(format!("-entry {} -stage {} ", it.name.text, row.1))
        });
    let profile = format!(
        "-profile spirv_1_{}",
        request.target.compile_version().minor()
    );
    [
        &*String::from_iter(named),
        when(lacks("-target"), "-target spirv"),
        when(lacks("-profile"), &profile),
        "-whole-program -matrix-layout-column-major -O0 -fvk-use-entrypoint-name",
        "-warnings-disable 39001,39029,41012",
        when(
            job.keeps_functions,
            "-preserve-params -ignore-capabilities -disable-non-essential-validations",
        ),
        match request.debug_info {
            _ if job.purpose == Purpose::DebugInfo => "-g2",
            DebugInfo::None => "",
            DebugInfo::Lines => "-g1",
            DebugInfo::Source => "-g2",
        },
        when(job.purpose == Purpose::Declarations, "-no-codegen"),
    ]
    .join(" ")
}

fn dxc_arguments(request: &Request, job: &Job) -> String {
    const PROFILES: [&str; 8] = ["vs", "hs", "ds", "gs", "as", "ms", "ps", "cs"];
    let first = job.entries.first().filter(|_| job.added.is_none());
    let single = first.and_then(|it| Some((PROFILES.get(it.stage? as usize)?, &it.name.text)));
    let profile = single.map_or("lib_6_5".into(), |(stage, name)| {
        format!("{stage}_6_5 -E {name}")
    });
    format!(
        "-spirv -T {profile} -fspv-target-env=vulkan1.{}{} {} {} -Fo {OUTPUT}",
        request.target.vulkan_minor(),
        when(
            request.target.compile_version() == Version::V1_4,
            "spirv1.4"
        ),
        when(job.keeps_functions, "-O0 -Vd"),
        when(request.debug_info.has_lines(), "-fspv-debug=line"),
    )
}
