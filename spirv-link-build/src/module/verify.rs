//! The structural rules that later phases rely on, checked as a file is read.
//!
//! This is no validator: it leaves alone what linking neither looks at nor changes.

use spirv::Op;

use super::debug::is_inert_set;
use super::decode::Numbering;
use super::grammar::{self, Class, Infos, OpInfo};
use super::{HEADER_WORDS, Id, Inst, Module};
use crate::base::Set;

/// How deeply types, and composite constants, may nest. SPIR-V itself allows structs 255 deep.
pub(crate) const MAX_NESTING: u32 = 256;

/// Marks, in `depths`, a pointer type that is forward-declared and not yet defined.
const FORWARD: u32 = u32::MAX;

/// Marks a global id in `scopes`. A local id has the position of its function there.
const GLOBAL: u32 = u32::MAX;

pub(super) struct Verifier<'a> {
    module: &'a Module,
    arena: &'a [u32],
    is_id: &'a [bool],
    defs: &'a [Inst],
    infos: Infos,
    numbering: &'a Numbering,
    base: usize,
    /// The first word of the first function.
    code_start: u32,
}

type Fault = Result<(), String>;

impl<'a> Verifier<'a> {
    pub fn new(module: &'a Module, numbering: &'a Numbering, base: usize) -> Self {
        let (arena, is_id, defs) = (&*module.arena, &*module.is_id, &*module.defs);
        Self {
            module,
            arena,
            is_id,
            defs,
            infos: Infos::new(),
            numbering,
            base,
            code_start: u32::MAX,
        }
    }

    pub fn run(&mut self, insts: &[Inst]) -> Fault {
        let mut at = 0;
        while at < insts.len() && !matches!(insts[at].op, Op::Function) {
            at += 1;
        }
        if at < insts.len() {
            self.code_start = insts[at].start;
        }

        let mut tables = vec![0; 2 * (self.numbering.count() + 1)];
        let (depths, scopes) = tables.split_at_mut(self.numbering.count() + 1);
        let (mut memory_models, offset) = (0, self.numbering.offset);
        at = 0;
        while at < insts.len() {
            let inst = insts[at];
            let info = self.infos.of(inst.op);
            at += 1;
            if info.result != 0
                && inst.start < self.code_start
                && !matches!(inst.op, Op::DecorationGroup)
            {
                scopes[(inst.id.0 - offset) as usize] = GLOBAL;
            }
            match (info.class, inst.op) {
                (Class::Attachment, _) => self.attachment(inst)?,
                (_, Op::Function) => self.function(insts, &mut at, scopes)?,
                (_, Op::MemoryModel) => memory_models += 1,
                (Class::Structure, _) => self.structure(inst, depths)?,
                (Class::Code, _) => return self.fault(inst, "stands outside any function"),
                _ => self.global(inst, info, depths)?,
            }
        }
        self.non_semantic_uses(insts)?;
        match memory_models {
            0 => Err("it has no OpMemoryModel; it may be truncated".into()),
            1 => Ok(()),
            _ => Err("it has more than one OpMemoryModel".into()),
        }
    }

    /// Strings and non-semantic instructions can be stripped, so nothing else may use them.
    fn non_semantic_uses(&self, insts: &[Inst]) -> Fault {
        let module = self.module;
        let mut sets = Set::new();
        for &inst in insts {
            match inst.op {
                Op::MemoryModel => break,
                Op::ExtInstImport if is_inert_set(&module.text(inst)) => drop(sets.insert(inst.id)),
                _ => {}
            }
        }
        if sets.is_empty() {
            return Ok(());
        }
        let is_inert =
            |inst: Inst| inst.op == Op::String || module.debug_number(inst, &sets).is_some();
        for &inst in insts {
            if !matches!(
                self.infos.of(inst.op).class,
                Class::Attachment | Class::Structure
            ) && !is_inert(inst)
                && let Some(id) = module
                    .used_ids(inst)
                    .find(|id| is_inert(module.def(*id)) || sets.contains(id))
            {
                return self.misuse(inst, id.0, "is non-semantic");
            }
        }
        Ok(())
    }

