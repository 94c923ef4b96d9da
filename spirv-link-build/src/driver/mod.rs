//! One build, as the list of its phases.

pub(crate) mod builder;
mod compiling;
mod console;
mod excerpts;
mod faults;
mod history;
mod linking;
mod pins;
pub(crate) mod report;
mod stamp;
#[cfg(feature = "watch")]
pub(crate) mod watch;

use std::path::PathBuf;

use compiling::Objects;
pub(crate) use console::Console;
use faults::{distinct, without_repeats};
use history::History;
pub(crate) use linking::Pass;
use linking::Product;
use stamp::Stamp;

use crate::base::{Diagnostic, Error, ErrorKind, Result};
use crate::driver::report::{Output, Report};
use crate::emit;
use crate::emit::report::{self as json, Stats};
use crate::host::cache::{Cache, Digest};
use crate::host::consulted::Consulted;
pub(crate) use crate::host::jobs::Jobs;
pub(crate) use crate::host::out_dir::OutDir;
use crate::host::paths;
use crate::host::paths::FileNames;
use crate::host::trace::Trace;
use crate::project::crates::{Package, PackageId, Packages};
use crate::project::discover::{
    BuildPlan, ExportIndex, OutputOptions, OutputPlan, Overrides, PlannedOutputs, Selection,
};

const GENERATED_FILE: &str = "shaders.rs";

/// All that a build is given.
pub(crate) struct Setup<'a> {
    /// A manifest, or the folder in which there may be one.
    pub(crate) manifest: PathBuf,
    pub(crate) overrides: &'a Overrides,
    pub(crate) passes: &'a [Pass],
    pub(crate) out: OutDir,
    pub(crate) cache: Cache,
    pub(crate) jobs: Jobs,
    pub(crate) console: Console,
}

/// What the phases share, across threads.
struct BuildContext<'a> {
    setup: &'a Setup<'a>,
    names: &'a FileNames,
    /// The name of the project's root.
    root: String,
    history: History<'a>,
}

/// Notes in `consulted` all that it looks at, also if it fails.
pub(crate) fn run(setup: &Setup, consulted: &mut Consulted) -> Result<Report> {
    let started = std::time::SystemTime::now();
    let mut packages = Packages::open(&setup.manifest, consulted)?;
    let mut result = build(setup, &mut packages, consulted);
    excerpts::add_to_build(&mut result, &packages.names, consulted, started);
    result
}

