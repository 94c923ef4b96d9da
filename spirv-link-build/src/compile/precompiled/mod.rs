//! SPIR-V as an input, in binary form or as assembly text.

use super::frontend::{CompileState, Compiler, Declarations, Frontend, Support};
use super::request::{Output, Request, Stop};
use super::symbols;
use crate::base::{Result, TextFile, Version, decode};
use crate::host::{Digest, Observations, digest_of};
use crate::module::words_from_bytes;
use crate::text;

#[derive(Clone, Copy, Hash)]
pub(super) enum Spirv {
    Binary,
    Assembly,
}

impl Frontend for Spirv {
    fn find_compiler(&self, _: Option<&str>, _: &Observations) -> Result<Box<dyn Compiler>> {
        Ok(Box::new(*self))
    }

    fn support(&self) -> Support {
        Support::Precompiled
    }

    fn declarations(&self, file: &TextFile) -> Declarations {
        match self {
            Self::Binary => Declarations::default(),
            Self::Assembly => Declarations::default().with(text::declarations(file)),
        }
    }
}

impl Compiler for Spirv {
    fn release(&self) -> Digest {
        digest_of(self)
    }

    fn compile(&self, state: &mut CompileState) -> Result<Output, Stop> {
        let request = state.request;
        let words = match self {
            Self::Binary => words_from_bytes(request.name, request.source)?,
            Self::Assembly => assemble(request)?,
        };
        Ok(symbols::finish_foreign(words, request)?)
    }
}

fn assemble(request: &Request) -> Result<Vec<u32>> {
    let text = decode(request.source);
    // Text without a version gets the target's, unless it uses what SPIR-V 1.4 removed.
    let is_old = text::has_word(&text, "BufferBlock");
    let newest = if is_old { Version::V1_3 } else { Version::V1_6 };
    let version = request.target.compile_version().min(newest);
    text::assemble(request.name, &text, text::Assembly::module(version))
}
