//! End-to-end tests.

mod bindings;
mod build;
mod cases;
mod link;
