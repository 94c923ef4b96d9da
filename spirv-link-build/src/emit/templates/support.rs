/// A set of pipeline stages. The bits are Vulkan's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Stages(u32);

#[allow(missing_docs)]
impl Stages {
    pub const NONE: Self = Self(0);
    pub const VERTEX: Self = Self(0x1);
    pub const TESSELLATION_CONTROL: Self = Self(0x2);
    pub const TESSELLATION_EVALUATION: Self = Self(0x4);
    pub const GEOMETRY: Self = Self(0x8);
    pub const FRAGMENT: Self = Self(0x10);
    pub const COMPUTE: Self = Self(0x20);
    pub const TASK: Self = Self(0x40);
    pub const MESH: Self = Self(0x80);
    pub const RAY_GENERATION: Self = Self(0x100);
    pub const ANY_HIT: Self = Self(0x200);
    pub const CLOSEST_HIT: Self = Self(0x400);
    pub const MISS: Self = Self(0x800);
    pub const INTERSECTION: Self = Self(0x1000);
    pub const CALLABLE: Self = Self(0x2000);
    /// An OpenCL kernel, which Vulkan has no bit for.
    pub const KERNEL: Self = Self(0x4000_0000);

    /// The value of a `VkShaderStageFlags`.
    pub const fn bits(self) -> u32 {
        self.0
    }

    /// The stages of either set.
    pub const fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    /// Whether each of `other` is in this set.
    pub const fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}

impl ::core::ops::BitOr for Stages {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.union(other)
    }
}

/// A function that a pipeline can start at.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EntryPoint {
    /// The name to give the graphics API.
    pub name: &'static str,
    /// The one stage that it runs in.
    pub stage: Stages,
    /// With specialization constants at their defaults; `[1, 1, 1]` in a stage without workgroups.
    pub workgroup_size: [u32; 3],
}

impl EntryPoint {
    /// How many workgroups to dispatch to cover this many invocations.
    pub const fn workgroups(&self, [x, y, z]: [u32; 3]) -> [u32; 3] {
        let [width, height, depth] = self.workgroup_size;
        [x.div_ceil(width), y.div_ceil(height), z.div_ceil(depth)]
    }
}

/// Vulkan's descriptor types.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum BindingKind {
    Sampler,
    CombinedImageSampler,
    SampledImage,
    StorageImage,
    UniformTexelBuffer,
    StorageTexelBuffer,
    UniformBuffer,
    StorageBuffer,
    InputAttachment,
    AccelerationStructure,
    Tensor,
    Other,
}

/// A resource, where linking put it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Binding {
    /// As the shader spells it.
    pub name: &'static str,
    /// The descriptor set; wgpu calls it a group.
    pub set: u32,
    /// The number within the set.
    pub binding: u32,
    /// The descriptor type.
    pub kind: BindingKind,
    /// The number of descriptors: 1 unless it is an array, 0 for an array without a length.
    pub count: u32,
    /// The stages that use it.
    pub stages: Stages,
}

/// The push constants that some stages read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PushConstantRange {
    /// The stages that read it.
    pub stages: Stages,
    /// In bytes.
    pub offset: u32,
    /// In bytes.
    pub size: u32,
}

impl PushConstantRange {
    /// This range of a block's bytes, which start at offset 0.
    pub fn slice<'a>(&self, block: &'a [u8]) -> &'a [u8] {
        &block[self.offset as usize..][..self.size as usize]
    }
}

/// A constant that can be set when a pipeline is created.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpecConstant<T> {
    /// As the shader spells it.
    pub name: &'static str,
    /// The final id.
    pub id: u32,
    /// Its key in wgpu's `constants`: the id as text, or the name of a WGSL override with no `@id`.
    pub key: &'static str,
    /// Its value if it is not set.
    pub default: T,
}

/// The value that a pipeline gives one constant.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SpecValue {
    /// As in [`SpecConstant`].
    pub id: u32,
    /// As in [`SpecConstant`].
    pub key: &'static str,
    /// The type of the constant.
    pub scalar: Scalar,
    /// Its bytes are the low ones.
    pub bits: u64,
}

/// Several constants can have one id, as `local_size_x_id` and a named constant do. Vulkan takes each id once.
pub(super) fn set_values(fields: &[Option<SpecValue>]) -> Vec<SpecValue> {
    let mut bits_by_id = ::std::collections::HashMap::new();
    let values = fields.iter().flatten().filter(|value| {
        let earlier = bits_by_id.insert((value.id, value.key), value.bits);
        assert!(earlier.is_none_or(|bits| bits == value.bits), "two fields of `Overrides` have the id {}, but different values", value.id);
        earlier.is_none()
    });
    values.copied().collect()
}

impl SpecValue {
    /// How many bytes Vulkan takes for it.
    pub const fn size(&self) -> usize {
        match self.scalar {
            Scalar::I8 | Scalar::U8 => 1,
            Scalar::I16 | Scalar::U16 | Scalar::F16 => 2,
            Scalar::Bool | Scalar::I32 | Scalar::U32 | Scalar::F32 => 4,
            Scalar::I64 | Scalar::U64 | Scalar::F64 => 8,
        }
    }

