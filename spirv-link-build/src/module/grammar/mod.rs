//! The shape of every instruction, indexed once from `rspirv::grammar`.

mod operands;
mod tail;
mod walk;

use std::sync::{LazyLock, Mutex};

use crate::base::lock;
pub(crate) use operands::{is_id, parameters};
use rspirv::grammar::{ExtendedInstruction, INSTRUCTION_TABLE, ext_inst_table};
pub(crate) use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use spirv::Op;
pub(crate) use tail::Tail;
pub(crate) use walk::{Context, walk};

use super::bytes::grow;

pub(super) const NON_SEMANTIC: &str = "NonSemantic.";

/// Where in a module an instruction may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Type,
    Constant,
    /// Other declarations that stand outside functions.
    Declaration,
    /// Variables, undefined values and extended instructions: global or local.
    Either,
    /// Names and decorations of one id.
    Attachment,
    /// A `…Continued` instruction, which extends the one before it.
    Continuation,
    /// Instructions that stand only inside a function.
    Code,
    /// Module structure, which the reader treats opcode by opcode.
    Structure,
}

#[derive(Debug)]
pub(crate) struct OpInfo {
    pub op: Op,
    /// The name, without its `Op` prefix.
    pub name: &'static str,
    pub operands: &'static [LogicalOperand],
    pub capabilities: &'static [spirv::Capability],
    pub class: Class,
    /// Which word holds the result id: 0 for none, 2 after a result type.
    pub result: usize,
    /// How many operands at the start are required single ids.
    pub leading_ids: usize,
    pub tail: Tail,
}

static INFOS: LazyLock<Vec<OpInfo>> = LazyLock::new(|| {
    let infos = INSTRUCTION_TABLE.iter().map(|entry| {
        let operands = entry.operands;
        let mut leading_ids = 0;
        let mut result = 0;
        while leading_ids < operands.len()
            && matches!(operands[leading_ids].quantifier, OperandQuantifier::One)
            && is_id(operands[leading_ids].kind)
        {
            if matches!(operands[leading_ids].kind, OperandKind::IdResult) {
                result = leading_ids + 1;
            }
            leading_ids += 1;
        }
        let class = classify(entry.opcode, entry.opname);
        // The decoder has more to do for these than to find their ids.
        let is_special =
            matches!(class, Class::Continuation) || matches!(entry.opcode, Op::ExtInstImport);
        OpInfo {
            op: entry.opcode,
            name: entry.opname,
            operands,
            capabilities: entry.capabilities,
            class,
            result,
            leading_ids,
            tail: if is_special {
                Tail::Other
            } else {
                Tail::of(&operands[leading_ids..])
            },
        }
    });
    infos.collect()
});

static BY_OPCODE: LazyLock<&[Option<&OpInfo>]> = LazyLock::new(|| {
    let mut table = Vec::new();
    for info in INFOS.iter() {
        let (at, length) = (info.op as usize, table.len());
        if at >= length {
            grow(&mut table, at + 1 - length, &[None; 256]);
        }
        table[at].get_or_insert(info);
    }
    table.leak()
});

/// Every known instruction, by opcode.
pub(crate) fn by_opcode() -> &'static [Option<&'static OpInfo>] {
    *BY_OPCODE
}

/// A cached [`by_opcode`] table, which spares hot loops the check of a `LazyLock`.
#[derive(Clone, Copy)]
pub(crate) struct Infos(&'static [Option<&'static OpInfo>]);

impl Infos {
    pub fn new() -> Self {
        Self(by_opcode())
    }

    #[inline(always)]
    pub fn of(self, op: Op) -> &'static OpInfo {
        match self.0[op as usize] {
            Some(info) => info,
            None => unreachable!("`spirv` and `rspirv` share one grammar"),
        }
    }
}

pub(crate) fn lookup(opcode: u32) -> Option<&'static OpInfo> {
    *by_opcode().get(opcode as usize)?
}

pub(crate) fn info(op: Op) -> &'static OpInfo {
    Infos::new().of(op)
}

fn classify(op: Op, name: &str) -> Class {
    use Op::*;
    match op {
        SourceContinued
        | TypeStructContinuedINTEL
        | ConstantCompositeContinuedINTEL
        | SpecConstantCompositeContinuedINTEL => Class::Continuation,
        Name | MemberName | Decorate | MemberDecorate | DecorateId | DecorateString
        | MemberDecorateString | MemberDecorateIdEXT => Class::Attachment,
        Variable | UntypedVariableKHR | Undef | ExtInst | ExtInstWithForwardRefsKHR => {
            Class::Either
        }
        AsmTargetINTEL
        | AsmINTEL
        | AliasDomainDeclINTEL
        | AliasScopeDeclINTEL
        | AliasScopeListDeclINTEL => Class::Declaration,
        Nop
        | Capability
        | Extension
        | ExtInstImport
        | MemoryModel
        | SamplerImageAddressingModeNV
        | EntryPoint
        | ExecutionMode
        | ExecutionModeId
        | String
        | Source
        | SourceExtension
        | ModuleProcessed
        | DecorationGroup
        | GroupDecorate
        | GroupMemberDecorate
        | Line
        | NoLine
        | TypeForwardPointer
        | Function
        | FunctionEnd
        | ConditionalExtensionINTEL
        | ConditionalEntryPointINTEL
        | ConditionalCapabilityINTEL
        | GraphARM
        | GraphEntryPointARM
        | GraphConstantARM => Class::Structure,
        // The name decides, since rspirv's own predicates miss vendor opcodes.
        _ => match name.as_bytes() {
            [b'T', b'y', b'p', b'e', ..] => Class::Type,
            [b'C', b'o', b'n', b's', b't', b'a', ..] | [b'S', b'p', b'e', b'c', b'C', ..] => {
                Class::Constant
            }
            _ => Class::Code,
        },
    }
}

#[inline(always)]
pub(crate) fn is_terminator(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        Branch
            | BranchConditional
            | Switch
            | Return
            | ReturnValue
            | Kill
            | Unreachable
            | TerminateInvocation
            | IgnoreIntersectionKHR
            | TerminateRayKHR
            | EmitMeshTasksEXT
    )
}

pub(crate) fn is_atomic(op: Op) -> bool {
    info(op).name.starts_with("Atomic")
}

type ExtIndex = &'static [Option<&'static ExtendedInstruction<'static>>];

#[derive(Clone, Copy, Debug)]
pub(crate) struct ExtSet {
    /// Indexed by instruction number. It is empty for an unknown set.
    pub instructions: ExtIndex,
    /// All operands of a non-semantic set are ids, even if the set is unknown.
    pub non_semantic: bool,
}

impl ExtSet {
    pub fn named(name: &str) -> Self {
        static INDEXED: Mutex<Vec<(String, ExtIndex)>> = Mutex::new(Vec::new());
        let mut indexed = lock(&INDEXED);
        let known = indexed.iter().find(|it| it.0 == name).map(|it| it.1);
        let instructions = known.or_else(|| {
            let mut index = Vec::new();
            for instruction in ext_inst_table(name)?.iter() {
                let number = u32::from(instruction.opcode) as usize;
                index.resize(index.len().max(number + 1), None);
                index[number] = Some(instruction);
            }
            let index = &*index.leak();
            indexed.push((name.to_owned(), index));
            Some(index)
        });
        Self {
            instructions: instructions.unwrap_or_default(),
            non_semantic: name.starts_with(NON_SEMANTIC),
        }
    }

    pub fn instruction(self, number: u32) -> Option<&'static ExtendedInstruction<'static>> {
        *self.instructions.get(number as usize)?
    }
}
