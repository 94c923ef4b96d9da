//! Runs `spirv-opt` on finished modules, through the cache. Their reflection stays as it was.

use std::path::Path;

use super::Setup;
use super::linking::Product;
use crate::base::{Diagnostic, ErrorKind, RecordReader, RecordWriter, Result, Target};
use crate::host::cache::{Digest, key_of, naga_identity};
use crate::host::consulted::Consulted;
use crate::host::program::{self, Program, Scratch};
use crate::pipeline;
use crate::project::discover::OutputPlan;
use crate::project::manifest::Optimize;

/// Returns the keys of the entries that it has used.
pub(super) fn optimize(
    setup: &Setup,
    outputs: &[OutputPlan],
    products: &mut [Product],
    consulted: &mut Consulted,
) -> Result<Vec<Digest>> {
    let is_wanted = |&at: &usize| {
        let OutputPlan {
            options, optimize, ..
        } = &outputs[at];
        // A library must keep the notes that a later link reads.
        let is_library = options.flags.create_library
            || options.flags.allow_partial_linkage
                && products[at]
                    .described()
                    .is_ok_and(|it| !it.0.imports.is_empty());
        *optimize != Optimize::None && !is_library && !products[at].spirv().is_empty()
    };
    let wanted = Vec::from_iter((0..outputs.len()).filter(is_wanted));
    if wanted.is_empty() {
        return Ok(Vec::new());
    }
    let program = find(consulted)?;
    let results = setup.jobs.map(&wanted, |&at| {
        through_cache(setup, &program, &outputs[at], products[at].spirv())
    });
    let plans = Vec::from_iter(wanted.iter().map(|&at| outputs[at].clone()));
    let mut keys = Vec::new();
    for (at, (key, optimized)) in
        wanted
            .into_iter()
            .zip(super::faults::of_outputs(&plans, results, Vec::new())?)
    {
        keys.push(key);
        match optimized {
            Ok(bytes) => products[at].replace_spirv(bytes),
            Err(cause) => {
                let message = format!(
                    "`{}` is not optimised, since wgpu would not take it as it does now",
                    outputs[at].name
                );
                products[at]
                    .warnings
                    .push(Diagnostic::new(ErrorKind::Link, message).note(cause));
            }
        }
    }
    setup.console.end_phase("optimize");
    Ok(keys)
}

fn find(consulted: &mut Consulted) -> Result<Program> {
    const VARIABLE: &str = "SPIRV_OPT";
    const INSTALL: &str =
        "install it: `apt install spirv-tools`, `brew install spirv-tools`, or the Vulkan SDK";
    let found = consulted
        .search
        .program(VARIABLE, &["spirv-opt"])?
        .ok_or_else(|| {
            program::not_found("cannot find spirv-opt, which `optimize` needs", &[VARIABLE])
                .help(INSTALL)
        })?;
    let program = Program::at(found)?;
    consulted.note_program(&program);
    Ok(program)
}

/// A module, or why the one before has to stay.
type Optimized = Result<Vec<u8>, String>;

fn through_cache(
    setup: &Setup,
    program: &Program,
    output: &OutputPlan,
    module: &[u8],
) -> Result<(Digest, Optimized)> {
    let (is_for_wgpu, debug_info) = (
        output.options.target == Target::Wgpu,
        output.options.debug_info,
    );
    let settings = (output.optimize, debug_info, is_for_wgpu.then(naga_identity));
    let key = key_of(
        "optimize",
        (blake3::hash(module), settings, program.fingerprint),
    );
    let loaded = setup.cache.load(key).ok().and_then(|entry| {
        let mut reader = RecordReader(&entry);
        Some(match reader.bytes()? {
            [] => Err(reader.text()?.into()),
            bytes => Ok(bytes.into()),
        })
    });
    if let Some(optimized) = loaded {
        return Ok((key, optimized));
    }
    setup.console.log(|| format!("optimize {}", output.name));
    let mut optimized = Ok(run(&program.path, output, module, &setup.out.state())?);
    if is_for_wgpu {
        optimized = optimized.and_then(|bytes| {
            pipeline::refit_for_wgpu(module, &bytes, debug_info)
                .map_err(|mut it| it.diagnostics.remove(0).message)
        });
    }
    // Inlining can make a module grow.
    if output.optimize == Optimize::Size
        && optimized.as_ref().is_ok_and(|it| it.len() > module.len())
    {
        optimized = Ok(module.into());
    }
    let mut out = RecordWriter::default();
    match &optimized {
        Ok(bytes) => out.bytes(bytes),
        Err(cause) => out.bytes([]).bytes(cause),
    };
    setup.cache.store(key, &out.0);
    Ok((key, optimized))
}

fn run(program: &Path, output: &OutputPlan, module: &[u8], folder: &Path) -> Result<Vec<u8>> {
    let scratch = Scratch::new(folder)?;
    scratch.write("in.spv", module)?;
    let level = if output.optimize == Optimize::Size {
        "-Os"
    } else {
        "-O"
    };
    // Which layouts are valid depends on the device.
    let arguments = [
        level,
        "--preserve-spec-constants",
        "--skip-block-layout",
        "in.spv",
        "-o",
        "out.spv",
    ];
    let finished = program::run(program, &arguments, scratch.path())?;
    let bytes = scratch.read("out.spv");
    if finished.status.success() && crate::module::words_from_bytes("", &bytes).is_ok() {
        return Ok(bytes);
    }
    let log = program::log(&finished);
    let failed = program::made_no_module(ErrorKind::Link, program.display(), finished.status, &log);
    Err(failed
        .help("install a current one, or set `optimize = \"none\"` in the output's table")
        .into())
}
