//! Instructions with their operands by name. Only this layer knows which word is which.

use std::borrow::Cow;

use spirv::{Dim, ExecutionMode, ImageFormat, ImageOperands, Op, StorageClass};

use super::{Id, Inst, Module, decode_string, grammar};

/// Each row lists the opcodes that share a view, then each field with the index of its word.
macro_rules! views {
    ($($(#[$doc:meta])* $name:ident $(| $also:ident)* { $($field:ident: $ty:ty = $at:literal),* })*) => {
        /// One instruction, borrowing its words. An enumerant that is too new to know is `None`.
        #[derive(Clone, Copy)]
        pub(crate) enum View<'a> {
            $($(#[$doc])* $name { $($field: $ty),* },)*
            Other,
        }

        impl Module {
            pub(crate) fn view(&self, inst: Inst) -> View<'_> {
                match inst.op {
                    $(Op::$name $(| Op::$also)* => View::$name { $($field: Read::at(self, inst, $at)),* },)*
                    _ => View::Other,
                }
            }
        }

        #[test]
        fn each_field_is_what_the_grammar_has_there() {
            $(for _op in [Op::$name $(, Op::$also)*] {
                $(let found = grammar::info(_op).operands.get($at - 1).map(|it| grammar::is_id(it.kind));
                match stringify!($ty) {
                    "Id" => assert_eq!(found, Some(true), "{_op:?}"),
                    "Option<Id>" | "Ids<'a>" | "&'a [u32]" => assert!($at <= grammar::info(_op).operands.len() + 1),
                    _ => assert_eq!(found, Some(false), "{_op:?}"),
                })*
            })*
        }
    };
}

views! {
    Source { language: u32 = 1, version: u32 = 2, file: Option<Id> = 3 }
    MemberName { member: u32 = 2, name: &'a [u32] = 3 }
    #[cfg_attr(not(feature = "wgsl"), expect(dead_code))]
    Line { line: u32 = 2, column: u32 = 3 }
    ExecutionMode | ExecutionModeId { function: Id = 1, mode: Option<ExecutionMode> = 2, parameters: &'a [u32] = 3 }

    TypeInt { width: u32 = 2, signed: bool = 3 }
    TypeFloat { width: u32 = 2, encoding: &'a [u32] = 3 }
    TypeVector { component: Id = 2, count: u32 = 3 }
    TypeMatrix { column: Id = 2, count: u32 = 3 }
    TypeArray | TypeRuntimeArray { element: Id = 2, length: Option<Id> = 3 }
    TypeStruct { members: Ids<'a> = 2 }
    TypePointer | TypeUntypedPointerKHR { storage: Option<StorageClass> = 2, pointee: Option<Id> = 3 }
    TypeForwardPointer { pointer: Id = 1 }
    TypeFunction { parameters: Ids<'a> = 3 }
    TypeImage {
        component: Id = 2, dim: Option<Dim> = 3, depth: bool = 4, arrayed: bool = 5,
        multisampled: bool = 6, usage: ImageUse = 7, format: Option<ImageFormat> = 8
    }
    TypeSampledImage { image: Id = 2 }

    Constant | SpecConstant { literal: &'a [u32] = 3 }
    ConstantComposite | SpecConstantComposite { parts: Ids<'a> = 3 }
    SpecConstantOp { op: Option<Op> = 3, operands: &'a [u32] = 4 }
    Variable { pointer: Id = 1, id: Id = 2, storage: Option<StorageClass> = 3, initializer: Option<Id> = 4 }
    UntypedVariableKHR { content: Option<Id> = 4 }

    Function { signature: Id = 4 }
    FunctionCall { callee: Id = 3, arguments: Ids<'a> = 4 }
    ExtInst | ExtInstWithForwardRefsKHR { set: Id = 3, number: u32 = 4, operands: Ids<'a> = 5 }
    Load { pointer: Id = 3 }
    Store { pointer: Id = 1, value: Id = 2 }
    CopyMemory { target: Id = 1, source: Id = 2, access: &'a [u32] = 3 }
    /// `OpCopyObject` is viewed as an access chain without indices.
    AccessChain | InBoundsAccessChain | CopyObject { base: Id = 3, indices: Ids<'a> = 4 }
    ArrayLength { block: Id = 3 }
    CompositeExtract { indices: &'a [u32] = 4 }
    VectorShuffle { indices: &'a [u32] = 5 }
    Select { condition: Id = 3, accept: Id = 4, reject: Id = 5 }
    SampledImage { image: Id = 3, sampler: Id = 4 }
    Image { combined: Id = 3 }
    ImageQuerySize | ImageQuerySizeLod { image: Id = 3 }
    ControlBarrier { execution: Id = 1, memory: Id = 2 }
    MemoryBarrier { memory: Id = 1 }

    SelectionMerge | LoopMerge { merge: Id = 1 }
    Branch {}
    BranchConditional { condition: Id = 1, accept: Id = 2, reject: Id = 3 }
    Switch { selector: Id = 1, default: Id = 2, cases: &'a [u32] = 3 }
    ReturnValue { value: Id = 1 }
    EmitMeshTasksEXT { payload: Option<Id> = 4 }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ImageUse {
    Sampled,
    Storage,
}

/// An instruction that reads, writes or samples texels.
pub(crate) struct ImageAccess<'a> {
    pub image: Id,
    pub coordinates: Id,
    /// The operand that holds `coordinates`.
    pub field: Field,
    pub mask: ImageOperands,
    /// The operands for the bits of `mask`, lowest bit first.
    pub operands: Ids<'a>,
    /// The words between the result and the mask.
    pub head: &'a [u32],
}

/// An operand that [`Module::set`] can overwrite.
#[derive(Clone, Copy)]
pub(crate) struct Field(pub(super) usize);

impl Field {
    pub const RESULT_TYPE: Self = Self(1);
    pub const STORED_VALUE: Self = Self(2);
    pub const LOADED_POINTER: Self = Self(3);
    pub const POINTEE: Self = Self(3);
    pub const ARRAY_LENGTH: Self = Self(3);
    pub const CALLEE: Self = Self(3);
    #[cfg(feature = "wgsl")]
    pub const SECOND_EXTENDED_OPERAND: Self = Self(6);
    pub const INITIALIZER: Self = Self(4);
    pub const SIGNATURE: Self = Self(4);
}

/// The ids of an instruction, from one of its words on.
#[derive(Clone, Copy)]
pub(crate) struct Ids<'a> {
    module: &'a Module,
    inst: Inst,
    /// A position in the arena.
    at: usize,
}

impl Iterator for Ids<'_> {
    type Item = Id;

    #[inline(always)]
    fn next(&mut self) -> Option<Id> {
        while self.at < self.inst.end as usize {
            self.at += 1;
            if self.module.is_id.as_slice()[self.at - 1] {
                return Some(Id(self.module.arena.as_slice()[self.at - 1]));
            }
        }
        None
    }
}

impl Ids<'_> {
    /// The first `N` ids, padded with [`Id::NONE`].
    pub fn leading<const N: usize>(mut self) -> [Id; N] {
        [(); N].map(|()| self.next().unwrap_or(Id::NONE))
    }

    /// Each id with the field that holds it, for [`Module::set`].
    pub fn fields(mut self) -> Vec<(Field, Id)> {
        let start = self.inst.start as usize;
        let next = || self.next().map(|id| (Field(self.at - 1 - start), id));
        std::iter::from_fn(next).collect()
    }
}

trait Read<'a> {
    fn at(module: &'a Module, inst: Inst, index: usize) -> Self;
}

macro_rules! reads {
    ($module:ident, $inst:ident, $index:ident; $($ty:ty => $value:expr,)*) => {$(
        impl<'a> Read<'a> for $ty {
            #[inline(always)]
            fn at($module: &'a Module, $inst: Inst, $index: usize) -> Self {
                $value
            }
        }
    )*};
}

reads! {
    module, inst, index;
    u32 => module.word(inst, index),
    bool => module.word(inst, index) == 1,
    Id => module.id(inst, index),
    Option<Id> => match module.id(inst, index) { Id(0) => None, id => Some(id) },
    Ids<'a> => Ids { module, inst, at: inst.start as usize + index },
    &'a [u32] => module.words(inst).get(index..).unwrap_or_default(),
    ImageUse => if module.word(inst, index) == 2 { Self::Storage } else { Self::Sampled },
    Option<Dim> => Dim::from_u32(module.word(inst, index)),
    Option<ExecutionMode> => ExecutionMode::from_u32(module.word(inst, index)),
    Option<ImageFormat> => ImageFormat::from_u32(module.word(inst, index)),
    Option<Op> => Op::from_u32(module.word(inst, index)),
    Option<StorageClass> => StorageClass::from_u32(module.word(inst, index)),
}

impl Module {
    #[inline(always)]
    pub(crate) fn view_of(&self, id: Id) -> View<'_> {
        self.view(self.def(id))
    }

    /// Returns `None` unless it is a variable. This is called often, so it builds no [`View`].
    pub(crate) fn storage_class(&self, variable: Id) -> Option<StorageClass> {
        let def = self.def(variable);
        if def.is_variable() {
            Read::at(self, def, 3)
        } else {
            None
        }
    }

    /// Returns [`Id::NONE`] if the instruction has no result type.
    pub(crate) fn result_type(&self, inst: Inst) -> Id {
        match grammar::info(inst.op).result {
            2 => self.id(inst, 1),
            _ => Id::NONE,
        }
    }

    #[inline(always)]
    pub(super) fn ids_from(&self, inst: Inst, index: usize) -> Ids<'_> {
        Read::at(self, inst, index)
    }

    /// The ids after the result of `inst`.
    pub(crate) fn operands(&self, inst: Inst) -> Ids<'_> {
        self.ids_from(inst, grammar::info(inst.op).result + 1)
    }

    /// The words after the result of `inst`.
    pub(crate) fn operand_words(&self, inst: Inst) -> &[u32] {
        Read::at(self, inst, grammar::info(inst.op).result + 1)
    }

    /// For each of [`Self::operand_words`]: whether it is an id.
    pub(crate) fn operand_flags(&self, inst: Inst) -> &[bool] {
        let end = inst.end as usize;
        &self.is_id[end - self.operand_words(inst).len()..end]
    }

    /// The ids that `inst` refers to, its result type included.
    pub(crate) fn used_ids(&self, inst: Inst) -> impl Iterator<Item = Id> {
        self.ids_from(inst, 1).filter(move |&id| id != inst.id)
    }

    /// The string of an instruction that has no other operand, such as `OpString`.
    pub(crate) fn text(&self, inst: Inst) -> Cow<'_, str> {
        decode_string(self.operand_words(inst)).0
    }

    /// The parameters of a function that has not been edited, which follow it in the arena.
    pub(crate) fn parameters_as_read(&self, function: Id) -> impl Iterator<Item = Id> {
        let mut rest = &self.arena[self.def(function).end as usize..];
        let insts = std::iter::from_fn(move || rest.split_off(..*rest.first()? as usize >> 16));
        let heads = insts.map_while(|words| match Op::from_u32(words.first()? & 0xFFFF)? {
            Op::Label | Op::FunctionEnd => None,
            op => Some((op == Op::FunctionParameter).then(|| Id(words[2]))),
        });
        heads.flatten()
    }

    /// Whether `inst` has `…Continued` parts.
    pub(crate) fn is_continued(&self, inst: Inst) -> bool {
        self.word(inst, 0) >> 16 != inst.end - inst.start
    }

    /// The operands of the image type `ty`, with its depth flag set.
    pub(crate) fn as_depth_image(&self, ty: Id) -> Option<Vec<u32>> {
        let def = self.def(ty);
        let mut operands = (def.op == Op::TypeImage).then(|| self.operand_words(def).to_vec())?;
        *operands.get_mut(2)? = 1;
        Some(operands)
    }

    /// Each execution mode that the `spirv` crate knows, with its entry function.
    pub(crate) fn execution_modes(&self) -> impl Iterator<Item = (Id, ExecutionMode)> {
        let mode = |inst| ExecutionMode::from_u32(self.word(inst, 2));
        self.modes
            .iter()
            .filter_map(move |&it| Some((self.mode_owner(it), mode(it)?)))
    }

    pub(crate) fn callee(&self, inst: Inst) -> Option<Id> {
        matches!(inst.op, Op::FunctionCall).then(|| self.id(inst, 3))
    }

    /// The entry function of an execution mode.
    pub(crate) fn mode_owner(&self, mode: Inst) -> Id {
        self.id(mode, 1)
    }

    pub(crate) fn image_access(&self, inst: Inst) -> Option<ImageAccess<'_>> {
        use Op::*;
        let (image, mask) = match inst.op {
            ImageWrite => (1, 4),
            ImageFetch | ImageRead | ImageSampleImplicitLod | ImageSampleExplicitLod => (3, 5),
            ImageSampleProjImplicitLod | ImageSampleProjExplicitLod => (3, 5),
            ImageSampleDrefImplicitLod | ImageSampleDrefExplicitLod => (3, 6),
            ImageSampleProjDrefImplicitLod | ImageSampleProjDrefExplicitLod => (3, 6),
            ImageSparseSampleImplicitLod => (3, 5),
            ImageGather | ImageDrefGather | ImageSparseSampleDrefImplicitLod => (3, 6),
            _ => return None,
        };
        Some(ImageAccess {
            image: self.id(inst, image),
            coordinates: self.id(inst, image + 1),
            field: Field(image + 1),
            mask: ImageOperands::from_bits_retain(self.word(inst, mask)),
            operands: self.ids_from(inst, mask + 1),
            head: self.words(inst).get(image..mask)?,
        })
    }
}
