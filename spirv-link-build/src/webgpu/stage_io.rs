//! Inputs and outputs of stages. wgpu takes one scalar or vector for each location.

use std::collections::{BTreeMap, HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use super::editor::{Editor, variables_in};
use super::unsupported;
use crate::base::Result;
use crate::module::{Id, Module};
use crate::reflect::{members_of, scalar_of};

/// Far above what any device takes; it bounds the work on a hostile array.
const MOST_LOCATIONS: usize = 256;

pub(super) const INTERPOLATION: [Decoration; 4] = [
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

pub(super) fn location(module: &Module, variable: Id) -> Option<u32> {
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
    let mut outputs: HashMap<Id, Vec<(Id, &Leaf)>> = HashMap::new();
    editor.replace_in_interfaces(|editor, variable| {
        let Some((class, leaves)) = flattened.get(&variable) else {
            return Ok(None);
        };
        for leaf in leaves {
            match class {
                StorageClass::Input => copy(editor, variable, leaf, *class)?,
                _ => outputs
                    .entry(editor.owner)
                    .or_default()
                    .push((variable, leaf)),
            }
        }
        Ok(Some(leaves.iter().map(|leaf| leaf.variable).collect()))
    })?;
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
