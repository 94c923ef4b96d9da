//! What passes from the vertex stage to the fragment stage. wgpu wants both to declare it alike.

use spirv::{Op, StorageClass};

use super::editor;
use super::stage_io::{location, replace_in_interfaces};
use crate::analysis::{CallGraph, INTERPOLATION};
use crate::base::{Map, Result, Set, Stage};
use crate::module::{Id, Module};
use crate::rewrite::Editor;

pub(super) fn reconcile(module: &mut Module) -> Result<()> {
    drop_unused_inputs(module);
    widen_inputs(&mut editor(module))?;
    match_interpolation(module);
    Ok(())
}

/// The variables of one class that the entry points of one stage list.
fn listed(module: &Module, stage: Stage, class: StorageClass) -> Vec<Id> {
    let entries = module.entry_points.iter().filter(|it| it.stage == stage);
    Vec::from_iter(entries.flat_map(|it| module.of_class(&it.interface, class)))
}

/// Vulkan ignores an input that is never read. wgpu demands that it know the built-in, or that
/// the vertex stage write the location.
fn drop_unused_inputs(module: &mut Module) {
    let written = listed(module, Stage::Vertex, StorageClass::Output);
    let has_vertex = !written.is_empty();
    let written: Set<u32> = written
        .iter()
        .filter_map(|&id| location(module, id))
        .collect();
    for (entry, reach) in CallGraph::new(module).reaches.iter().enumerate() {
        let reached: Set<&Id> = reach.ids.iter().collect();
        let is_linked = has_vertex && module.entry_points[entry].stage == Stage::Fragment;
        let mut interface = std::mem::take(&mut module.entry_points[entry].interface);
        interface.retain(|id| {
            module.storage_class(*id) != Some(StorageClass::Input)
                || reached.contains(id)
                || location(module, *id).is_some_and(|at| !is_linked || written.contains(&at))
        });
        module.entry_points[entry].interface = interface;
    }
}

/// In Vulkan the fragment stage alone decides how a value is interpolated; wgpu wants both agreed.
fn match_interpolation(module: &mut Module) {
    let of = |module: &Module, id: Id| {
        let is_integer = module.is_signed(module.content_type(id)).is_some();
        match INTERPOLATION.map(|kind| module.is_decorated(id, kind)) {
            [flat, ..] if flat || is_integer => [true, false, false, false],
            found => found,
        }
    };
    let inputs = listed(module, Stage::Fragment, StorageClass::Input);
    let mut wanted: Map<u32, Option<[bool; 4]>> = Map::new();
    for &input in &inputs {
        if let Some(at) = location(module, input) {
            agree(&mut wanted, at, of(module, input));
        }
    }
    for variable in inputs
        .into_iter()
        .chain(listed(module, Stage::Vertex, StorageClass::Output))
    {
        let Some(at) = location(module, variable) else {
            continue;
        };
        let chosen = wanted
            .get(&at)
            .copied()
            .flatten()
            .unwrap_or_else(|| of(module, variable));
        for (kind, is_set) in INTERPOLATION.into_iter().zip(chosen) {
            module.set_flag(variable, kind, is_set);
        }
    }
}

/// Vulkan lets the fragment stage read the first components of an output. Such an input becomes a
/// private variable, which the entry point fills from a new input of the output's type.
fn widen_inputs(editor: &mut Editor) -> Result<()> {
    let mut written: Map<u32, Option<Id>> = Map::new();
    for output in listed(editor.module, Stage::Vertex, StorageClass::Output) {
        if let Some(at) = location(editor.module, output) {
            agree(&mut written, at, editor.content_type(output));
        }
    }
    let mut widened: Map<Id, Id> = Map::new();
    for input in listed(editor.module, Stage::Fragment, StorageClass::Input) {
        let ty = editor.content_type(input);
        let Some(wide) = location(editor.module, input).and_then(|at| *written.get(&at)?) else {
            continue;
        };
        let [(scalar, count), (wide_scalar, wide_count)] =
            [ty, wide].map(|it| editor.components(it));
        if scalar == wide_scalar && count < wide_count {
            let whole = editor.variable_for(input, StorageClass::Input, wide);
            editor.module.copy_attached(input, whole, |_, _| true);
            editor.module.detach_all(input);
            editor.retype(input, StorageClass::Private, ty);
            widened.insert(input, whole);
        }
    }
    if widened.is_empty() {
        return Ok(());
    }
    replace_in_interfaces(editor, |editor, variable| {
        let Some(&whole) = widened.get(&variable) else {
            return Ok(None);
        };
        let ty = editor.content_type(variable);
        let all = editor.load(whole)?;
        let first = match editor.components(ty).1 {
            1 => editor.extract(ty, all, 0)?,
            count => {
                let operands: Vec<u32> = [all.0; 2].into_iter().chain(0..count.min(4)).collect();
                editor.raw(Op::VectorShuffle, ty, &operands)?
            }
        };
        editor.store(variable, first)?;
        Ok(Some(vec![whole]))
    })
}

/// Records `own` for a location, or `None` if entry points disagree about it.
fn agree<T: PartialEq + Copy>(found: &mut Map<u32, Option<T>>, location: u32, own: T) {
    let agreed = found.entry(location).or_insert(Some(own));
    *agreed = agreed.filter(|&agreed| agreed == own);
}
