//! Declares the capabilities and extensions that an instruction needs.

use rspirv::dr::Operand;
use spirv::{Capability, Dim, Op, StorageClass};

use crate::base::Version;
use crate::module::grammar::{self, OperandKind};
use crate::module::{ImageUse, Inst, Module, View};

/// The enumerants that one operand holds.
fn enumerants(kind: OperandKind, word: u32) -> Vec<Operand> {
    Vec::from_iter(match kind {
        OperandKind::ImageOperands => {
            let mask = spirv::ImageOperands::from_bits_truncate(word);
            return mask.iter().map(Operand::ImageOperands).collect();
        }
        OperandKind::BuiltIn => spirv::BuiltIn::from_u32(word).map(Operand::BuiltIn),
        OperandKind::Decoration => spirv::Decoration::from_u32(word).map(Operand::Decoration),
        OperandKind::ExecutionMode => {
            spirv::ExecutionMode::from_u32(word).map(Operand::ExecutionMode)
        }
        OperandKind::GroupOperation => {
            spirv::GroupOperation::from_u32(word).map(Operand::GroupOperation)
        }
        OperandKind::ImageFormat => spirv::ImageFormat::from_u32(word).map(Operand::ImageFormat),
        OperandKind::StorageClass => StorageClass::from_u32(word).map(Operand::StorageClass),
        _ => None,
    })
}

fn implies(declared: Capability, wanted: Capability) -> bool {
    declared == wanted
        || Operand::Capability(declared)
            .required_capabilities()
            .into_iter()
            .any(|next| implies(next, wanted))
}

/// The version from which an instruction without a capability no longer needs its extension.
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

    /// Declares one of `names`, preferably Khronos's own, unless the module already has one.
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
        let (words, mut found) = (self.words(inst), Vec::new());
        // The instruction passed the same walk when it was made or read.
        let _ = self.walk(inst.op, words, |kind, at| {
            found.extend(enumerants(kind, words[at]))
        });
        for operand in found {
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
        use StorageClass::{StorageBuffer, Uniform, UniformConstant};
        match self.view(inst) {
            View::TypeInt { width: 8, .. } => Some(Int8),
            View::TypeInt { width: 16, .. } => Some(Int16),
            View::TypeInt { width: 64, .. } => Some(Int64),
            View::TypeFloat { width: 16, .. } => Some(Float16),
            View::TypeFloat { width: 64, .. } => Some(Float64),
            View::TypeImage {
                dim,
                arrayed,
                usage,
                ..
            } => {
                let (sampled, storage) = match dim? {
                    Dim::Dim1D => (Sampled1D, Image1D),
                    Dim::DimCube if arrayed => (SampledCubeArray, ImageCubeArray),
                    Dim::DimRect => (SampledRect, ImageRect),
                    Dim::DimBuffer => (SampledBuffer, ImageBuffer),
                    Dim::DimSubpassData => (InputAttachment, InputAttachment),
                    _ => return None,
                };
                Some(match usage {
                    ImageUse::Sampled => sampled,
                    ImageUse::Storage => storage,
                })
            }
            View::Variable { id, storage, .. } => {
                let is_descriptor = matches!(storage?, UniformConstant | Uniform | StorageBuffer);
                (is_descriptor && self.def(self.content_type(id)).op == Op::TypeRuntimeArray)
                    .then_some(RuntimeDescriptorArray)
            }
            _ => {
                let is_wide = matches!(
                    self.view_of(self.type_of(inst.id)),
                    View::TypeInt { width: 64, .. }
                );
                (is_wide && grammar::is_atomic(inst.op)).then_some(Int64Atomics)
            }
        }
    }
}
