//! One build, as the list of its phases.

pub(crate) mod builder;
mod compiling;
mod console;
pub(crate) mod excerpts;
mod faults;
mod history;
mod linking;
mod out_dir;
mod pins;
pub(crate) mod report;
mod stamp;
#[cfg(feature = "watch")]
pub(crate) mod watch;

use std::collections::BTreeMap;
use std::path::PathBuf;

use compiling::Objects;
pub(crate) use console::Console;
use faults::{distinct, without_repeats};
use history::History;
pub(crate) use linking::Pass;
use linking::Product;
pub(crate) use out_dir::{OutDir, absolute};
use stamp::Stamp;
use walkdir::DirEntry;

use crate::base::{Diagnostic, Error, ErrorKind, Result};
use crate::driver::report::{Output, Report, Stats};
use crate::emit;
use crate::host::cache::{Cache, Digest};
use crate::host::consulted::Consulted;
pub(crate) use crate::host::jobs::Jobs;
use crate::host::paths;
use crate::host::paths::Names;
use crate::project::crates::{Package, PackageId, Packages};
use crate::project::discover::{
    Catalog, Need, OutputOptions, OutputPlan, Outputs, Overrides, Plan,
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
struct Session<'a> {
    setup: &'a Setup<'a>,
    names: &'a Names,
    /// The name of the project's root.
    root: String,
    history: History,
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
    let is_built = |entry: &DirEntry| out.is_built(entry);
    let plan = Plan::new(packages, setup.overrides, &is_built, consulted);
    let plan = plan.map_err(without_repeats)?;
    console.end_phase("read");

    let project = packages.get(PackageId::PROJECT);
    let session = Session {
        setup,
        names: &packages.names,
        root: paths::shown(&packages.names.name(&project.root)),
        history: History::new(out),
    };
    let mut objects = Objects::new(&session, &plan.units, consulted);
    let key = Stamp::key(setup, packages, &objects);
    if let Some(report) = Stamp::reuse(key, &objects, consulted)? {
        console.log(|| "nothing changed".into());
        console.end_phase("check");
        return Ok(report);
    }
    console.end_phase("check");

    out.create()?;
    let result = rebuild(key, &plan, &project, &mut objects);
    objects.note_dependencies(consulted);
    let evicted = setup.cache.trim();
    if let Some(cause) = setup.cache.refusal() {
        console.log(|| {
            format!(
                "cannot write to {}: {cause}",
                setup.cache.folder().display()
            )
        });
    }
    if evicted > 0 {
        console.log(|| format!("evicted {evicted} cache entries"));
    }
    console.end_phase("cache");
    result.map_err(without_repeats)
}

