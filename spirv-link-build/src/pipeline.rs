//! The phases of a link, in order, from the inputs to the finished output.

mod observe;
mod values;

use observe::Run;
pub(crate) use observe::{Observer, verify};
pub(crate) use values::Finished;
pub use values::{Input, Linked};

use crate::analysis::CallGraph;
use crate::base::{
    Diagnostic, Error, ErrorKind, LinkOptions, OutputForm, Result, Set, StageCheck, Target, Version,
};
use crate::link::{self, Scopes};
use crate::module::Module;
use crate::reflect::{CodegenInfo, Reflection, SplitVariables, reflect};
use crate::webgpu::{OutputSettings, Sources};
use crate::{bindings, webgpu};

/// Links `inputs` into one module. The same inputs and options give the same module.
///
/// ```
/// use spirv_link_build::toolkit::Type;
/// use spirv_link_build::toolkit::spirv::{ExecutionMode, Op};
/// use spirv_link_build::{Input, LinkOptions, Module, Stage, Version, link};
///
/// // A library: fn square(x: f32) -> f32.
/// let mut library = Module::new(Version::V1_3);
/// let float = library.ty(Type::Float(32))?;
/// let square = library.add_function("square", float, &[float])?;
/// let mut code = library.edit(square)?;
/// let x = code.parameters()[0];
/// let product = code.value(Op::FMul, float, &[x.into(), x.into()])?;
/// code.statement(Op::ReturnValue, &[product.into()])?;
/// drop(code);
/// library.export(square, "square")?;
///
/// // A shader that calls it. Ids belong to one module, so it needs its own.
/// let mut shader = Module::new(Version::V1_3);
/// let (void, float) = (shader.ty(Type::Void)?, shader.ty(Type::Float(32))?);
/// let square = shader.import_function("square", float, &[float])?;
/// let main = shader.add_function("main", void, &[])?;
/// shader.add_entry_point(Stage::Compute, "main", main)?;
/// shader.add_execution_mode(main, ExecutionMode::LocalSize, &[8.into(), 1.into(), 1.into()])?;
/// let mut code = shader.edit(main)?;
/// let three = code.constant(3.0_f32);
/// code.call(square, &[three])?;
/// code.statement(Op::Return, &[])?;
/// drop(code);
///
/// let inputs = [
///     Input::from_words("shader", shader.to_words()),
///     Input::from_words("library", library.to_words()),
/// ];
/// let module = link(&inputs, &LinkOptions::default())?.module;
/// assert_eq!(module.reflect()?.entry_points[0].name, "main");
/// assert!(module.to_text()?.contains("OpFMul"));
/// # Ok::<(), spirv_link_build::Error>(())
/// ```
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
    let (mut warnings, used_pins) = make_program(&mut run, Scopes::default(), options, None)?;
    lower(&mut run, options, &mut warnings)?;
    let idle = options
        .bindings
        .pins
        .keys()
        .filter(|name| !used_pins.contains(*name));
    Error::check(
        idle.map(|name| bindings::idle_pin(name, "the inputs"))
            .collect(),
    )?;
    if is_for_wgpu(&run.module, options) {
        // The caller may ask for a reflection later, which must not show the padding.
        run.module.declared.unpadded = Some(Box::new(run.module.clone()));
        run.phase("natural", webgpu::make_layouts_natural)?;
        // A fuzzer would stop at the panics of naga that the check catches.
        if !cfg!(fuzzing) {
            run.phase("load", |m| webgpu::check(m))?;
        }
    }
    let module = run.module;
    Ok(Linked { module, warnings })
}

