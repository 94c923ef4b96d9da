//! One build, as the list of its phases.

use std::time::SystemTime;

use super::report::{BuildSummary, OutputSummary, Report};
use super::setup::Setup;
use super::{defines, excerpts, faults, no_change, pins, writing};
use crate::base::{Diagnostic, Result};
use crate::emit::report::{self as json, Stats};
use crate::engine::Engine;
use crate::host::{Observations, Trace, paths};
use crate::project::{BuildPlan, OutputPlan, PackageId, Packages, plan, wgpu_version};
use crate::resolve::Search;
use crate::steps::{self, Context, Objects, Product};

/// Adds to `observed` all that it looks at, even if it fails.
pub(super) fn run(setup: &Setup, observed: &Observations) -> Result<Report> {
    let started = SystemTime::now();
    let unchanged = no_change::check(setup, observed)?;
    setup.console.end_phase("check");
    let (mut result, names) = match unchanged {
        Some((report, names)) => (Ok(report), names),
        None => {
            let mut packages = Packages::open(&setup.manifest, &setup.overrides.modules, observed)?;
            let result = build(setup, &mut packages, observed);
            (result.map_err(faults::without_repeats), packages.names)
        }
    };
    let diagnostics = match &mut result {
        Ok(report) => &mut report.warnings,
        Err(error) => &mut error.diagnostics,
    };
    excerpts::add(diagnostics, &names, observed, started);
    result
}

fn build(setup: &Setup, packages: &mut Packages, observed: &Observations) -> Result<Report> {
    let Setup {
        console,
        out,
        cache,
        jobs,
        ..
    } = setup;
    let (plan, compilations) = plan::plan(packages, &setup.overrides, out, observed)?;
    console.end_phase("read");

    let mut engine = Engine::new(cache, out, observed, jobs, console);
    // A trace shows only the steps that run.
    engine.reuses_results = Trace::folder().is_none();
    let project = packages.get(PackageId::PROJECT);
    let (wgpu_version, warning) = wgpu_version(&project, &plan, observed)?;
    let context = Context {
        engine: &engine,
        out,
        observed,
        jobs,
        manifest: &project.manifest,
        root: paths::shown(&packages.names.name(&project.root)),
        wgpu_version,
        passes: setup.passes,
    };
    out.create()?;
    let result = run_steps(
        setup,
        &plan,
        warning,
        &mut Objects::new(&context, packages, compilations),
    );

    let evicted = cache.trim();
    if let Some(cause) = cache.refusal() {
        console.log(|| format!("cannot write to {}: {cause}", cache.folder().display()));
    }
    if evicted > 0 {
        console.log(|| format!("evicted {evicted} cache entries"));
    }
    console.end_phase("cache");
    result
}

/// `warning` is what planning has to say.
fn run_steps(
    setup: &Setup,
    plan: &BuildPlan,
    warning: Option<Diagnostic>,
    objects: &mut Objects,
) -> Result<Report> {
    let console = &setup.console;
    let mut search = Search::new(plan);
    let outputs = &search.run(objects)?;
    console.end_phase("compile");

    let mut linked = steps::link_all(outputs, objects)?;
    let mut from_compilers = objects.faults();
    from_compilers.extend(search.explain_unresolved(outputs, &mut linked, objects));
    if !from_compilers.is_empty() || linked.iter().any(Result::is_err) {
        writing::after_failure(outputs, &linked, objects);
    }
    let products = faults::of_outputs(outputs, linked, from_compilers)?;
    pins::check(objects.context.manifest, outputs, &products)?;
    console.end_phase("link");

    let libraries = steps::libraries(outputs, objects);
    let code = steps::generate(outputs, &products, &libraries, objects)?;
    console.end_phase("generate");
    let optimized = steps::optimize(outputs, products, objects)?;
    let products = faults::of_outputs(outputs, optimized, Vec::new())?;
    console.end_phase("optimize");

    let mut unused_files = no_change::unused_files(&search, objects);
    let (mut summary, stats) = summarise(outputs, &products, objects);
    summary.warnings.extend(warning);
    summary.warnings.extend(defines::unused(
        &setup.overrides,
        objects,
        &mut unused_files,
    ));
    let reflections = outputs
        .iter()
        .zip(&products)
        .map(|(output, it)| (&*output.name, &*it.reflection_json));
    let report_json = json::report_json(stats, &json::outputs_json(reflections));
    writing::outputs(
        outputs,
        &products,
        &summary.outputs,
        &code,
        &report_json,
        objects,
    )?;
    no_change::store(setup, objects, &unused_files, &summary, &report_json);
    console.end_phase("write");
    Ok(summary.into_report(stats, report_json, &setup.out))
}

fn summarise(
    outputs: &[OutputPlan],
    products: &[Product],
    objects: &Objects,
) -> (BuildSummary, Stats) {
    let sources = objects
        .successes()
        .filter(|it| !it.0.language.is_precompiled());
    let reuses = Vec::from_iter(sources.map(|(.., is_reused)| is_reused));
    let compiled = reuses.iter().filter(|&&is_reused| !is_reused).count();
    let linked = products.iter().filter(|it| !it.is_reused).count();
    let results = reuses.len() + products.len();

    let from_compilers = objects.successes().flat_map(|it| &it.1.warnings);
    let from_linker = products.iter().flat_map(|it| &it.warnings);
    let mut warnings: Vec<Diagnostic> =
        faults::distinct(from_compilers.chain(from_linker).cloned().collect());
    if outputs.is_empty() {
        warnings.push(Diagnostic::config(format!(
            "no shader in `{}` has an entry point",
            objects.context.root
        )));
    }
    let outputs = outputs
        .iter()
        .zip(products)
        .map(|(output, it)| OutputSummary {
            name: output.name.clone(),
            contents: it.contents(),
            interface: it.interface,
        });
    let summary = BuildSummary {
        outputs: outputs.collect(),
        warnings,
        results,
    };
    let cached = results - compiled - linked;
    (
        summary,
        Stats {
            compiled,
            linked,
            cached,
        },
    )
}
