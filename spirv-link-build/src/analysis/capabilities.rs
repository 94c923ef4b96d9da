//! Which capabilities nothing in a module needs.
//!
//! Much of what needs a capability is prose in the specification, so one is unused only if all
//! its uses can be seen: through the grammar, or by a rule here. Any other is needed.

use rspirv::dr::Operand;
use spirv::{
    BuiltIn, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, Op, StorageClass,
};

use crate::base::Set;
use crate::module::{Id, Inst, Module, View, grammar, ordered_globals};

pub(crate) const GLSL: &str = "GLSL.std.450";

/// What the module's instructions show.
#[derive(Default)]
struct Evidence {
    /// The capabilities that the grammar, or a rule here, lists for something in the module.
    wanted: Set<Capability>,
    /// The widths of the scalar types, with whether each is a float.
    scalars: Set<(u32, bool)>,
    /// The storage classes that hold, or may hold, a number of 16 bits.
    narrow_storage: Set<StorageClass>,
    has_atomics: bool,
    has_images: bool,
}

impl Evidence {
    fn of(module: &Module) -> Self {
        let mut evidence = Self::default();
        let mut ops = vec![false; grammar::by_opcode().len()];
        for inst in module.globals.iter().copied().chain(module.code()) {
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
        if evidence.scalars.iter().any(|&(width, _)| width == 16) {
            evidence.narrow_storage = narrow_storage(module);
        }
        // A later link adds the modes that a library's notes ask for.
        if module
            .linkable()
            .any(|id| module.linkage_type(id).is_some())
        {
            let notes = module.linkable().filter_map(|id| module.notes.get(&id));
            for &mode in notes.flat_map(|note| &note.modes) {
                evidence.want(ExecutionMode::from_u32(mode).map(Operand::ExecutionMode));
            }
        }
        for (_, mode) in module.execution_modes() {
            evidence.want(Some(Operand::ExecutionMode(mode)));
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
        use Decoration::{FuncParamAttr, Patch, Sample};
        for it in module.decorations(id) {
            if it.is(Decoration::BuiltIn) {
                self.want(it.value().and_then(BuiltIn::from_u32).map(Operand::BuiltIn));
            } else if it.is(Sample) || it.is(Patch) || it.kind > FuncParamAttr as u32 {
                self.want(it.known().map(Operand::Decoration));
            }
        }
    }

    fn declaration(&mut self, module: &Module, inst: Inst) {
        use Capability::*;
        match module.view(inst) {
            View::TypeInt { width, .. } => drop(self.scalars.insert((width, false))),
            View::TypeFloat { width, .. } => drop(self.scalars.insert((width, true))),
            View::TypePointer { storage, .. } if storage > Some(StorageClass::StorageBuffer) => {
                self.want(storage.map(Operand::StorageClass))
            }
            View::TypeArray { length: None, .. } => self.wanted.extend([RuntimeDescriptorArray]),
            View::TypeImage { dim, .. } => {
                self.has_images = true;
                self.wanted.extend(match dim {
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
        use StorageClass as Class;
        let int = |width| self.scalars.contains(&(width, false));
        let float = |width| self.scalars.contains(&(width, true));
        let stores = |classes: &[Class]| classes.iter().any(|it| self.narrow_storage.contains(it));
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
            StorageBuffer16BitAccess => stores(&[
                Class::StorageBuffer,
                Class::PhysicalStorageBuffer,
                Class::ShaderRecordBufferKHR,
                Class::Uniform,
            ]),
            UniformAndStorageBuffer16BitAccess => stores(&[Class::Uniform]),
            StoragePushConstant16 => stores(&[Class::PushConstant]),
            StorageInputOutput16 => stores(&[Class::Input, Class::Output]),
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

fn narrow_storage(module: &Module) -> Set<StorageClass> {
    use StorageClass::*;
    let (mut classes, mut narrow) = (Set::new(), Set::new());
    for inst in ordered_globals(module) {
        let arithmetic = match module.view(inst) {
            View::TypeInt { width: 16, .. } => Some(Capability::Int16),
            View::TypeFloat { width: 16, .. } => Some(Capability::Float16),
            View::TypePointer { storage, pointee } => {
                classes.extend(storage.filter(|_| pointee.is_none_or(|it| narrow.contains(&it))));
                continue;
            }
            _ if module.operands(inst).any(|id| narrow.contains(&id)) => None,
            _ => continue,
        };
        narrow.insert(inst.id);
        // Without the arithmetic capability, only a storage capability allows the type at all.
        if arithmetic.is_some_and(|it| !module.has_capability(it)) {
            classes.extend([Uniform, PushConstant, Input]);
        }
    }
    classes
}

impl Module {
    /// Whether an `OpExtInst` is one of GLSL's `interpolateAt…` functions.
    pub(crate) fn interpolates(&self, inst: Inst) -> bool {
        use spirv::GlslStd450Op::{InterpolateAtCentroid, InterpolateAtOffset};
        let numbers = InterpolateAtCentroid as u32..=InterpolateAtOffset as u32;
        let View::ExtInst { set, number, .. } = self.view(inst) else {
            return false;
        };
        numbers.contains(&number) && self.text(self.def(set)) == GLSL
    }

    /// The id under which the instruction set `name` is imported.
    pub(crate) fn ext_set(&self, name: &str) -> Option<Id> {
        Some(
            self.ext_sets
                .iter()
                .find(|&&set| self.text(set) == name)?
                .id,
        )
    }

    pub(crate) fn unused_capabilities(&self) -> Vec<u32> {
        use Capability::{Kernel, Linkage, Matrix, Shader};
        let plain = |&word: &u32| {
            matches!(
                Capability::from_u32(word),
                Some(Shader | Kernel | Linkage | Matrix)
            )
        };
        // Most capabilities imply `Shader`, and a module may rely on that.
        let has_base = self.has_capability(Shader) || self.has_capability(Kernel);
        if !has_base || self.has_new_instructions() || self.capabilities.iter().all(plain) {
            return Vec::new();
        }
        let evidence = Evidence::of(self);
        let is_needed = |known| evidence.needs(known) || self.implies_needed(known, &evidence);
        let declared = self.capabilities.iter().copied();
        declared
            .filter(|&word| !Capability::from_u32(word).is_none_or(is_needed))
            .collect()
    }

    /// Whether `capability` implies another that is needed and not declared itself.
    fn implies_needed(&self, capability: Capability, evidence: &Evidence) -> bool {
        let implied = Operand::Capability(capability).required_capabilities();
        implied.into_iter().any(|other| {
            let is_base = matches!(other, Capability::Shader | Capability::Matrix);
            !is_base
                && !self.has_capability(other)
                && (evidence.needs(other) || self.implies_needed(other, evidence))
        })
    }
}
