//! A shader crate. Its library is `noise-shaders::gradient`; there is no Rust in it.
