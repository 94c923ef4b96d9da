//! WGSL for wgpu's older versions. Their sources are updated for the naga that we link, and an output's
//! text is fitted back to the app's version.

mod fit;
mod update;

pub(in crate::compile) use fit::fit;
pub(super) use update::update;
