//! One build, as the list of its phases.

pub(crate) mod builder;
mod compiling;
mod completing;
mod console;
mod defines;
mod discovering;
mod excerpts;
mod faults;
mod generating;
mod history;
mod imports;
mod linking;
mod objects;
mod optimizing;
mod pins;
pub(crate) mod report;
mod same_files;
mod scheduling;
mod sharing;
mod stamp;
mod twins;
#[cfg(feature = "watch")]
pub(crate) mod watch;

use std::path::PathBuf;
use std::sync::Arc;

use compiling::Objects;
pub(crate) use console::Console;
use faults::{distinct, without_repeats};
use history::History;
pub(crate) use linking::Pass;
use linking::Product;
use scheduling::Lookups;
use stamp::Stamp;

use crate::base::{Diagnostic, ErrorKind, Result};
use crate::driver::report::{Output, Reflections, Report};

use crate::emit::report::{self as json, Stats};
use crate::host::cache::Cache;
use crate::host::consulted::Consulted;
pub(crate) use crate::host::jobs::Jobs;
pub(crate) use crate::host::out_dir::OutDir;
use crate::host::paths;
use crate::host::trace::Trace;
use crate::project::crates::{Package, PackageId, Packages};
use crate::project::discover::{BuildPlan, OutputPlan, Overrides, Selection};

const GENERATED_FILE: &str = "shaders.rs";

/// All that a build is given.
pub(crate) struct Setup<'a> {
    /// A manifest, or the folder in which there may be one.
    pub(crate) manifest: PathBuf,
    pub(crate) overrides: Overrides,
    pub(crate) passes: &'a [Pass],
    pub(crate) out: OutDir,
    pub(crate) cache: Cache,
    pub(crate) jobs: Jobs,
    pub(crate) console: Console,
}

/// What the phases share, across threads.
struct BuildContext<'a> {
    setup: &'a Setup<'a>,

    /// The name of the project's root.
    root: String,
    history: History<'a>,
    /// `wgpu-source = "wgsl"`
    always_wgsl: bool,
}

/// Notes in `consulted` all that it looks at, also if it fails.
pub(crate) fn run(setup: &Setup, consulted: &mut Consulted) -> Result<Report> {
    if Trace::folder().is_none()
        && let Some(report) = stamp::reuse(setup, consulted)?
    {
        setup.console.log(|| "nothing changed".into());
        setup.console.end_phase("check");
        return Ok(report);
    }
    setup.console.end_phase("check");
    let started = std::time::SystemTime::now();
    let mut packages = Packages::open(&setup.manifest, consulted)?;
    let mut result = build(setup, &mut packages, consulted);
    let diagnostics = match &mut result {
        Ok(report) => &mut report.warnings,
        Err(error) => &mut error.diagnostics,
    };
    excerpts::add_to_build(diagnostics, &packages.names, consulted, started);
    result
}

fn build(setup: &Setup, packages: &mut Packages, consulted: &mut Consulted) -> Result<Report> {
    let Setup { console, out, .. } = setup;
    let plan = BuildPlan::new(packages, &setup.overrides, out, consulted);
    let (mut plan, actions) = plan.map_err(without_repeats)?;
    console.end_phase("read");

    let project = packages.get(PackageId::PROJECT);
    let build = BuildContext {
        setup,

        root: paths::shown(&packages.names.name(&project.root)),
        history: History::new(out),
        always_wgsl: project.manifest.generate.always_wgsl,
    };
    let lookups = &mut Lookups {
        packages,
        consulted,
    };
    let mut objects = Objects::new(&build, actions, lookups);
    out.create()?;
    if let Some(discovery) = &mut plan.discovery {
        discovery.set_aside_modules(&mut objects.actions);
        let mut actions = std::mem::take(&mut objects.actions);
        let missing = |language: &_| objects.identity(language)?.clone().err();
        plan.warnings =
            discovery.pass_over_rivals(&mut actions, &plan.listed, &project.root, &missing);
        objects.actions = actions;
    }
    let result = rebuild(&plan, &project, &mut objects, lookups);
    if result.is_err() {
        objects.note_inputs(lookups.consulted);
    }
    let evicted = setup.cache.trim();
    if let Some(cause) = setup.cache.refusal() {
        let folder = setup.cache.folder().display();
        console.log(|| format!("cannot write to {folder}: {cause}"));
    }
    if evicted > 0 {
        console.log(|| format!("evicted {evicted} cache entries"));
    }
    console.end_phase("cache");
    result.map_err(without_repeats)
}

