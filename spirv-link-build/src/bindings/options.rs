//! How collisions are settled, and what that did.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use crate::error::{Diagnostic, Error, ErrorKind};
use crate::module::Id;
use crate::reflect::Slot;

/// What to do when two resources, or two specialization constants, meet on one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnCollision {
    /// The earlier input keeps its slot; the later takes the lowest free binding of its set.
    #[default]
    NextFree,
    /// Number as `spirv-opt --resolve-binding-conflicts` does.
    Shift,
    /// Fail, and name both.
    Error,
}

impl FromStr for OnCollision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "next-free" => Ok(Self::NextFree),
            "shift" => Ok(Self::Shift),
            "error" => Ok(Self::Error),
            _ => Err(Diagnostic::new(
                ErrorKind::Config,
                format!("unknown collision policy `{name}`"),
            )
            .note("the policies are `next-free`, `shift` and `error`")
            .suggest(name, ["next-free", "shift", "error"])
            .into()),
        }
    }
}

/// The number by which the application addresses something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) enum Place {
    Resource(Slot),
    /// The id of a specialization constant.
    Constant(u32),
}

impl Place {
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

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Resource(slot) => slot.fmt(f),
            Self::Constant(number) => write!(f, "specialization constant id {number}"),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BindingOptions {
    /// By the name of a resource or a specialization constant.
    pub pins: BTreeMap<String, Place>,
    pub stage_check: StageCheck,
}

/// What to do if a stage reads what the one before it does not write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum StageCheck {
    /// The entry points need not form a pipeline.
    #[default]
    Off,
    /// The pipeline may have a stage that is in another module.
    Warn,
    Refuse,
}

/// A variable or specialization constant that is not where it was declared.
#[derive(Clone, Debug)]
pub(crate) struct Move {
    pub id: Id,
    pub declared: Place,
    pub reason: String,
}
