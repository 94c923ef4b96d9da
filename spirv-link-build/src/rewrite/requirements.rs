//! Drops the capabilities and extensions that nothing left in a module needs.

use rspirv::dr::Operand;
use spirv::{AddressingModel, Capability, Op, StorageClass};

use crate::base::Set;
use crate::module::{Id, Inst, Module};

fn extensions_of(capability: u32) -> Vec<&'static str> {
    Capability::from_u32(capability).map_or(Vec::new(), |known| {
        Operand::Capability(known).required_extensions()
    })
}

impl Module {
    /// Lets the file of `to` keep what the file of `from` declares, since it now uses its types.
    pub(crate) fn share_requirements(&mut self, from: Id, to: Id) {
        if let (Some(from), Some(to)) = (self.input_of(from).cloned(), self.file_of(to)) {
            self.files[to].capabilities.extend(from.capabilities);
            self.files[to].extensions.extend(from.extensions);
        }
    }

    /// Drops the capabilities and extensions of files without live code. `contributes` is per file.
    pub(super) fn drop_requirements_of_unused_files(&mut self, contributes: &[bool]) {
        if !contributes.contains(&true) || !contributes.contains(&false) {
            return;
        }
        let (mut capabilities, mut extensions) = (Set::new(), Vec::new());
        for (file, _) in self
            .files
            .iter_mut()
            .zip(contributes)
            .filter(|(_, stays)| !**stays)
        {
            capabilities.extend(file.capabilities.drain(..));
            extensions.append(&mut file.extensions);
        }
        let name = |&inst: &Inst| self.text(inst).into_owned();
        let mut extensions: Set<String> = extensions.iter().map(name).collect();
        for file in &self.files {
            capabilities.retain(|capability| !file.capabilities.contains(capability));
            extensions.retain(|own| file.extensions.iter().all(|inst| name(inst) != *own));
        }
        // An unused file's struct may have replaced an equal one, and still has these decorations.
        let is_string =
            |inst: Inst| matches!(inst.op, Op::DecorateString | Op::MemberDecorateString);
        if !extensions.is_empty()
            && self
                .globals
                .iter()
                .any(|global| self.attached(global.id).any(is_string))
        {
            extensions.retain(|extension| !extension.starts_with("SPV_GOOGLE_"));
        }
        // Another file's buffers may have been rewritten into this class.
        if !self.variables_in(StorageClass::StorageBuffer).is_empty() {
            extensions.remove("SPV_KHR_storage_buffer_storage_class");
        }
        // The memory model is the whole module's, whichever file asked for it.
        extensions.remove("SPV_KHR_vulkan_memory_model");
        let lasting = [
            Capability::Linkage,
            Capability::Shader,
            Capability::VulkanMemoryModel,
        ];
        capabilities.retain(|&word| lasting.iter().all(|&it| it as u32 != word));
        self.extensions
            .retain(|extension| !extensions.contains(extension));
        self.remove_capabilities(&Vec::from_iter(capabilities));
    }

    /// Also resets the addressing model if the capability for buffer addresses is dropped.
    fn remove_capabilities(&mut self, dropped: &[u32]) {
        self.capabilities
            .retain(|capability| !dropped.contains(capability));
        if dropped.contains(&(Capability::PhysicalStorageBufferAddresses as u32))
            && self.addressing == AddressingModel::PhysicalStorageBuffer64 as u32
        {
            self.addressing = AddressingModel::Logical as u32;
        }
    }

    /// Removes capabilities, and the extensions that were there for them alone.
    pub(crate) fn drop_capabilities(&mut self, dropped: &[u32]) {
        self.remove_capabilities(dropped);
        let kept: Vec<&str> = self
            .capabilities
            .iter()
            .flat_map(|&kept| extensions_of(kept))
            .collect();
        for extension in dropped.iter().flat_map(|&dropped| extensions_of(dropped)) {
            if !kept.contains(&extension) {
                self.extensions.remove(extension);
            }
        }
    }
}
