//! Drops the capabilities and extensions that nothing left in a module needs.
//!
//! Much of what needs a capability is prose in the specification, so one is dropped only if all
//! its uses can be seen: through the grammar, or by a rule here. Any other stays.

use std::collections::BTreeSet;

use rspirv::dr::Operand;
use spirv::{
    AddressingModel, BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, Op,
    StorageClass,
};

use super::{Id, Inst, Module, decoration_of, grammar};

/// What the module's instructions show.
#[derive(Default)]
struct Evidence {
    /// Capabilities of which the grammar, or a rule, wants at least one.
    wanted: BTreeSet<Capability>,
    /// The widths of the scalar types, with whether each is a float.
    scalars: BTreeSet<(u32, bool)>,
    has_atomics: bool,
    has_images: bool,
}

impl Evidence {
    fn of(module: &Module) -> Self {
        let mut evidence = Self::default();
        let mut ops = vec![false; grammar::by_opcode().len()];
        let bodies = module.functions.iter().flat_map(|function| &function.body);
        for &inst in module.globals.iter().chain(bodies) {
            ops[inst.op as usize] = true;
            if inst.op == Op::ExtInst && module.interpolates(inst) {
                evidence.wanted.insert(Capability::InterpolationFunction);
            }
            evidence.decorations(module, inst.id);
        }
        for info in grammar::by_opcode()
            .iter()
            .flatten()
            .filter(|info| ops[info.op as usize])
        {
            evidence.wanted.extend(info.capabilities);
            evidence.has_atomics |= info.name.starts_with("Atomic");
        }
        for &inst in &module.globals {
            evidence.declaration(module, inst);
        }
        // A later link adds the modes that a library's notes ask for.
        let is_library = module.linkable().any(|id| module.linkage(id).is_some());
        let of_notes = module
            .linkable()
            .filter(|_| is_library)
            .filter_map(|id| module.notes.get(&id))
            .flat_map(|note| note.modes.clone());
        for mode in module
            .modes
            .iter()
            .map(|&mode| module.word(mode, 2))
            .chain(of_notes)
        {
            evidence.want(ExecutionMode::from_u32(mode).map(Operand::ExecutionMode));
        }
        for entry in &module.entry_points {
            evidence.want(ExecutionModel::from_u32(entry.model).map(Operand::ExecutionModel));
        }
        evidence
    }

    fn want(&mut self, operand: Option<Operand>) {
        self.wanted
            .extend(operand.iter().flat_map(Operand::required_capabilities));
    }

    fn decorations(&mut self, module: &Module, id: Id) {
        for inst in module.attached(id) {
            match decoration_of(inst.op, module.words(inst)) {
                Some((_, kind, &[builtin])) if kind == Decoration::BuiltIn as u32 => {
                    self.want(BuiltIn::from_u32(builtin).map(Operand::BuiltIn));
                }
                Some((_, kind, _))
                    if kind == Decoration::Sample as u32
                        || kind == Decoration::Patch as u32
                        || kind > Decoration::FuncParamAttr as u32 =>
                {
                    self.want(Decoration::from_u32(kind).map(Operand::Decoration));
                }
                _ => {}
            }
        }
    }

    fn declaration(&mut self, module: &Module, inst: Inst) {
        use Capability::*;
        match inst.op {
            Op::TypeInt | Op::TypeFloat => drop(
                self.scalars
                    .insert((module.word(inst, 2), inst.op == Op::TypeFloat)),
            ),
            Op::TypePointer | Op::TypeUntypedPointerKHR
                if module.word(inst, 2) > StorageClass::StorageBuffer as u32 =>
            {
                self.want(StorageClass::from_u32(module.word(inst, 2)).map(Operand::StorageClass));
            }
            Op::TypeRuntimeArray => drop(self.wanted.insert(RuntimeDescriptorArray)),
            Op::TypeImage => {
                self.has_images = true;
                self.wanted
                    .extend(match Dim::from_u32(module.word(inst, 3)) {
                        Some(Dim::Dim1D) => &[Sampled1D, Image1D][..],
                        Some(Dim::DimCube) => &[SampledCubeArray, ImageCubeArray],
                        Some(Dim::DimBuffer) => &[SampledBuffer, ImageBuffer],
                        Some(Dim::DimSubpassData) => &[InputAttachment],
                        _ => &[],
                    });
            }
            _ => {}
        }
    }

