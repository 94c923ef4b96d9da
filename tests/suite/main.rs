//! End-to-end tests.

mod cases;
