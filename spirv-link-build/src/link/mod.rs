//! The linker: reads all inputs into one module, then runs each phase over it.

mod globals;
mod header;
mod initialisers;
mod interface;
mod limits;
mod merges;

mod recursion;

mod symbols;
mod types;
mod upgrade;
mod workgroup_size;
mod zeroing;

use merges::Merges;
use spirv::Capability;

use crate::analysis::{Reach, Uses};
use crate::base::{Diagnostic, ErrorKind, LinkOptions, Result, Target, Version};
use crate::module::{Id, Module};
use crate::pipeline::{Input, Linked};
use crate::{bindings, webgpu};

/// Links `inputs` into one module. The same inputs and options give the same module.
///
/// # Errors
///
/// Fails if an input is not well-formed, or if the result could not behave as one program
/// written from all the inputs would.
pub fn link(inputs: &[Input<'_>], options: &LinkOptions) -> Result<Linked> {
    let scopes: Vec<_> = inputs.iter().map(|input| input.scope).collect();
    link_appended(read(inputs)?, &scopes, options)
}

/// Links the files that were appended to `module`. `scopes` are those of [`Input`], or empty.
pub(crate) fn link_appended(
    mut module: Module,
    scopes: &[Option<&[usize]>],
    options: &LinkOptions,
) -> Result<Linked> {
    header::merge(&mut module, options)?;
    upgrade::run(&mut module, options.target)?;
    let sizes = workgroup_size::detach(&mut module)?;
    let used_pins = bindings::record_declarations(&mut module, &options.bindings);

    types::deduplicate(&mut module)?;
    initialisers::split(&mut module);
    let mut merges = Merges::new(&module);
    let resolution = symbols::resolve(&mut module, &mut merges, scopes, options)?;
    globals::merge_descriptors(&mut module, &mut merges, &options.bindings);
    merges.apply(&mut module)?;
    resolution.complete_adapters(&mut module)?;
    workgroup_size::settle(&mut module, &sizes, options)?;

    let mut graph = Graph::new(&module);
    let is_final = !options.create_library && resolution.is_complete(&module, &graph, options);
    if is_final && initialisers::call(&mut module, &graph)? {
        graph = Graph::new(&module);
    }
    resolution.check(&module, &graph, options)?;
    recursion::check(&module, &graph)?;
    interface::complete(&mut module, &mut graph)?;

    symbols::publish(&mut module, options, is_final);
    if options.remove_dead_code {
        module.remove_dead_code();
    }
    symbols::declare_linkage(&mut module, options);
    zeroing::lower(&mut module, &graph, options.target);

    let mut warnings = Vec::new();
    let for_wgpu = options.target == Target::Wgpu && !module.has_capability(Capability::Linkage);
    let mut samplers = Vec::new();
    if for_wgpu {
        samplers = webgpu::split_samplers(&mut module)?;
        graph = Graph::new(&module);
    }
    let moves = bindings::resolve(&mut module, &graph, &samplers, options, &mut warnings)?;
    if for_wgpu {
        warnings.extend(webgpu::lower(&mut module)?);
    }
    limits::check(&module, options, &mut warnings)?;
    if for_wgpu && options.check_load {
        webgpu::check(&module, true)?;
    }
    Ok(Linked {
        module,
        warnings,
        moves,
        used_pins,
    })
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

/// Static use in the module, with what each entry point reaches.
pub(crate) struct Graph {
    pub uses: Uses,
    /// In the order of the module's entry points.
    pub reaches: Vec<Reach>,
}

impl Graph {
    fn new(module: &Module) -> Self {
        let uses = Uses::new(module);
        Self {
            reaches: uses.reach_entry_points(module),
            uses,
        }
    }
}

/// A library appends the parameter types to the names of overloads.
pub(crate) fn plain_name(linkage_name: &str) -> &str {
    linkage_name.split('(').next().unwrap_or_default()
}

fn conflict(message: String) -> Diagnostic {
    Diagnostic::new(ErrorKind::Link, message)
}

/// "`name` (file:line)", for messages.
pub(crate) fn mention(module: &Module, id: Id) -> String {
    format!(
        "`{}` ({})",
        symbols::demangle(&module.display_name(id)),
        module.location(id)
    )
}

/// A note that shows the calls along `chain`.
fn call_chain(module: &Module, chain: &[Id]) -> String {
    // Enough to see both ends of any chain.
    const ENDS: usize = 12;
    let calls: Vec<Id> = chain
        .iter()
        .copied()
        .filter(|&id| module.def(id).op == spirv::Op::Function)
        .collect();
    let steps = calls.iter().enumerate().filter_map(|(at, &id)| match at {
        _ if at < ENDS || at + ENDS >= calls.len() => Some(mention(module, id)),
        ENDS => Some("…".to_owned()),
        _ => None,
    });
    format!("reached through {}", steps.collect::<Vec<_>>().join(" -> "))
}