    #[cold]
    fn fault<T>(&self, inst: Inst, fault: &str) -> Result<T, String> {
        let word = inst.start as usize - self.base + HEADER_WORDS;
        Err(format!(
            "Op{} at word {word} {fault}",
            grammar::info(inst.op).name
        ))
    }

    #[cold]
    fn misuse<T>(&self, inst: Inst, id: u32, why: &str) -> Result<T, String> {
        let why = if self.defs[id as usize].end == 0 {
            "is never defined"
        } else {
            why
        };
        self.fault(
            inst,
            &format!("uses id {}, which {why}", self.numbering.original(Id(id))),
        )
    }

    #[inline(always)]
    fn word(&self, inst: Inst, index: usize) -> u32 {
        self.arena[inst.start as usize + index]
    }

    #[inline(always)]
    fn is_type(&self, id: u32) -> bool {
        matches!(self.infos.of(self.defs[id as usize].op).class, Class::Type)
    }

    #[inline(always)]
    fn expect(&self, inst: Inst, index: usize, op: Op, why: &str) -> Fault {
        let id = self.word(inst, index);
        if self.defs[id as usize].op == op {
            Ok(())
        } else {
            self.misuse(inst, id, why)
        }
    }

    #[inline(always)]
    fn attachment(&self, inst: Inst) -> Fault {
        let mut at = inst.start as usize + 1;
        // Only the `…Id` forms, and a few vendor decorations, have ids after the target.
        let end = if inst.is_name() {
            at + 1
        } else {
            inst.end as usize
        };
        while at < end {
            if self.is_id[at] && self.defs[self.arena[at] as usize].end == 0 {
                return self.misuse(inst, self.arena[at], "");
            }
            at += 1;
        }
        Ok(())
    }

    fn structure(&self, inst: Inst, depths: &mut [u32]) -> Fault {
        let global = |def: Inst| def.end != 0 && def.start < self.code_start;
        match inst.op {
            Op::FunctionEnd => self.fault(inst, "ends no function"),
            Op::EntryPoint => {
                self.expect(inst, 2, Op::Function, "is no function")?;
                let mut interface = self
                    .module
                    .ids_from(inst, 3)
                    .map(|id| (id, self.defs[id.index()]));
                match interface.find(|&(_, def)| !def.is_variable() || !global(def)) {
                    Some((id, _)) => self.misuse(inst, id.0, "is no global variable"),
                    None => Ok(()),
                }
            }
            Op::ExecutionMode | Op::ExecutionModeId => {
                self.expect(inst, 1, Op::Function, "is no function")?;
                match self
                    .module
                    .ids_from(inst, 2)
                    .find(|id| !global(self.defs[id.index()]))
                {
                    Some(id) => self.misuse(inst, id.0, "is not global"),
                    None => Ok(()),
                }
            }
            Op::Line => self.expect(inst, 1, Op::String, "is no string"),
            Op::Source if self.module.id(inst, 3) != Id::NONE => {
                self.expect(inst, 3, Op::String, "is no string")
            }
            Op::GroupDecorate | Op::GroupMemberDecorate => {
                self.expect(inst, 1, Op::DecorationGroup, "is no decoration group")?;
                self.attachment(inst)
            }
            Op::TypeForwardPointer => self.forward_pointer(inst, depths),
            Op::ConditionalExtensionINTEL
            | Op::ConditionalEntryPointINTEL
            | Op::ConditionalCapabilityINTEL => self.fault(
                inst,
                "belongs to function variants, which are not supported",
            ),
            Op::GraphARM | Op::GraphEntryPointARM | Op::GraphConstantARM => {
                self.fault(inst, "belongs to SPV_ARM_graph, which is not supported")
            }
            _ => Ok(()),
        }
    }

