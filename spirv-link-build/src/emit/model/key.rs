//! Models the generated `Key`, the struct with which an application picks a permutation.

use super::names::{Case, Identifier, Namer};
use crate::base::Map;
use crate::emit::options::{Axis, AxisValues, Permutations};

/// The key of an output without permutations has no fields, and adds nothing to the code.
#[derive(Default)]
pub struct Key<'a> {
    pub fields: Vec<KeyField<'a>>,
    pub permutations: Vec<Permutation>,
}

pub struct KeyField<'a> {
    pub axis: &'a Axis,
    pub name: Identifier,
    /// A field without an enum is a `bool`.
    pub enumeration: Option<KeyEnum>,
}

pub struct KeyEnum {
    pub name: Identifier,
    pub variants: Vec<Identifier>,
}

pub struct Permutation {
    /// The number counts skipped combinations too.
    pub number: usize,
    pub choices: Vec<usize>,
}

impl<'a> Key<'a> {
    pub fn new(table: &'a Permutations) -> Self {
        // An enum must not hide a type that the code beside it uses.
        let mut types = Namer::new(Case::Camel);
        types.all("Key Overrides Option Some None Vec Default Iterator".split(' '));
        let names = Namer::new(Case::Snake).all(table.axes.iter().map(|it| &it.name));
        let fields = table.axes.iter().zip(names).map(|(axis, name)| KeyField {
            axis,
            name,
            enumeration: variant_names(axis).map(|variants| KeyEnum {
                name: types.one(&axis.name),
                variants: Namer::new(Case::Camel).all(variants),
            }),
        });
        let permutations = table.members.iter().map(|&(number, _)| Permutation {
            number,
            choices: table.choices(number),
        });
        Self {
            fields: fields.collect(),
            permutations: permutations.collect(),
        }
    }

    pub fn has_axes(&self) -> bool {
        !self.fields.is_empty()
    }

    /// Names a value that may depend on the key: a function if there are axes, or else a constant.
    pub fn value_name(&self, constant: &str) -> Identifier {
        match self.has_axes() {
            true => Identifier::new(Case::Snake, constant),
            false => Identifier::of(constant.into()),
        }
    }

    /// Finds the first axis whose value alone decides which of `groups` a permutation is in.
    pub fn deciding_axis(&self, groups: &[usize]) -> Option<usize> {
        (0..self.fields.len()).find(|&axis| {
            let mut seen = Map::new();
            let mut each = self.permutations.iter().zip(groups);
            each.all(|(it, group)| *seen.entry(it.choices[axis]).or_insert(group) == group)
        })
    }

    /// Returns words, such as "with SHADOWS", that tell a permutation from those of other `groups`.
    pub fn distinguish(&self, permutation: usize, groups: &[usize]) -> String {
        let deciding = self.deciding_axis(groups);
        self.describe_axes(
            permutation,
            deciding.map_or(0..self.fields.len(), |it| it..it + 1),
        )
    }

    /// The same for all axes.
    pub fn describe(&self, permutation: usize) -> String {
        self.describe_axes(permutation, 0..self.fields.len())
    }

    fn describe_axes(&self, permutation: usize, axes: std::ops::Range<usize>) -> String {
        let choices = &self.permutations[permutation].choices;
        let words = axes.map(|at| {
            let (axis, choice) = (self.fields[at].axis, choices[at]);
            match &axis.values {
                AxisValues::Switch(values) if values[choice] => format!(" with {}", axis.name),
                AxisValues::Switch(_) => format!(" without {}", axis.name),
                _ => format!(" {} {}", axis.name, axis.spell(choice)),
            }
        });
        words.collect()
    }
}

fn variant_names(axis: &Axis) -> Option<Vec<String>> {
    let in_words = |number: &String| {
        let number = number.replace('-', " minus ").replace('.', " point ");
        format!("n {number}")
    };
    match &axis.values {
        AxisValues::Switch(_) => None,
        AxisValues::Names(names) => Some(names.clone()),
        AxisValues::Numbers(numbers) => Some(numbers.iter().map(in_words).collect()),
    }
}
