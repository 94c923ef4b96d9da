//! Writes `shaders.rs`.

mod options;

pub(crate) use options::{GenerateOptions, LayoutOverride, Output};

use crate::error::Result;

/// The text of `shaders.rs`, which includes `NAME.spv` from its own folder for each output.
pub(crate) fn shaders_rs(_outputs: &[Output<'_>], _options: &GenerateOptions) -> Result<String> {
    Ok(String::new())
}
