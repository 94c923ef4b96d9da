//! Compiles HLSL and Slang: a shader as it is, and a library with added wrappers.

mod library;
mod origins;
mod outline;
mod registers;
mod run;
mod tools;

use std::path::PathBuf;
use std::rc::Rc;

use origins::{Origins, find_module};
use outline::{EntryPoint, Kind, Outline, has};
use run::{Outcome, Source};
use spirv::{Op, StorageClass};
use tools::Tool;

use super::compiled::drop_stray_modes;
use super::frontend::{CompileState, Compiler, Declarations, FileRole, Frontend};
use super::headers::SourceFile;
use super::interface::Interface;
use super::language::stage_of_name;
use super::preprocess::as_written;
use super::preprocess::lines::{Position, Token};
use super::preprocess::output::Preprocessed;
use super::preprocess::preprocessor::preprocess;
use super::request::{Output, Request, Stop};
use super::symbols;
use super::text::fault;
use crate::analysis::plain_name;
use crate::base::{Result, TextFile, decode};
use crate::host::{Digest, Observations, Release, digest_of};
use crate::module::{Id, Module};

#[derive(PartialEq)]
pub(super) enum Hlsl {
    Plain,
    Slang,
}

impl Frontend for Hlsl {
    fn find_compiler(&self, observed: &Observations) -> Result<Box<dyn Compiler>> {
        let is_slang = *self == Self::Slang;
        let (tool, program) = tools::find(is_slang, observed)?;
        let release = Release::new(observed)
            .add(&program, Some(tool.name()))?
            .digest();
        Ok(Box::new(HlslCompiler {
            is_slang,
            tool,
            program,
            release: digest_of((tool.name(), release)),
        }))
    }

    fn role(&self, name: &str, source: &[u8]) -> FileRole {
        match stage_of_name(name).is_none() && is_library(&decode(source)) {
            true => FileRole::Library,
            false => FileRole::Standalone,
        }
    }

    fn defined_functions(&self, source: &[u8]) -> Vec<String> {
        let tokens = as_written::read(&decode(source)).0;
        let items = Outline::of(&tokens).items.into_iter();
        let functions = items.filter(|it| matches!(it.kind, Kind::Function(_)));
        functions.map(|it| it.name.text.to_string()).collect()
    }

    fn declarations(&self, file: &TextFile) -> Declarations {
        // Slang offers GLSL's built-in variables too.
        as_written::declarations(file, |name| name.starts_with("gl_"))
    }
}

struct HlslCompiler {
    is_slang: bool,
    tool: Tool,
    program: PathBuf,
    release: Digest,
}

impl Compiler for HlslCompiler {
    fn release(&self) -> Digest {
        self.release
    }

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop> {
        compile(state, self)
    }
}

/// Whether a file has no entry point in any preprocessor branch. Its headers are not read.
fn is_library(text: &str) -> bool {
    let tokens = as_written::read(text).0;
    // Two branches may each open a brace, and hide what follows.
    let has_attribute = tokens
        .windows(3)
        .any(|it| it[0].is("[") && it[1].is("shader") && it[2].is("("));
    !has_attribute && Outline::of(&tokens).entry_points(None).is_empty()
}

fn compile(state: &mut CompileState, compiler: &HlslCompiler) -> Result<Output, Stop> {
    let (given, tool) = (state.request, compiler.tool);
    // Slang names a module by its path from a folder that it searches.
    let mut include_dirs = given.include_dirs.to_vec();
    include_dirs.push(given.package.root.clone());
    let request = &Request {
        include_dirs: &include_dirs,
        ..*given
    };
    state.headers.search_also(&given.package.root);

    let root = Rc::new(SourceFile::of(request));
    let preprocessed = preprocess(root.clone(), given.defines, &mut state.headers, &mut {
        tool
    });
    let (shader, unread) = match preprocessed {
        Ok(Preprocessed {
            misread: Some(fault),
            ..
        }) if tool == Tool::Slangc => return Err(fault.into()),
        Ok(shader) => (shader, None),
        Err(error) if tool == Tool::Slangc => (Preprocessed::default(), Some(error)),
        Err(error) => return Err(error.into()),
    };
    let source = Source {
        request,
        tool,
        program: &compiler.program,
        is_slang: compiler.is_slang,
        shader: &shader,
    };
    if let Some(error) = unread {
        return compile_shader(state, &source, &[], &Origins::default()).map_err(|_| error.into());
    }
    let origins = Origins::read(&root, &source, &mut state.headers);
    let mut outline = Outline::of(&shader.tokens);
    let entries = outline.entry_points(request.stage());
    if !entries.is_empty() {
        return Ok(compile_shader(state, &source, &entries, &origins)?);
    }
    let parts = Vec::from_iter(outline.parts.iter().filter_map(|part| {
        let file = find_module(&mut state.headers, part, &root)?;
        source.preprocess_other(file, &mut state.headers)
    }));
    parts.iter().for_each(|part| outline.read(&part.tokens));
    let locate = |token: &Token| {
        let address = std::ptr::from_ref(token);
        let holds = |it: &&Preprocessed| it.tokens.as_ptr_range().contains(&address);
        let file = parts.iter().find(holds).unwrap_or(&shader);
        file.location(token.place)
    };
    let mut module = compile_library(state, &source, &mut outline)?;
    let ambiguous = origins.mark(&mut module, request.name);
    let interface = library::finish(&mut module, &outline, &ambiguous, request, &locate)?;
    adapt_for_linking(&mut module, &source, &origins)?;
    Ok(symbols::finish(module, Some(interface), request)?)
}

