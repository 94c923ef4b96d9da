//! Reads and links arbitrary bytes.
#![no_main]

use spirv_link_build::{Input, LinkOptions, link};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    if let Ok(input) = Input::from_bytes("fuzz.spv", bytes) {
        let _ = link(&[input], &LinkOptions::default());
    }
});
