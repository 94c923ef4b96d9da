//! What a compiled module offers to importers, independent of any language.
//!
//! It holds no line numbers, bindings or function bodies, so most edits leave it unchanged.

pub(super) mod describe;
mod docs;
pub(super) mod for_rust;
mod packing;
mod references;

use crate::base::{Map, Set, stored};
use crate::reflect::{Access, Constant, Image, Scalar, half_to_f64};

#[derive(Debug, Default)]
pub(crate) struct Interface {
    /// Names are unique, and each struct comes after those that it contains.
    pub(super) structs: Vec<Struct>,
    /// These are sorted by name. Only overloads share a name.
    pub(super) items: Vec<Item>,
    /// The file that declares each item, where that is known. Several modules may have an item from one file.
    pub(super) files: Map<String, String>,
}

#[derive(Debug)]
pub struct Item {
    pub name: String,
    /// Whether other packages see it too.
    pub is_public: bool,
    pub kind: ItemKind,
}

#[derive(Debug)]
pub enum ItemKind {
    Struct(StructId),
    Function(Signature),
    /// The bits of each scalar in it, in order.
    Constant(Type, Vec<u64>),
    /// A specialization constant, with the bits of its default.
    Override(Scalar, u64),
    Variable(Variable),
    /// The reason why other languages cannot import it.
    Unavailable(String),
}

#[derive(Clone, Debug)]
pub struct Signature {
    pub parameters: Vec<Parameter>,
    pub result: Option<Type>,
}