fn rebuild(key: Digest, plan: &Plan, project: &Package, objects: &mut Objects) -> Result<Report> {
    let session = objects.session;
    let Setup { console, out, .. } = session.setup;
    let mut faults = objects.compile(|unit| unit.need != Need::Doubtful);
    console.end_phase("compile");

    let discovered;
    let (outputs, products) = match &plan.outputs {
        Outputs::Listed(outputs) => (outputs, linking::link_all(outputs, objects)),
        Outputs::Discovered(options) => {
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

    let (generated, report_body) = describe(outputs, &products, project)?;
    let report = summarise(outputs, &products, objects);
    let modules = outputs.iter().zip(&products);
    let modules = modules.map(|(output, it)| (OutDir::file_of(&output.name), &it.bytes[..]));
    let mut files: Vec<(String, &[u8])> = modules.collect();
    let report_text = [report::head(report.stats).as_bytes(), &report_body].concat();
    files.push((GENERATED_FILE.into(), generated.as_bytes()));
    files.push((report::FILE_NAME.into(), &report_text));
    console.end_phase("generate");

    out.refuse_to_replace(plan.units.iter().map(|unit| &*unit.source.path), &files)?;
    let ledger = out.replace(&files)?;
    let others = [
        (GENERATED_FILE, generated.as_bytes()),
        (OutDir::LEDGER, &ledger),
    ];
    Stamp::store(key, objects, &products, &report, &others, &report_body);
    session.history.save();
    console.end_phase("write");
    Ok(report)
}

/// Groups the compiled units into outputs, and links those.
fn link_discovered(
    project: &Package,
    options: &OutputOptions,
    objects: &mut Objects,
    faults: &mut Vec<Diagnostic>,
) -> Result<(Vec<OutputPlan>, Vec<Result<Product>>)> {
    let mut catalog = Catalog::new(objects.units);
    let enter = |catalog: &mut Catalog, objects: &Objects, need| -> Result<()> {
        let compiled: Vec<_> = objects.successes().filter(|it| it.1.need == need).collect();
        let symbols = objects
            .session
            .setup
            .jobs
            .map(&compiled, |(_, unit, object)| {
                crate::analysis::symbols_of(&unit.source.name, &object.words)
            });
        for (&(id, ..), symbols) in compiled.iter().zip(symbols) {
            catalog.add(id, symbols?);
        }
        Ok(())
    };
    enter(&mut catalog, objects, Need::Found)?;
    let mut doubts = Vec::new();
    if catalog.lacks_an_import() {
        doubts = objects.compile(|unit| unit.need == Need::Doubtful);
        enter(&mut catalog, objects, Need::Doubtful)?;
    }
    let outputs = catalog.outputs(&project.root, options)?;
    let mut products = linking::link_all(&outputs, objects);
    let is_unresolved = |error: &Error| error.diagnostics[0].kind == ErrorKind::Unresolved;
    for (output, product) in outputs.iter().zip(&mut products) {
        if let Err(error) = product
            && is_unresolved(error)
        {
            if let Some(wider) = catalog.with_near_misses(output)
                && let Some(Err(better)) = linking::link_all(&[wider], objects).pop()
                && is_unresolved(&better)
            {
                *error = better;
            }
            // What is missing may be in a file that did not compile.
            faults.append(&mut doubts);
        }
    }
    Ok((outputs, products))
}

/// The text of `shaders.rs`, and the body of `report.json`.
fn describe(
    outputs: &[OutputPlan],
    products: &[Product],
    project: &Package,
) -> Result<(String, Vec<u8>)> {
    let described = outputs
        .iter()
        .zip(products)
        .map(|(output, product)| emit::Output {
            name: &output.name,
            target: output.options.target,
            reflection: &product.reflection,
        });
    let described: Vec<emit::Output> = described.collect();
    let generated = emit::shaders_rs(&described, &project.manifest.generate)?;
    let by_name = BTreeMap::from_iter(described.iter().map(|it| (it.name, it.reflection)));
    let body = report::body(by_name);
    let body = body.map_err(|cause| Diagnostic::io("write", report::FILE_NAME.as_ref(), cause))?;
    Ok((generated, body))
}

fn summarise(outputs: &[OutputPlan], products: &[Product], objects: &Objects) -> Report {
    let (compiled, reused) = objects.counts();
    let linked = products.iter().filter(|product| !product.cached).count();
    let cached = reused + products.len() - linked;
    let from_compilers = objects
        .successes()
        .flat_map(|(.., object)| &object.warnings);
    let from_linker = products.iter().flat_map(|product| &product.warnings);
    let mut warnings = distinct(from_compilers.chain(from_linker).cloned().collect());
    if outputs.is_empty() {
        let message = format!("no shader in `{}` has an entry point", objects.session.root);
        warnings.push(Diagnostic::new(ErrorKind::Config, message));
    }
    let out = &objects.session.setup.out;
    let outputs = outputs
        .iter()
        .zip(products)
        .map(|(output, product)| Output {
            name: output.name.clone(),
            path: out.path_of(&output.name),
            contents: blake3::hash(&product.bytes),
            interface: product.interface,
        });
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
