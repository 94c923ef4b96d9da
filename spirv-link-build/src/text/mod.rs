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

use crate::base::{Location, Result, Set, TextFile, Version};
use crate::module::Module;

/// Each name that the text gives to an id, with the place where it first does so.
pub(crate) fn declarations(file: &TextFile) -> Vec<(String, Location)> {
    let tokens = lexer::tokenize(file.text.as_bytes()).unwrap_or_default();
    let (mut names, mut seen) = (Vec::new(), Set::new());
    for at in 0..tokens.len() {
        let (id, name) = match &tokens[at..] {
            [op, id, name, ..] if op.bytes == b"OpName" => (id, name),
            [op, _model, id, name, ..] if op.bytes == b"OpEntryPoint" => (id, name),
            [id, kind, name, ..] if kind.bytes == b"LinkageAttributes" => (id, name),
            _ => continue,
        };
        if seen.insert((id.bytes, name.bytes)) {
            names.push((
                name.text().trim_matches('"').into(),
                file.locate(name.offset + 1),
            ));
        }
    }
    names
}

impl Module {
    /// Assembles a module from text in the syntax of `spirv-as`. Errors call it `name`.
    ///
    /// The module is SPIR-V 1.6, unless a leading comment such as `; Version: 1.3` says otherwise.
    pub fn from_text(name: &str, text: &str) -> Result<Self> {
        // `read_to_string` and `include_str!` keep a byte-order mark.
        let text = text.trim_start_matches('\u{FEFF}');
        let words = assemble(name, text, Assembly::module(Version::V1_6))?;
        Self::read_words(name, &words)
    }

    /// The module as `spirv-dis` would print it.
    pub fn to_text(&self) -> Result<String> {
        let text = disassemble("the module", &self.to_words(), Style::default())?;
        Ok(String::from_utf8_lossy(&text).into_owned())
    }
}

/// Whether `word` stands in the text, other than in a comment, a string or a name.
pub(crate) fn has_word(text: &str, word: &str) -> bool {
    let is_word = |token: &lexer::Token| token.bytes == word.as_bytes();
    text.contains(word) && lexer::tokenize(text.as_bytes()).is_ok_and(|all| all.iter().any(is_word))
}
