//! A workgroup size or an array length that depends on specialization constants.

use super::stored;

/// An expression over 32-bit integers and Booleans.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Formula {
    Number(u32),
    /// The specialization constant with this id. Unless it is set, it has the value of `default`.
    Constant {
        id: u32,
        kind: NumberKind,
        default: Box<Formula>,
    },
    /// `min`, `max` or an operator as C spells it, with its operands, which it takes to be of `kind`.
    /// The operator `?` has a condition before those.
    Operation {
        operator: String,
        kind: NumberKind,
        operands: Vec<Formula>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum NumberKind {
    Unsigned,
    Signed,
    Boolean,
}

impl Formula {
    /// The id of the constant, if that is all that it is.
    pub fn id(&self) -> Option<u32> {
        match *self {
            Self::Constant { id, .. } => Some(id),
            _ => None,
        }
    }
}

stored! {
    enum Formula {
        0 => Number(value),
        1 => Constant { id, kind, default },
        2 => Operation { operator, kind, operands },
    }
    enum NumberKind { 0 => Unsigned, 1 => Signed, 2 => Boolean }
}
