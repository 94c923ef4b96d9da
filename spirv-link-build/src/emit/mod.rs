//! Generates `shaders.rs`. `model` decides what the file holds, and `print` turns that into text.

mod device_limits;
mod model;
mod options;
mod print;
pub(crate) mod report;
mod vertex_format;

pub(crate) use device_limits::{DeviceLimits, LimitPreset};
pub(crate) use options::{Axis, AxisValues, Permutations};
pub(crate) use options::{
    BufferOverride, GenerateOptions, HitGroups, LayoutOverride, Library, LinkedOutput, Math,
};
pub(crate) use vertex_format::VertexFormat;

use crate::base::Result;

/// Returns the text of `shaders.rs`, which includes the files of each output from its own folder.
pub(crate) fn shaders_rs(
    outputs: &[LinkedOutput],
    libraries: &[Library],
    options: &GenerateOptions,
) -> Result<String> {
    let completed = model::WithAllEntryPoints::of(outputs);
    let each = outputs.iter().zip(&completed);
    let outputs = Vec::from_iter(
        each.map(|(&output, it)| it.as_ref().map_or(output, |it| it.in_place_of(output))),
    );
    Ok(print::file(&model::ShadersFile::new(
        &outputs, libraries, options,
    )?))
}
