//! Prints the type `Key`, and the expressions and items whose values depend on a key.
//! A key without axes prints nothing, so each printer serves families with and without them.

use super::code::*;
use crate::base::Set;
use crate::emit::model::*;

impl Key<'_> {
    pub(super) fn parameter(&self, code: &Code) -> String {
        match self.has_axes() {
            true => format!("key: {}Key", code.family_root()),
            false => String::new(),
        }
    }

    pub(super) fn argument(&self) -> &'static str {
        if self.has_axes() { "key" } else { "" }
    }

    /// Declares the key, and then the lengths of runtime-sized descriptor arrays.
    pub(super) fn parameters_with(&self, counts: &[Identifier], code: &Code) -> String {
        join_present(&[&self.parameter(code), &declare_counts(counts)])
    }

    pub(super) fn arguments_with(&self, counts: &[Identifier]) -> String {
        join_present(&[self.argument(), &commas(counts)])
    }

    /// Returns how the type of a [`Self::value`] starts if it is a static reference.
    pub(super) fn static_reference(&self) -> &'static str {
        if self.has_axes() { "&'static " } else { "&" }
    }

    /// Makes one expression that picks among `values`, which has one for each permutation.
    pub(super) fn select(&self, code: &Code, values: impl Items) -> String {
        self.select_among(code, Vec::from_iter(values))
    }

    fn select_among(&self, code: &Code, mut values: Vec<String>) -> String {
        if values.iter().all(|it| *it == values[0]) {
            return values.pop().unwrap_or_default();
        }
        let Distinct { firsts, groups } = Distinct::new(&values);
        let (last, mut arms) = (firsts.len() - 1, Vec::new());
        let subject = if let Some(axis) = self.deciding_axis(&groups) {
            let (field, mut seen) = (&self.fields[axis], Set::new());
            for (at, permutation) in self.permutations.iter().enumerate() {
                let choice = permutation.choices[axis];
                if groups[at] != last && seen.insert(choice) {
                    arms.push(format!("{} => {}", field.value(code, choice), values[at]));
                }
            }
            format!("key.{}", field.name)
        } else {
            arms.extend((0..last).map(|group| format!("{group} => {}", values[firsts[group]])));
            format!("[{}][key.index()]", commas(groups))
        };
        arms.push(format!("_ => {}", values[firsts[last]]));
        bracketed(&format!("match {subject} {{"), arms, "}")
    }

    /// Makes an `Option` that is `None` for the permutations that lack the value.
    pub(super) fn select_option(&self, code: &Code, values: PerPermutation<String>) -> String {
        self.select(code, values.0.into_iter().map(option))
    }

    /// Writes a function of the key, or a constant if there are no axes.
    pub(super) fn value(&self, code: &mut Code, name: &Identifier, ty: &str, values: impl Items) {
        let value = self.select(code, values);
        match self.has_axes() {
            true => code.function(name, &[&self.parameter(code)], ty, value),
            false => code.constant(name, ty, value),
        }
    }

    pub(super) fn value_of(&self, name: &Identifier) -> String {
        match self.has_axes() {
            true => format!("{name}(key)"),
            false => name.to_string(),
        }
    }

    /// Writes a function that returns a `Vec`, or an array if there are no axes.
    pub(super) fn list_function(
        &self,
        code: &mut Code,
        name: &str,
        parameters: &[&str],
        ty: &str,
        elements: Elements,
    ) {
        if self.has_axes() {
            let body = self.vector(code, elements);
            code.function(name, parameters, &format!("Vec<{ty}>"), body);
        } else {
            let elements = elements.into_iter().flat_map(|it| it.0).flatten();
            code.array_function(name, parameters, ty, elements);
        }
    }

    /// Makes an expression for a `Vec` of the elements that the key's permutation has.
    pub(super) fn vector(&self, code: &Code, elements: Elements) -> String {
        if elements.iter().all(PerPermutation::is_in_all) {
            let select = |it: PerPermutation<_>| self.select(code, it.0.into_iter().flatten());
            return bracketed("vec![", elements.into_iter().map(select), "]");
        }
        let elements = elements.into_iter().map(|it| self.select_option(code, it));
        bracketed("vec![", elements, "].into_iter().flatten().collect()")
    }
}

