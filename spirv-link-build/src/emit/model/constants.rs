//! Names the constants of a family: those that are fixed, and those that a pipeline can override.

use super::family::Family;
use super::interface::OutputInterface;
use super::merge::PerPermutation;
use super::names::{Case, Identifier, Namer, qualify_repeats};
use crate::reflect::{Constant, SpecConstant};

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
    pub uses: PerPermutation<OverrideUse<'a>>,
}

pub struct OverrideUse<'a> {
    pub constant: &'a SpecConstant,
    /// This is its key in wgpu's `constants`.
    pub wgpu_key: String,
}

/// A constant is left out if its type differs between permutations.
pub fn fixed_constants<'a>(family: &Family<'a>) -> Vec<FixedConstant<'a>> {
    let lists = (family.outputs.iter()).map(|it| &it.linked.codegen_info.constants);
    let mut merged = PerPermutation::merge(lists, |&it| (&it.name, &it.module));
    merged.retain(|each| {
        let first = each.first();
        each.present()
            .all(|it| it.scalar == first.scalar && it.lengths == first.lengths)
    });
    let names = qualify_repeats(merged.iter().map(|it| &*it.first().name), |at, name| {
        format!("{} {name}", merged[at].first().module)
    });
    let names = Namer::new(Case::Upper).all(names);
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

pub fn overrides<'a>(family: &Family<'a>) -> Vec<Override<'a>> {
    let uses_of = |output: &OutputInterface<'a>| {
        Vec::from_iter(output.reflection.spec_constants.iter().map(|constant| {
            let wgpu_key = match &constant.wgsl_name {
                Some(name) if output.uses_wgsl_names => name.clone(),
                _ => constant.id.to_string(),
            };
            OverrideUse { constant, wgpu_key }
        }))
    };
    let identity = |it: &OverrideUse<'a>| (&it.constant.name, it.constant.scalar as u8);
    let merged = PerPermutation::merge(family.outputs.iter().map(uses_of), identity);
    let names = |case| Namer::new(case).all(merged.iter().map(|it| &it.first().constant.name));
    let names = names(Case::Snake).into_iter().zip(names(Case::Upper));
    let overrides = names.zip(merged).map(|((field, constant), uses)| {
        let is_required = uses.present().any(|it| it.constant.required);
        Override {
            field,
            constant,
            is_required,
            uses,
        }
    });
    overrides.collect()
}
