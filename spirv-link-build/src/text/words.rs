//! The names of opcodes, enumerants and mask bits.

use std::collections::HashMap;
use std::sync::LazyLock;

use rspirv::grammar::{debuginfo, opencl_debuginfo_100};

use crate::base::Map;
use crate::module::Linkage;
use crate::module::grammar::{self, OpInfo, OperandKind};

static OPCODES: LazyLock<Map<&str, &OpInfo>> = LazyLock::new(|| {
    let all = grammar::by_opcode().iter().flatten();
    all.map(|&info| (info.name, info)).collect()
});

/// Older names that do not merely differ in their vendor's suffix.
const RENAMED: [(&str, &str); 2] = [
    ("TypeCooperativeVectorNV", "TypeVectorIdEXT"),
    (
        "RayQueryGetClusterIdNV",
        "RayQueryGetIntersectionClusterIdNV",
    ),
];

/// How a suffix changes when an extension is promoted or changes hands.
const PROMOTIONS: [(&str, &str); 7] = [
    ("KHR", ""),
    ("EXT", ""),
    ("GOOGLE", ""),
    ("NV", "KHR"),
    ("NV", "EXT"),
    ("INTEL", "ALTERA"),
    ("INTEL", "EXT"),
];

/// Looks up `name`, and then what it may be called today.
fn by_any_name<T>(name: &str, find: impl Fn(&str) -> Option<T>) -> Option<T> {
    find(name).or_else(|| {
        let renamed = RENAMED.iter().find(|(old, _)| *old == name);
        let promoted = |(old, new)| find(&format!("{}{new}", name.strip_suffix(old)?));
        let renamed = renamed.and_then(|(_, new)| find(new));
        renamed.or_else(|| PROMOTIONS.into_iter().find_map(promoted))
    })
}

/// `name` has no `Op` before it.
pub(super) fn opcode(name: &str) -> Option<&'static OpInfo> {
    by_any_name(name, |name| OPCODES.get(name).copied())
}

pub(super) fn opcode_names() -> Vec<String> {
    OPCODES.keys().map(|name| format!("Op{name}")).collect()
}

