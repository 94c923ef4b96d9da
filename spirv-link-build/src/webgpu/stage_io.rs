//! Inputs and outputs of stages. wgpu takes one scalar or vector for each location.

use std::collections::{BTreeMap, HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use super::editor::{Editor, variables_in};
use super::unsupported;
use crate::Stage;
use crate::error::Result;
use crate::module::{Id, Module, Uses};
use crate::reflect::{members_of, scalar_of};

/// Far above what any device takes; it bounds the work on a hostile array.
const MOST_LOCATIONS: usize = 256;

const INTERPOLATION: [Decoration; 4] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
];

/// A variable that stands for one part of a composite input or output.
struct Leaf {
    variable: Id,
    /// The indices that lead to that part.
    path: Vec<u32>,
}

pub(super) fn lower(module: &mut Module) -> Result<()> {
    flatten(&mut Editor::new(module))?;
    drop_unused_inputs(module);
    match_interpolation(module);
    let outputs = variables_in(module, StorageClass::Output);
    for &variable in variables_in(module, StorageClass::Input)
        .iter()
        .chain(&outputs)
    {
        if module
            .decoration_value(variable, Decoration::Component)
            .is_some_and(|first| first > 0)
        {
            let construct = format!(
                "the `component` qualifier of `{}`",
                module.display_name(variable)
            );
            return Err(unsupported(module, variable, &construct)
                .help("give it a location of its own")
                .into());
        }
    }
    // To naga any index means dual-source blending.
    if outputs
        .iter()
        .all(|&id| module.decoration_value(id, Decoration::Index).unwrap_or(0) == 0)
    {
        outputs
            .iter()
            .for_each(|&id| module.remove_decoration(id, Decoration::Index));
    }
    Ok(())
}

fn location(module: &Module, variable: Id) -> Option<u32> {
    module.decoration_value(variable, Decoration::Location)
}

/// Makes each matrix, array and block a private variable, which the entry point copies from or to
/// one new variable for each location.
fn flatten(editor: &mut Editor<'_>) -> Result<()> {
    let mut flattened: BTreeMap<Id, (StorageClass, Vec<Leaf>)> = BTreeMap::new();
    for class in [StorageClass::Input, StorageClass::Output] {
        for variable in variables_in(editor.module, class) {
            let (module, ty) = (&*editor.module, editor.module.content_type(variable));
            let start = location(module, variable);
            let is_composite = matches!(
                module.def(ty).op,
                Op::TypeMatrix | Op::TypeArray | Op::TypeStruct
            );
            let is_located =
                start.is_some() || members_of(module, ty).iter().any(|m| m.location.is_some());
            if !is_composite
                || !is_located
                || module
                    .decoration(variable, Decoration::PerVertexKHR)
                    .is_some()
            {
                continue;
            }
            let name = module.name(variable).unwrap_or_default().into_owned();
            let decorations: Vec<_> = module
                .attached(variable)
                .filter_map(|inst| module.decoration_kind(inst))
                .collect();
            let mut splitter = Splitter {
                whole: variable,
                class,
                next: start.unwrap_or(0),
                path: Vec::new(),
                leaves: Vec::new(),
            };
            editor.owner = variable;
            splitter.split(editor, ty, &name, &decorations)?;
            flattened.insert(variable, (class, splitter.leaves));
        }
    }
    if flattened.is_empty() {
        return Ok(());
    }
    let mut cleared = HashSet::new();
    for &variable in flattened.keys() {
        let ty = editor.module.content_type(variable);
        editor.retype(variable, StorageClass::Private, ty);
        editor
            .module
            .retain_attached(variable, |_, inst| inst.op == Op::Name);
        clear_interface_decorations(editor.module, ty, &mut cleared);
    }
    editor.follow_storage_classes()?;

    let positions = editor.module.function_positions();
    let mut outputs: HashMap<Id, Vec<(Id, &Leaf)>> = HashMap::new();
    for entry in 0..editor.module.entry_points.len() {
        let function = editor.module.entry_points[entry].function;
        let mut interface = Vec::new();
        editor.owner = function;
        for variable in editor.module.entry_points[entry].interface.clone() {
            let Some((class, leaves)) = flattened.get(&variable) else {
                interface.push(variable);
                continue;
            };
            interface.extend(leaves.iter().map(|leaf| leaf.variable));
            interface.extend(editor.lists_all_globals().then_some(variable));
            for leaf in leaves {
                match class {
                    StorageClass::Input => copy(editor, variable, leaf, *class)?,
                    _ => outputs.entry(function).or_default().push((variable, leaf)),
                }
            }
        }
        editor.prepend_to(positions[function.index()] as usize - 1);
        editor.module.entry_points[entry].interface = interface;
    }
    editor.rewrite(|editor, inst| {
        if inst.op == Op::Return {
            for &(whole, leaf) in outputs.get(&editor.owner).into_iter().flatten() {
                copy(editor, whole, leaf, StorageClass::Output)?;
            }
        }
        Ok(false)
    })
}

struct Splitter {
    whole: Id,
    class: StorageClass,
    /// The location of the next leaf.
    next: u32,
    path: Vec<u32>,
    leaves: Vec<Leaf>,
}

