//! Decides what `shaders.rs` holds: its items, their names, and which outputs each API can use.
//! Every error of code generation arises here. `file.rs` lists the steps.

mod descriptor;
mod entry_union;
mod family;
mod file;
mod interface;
mod key;
mod layout;
mod libraries;
mod limit_needs;
mod limits;
mod merge;
mod names;
mod pipelines;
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
mod wgpu_pipelines;

pub use {
    descriptor::*, entry_union::*, family::*, file::*, interface::*, key::*, libraries::*,
    limits::*, merge::*, names::*, plain::*, rust_type::*, sets::*, shared::*, structs::*,
    vertex_buffer::*, vulkan::*, vulkan_features::*, wgpu::*, wgpu_binding::*, wgpu_pipelines::*,
};