    fn forward_pointer(&self, inst: Inst, depths: &mut [u32]) -> Fault {
        let id = self.word(inst, 1);
        let mut ty = self.defs[id as usize];
        if !matches!(ty.op, Op::TypePointer | Op::TypeUntypedPointerKHR) {
            return self.misuse(inst, id, "is no pointer type");
        }
        if ty.start > inst.start {
            depths[(id - self.numbering.offset) as usize] = FORWARD;
        }
        // Only a struct can close a cycle.
        for _ in 0..MAX_NESTING {
            ty = match ty.op {
                Op::TypePointer => self.defs[self.word(ty, 3) as usize],
                Op::TypeArray | Op::TypeRuntimeArray => self.defs[self.word(ty, 2) as usize],
                _ => return Ok(()),
            };
        }
        self.misuse(inst, id, "is part of a type cycle with no struct in it")
    }

    fn global(&self, inst: Inst, info: &OpInfo, depths: &mut [u32]) -> Fault {
        let extended = inst.is_extended();
        if inst.start > self.code_start && !extended {
            return self.fault(inst, "stands after a function");
        }
        let (class, result) = (info.class, info.result);
        let (mut at, own_place) = (inst.start as usize + 1, inst.start as usize + result);
        let mut depth = 0;
        while at < inst.end as usize {
            if self.is_id[at] && at != own_place {
                let id = self.arena[at];
                let def = &self.defs[id as usize];
                let own = depths[(id - self.numbering.offset) as usize];
                if def.end == 0 || matches!(def.op, Op::DecorationGroup) {
                    return self.misuse(inst, id, "is no value");
                } else if def.start < inst.start && def.start < self.code_start {
                    depth = if own > depth { own } else { depth };
                } else if extended {
                    // Debug information refers forward, and to functions.
                    let stray = def.start > self.code_start && !def.is_extended();
                    if stray && def.op != Op::Function {
                        return self.misuse(inst, id, "belongs to a function");
                    }
                } else if !(own == FORWARD && class == Class::Type
                    || def.op == Op::Function && inst.op == Op::ConstantFunctionPointerINTEL)
                {
                    return self.misuse(
                        inst,
                        id,
                        "is not defined before it: a cycle, or a wrong order",
                    );
                }
            }
            at += 1;
        }
        if matches!(class, Class::Type)
            || matches!(inst.op, Op::ConstantComposite | Op::SpecConstantComposite)
        {
            // A constant's depth counts both the levels of its type and its own.
            let limit = if matches!(class, Class::Type) {
                MAX_NESTING
            } else {
                2 * MAX_NESTING
            };
            if depth > limit + 1 {
                return self.fault(
                    inst,
                    &format!("nests deeper than the limit of {MAX_NESTING}"),
                );
            }
            depths[(inst.id.0 - self.numbering.offset) as usize] = depth + 1;
        }
        if result == 2 && !self.is_type(self.word(inst, 1)) {
            return self.misuse(inst, self.word(inst, 1), "is no type");
        }
        self.declaration(inst)
    }

    fn declaration(&self, inst: Inst) -> Fault {
        let start = inst.start as usize;
        let (mut at, end) = match inst.op {
            Op::TypeStruct | Op::TypeFunction => (start + 2, inst.end as usize),
            Op::TypePointer => (start + 3, start + 4),
            Op::TypeVector
            | Op::TypeMatrix
            | Op::TypeArray
            | Op::TypeRuntimeArray
            | Op::TypeImage
            | Op::TypeSampledImage => (start + 2, start + 3),
            Op::Variable => return self.expect(inst, 1, Op::TypePointer, "is no pointer type"),
            Op::Constant | Op::SpecConstant => {
                let ty = self.defs[self.word(inst, 1) as usize];
                let number = matches!(ty.op, Op::TypeInt | Op::TypeFloat);
                if !number || self.word(ty, 2).div_ceil(32) != inst.end - inst.start - 3 {
                    return self.fault(inst, "has a value that does not fit its type");
                }
                return Ok(());
            }
            _ => return Ok(()),
        };
        while at < end {
            if self.is_id[at] && !self.is_type(self.arena[at]) {
                return self.misuse(inst, self.arena[at], "is no type");
            }
            at += 1;
        }
        Ok(())
    }

