//! The features of an axis with many names, such as `MATERIAL_STEEL`.
//!
//! If each permutation defined them all, their number would grow with the square of the axis. So a
//! compilation gets only those that its files mention.

use std::borrow::Cow;

use super::request::Define;
use crate::base::{Map, is_word};

/// The features that one compilation has been found to need, each with its axis.
#[derive(Clone, Default)]
pub(crate) struct NeededFeatures(Map<String, Define>);

impl NeededFeatures {
    /// Adds the features that a text may mention, or all if `text` gives none. Returns whether one is new.
    pub fn add(&mut self, defines: &[(String, Define)], text: impl Fn() -> Option<String>) -> bool {
        let before = self.0.len();
        for (axis, value) in defines {
            let Define::LongAxis { chosen, features } = value else {
                continue;
            };
            let (text, all) = (text(), &features.positions);
            let found = match &text {
                Some(text) => text
                    .split(|it| !is_word(it))
                    .filter_map(|word| all.get_key_value(word))
                    .collect(),
                None => Vec::from_iter(all),
            };
            for (name, &position) in found {
                self.0.insert(
                    name.clone(),
                    Define::Choice {
                        axis: axis.clone(),
                        position,
                        is_chosen: position == *chosen,
                    },
                );
            }
        }
        self.0.len() > before
    }

    pub fn axes(&self) -> impl Iterator<Item = &str> {
        self.0.values().filter_map(|it| match it {
            Define::Choice { axis, .. } => Some(&**axis),
            _ => None,
        })
    }

    /// Returns `defines` as a compiler takes them: with these features, and with a number for each such axis.
    pub fn expand<'a>(&self, defines: &'a [(String, Define)]) -> Cow<'a, [(String, Define)]> {
        if !defines
            .iter()
            .any(|it| matches!(it.1, Define::LongAxis { .. }))
        {
            return defines.into();
        }
        let plain = defines.iter().map(|(name, value)| match value {
            Define::LongAxis { .. } => (name.clone(), Define::Text(value.to_string())),
            _ => (name.clone(), value.clone()),
        });
        Vec::from_iter(Map::from_iter(plain.chain(self.0.clone()))).into()
    }
}
