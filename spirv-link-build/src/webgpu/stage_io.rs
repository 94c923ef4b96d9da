//! Inputs and outputs of stages. wgpu takes one scalar or vector for each location.

use spirv::{Decoration, Op, StorageClass};

use super::{editor, unsupported};
use crate::analysis::{FunctionIndex, INTERPOLATION, Leaf, Leaves, members_of};
use crate::base::{Map, Result, Set, Version};
use crate::module::{Id, Module};
use crate::reflect::SplitVariables;
use crate::rewrite::Editor;

/// This is far above any device's limit, and bounds the work for a huge array.
const MOST_LOCATIONS: usize = 256;

pub(super) fn lower(module: &mut Module) -> Result<SplitVariables> {
    let mut names = SplitVariables::new();
    flatten(&mut editor(module), &mut names)?;
    let outputs = module.variables_in(StorageClass::Output);
    for &variable in module
        .variables_in(StorageClass::Input)
        .iter()
        .chain(&outputs)
    {
        if module
            .decoration_value(variable, Decoration::Component)
            .is_some_and(|first| first > 0)
        {
            let name = module.display_name(variable);
            let fault = unsupported(
                module,
                variable,
                &format!("the `component` qualifier of `{name}`"),
            );
            return Err(fault.help("give it a location of its own").into());
        }
    }
    // naga takes any `Index` decoration, even 0, for dual-source blending.
    if outputs
        .iter()
        .all(|&id| module.decoration_value(id, Decoration::Index).unwrap_or(0) == 0)
    {
        outputs
            .iter()
            .for_each(|&id| module.remove_decoration(id, Decoration::Index));
    }
    Ok(names)
}

pub(super) fn location(module: &Module, variable: Id) -> Option<u32> {
    module.decoration_value(variable, Decoration::Location)
}

/// Makes each matrix, array and block a private variable, which the entry point copies from or to
/// one new variable for each location.
fn flatten(editor: &mut Editor, names: &mut SplitVariables) -> Result<()> {
    let mut flattened: Map<Id, Vec<(Id, Leaf)>> = Map::new();
    for class in [StorageClass::Input, StorageClass::Output] {
        for variable in editor.variables_in(class) {
            let ty = editor.content_type(variable);
            let is_composite = matches!(
                editor.def(ty).op,
                Op::TypeMatrix | Op::TypeArray | Op::TypeStruct
            );
            if is_composite && !editor.is_decorated(variable, Decoration::PerVertexKHR) {
                let parts = split(editor, variable, class)?;
                names.extend(parts.iter().map(|it| (it.0, editor.display_name(variable))));
                flattened.extend((!parts.is_empty()).then_some((variable, parts)));
            }
        }
    }
    if flattened.is_empty() {
        return Ok(());
    }
    let mut cleared = Set::new();
    for &variable in flattened.keys() {
        let ty = editor.content_type(variable);
        editor.retype(variable, StorageClass::Private, ty);
        editor
            .module
            .retain_attached(variable, |_, inst| inst.op == Op::Name);
        clear_interface_decorations(editor.module, ty, &mut cleared);
    }
    let mut outputs: Map<Id, Vec<_>> = Map::new();
    replace_in_interfaces(editor, |editor, whole| {
        let Some(parts) = flattened.get(&whole) else {
            return Ok(None);
        };
        for part in parts {
            match editor.is_in(part.0, StorageClass::Input) {
                true => copy(editor, whole, part)?,
                false => outputs.entry(editor.owner).or_default().push((whole, part)),
            }
        }
        Ok(Some(parts.iter().map(|&(variable, _)| variable).collect()))
    })?;
    editor.rewrite(|editor, inst| {
        if inst.op == Op::Return {
            for &(whole, part) in outputs.get(&editor.owner).into_iter().flatten() {
                copy(editor, whole, part)?;
            }
        }
        Ok(false)
    })
}