/// Links an output of a build, gives it to the user's `passes`, and describes and writes it.
pub(crate) fn build(
    inputs: &[Input<'_>],
    options: &LinkOptions,
    settings: OutputSettings,
    passes: Option<impl FnOnce(&mut Module) -> Result<()>>,
    observer: Option<&mut dyn Observer>,
) -> Result<Finished> {
    let scopes = Vec::from_iter(inputs.iter().map(|input| input.scope));
    let mut module = read(inputs)?;
    let sources = Sources::read(&mut module, inputs.iter().map(|input| input.listing));
    let text = (sources.are_all_inputs() && passes.is_none()).then_some(&sources);
    let mut run = Run { module, observer };
    let (mut warnings, used_pins) = make_program(&mut run, Scopes(&scopes), options, text)?;

    // WGSL files are linked as text too, so that nothing is lost on the way through SPIR-V.
    let composed = match text {
        Some(text) if is_for_wgpu(&run.module, options) => {
            compose(&mut run, text, options, settings, &mut warnings)?
        }
        _ => None,
    };
    let (mut reflection, mut codegen_info, wgsl) = match composed {
        Some(composed) => composed,
        None => {
            sources.check_as_spirv()?;
            let split = lower(&mut run, options, &mut warnings)?;
            run.phase("passes", |m| {
                passes.map_or(Ok(()), |passes| {
                    passes(m).and_then(|()| m.check_new_instructions())
                })
            })?;
            let (mut reflection, codegen_info) = describe(&mut run, &split)?;
            let mut wgsl = None;
            if is_for_wgpu(&run.module, options) {
                run.phase("natural", webgpu::make_layouts_natural)?;
                wgsl = run.phase("translate", |m| {
                    sources.translate(m, &mut reflection, options, settings, &mut warnings)
                })?;
            }
            (reflection, codegen_info, wgsl)
        }
    };
    codegen_info.add_sources(&mut reflection, inputs.iter().map(|it| it.source_info));
    let is_linkable = options.create_library || !reflection.imports.is_empty();
    let bytes = run.phase("write", |module| {
        match (settings.debug_info, is_linkable) {
            (true, _) => {}
            (false, true) => module.clear_note_positions(),
            (false, false) => module.strip_debug(),
        }
        Ok(reflection.has_spirv().then(|| module.to_bytes()))
    })?;
    let spirv = bytes.map(|bytes| (OutputForm::Spirv, bytes));
    let wgsl = wgsl.map(|text| (OutputForm::Wgsl, text.into()));
    Ok(Finished {
        forms: spirv.into_iter().chain(wgsl).collect(),
        reflection,
        codegen_info,
        warnings,
        used_pins,
    })
}

/// Makes naga able to read `optimized`, which another tool has made of the finished output `before`.
///
/// Fails if it uses other resources, since wgpu can derive a pipeline's layout from those.
pub(crate) fn refit_for_wgpu(before: &[u8], optimized: &[u8], debug_info: bool) -> Result<Vec<u8>> {
    let options = LinkOptions {
        target: Target::Wgpu,
        ..LinkOptions::default()
    };
    let mut module = link(
        &[Input::from_bytes("the optimised module", optimized)?],
        &options,
    )?
    .module;
    let used = |module: &Module| -> Result<Vec<_>> {
        Ok(Vec::from_iter(
            reflect(module)?
                .bindings
                .into_iter()
                .map(|it| (it.slot(), it.stages)),
        ))
    };
    if used(&module)? != used(&read(&[Input::from_bytes("the output", before)?])?)? {
        return Err(Diagnostic::new(ErrorKind::Link, "a resource would no longer be used").into());
    }
    if !debug_info {
        module.strip_debug();
    }
    Ok(module.to_bytes())
}

/// Links WGSL inputs as text. If that fails, it warns and returns `None`, and the module can still
/// be lowered.
fn compose(
    run: &mut Run,
    text: &Sources,
    options: &LinkOptions,
    settings: OutputSettings,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Option<(Reflection, CodegenInfo, Option<String>)>> {
    let (mut reflection, codegen_info) = describe(run, &SplitVariables::new())?;
    match run.phase("compose", |m| {
        text.compose(m, &mut reflection, options, settings)
    }) {
        Ok(wgsl) => Ok(Some((reflection, codegen_info, Some(wgsl)))),
        Err(error) => {
            let faults = error.diagnostics.into_iter();
            warnings.extend(faults.map(|it| it.note("its files are linked as SPIR-V instead")));
            run.module.tracked.overrides.clear();
            run.phase("samplers", webgpu::split_samplers)?;
            Ok(None)
        }
    }
}

fn describe(run: &mut Run, split: &SplitVariables) -> Result<(Reflection, CodegenInfo)> {
    run.phase("reflect", |module| {
        let reflection = reflect(module)?;
        let codegen_info = CodegenInfo::new(module, &reflection, split);
        Ok((reflection, codegen_info))
    })
}

fn is_for_wgpu(module: &Module, options: &LinkOptions) -> bool {
    options.target == Target::Wgpu && webgpu::is_executable(module)
}

/// Links the files into one program. Returns the warnings and the pins that were used. `text` is
/// given if the inputs will also be linked as WGSL.
fn make_program(
    run: &mut Run,
    scopes: Scopes,
    options: &LinkOptions,
    text: Option<&Sources>,
) -> Result<(Vec<Diagnostic>, Set<String>)> {
    let (target, slots) = (options.target, &options.bindings);
    run.phase("read", |_| Ok(()))?;

    // Bring the files to one version, and record what each declares before merging hides it.
    run.phase("modules", |m| link::prepare_modules(m, scopes))?;
    run.phase("headers", |m| link::merge_headers(m, options))?;
    run.phase("upgrade", |m| link::upgrade(m, target))?;
    let sizes = run.phase("own-sizes", link::detach_workgroup_sizes)?;
    let used_pins = run.phase("aliases", |m| Ok(bindings::record_declarations(m, options)))?;
    let mut warnings = run.phase("semantics", |m| link::pair_semantics(m, slots.stage_check))?;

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
    if is_final {
        text.inspect(|it| it.keep_overrides(&mut run.module));
        graph = run.phase("initialisers", |m| link::call_initialisers(m, graph))?;
        link::check_lost_initialisers(&run.module, &graph)?;
    }
    link::check_header_variables(&run.module, &graph, options)?;
    run.phase("imports", |m| imports.check(m, &graph, options))?;
    run.phase("recursion", |m| link::check_recursion(m, &graph))?;
    graph = run.phase("same-name", |m| {
        bindings::merge_same_named(m, graph, options)
    })?;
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
    let mut samplers = Vec::new();
    if is_for_wgpu(&run.module, options) && text.is_none() {
        samplers = run.phase("samplers", webgpu::split_samplers)?;
        graph = CallGraph::new(&run.module);
    }
    warnings.extend(run.phase("stages", |m| {
        let check = match slots.stage_check {
            // wgpu takes a file whose stages are meant for different pipelines.
            StageCheck::Refuse if text.is_some() && m.files.len() == 1 => StageCheck::Warn,
            check => check,
        };
        link::match_stages(m, &graph, check)
    })?);
    warnings.extend(run.phase("bindings", |m| {
        bindings::resolve(m, &graph, &samplers, options)
    })?);
    Ok((warnings, used_pins))
}

/// Rewrites what the target cannot take.
fn lower(
    run: &mut Run,
    options: &LinkOptions,
    warnings: &mut Vec<Diagnostic>,
) -> Result<SplitVariables> {
    let split = match is_for_wgpu(&run.module, options) {
        true => run.phase("wgpu", |m| {
            m.refuse_new_instructions(|_| true)?;
            webgpu::lower(m, options)
        })?,
        false => Default::default(),
    };
    run.module.check_new_instructions()?;
    warnings.extend(run.phase("limits", |m| link::check_limits(m, options))?);
    Ok(split)
}

fn read(inputs: &[Input<'_>]) -> Result<Module> {
    if inputs.is_empty() {
        return Err(Diagnostic::config("there is nothing to link").into());
    }
    let mut module = Module::empty(Version::V1_0);
    module.reserve(inputs.iter().map(|input| input.words.len()).sum());
    for input in inputs {
        module.append(&input.name, &input.words)?;
    }
    Ok(module)
}
