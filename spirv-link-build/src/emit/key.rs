//! The axes of a table's permutations, their typed `Key`, and values that depend on it.

use super::code::{Code, bracketed, commas, literal, quoted};
use super::names::{Case, Namer};
use crate::base::{Map, Set};

#[derive(Debug)]
pub(crate) struct Permutations {
    pub(crate) axes: Vec<Axis>,
    /// Those that are not skipped: each one's number among all combinations, and its output's name.
    pub(crate) members: Vec<(usize, String)>,
}

#[derive(Debug)]
pub(crate) struct Axis {
    pub(crate) name: String,
    pub(crate) values: AxisValues,
}

#[derive(Debug)]
pub(crate) enum AxisValues {
    Switch(Vec<bool>),
    Names(Vec<String>),
    /// As source code spells them.
    Numbers(Vec<String>),
}

impl Axis {
    pub(crate) fn len(&self) -> usize {
        match &self.values {
            AxisValues::Switch(values) => values.len(),
            AxisValues::Names(values) | AxisValues::Numbers(values) => values.len(),
        }
    }

    pub(crate) fn spell(&self, at: usize) -> String {
        match &self.values {
            AxisValues::Switch(values) => values[at].to_string(),
            AxisValues::Names(values) | AxisValues::Numbers(values) => values[at].clone(),
        }
    }
}

impl Permutations {
    /// For each axis, the position of its value in the combination `number`. The last changes fastest.
    pub(crate) fn choices(&self, mut number: usize) -> Vec<usize> {
        let mut choices = vec![0; self.axes.len()];
        for (choice, axis) in choices.iter_mut().zip(&self.axes).rev() {
            (*choice, number) = (number % axis.len(), number / axis.len());
        }
        choices
    }
}

/// An axis in Rust.
struct Field<'a> {
    axis: &'a Axis,
    name: String,
    /// Its enum and the variants; `None` for a `bool`.
    choices: Option<(String, Vec<String>)>,
}

/// What picks one output of a family. Without axes it is nothing, and adds nothing to the code.
#[derive(Default)]
pub(super) struct Key<'a> {
    fields: Vec<Field<'a>>,
    /// Each permutation's number and choices.
    members: Vec<(usize, Vec<usize>)>,
}

impl<'a> Key<'a> {
    pub(super) fn new(permutations: &'a Permutations) -> Self {
        let names = Vec::from_iter(permutations.axes.iter().map(|it| &it.name));
        let mut types = Namer::new(Case::Camel);
        // The code beside the enums names these.
        types.all(&[
            "Key",
            "Overrides",
            "Option",
            "Some",
            "None",
            "Vec",
            "Default",
            "Iterator",
        ]);
        let fields = permutations
            .axes
            .iter()
            .zip(Namer::new(Case::Snake).all(&names));
        let fields = fields.map(|(axis, name)| {
            let variants = match &axis.values {
                AxisValues::Switch(_) => None,
                AxisValues::Names(names) => Some(names.clone()),
                AxisValues::Numbers(numbers) => Some(
                    numbers
                        .iter()
                        .map(|it| {
                            format!("n {}", it.replace('-', " minus ").replace('.', " point "))
                        })
                        .collect(),
                ),
            };
            let choices =
                variants.map(|it| (types.one(&axis.name), Namer::new(Case::Camel).all(&it)));
            Field {
                axis,
                name,
                choices,
            }
        });
        let members = permutations
            .members
            .iter()
            .map(|it| (it.0, permutations.choices(it.0)));
        Self {
            fields: fields.collect(),
            members: members.collect(),
        }
    }

    pub(super) fn has_axes(&self) -> bool {
        !self.fields.is_empty()
    }

    pub(super) fn parameter(&self, code: &Code) -> String {
        if self.has_axes() {
            format!("key: {}Key", code.output())
        } else {
            String::new()
        }
    }