/// The values of one kind of operand.
pub(super) enum Vocabulary {
    Enum {
        name: fn(u32) -> Option<String>,
        value: fn(&str) -> Option<u32>,
    },
    /// The names of 0, 1, 2 and so on, between spaces. `-` is a value that has none.
    List(&'static str),
    /// The name of the empty mask, and that of each bit.
    Mask(&'static str, Vec<(String, u32)>),
}

macro_rules! vocabularies {
    (enums: $($enum:ident)*; masks: $($mask:ident $zero:literal)*;) => {
        HashMap::from([
            $((OperandKind::$enum, Vocabulary::Enum {
                name: |value| spirv::$enum::from_u32(value).map(|known| format!("{known:?}")),
                value: |name| name.parse::<spirv::$enum>().ok().map(|known| known as u32),
            }),)*
            $((OperandKind::$mask, {
                let bits = spirv::$mask::all().iter_names();
                Vocabulary::Mask($zero, bits.map(|(name, bit)| (bit_name(name), bit.bits())).collect())
            }),)*
        ])
    };
}

static VOCABULARIES: LazyLock<HashMap<OperandKind, Vocabulary>> = LazyLock::new(|| {
    let mut all = vocabularies! {
        enums: SourceLanguage ExecutionModel AddressingModel MemoryModel ExecutionMode StorageClass
            SamplerAddressingMode SamplerFilterMode ImageFormat ImageChannelOrder ImageChannelDataType
            FPRoundingMode FPDenormMode QuantizationModes FPOperationMode OverflowModes LinkageType
            AccessQualifier HostAccessQualifier FunctionParameterAttribute Decoration BuiltIn Scope
            GroupOperation Capability PackedVectorFormat CooperativeMatrixLayout TensorClampMode
            InitializationModeQualifier LoadCacheControl StoreCacheControl
            NamedMaximumNumberOfRegisters FPEncoding;
        masks: ImageOperands "None" FPFastMathMode "None" SelectionControl "None" LoopControl "None"
            FunctionControl "None" MemoryAccess "None" RawAccessChainOperands "None"
            CooperativeMatrixOperands "NoneKHR" CooperativeMatrixReduce "!0"
            TensorAddressingOperands "None" MatrixMultiplyAccumulateOperands "None"
            TensorOperands "NoneARM";
    };
    // Rust's names cannot start with a digit, so the `spirv` crate prefixes these.
    let dimensions = Vocabulary::Enum {
        name: |value| Some(format!("{:?}", spirv::Dim::from_u32(value)?).split_off("Dim".len())),
        value: |name| Some(format!("Dim{name}").parse::<spirv::Dim>().ok()? as u32),
    };
    all.insert(OperandKind::Dim, dimensions);
    all.extend(debug_vocabularies());
    all
});

/// The enumerants of `DebugInfo` and `OpenCL.DebugInfo.100`, which the `spirv` crate lacks.
fn debug_vocabularies() -> [(OperandKind, Vocabulary); 11] {
    use OperandKind::{Debuginfo, OpenclDebuginfo100 as OpenCl};
    use Vocabulary::List;
    use debuginfo::ExtOperandKind as Old;
    use opencl_debuginfo_100::ExtOperandKind as New;
    const FLAGS: &str = "IsProtected IsPrivate IsLocal IsDefinition FwdDecl Artificial Explicit Prototyped \
        ObjectPointer StaticMember IndirectVariable LValueReference RValueReference IsOptimized IsEnumClass \
        TypePassByValue TypePassByReference";
    const COMPOSITES: &str = "Class Structure Union";
    const QUALIFIERS: &str = "ConstType VolatileType RestrictType AtomicType";
    const OPERATIONS: &str =
        "Deref Plus Minus PlusUconst BitPiece Swap Xderef StackValue Constu Fragment";
    let old = List("Unspecified Address Boolean - Float Signed SignedChar Unsigned UnsignedChar");
    let new = List("Unspecified Address Boolean Float Signed SignedChar Unsigned UnsignedChar");
    let entities = List("ImportedModule ImportedDeclaration");
    let flags = || {
        let bits = FLAGS.split(' ').zip(0..);
        let bits = bits.map(|(name, bit)| (format!("Flag{name}"), 1 << bit));
        Vocabulary::Mask("None", bits.chain([("FlagIsPublic".into(), 3)]).collect())
    };
    [
        (Debuginfo(Old::DebugInfoFlags), flags()),
        (OpenCl(New::DebugInfoFlags), flags()),
        (Debuginfo(Old::DebugBaseTypeAttributeEncoding), old),
        (OpenCl(New::DebugBaseTypeAttributeEncoding), new),
        (Debuginfo(Old::DebugCompositeType), List(COMPOSITES)),
        (OpenCl(New::DebugCompositeType), List(COMPOSITES)),
        (Debuginfo(Old::DebugTypeQualifier), List(QUALIFIERS)),
        (OpenCl(New::DebugTypeQualifier), List(QUALIFIERS)),
        (Debuginfo(Old::DebugOperation), List(OPERATIONS)),
        (OpenCl(New::DebugOperation), List(OPERATIONS)),
        (OpenCl(New::DebugImportedEntity), entities),
    ]
}

/// Values that are newer than the `spirv` crate.
const NEWER: [(OperandKind, &str, u32); 2] = [
    (
        OperandKind::Capability,
        "WeakLinkageAMD",
        Linkage::WEAK_CAPABILITY,
    ),
    (OperandKind::LinkageType, "WeakAMD", 3),
];

/// Khronos's spelling of a bit that the `spirv` crate spells in capitals.
fn bit_name(capitals: &str) -> String {
    const AS_THEY_ARE: &str = "KHR EXT NV ARM INTEL ALTERA NSZ CB ATF32INTEL BTF32INTEL";
    let spell = |word: &str| match word {
        "NAN" => "NaN".to_owned(),
        _ if word.is_empty() || AS_THEY_ARE.split(' ').any(|it| it == word) => word.to_owned(),
        _ => word[..1].to_owned() + &word[1..].to_ascii_lowercase(),
    };
    capitals.split('_').map(spell).collect()
}

pub(super) fn is_mask(kind: OperandKind) -> bool {
    matches!(VOCABULARIES.get(&kind), Some(Vocabulary::Mask(..)))
}

/// `None` if the value, or one of its bits, has no name.
pub(super) fn name_of(kind: OperandKind, value: u32) -> Option<String> {
    let known = match VOCABULARIES.get(&kind)? {
        Vocabulary::Enum { name, .. } => name(value),
        Vocabulary::List(names) => {
            let name = names.split(' ').nth(value as usize);
            name.filter(|&name| name != "-").map(String::from)
        }
        Vocabulary::Mask(zero, _) if value == 0 => Some((*zero).into()),
        Vocabulary::Mask(_, bits) => {
            let name = |bit| Some(&*bits.iter().find(|known| known.1 == bit)?.0);
            let names: Option<Vec<_>> = bits_of(value).map(name).collect();
            names.map(|names| names.join("|"))
        }
    };
    let mut newer = NEWER.iter();
    known.or_else(|| Some(newer.find(|row| (row.0, row.2) == (kind, value))?.1.into()))
}

pub(super) fn bits_of(mask: u32) -> impl Iterator<Item = u32> {
    (0..32).map(|at| 1 << at).filter(move |bit| mask & bit != 0)
}

/// The value of one enumerant, or of one name of a mask.
pub(super) fn value_of(kind: OperandKind, name: &str) -> Option<u32> {
    let known = match VOCABULARIES.get(&kind)? {
        Vocabulary::Enum { value, .. } => value(name),
        Vocabulary::List(names) => {
            let mut values = names.split(' ').zip(0..);
            values.find_map(|(known, value)| (known == name && known != "-").then_some(value))
        }
        Vocabulary::Mask(zero, _) if name == *zero || name == "None" => Some(0),
        Vocabulary::Mask(_, bits) => by_any_name(name, |name| {
            Some(bits.iter().find(|known| known.0 == name)?.1)
        }),
    };
    known.or_else(|| Some(NEWER.iter().find(|row| (row.0, row.1) == (kind, name))?.2))
}

/// All names of a kind of operand, to suggest one for a misspelling.
pub(super) fn names_of(kind: OperandKind) -> Vec<String> {
    // Enumerants are given out in blocks, all of them below this so far.
    const VALUES: u32 = 8192;
    match VOCABULARIES.get(&kind) {
        Some(Vocabulary::Mask(_, bits)) => bits.iter().map(|(name, _)| name.clone()).collect(),
        _ => (0..VALUES)
            .filter_map(|value| name_of(kind, value))
            .collect(),
    }
}
