//! Skips a build if nothing has changed since the last one.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::report::{BuildSummary, Report};
use super::setup::Setup;
use crate::base::Result;
use crate::compile::{FileRole, Language};
use crate::emit::report::{self, Stats};
use crate::engine::LastBuild;
use crate::host::{
    Aspect, Digest, FileNames, Observations, Trace, crate_identity, dependencies, digest_of, files,
    naga_identity, paths,
};
use crate::resolve::Search;
use crate::steps::Objects;

/// What a build leaves for the next: its summary, the names of its files, and the digest of the
/// part of `report.json` that describes the outputs.
type Remembered = (BuildSummary, (FileNames, Digest));

fn last_build(setup: &Setup) -> LastBuild {
    let Setup {
        manifest,
        overrides,
        passes,
        out,
        cache,
        ..
    } = setup;
    let passes = Vec::from_iter(passes.iter().map(|pass| pass.key));
    let places = (
        paths::absolute(manifest),
        manifest,
        out.real(),
        cache.folder(),
    );
    let code = (crate_identity(), naga_identity(), passes);
    LastBuild::new(
        out,
        digest_of((code, places, overrides, dependencies::environment())),
    )
}

/// The discovered files that no output reads. An edit to one matters only if it makes it a shader.
pub(super) fn unused_files(search: &Search, objects: &Objects) -> HashSet<PathBuf> {
    let path_of = |id| &objects.compilations.get(id).source.path;
    let unopened = search.unopened().filter(|&id| !objects.is_compiled(id));
    let mut unused = HashSet::from_iter(unopened.map(|id| path_of(id).clone()));
    if !unused.is_empty() {
        for id in objects.compiled() {
            unused.remove(path_of(id));
        }
        for name in HashSet::<_>::from_iter(objects.all_headers().map(|it| &it.0)) {
            unused.remove(&objects.packages.names.path(name));
        }
    }
    unused
}

fn is_still_unused(path: &Path) -> bool {
    let name = paths::slashes(path.to_string_lossy().into());
    let found = Language::of_path(path, &[]).zip(files::read(path).ok());
    found.is_some_and(|(language, bytes)| {
        let role = language.frontend().role(&name, &bytes);
        !matches!(role, FileRole::Standalone | FileRole::Unclear)
    })
}

/// Without the `unused` files, the next build cannot be skipped.
pub(super) fn store(
    setup: &Setup,
    objects: &Objects,
    unused: Option<&HashSet<PathBuf>>,
    summary: &BuildSummary,
    report_json: &[u8],
) {
    let described = blake3::hash(report::outputs_json_of(report_json).unwrap_or_default());
    let remembered: Remembered = (summary.clone(), (objects.packages.names.clone(), described));
    if let Some(unused) = unused {
        last_build(setup).store(objects.context.engine, unused, &remembered);
    }
    observe_report(setup, objects.context.observed);
}

/// Returns the report and the names of the files, if the output folder already holds what a build
/// would write. Only then does `observed` learn what that build would look at.
pub(super) fn check(setup: &Setup, observed: &Observations) -> Result<Option<(Report, FileNames)>> {
    let Setup { cache, out, .. } = setup;
    let check = || {
        let ((summary, (names, described)), now): (Remembered, _) =
            last_build(setup).check(cache, out, &is_still_unused)?;
        let written = out.read(report::FILE_NAME)?;
        let outputs_json =
            report::outputs_json_of(&written).filter(|it| blake3::hash(it) == described)?;
        let stats = Stats {
            cached: summary.results,
            ..Stats::default()
        };
        let report_json = report::report_json(stats, outputs_json);
        observed.append(now);
        Some((report_json != written, report_json, summary, stats, names))
    };
    let Some((has_other_counts, report_json, summary, stats, names)) =
        Trace::folder().is_none().then(check).flatten()
    else {
        return Ok(None);
    };
    if has_other_counts {
        files::write(&out.real().join(report::FILE_NAME), &report_json)?;
    }
    observe_report(setup, observed);
    setup.console.log(|| "nothing changed".into());
    Ok(Some((summary.into_report(stats, report_json, out), names)))
}

/// Tells the watcher that the report has to exist. It has no digest, since its counts change.
fn observe_report(setup: &Setup, observed: &Observations) {
    observed.note(
        Aspect::Output,
        &setup.out.real().join(report::FILE_NAME),
        None,
    );
}
