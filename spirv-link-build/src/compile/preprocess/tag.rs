//! The file names that `#line` gives to the parts of the text that a compiler is given.
//!
//! The compiler never sees a real path, so no character in one can upset it or our reading of its log.

use super::lines::FileId;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    File(FileId),
    /// The body given to the declaration with this index.
    Stub(usize),
    /// The entry of `defines` with this index.
    Define(usize),
    /// The check of the guess, with this index, about a predefined macro.
    MacroCheck(usize),
    /// The code that was added to inspect the declaration with this index.
    Probe(usize),
    /// The `main` given to a library.
    Main,
    /// The calls that keep unused functions alive.
    KeepAlive,
}

impl Tag {
    pub fn directive(self, line: u32) -> String {
        format!("#line {line} \"{}\"\n", self.name())
    }

    pub fn name(self) -> String {
        let (letter, index) = match self {
            Self::File(file) => ('f', file.0 as usize),
            Self::Stub(index) => ('s', index),
            Self::Define(index) => ('d', index),
            Self::MacroCheck(index) => ('g', index),
            Self::Probe(index) => ('p', index),
            Self::Main => ('m', 0),
            Self::KeepAlive => ('k', 0),
        };
        format!("@spirv-link-{letter}{index}")
    }

    pub fn parse(name: &str) -> Option<Self> {
        let (letter, index) = name.strip_prefix("@spirv-link-")?.split_at_checked(1)?;
        let index: u32 = index.parse().ok()?;
        match letter {
            "f" => Some(Self::File(FileId(index))),
            "s" => Some(Self::Stub(index as usize)),
            "d" => Some(Self::Define(index as usize)),
            "g" => Some(Self::MacroCheck(index as usize)),
            "p" => Some(Self::Probe(index as usize)),
            "m" => Some(Self::Main),
            "k" => Some(Self::KeepAlive),
            _ => None,
        }
    }
}
