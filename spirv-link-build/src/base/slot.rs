//! The numbers by which an application addresses resources and constants.

use std::fmt;

use serde::{Deserialize, Serialize};

use super::stored;

/// A descriptor set, and a binding in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Slot {
    /// The descriptor set; wgpu calls it a group.
    pub set: u32,
    /// The number within the set.
    pub binding: u32,
}

impl fmt::Display for Slot {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "set {}, binding {}", self.set, self.binding)
    }
}

/// The number by which the application addresses something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum BindPoint {
    Resource(Slot),
    /// The id of a specialization constant.
    Constant(u32),
}

impl BindPoint {
    pub fn is_kind_of(self, other: Self) -> bool {
        std::mem::discriminant(&self) == std::mem::discriminant(&other)
    }

    /// The binding, or the constant's id.
    pub fn number(self) -> u32 {
        match self {
            Self::Resource(slot) => slot.binding,
            Self::Constant(number) => number,
        }
    }

    /// Another number in the same set.
    pub fn with_number(self, number: u32) -> Self {
        match self {
            Self::Resource(slot) => Self::Resource(Slot {
                binding: number,
                ..slot
            }),
            Self::Constant(_) => Self::Constant(number),
        }
    }
}

impl fmt::Display for BindPoint {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource(slot) => slot.fmt(f),
            Self::Constant(number) => write!(f, "specialization constant id {number}"),
        }
    }
}

/// The name that users see for the sampler that is split from the combined image sampler `image`.
pub(crate) fn sampler_name(image: &str) -> String {
    format!("{image}_sampler")
}

stored! {
    struct Slot { set, binding }
}

/// The ids that overrides get if they state none. These lie above the ids that people choose, and
/// within WGSL's 16 bits.
pub(crate) const GENERATED_IDS: std::ops::Range<u32> = 10_000..65_536;
