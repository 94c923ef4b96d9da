//! Gives each buffer its natural layout: the one that its types have in WGSL without attributes.
//!
//! naga's writers for WGSL and Metal drop offsets and strides. So members are sorted, gaps become
//! members, an element that is shorter than its stride is wrapped in a struct that is not, and a
//! vector that lies closer than WGSL allows becomes its components.

mod types;

use spirv::{Op, StorageClass};
use types::{Form, Natural, Naturals};

use super::editor;

use crate::base::{Map, Result, Set};
use crate::module::{Id, Inst, Module, StandIn, View};
use crate::rewrite::Editor;

/// A pointer to a part of a buffer that has changed.
#[derive(Clone)]
struct Path {
    class: StorageClass,
    natural: Natural,
    /// The variable, then the indices. For a [`Form::Scalars`] vector they lead to its struct.
    chain: Vec<Id>,
    /// For such a vector, the member of the struct that holds its first component.
    first: u32,
    /// For such a vector, the variable index that picks one component.
    component: Option<Id>,
}

pub(crate) fn make_layouts_natural(module: &mut Module) -> Result<()> {
    use StorageClass::{PushConstant, StorageBuffer, Uniform};
    let (mut editor, mut paths) = (editor(module), Map::new());
    let (mut replaced, mut roots) = (Set::new(), Vec::new());
    for class in [Uniform, StorageBuffer, PushConstant] {
        let mut naturals = Naturals::new(class);
        for variable in editor.variables_in(class) {
            editor.owner = variable;
            let declared = editor.content_type(variable);
            let natural = naturals.of(&mut editor, declared)?;
            roots.push(natural.ty);
            if natural.ty != declared {
                editor.retype(variable, class, natural.ty);
                editor
                    .module
                    .declared
                    .stand_ins
                    .insert(natural.ty, StandIn::Padded(declared));
                paths.insert(
                    variable,
                    Path {
                        class,
                        natural,
                        chain: vec![variable],
                        first: 0,
                        component: None,
                    },
                );
            }
        }
        replaced.extend(naturals.replaced());
    }
    if paths.is_empty() {
        return Ok(());
    }
    let used = Set::<Id>::from_iter(editor.code().flat_map(|inst| editor.operands(inst)));
    editor.rewrite(|editor, inst| {
        let is_replaced = instruction(editor, &mut paths, inst)?;
        // A pointer that nothing uses leaves no code, but its buffer is in the layout.
        if let Some(path) = paths.get(&inst.id).filter(|_| !used.contains(&inst.id)) {
            editor.keep_used(path.chain[0])?;
        }
        Ok(is_replaced)
    })?;
    let mut held = Set::new();
    while let Some(ty) = roots.pop() {
        if held.insert(ty) {
            roots.extend(module.operands(module.def(ty)));
        }
    }
    module.remove_dead_code();

    // naga would check the layout of a replaced type, although it now only holds values.
    for ty in replaced.into_iter().filter(|it| !held.contains(it)) {
        module.retain_attached(ty, |_, inst| inst.is_name());
    }
    Ok(())
}

fn instruction(editor: &mut Editor, paths: &mut Map<Id, Path>, inst: Inst) -> Result<bool> {
    let Some(mut path) = editor.operands(inst).find_map(|id| paths.get(&id)).cloned() else {
        return Ok(false);
    };
    match editor.view(inst) {
        View::AccessChain { indices, .. } => {
            for index in Vec::from_iter(indices) {
                path = path.step(editor, index)?;
            }
            if path.is_plain() {
                return editor.redefine(inst, Op::AccessChain, &path.chain);
            }
            paths.insert(inst.id, path);
        }
        View::Load { .. } => {
            let value = path.load(editor)?;
            editor.replace(inst, value)?;
        }
        View::Store { value, .. } => path.store(editor, value)?,
        View::ArrayLength { .. } => {
            let last = editor.members(path.natural.ty).count() as u32 - 1;
            let length = editor.raw(
                Op::ArrayLength,
                editor.result_type(inst),
                &[path.chain[0].0, last],
            )?;
            editor.replace(inst, length)?;
        }
        _ => {
            return Err(editor
                .unsupported(&format!("`Op{:?}` on a padded part of a buffer", inst.op))
                .into());
        }
    }
    Ok(true)
}

impl Path {
    /// Whether an ordinary pointer of the declared type reaches it.
    fn is_plain(&self) -> bool {
        self.natural.ty == self.natural.declared
    }

    /// The part that `index` names in the declared type.
    fn step(&self, editor: &mut Editor, index: Id) -> Result<Self> {
        let mut next = self.clone();
        let is_fixed = !editor.def(index).is_specializable();
        let constant = editor.constant_bits(index).filter(|_| is_fixed);
        let no_part = || editor.malformed("an index names no part of its type");
        let declared = editor
            .part(self.natural.declared, index)
            .ok_or_else(no_part)?;
        let (position, part) = match (&self.natural.form, constant) {
            (Form::Struct(members), _) => constant
                .and_then(|at| members.get(at as usize))
                .cloned()
                .ok_or_else(no_part)?,
            (Form::Wrapped(element), _) => {
                next.chain.push(index);
                (0, Natural::clone(element))
            }
            (Form::Scalars, Some(at)) => (
                self.first.saturating_add(at as u32),
                Natural::unchanged(declared),
            ),
            (Form::Scalars, None) => {
                next.component = Some(index);
                return Ok(next);
            }
            (Form::Array(element), _) => {
                next.chain.push(index);
                next.natural = Natural::clone(element);
                return Ok(next);
            }
            (Form::Plain, _) => {
                next.chain.push(index);
                next.natural = Natural::unchanged(declared);
                return Ok(next);
            }
        };
        match part.form {
            Form::Scalars => next.first = position,
            _ => next.chain.push(editor.index(position)),
        }
        next.natural = part;
        Ok(next)
    }

    fn parts(&self, editor: &mut Editor) -> Result<Vec<Self>> {
        let count = editor.part_count(self.natural.declared)?;
        let whole = Self {
            component: None,
            ..self.clone()
        };
        (0..count)
            .map(|at| {
                let index = editor.index(at);
                whole.step(editor, index)
            })
            .collect()
    }

    fn load(&self, editor: &mut Editor) -> Result<Id> {
        if self.is_plain() {
            let pointer = editor.access(self.class, self.natural.ty, &self.chain)?;
            return editor.load(pointer);
        }
        let values = self
            .parts(editor)?
            .into_iter()
            .map(|part| part.load(editor));
        let values = values.collect::<Result<Vec<_>>>()?;
        let whole = editor.value(Op::CompositeConstruct, self.natural.declared, &values)?;
        match self.component {
            Some(index) => editor.value(Op::VectorExtractDynamic, self.natural.ty, &[whole, index]),
            None => Ok(whole),
        }
    }

    /// Stores part by part, which leaves the padding untouched.
    fn store(&self, editor: &mut Editor, value: Id) -> Result<()> {
        if self.is_plain() {
            let pointer = editor.access(self.class, self.natural.ty, &self.chain)?;
            return editor.store(pointer, value);
        }
        if self.component.is_some() {
            return Err(editor.unsupported("writing at a variable index into a vector that is packed more tightly than WGSL allows").into());
        }
        for (index, part) in (0..).zip(self.parts(editor)?) {
            let value = editor.extract(part.natural.declared, value, index)?;
            part.store(editor, value)?;
        }
        Ok(())
    }
}
