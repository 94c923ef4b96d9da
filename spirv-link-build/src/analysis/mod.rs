//! Read-only questions about a module. Those about one id are methods of `Module`.

mod addresses;
mod capabilities;
mod constants;
mod describe;
mod formulas;
mod layout;
mod locations;
mod origin;
mod signatures;
mod symbols;
mod types;
mod uses;
mod variables;
mod workgroup;

pub(crate) use capabilities::GLSL;
pub(crate) use constants::Defaults;
pub(crate) use describe::demangle;
#[cfg(feature = "wgsl")]
pub(crate) use formulas::OPERATORS;
pub(crate) use layout::{MatrixLayout, members_of};
pub(crate) use locations::{Cell, INTERPOLATION, Leaf, Leaves, cells_of, is_arrayed};
pub(crate) use signatures::{Parameter, parameters};
pub(crate) use symbols::{Summary, Symbol, plain_name};
pub(crate) use uses::{CallGraph, FunctionIndex, Reach, Uses};
pub(crate) use variables::is_singleton;
pub(crate) use workgroup::WorkgroupSize;
