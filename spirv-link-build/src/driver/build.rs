//! One build, as the list of its phases.

use std::time::SystemTime;

use super::report::{BuildSummary, OutputSummary, Report};
use super::setup::{Purpose, Setup};
use super::{defines, excerpts, faults, live_file, no_change, pins, writing};
use crate::base::{Diagnostic, Result};
use crate::emit::VisibleResource;
use crate::emit::report::{self as json, Stats};
use crate::engine::Engine;
use crate::host::{Observations, OutDir, Trace, paths};
use crate::project::{BuildPlan, OutputPlan, PackageId, Packages, TestPlan, plan, wgpu_version};
use crate::resolve::Search;
use crate::steps::{self, Context, Objects, Product};

/// Adds to `observed` all that it looks at, even if it fails.
pub(super) fn run(setup: &Setup, observed: &Observations) -> Result<Report> {
    let started = SystemTime::now();
    let unchanged = match setup.purpose {
        Purpose::Build => no_change::check(setup, observed)?,
        #[cfg(feature = "watch")]
        _ => None,
    };
    setup.console.end_phase("check");
    let (mut result, names) = match unchanged {
        Some((report, names)) => (Ok(report), names),
        None => {
            let mut packages = Packages::open(
                &setup.manifest,
                &setup.overrides.modules,
                &setup.cache,
                observed,
            )?;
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
        live: live_file::is_on(setup, &project.manifest)?,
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
    if setup.overrides.checks_modules {
        steps::check_modules(outputs, &plan.modules, objects);
    }
    console.end_phase("compile");

    let mut linked = match &setup.purpose {
        #[cfg(feature = "watch")]
        Purpose::Serve(compiled) => {
            steps::link_and_relocate(outputs, objects, setup.passes, |it, bindings| {
                compiled.relocations(it, bindings)
            })
        }
        _ => steps::link_all(outputs, objects)?,
    };
    let mut from_compilers = objects.faults();
    from_compilers.extend(search.explain_unresolved(outputs, &mut linked, objects));
    if setup.writes_files() && (!from_compilers.is_empty() || linked.iter().any(Result::is_err)) {
        writing::after_failure(outputs, &linked, objects);
    }
    let products = faults::of_outputs(outputs, linked, from_compilers)?;
    pins::check(objects.context.manifest, outputs, &products)?;
    console.end_phase("link");

    let generated = setup
        .writes_files()
        .then(|| generate(&plan.tests, &mut search, (outputs, &products), objects));
    let generated = generated.transpose()?;
    console.end_phase("generate");
    let optimized = steps::optimize(outputs, products, objects)?;
    let products = faults::of_outputs(outputs, optimized, Vec::new())?;
    console.end_phase("optimize");

    let mut unused_files = no_change::unused_files(&search, objects);
    let (mut summary, stats) = summarise(outputs, &products, objects);
    summary.warnings.extend(warning);
    summary
        .warnings
        .extend(defines::unused(setup, objects, &mut unused_files));
    let reflections = outputs
        .iter()
        .zip(&products)
        .map(|(output, it)| (&*output.name, &*it.reflection_json));
    let report_json = json::report_json(stats, &json::outputs_json(reflections));
    if let Some((mut others, visible)) = generated {
        others.extend(live_file::contents(
            setup,
            objects,
            (outputs, &products),
            &visible,
        )?);
        writing::outputs(
            (outputs, &products),
            &summary.outputs,
            &others,
            &report_json,
            objects,
        )?;
        // The file for live reload holds the environment, which the check for changes does not compare.
        let may_be_skipped = objects.context.live != Some(true);
        no_change::store(
            setup,
            objects,
            may_be_skipped.then_some(&unused_files),
            &summary,
            &report_json,
        );
    }
    console.end_phase("write");
    let report = summary.into_report(stats, report_json, &setup.out);
    #[cfg(feature = "watch")]
    let report = match setup.purpose {
        Purpose::Build => report,
        _ => report.with_products(outputs, products),
    };
    Ok(report)
}

/// Returns `shaders.rs` with the shaders of its tests, and what its layouts let each entry point use.
fn generate(
    tests: &TestPlan,
    search: &mut Search,
    (outputs, products): (&[OutputPlan], &[Product]),
    objects: &mut Objects,
) -> Result<(writing::OtherFiles, Vec<VisibleResource>)> {
    let libraries = steps::libraries(outputs, objects);
    let (tested, mut callers) = steps::plan_callers(tests, objects)?;
    search.complete(&mut callers, 0, objects)?;
    let tested = steps::link_callers(tested, &callers, objects);
    let generated = steps::generate(outputs, products, (&libraries, &tested), objects)?;
    let mut files = vec![(writing::GENERATED_FILE, generated.text.into_bytes())];
    if !tested.is_empty() {
        files.push((OutDir::TEST_SHADERS, steps::caller_texts(&tested)?));
    }
    Ok((files, generated.visible))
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
    if outputs.is_empty() && objects.context.manifest.tested.is_empty() {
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
