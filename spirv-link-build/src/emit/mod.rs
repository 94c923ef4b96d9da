//! Generates `shaders.rs`. `model` decides what the file holds, and `print` turns that into text.

mod device_limits;
mod model;
mod options;
mod print;
pub(crate) mod report;
mod vertex_format;

pub(crate) use device_limits::{DeviceLimits, LimitPreset};
pub(crate) use model::VisibleResource;
#[cfg(feature = "watch")]
pub(crate) use model::{is_instance_name, needs_device_support};
pub(crate) use options::{Axis, AxisValues, Permutations};
pub(crate) use options::{
    BufferOverride, GenerateOptions, HitGroups, LayoutOverride, Library, LinkedOutput, Math,
    TestedFile, TestedFunction,
};
pub(crate) use vertex_format::VertexFormat;

use crate::base::{Result, stored};

#[derive(Clone)]
pub(crate) struct Generated {
    /// The text of `shaders.rs`, which includes the files of each output from its own folder.
    pub text: String,
    /// This is empty unless live reload is on.
    pub visible: Vec<VisibleResource>,
}

stored! {
    struct Generated { text, visible }
}

pub(crate) fn shaders_rs(
    outputs: &[LinkedOutput],
    libraries: &[Library],
    tested: &[TestedFile],
    options: &GenerateOptions,
) -> Result<Generated> {
    let completed = model::WithAllEntryPoints::of(outputs);
    let each = outputs.iter().zip(&completed);
    let outputs = Vec::from_iter(
        each.map(|(&output, it)| it.as_ref().map_or(output, |it| it.in_place_of(output))),
    );
    let file = model::ShadersFile::new(&outputs, libraries, tested, options)?;
    Ok(Generated {
        text: print::file(&file),
        visible: file.visible,
    })
}
