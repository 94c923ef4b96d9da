//! Preprocesses arbitrary GLSL and looks for its imports.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spirv_link_build::fuzzing::glsl(bytes));
