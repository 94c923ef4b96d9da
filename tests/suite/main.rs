//! End-to-end tests.

mod bindings;
mod cases;
mod link;
