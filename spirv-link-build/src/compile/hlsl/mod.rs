//! Compiles HLSL and Slang: a shader as it is, and a library with added wrappers.
//!
//! `unit.rs` lists the steps. Declarations and semantics come from Slang's reflection. The text is scanned
//! only for what that does not tell, for DXC, and for discovery, which runs no compiler.

mod buffer_types;
mod byte_buffers;
mod declarations;
mod dialect;
mod entry_points;
mod folding;
mod invalid_code;
mod library;
mod loose_uniforms;
mod origins;
mod outline;
mod patch_constants;
mod registers;
mod role;
mod run;
mod slang;
mod stage_io;
mod stated;
mod survey;
mod syntax;
mod tools;
mod unit;
mod wrappers;

use std::sync::Arc;

use dialect::HlslDialect;
use run::{Backend, Source};
use slang::Slang;
use stated::Stated;
use syntax::statements;
pub(super) use tools::TABLES;
use tools::Tool;
use unit::Unit;

use super::frontend::{CompileState, Compiler, Declarations, FileRole, Frontend, LanguageTable};
use super::headers::{Headers, SourceFile};
use super::language::CompilerCommand;
use super::preprocess::as_written;
use super::preprocess::output::Preprocessed;
use super::preprocess::preprocessor::preprocess;
use super::request::{Define, Output, Request, Stop};
use super::tool::inputs::Inputs;
use crate::base::{Result, TextFile, decode};
use crate::host::program::Scratch;
use crate::host::{Digest, Observations, Release, digest_of};

#[derive(PartialEq)]
pub(super) enum Hlsl {
    Plain,
    Slang,
}

impl Frontend for Hlsl {
    fn find_compiler(
        &self,
        choice: Option<&str>,
        observed: &Observations,
    ) -> Result<Box<dyn Compiler>> {
        let is_slang = *self == Self::Slang;
        let tool = if is_slang {
            Tool::Slangc
        } else {
            Tool::for_hlsl(choice, observed)
        };
        let (program, mut release) = (tool.find(is_slang, observed)?, Release::new(observed));
        release.add(&program, Some(tool.name()))?;
        let backend = match tool {
            Tool::Slangc => Backend::Slang(Slang::new(&program, &mut release, observed)?),
            Tool::Dxc => Backend::Dxc(program),
        };
        Ok(Box::new(HlslCompiler {
            is_slang,
            backend,
            release: digest_of((tool.name(), release.digest())),
        }))
    }

    fn table(&self) -> Option<&'static LanguageTable> {
        Some(&TABLES[usize::from(*self == Self::Plain)])
    }

    fn role(&self, name: &str, source: &[u8]) -> FileRole {
        role::of_text(name, source)
    }

    fn has_entry_point(
        &self,
        file: SourceFile,
        defines: &[(String, Define)],
        headers: &mut Headers,
    ) -> bool {
        role::has_entry_point(file, defines, headers)
    }

    fn defined_functions(&self, source: &[u8]) -> Vec<String> {
        let tokens = as_written::read(&decode(source)).0;
        let statements = statements(&tokens).into_iter();
        statements
            .filter_map(|it| Some(it.function()?.name.text.to_string()))
            .collect()
    }

    fn declarations(&self, file: &TextFile) -> Declarations {
        // Slang offers GLSL's built-in variables too.
        as_written::declarations(file, |name| name.starts_with("gl_"))
    }
}

struct HlslCompiler {
    is_slang: bool,
    backend: Backend,
    release: Digest,
}

impl Compiler for HlslCompiler {
    fn release(&self) -> Digest {
        self.release
    }

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop> {
        let (given, tool) = (state.request, self.backend.tool());
        // Slang names a module by its path from a folder that it searches.
        let include_dirs = [
            given.include_dirs,
            std::slice::from_ref(&given.package.root),
        ]
        .concat();
        let request = &Request {
            include_dirs: &include_dirs,
            ..*given
        };
        state.headers.search_also(&given.package.root);

        let mut dialect = HlslDialect {
            tool,
            flags: given.flags,
        };
        let defines = dialect.all_defines(given.defines);
        let root = Arc::new(SourceFile::of(request));
        match preprocess(
            root,
            &defines,
            &mut state.headers,
            state.scanned,
            &mut dialect,
        ) {
            Ok(Preprocessed {
                misread: Some(fault),
                ..
            }) if tool == Tool::Slangc => Err(fault.into()),
            Ok(shader) => Ok(self.compile_read(state, request, &shader)?),
            // Slang's preprocessor may do what ours cannot.
            Err(error) if tool == Tool::Slangc => Ok(self
                .compile_read(state, request, &Preprocessed::default())
                .map_err(|_| error)?),
            Err(error) => Err(error.into()),
        }
    }
}

impl HlslCompiler {
    fn compile_read(
        &self,
        state: &mut CompileState,
        request: &Request,
        shader: &Preprocessed,
    ) -> Result<Output> {
        let (tool, scratch, command) = (
            self.backend.tool(),
            Scratch::new(request.scratch)?,
            CompilerCommand::default(),
        );
        let inputs = (tool == Tool::Slangc)
            .then(|| Inputs::read(&mut state.headers, &command, request, &scratch));
        let mut flags = [request.flags, &dialect::needed_flags(tool, shader)?].concat();
        let mut stated = Stated::default();
        stated.read(&shader.tokens, &|it| shader.location(it.place).file);
        if let Some(inputs) = &inputs {
            inputs
                .sources()
                .iter()
                .try_for_each(|it| dialect::check_ending(it))?;
            let defines = inputs.defines(request)?;
            if defines.len() < request.defines.len() {
                // `#if` may read a define that is left out because it is off.
                flags.extend(["-warnings-disable", "15205"].map(String::from));
            }
            flags.extend(
                defines
                    .iter()
                    .map(|(name, value)| format!("-D{name}={value}")),
            );
            let is_included =
                |file: &SourceFile| shader.files.iter().any(|it| it.name == file.name);
            for file in inputs.sources().iter().filter(|it| !is_included(it)) {
                stated.read(&as_written::read(&decode(&file.bytes)).0, &|_| {
                    file.name.clone()
                });
            }
        }
        let source = &Source {
            request,
            backend: &self.backend,
            is_slang: self.is_slang,
            shader,
            flags,
            scratch: &scratch,
            inputs: inputs.as_ref(),
        };
        Unit {
            source,
            stated: &stated,
            state,
        }
        .compile()
    }
}
