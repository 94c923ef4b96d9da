#[allow(unused_imports)]
use super::{Padded, ShaderData};

/// Checks a struct against the shader's offsets, and gives it its conversions.
#[allow(unused_macros)]
macro_rules! layout {
    ($name:ident, $size:literal, { $($field:ident: $offset:literal),* }, { $($padding:ident),* }) => {
        const _: () = {
            assert!(::core::mem::size_of::<$name>() == $size);
            $(assert!(::core::mem::offset_of!($name, $field) == $offset);)*
        };

        impl $name {
            /// In bytes, with the padding.
            pub const SIZE: usize = $size;

            /// The bytes that the shader expects.
            #[allow(clippy::wrong_self_convention)]
            pub fn to_bytes(&self) -> ::std::vec::Vec<u8> {
                super::slice_to_bytes(::core::slice::from_ref(self))
            }

            /// Reads the start of `bytes`; `None` if there are fewer than `SIZE`.
            pub fn from_bytes(bytes: &[u8]) -> ::core::option::Option<Self> {
                bytes.get(..Self::SIZE).map(Self::read_from)
            }
        }

        impl ::core::default::Default for $name {
            fn default() -> Self {
                Self::zeroed()
            }
        }

        impl ShaderData for $name {
            fn zeroed() -> Self {
                Self { $($field: ShaderData::zeroed(),)* $($padding: ShaderData::zeroed(),)* }
            }

            fn write_to(&self, _bytes: &mut [u8]) {
                $(self.$field.write_to(&mut _bytes[$offset..]);)*
            }

            fn read_from(_bytes: &[u8]) -> Self {
                Self {
                    $($field: ShaderData::read_from(&_bytes[$offset..]),)*
                    $($padding: ShaderData::zeroed(),)*
                }
            }
        }
    };
}

/// Adds the conversions of a block that ends in an array without a length.
#[allow(unused_macros)]
macro_rules! items {
    ($name:ident, $item:ty, offset: $offset:literal, stride: $stride:literal) => {
        impl $name {
            /// Where the closing array starts, in bytes.
            pub const ITEMS_OFFSET: usize = $offset;
            /// From one of its items to the next, in bytes.
            pub const ITEM_STRIDE: usize = $stride;

            /// The size of a buffer that holds `count` items, in bytes.
            pub const fn size_with(count: usize) -> usize {
                Self::ITEMS_OFFSET + count * Self::ITEM_STRIDE
            }

            /// The bytes of this block followed by `items`.
            #[allow(clippy::wrong_self_convention)]
            pub fn to_bytes_with(&self, items: &[$item]) -> ::std::vec::Vec<u8> {
                let mut bytes = self.to_bytes();
                bytes.resize(Self::size_with(items.len()), 0);
                for (index, item) in items.iter().enumerate() {
                    item.write_to(&mut bytes[Self::size_with(index)..]);
                }
                bytes
            }

            /// The whole items in the bytes of such a block.
            pub fn items_from_bytes(bytes: &[u8]) -> ::std::vec::Vec<$item> {
                let items = bytes.get(Self::ITEMS_OFFSET..).unwrap_or_default();
                items.chunks_exact(Self::ITEM_STRIDE).map(ShaderData::read_from).collect()
            }
        }
    };
}