pub fn declare_counts(counts: &[Identifier]) -> String {
    commas(counts.iter().map(|name| format!("{name}: u32")))
}

pub fn option(value: Option<String>) -> String {
    value.map_or("None".into(), |it| format!("Some({it})"))
}

impl KeyField<'_> {
    fn value(&self, code: &Code, choice: usize) -> String {
        match &self.enumeration {
            Some(it) => format!("{}{}::{}", code.family_root(), it.name, it.variants[choice]),
            None => self.axis.spell(choice),
        }
    }
}

pub fn key_type(key: &Key, family: &str, code: &mut Code) {
    const DERIVES: &str = "#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]";
    code.item("Which permutation is meant. The default is the first that is built.");
    code.line(DERIVES);
    code.open("pub struct Key");
    for field in &key.fields {
        let ty = field.enumeration.as_ref().map(|it| &*it.name.word);
        code.doc(format!("{}.", quoted(&field.axis.name)));
        code.line(format!("pub {}: {},", field.name, ty.unwrap_or("bool")));
    }
    code.close();
    for field in &key.fields {
        let Some(ty) = &field.enumeration else {
            continue;
        };
        code.item(format!("The values of {}.", quoted(&field.axis.name)));
        code.line(DERIVES);
        code.open(format!("pub enum {}", ty.name));
        for (at, variant) in ty.variants.iter().enumerate() {
            code.doc(format!("{}.", quoted(&field.axis.spell(at))));
            code.line(format!("{variant},"));
        }
        code.close();
    }
    key_methods(key, family, code);
    let first = key.fields.iter().zip(&key.permutations[0].choices);
    let first = first.map(|(it, &at)| format!("{}: {}", it.name, it.value(code, at)));
    let first = struct_literal("Self", first);
    code.blank_line();
    code.open("impl Default for Key");
    code.open("fn default() -> Self");
    code.lines(first);
    code.close();
    code.close();
}

fn key_methods(key: &Key, family: &str, code: &mut Code) {
    let (mut fields, mut step) = (Vec::new(), 1);
    for field in key.fields.iter().rev() {
        let count = field.axis.len();
        let values = commas((0..count).map(|at| field.value(code, at)));
        let digit = match step {
            _ if count == 1 => "0".into(),
            1 => format!("number % {count}"),
            _ => format!("number / {step} % {count}"),
        };
        step *= count;
        fields.insert(0, format!("{}: [{values}][{digit}]", field.name));
    }
    let numbers = commas(key.permutations.iter().map(|it| it.number));
    let decoded = struct_literal("Self", fields);
    let message = literal(&format!("` is skipped in `{family}`"));
    code.blank_line();
    code.open("impl Key");
    code.doc("How many permutations are built.");
    code.constant("COUNT", "usize", key.permutations.len());
    code.item("Each permutation that is built, in the order of `index`.");
    let body =
        format!("const NUMBERS: &[usize] = &[{numbers}];\nNUMBERS.iter().map(|&number| {decoded})");
    code.function("all", &[], "impl Iterator<Item = Self>", body);
    code.item("False for a combination that the manifest skips.");
    let body = "Self::all().any(|it| it == self)";
    code.function("is_built", &["self"], "bool", body);
    code.item("From 0 to `COUNT`, as for an array of pipelines. Panics unless it `is_built`.");
    let panic = format!("panic!(\"`{{:?}}{{}}\", self, {message})");
    let body = format!("Self::all().position(|it| it == self).unwrap_or_else(|| {panic})");
    code.function("index", &["self"], "usize", body);
    code.close();
}
