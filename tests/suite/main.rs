//! End-to-end tests.

mod cases;
mod link;
mod bindings;
