//! The shape of every instruction, indexed once from `rspirv::grammar`.

mod parameters;
mod walk;

use std::sync::{LazyLock, Mutex, PoisonError};

pub(crate) use parameters::parameters;
use rspirv::grammar::{ExtendedInstruction, INSTRUCTION_TABLE, ext_inst_table};
pub(crate) use rspirv::grammar::{LogicalOperand, OperandKind, OperandQuantifier};
use spirv::Op;
pub(crate) use walk::{Context, is_id, walk};

use super::string::string_words;

/// Where in a module an instruction may stand.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Type,
    /// Constants and specialization constants.
    Constant,
    /// Other declarations that stand outside functions.
    Declaration,
    /// Variables, undefined values and extended instructions: global or local.
    Either,
    /// Names and decorations of one id.
    Attachment,
    /// Carries on the instruction before it.
    Continuation,
    /// Only inside a function.
    Code,
    /// Module structure, which the reader treats opcode by opcode.
    Structure,
}

#[derive(Debug)]
pub(crate) struct OpInfo {
    pub op: Op,
    /// Without the `Op` prefix.
    pub name: &'static str,
    pub operands: &'static [LogicalOperand],
    pub capabilities: &'static [spirv::Capability],
    pub class: Class,
    /// Which word holds the result id: 0 for none, 2 after a result type.
    pub result: usize,
    /// How many operands at the start are required single ids.
    pub leading_ids: usize,
    /// Whether the operands after those are all optional.
    pub rest_optional: bool,
    /// Whether the operands after those are just a list of ids.
    pub rest_ids: bool,
}

impl OpInfo {
    /// Whether all `words` after the first `ids` operands are surely literals, of a right number.
    /// This spares the commonest instructions a [`walk`], which decides the rest.
    #[inline(always)]
    pub fn ends_in_literals(&self, words: &[u32], ids: usize) -> bool {
        let string_from = |start| matches!(string_words(words, start), Some(count) if start + count == words.len());
        let decoration_at =
            |at| at < words.len() && core_parameter_count(words[at]) == words.len() - at - 1;
        match self.op {
            _ if ids + 1 == words.len() => self.rest_optional,
            Op::Name => string_from(2),
            Op::MemberName => string_from(3),
            Op::Decorate => decoration_at(2),
            Op::MemberDecorate => decoration_at(3),
            Op::Constant | Op::CompositeExtract | Op::CompositeInsert | Op::VectorShuffle => true,
            Op::TypeVector | Op::TypeMatrix => words.len() == 4,
            _ => false,
        }
    }
}

/// How many literals follow one of the decorations that shaders are full of.
#[inline(always)]
fn core_parameter_count(decoration: u32) -> usize {
    match decoration {
        // RelaxedPrecision, Block, BufferBlock, RowMajor, ColMajor, Flat, NonWritable
        0 | 2..=5 | 14 | 24 => 0,
        // ArrayStride, MatrixStride, BuiltIn, Location, Binding, DescriptorSet, Offset
        6 | 7 | 11 | 30 | 33..=35 => 1,
        _ => usize::MAX,
    }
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
        let rest = &operands[leading_ids..];
        OpInfo {
            op: entry.opcode,
            name: entry.opname,
            operands,
            capabilities: entry.capabilities,
            class: classify(entry.opcode, entry.opname),
            result,
            leading_ids,
            rest_optional: rest
                .iter()
                .all(|o| !matches!(o.quantifier, OperandQuantifier::One)),
            rest_ids: matches!(
                rest,
                [LogicalOperand {
                    kind: OperandKind::IdRef,
                    quantifier: OperandQuantifier::ZeroOrMore
                }]
            ),
        }
    });
    infos.collect()
});

static BY_OPCODE: LazyLock<Vec<Option<&'static OpInfo>>> = LazyLock::new(|| {
    let highest = INFOS.iter().map(|info| info.op as usize).max();
    let mut table = vec![None; highest.unwrap_or(0) + 1];
    for info in INFOS.iter().rev() {
        table[info.op as usize] = Some(info);
    }
    table
});

/// Every known instruction, by opcode.
pub(crate) fn by_opcode() -> &'static [Option<&'static OpInfo>] {
    &BY_OPCODE
}

pub(crate) fn lookup(opcode: u32) -> Option<&'static OpInfo> {
    *by_opcode().get(opcode as usize)?
}

pub(crate) fn info(op: Op) -> &'static OpInfo {
    match by_opcode()[op as usize] {
        Some(info) => info,
        None => unreachable!("`spirv` and `rspirv` share one grammar"),
    }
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
        // By name, since rspirv's own predicates miss vendor opcodes.
        _ => match name.as_bytes() {
            [b'T', b'y', b'p', b'e', ..] => Class::Type,
            [b'C', b'o', b'n', b's', b't', b'a', ..] | [b'S', b'p', b'e', b'c', b'C', ..] => {
                Class::Constant
            }
            _ => Class::Code,
        },
    }
}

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

type ExtIndex = &'static [Option<&'static ExtendedInstruction<'static>>];

/// An extended instruction set.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExtSet {
    /// By instruction number; empty for an unknown set.
    pub instructions: ExtIndex,
    /// Such a set has only ids for operands, known or not.
    pub non_semantic: bool,
}

impl ExtSet {
    pub fn named(name: &str) -> Self {
        static INDEXED: Mutex<Vec<(String, ExtIndex)>> = Mutex::new(Vec::new());
        let non_semantic = name.starts_with("NonSemantic.");
        let Some(table) = ext_inst_table(name) else {
            return Self {
                instructions: &[],
                non_semantic,
            };
        };
        let mut indexed = INDEXED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&(_, instructions)) = indexed.iter().find(|(known, _)| known == name) {
            return Self {
                instructions,
                non_semantic,
            };
        }
        let mut index = Vec::new();
        for instruction in table.iter() {
            let number = u32::from(instruction.opcode) as usize;
            index.resize(index.len().max(number + 1), None);
            index[number] = Some(instruction);
        }
        let instructions = &*index.leak();
        indexed.push((name.to_owned(), instructions));
        Self {
            instructions,
            non_semantic,
        }
    }

    pub fn instruction(self, number: u32) -> Option<&'static ExtendedInstruction<'static>> {
        *self.instructions.get(number as usize)?
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_short_cut_for_decorations_agrees_with_the_grammar() {
        for decoration in (0..64).filter(|&word| core_parameter_count(word) != usize::MAX) {
            let operands = parameters(OperandKind::Decoration, decoration).unwrap();
            assert_eq!(operands.len(), core_parameter_count(decoration));
            assert!(operands.iter().all(|operand| !is_id(operand.kind)));
        }
    }
}
