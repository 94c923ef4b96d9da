//! Linkage types.

/// The prefix of the linkage name of a function that initialises a library's globals.
pub(crate) const INITIALISER_PREFIX: &str = "spirv-link-build.init.";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Linkage {
    Export,
    Import,
    /// `LinkOnceODR`: all definitions are the same, and one is kept.
    Once,
    /// `WeakAMD`: any other export of the same name overrides it.
    Weak,
    Unknown(u32),
}

impl Linkage {
    /// `WeakLinkageAMD`, which is newer than the `spirv` crate.
    pub const WEAK_CAPABILITY: u32 = 5181;
    pub fn from_word(word: u32) -> Self {
        let known = [Self::Export, Self::Import, Self::Once, Self::Weak];
        *known.get(word as usize).unwrap_or(&Self::Unknown(word))
    }

    pub fn word(self) -> u32 {
        match self {
            Self::Export => 0,
            Self::Import => 1,
            Self::Once => 2,
            Self::Weak => 3,
            Self::Unknown(word) => word,
        }
    }
}
