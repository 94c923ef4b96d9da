//! `permutations` and `skip`: axes, of which each combination is a variant.

use std::sync::Arc;

use toml::de::DeValue;

use super::parse::{check_define, define};
use super::value::{Parsed, Value};
use super::{At, Defines, LinkTable};
use crate::base::Set;
use crate::compile::{Define, Features};
use crate::emit::{Axis, AxisValues, Permutations};

/// Skipped ones count too.
const MOST_COMBINATIONS: usize = 4096;

/// An axis with more names than this is a [`Define::LongAxis`].
const MOST_NAMES_DEFINED: usize = 32;

/// Reads the two keys of `whole`, and makes the table's variants.
pub(super) fn read(whole: Value, table: &mut LinkTable) -> Parsed<()> {
    let find = |key| Ok(whole.entries()?.find(|it| it.key == key));
    let (declared, skip) = (find("permutations")?, find("skip")?);
    let Some(declared) = declared else {
        return skip.map_or(
            Ok(()),
            |it| Err(it.key_fault("`skip` needs `permutations`")),
        );
    };
    if !table.variants.is_empty() || table.flags.create_library {
        let fault = declared
            .key_fault("a table with `permutations` can have no `variants`, and is no library");
        return Err(fault.note("a module that is imported gets its importer's defines"));
    }
    let entries = declared.entries_in_order()?;
    if entries.is_empty() {
        return Err(declared.fault("`permutations` has no axis"));
    }
    let (mut axes, mut count) = (Vec::new(), 1_usize);
    for &entry in &entries {
        count = count.saturating_mul(entry.list(Ok)?.len());
        if count > MOST_COMBINATIONS {
            return Err(entry.key_fault(format!(
                "`{}` has over {MOST_COMBINATIONS} permutations",
                whole.key
            )));
        }
        axes.push(axis(entry)?);
    }
    let mut permutations = Permutations {
        axes,
        members: Vec::new(),
    };
    check_names(&permutations.axes, &entries, table)?;

    let rules = skip
        .map(|it| it.list(|rule| read_rule(rule, &permutations.axes)))
        .transpose()?;
    let long_axes = Vec::from_iter(permutations.axes.iter().map(|axis| match &axis.values {
        AxisValues::Names(names) if names.len() > MOST_NAMES_DEFINED => Some(Arc::new(
            Features::new(names.iter().map(|it| feature_name(axis, it))),
        )),
        _ => None,
    }));
    for number in 0..count {
        let choices = permutations.choices(number);
        if rules
            .iter()
            .flatten()
            .any(|rule| rule.iter().all(|&(axis, value)| choices[axis] == value))
        {
            continue;
        }
        let chosen = || permutations.axes.iter().zip(choices.iter().copied());
        let variant = Vec::from_iter(chosen().map(|(axis, at)| label(axis, at))).join("_");
        let each = chosen()
            .zip(&long_axes)
            .flat_map(|((axis, chosen), features)| match features.clone() {
                Some(features) => {
                    Defines::from([(axis.name.clone(), Define::LongAxis { chosen, features })])
                }
                None => defines(axis, chosen),
            });
        let value = each.collect();
        permutations
            .members
            .push((number, format!("{}_{variant}", whole.key)));
        table.variants.insert(
            variant,
            At {
                value,
                offset: declared.key_offset,
            },
        );
    }
    if permutations.members.is_empty() {
        return Err(skip
            .unwrap_or(declared)
            .fault("`skip` leaves no permutation"));
    }
    table.permutations = Some(permutations);
    Ok(())
}