fn rebuild(
    plan: &BuildPlan,
    project: &Package,
    objects: &mut Objects,
    lookups: &mut Lookups,
) -> Result<Report> {
    let build = objects.build;
    let Setup { console, out, .. } = build.setup;
    let mut faults = objects.compile(|_, action| action.selection != Selection::Reserve, lookups);
    console.end_phase("compile");

    let (outputs, products) = match &plan.discovery {
        None => {
            let mut outputs = plan.listed.clone();
            completing::add_modules(&mut outputs, objects, lookups)?;
            let products = sharing::link_all(&project.manifest, &outputs, objects)?;
            (outputs, products)
        }
        Some(discovery) => {
            discovering::link(project, plan, discovery, objects, lookups, &mut faults)?
        }
    };
    let (outputs, headers) = (&outputs, completing::headers(objects));
    if !faults.is_empty() || products.iter().any(Result::is_err) {
        write_first_modules(objects, outputs, &products, &headers);
    }
    let mut products = faults::of_outputs(outputs, products, faults)?;
    pins::check(&project.manifest, outputs, &products)?;
    console.end_phase("link");

    let reflections = outputs
        .iter()
        .zip(&products)
        .map(|(output, it)| (&*output.name, &*it.description[0]));
    let outputs_json = json::outputs_json(reflections);
    let (code_key, code) = generating::generate(project, outputs, &products, &build.setup.cache)?;
    console.end_phase("generate");
    let optimized = optimizing::optimize(build.setup, outputs, &mut products, lookups.consulted)?;
    let (mut report, reflections) = summarise(outputs, &products, objects, &outputs_json);
    report.warnings.extend_from_slice(&plan.warnings);
    let mut unread = stamp::unread(plan.discovery.as_ref(), objects);
    report
        .warnings
        .extend(defines::unused(project, objects, &mut unread));

    let modules = outputs.iter().zip(&products);
    let modules = modules.flat_map(|(output, it)| it.files(&output.name));
    let mut files: Vec<(String, &[u8])> = modules.collect();
    files.extend(
        headers
            .iter()
            .map(|(name, text)| (name.clone(), text.as_bytes())),
    );
    files.push((GENERATED_FILE.into(), &code[..]));
    files.push((json::FILE_NAME.into(), &reflections.report_json));
    out.refuse_to_replace(
        objects.actions.iter().map(|action| &*action.source.path),
        &files,
    )?;
    let list = out.replace(&files)?;
    let mut others = vec![(GENERATED_FILE, &code[..]), (OutDir::OUTPUT_LIST, &list)];
    others.extend(
        headers
            .iter()
            .map(|(name, text)| (&**name, text.as_bytes())),
    );
    objects.note_inputs(lookups.consulted);
    if let Some(mut keys) = objects.keys() {
        keys.extend(
            products
                .iter()
                .map(|product| product.key)
                .chain(optimized)
                .chain([code_key]),
        );
        let stamp = Stamp {
            keys,
            report: &report,
            outputs_json: &outputs_json,
            others: &others,
            unread,
        };
        stamp.store(build.setup, lookups.packages, lookups.consulted);
    }
    build.history.save();
    console.end_phase("write");
    Ok(report)
}

/// A failed build leaves a folder that has had a good one as it is, since its modules go with its
/// `shaders.rs`. Any other gets the modules that did link. Either gets the headers.
fn write_first_modules(
    objects: &Objects,
    outputs: &[OutputPlan],
    products: &[Result<Product>],
    headers: &[(String, String)],
) {
    let out = &objects.build.setup.out;
    let linked = outputs.iter().zip(products);
    let mut files = Vec::from_iter(
        linked
            .filter_map(|(output, it)| Some(it.as_ref().ok()?.files(&output.name)))
            .flatten(),
    );
    let is_first = [GENERATED_FILE, json::FILE_NAME]
        .iter()
        .all(|name| out.read(name).is_none());
    let inputs = objects.actions.iter().map(|action| &*action.source.path);
    if is_first && !files.is_empty() && out.refuse_to_replace(inputs, &files).is_ok() {
        files.extend(
            headers
                .iter()
                .map(|(name, text)| (name.clone(), text.as_bytes())),
        );
        // The build's own errors matter more than a failure here.
        let _ = out.replace(&files);
    } else if !headers.is_empty() {
        out.add_headers(headers);
    }
}

fn summarise(
    outputs: &[OutputPlan],
    products: &[Product],
    objects: &Objects,
    outputs_json: &[u8],
) -> (Report, Arc<Reflections>) {
    let (compiled, reused) = objects.counts();
    let linked = products.iter().filter(|product| !product.cached).count();
    let cached = reused + products.len() - linked;
    let from_compilers = objects.successes().flat_map(|it| &it.2.warnings);
    let from_linker = products.iter().flat_map(|product| &product.warnings);
    let mut warnings = distinct(from_compilers.chain(from_linker).cloned().collect());
    if outputs.is_empty() {
        let message = format!("no shader in `{}` has an entry point", objects.build.root);
        warnings.push(Diagnostic::new(ErrorKind::Config, message));
    }
    let stats = Stats {
        compiled,
        linked,
        cached,
    };
    let (out, reflections) = (
        &objects.build.setup.out,
        Reflections::new(json::report_json(stats, outputs_json)),
    );
    let outputs = outputs.iter().zip(products).map(|(output, it)| {
        Output::new(out, &output.name, it.contents(), it.interface, &reflections)
    });
    (
        Report {
            stats,
            outputs: outputs.collect(),
            warnings,
        },
        reflections,
    )
}
