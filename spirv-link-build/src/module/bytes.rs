//! Between words and the bytes of a file.

use std::borrow::Cow;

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
