//! Generates `shaders.rs`. `model` decides what the file holds, and `print` turns that into text.

mod model;
mod options;
mod print;
pub(crate) mod report;
mod vertex_format;

pub(crate) use options::{Axis, AxisValues, Permutations};
pub(crate) use options::{BufferOverride, GenerateOptions, LayoutOverride, LinkedOutput, Math};
pub(crate) use vertex_format::VertexFormat;

use crate::base::Result;

/// Returns the text of `shaders.rs`, which includes the files of each output from its own folder.
pub(crate) fn shaders_rs(outputs: &[LinkedOutput], options: &GenerateOptions) -> Result<String> {
    Ok(print::file(&model::ShadersFile::new(outputs, options)?))
}
