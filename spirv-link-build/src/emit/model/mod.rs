//! Decides what `shaders.rs` holds: its items, their names, and which outputs each API can use.
//! Every error of code generation arises here. `file.rs` lists the steps.

mod descriptor;
mod family;
mod file;
mod interface;
mod key;
mod layout;
mod merge;
mod names;
mod plain;
mod rust_type;
mod sets;
mod shared;
mod struct_names;
mod structs;
mod translator;
mod type_layout;
mod vertex_buffer;
mod vertex_overrides;
mod vulkan;
mod vulkan_features;
mod wgpu;
mod wgpu_binding;

pub use {
    descriptor::*, family::*, file::*, interface::*, key::*, merge::*, names::*, plain::*,
    rust_type::*, sets::*, shared::*, structs::*, vertex_buffer::*, vulkan::*, vulkan_features::*,
    wgpu::*, wgpu_binding::*,
};
