//! The linker, one file for each kind of rule.

mod bad_input;
mod command;
mod dead_code;
mod debug_info;
mod header;
mod interface;
mod linkage;
mod merging;
mod opencl;
mod operands;
mod properties;
mod stages;
mod stored;
mod symbols;
mod types;
mod upgrade;
mod workgroup_size;

use regex_lite::RegexBuilder;
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::shorthand::module;
use spirv_link_tests::tools::{self, Ran};

/// Runs `link` on binary modules, named `a.spv`, `b.spv` and so on. It writes to standard output.
pub fn link_binaries(flags: &str, modules: &[impl AsRef<[u8]>]) -> Ran {
    let project = Project::new(&[]);
    let names: Vec<String> = ('a'..='z')
        .take(modules.len())
        .map(|letter| format!("{letter}.spv"))
        .collect();
    for (name, module) in names.iter().zip(modules) {
        project.write(name, module);
    }
    let mut args = vec!["link", "-o", "-"];
    args.extend(
        flags
            .split_whitespace()
            .chain(names.iter().map(String::as_str)),
    );
    project.run(&args)
}

/// [`link_binaries`] for modules in shorthand.
pub fn try_link(flags: &str, texts: &[&str]) -> Ran {
    link_binaries(
        flags,
        &Vec::from_iter(texts.iter().map(|text| module(text))),
    )
}

/// Links modules in shorthand into one that is valid for Vulkan, or is a valid library.
#[track_caller]
pub fn link(flags: &str, texts: &[&str]) -> Output {
    Output::valid(
        try_link(&format!("--verify-ids {flags}"), texts)
            .ok()
            .stdout,
    )
}

pub struct Output {
    pub bytes: Vec<u8>,
    pub text: String,
}

impl Output {
    #[track_caller]
    pub fn valid(bytes: Vec<u8>) -> Self {
        let text = tools::disassemble(&bytes);
        let is_for_vulkan =
            !text.contains("OpCapability Linkage") && !text.contains("OpCapability Kernel");
        tools::assert_valid(&bytes, if is_for_vulkan { "vulkan1.3" } else { "spv1.6" });
        Self { bytes, text }
    }

    /// Asserts how often `pattern` matches the disassembly.
    #[track_caller]
    pub fn has(&self, count: usize, pattern: &str) -> &Self {
        let regex = RegexBuilder::new(pattern).multi_line(true).build().unwrap();
        assert_eq!(
            regex.find_iter(&self.text).count(),
            count,
            "{pattern}\n{}",
            self.text
        );
        self
    }

    /// Runs `main`, and asserts what it put in its results.
    #[track_caller]
    pub fn computes(&self, expected: &[f32]) -> &Self {
        self.run().expect(Via::Vulkan, expected);
        self
    }

    pub fn run(&self) -> Run {
        Run::compute(&self.bytes).results(0, 0)
    }
}

/// Puts `f(3)` in its results.
pub const CALLER: &str =
    "import fn %f %f32 %x:%f32; compute %main; %y = call %f %f_3; put 0 %y; end";

/// Exports `f(x) = x * factor`, with the linkage `kind`.
pub fn scaling(kind: &str, factor: u32) -> String {
    format!("{kind} fn %f %f32 %x:%f32; %y = OpFMul %f32 %x %f_{factor}; OpReturnValue %y; end")
}

/// Builds one output, `main`, from source files in their order. `settings` go before its table.
pub fn project_of(settings: &str, files: &[(&str, &str)]) -> Project {
    let project = Project::new(files);
    let names: Vec<&str> = files.iter().map(|file| file.0).collect();
    project.write(
        "spirv-link.toml",
        format!("root = \".\"\n{settings}\n[link.main]\ninputs = {names:?}\n"),
    );
    project
}

/// The valid output `main` of [`project_of`], with its names.
#[track_caller]
pub fn build(files: &[(&str, &str)]) -> (Project, Output) {
    let project = project_of("debug-info = true", files);
    project.build().ok();
    let output = Output::valid(project.output("main"));
    (project, output)
}
