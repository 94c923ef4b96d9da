//! What goes into a link, and what comes out.

use std::borrow::Cow;

use crate::base::{Diagnostic, Map, OutputForm, Result, Set};
use crate::link::ImportScope;
use crate::module::{Module, words_from_bytes};
use crate::reflect::{CodegenInfo, Reflection};

/// One module to link, with the name that errors call it by.
#[derive(Clone, Debug)]
pub struct Input<'a> {
    pub(crate) name: String,
    pub(crate) words: Cow<'a, [u32]>,
    pub(crate) scope: ImportScope<'a>,
    /// The stored listing of a WGSL file that was compiled for wgpu. Otherwise it is empty.
    pub(crate) listing: &'a [u8],
    /// A stored [`SourceInfo`](crate::reflect::SourceInfo), or nothing.
    pub(crate) source_info: &'a [u8],
}

impl<'a> Input<'a> {
    /// A module from its words, in either byte order.
    pub fn from_words(name: impl Into<String>, words: impl Into<Cow<'a, [u32]>>) -> Self {
        Self {
            name: name.into(),
            words: words.into(),
            scope: ImportScope::default(),
            listing: &[],
            source_info: &[],
        }
    }

    /// A module from the contents of a `.spv` file.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Result<Self> {
        let name = name.into();
        let words = words_from_bytes(&name, bytes)?;
        Ok(Self::from_words(name, words))
    }
}

/// The result of a link.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Linked {
    /// The linked module.
    pub module: Module,
    /// What may be wrong, and did not stop the link.
    pub warnings: Vec<Diagnostic>,
}

/// An output of a build.
pub(crate) struct Finished {
    /// The contents of its file, for each form that can express it.
    pub forms: Map<OutputForm, Vec<u8>>,
    pub reflection: Reflection,
    pub codegen_info: CodegenInfo,
    pub warnings: Vec<Diagnostic>,
    /// The pins that name something that an input declares, used or not.
    pub used_pins: Set<String>,
}
