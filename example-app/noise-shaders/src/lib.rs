//! A shader crate. Its module is `noise_shaders::gradient`; there is no Rust in it.
