//! Collects the items of a family's module that need no graphics crate.

use super::family::{Family, TypeAlias};
use super::merge::{Distinct, PerPermutation};
use super::names::{Case, Identifier, ItemPath, Namer};
use super::vertex_buffer::VertexBuffer;
use crate::base::{Set, Sort, Stage};
use crate::reflect::{Attribute, Binding, Constant, SpecConstant};

pub struct PlainItems<'a> {
    pub has_spirv: bool,
    pub has_wgsl: bool,
    /// Groups the permutations that have equal files, which are embedded only once.
    pub files: Distinct,
    pub resources: Vec<Resource<'a>>,
    pub constants: Vec<FixedConstant<'a>>,
    /// The indices of the groups that hold its other constants.
    pub constant_groups: Vec<usize>,
    /// Whether its resources and overrides come from several files, so that their comments name those.
    pub has_several_sources: bool,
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
        let sources = family.reflections().flat_map(|it| {
            let of_overrides = it.spec_constants.iter().map(|it| &it.source);
            it.bindings.iter().map(|it| &it.source).chain(of_overrides)
        });
        Self {
            has_spirv: family.reflections().all(|it| it.has_spirv()),
            has_wgsl: family.reflections().any(|it| it.has_wgsl()),
            files: Distinct::new(family.outputs.iter().map(|it| it.linked.stored_as)),
            resources: resources(family),
            constants: fixed_constants(family),
            constant_groups: Vec::new(),
            has_several_sources: Set::from_iter(sources).len() > 1,
            overrides: overrides(family),
            aliases: family.aliases(&PerPermutation::merge(structs, |&it| &it.name), types),
            vertex_stages: vertex_stages(family, types),
        }
    }
}

fn resources<'a>(family: &Family<'a>) -> Vec<Resource<'a>> {
    let lists = family.reflections().map(|it| &it.bindings);
    let mut merged = PerPermutation::merge(lists, |&it| (it.slot(), &it.name));
    merged.order_by_key(|it| it.first().slot());
    let names = merged
        .iter()
        .map(|it| (&*it.first().name, &*it.first().source));
    let constants = Namer::new(Case::Upper).all_by_module(names);
    let named = merged.iter().zip(constants);
    Vec::from_iter(named.map(|(each, constant)| Resource {
        constant,
        first: each.first(),
        count: each.present().map(|it| it.count).max().unwrap_or(1),
        stages: each.present().flat_map(|it| &it.stages).copied().collect(),
    }))
}

pub struct FixedConstant<'a> {
    pub name: Identifier,
    pub first: &'a Constant,
    /// If the permutations differ in the value, this has the bits of each.
    pub varying_bits: Option<Vec<&'a [u64]>>,
}

/// An override is what Vulkan calls a specialization constant.
pub struct Override<'a> {
    pub field: Identifier,
    pub constant: Identifier,
    /// Some permutation has no default for it.
    pub is_required: bool,
    pub uses: PerPermutation<&'a SpecConstant>,
}

/// A constant is left out if its type differs between permutations.
fn fixed_constants<'a>(family: &Family<'a>) -> Vec<FixedConstant<'a>> {
    let lists = (family.outputs.iter()).map(|it| &it.linked.codegen_info.constants);
    let mut merged = PerPermutation::merge(lists, |&it| (&it.name, &it.file));
    merged.retain(|each| {
        let ty = (each.first().scalar, &each.first().lengths);
        each.present().all(|it| (it.scalar, &it.lengths) == ty)
    });
    let names = merged
        .iter()
        .map(|it| (&*it.first().name, &*it.first().file));
    let names = Namer::new(Case::Upper).all_by_module(names);
    Vec::from_iter(merged.iter().zip(names).map(|(each, mut name)| {
        let (first, mut varying_bits) = (*each.first(), None);
        if each.present().any(|it| it.bits != first.bits) {
            name = family.key.value_name(&name.word);
            varying_bits = Some(each.0.iter().map(|it| &*it.unwrap_or(first).bits).collect());
        }
        FixedConstant {
            name,
            first,
            varying_bits,
        }
    }))
}

fn overrides<'a>(family: &Family<'a>) -> Vec<Override<'a>> {
    let lists = family.reflections().map(|it| &it.spec_constants);
    let merged = PerPermutation::merge(lists, |&it| (&it.name, &it.source, it.scalar as u8));
    let declared = merged
        .iter()
        .map(|it| (&*it.first().name, &*it.first().source));
    let names = |case| Namer::new(case).all_by_module(declared.clone());
    let names = names(Case::Snake).into_iter().zip(names(Case::Upper));
    let overrides = names.zip(merged).map(|((field, constant), uses)| {
        let is_required = uses.present().any(|it| it.required);
        Override {
            field,
            constant,
            is_required,
            uses,
        }
    });
    overrides.collect()
}

pub struct VertexStage<'a> {
    pub entry: usize,
    pub module: Identifier,
    /// A family with permutations has none, since their attributes may differ.
    pub interleaved: Option<InterleavedVertex<'a>>,
    pub aliases: Vec<TypeAlias>,
    pub slots: Vec<PerPermutation<VertexBuffer>>,
    pub slot_names: Vec<Identifier>,
}

pub struct InterleavedVertex<'a> {
    pub element: ItemPath,
    pub buffer: VertexBuffer,
    pub attributes: &'a [Attribute],
    pub constants: Vec<Identifier>,
}

/// Returns the vertex stages that have inputs. Their structs are in the module `types`.
fn vertex_stages<'a>(family: &Family<'a>, types: &Identifier) -> Vec<VertexStage<'a>> {
    Vec::from_iter(family.vertex_slots().into_iter().map(|(first, slots)| {
        let elements = Vec::from_iter(slots.iter().map(|each| each.map(|it| &it.element)));
        VertexStage {
            entry: first.entry,
            module: first.module.clone(),
            interleaved: (!family.key.has_axes()).then(|| InterleavedVertex {
                element: types.join(&first.interleaved.element.identifier),
                buffer: first.interleaved.clone(),
                attributes: first.attributes,
                constants: Namer::new(Case::Upper).all(first.attributes.iter().map(|it| &it.name)),
            }),
            aliases: family.aliases(&elements, types),
            slot_names: Namer::new(Case::Upper).all(elements.iter().map(|it| &it.first().name)),
            slots,
        }
    }))
}