    fn needs(&self, capability: Capability) -> bool {
        use Capability::*;
        let int = |width| self.scalars.contains(&(width, false));
        let float = |width| self.scalars.contains(&(width, true));
        match capability {
            Float16 => float(16),
            Float64 => float(64),
            Int8 => int(8),
            Int16 => int(16),
            Int64 => int(64),
            Int64Atomics => int(64) && self.has_atomics,
            StorageBuffer8BitAccess | UniformAndStorageBuffer8BitAccess | StoragePushConstant8 => {
                int(8)
            }
            StorageBuffer16BitAccess
            | UniformAndStorageBuffer16BitAccess
            | StoragePushConstant16
            | StorageInputOutput16 => int(16) || float(16),
            ImageGatherExtended
            | StorageImageExtendedFormats
            | StorageImageMultisample
            | ImageMSArray
            | MinLod
            | StorageImageReadWithoutFormat
            | StorageImageWriteWithoutFormat
            | Int64ImageEXT => self.has_images,
            SampledImageArrayNonUniformIndexing
            | StorageImageArrayNonUniformIndexing
            | UniformBufferArrayNonUniformIndexing
            | StorageBufferArrayNonUniformIndexing => self.wanted.contains(&ShaderNonUniform),
            // It also allows the `ClusteredReduce` of instructions that list it anyway.
            GroupNonUniformClustered
            | GroupNonUniformArithmetic
            | GroupNonUniformVote
            | GroupNonUniformShuffle
            | GroupNonUniformShuffleRelative
            | GroupNonUniformQuad
            | GroupNonUniformBallot
            | GroupNonUniformRotateKHR
            | SubgroupBallotKHR
            | SubgroupVoteKHR
            | ImageQuery
            | DerivativeControl
            | InterpolationFunction
            | SparseResidency
            | DemoteToHelperInvocation
            | ShaderClockKHR
            | RayQueryKHR
            | AtomicFloat16AddEXT
            | AtomicFloat32AddEXT
            | AtomicFloat64AddEXT
            | AtomicFloat16MinMaxEXT
            | AtomicFloat32MinMaxEXT
            | AtomicFloat64MinMaxEXT
            | CooperativeMatrixKHR
            | SampleRateShading
            | DrawParameters
            | MultiView
            | DeviceGroup
            | FragmentBarycentricKHR
            | FragmentShadingRateKHR
            | ShaderNonUniform
            | RuntimeDescriptorArray
            | ClipDistance
            | CullDistance
            | Sampled1D
            | Image1D
            | SampledCubeArray
            | ImageCubeArray
            | SampledBuffer
            | ImageBuffer
            | Geometry
            | Tessellation
            | MeshShadingEXT
            | RayTracingKHR
            | PhysicalStorageBufferAddresses
            | StencilExportEXT
            | FragmentDensityEXT
            | FragmentFullyCoveredEXT
            | SampleMaskPostDepthCoverage
            | FragmentShaderPixelInterlockEXT
            | FragmentShaderSampleInterlockEXT
            | FragmentShaderShadingRateInterlockEXT
            | ComputeDerivativeGroupQuadsKHR
            | ComputeDerivativeGroupLinearKHR
            | RayTracingPositionFetchKHR
            | RayQueryPositionFetchKHR
            | ExpectAssumeKHR
            | QuadControlKHR
            | ImageFootprintNV
            | ShaderLayer
            | ShaderViewportIndex
            | ShaderViewportIndexLayerEXT
            | MultiViewport
            | InputAttachment => self.wanted.contains(&capability),
            // It has no use of its own in a module that has no other subgroup feature.
            GroupNonUniform => self
                .wanted
                .iter()
                .any(|wanted| format!("{wanted:?}").starts_with("GroupNonUniform")),
            _ => true,
        }
    }
}

fn extensions_of(capability: u32) -> Vec<&'static str> {
    Capability::from_u32(capability).map_or(Vec::new(), |known| {
        Operand::Capability(known).required_extensions()
    })
}