    /// Checks the function whose body starts at `next`, and moves that past its end.
    fn function(&self, insts: &[Inst], next: &mut usize, scopes: &mut [u32]) -> Fault {
        let (first, def) = (*next, insts[*next - 1]);
        let mut last = first;
        while last < insts.len() && !matches!(insts[last].op, Op::FunctionEnd | Op::Function) {
            last += 1;
        }
        if last == insts.len() || insts[last].op != Op::FunctionEnd {
            return self.fault(def, "has no OpFunctionEnd; the file may be truncated");
        }
        *next = last + 1;
        self.expect(def, 4, Op::TypeFunction, "is no function type")?;
        let signature = self.defs[self.word(def, 4) as usize];
        let mut expected = signature.start as usize + 2;
        if self.arena[expected] != self.word(def, 1) {
            return self.fault(def, "returns another type than its function type does");
        }

        let (mut in_block, mut has_block) = (false, false);
        let (mut body, offset) = (&insts[first..last], self.numbering.offset);
        while let &[inst, ref rest @ ..] = body {
            body = rest;
            let info = self.infos.of(inst.op);
            if info.result != 0 {
                scopes[(inst.id.0 - offset) as usize] = def.start;
            }
            match (inst.op, info.class) {
                (Op::FunctionParameter, _) => {
                    expected += 1;
                    if has_block
                        || expected >= signature.end as usize
                        || self.arena[expected] != self.word(inst, 1)
                    {
                        return self.fault(inst, "does not match the function's type");
                    }
                }
                (Op::Label, _) if in_block => {
                    return self.fault(inst, "follows a block with no terminator");
                }
                (Op::Label, _) => (in_block, has_block) = (true, true),
                (Op::Line | Op::NoLine | Op::Nop | Op::ExtInst, _) => {}
                (_, Class::Code | Class::Either) if !in_block => {
                    return self.fault(inst, "stands outside any block");
                }
                (Op::FunctionCall, _) => self.call(inst)?,
                (op, Class::Code | Class::Either) => in_block = !grammar::is_terminator(op),
                _ => return self.fault(inst, "stands inside a function"),
            }
            if info.result == 2 && !self.is_type(self.word(inst, 1)) {
                return self.misuse(inst, self.word(inst, 1), "is no type");
            }
        }
        if in_block {
            return self.fault(def, "ends in a block with no terminator");
        }
        if expected + 1 != signature.end as usize {
            return self.fault(def, "has fewer parameters than its function type");
        }
        self.scope(def, &insts[first..last], insts[last].start, scopes)
    }

    fn call(&self, inst: Inst) -> Fault {
        self.expect(inst, 3, Op::Function, "is no function")?;
        let callee = self.defs[self.word(inst, 3) as usize];
        let signature = self.defs[self.word(callee, 4) as usize];
        if inst.end - inst.start != signature.end - signature.start + 1 {
            return self.fault(inst, "passes the wrong number of arguments");
        }
        Ok(())
    }

    /// A function may use globals, functions and its own ids.
    fn scope(&self, function: Inst, body: &[Inst], end: u32, scopes: &[u32]) -> Fault {
        let (mut at, offset) = (function.end as usize, self.numbering.offset);
        while at < end as usize {
            let word = self.arena[at];
            // Ids of earlier functions have a lower scope, and those of later ones still have 0.
            if self.is_id[at]
                && scopes[(word - offset) as usize] < function.start
                && !matches!(self.defs[word as usize].op, Op::Function)
            {
                let user = body.iter().find(|inst| inst.end as usize > at);
                return self.misuse(
                    *user.unwrap_or(&function),
                    word,
                    "belongs to another function",
                );
            }
            at += 1;
        }
        Ok(())
    }
}
