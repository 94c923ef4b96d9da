//! Describes the permutations that a `[link]` table of the manifest asks for.

#[derive(Debug)]
pub(crate) struct Permutations {
    pub axes: Vec<Axis>,
    /// Each permutation that is built has its number among all combinations, and its output's name.
    pub members: Vec<(usize, String)>,
}

/// An axis is a define that takes each of its values in turn.
#[derive(Debug)]
pub(crate) struct Axis {
    pub name: String,
    pub values: AxisValues,
}

#[derive(Debug)]
pub(crate) enum AxisValues {
    Switch(Vec<bool>),
    Names(Vec<String>),
    /// The numbers are spelled as in source code.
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
    /// Returns the position of each axis's value in a combination. The last axis changes fastest.
    pub(crate) fn choices(&self, mut number: usize) -> Vec<usize> {
        let mut choices = vec![0; self.axes.len()];
        for (choice, axis) in choices.iter_mut().zip(&self.axes).rev() {
            (*choice, number) = (number % axis.len(), number / axis.len());
        }
        choices
    }
}
