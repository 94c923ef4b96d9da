//! What goes into a link, and what comes out.

use std::borrow::Cow;
use std::collections::BTreeSet;

use crate::bindings::{BindingOptions, Move, OnCollision};
use crate::error::{Diagnostic, Result};
use crate::module::{Module, words_from_bytes};
use crate::target::{Target, Version};

/// One module to link, with the name that errors call it by.
#[derive(Clone, Debug)]
pub struct Input<'a> {
    pub(crate) name: String,
    pub(crate) words: Cow<'a, [u32]>,
    /// The positions, ascending, of the inputs that its imports look in before all others.
    pub(crate) scope: Option<&'a [usize]>,
}

impl<'a> Input<'a> {
    /// A module from its words, in either byte order.
    pub fn from_words(name: impl Into<String>, words: impl Into<Cow<'a, [u32]>>) -> Self {
        Self {
            name: name.into(),
            words: words.into(),
            scope: None,
        }
    }

    /// A module from the contents of a `.spv` file.
    pub fn from_bytes(name: impl Into<String>, bytes: &[u8]) -> Result<Self> {
        let name = name.into();
        let words = words_from_bytes(&name, bytes)?;
        Ok(Self::from_words(name, words))
    }
}

/// How to link. The defaults are those of Khronos's `spirv-link`: every flag is off.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LinkOptions {
    /// What will load the output. By default SPIR-V 1.6, with no client rules.
    pub target: Target,
    /// Keep the exports, so that the output can be linked again.
    pub create_library: bool,
    /// Keep the imports that nothing exports.
    pub allow_partial_linkage: bool,
    /// Cast pointer arguments whose pointee types differ between import and export.
    pub allow_pointer_mismatch: bool,
    /// Upgrade inputs of lower SPIR-V versions to the highest.
    pub use_highest_version: bool,
    /// Check that the output defines each id that it uses, once.
    pub verify_ids: bool,
    /// Remove what no entry point or kept export reaches.
    pub remove_dead_code: bool,
    /// What to do when resources collide. With `None` they stay, and each collision is a warning.
    pub on_collision: Option<OnCollision>,
    pub(crate) bindings: BindingOptions,
    /// Whether naga loads an output for wgpu. A build does that later, after the user's passes.
    pub(crate) check_load: bool,
}

impl Default for LinkOptions {
    fn default() -> Self {
        Self {
            target: Target::Spirv(Version::V1_6),
            create_library: false,
            allow_partial_linkage: false,
            allow_pointer_mismatch: false,
            use_highest_version: false,
            verify_ids: false,
            remove_dead_code: false,
            on_collision: None,
            bindings: BindingOptions::default(),
            // A fuzzer would stop at the panics of naga that the check catches.
            check_load: !cfg!(fuzzing),
        }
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
    pub(crate) moves: Vec<Move>,
    /// The pins that name something that an input declares, used or not.
    pub(crate) used_pins: BTreeSet<String>,
}
