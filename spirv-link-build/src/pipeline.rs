//! The whole way from inputs to a finished output. A module takes it once, front to back.

mod observe;
mod values;

use std::collections::BTreeSet;

use observe::Run;
pub(crate) use observe::{Observer, verify};
pub(crate) use values::Finished;
pub use values::{Input, Linked};

use crate::analysis::CallGraph;
use crate::base::{Diagnostic, Error, ErrorKind, LinkOptions, Result, Target, Version};
use crate::link::{self, Scopes};
use crate::module::Module;
use crate::reflect::{Supplement, reflect};
use crate::{bindings, webgpu};

/// Links `inputs` into one module. The same inputs and options give the same module.
///
/// # Errors
///
/// Fails if an input is not well-formed, or if the result could not behave as one program
/// written from all the inputs would.
pub fn link(inputs: &[Input<'_>], options: &LinkOptions) -> Result<Linked> {
    link_read(read(inputs)?, options, None)
}

/// Links the files that were appended to `module`.
pub(crate) fn link_read(
    module: Module,
    options: &LinkOptions,
    observer: Option<&mut dyn Observer>,
) -> Result<Linked> {
    let mut run = Run { module, observer };
    let (warnings, used_pins) = make_program(&mut run, Scopes::default(), options)?;
    let idle = options
        .bindings
        .pins
        .keys()
        .filter(|name| !used_pins.contains(*name));
    Error::check(
        idle.map(|name| bindings::idle_pin(name, "the inputs"))
            .collect(),
    )?;
    // A fuzzer would stop at the panics of naga that the check catches.
    if options.target == Target::Wgpu && !cfg!(fuzzing) {
        run.phase("load", |m| webgpu::check(m, true))?;
    }
    let module = run.module;
    Ok(Linked { module, warnings })
}

/// Links an output of a build, gives it to the user's `passes`, and describes and writes it.
pub(crate) fn build(
    inputs: &[Input<'_>],
    options: &LinkOptions,
    debug_info: bool,
    passes: impl FnOnce(&mut Module) -> Result<()>,
    observer: Option<&mut dyn Observer>,
) -> Result<Finished> {
    let scopes = Vec::from_iter(inputs.iter().map(|input| input.scope));
    let module = read(inputs)?;
    let mut run = Run { module, observer };
    let (warnings, used_pins) = make_program(&mut run, Scopes(&scopes), options)?;
    run.phase("passes", passes)?;
    let mut reflection = run.phase("reflect", |m| reflect(m))?;
    let supplement = Supplement::new(&run.module, &reflection);
    let is_linkable = options.create_library || !reflection.imports.is_empty();
    if options.target == Target::Wgpu && !is_linkable {
        reflection.wgpu_features = run.phase("load", |m| webgpu::check(m, debug_info))?;
    }
    let bytes = run.phase("write", |module| {
        match (debug_info, is_linkable) {
            (true, _) => {}
            (false, true) => module.clear_note_positions(),
            (false, false) => module.strip_debug(),
        }
        Ok(module.to_bytes())
    })?;
    Ok(Finished {
        bytes,
        reflection,
        supplement,
        warnings,
        used_pins,
    })
}

/// Returns the warnings, and the pins that name something.
fn make_program(
    run: &mut Run,
    scopes: Scopes,
    options: &LinkOptions,
) -> Result<(Vec<Diagnostic>, BTreeSet<String>)> {
    let (target, slots) = (options.target, &options.bindings);
    run.phase("read", |_| Ok(()))?;

    // Make the files alike, and note what each declares before merging hides it.
    run.phase("modules", |m| link::prepare_modules(m, scopes))?;
    run.phase("headers", |m| link::merge_headers(m, options))?;
    run.phase("upgrade", |m| link::upgrade(m, target))?;
    let sizes = run.phase("own-sizes", link::detach_workgroup_sizes)?;
    let used_pins = run.phase("aliases", |m| Ok(bindings::record_declarations(m, options)))?;

    // Make them one program.
    run.phase("types", link::deduplicate)?;
    let imports = run.phase("symbols", |m| link::resolve_symbols(m, scopes, options))?;
    run.phase("sizes", |m| {
        link::settle_workgroup_sizes(m, &sizes, options)
    })?;
    run.phase("included", |m| link::merge_header_variables(m, options))?;
    run.phase("formats", link::match_image_formats)?;
    let mut graph = run.phase("call-graph", |m| Ok(CallGraph::new(m)))?;
    let is_final = imports.is_final(&run.module, &graph, options);
    let mut warnings = Vec::new();
    if is_final {
        graph = run.phase("initialisers", |m| link::call_initialisers(m, graph))?;
        warnings = link::check_lost_initialisers(&run.module, &graph)?;
    }
    link::check_header_variables(&run.module, &graph, options)?;
    run.phase("imports", |m| imports.check(m, &graph, options))?;
    run.phase("recursion", |m| link::check_recursion(m, &graph))?;
    graph = run.phase("namesakes", |m| bindings::join_namesakes(m, graph, options))?;
    graph = run.phase("interfaces", |m| link::complete_interfaces(m, graph))?;
    run.phase("publish", |m| {
        link::publish(m, options, is_final);
        Ok(())
    })?;
    run.phase("overlaps", |m| link::check_overlaps(m))?;
    run.phase("zeroing", |m| {
        link::zero_workgroup_memory(m, &graph, target)
    })?;

    // Fit it to the application and the target. Split samplers need slots, so they come first.
    let for_wgpu = target == Target::Wgpu && webgpu::is_executable(&run.module);
    let mut samplers = Vec::new();
    if for_wgpu {
        samplers = run.phase("samplers", webgpu::split_samplers)?;
        graph = CallGraph::new(&run.module);
    }
    warnings.extend(run.phase("stages", |m| {
        link::match_stages(m, &graph, slots.stage_check)
    })?);
    warnings.extend(run.phase("bindings", |m| {
        bindings::resolve(m, &graph, &samplers, options)
    })?);
    if for_wgpu {
        warnings.extend(run.phase("wgpu", webgpu::lower)?);
    }
    warnings.extend(run.phase("limits", |m| link::check_limits(m, options))?);
    Ok((warnings, used_pins))
}

fn read(inputs: &[Input<'_>]) -> Result<Module> {
    if inputs.is_empty() {
        return Err(Diagnostic::new(ErrorKind::Config, "there is nothing to link").into());
    }
    let mut module = Module::empty(Version::V1_0);
    module.reserve(inputs.iter().map(|input| input.words.len()).sum());
    for input in inputs {
        module.append(&input.name, &input.words)?;
    }
    Ok(module)
}
