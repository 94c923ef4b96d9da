//! Declares the capabilities and extensions that an instruction needs.

use rspirv::dr::Operand;
use spirv::{Capability, Dim, Op, StorageClass};

use crate::base::Version;
use crate::module::grammar::{self, Context, ExtSet, OperandKind};
use crate::module::{Id, Inst, Module};

/// Collects the enumerants of one instruction.
struct Enumerants<'a> {
    module: &'a Module,
    inst: Inst,
    found: Vec<Operand>,
}

impl Context for Enumerants<'_> {
    fn literal_words(&self, id: u32) -> Option<usize> {
        Some(
            self.module
                .word(self.module.def(self.module.type_of(Id(id))), 2)
                .div_ceil(32)
                .max(1) as usize,
        )
    }

    fn ext_set(&self, id: u32) -> Option<ExtSet> {
        Some(ExtSet::named(
            &self.module.string(self.module.def(Id(id)), 2),
        ))
    }

    fn operand(&mut self, kind: OperandKind, start: usize, _end: usize) {
        let word = self.module.word(self.inst, start);
        if kind == OperandKind::ImageOperands {
            self.found.extend(
                spirv::ImageOperands::from_bits_truncate(word)
                    .iter()
                    .map(Operand::ImageOperands),
            );
        }
        self.found.extend(match kind {
            OperandKind::BuiltIn => spirv::BuiltIn::from_u32(word).map(Operand::BuiltIn),
            OperandKind::Decoration => spirv::Decoration::from_u32(word).map(Operand::Decoration),
            OperandKind::ExecutionMode => {
                spirv::ExecutionMode::from_u32(word).map(Operand::ExecutionMode)
            }
            OperandKind::GroupOperation => {
                spirv::GroupOperation::from_u32(word).map(Operand::GroupOperation)
            }
            OperandKind::ImageFormat => {
                spirv::ImageFormat::from_u32(word).map(Operand::ImageFormat)
            }
            OperandKind::StorageClass => StorageClass::from_u32(word).map(Operand::StorageClass),
            _ => None,
        });
    }
}

fn implies(declared: Capability, wanted: Capability) -> bool {
    declared == wanted
        || Operand::Capability(declared)
            .required_capabilities()
            .into_iter()
            .any(|next| implies(next, wanted))
}

/// For the instructions that need no capability of their own, and once needed an extension.
fn core_since(op: Op) -> Option<Version> {
    match op {
        Op::DecorateId => Some(Version::V1_2),
        Op::DecorateString | Op::MemberDecorateString => Some(Version::V1_4),
        Op::TerminateInvocation => Some(Version::V1_6),
        _ => None,
    }
}

impl Module {
    /// Declares a capability, and the extension that it comes from.
    ///
    /// Only needed where the grammar does not tell, as for 16-bit storage or non-uniform indexing.
    pub fn require(&mut self, capability: Capability) {
        self.capabilities.insert(capability as u32);
        self.require_any_extension(&Operand::Capability(capability).required_extensions());
        if capability == Capability::PhysicalStorageBufferAddresses {
            self.addressing = spirv::AddressingModel::PhysicalStorageBuffer64 as u32;
        }
    }

    /// Declares an extension.
    pub fn require_extension(&mut self, name: &str) {
        self.extensions.insert(name.chars().take(256).collect());
    }

    /// Prefers Khronos's own.
    fn require_any_extension(&mut self, names: &[&str]) {
        let chosen = names
            .iter()
            .min_by_key(|name| (!name.starts_with("SPV_KHR"), !name.starts_with("SPV_EXT")));
        if let Some(name) =
            chosen.filter(|_| !names.iter().any(|&name| self.extensions.contains(name)))
        {
            self.require_extension(name);
        }
    }

    /// Declares one of `choices`, unless the module already has one.
    pub(super) fn require_any(&mut self, choices: &[Capability]) {
        let mut declared = self
            .capabilities
            .iter()
            .filter_map(|&word| Capability::from_u32(word));
        if declared.any(|declared| choices.iter().any(|&wanted| implies(declared, wanted))) {
            return;
        }
        let is_vendors = |choice: &Capability| {
            ["NV", "AMD", "INTEL"]
                .iter()
                .any(|vendor| format!("{choice:?}").ends_with(vendor))
        };
        if let Some(&chosen) = choices
            .iter()
            .min_by_key(|&choice| (implies(*choice, Capability::Kernel), is_vendors(choice)))
        {
            self.require(chosen);
        }
    }

    pub(super) fn declare_needs(&mut self, inst: Inst) {
        let info = grammar::info(inst.op);
        self.require_any(info.capabilities);
        if info
            .capabilities
            .iter()
            .all(|&one| one == Capability::Shader)
            && core_since(inst.op).is_none_or(|core| self.version < core)
        {
            let entry = rspirv::grammar::INSTRUCTION_TABLE.get(inst.op);
            self.require_any_extension(entry.extensions);
        }
        let mut enumerants = Enumerants {
            module: self,
            inst,
            found: Vec::new(),
        };
        // The instruction passed the same walk when it was made or read.
        let _ = grammar::walk(info, self.words(inst), 0, &mut enumerants);
        for operand in enumerants.found {
            let capabilities = operand.required_capabilities();
            self.require_any(&capabilities);
            let is_storage_buffer = operand == Operand::StorageClass(StorageClass::StorageBuffer);
            if is_storage_buffer && self.version < Version::V1_3 {
                self.require_extension("SPV_KHR_storage_buffer_storage_class");
            } else if !is_storage_buffer
                && capabilities.iter().all(|&one| one == Capability::Shader)
            {
                self.require_any_extension(&operand.required_extensions());
            }
        }
        self.require_any(self.stated_in_prose(inst).as_slice());
    }

    /// What the specification asks of an instruction and its grammar does not.
    fn stated_in_prose(&self, inst: Inst) -> Option<Capability> {
        use Capability::*;
        let word = |index| self.word(inst, index);
        match (inst.op, word(2)) {
            (Op::TypeInt, 8) => Some(Int8),
            (Op::TypeInt, 16) => Some(Int16),
            (Op::TypeInt, 64) => Some(Int64),
            (Op::TypeFloat, 16) => Some(Float16),
            (Op::TypeFloat, 64) => Some(Float64),
            (Op::TypeImage, _) => {
                let (sampled, storage) = match Dim::from_u32(word(3))? {
                    Dim::Dim1D => (Sampled1D, Image1D),
                    Dim::DimCube if word(5) == 1 => (SampledCubeArray, ImageCubeArray),
                    Dim::DimRect => (SampledRect, ImageRect),
                    Dim::DimBuffer => (SampledBuffer, ImageBuffer),
                    Dim::DimSubpassData => (InputAttachment, InputAttachment),
                    _ => return None,
                };
                Some(if word(7) == 2 { storage } else { sampled })
            }
            (Op::Variable, _) => {
                let is_descriptor = [
                    StorageClass::UniformConstant,
                    StorageClass::Uniform,
                    StorageClass::StorageBuffer,
                ]
                .contains(&self.storage_class(inst.id)?);
                (is_descriptor && self.def(self.content_type(inst.id)).op == Op::TypeRuntimeArray)
                    .then_some(RuntimeDescriptorArray)
            }
            (op, _) if grammar::info(op).name.starts_with("Atomic") => {
                let result = self.def(self.type_of(inst.id));
                (result.op == Op::TypeInt && self.word(result, 2) == 64).then_some(Int64Atomics)
            }
            _ => None,
        }
    }
}