impl Splitter {
    fn split(
        &mut self,
        editor: &mut Editor<'_>,
        ty: Id,
        name: &str,
        decorations: &[Decoration],
    ) -> Result<()> {
        let Some(parts) = editor.parts(ty)? else {
            return self.leaf(editor, ty, name, decorations);
        };
        editor.spend(parts.len())?;
        let members = members_of(editor.module, ty);
        for (index, part) in (0..).zip(parts) {
            let member = members.get(index as usize);
            let own = member
                .map(|m| m.name.clone())
                .filter(|name| !name.is_empty());
            let own = own.unwrap_or_else(|| index.to_string());
            let name = if name.is_empty() {
                own
            } else {
                format!("{name}_{own}")
            };
            self.next = member.and_then(|m| m.location).unwrap_or(self.next);
            self.path.push(index);
            self.split(
                editor,
                part,
                &name,
                &[decorations, member.map_or(&[], |m| &m.decorations)].concat(),
            )?;
            self.path.pop();
        }
        Ok(())
    }

    fn leaf(
        &mut self,
        editor: &mut Editor<'_>,
        ty: Id,
        name: &str,
        decorations: &[Decoration],
    ) -> Result<()> {
        let whole = editor.module.display_name(self.whole);
        if self.leaves.len() == MOST_LOCATIONS {
            return Err(editor
                .unsupported(&format!(
                    "`{whole}`, which takes over {MOST_LOCATIONS} locations"
                ))
                .into());
        } else if decorations.contains(&Decoration::Component) {
            return Err(editor
                .unsupported(&format!("the `component` qualifier of `{whole}`"))
                .into());
        }
        let variable = editor.variable(self.class, ty, self.whole);
        editor.module.rename(variable, name);
        editor
            .module
            .set_decoration(variable, Decoration::Location, &[self.next]);
        for kind in INTERPOLATION
            .into_iter()
            .filter(|kind| decorations.contains(kind))
        {
            editor.module.set_decoration(variable, kind, &[]);
        }
        let (scalar, count) = editor.components(ty);
        let is_wide = count > 2 && scalar_of(editor.module, scalar).is_some_and(|s| s.size() == 8);
        self.next = self.next.saturating_add(1 + u32::from(is_wide));
        self.leaves.push(Leaf {
            variable,
            path: self.path.clone(),
        });
        Ok(())
    }
}

/// A private variable's type may not look like an interface.
fn clear_interface_decorations(module: &mut Module, ty: Id, cleared: &mut HashSet<Id>) {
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

fn copy(editor: &mut Editor<'_>, whole: Id, leaf: &Leaf, class: StorageClass) -> Result<()> {
    let ty = editor.module.content_type(leaf.variable);
    let mut chain = vec![whole];
    chain.extend(leaf.path.iter().map(|&index| editor.index(index)));
    let pointer = editor.pointer_to(StorageClass::Private, ty);
    let part = editor.value(Op::AccessChain, pointer, &chain)?;
    let (from, to) = match class {
        StorageClass::Input => (leaf.variable, part),
        _ => (part, leaf.variable),
    };
    let value = editor.value(Op::Load, ty, &[from])?;
    editor.statement(Op::Store, &[to, value])
}

/// The variables of one class that the entry points of one stage list.
fn listed(module: &Module, stage: Stage, class: StorageClass) -> Vec<Id> {
    let entries = module
        .entry_points
        .iter()
        .filter(|entry| entry.stage == stage);
    let all = entries.flat_map(|entry| &entry.interface).copied();
    all.filter(|&id| module.storage_class(id) == Some(class))
        .collect()
}

/// Vulkan ignores an input that is never read. wgpu demands that it know the built-in, or that
/// the vertex stage write the location.
fn drop_unused_inputs(module: &mut Module) {
    let written = listed(module, Stage::Vertex, StorageClass::Output);
    let has_vertex = !written.is_empty();
    let written: HashSet<u32> = written
        .iter()
        .filter_map(|&id| location(module, id))
        .collect();
    for (entry, reach) in Uses::new(module)
        .reach_entry_points(module)
        .iter()
        .enumerate()
    {
        let reached: HashSet<&Id> = reach.ids.iter().collect();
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
        let ty = module.def(module.content_type(id));
        let scalar = if ty.op == Op::TypeVector {
            module.id(ty, 2)
        } else {
            ty.id
        };
        match INTERPOLATION.map(|kind| module.decoration(id, kind).is_some()) {
            [flat, ..] if flat || module.def(scalar).op == Op::TypeInt => {
                [true, false, false, false]
            }
            found => found,
        }
    };
    let inputs = listed(module, Stage::Fragment, StorageClass::Input);
    let mut wanted: HashMap<u32, Option<[bool; 4]>> = HashMap::new();
    for &input in &inputs {
        if let Some(at) = location(module, input) {
            let own = Some(of(module, input));
            let agreed = wanted.entry(at).or_insert(own);
            *agreed = own.filter(|_| *agreed == own);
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
            match is_set {
                true => module.set_decoration(variable, kind, &[]),
                false => module.remove_decoration(variable, kind),
            }
        }
    }
}
