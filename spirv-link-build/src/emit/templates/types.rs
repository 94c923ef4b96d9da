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

            fn read_in_place(&mut self, _bytes: &[u8]) {
                $(self.$field.read_in_place(&_bytes[$offset..]);)*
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
    ($name:ident, $item:ty, offset: $offset:literal, stride: $stride:literal, least: $least:literal, $read:ident $(, $copies:literal)?) => {
        impl $name {
            /// Where the closing array starts, in bytes.
            pub const ITEMS_OFFSET: usize = $offset;
            /// From one of its items to the next, in bytes.
            pub const ITEM_STRIDE: usize = $stride;

            /// The size of a buffer that holds `count` items, in bytes. wgpu binds none that is
            /// smaller than the block with one item, so for it too few items are followed by zeros.
            pub const fn size_with(count: usize) -> usize {
                let (size, least): (usize, usize) = (Self::ITEMS_OFFSET + count * Self::ITEM_STRIDE, $least);
                size + least.saturating_sub(size)
            }

            /// The bytes of this block followed by `items`.
            pub fn to_bytes_with(&self, items: &[$item]) -> ::std::vec::Vec<u8> {
                let mut bytes = self.to_bytes();
                bytes.resize(Self::size_with(items.len()), 0);
                for (index, item) in items.iter().enumerate() {
                    item.write_to(&mut bytes[Self::ITEMS_OFFSET + index * Self::ITEM_STRIDE..]);
                }
                bytes
            }

            /// The whole items in the bytes of such a block.
            pub fn items_from_bytes(bytes: &[u8]) -> ::std::vec::Vec<$item> {
                let items = bytes.get(Self::ITEMS_OFFSET..).unwrap_or_default();
                $read!(items.chunks_exact(Self::ITEM_STRIDE), $item $(, $copies)?)
            }
        }
    };
}

#[allow(unused_macros)]
macro_rules! small_items {
    ($chunks:expr, $item:ty) => {
        $chunks.map(ShaderData::read_from).collect()
    };
}

/// Reads items without ever having one on the stack.
#[allow(unused_macros)]
macro_rules! large_items {
    ($chunks:expr, $item:ty, $copies:literal) => {{
        let (mut item, mut items) = (zeroed_box!($item, $copies), ::std::vec::Vec::new());
        for chunk in $chunks {
            item.read_in_place(chunk);
            items.extend_from_slice(::core::slice::from_ref(&*item));
        }
        items
    }};
}

/// Safe Rust makes a value on the stack before it boxes it, so this takes a thread with a stack for
/// that many copies. The web has no threads.
#[allow(unused_macros)]
macro_rules! zeroed_box {
    ($ty:ty, $copies:literal) => {{
        #[cfg(not(target_family = "wasm"))]
        let zeroed = {
            let thread = ::std::thread::Builder::new().stack_size(::core::mem::size_of::<$ty>().saturating_mul($copies));
            let thread = thread.spawn(|| ::std::boxed::Box::new(<$ty as ShaderData>::zeroed()));
            thread.ok().and_then(|it| it.join().ok()).expect("no thread with a large stack")
        };
        #[cfg(target_family = "wasm")]
        #[allow(unsafe_code)]
        // SAFETY: the type is not empty and holds only numbers, for which zero bytes are a value.
        let zeroed = unsafe {
            let layout = ::std::alloc::Layout::new::<$ty>();
            let pointer = ::std::alloc::alloc_zeroed(layout).cast::<$ty>();
            if pointer.is_null() {
                ::std::alloc::handle_alloc_error(layout);
            }
            ::std::boxed::Box::from_raw(pointer)
        };
        zeroed
    }};
}

#[allow(unused_macros)]
macro_rules! large {
    ($name:ident, copies: $copies:literal) => {
        impl $name {
            /// All zeros, on the heap, since `default` may overflow the stack.
            pub fn boxed() -> ::std::boxed::Box<Self> {
                zeroed_box!($name, $copies)
            }

            /// As `from_bytes`, but on the heap.
            pub fn boxed_from_bytes(bytes: &[u8]) -> ::core::option::Option<::std::boxed::Box<Self>> {
                let (bytes, mut boxed) = (bytes.get(..Self::SIZE)?, Self::boxed());
                boxed.read_in_place(bytes);
                Some(boxed)
            }
        }
    };
}

#[allow(unused_macros)]
macro_rules! padded {
    ($name:ident, $value:ty) => {
        impl ::core::convert::From<$value> for $name {
            fn from(value: $value) -> Self {
                Self { value, ..ShaderData::zeroed() }
            }
        }
    };
}

#[allow(unused_macros)]
macro_rules! address {
    ($name:ident $(, stride: $stride:literal)?) => {
        impl ::core::convert::From<u64> for $name {
            fn from(value: u64) -> Self {
                Self { value }
            }
        }

        impl ::core::convert::From<$name> for u64 {
            fn from(address: $name) -> Self {
                address.value
            }
        }

        $(impl $name {
            /// The address that lies `count` elements further, as adding `count` in the shader gives it.
            pub const fn offset(self, count: u64) -> Self {
                Self { value: self.value + count * $stride }
            }
        })?
    };
}

#[allow(unused_macros)]
macro_rules! castable {
    ($name:ident) => {
        impl $name {
            /// The bytes that the shader expects, with no copy.
            pub fn as_bytes(&self) -> &[u8] {
                ::bytemuck::bytes_of(self)
            }
        }
    };
}

/// For another crate's type that converts to and from an array of the same bytes.
#[allow(unused_macros)]
macro_rules! like_array {
    ($($name:ty: $array:ty, $from:expr, $to:expr;)*) => {$(
        impl ShaderData for $name {
            fn zeroed() -> Self {
                $from(<$array>::zeroed())
            }

            fn write_to(&self, bytes: &mut [u8]) {
                let array: $array = $to(*self);
                array.write_to(bytes);
            }

            fn read_from(bytes: &[u8]) -> Self {
                $from(<$array>::read_from(bytes))
            }
        }
    )*};
}
