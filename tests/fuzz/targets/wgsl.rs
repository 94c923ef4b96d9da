//! Looks for the imports of arbitrary WGSL.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spirv_link_build::fuzzing::wgsl(bytes));
