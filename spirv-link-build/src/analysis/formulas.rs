//! Reads how a size is computed from specialization constants.

use spirv::{Decoration, Op};

use super::WorkgroupSize;
use crate::base::NumberKind::{Boolean, Signed, Unsigned};
use crate::base::{Formula, Map, NumberKind};
use crate::module::{Id, Module, View};

/// The most operands in one formula. Constants that repeat each other could have millions.
const MOST_TERMS: usize = 1000;

impl Module {
    /// Returns `None` if `id` is computed in a way that no [`Formula`] can say.
    pub(crate) fn formula(&self, id: Id) -> Option<Formula> {
        self.formula_within(id, &mut { MOST_TERMS })
    }

    /// The size of each entry function that has constants for it, with their ids.
    pub(crate) fn constant_workgroup_sizes(&self) -> Vec<(Id, [Id; 3])> {
        let for_all = self
            .workgroup_constants()
            .find_map(|it| self.workgroup_size(it));
        let entries = self
            .entry_points
            .iter()
            .filter(|it| it.stage.has_workgroups());
        let mut sizes = match for_all {
            Some(size) => Vec::from_iter(entries.map(|it| (it.function, size))),
            None => self.workgroup_modes().collect(),
        };
        sizes.dedup();
        let sizes = sizes.into_iter().filter_map(|(function, size)| match size {
            WorkgroupSize::Constants(ids) => Some((function, ids)),
            WorkgroupSize::Literals(_) => None,
        });
        sizes.collect()
    }

    /// The same as formulas, including the sizes that lowering for wgpu has taken out of the module.
    pub(crate) fn workgroup_formulas(&self) -> Map<Id, Vec<Formula>> {
        let sizes = self.constant_workgroup_sizes().into_iter();
        let formulas = sizes.filter_map(|(function, ids)| {
            Some((
                function,
                ids.iter()
                    .map(|&id| self.formula(id))
                    .collect::<Option<_>>()?,
            ))
        });
        formulas
            .chain(self.declared.open.workgroup_sizes.clone())
            .collect()
    }

    fn formula_within(&self, id: Id, budget: &mut usize) -> Option<Formula> {
        *budget = budget.checked_sub(1)?;
        let (def, ty) = (self.def(id), self.type_of(id));
        let kind = match self.is_signed(ty) {
            Some(is_signed) if self.width(ty) == 32 => {
                if is_signed {
                    Signed
                } else {
                    Unsigned
                }
            }
            None if self.def(ty).op == Op::TypeBool => Boolean,
            _ => return None,
        };
        if let Some(bits) = self.constant_bits(id) {
            let number = Formula::Number(bits as u32);
            return Some(match self.decoration_value(id, Decoration::SpecId) {
                Some(id) => Formula::Constant {
                    id,
                    kind,
                    default: number.into(),
                },
                None => number,
            });
        }
        let View::SpecConstantOp {
            op: Some(op),
            operands: words,
        } = self.view(def)
        else {
            return None;
        };
        if let (Op::CompositeExtract, &[whole, index]) = (op, words) {
            let View::ConstantComposite { mut parts } = self.view_of(Id(whole)) else {
                return None;
            };
            return self.formula_within(parts.nth(index as usize)?, budget);
        }
        let extreme = self.extreme(op, words);
        let operands = self.operands(def).skip(extreme.is_some().into());
        let operands = operands.map(|it| self.formula_within(it, budget));
        let operands = operands.collect::<Option<Vec<_>>>()?;
        let (operator, kind) = match op {
            Op::Select => extreme.unwrap_or(("?", kind)),
            _ => operator_of(op)?,
        };
        Some(match (operator, &operands[..]) {
            // This only changes the signedness.
            ("+", [only, Formula::Number(0)]) => only.clone(),
            ("?", [is_set, Formula::Constant { id, kind, .. }, unset])
                if tests_if_set(is_set, *id) =>
            {
                Formula::Constant {
                    id: *id,
                    kind: *kind,
                    default: unset.clone().into(),
                }
            }
            _ => Formula::Operation {
                operator: operator.into(),
                kind,
                operands,
            },
        })
    }

    /// Recognises `min` or `max` in a choice between the two operands of a comparison. As a choice,
    /// each of them would be spelt twice.
    fn extreme(&self, op: Op, operands: &[u32]) -> Option<(&'static str, NumberKind)> {
        let (condition, choices) = operands.split_first().filter(|_| op == Op::Select)?;
        match self.view_of(Id(*condition)) {
            View::SpecConstantOp {
                op: Some(op),
                operands,
            } if operands == choices => match operator_of(op)? {
                ("<", kind) => Some(("min", kind)),
                (">", kind) => Some(("max", kind)),
                _ => None,
            },
            _ => None,
        }
    }
}

/// Two constants of one id and two defaults are equal only if that id is set.
fn tests_if_set(condition: &Formula, id: u32) -> bool {
    matches!(condition, Formula::Operation { operator, operands, .. }
        if operator == "==" && operands.iter().all(|it| it.id() == Some(id)))
}

/// Each instruction that can compute a constant, with its operator and the kind of its operands.
pub(crate) const OPERATORS: [(Op, &str, NumberKind); 30] = [
    (Op::IAdd, "+", Unsigned),
    (Op::ISub, "-", Unsigned),
    (Op::IMul, "*", Unsigned),
    (Op::UDiv, "/", Unsigned),
    (Op::SDiv, "/", Signed),
    (Op::UMod, "%", Unsigned),
    (Op::SRem, "%", Signed),
    // GLSL leaves the remainder of negative numbers undefined, and a size has none.
    (Op::SMod, "%", Signed),
    (Op::ShiftLeftLogical, "<<", Unsigned),
    (Op::ShiftRightLogical, ">>", Unsigned),
    (Op::ShiftRightArithmetic, ">>", Signed),
    (Op::BitwiseAnd, "&", Unsigned),
    (Op::BitwiseOr, "|", Unsigned),
    (Op::BitwiseXor, "^", Unsigned),
    (Op::Not, "~", Unsigned),
    (Op::IEqual, "==", Unsigned),
    (Op::INotEqual, "!=", Unsigned),
    (Op::ULessThan, "<", Unsigned),
    (Op::ULessThanEqual, "<=", Unsigned),
    (Op::UGreaterThan, ">", Unsigned),
    (Op::UGreaterThanEqual, ">=", Unsigned),
    (Op::SLessThan, "<", Signed),
    (Op::SLessThanEqual, "<=", Signed),
    (Op::SGreaterThan, ">", Signed),
    (Op::SGreaterThanEqual, ">=", Signed),
    (Op::LogicalAnd, "&", Boolean),
    (Op::LogicalOr, "|", Boolean),
    (Op::LogicalEqual, "==", Boolean),
    (Op::LogicalNotEqual, "!=", Boolean),
    (Op::LogicalNot, "!", Boolean),
];

fn operator_of(op: Op) -> Option<(&'static str, NumberKind)> {
    OPERATORS
        .iter()
        .find(|it| it.0 == op)
        .map(|it| (it.1, it.2))
}
