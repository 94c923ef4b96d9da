//! The forms in which an output is written.

use super::stored;

/// One form of an output. Each form that an output has is a file in the output folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum OutputForm {
    Spirv,
    Wgsl,
}

stored! { enum OutputForm { 0 => Spirv, 1 => Wgsl } }

impl OutputForm {
    pub const ALL: [Self; 2] = [Self::Spirv, Self::Wgsl];

    pub fn extension(self) -> &'static str {
        match self {
            Self::Spirv => ".spv",
            Self::Wgsl => ".wgsl",
        }
    }

    /// The name of the file that holds this form of `output`.
    pub fn file_name(self, output: &str) -> String {
        format!("{output}{}", self.extension())
    }
}