    pub(super) fn argument(&self) -> &'static str {
        if self.has_axes() { "key" } else { "" }
    }

    /// The first axis whose value alone decides which of `values` a permutation has.
    fn deciding<T: PartialEq>(&self, values: &[T]) -> Option<usize> {
        (0..self.fields.len()).find(|&axis| {
            let mut seen = Map::new();
            let mut each = self.members.iter().zip(values);
            each.all(|(member, value)| *seen.entry(member.1[axis]).or_insert(value) == value)
        })
    }

    /// Words that tell the permutation `at` from those with another of `values`.
    pub(super) fn distinction<T: PartialEq>(&self, values: &[T], at: usize) -> String {
        let axes = self
            .deciding(values)
            .map_or(0..self.fields.len(), |it| it..it + 1);
        let words = axes.map(|axis| {
            let (Field { axis, .. }, choice) = (&self.fields[axis], self.members[at].1[axis]);
            match &axis.values {
                AxisValues::Switch(values) => format!(
                    "{} {} ",
                    if values[choice] { "with" } else { "without" },
                    axis.name
                ),
                _ => format!("{} {} ", axis.name, axis.spell(choice)),
            }
        });
        words.collect()
    }

    /// An expression that has the value for `key`, of one for each permutation.
    pub(super) fn select(&self, code: &Code, values: impl IntoIterator<Item = String>) -> String {
        let values = Vec::from_iter(values);
        let (mut numbers, mut distinct) = (Map::new(), Vec::new());
        let table = Vec::from_iter(values.iter().map(|value| {
            *numbers.entry(value).or_insert_with(|| {
                distinct.push(value);
                distinct.len() - 1
            })
        }));
        let [.., _, last] = distinct[..] else {
            return distinct.first().map_or(String::new(), |&it| it.clone());
        };
        let (subject, arms): (_, Vec<_>) = match self.deciding(&table) {
            Some(axis) => {
                let (field, mut seen) = (&self.fields[axis], Set::new());
                let each = self.members.iter().map(|it| it.1[axis]).zip(&values);
                let arms = each.filter(|it| it.1 != last && seen.insert(it.0));
                (
                    format!("key.{}", field.name),
                    arms.map(|(at, value)| format!("{} => {value}", field.value(code, at)))
                        .collect(),
                )
            }
            None => {
                let arms = distinct.iter().enumerate().take(distinct.len() - 1);
                let table = commas(table.iter().map(usize::to_string));
                (
                    format!("[{table}][key.index()]"),
                    arms.map(|(at, value)| format!("{at} => {value}")).collect(),
                )
            }
        };
        bracketed(
            &format!("match {subject} {{"),
            arms.into_iter().chain([format!("_ => {last}")]),
            "}",
        )
    }

    /// The constant `name`, or a function of the key with that name in lower case.
    pub(super) fn value(
        &self,
        code: &mut Code,
        name: &str,
        ty: &str,
        values: impl IntoIterator<Item = String>,
    ) {
        let value = self.select(code, values);
        match self.has_axes() {
            true => code.function(
                format!(
                    "{}({}) -> {ty}",
                    self.function_of(name),
                    self.parameter(code)
                ),
                value,
            ),
            false => code.lines(format!(
                "pub const {name}: {} = {value};",
                ty.replace("&'static ", "&")
            )),
        }
    }

    /// An expression for what [`Self::value`] has written.
    pub(super) fn value_of(&self, name: &str) -> String {
        if self.has_axes() {
            format!("{}(key)", self.function_of(name))
        } else {
            name.into()
        }
    }

    fn function_of(&self, constant: &str) -> String {
        Namer::new(Case::Snake).one(constant)
    }

    /// A function of a list whose length only a key can change. `None` leaves an element out.
    pub(super) fn list(
        &self,
        code: &mut Code,
        signature: &str,
        ty: &str,
        elements: Vec<Vec<Option<String>>>,
    ) {
        if !self.has_axes() {
            let elements = Vec::from_iter(elements.into_iter().flatten().flatten());
            return code.array_function(signature, ty, elements.into_iter());
        }
        code.function(
            format!("{signature} -> Vec<{ty}>"),
            self.vector(code, elements),
        );
    }

    /// A `Vec` of the elements that the key has, each of which is given for every permutation.
    pub(super) fn vector(&self, code: &Code, elements: Vec<Vec<Option<String>>>) -> String {
        if elements.iter().flatten().all(Option::is_some) {
            return bracketed(
                "vec![",
                elements
                    .into_iter()
                    .map(|it| self.select(code, it.into_iter().flatten())),
                "]",
            );
        }
        let optional = |it: Option<String>| it.map_or("None".into(), |it| format!("Some({it})"));
        let elements = elements
            .into_iter()
            .map(|each| self.select(code, each.into_iter().map(optional)));
        bracketed("vec![", elements, "].into_iter().flatten().collect()")
    }

    pub(super) fn write(&self, table: &str, code: &mut Code) {
        const DERIVES: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]";
        code.item("Which permutation is meant. The default is the first that is built.");
        code.line(DERIVES);
        code.open("pub struct Key {");
        for field in &self.fields {
            code.doc(format!("{}.", quoted(&field.axis.name)));
            code.line(format!(
                "pub {}: {},",
                field.name,
                field.choices.as_ref().map_or("bool", |it| &it.0)
            ));
        }
        code.close("}");
        for field in &self.fields {
            let Some((name, variants)) = &field.choices else {
                continue;
            };
            code.item(format!("The values of {}.", quoted(&field.axis.name)));
            code.line(DERIVES);
            let each = variants
                .iter()
                .enumerate()
                .map(|(at, it)| format!("/// {}.\n{it}", quoted(&field.axis.spell(at))));
            code.list(format!("pub enum {name} {{"), each, "}");
        }
        self.write_methods(table, code);
    }

    fn write_methods(&self, table: &str, code: &mut Code) {
        let mut step = 1;
        let mut fields = Vec::from_iter(self.fields.iter().rev().map(|field| {
            let (count, name) = (field.axis.len(), &field.name);
            let values = commas((0..count).map(|at| field.value(code, at)));
            let digit = match step {
                _ if count == 1 => "0".into(),
                1 => format!("number % {count}"),
                _ => format!("number / {step} % {count}"),
            };
            step *= count;
            format!("{name}: [{values}][{digit}]")
        }));
        fields.reverse();
        let (count, numbers) = (
            self.members.len(),
            commas(self.members.iter().map(|it| it.0.to_string())),
        );
        let (key, message) = (
            bracketed("Self {", fields, "}"),
            literal(&format!("` is skipped in `{table}`")),
        );
        code.item("");
        code.open("impl Key {");
        code.doc("How many permutations are built.");
        code.line(format!("pub const COUNT: usize = {count};"));
        code.item("Each permutation that is built, in the order of `index`.");
        code.function(
            "all() -> impl Iterator<Item = Self>",
            format!("const NUMBERS: &[usize] = &[{numbers}];\nNUMBERS.iter().map(|&number| {key})"),
        );
        code.item("False for a combination that the manifest skips.");
        code.function("is_built(self) -> bool", "Self::all().any(|it| it == self)");
        code.item("From 0 to `COUNT`, as for an array of pipelines. Panics unless it `is_built`.");
        code.function("index(self) -> usize", format!("Self::all().position(|it| it == self).unwrap_or_else(|| panic!(\"`{{:?}}{{}}\", self, {message}))"));
        code.close("}");
        let first = self.fields.iter().zip(&self.members[0].1);
        let first = bracketed(
            "Self {",
            first.map(|(it, &at)| format!("{}: {}", it.name, it.value(code, at))),
            "}",
        );
        code.item("");
        code.open("impl Default for Key {");
        code.open("fn default() -> Self {");
        code.lines(first);
        code.close("}");
        code.close("}");
    }
}

impl Field<'_> {
    fn value(&self, code: &Code, at: usize) -> String {
        match &self.choices {
            Some((name, variants)) => format!("{}{name}::{}", code.output(), variants[at]),
            None => self.axis.spell(at),
        }
    }
}