fn axis(entry: Value) -> Parsed<Axis> {
    check_define(entry.key, &Define::Bool(true)).map_err(|it| it.at(entry.key_location()))?;
    let items = entry.list(Ok)?;
    let values = match items.first().map(|it| it.get()) {
        Some(DeValue::Boolean(_)) => AxisValues::Switch(entry.list(Value::boolean)?),
        Some(DeValue::String(_)) => AxisValues::Names(entry.list(name)?),
        Some(_) => AxisValues::Numbers(entry.list(number)?),
        None => return Err(entry.fault(format!("`{}` has no values", entry.key))),
    };
    let axis = Axis {
        name: entry.key.into(),
        values,
    };
    let mut seen = Set::new();
    match (0..items.len()).find(|&at| !seen.insert(axis.spell(at).to_uppercase())) {
        Some(at) => Err(items[at].fault(format!("`{}` has this value twice", entry.key))),
        None => Ok(axis),
    }
}

fn name(item: Value) -> Parsed<String> {
    let text = item.text()?;
    match !text.is_empty()
        && text
            .chars()
            .all(|it| it.is_ascii_alphanumeric() || it == '_')
    {
        true => Ok(text.into()),
        false => Err(item.expected("names of ASCII letters, digits and `_`")),
    }
}

fn number(item: Value) -> Parsed<String> {
    match item.get() {
        DeValue::Integer(_) | DeValue::Float(_) => Ok(define(item)?.to_string()),
        _ => Err(item.expected("only numbers, only names, or only true and false")),
    }
}

/// A part of an output's name. A name with `_` would make two of those alike.
fn label(axis: &Axis, at: usize) -> String {
    match &axis.values {
        AxisValues::Switch(values) => u8::from(values[at]).to_string(),
        _ => axis.spell(at).replace('_', "-"),
    }
}

/// What an axis sets with its value `at`.
pub(crate) fn defines(axis: &Axis, at: usize) -> Defines {
    let own = |value| Defines::from_iter([(axis.name.clone(), value)]);
    match &axis.values {
        AxisValues::Switch(values) => own(Define::Bool(values[at])),
        AxisValues::Numbers(values) if values[at] == "0" && is_switch(values) => own(Define::Zero),
        AxisValues::Numbers(values) => own(Define::Text(values[at].clone())),
        AxisValues::Names(names) => {
            let feature = |(index, name): (usize, &String)| {
                (
                    feature_name(axis, name),
                    Define::Choice {
                        axis: axis.name.clone(),
                        position: index,
                        is_chosen: index == at,
                    },
                )
            };
            names
                .iter()
                .enumerate()
                .map(feature)
                .chain(own(Define::Text(at.to_string())))
                .collect()
        }
    }
}

fn feature_name(axis: &Axis, name: &str) -> String {
    format!("{}_{}", axis.name, name.to_uppercase())
}

fn is_switch(numbers: &[String]) -> bool {
    numbers == ["0", "1"] || numbers == ["1", "0"]
}

/// Refuses a define that two axes, or an axis and the table, would set.
fn check_names(axes: &[Axis], entries: &[Value], table: &LinkTable) -> Parsed<()> {
    let mut taken = table.settings.defines.clone();
    for (axis, entry) in axes.iter().zip(entries) {
        for (name, value) in defines(axis, 0) {
            if taken.insert(name.clone(), value).is_some() {
                return Err(entry.key_fault(format!("this table sets `{name}` twice")));
            }
        }
    }
    Ok(())
}

/// The positions of the axes that one entry of `skip` names, each with that of its value.
fn read_rule(rule: Value, axes: &[Axis]) -> Parsed<Vec<(usize, usize)>> {
    let condition = |entry: Value| {
        let names = Vec::from_iter(axes.iter().map(|it| &*it.name));
        let position = names.iter().position(|&it| it == entry.key);
        let position = position.ok_or_else(|| entry.unknown("`skip`", &names))?;
        let (axis, wanted) = (&axes[position], define(entry)?.to_string());
        let value = (0..axis.len()).find(|&at| axis.spell(at) == wanted);
        Ok((
            position,
            value
                .ok_or_else(|| entry.fault(format!("`{wanted}` is no value of `{}`", axis.name)))?,
        ))
    };
    rule.entries()?.map(condition).collect()
}
