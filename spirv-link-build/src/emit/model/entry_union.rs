//! Gives all permutations of a table one list of entry points, so that an index means the same in each.

use crate::base::Map;
use crate::emit::options::LinkedOutput;
use crate::reflect::{CodegenInfo, EntryPoint, Reflection};

/// A permutation's description, in which an empty entry point stands for each that it lacks.
pub struct WithAllEntryPoints {
    reflection: Reflection,
    codegen_info: CodegenInfo,
    absent: Vec<usize>,
}

impl WithAllEntryPoints {
    /// Has `None` for each output whose list is that of its whole table already.
    pub fn of(outputs: &[LinkedOutput]) -> Vec<Option<Self>> {
        let mut unions = Map::<&str, Vec<&EntryPoint>>::new();
        for (output, (table, _)) in outputs.iter().filter_map(|it| Some((it, it.family?))) {
            let union = unions.entry(table).or_default();
            for entry in &output.reflection.entry_points {
                if !union.iter().any(|it| is_same(it, entry)) {
                    union.push(entry);
                }
            }
        }
        let each = outputs.iter();
        Vec::from_iter(each.map(|it| Self::new(it, &unions[it.family?.0])))
    }

    fn new(output: &LinkedOutput, union: &[&EntryPoint]) -> Option<Self> {
        let own = &output.reflection.entry_points;
        let find = |entry: &&EntryPoint| own.iter().position(|it| is_same(it, entry));
        let positions = Vec::from_iter(union.iter().map(find));
        if positions.iter().zip(0..).all(|(&own, at)| own == Some(at)) {
            return None;
        }
        let (mut reflection, mut info) = (output.reflection.clone(), output.codegen_info.clone());
        let entries = positions.iter().zip(union).map(|(at, entry)| match at {
            Some(at) => own[*at].clone(),
            None => EntryPoint::new(entry.name.clone(), entry.stage),
        });
        reflection.entry_points = entries.collect();
        let bindings = reflection.bindings.iter_mut().map(|it| &mut it.used_by);
        for users in bindings.chain(
            reflection
                .push_constants
                .iter_mut()
                .map(|it| &mut it.used_by),
        ) {
            let is_user = |at: &usize| positions[*at].is_some_and(|own| users.contains(&own));
            *users = (0..union.len()).filter(is_user).collect();
        }
        info.attributes = rearranged(&info.attributes, &positions);
        info.size_formulas = rearranged(&info.size_formulas, &positions);
        Some(Self {
            reflection,
            codegen_info: info,
            absent: (0..union.len())
                .filter(|&at| positions[at].is_none())
                .collect(),
        })
    }

    pub fn in_place_of<'a>(&'a self, output: LinkedOutput<'a>) -> LinkedOutput<'a> {
        LinkedOutput {
            reflection: &self.reflection,
            codegen_info: &self.codegen_info,
            absent_entries: &self.absent,
            ..output
        }
    }
}

fn is_same(one: &EntryPoint, other: &EntryPoint) -> bool {
    (&one.name, one.stage) == (&other.name, other.stage)
}

fn rearranged<T: Clone + Default>(items: &[T], positions: &[Option<usize>]) -> Vec<T> {
    let item = |at: &Option<usize>| at.map_or_else(T::default, |at| items[at].clone());
    positions.iter().map(item).collect()
}
