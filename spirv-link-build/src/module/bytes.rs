//! Plain words: their sizes in a file, and fast copies of them.

use std::borrow::Cow;

pub(crate) const HEADER_WORDS: usize = 5;
pub(crate) const MAX_INSTRUCTION_WORDS: usize = 0xFFFF;

/// A module as the little-endian bytes of a `.spv` file.
pub(crate) fn bytes_of(words: &[u32]) -> Cow<'_, [u8]> {
    if cfg!(target_endian = "little") {
        bytemuck::cast_slice(words).into()
    } else {
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }
}

/// The inverse of [`bytes_of`]. Bytes after the last whole word are dropped.
pub(crate) fn words_of(bytes: &[u8]) -> Vec<u32> {
    let mut words = vec![0u32; bytes.len() / 4];
    bytemuck::cast_slice_mut(&mut words).copy_from_slice(&bytes[..bytes.len() / 4 * 4]);
    if cfg!(target_endian = "big") {
        words.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    words
}

/// `Vec::resize` by block copies, which stay fast unoptimised.
pub(super) fn grow<T: Copy>(table: &mut Vec<T>, mut count: usize, block: &[T]) {
    while count > 0 {
        let step = count.min(block.len());
        table.extend_from_slice(&block[..step]);
        count -= step;
    }
}