fn build(setup: &Setup, packages: &mut Packages, consulted: &mut Consulted) -> Result<Report> {
    let Setup { console, out, .. } = setup;
    let plan = BuildPlan::new(packages, setup.overrides, out, consulted);
    let plan = plan.map_err(without_repeats)?;
    console.end_phase("read");

    let project = packages.get(PackageId::PROJECT);
    let build = BuildContext {
        setup,
        names: &packages.names,
        root: paths::shown(&packages.names.name(&project.root)),
        history: History::new(out),
    };
    let mut objects = Objects::new(&build, &plan.actions, consulted);
    let key = Stamp::key(setup, packages, &objects);
    if Trace::folder().is_none()
        && let Some(report) = Stamp::reuse(key, &objects, consulted)?
    {
        console.log(|| "nothing changed".into());
        console.end_phase("check");
        return Ok(report);
    }
    console.end_phase("check");

    out.create()?;
    let result = rebuild(key, &plan, &project, &mut objects);
    objects.note_headers(objects.all_headers(), consulted);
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
    key: Digest,
    plan: &BuildPlan,
    project: &Package,
    objects: &mut Objects,
) -> Result<Report> {
    let build = objects.build;
    let Setup { console, out, .. } = build.setup;
    let mut faults = objects.compile(|action| action.selection != Selection::LikelyHeader);
    console.end_phase("compile");

    let discovered;
    let (outputs, products) = match &plan.outputs {
        PlannedOutputs::Listed(outputs) => (outputs, linking::link_all(outputs, objects)),
        PlannedOutputs::Discovered(options) => {
            // A library that does not compile would show again as every import that it supplies.
            Error::check(std::mem::take(&mut faults))?;
            let (outputs, products) = link_discovered(project, options, objects, &mut faults)?;
            discovered = outputs;
            (&discovered, products)
        }
    };
    let products = faults::of_outputs(outputs, products, faults)?;
    pins::check(&project.manifest, outputs, &products)?;
    console.end_phase("link");

    let report = summarise(outputs, &products, objects);
    let linked = outputs.iter().zip(&products);
    let linked = Vec::from_iter(linked.map(|(output, product)| emit::LinkedOutput {
        name: &output.name,
        target: output.options.target,
        reflection: &product.reflection,
        supplement: &product.supplement,
    }));
    let code = emit::shaders_rs(&linked, &project.manifest.generate)?;
    let outputs_json = json::outputs_json(&linked)?;
    let report_json = json::report_json(report.stats, &outputs_json);
    console.end_phase("generate");

    let modules = outputs.iter().zip(&products);
    let modules = modules.map(|(output, it)| (OutDir::file_of(&output.name), &it.bytes[..]));
    let mut files: Vec<(String, &[u8])> = modules.collect();
    files.push((GENERATED_FILE.into(), code.as_bytes()));
    files.push((json::FILE_NAME.into(), &report_json));
    out.refuse_to_replace(
        plan.actions.iter().map(|action| &*action.source.path),
        &files,
    )?;
    let list = out.replace(&files)?;
    let others = [
        (GENERATED_FILE, code.as_bytes()),
        (OutDir::OUTPUT_LIST, &list),
    ];
    Stamp::store(key, objects, &products, &report, &others, &outputs_json);
    build.history.save();
    console.end_phase("write");
    Ok(report)
}

/// Groups the compiled files into outputs, and links those.
fn link_discovered(
    project: &Package,
    options: &OutputOptions,
    objects: &mut Objects,
    faults: &mut Vec<Diagnostic>,
) -> Result<(Vec<OutputPlan>, Vec<Result<Product>>)> {
    let (mut index, jobs) = (ExportIndex::new(objects.actions), &objects.build.setup.jobs);
    let enter = |index: &mut ExportIndex, objects: &Objects, selection| -> Result<()> {
        let compiled: Vec<_> = objects
            .successes()
            .filter(|it| it.1.selection == selection)
            .collect();
        let symbols = jobs.map(&compiled, |(_, action, object)| {
            crate::analysis::symbols_of(&action.source.name, &object.words)
        });
        for (&(id, ..), symbols) in compiled.iter().zip(symbols) {
            index.add(id, symbols?);
        }
        Ok(())
    };
    enter(&mut index, objects, Selection::Matched)?;
    let mut header_faults = Vec::new();
    if index.lacks_an_import() {
        header_faults = objects.compile(|action| action.selection == Selection::LikelyHeader);
        enter(&mut index, objects, Selection::LikelyHeader)?;
    }
    let outputs = index.outputs(&project.root, options)?;
    let mut products = linking::link_all(&outputs, objects);
    let is_unresolved = |error: &Error| error.diagnostics[0].kind == ErrorKind::Unresolved;
    for (output, product) in outputs.iter().zip(&mut products) {
        if let Err(error) = product
            && is_unresolved(error)
        {
            if let Some(wider) = index.with_near_misses(output)
                && let Some(Err(better)) = linking::link_all(&[wider], objects).pop()
                && is_unresolved(&better)
            {
                *error = better;
            }
            // What is missing may be in a file that did not compile.
            faults.append(&mut header_faults);
        }
    }
    Ok((outputs, products))
}

fn summarise(outputs: &[OutputPlan], products: &[Product], objects: &Objects) -> Report {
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
    let out = &objects.build.setup.out;
    let outputs = outputs
        .iter()
        .zip(products)
        .map(|(output, it)| Output::new(out, &output.name, blake3::hash(&it.bytes), it.interface));
    Report {
        stats: Stats {
            compiled,
            linked,
            cached,
        },
        outputs: outputs.collect(),
        warnings,
    }
}
