//! Decides whether the generated code reloads its shaders, and makes the file that it embeds for that.

use super::setup::Setup;
use crate::base::{Diagnostic, Result};
use crate::emit::VisibleResource;
use crate::project::manifest::Profile;
use crate::project::{Manifest, OutputPlan};
use crate::steps::{Objects, Product};

/// Returns `None` if neither the manifest nor the builder mentions live reload.
pub(super) fn is_on(setup: &Setup, manifest: &Manifest) -> Result<Option<bool>> {
    let is_dev = !matches!(setup.overrides.profile, Some(Profile::Release));
    let wanted = setup
        .overrides
        .live
        .or(manifest.generate.live.map(|it| it && is_dev));
    let is_on = wanted.map(|it| it && setup.can_be_started_again);
    if is_on == Some(true) && !cfg!(feature = "watch") {
        let fault = Diagnostic::config("live reload needs the feature `watch` of spirv-link-build");
        return Err(fault
            .help("run `cargo add --build spirv-link-build --features watch`")
            .into());
    }
    Ok(is_on)
}

/// Returns the file's name too.
#[cfg_attr(not(feature = "watch"), expect(unused_variables))]
pub(super) fn contents(
    setup: &Setup,
    objects: &Objects,
    (outputs, products): (&[OutputPlan], &[Product]),
    visible: &[VisibleResource],
) -> Result<Option<(&'static str, Vec<u8>)>> {
    #[cfg(feature = "watch")]
    if objects.context.live == Some(true) {
        let record = super::expected::Compiled::record(outputs, products, visible)?;
        let launch = crate::host::live::launch_messages(setup.out.real());
        let launch = launch
            .map_err(|cause| Diagnostic::io("find", "the running program".as_ref(), cause))?;
        let contents = [launch, crate::host::live::message("record", &[&record])].concat();
        return Ok(Some((crate::host::OutDir::LIVE, contents)));
    }
    Ok(None)
}
