//! Decides what `shaders.rs` holds: its items, their names, and which outputs each API can use.
//! Every error of code generation arises here. `file.rs` lists the steps.

mod constants;
mod descriptor;
mod family;
mod file;
mod interface;
mod key;
mod layout;
mod layout_overrides;
mod merge;
mod names;
mod plain;
mod rust_type;
mod sets;
mod shared;
mod structs;
mod translator;
mod vertex_buffer;
mod vertex_overrides;
mod vertex_stage;
pub mod vulkan;
pub mod wgpu;

pub use constants::{FixedConstant, Override, OverrideUse};
pub use descriptor::Descriptor;
pub use family::{Entry, Family, TypeAlias};
pub use file::{FamilyModule, ShadersFile};
pub use interface::{OutputInterface, PushRange};
pub use key::{Key, KeyField};
pub use merge::{Distinct, PerPermutation};
pub use names::{Identifier, ItemPath, constant_case};
pub use plain::{PlainItems, Resource};
pub use rust_type::{RustType, SerdeAdapter};
pub use sets::{DescriptorSet, FamilyLayout, SetBinding};
pub use shared::SharedSet;
pub use structs::{RustStruct, StructMember};
pub use vertex_buffer::{BufferAttribute, StepMode, VertexBuffer};
pub use vertex_stage::{InterleavedVertex, VertexStage};