fn compile_shader(
    state: &mut CompileState,
    source: &Source,
    entries: &[EntryPoint],
    origins: &Origins,
) -> Result<Output> {
    let (request, tool) = (source.request, source.tool);
    if let Some(entry) = entries.iter().find(|it| it.stage.is_none()) {
        return Err(fault("nothing tells the stage of `main`")
            .label(source.shader.label(entry.name.place, "main"))
            .help("write `[shader(\"geometry\")]` or the like before it, or name the file as in `blur.geom.hlsl`")
            .into());
    }
    let mut stages = entries.iter().filter_map(|it| it.stage);
    if let Some(stage) = stages.find(|&it| !tool.has_stage(it)) {
        let message = format!("{} cannot compile HLSL for the {stage} stage", tool.name());
        return Err(fault(message).help("install slangc or DXC").into());
    }
    let keeps_functions = !(request.options.import.is_empty() && request.options.export.is_empty());
    let runs = match tool.takes_all(entries) {
        true => vec![entries],
        false => entries.chunks(1).collect(),
    };
    let mut modules = Vec::new();
    for entries in runs {
        if let Outcome::Compiled(module) = source.run(state, "", entries, keeps_functions)? {
            modules.push(*module);
        }
    }
    let mut module = registers::join(request.name, modules)?;
    origins.mark(&mut module, request.name);
    adapt_for_linking(&mut module, source, origins)?;
    symbols::mark_listed(&mut module, request)?;
    symbols::finish(module, Some(Interface::default()), request)
}

/// Leaves out each item whose wrapper the compiler rejects.
fn compile_library(
    state: &mut CompileState,
    source: &Source,
    outline: &mut Outline,
) -> Result<Module> {
    // glslang reports only one bad wrapper in each run.
    const MAX_RUNS: usize = 16;
    let stage = library::stage(&source.shader.tokens);
    let name = &Token::new(library::MAIN, Position::default());
    let entries = &[EntryPoint {
        name,
        stage: Some(stage),
        has_attribute: true,
    }];
    for _ in 0..MAX_RUNS {
        let added = library::text(outline, source.tool, stage);
        match source.run(state, &added, entries, true)? {
            Outcome::Compiled(module) => return Ok(*module),
            Outcome::Refused(positions) => {
                let reason = "its compiler cannot pass its types to a function";
                for at in positions {
                    if let Some(item) = outline.items.get_mut(at) {
                        item.kind = Kind::Unavailable(reason);
                    }
                }
            }
        }
    }
    let message = format!(
        "{} cannot pass the types of over {MAX_RUNS} of this library's items",
        source.tool.name()
    );
    Err(fault(message)
        .help("move what other languages import to a file of its own")
        .into())
}

fn adapt_for_linking(module: &mut Module, source: &Source, origins: &Origins) -> Result<()> {
    // slangc writes the `[numthreads]` of a function that is no entry point too.
    drop_stray_modes(module);
    if source.tool == Tool::Glslang {
        registers::number_rest(module, origins);
    }
    let has_registers = has(&source.shader.tokens, "register");
    registers::separate_register_classes(module, has_registers);
    check_handles(module, source.tool)
}

/// glslang and DXC copy a texture into a local variable, and rely on inlining to undo that.
fn check_handles(module: &Module, tool: Tool) -> Result<()> {
    let is_handle = |ty| {
        matches!(
            module.def(module.without_arrays(ty)).op,
            Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage
        )
    };
    let is_local_handle = |id| {
        module
            .pointer(module.type_of(id))
            .is_some_and(|it| it.0 == StorageClass::Function && is_handle(it.1))
    };
    let mut functions = module.functions.iter().filter(|it| {
        it.body
            .iter()
            .any(|inst| inst.id != Id::NONE && is_local_handle(inst.id))
    });
    let Some(function) = functions.next() else {
        return Ok(());
    };
    let name = plain_name(&module.display_name(function.def.id)).to_owned();
    let message = format!(
        "{} cannot keep a texture or a sampler in a parameter or a variable of `{name}`",
        tool.name()
    );
    Err(fault(message)
        .help("use the global there, or install slangc")
        .into())
}
