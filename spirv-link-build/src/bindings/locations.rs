//! Which built-ins, locations and components a stage's input or output occupies.

use spirv::{Decoration, Op, StorageClass};

use crate::base::Stage;
use crate::module::{Id, Module, decoration_of};

/// Drivers have about 32 locations. Past this many steps, a variable's cells are not listed.
const MAX_STEPS: u32 = 4096;

/// One 32-bit component of one location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cell {
    pub location: u32,
    pub component: u32,
    /// For dual-source blending.
    pub index: u32,
    pub per_patch: bool,
}

/// The built-in that a variable is, or those that the members of its block are.
pub(crate) fn builtins_of(module: &Module, variable: Id) -> Vec<u32> {
    let block = module.without_arrays(module.content_type(variable));
    let builtins = module
        .attached(variable)
        .chain(module.attached(block))
        .filter_map(|inst| match decoration_of(inst.op, module.words(inst))? {
            (_, kind, &[builtin]) if kind == Decoration::BuiltIn as u32 => Some(builtin),
            _ => None,
        });
    builtins.collect()
}

fn is_per_patch(module: &Module, variable: Id) -> bool {
    let block = module.without_arrays(module.content_type(variable));
    module.decoration(variable, Decoration::Patch).is_some()
        || module
            .member_decoration(block, 0, Decoration::Patch)
            .is_some()
}

/// Whether the stage sees the variable as an array with an element for each vertex or primitive.
pub(crate) fn is_arrayed(module: &Module, variable: Id, stage: Stage) -> bool {
    use StorageClass::{Input, Output};
    match (stage, module.storage_class(variable)) {
        (Stage::TessellationControl, Some(Input | Output))
        | (Stage::TessellationEvaluation, Some(Input)) => !is_per_patch(module, variable),
        (Stage::Geometry, Some(Input)) | (Stage::Mesh, Some(Output)) => true,
        (Stage::Fragment, Some(Input)) => module
            .decoration(variable, Decoration::PerVertexKHR)
            .is_some(),
        _ => false,
    }
}

/// Each cell of a variable, with the scalar type in it.
pub(crate) fn cells_of(module: &Module, variable: Id, stage: Stage) -> Vec<(Cell, Id)> {
    let mut ty = module.content_type(variable);
    if is_arrayed(module, variable, stage) && module.def(ty).op == Op::TypeArray {
        ty = module.id(module.def(ty), 2);
    }
    let value = |kind| module.decoration_value(variable, kind);
    let mut walk = Walk {
        module,
        location: value(Decoration::Location),
        index: value(Decoration::Index).unwrap_or(0),
        per_patch: is_per_patch(module, variable),
        steps: 0,
        cells: Vec::new(),
    };
    walk.visit(ty, value(Decoration::Component).unwrap_or(0));
    walk.cells
}

struct Walk<'a> {
    module: &'a Module,
    /// The next one to fill.
    location: Option<u32>,
    index: u32,
    per_patch: bool,
    steps: u32,
    cells: Vec<(Cell, Id)>,
}

impl Walk<'_> {
    fn visit(&mut self, ty: Id, component: u32) -> Option<()> {
        self.steps += 1;
        (self.steps < MAX_STEPS).then_some(())?;
        let module = self.module;
        let def = module.def(ty);
        let element = module.id(def, 2);
        match def.op {
            Op::TypeArray => (0..module.constant_bits(module.id(def, 3)).unwrap_or(1))
                .try_for_each(|_| self.visit(element, component)),
            Op::TypeMatrix => (0..module.word(def, 3)).try_for_each(|_| self.visit(element, 0)),
            Op::TypeStruct => module.members(ty).zip(0..).try_for_each(|(member, index)| {
                let value = |kind| module.member_decoration(ty, index, kind)?.first().copied();
                self.location = value(Decoration::Location).or(self.location);
                self.visit(member, value(Decoration::Component).unwrap_or(0))
            }),
            Op::TypeVector => self.fill(element, module.word(def, 3).min(4), component),
            _ => self.fill(ty, 1, component),
        }
    }

    fn fill(&mut self, scalar: Id, count: u32, first: u32) -> Option<()> {
        let def = self.module.def(scalar);
        let is_wide = def.op == Op::TypePointer || self.module.word(def, 2) == 64;
        let (location, first) = (self.location?, first % 4);
        let end = first + if is_wide { 2 * count } else { count };
        for at in first..end {
            let cell = Cell {
                location: location.checked_add(at / 4)?,
                component: at % 4,
                index: self.index,
                per_patch: self.per_patch,
            };
            self.cells.push((cell, scalar));
        }
        self.location = location.checked_add(end.div_ceil(4));
        Some(())
    }
}
