//! Assembles arbitrary text, and prints what assembles.
#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| spirv_link_build::fuzzing::text(bytes));
