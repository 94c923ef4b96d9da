//! Ids, and handles to the instructions and functions of a module.

use spirv::Op;

/// The name of a type, value, function or block within one [`Module`](super::Module).
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Id(pub(crate) u32);

impl Id {
    /// Stands for "no id"; it is never defined.
    pub(crate) const NONE: Self = Self(0);

    #[inline(always)]
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// A handle to one instruction. It covers the instruction's `…Continued` parts too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Inst {
    pub op: Op,
    /// The result id, or [`Id::NONE`].
    pub id: Id,
    pub start: u32,
    pub end: u32,
}

impl Inst {
    /// What an undefined id resolves to, so that a query about one finds nothing.
    pub const NONE: Self = Self {
        op: Op::Nop,
        id: Id::NONE,
        start: 0,
        end: 0,
    };

    #[inline(always)]
    pub fn is_variable(self) -> bool {
        matches!(self.op, Op::Variable | Op::UntypedVariableKHR)
    }

    #[inline(always)]
    pub fn is_name(self) -> bool {
        matches!(self.op, Op::Name | Op::MemberName)
    }

    /// Whether it is a specialization constant that is not computed from others.
    pub fn is_specializable(self) -> bool {
        matches!(
            self.op,
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse
        )
    }

    pub fn is_merge(self) -> bool {
        matches!(self.op, Op::SelectionMerge | Op::LoopMerge)
    }

    #[inline(always)]
    pub fn is_extended(self) -> bool {
        matches!(self.op, Op::ExtInst | Op::ExtInstWithForwardRefsKHR)
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Function {
    pub def: Inst,
    /// Parameters, then blocks; no `OpFunctionEnd`.
    pub body: Vec<Inst>,
}

impl Function {
    pub fn is_declaration(&self) -> bool {
        !self.body.iter().any(|inst| inst.op == Op::Label)
    }

    pub fn parameters(&self) -> impl Iterator<Item = Inst> {
        let head = self.body.iter().take_while(|inst| inst.op != Op::Label);
        head.filter(|inst| inst.op == Op::FunctionParameter)
            .copied()
    }

    /// The position after the first label and the local variables, where code may be inserted.
    pub fn code_start(&self) -> usize {
        let last_variable = self.body.iter().rposition(|inst| inst.is_variable());
        let label = || self.body.iter().position(|inst| inst.op == Op::Label);
        last_variable
            .or_else(label)
            .map_or(self.body.len(), |at| at + 1)
    }
}
