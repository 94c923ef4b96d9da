//! The `wgpu` target: rewrites a module into the SPIR-V that naga reads, with its meaning kept.
//!
//! naga refuses some of what compilers write, and silently misreads some more. Each pass here
//! lowers one such kind. What none can lower is an error that names the file and the construct.

mod arithmetic;
mod atomics;
mod bits;
mod buffers;
#[cfg(feature = "wgsl")]
mod check;
mod constants;
mod control_flow;
mod demote;
mod depth;
mod draw_bases;
#[cfg(feature = "wgsl")]
mod features;
mod flow_graph;
mod handles;
mod images;
mod layer_counts;
mod layouts;
mod limits;
mod loop_exits;
#[cfg(feature = "wgsl")]
pub(crate) mod naga_messages;
mod natural;
mod open_constants;
mod pointers;
mod stage_io;
mod strip;
mod varyings;
#[cfg_attr(not(feature = "wgsl"), path = "without_wgsl.rs")]
mod wgsl;

pub(crate) use handles::split_samplers;
use limits::{editor, unsupported};
pub(crate) use natural::make_layouts_natural;
use spirv::{BuiltIn, Capability};
pub(crate) use wgsl::Sources;
#[cfg(feature = "wgsl")]
pub(crate) use wgsl::{ir, listing};

use crate::analysis::CallGraph;
use crate::base::{BindPoint, Error, LinkOptions, Map, Result, Stage};
use crate::module::Module;
use crate::reflect::SplitVariables;

/// Only such a module is lowered, since one that will be linked again must keep its signatures.
pub(crate) fn is_executable(module: &Module) -> bool {
    !module.entry_points.is_empty() && !module.has_capability(Capability::Linkage)
}

/// Lowers everything but combined samplers, which [`split_samplers`] did.
pub(crate) fn lower(module: &mut Module, options: &LinkOptions) -> Result<SplitVariables> {
    check_stages(module)?;
    draw_bases::lower(module)?;
    check_variables(module)?;
    open_constants::lower(module, &options.fixed_constants)?;
    constants::lower(module)?;
    let split = stage_io::lower(module)?;
    varyings::reconcile(module)?;
    buffers::lower(module)?;
    layouts::lower(module)?;
    atomics::lower(module)?;
    pointers::lower(module)?;
    loop_exits::lower(module)?;
    demote::defer(module)?;
    control_flow::lower(module)?;
    depth::lower(module)?;
    images::lower(module)?;
    arithmetic::lower(module)?;
    module.remove_dead_code();
    strip::hints(module);
    Ok(split)
}

/// Loads and validates an executable module as wgpu will. Without naga it checks little.
pub(crate) fn check(module: &Module) -> Result<()> {
    open_constants::refuse(module)?;
    layer_counts::check(module)?;
    #[cfg(feature = "wgsl")]
    check::load(module, true, &|_| {})?;
    Ok(())
}

/// What a build asks of an output, besides linking it.
#[derive(Clone, Copy)]
pub(crate) struct OutputSettings {
    pub debug_info: bool,
    /// Whether an output without WGSL is an error, as with `wgpu-source = "wgsl"`.
    pub always_wgsl: bool,
}

fn check_stages(module: &Module) -> Result<()> {
    let others = (module.entry_points.iter()).filter(|entry| {
        !matches!(
            entry.stage,
            Stage::Vertex | Stage::Fragment | Stage::Compute
        )
    });
    let faults = others.map(|entry| {
        let construct = format!("the {} stage `{}`", entry.stage, entry.name);
        unsupported(module, entry.function, &construct)
            .note("wgpu reads only vertex, fragment and compute stages from SPIR-V")
    });
    Error::check(faults.collect())
}

/// Refuses draw parameters and shared slots. naga does too, but does not name the variables.
fn check_variables(module: &Module) -> Result<()> {
    use BuiltIn::{BaseInstance, BaseVertex, DrawIndex};
    for reach in CallGraph::new(module).reaches {
        let mut slots = Map::new();
        for &id in reach.ids.iter().filter(|&&id| module.def(id).is_variable()) {
            if let Some(built_in @ (BaseInstance | BaseVertex | DrawIndex)) = module.builtin_of(id)
            {
                let fault = unsupported(module, id, &format!("the built-in `{built_in:?}`"));
                return Err(fault.into());
            }
            if let Some(BindPoint::Resource(slot)) = module.bind_point(module.def(id))
                && let Some(first) = slots.insert(slot, id)
            {
                let [one, other] = [first, id].map(|id| module.display_name(id));
                let fault = unsupported(module, id, &format!("`{one}` and `{other}` on one slot"));
                let fault = fault.label(module.label(first, "on the same slot"));
                return Err(fault.help("`--on-collision next-free` parts them").into());
            }
        }
    }
    Ok(())
}