    /// The number, as wgpu takes it.
    pub fn to_f64(self) -> f64 {
        match self.scalar {
            // Its exponent and fraction fit in an `f32`'s, with a bias that is 112 less.
            Scalar::F16 => {
                let bits = (self.bits as u32 & 0x8000) << 16 | (self.bits as u32 & 0x7FFF) << 13;
                f64::from(f32::from_bits(bits)) * 2_f64.powi(112)
            }
            Scalar::F32 => f32::from_bits(self.bits as u32).into(),
            Scalar::F64 => f64::from_bits(self.bits),
            Scalar::I8 | Scalar::I16 | Scalar::I32 | Scalar::I64 => self.bits as i64 as f64,
            _ => self.bits as f64,
        }
    }
}

/// The components of a vertex attribute, or the type of a constant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[allow(missing_docs)]
pub enum Scalar {
    Bool,
    I8,
    U8,
    I16,
    U16,
    I32,
    U32,
    I64,
    U64,
    F16,
    F32,
    F64,
}

/// One input of a vertex stage.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct VertexAttribute {
    /// As the shader spells it, with the index of the column or element if it has several.
    pub name: &'static str,
    /// Its location in the shader.
    pub location: u32,
    /// The type of each component.
    pub scalar: Scalar,
    /// From 1 to 4.
    pub components: u32,
    /// Where it lies in the generated `Vertex`, in bytes.
    pub offset: u32,
}

/// Plain data that lies in memory as a shader expects it.
pub trait ShaderData: Copy {
    /// The value whose bytes are all zero.
    fn zeroed() -> Self;

    /// Writes it, without its padding, at the start of `bytes`. Panics if they are too few.
    fn write_to(&self, bytes: &mut [u8]);

    /// Reads it from the start of `bytes`. Panics if they are too few.
    fn read_from(bytes: &[u8]) -> Self;

    /// As `read_from`, but with no copy of it on the stack.
    fn read_in_place(&mut self, bytes: &[u8]) {
        *self = Self::read_from(bytes);
    }
}

/// The bytes of `items`, one after another, as for a vertex or index buffer.
pub fn slice_to_bytes<T: ShaderData>(items: &[T]) -> Vec<u8> {
    let mut bytes = vec![0; ::core::mem::size_of_val(items)];
    write_each(items, &mut bytes);
    bytes
}

/// The bytes of `items`, each at a multiple of `alignment`, as dynamic offsets need them. Also returns
/// the offset from one item to the next.
pub fn slice_to_aligned_bytes<T: ShaderData>(items: &[T], alignment: u32) -> (Vec<u8>, u32) {
    let stride = ::core::mem::size_of::<T>().next_multiple_of(alignment as usize);
    let mut bytes = vec![0; items.len().max(1) * stride];
    for (index, item) in items.iter().enumerate() {
        item.write_to(&mut bytes[index * stride..]);
    }
    (bytes, stride as u32)
}

fn write_each<T: ShaderData>(items: &[T], bytes: &mut [u8]) {
    for (index, item) in items.iter().enumerate() {
        item.write_to(&mut bytes[index * ::core::mem::size_of::<T>()..]);
    }
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        impl ShaderData for $number {
            fn zeroed() -> Self {
                Self::default()
            }

            fn write_to(&self, bytes: &mut [u8]) {
                let own = self.to_le_bytes();
                bytes[..own.len()].copy_from_slice(&own);
            }

            fn read_from(bytes: &[u8]) -> Self {
                Self::from_le_bytes(::core::array::from_fn(|index| bytes[index]))
            }
        }
    )*};
}

numbers!(i8, u8, i16, u16, i32, u32, i64, u64, f32, f64);

impl<T: ShaderData, const N: usize> ShaderData for [T; N] {
    fn zeroed() -> Self {
        [T::zeroed(); N]
    }

    fn write_to(&self, bytes: &mut [u8]) {
        write_each(self, bytes);
    }

    fn read_in_place(&mut self, bytes: &[u8]) {
        for (index, item) in self.iter_mut().enumerate() {
            item.read_in_place(&bytes[index * ::core::mem::size_of::<T>()..]);
        }
    }

    fn read_from(bytes: &[u8]) -> Self {
        ::core::array::from_fn(|index| T::read_from(&bytes[index * ::core::mem::size_of::<T>()..]))
    }
}

/// An array element followed by `N` bytes of padding. Make one with `.into()`.
#[repr(C)]
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Padded<T, const N: usize> {
    /// The element.
    pub value: T,
    padding: [u8; N],
}

impl<T, const N: usize> From<T> for Padded<T, N> {
    fn from(value: T) -> Self {
        let padding = [0; N];
        Self { value, padding }
    }
}

impl<T: ShaderData, const N: usize> ShaderData for Padded<T, N> {
    fn zeroed() -> Self {
        T::zeroed().into()
    }

    fn write_to(&self, bytes: &mut [u8]) {
        self.value.write_to(bytes);
    }

    fn read_from(bytes: &[u8]) -> Self {
        T::read_from(bytes).into()
    }

    fn read_in_place(&mut self, bytes: &[u8]) {
        self.value.read_in_place(bytes);
    }
}

/// A module's bytes, aligned as its words would be.
#[repr(C, align(4))]
pub(super) struct Aligned<B: ?Sized>(pub(super) B);

pub(super) type Words = ::std::sync::OnceLock<Vec<u32>>;

/// An embedded module.
pub(super) struct Blob {
    pub(super) code: &'static Aligned<[u8]>,
    pub(super) words: Words,
}

impl Blob {
    pub(super) fn bytes(&self) -> &'static [u8] {
        &self.code.0
    }

    /// A copy, since only `unsafe` could view the bytes as words.
    pub(super) fn words(&self) -> &[u32] {
        self.words.get_or_init(|| self.bytes().chunks(4).map(u32::read_from).collect())
    }
}
