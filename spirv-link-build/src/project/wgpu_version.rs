//! Settles which version of wgpu a build serves.

use super::package::Package;
use super::plan::BuildPlan;
use crate::base::{Diagnostic, Result, Target, WgpuVersion};
use crate::host::{Observations, cargo, dependencies};

const HELP: &str = "state the version as `wgpu-version` under `[generate]`";

/// Also returns a warning if the app's version is one that we do not know.
pub(crate) fn wgpu_version(
    project: &Package,
    plan: &BuildPlan,
    observed: &Observations,
) -> Result<(WgpuVersion, Option<Diagnostic>)> {
    let generate = &project.manifest.generate;
    let listed = plan.listed.iter().map(|it| &it.options);
    let mut options = listed.chain(plan.discovery.as_ref().map(|it| &it.options));
    let is_for_wgpu = generate.wgpu
        || !plan.tests.modules.is_empty()
        || options.any(|it| it.target == Target::Wgpu);
    if generate.wgpu_version.is_some() || !is_for_wgpu {
        return Ok((generate.version(), None));
    }
    let folder = cargo::package_folder().unwrap_or_else(|| project.folder.clone());
    let found = dependencies::major_versions(&folder, "wgpu", observed);
    match Vec::from_iter(found.into_iter().map(WgpuVersion))[..] {
        [] => Ok((WgpuVersion::NEWEST, None)),
        [own] => {
            let nearest = own.clamp(WgpuVersion::OLDEST, WgpuVersion::NEWEST);
            let message = format!("the app depends on {own}, but this build is for {nearest}");
            let warning = || Diagnostic::config(message).help(format!("if that serves, {HELP}"));
            Ok((nearest, (own != nearest).then(warning)))
        }
        [first, second, ..] => {
            let message = format!("Cargo.lock has both {first} and {second}");
            Err(Diagnostic::config(message).help(HELP).into())
        }
    }
}
