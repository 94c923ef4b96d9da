//! The values of constants when no specialization constant is set.

use spirv::Op;

use crate::base::Map;
use crate::module::{Id, Inst, Module, View};

impl Module {
    /// The bits of a scalar constant, or the default of a specialization constant.
    pub(crate) fn constant_bits(&self, id: Id) -> Option<u64> {
        let def = self.def(id);
        match (def.op, self.view(def)) {
            (_, View::Constant { literal: &[low] }) => Some(low.into()),
            (
                _,
                View::Constant {
                    literal: &[low, high, ..],
                },
            ) => Some(u64::from(high) << 32 | u64::from(low)),
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => Some(1),
            (Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull, _) => Some(0),
            _ => None,
        }
    }
}

/// Evaluates integer and Boolean constants, which is all that lengths and workgroup sizes need.
pub(crate) struct Defaults<'a> {
    module: &'a Module,
    /// The value of each `OpSpecConstantOp` that could be evaluated.
    computed: Map<Id, u64>,
}

impl<'a> Defaults<'a> {
    pub fn new(module: &'a Module) -> Self {
        let mut defaults = Self {
            module,
            computed: Map::new(),
        };
        for &inst in &module.globals {
            if matches!(inst.op, Op::SpecConstantOp)
                && let Some(bits) = defaults.compute(inst)
            {
                defaults.computed.insert(inst.id, bits);
            }
        }
        defaults
    }

    /// The bits of a scalar, without any above its width.
    pub fn bits(&self, id: Id) -> Option<u64> {
        let computed = || self.computed.get(&id).copied();
        Some(self.module.constant_bits(id).or_else(computed)? & u64::MAX >> self.spare_bits(id))
    }

    pub fn signed(&self, id: Id) -> Option<i64> {
        let spare = self.spare_bits(id);
        Some(((self.bits(id)? << spare) as i64) >> spare)
    }

    fn spare_bits(&self, id: Id) -> u32 {
        match self.module.width(self.module.type_of(id)) {
            0 => 0,
            width => 64 - width.min(64),
        }
    }

    fn compute(&self, inst: Inst) -> Option<u64> {
        let module = self.module;
        let View::SpecConstantOp {
            op: Some(op),
            operands: [_, indices @ ..],
        } = module.view(inst)
        else {
            return None;
        };
        let [first, second, third] = module.operands(inst).leading();
        if op == Op::CompositeExtract {
            let part = |whole, &index| match module.view_of(whole) {
                View::ConstantComposite { mut parts } => parts.nth(index as usize),
                _ => None,
            };
            return self.bits(indices.iter().try_fold(first, part)?);
        }
        let (a, x) = (self.bits(first)?, self.signed(first)?);
        match op {
            Op::UConvert => return Some(a),
            Op::SConvert => return Some(x as u64),
            Op::SNegate => return Some(a.wrapping_neg()),
            Op::Not => return Some(!a),
            Op::LogicalNot => return Some(a ^ 1),
            Op::Select => return self.bits(if a == 0 { third } else { second }),
            _ => {}
        }
        let (b, y) = (self.bits(second)?, self.signed(second)?);
        Some(match op {
            Op::IAdd => a.wrapping_add(b),
            Op::ISub => a.wrapping_sub(b),
            Op::IMul => a.wrapping_mul(b),
            Op::UDiv => a.checked_div(b)?,
            Op::UMod => a.checked_rem(b)?,
            Op::SDiv => x.checked_div(y)? as u64,
            Op::SRem => x.checked_rem(y)? as u64,
            Op::SMod => x.checked_rem(y)?.checked_add(y)?.checked_rem(y)? as u64,
            Op::ShiftLeftLogical => a.checked_shl(b.try_into().ok()?)?,
            Op::ShiftRightLogical => a.checked_shr(b.try_into().ok()?)?,
            Op::ShiftRightArithmetic => x.checked_shr(b.try_into().ok()?)? as u64,
            Op::BitwiseAnd | Op::LogicalAnd => a & b,
            Op::BitwiseOr | Op::LogicalOr => a | b,
            Op::BitwiseXor => a ^ b,
            Op::IEqual | Op::LogicalEqual => (a == b).into(),
            Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
            Op::ULessThan => (a < b).into(),
            Op::ULessThanEqual => (a <= b).into(),
            Op::UGreaterThan => (a > b).into(),
            Op::UGreaterThanEqual => (a >= b).into(),
            Op::SLessThan => (x < y).into(),
            Op::SLessThanEqual => (x <= y).into(),
            Op::SGreaterThan => (x > y).into(),
            Op::SGreaterThanEqual => (x >= y).into(),
            _ => return None,
        })
    }
}
