//! Reads and links up to four modules. The first byte holds the options; the magic number parts
//! the modules, so that any `.spv` files, joined, make a seed.

#![no_main]

use spirv_link_build::{Input, LinkOptions, Module, OnCollision, Target, link};

const MAGIC: u32 = 0x0723_0203;

libfuzzer_sys::fuzz_target!(|data: &[u8]| {
    let Some((&flags, bytes)) = data.split_first() else {
        return;
    };
    let words: Vec<u32> = bytes
        .as_chunks()
        .0
        .iter()
        .map(|&word| u32::from_le_bytes(word))
        .collect();
    let modules = words.chunk_by(|_, &next| next != MAGIC).take(4);
    let inputs: Vec<Input> = modules
        .map(|words| Input::from_words("input", words))
        .collect();

    let flag = |bit: u8| flags >> bit & 1 != 0;
    let mut options = LinkOptions::default();
    options.use_highest_version = true;
    options.create_library = flag(0);
    options.allow_partial_linkage = flag(1);
    options.allow_pointer_mismatch = flag(1);
    options.remove_dead_code = flag(2);
    options.on_collision = [
        None,
        Some(OnCollision::NextFree),
        Some(OnCollision::Shift),
        Some(OnCollision::Error),
    ][flags as usize >> 3 & 3];
    options.target = [
        options.target,
        Target::Vulkan1_2,
        Target::Vulkan1_3,
        Target::Wgpu,
    ][flags as usize >> 5 & 3];
    options.verify_ids = true;

    match link(&inputs, &options) {
        Ok(linked) => {
            let _ = linked.module.reflect();
            Module::read_words("output", &linked.module.to_words()).unwrap();
        }
        // `verify_ids` checks the linker, not its inputs.
        Err(error) => assert!(!error.to_string().contains("would have an id"), "{error}"),
    }
});