impl Module {
    /// Whether an `OpExtInst` is one of GLSL's `interpolateAt…` functions.
    pub(crate) fn interpolates(&self, inst: Inst) -> bool {
        use spirv::GlslStd450Op::{InterpolateAtCentroid, InterpolateAtOffset};
        (InterpolateAtCentroid as u32..=InterpolateAtOffset as u32).contains(&self.word(inst, 4))
            && self.string(self.def(self.id(inst, 3)), 2) == "GLSL.std.450"
    }

    /// Drops what only files that do not contribute declared. `contributes` is by source.
    pub(super) fn drop_requirements_of_idle_files(&mut self, contributes: &[bool]) {
        if !contributes.contains(&true) || !contributes.contains(&false) {
            return;
        }
        let (mut capabilities, mut extensions) = (BTreeSet::new(), Vec::new());
        for (source, _) in self
            .sources
            .iter_mut()
            .zip(contributes)
            .filter(|(_, stays)| !**stays)
        {
            capabilities.extend(source.capabilities.drain(..));
            extensions.append(&mut source.extensions);
        }
        let name = |&inst: &Inst| self.string(inst, 1).into_owned();
        let mut extensions: BTreeSet<String> = extensions.iter().map(name).collect();
        for source in &self.sources {
            capabilities.retain(|capability| !source.capabilities.contains(capability));
            extensions.retain(|extension| {
                source
                    .extensions
                    .iter()
                    .all(|inst| name(inst) != *extension)
            });
        }
        // An idle file's struct can stand for another's, and keep these remarks.
        let is_remark =
            |inst: Inst| matches!(inst.op, Op::DecorateString | Op::MemberDecorateString);
        if !extensions.is_empty()
            && self
                .globals
                .iter()
                .any(|global| self.attached(global.id).any(is_remark))
        {
            extensions.retain(|extension| !extension.starts_with("SPV_GOOGLE_"));
        }
        // Another file's buffers may have been rewritten into this class.
        if self
            .linkable()
            .any(|id| self.storage_class(id) == Some(StorageClass::StorageBuffer))
        {
            extensions.remove("SPV_KHR_storage_buffer_storage_class");
        }
        capabilities.retain(|&word| {
            ![Capability::Linkage as u32, Capability::Shader as u32].contains(&word)
        });
        self.extensions
            .retain(|extension| !extensions.contains(extension));
        self.remove_capabilities(&Vec::from_iter(capabilities));
    }

    /// Buffer addressing goes with its capability.
    fn remove_capabilities(&mut self, dropped: &[u32]) {
        self.capabilities
            .retain(|capability| !dropped.contains(capability));
        if dropped.contains(&(Capability::PhysicalStorageBufferAddresses as u32))
            && self.addressing == AddressingModel::PhysicalStorageBuffer64 as u32
        {
            self.addressing = AddressingModel::Logical as u32;
        }
    }

    pub(super) fn drop_unused_capabilities(&mut self) {
        use Capability::{Kernel, Linkage, Matrix, Shader};
        let plain = |&word: &u32| {
            matches!(
                Capability::from_u32(word),
                Some(Shader | Kernel | Linkage | Matrix)
            )
        };
        // Most capabilities imply `Shader`, and a module may rely on that.
        let has_base = self.has_capability(Shader) || self.has_capability(Kernel);
        if !has_base || self.capabilities.iter().all(plain) {
            return;
        }
        let evidence = Evidence::of(self);
        let is_needed = |word: u32| {
            let Some(capability) = Capability::from_u32(word) else {
                return true;
            };
            evidence.needs(capability) || self.stands_in(capability, &evidence)
        };
        let dropped: Vec<u32> = self
            .capabilities
            .iter()
            .copied()
            .filter(|&word| !is_needed(word))
            .collect();
        self.drop_capabilities(&dropped);
    }

    /// Whether `capability` is all that declares another one that is needed.
    fn stands_in(&self, capability: Capability, evidence: &Evidence) -> bool {
        let implied = Operand::Capability(capability).required_capabilities();
        implied.into_iter().any(|other| {
            let is_base = matches!(other, Capability::Shader | Capability::Matrix);
            !is_base
                && !self.has_capability(other)
                && (evidence.needs(other) || self.stands_in(other, evidence))
        })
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
