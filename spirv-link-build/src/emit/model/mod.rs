//! Decides what `shaders.rs` holds: its items, their names, and which outputs each API can use.
//! Every error of code generation arises here. `file.rs` lists the steps.

mod binding_flags;
mod constant_groups;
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
mod live;
mod merge;
mod names;
mod pipelines;
mod plain;
mod ray_tracing;
mod rust_type;
mod sets;
mod shared;
mod struct_names;
mod structs;
mod testing;
mod translator;
mod type_layout;
mod vertex_buffer;
mod vertex_overrides;
mod vulkan;
mod vulkan_registry;
mod vulkan_requirements;
mod wgpu;
mod wgpu_binding;
mod wgpu_pipelines;

pub use {
    descriptor::*, entry_union::*, family::*, file::*, interface::*, key::*, libraries::*,
    limits::*, merge::*, names::*, plain::*, ray_tracing::*, rust_type::*, sets::*, shared::*,
    structs::*, testing::*, vertex_buffer::*, vulkan::*, vulkan_registry::*,
    vulkan_requirements::*, wgpu::*, wgpu_binding::*, wgpu_pipelines::*,
};

pub(crate) use live::*;
#[cfg(feature = "watch")]
pub use vertex_overrides::is_instance_name;
