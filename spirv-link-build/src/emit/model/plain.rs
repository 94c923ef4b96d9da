//! Collects the items of a family's module that need no graphics crate.

use super::constants::{FixedConstant, Override, fixed_constants, overrides};
use super::family::{Family, TypeAlias};
use super::merge::{Distinct, PerPermutation};
use super::names::{Case, Identifier, Namer};
use super::vertex_stage::VertexStage;
use crate::base::{Set, Sort, Stage};
use crate::reflect::Binding;

pub struct PlainItems<'a> {
    pub has_spirv: bool,
    pub has_wgsl: bool,
    /// Groups the permutations that have equal files, which are embedded only once.
    pub files: Distinct,
    pub resources: Vec<Resource<'a>>,
    pub constants: Vec<FixedConstant<'a>>,
    pub overrides: Vec<Override<'a>>,
    pub aliases: Vec<TypeAlias>,
    pub vertex_stages: Vec<VertexStage<'a>>,
}

/// A resource has the same slot in all permutations. Its count and stages cover them all.
pub struct Resource<'a> {
    pub constant: Identifier,
    pub first: &'a Binding,
    pub count: u32,
    pub stages: Set<Stage>,
}

impl<'a> PlainItems<'a> {
    pub fn new(family: &Family<'a>, types: &Identifier) -> Self {
        let structs = family.outputs.iter().map(|it| &it.structs);
        Self {
            has_spirv: family.reflections().all(|it| it.has_spirv()),
            has_wgsl: family.reflections().any(|it| it.has_wgsl()),
            files: Distinct::new(family.outputs.iter().map(|it| it.linked.stored_as)),
            resources: resources(family),
            constants: fixed_constants(family),
            overrides: overrides(family),
            aliases: family.aliases(&PerPermutation::merge(structs, |&it| &it.name), types),
            vertex_stages: VertexStage::all(family, types),
        }
    }
}

fn resources<'a>(family: &Family<'a>) -> Vec<Resource<'a>> {
    let lists = family.reflections().map(|it| &it.bindings);
    let mut merged = PerPermutation::merge(lists, |&it| (it.slot(), &it.name));
    merged.order_by_key(|it| it.first().slot());
    let constants = Namer::new(Case::Upper).all(merged.iter().map(|it| &it.first().name));
    Vec::from_iter(
        merged
            .iter()
            .zip(constants)
            .map(|(each, constant)| Resource {
                constant,
                first: each.first(),
                count: each.present().map(|it| it.count).max().unwrap_or(1),
                stages: each.present().flat_map(|it| &it.stages).copied().collect(),
            }),
    )
}
