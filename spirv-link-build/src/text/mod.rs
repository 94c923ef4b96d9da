//! The text form, in the syntax of Khronos's `spirv-as` and `spirv-dis`.
//!
//! Both directions work on raw words, so they keep the order of instructions and their ids, and
//! they take modules that are not valid.

mod assemble;
mod disassemble;
mod fault;
mod friendly;
mod ids;
mod lexer;
mod number;
mod scope;
mod words;

pub(crate) use assemble::{Assembly, assemble};
pub(crate) use disassemble::{Style, disassemble};

use crate::base::{Result, Version};
use crate::module::Module;

impl Module {
    /// Assembles a module from text in the syntax of `spirv-as`. Errors call it `name`.
    ///
    /// The module is SPIR-V 1.6, unless a leading comment such as `; Version: 1.3` says otherwise.
    pub fn from_text(name: &str, text: &str) -> Result<Self> {
        Self::read_words(
            name,
            &assemble(name, text.as_bytes(), Assembly::module(Version::V1_6))?,
        )
    }

    /// The module as `spirv-dis` would print it.
    pub fn to_text(&self) -> Result<String> {
        let text = disassemble("the module", &self.to_words(), Style::default())?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}