#[derive(Clone, Debug)]
pub struct Parameter {
    pub name: String,
    pub ty: Type,
    pub passing: Passing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Passing {
    Value,
    /// A pointer to a copy is passed, as glslang does for `in`.
    Copy,
    Out,
    InOut,
}

#[derive(Debug)]
pub struct Variable {
    pub space: Space,
    pub ty: Type,
    pub form: Form,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Space {
    /// A uniform buffer or a push constant.
    Uniform,
    Storage(Access),
    Handle,
    Private,
    Workgroup,
}

/// How a variable relates to an interface block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// It is not a block. In a buffer, it is the only member of an unnamed block.
    Value,
    /// It is a block, or an array of them.
    Block,
    /// It is a block whose members are global names. The item has the block's name.
    Members,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct StructId(pub usize);

#[derive(Debug)]
pub struct Struct {
    pub name: String,
    pub members: Vec<(String, Type)>,
    /// This is equal for structs with the same name and members, whichever modules they are from.
    pub fingerprint: String,
    /// The WGSL file that declares it, and its name there.
    pub origin: Option<(String, String)>,
    /// This is set if `@size` or `@align` change the natural layout.
    pub layout: Option<Layout>,
    /// This is set if the members lie behind a buffer address. They may then name later structs too.
    pub reference: Option<Reference>,
}

/// How the memory behind a buffer address is laid out and accessed.
#[derive(Clone, Debug, Default)]
pub struct Reference {
    pub packing: Packing,
    pub is_row_major: bool,
    pub offsets: Vec<u32>,
    /// Every address of this type is a multiple of it.
    pub alignment: u32,
    pub is_read_only: bool,
    pub is_coherent: bool,
    pub is_volatile: bool,
    /// Why other files cannot declare it.
    pub fault: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Packing {
    #[default]
    Scalar,
    Std430,
    Std140,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layout {
    pub offsets: Vec<u32>,
    pub size: u32,
    pub align: u32,
}

#[derive(Clone, Debug)]
pub enum Type {
    /// A scalar is a vector with one component.
    Vector(Scalar, u32),
    Matrix {
        scalar: Scalar,
        columns: u32,
        rows: u32,
    },
    Array(Box<Type>, Option<u32>),
    Struct(StructId),
    /// The address of a struct that has a [`Reference`].
    Address(StructId),
    Texture(Image),
    StorageTexture(Image, Access),
    Combined(Image),
    Sampler {
        compares: bool,
    },
    AccelerationStructure,
}

/// A result whose error says why a language cannot express something.
pub type Spelling<T = String> = Result<T, String>;

impl Type {
    /// Whether it is made of numbers, unlike a texture or a sampler.
    pub fn is_data(&self) -> bool {
        use Type::{Address, Matrix, Struct, Vector};
        matches!(
            self.element(),
            Vector(..) | Matrix { .. } | Struct(_) | Address(_)
        )
    }

    pub fn element(&self) -> &Self {
        match self {
            Self::Array(element, _) => element.element(),
            other => other,
        }
    }
}

impl ItemKind {
    /// Whether it is a constant of floats, of which one is outside the range of an `i32`.
    #[cfg(feature = "wgsl")]
    pub fn is_beyond_i32(&self) -> bool {
        matches!(self, Self::Constant(ty, bits) if matches!(ty.element(), Type::Vector(Scalar::F32, _))
        && bits.iter().any(|&it| f32::from_bits(it as u32).abs() >= -(i32::MIN as f32)))
    }
    /// The constant for generated code; `None` for other items, and for constants that hold a struct.
    pub fn to_constant(&self, name: &str, file: &str) -> Option<Constant> {
        let Self::Constant(ty, bits) = self else {
            return None;
        };
        let (mut ty, mut lengths) = (ty, Vec::new());
        while let Type::Array(element, length) = ty {
            lengths.push((*length)?);
            ty = element;
        }
        let (scalar, inner) = match *ty {
            Type::Vector(scalar, 1) => (scalar, vec![]),
            Type::Vector(scalar, count) => (scalar, vec![count]),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => (scalar, vec![columns, rows]),
            _ => return None,
        };
        lengths.extend(inner);
        Constant::new(name, file, scalar, lengths, bits)
    }
}

impl Interface {
    /// Whether it has items that only their own package can be sure to see.
    pub fn has_unmarked_items(&self) -> bool {
        self.items.iter().any(|it| !it.is_public)
    }

    /// The name of each item that other languages cannot import, with the reason.
    pub fn unavailable(&self) -> impl Iterator<Item = (&str, &str)> {
        self.items.iter().filter_map(|item| match &item.kind {
            ItemKind::Unavailable(reason) => Some((&*item.name, &**reason)),
            _ => None,
        })
    }

    pub(super) fn member_types(&self, id: StructId) -> impl Iterator<Item = &Type> {
        self.structs[id.0].members.iter().map(|it| &it.1)
    }

    /// The structs that `types` contain or point to at any depth, each after those that it contains.
    pub(super) fn structs_in<'a>(
        &'a self,
        types: impl IntoIterator<Item = &'a Type>,
    ) -> Vec<StructId> {
        let (mut pending, mut found) = (Vec::from_iter(types), Set::new());
        while let Some(ty) = pending.pop() {
            if let Type::Struct(id) | Type::Address(id) = ty.element()
                && found.insert(id.0)
            {
                pending.extend(self.member_types(*id));
            }
        }
        found.into_iter().map(StructId).collect()
    }

    /// Prints a constant of type `ty` as nested constructors, taking its scalars from `bits`.
    pub(super) fn literal(
        &self,
        ty: &Type,
        bits: &mut std::slice::Iter<u64>,
        constructor: &dyn Fn(&Type) -> Spelling,
        scalar: fn(Scalar, u64) -> Spelling,
    ) -> Spelling {
        let repeated = |part: Type, count: u32| vec![part; count as usize];
        let parts = match ty {
            &Type::Vector(of, 1) => return scalar(of, bits.next().copied().unwrap_or_default()),
            &Type::Vector(of, count) => repeated(Type::Vector(of, 1), count),
            &Type::Matrix {
                scalar,
                columns,
                rows,
            } => repeated(Type::Vector(scalar, rows), columns),
            Type::Array(element, length) => repeated((**element).clone(), length.unwrap_or(0)),
            Type::Struct(id) => self.member_types(*id).cloned().collect(),
            _ => Vec::new(),
        };
        let parts = parts
            .iter()
            .map(|part| self.literal(part, bits, constructor, scalar));
        let parts = parts.collect::<Spelling<Vec<_>>>()?;
        Ok(format!("{}({})", constructor(ty)?, parts.join(", ")))
    }
}

/// Prints a number as both GLSL and WGSL write it, without a suffix.
pub fn number(scalar: Scalar, bits: u64) -> Spelling {
    let float = match scalar {
        Scalar::Bool => return Ok((bits != 0).to_string()),
        Scalar::F64 => f64::from_bits(bits),
        Scalar::F32 => f32::from_bits(bits as u32).into(),
        Scalar::F16 => half_to_f64(bits),
        _ => return Ok(scalar.integer(bits).to_string()),
    };
    // Compilers read a double and round it, so the short form must survive both steps.
    let short = format!("{:?}", float as f32);
    let is_exact = |read: f64| read as f32 == float as f32;
    match scalar {
        _ if !float.is_finite() => Err("it holds a number that is not finite".into()),
        Scalar::F32 if short.parse().is_ok_and(is_exact) => Ok(short),
        _ => Ok(format!("{float:?}")),
    }
}

/// Splits `Rgba16f` into `rgba16` and `f`. SPIR-V, GLSL and WGSL differ in the ending.
pub fn split_format(format: &str) -> (String, String) {
    let mut channels = format.to_ascii_lowercase();
    let ending = channels.split_off(channels.trim_end_matches(char::is_alphabetic).len());
    (channels, ending)
}

stored! {
    struct Interface { structs, items, files }
    struct Item { name, is_public, kind }
    struct Signature { parameters, result }
    struct Parameter { name, ty, passing }
    struct Variable { space, ty, form }
    struct StructId(index)
    struct Struct { name, members, fingerprint, origin, layout, reference }
    struct Reference { packing, is_row_major, offsets, alignment, is_read_only, is_coherent, is_volatile, fault }
    struct Layout { offsets, size, align }
}

stored! {
    enum ItemKind {
        0 => Struct(a),
        1 => Function(a),
        2 => Constant(a, b),
        3 => Override(a, b),
        4 => Variable(a),
        5 => Unavailable(a),
    }
    enum Passing { 0 => Value, 1 => Copy, 2 => Out, 3 => InOut }
    enum Space { 0 => Uniform, 1 => Storage(a), 2 => Handle, 3 => Private, 4 => Workgroup }
    enum Packing { 0 => Scalar, 1 => Std430, 2 => Std140 }
    enum Form { 0 => Value, 1 => Block, 2 => Members }
    enum Type {
        0 => Vector(a, b),
        1 => Matrix { scalar, columns, rows },
        2 => Array(a, b),
        3 => Struct(a),
        4 => Texture(a),
        5 => StorageTexture(a, b),
        6 => Combined(a),
        7 => Sampler { compares },
        8 => AccelerationStructure,
        9 => Address(a),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_read_back_as_their_bits() {
        let float = |value: f32| number(Scalar::F32, value.to_bits().into());
        assert_eq!(float(0.1).unwrap(), "0.1");
        assert_eq!(float(-0.0).unwrap(), "-0.0");
        // As a double, its shortest form rounds to the next float.
        let awkward = f32::from_bits(0x15AE_43FD);
        assert_eq!(
            float(awkward).unwrap().parse::<f64>().unwrap() as f32,
            awkward
        );
        assert!(float(f32::NAN).is_err());
        assert_eq!(number(Scalar::F16, 0xC100).unwrap(), "-2.5");
        assert_eq!(number(Scalar::I32, 0x8000_0000).unwrap(), "-2147483648");
        assert_eq!(number(Scalar::U32, 0xFFFF_FFFF).unwrap(), "4294967295");
    }
}
