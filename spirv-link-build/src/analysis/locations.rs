//! Which locations and components a stage's input or output occupies.

use spirv::{Decoration, Op, StorageClass};

use super::Defaults;
use crate::base::Stage;
use crate::module::{Id, Module, View};

/// Drivers have about 32 locations. Past this many steps, a variable's leaves are not listed.
const MAX_STEPS: u32 = 4096;

pub(crate) const INTERPOLATION: [Decoration; 4] = [
    Decoration::Flat,
    Decoration::NoPerspective,
    Decoration::Centroid,
    Decoration::Sample,
];

/// One 32-bit component of one location.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Cell {
    pub location: u32,
    pub component: u32,
    /// The `Index` decoration, for dual-source blending.
    pub index: u32,
    pub per_patch: bool,
}

fn is_per_patch(module: &Module, variable: Id) -> bool {
    let block = module.element_type(variable);
    module.is_decorated(variable, Decoration::Patch)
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
        (Stage::Fragment, Some(Input)) => module.is_decorated(variable, Decoration::PerVertexKHR),
        _ => false,
    }
}

/// One scalar or vector within an input or output.
pub(crate) struct Leaf {
    /// The indices that lead to it.
    pub path: Vec<u32>,
    pub ty: Id,
    pub location: u32,
    /// The 32-bit components that it fills. Those past 3 are of the next location.
    pub components: std::ops::Range<u32>,
}

/// The leaves of a variable that have a location.
pub(crate) struct Leaves {
    pub list: Vec<Leaf>,
    /// Whether `list` covers the whole variable.
    pub is_whole: bool,
    next: Option<u32>,
    path: Vec<u32>,
    steps: u32,
}

impl Leaves {
    /// `ty` is what `variable` holds for one vertex.
    pub fn new(module: &Module, variable: Id, ty: Id) -> Self {
        let value = |kind| module.decoration_value(variable, kind);
        let mut leaves = Self {
            list: Vec::new(),
            is_whole: false,
            next: value(Decoration::Location),
            path: Vec::new(),
            steps: 0,
        };
        leaves.is_whole = leaves
            .visit(module, ty, value(Decoration::Component))
            .is_some();
        leaves
    }

    fn visit(&mut self, module: &Module, ty: Id, component: Option<u32>) -> Option<()> {
        self.steps += 1;
        (self.steps < MAX_STEPS).then_some(())?;
        match module.view_of(ty) {
            View::TypeArray {
                element,
                length: Some(length),
            } => {
                let computed = || Defaults::new(module).bits(length);
                let count = module.constant_bits(length).or_else(computed).unwrap_or(1);
                (0..count).try_for_each(|at| self.enter(module, at as u32, element, component))
            }
            View::TypeMatrix { column, count } => {
                (0..count).try_for_each(|at| self.enter(module, at, column, None))
            }
            View::TypeStruct { members } => members.zip(0..).try_for_each(|(member, at)| {
                let value = |kind| module.member_decoration(ty, at, kind)?.value();
                self.next = value(Decoration::Location).or(self.next);
                self.enter(module, at, member, value(Decoration::Component))
            }),
            _ => {
                let is_wide = module.def(ty).op == Op::TypePointer || module.width(ty) == 64;
                let (location, first) = (self.next?, component.unwrap_or(0) % 4);
                let components =
                    first..first + (module.components(ty).1.min(4) << u32::from(is_wide));
                self.next = location.checked_add(components.end.div_ceil(4));
                let path = self.path.clone();
                self.list.push(Leaf {
                    path,
                    ty,
                    location,
                    components,
                });
                Some(())
            }
        }
    }

    fn enter(&mut self, module: &Module, at: u32, part: Id, component: Option<u32>) -> Option<()> {
        self.path.push(at);
        self.visit(module, part, component)?;
        self.path.pop().map(drop)
    }
}

/// Each cell of a variable, with the scalar type in it.
pub(crate) fn cells_of(module: &Module, variable: Id, stage: Stage) -> Vec<(Cell, Id)> {
    let content = module.content_type(variable);
    let ty = match module.view_of(content) {
        View::TypeArray { element, .. } if is_arrayed(module, variable, stage) => element,
        _ => content,
    };
    let index = module.decoration_value(variable, Decoration::Index);
    let per_patch = is_per_patch(module, variable);
    let cells = Leaves::new(module, variable, ty)
        .list
        .into_iter()
        .flat_map(|leaf| {
            leaf.components.map(move |at| {
                let cell = Cell {
                    location: leaf.location.saturating_add(at / 4),
                    component: at % 4,
                    index: index.unwrap_or(0),
                    per_patch,
                };
                (cell, module.components(leaf.ty).0)
            })
        });
    cells.collect()
}