/// Adds a variable for each leaf of `whole`; none for a built-in.
fn split(editor: &mut Editor, whole: Id, class: StorageClass) -> Result<Vec<(Id, Leaf)>> {
    editor.owner = whole;
    let Leaves { list, is_whole, .. } = Leaves::new(editor, whole, editor.content_type(whole));
    let shown = editor.display_name(whole);
    if list.len() > MOST_LOCATIONS || !is_whole && !list.is_empty() {
        let construct = format!("`{shown}`, which takes over {MOST_LOCATIONS} locations");
        return Err(editor.unsupported(&construct).into());
    }
    let mut parts = Vec::new();
    for leaf in list {
        let (name, decorations) = inherited(editor, whole, &leaf.path);
        if decorations.contains(&Decoration::Component) {
            let construct = format!("the `component` qualifier of `{shown}`");
            return Err(editor.unsupported(&construct).into());
        }
        let variable = editor.variable_for(whole, class, leaf.ty);
        let module = &mut *editor.module;
        module.rename(variable, &name);
        module.set_decoration(variable, Decoration::Location, &[leaf.location]);
        for kind in INTERPOLATION {
            module.set_flag(variable, kind, decorations.contains(&kind));
        }
        parts.push((variable, leaf));
    }
    Ok(parts)
}

/// The name for the part of `whole` at `path`, and the decorations on the way to it.
fn inherited(module: &Module, whole: Id, path: &[u32]) -> (String, Vec<Decoration>) {
    let mut names = Vec::from_iter(module.name(whole).map(String::from));
    let mut decorations = Vec::from_iter(module.decorations(whole).filter_map(|it| it.known()));
    let mut ty = module.content_type(whole);
    for &index in path {
        let name = module.member_name(ty, index);
        names.push(name.map_or(index.to_string(), String::from));
        let own = module.decorations(ty).filter(|it| it.member == Some(index));
        decorations.extend(own.filter_map(|it| it.known()));
        let member = module.members(ty).nth(index as usize);
        ty = member.or(module.part(ty, Id::NONE)).unwrap_or(Id::NONE);
    }
    (names.join("_"), decorations)
}

/// Finishes turning inputs and outputs into private variables. For each variable of each entry
/// point, `replace` returns what to list instead, and writes the code that the entry point starts
/// with.
pub(super) fn replace_in_interfaces(
    editor: &mut Editor,
    mut replace: impl FnMut(&mut Editor, Id) -> Result<Option<Vec<Id>>>,
) -> Result<()> {
    editor.follow_moves()?;
    let lists_private = editor.version >= Version::V1_4;
    let positions = FunctionIndex::new(editor);
    for at in 0..editor.entry_points.len() {
        editor.owner = editor.entry_points[at].function;
        let mut interface = Vec::new();
        for variable in std::mem::take(&mut editor.module.entry_points[at].interface) {
            let replacements = replace(editor, variable)?;
            interface.extend((replacements.is_none() || lists_private).then_some(variable));
            interface.extend(replacements.into_iter().flatten());
        }
        editor.prepend_to(positions.of(editor.owner));
        editor.module.entry_points[at].interface = interface;
    }
    Ok(())
}

/// Removes the decorations that the type of a private variable must not have.
fn clear_interface_decorations(module: &mut Module, ty: Id, cleared: &mut Set<Id>) {
    let ty = module.without_arrays(ty);
    let members = members_of(module, ty);
    if members.is_empty() || !cleared.insert(ty) {
        return;
    }
    let is_buffer_too = members.iter().any(|member| member.offset.is_some());
    module.retain_attached(ty, |module, inst| match module.decoration_kind(inst) {
        Some(Decoration::Block) => is_buffer_too,
        Some(Decoration::Location | Decoration::Invariant) => false,
        kind => kind.is_none_or(|kind| !INTERPOLATION.contains(&kind)),
    });
    for member in members {
        clear_interface_decorations(module, member.ty, cleared);
    }
}

fn copy(editor: &mut Editor, whole: Id, &(variable, ref leaf): &(Id, Leaf)) -> Result<()> {
    let mut chain = vec![whole];
    chain.extend(leaf.path.iter().map(|&index| editor.index(index)));
    let part = editor.access(StorageClass::Private, leaf.ty, &chain)?;
    let (from, to) = match editor.is_in(variable, StorageClass::Input) {
        true => (variable, part),
        false => (part, variable),
    };
    let value = editor.load(from)?;
    editor.store(to, value)
}
