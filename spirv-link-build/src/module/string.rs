//! Literal strings: UTF-8, terminated by a zero, packed into words from the low byte up.

use std::borrow::Cow;

/// The position after the string that starts at `at`, or 0 if it is not terminated before `limit`.
#[inline(always)]
pub(super) fn string_end(words: &[u32], mut at: usize, limit: usize) -> usize {
    while at < limit {
        let word = words[at];
        at += 1;
        if word & 0xFF == 0 || word & 0xFF00 == 0 || word & 0xFF_0000 == 0 || word >> 24 == 0 {
            return at;
        }
    }
    0
}

/// The string at the start of `words`, and the words after it.
pub(crate) fn decode_string(words: &[u32]) -> (Cow<'_, str>, &[u32]) {
    let (own, rest) = match string_end(words, 0, words.len()) {
        0 => (words, &[][..]),
        end => words.split_at(end),
    };
    let last = own.last().map_or([0; 4], |word| word.to_le_bytes());
    let padding = 4 - last.iter().position(|&byte| byte == 0).unwrap_or(4);
    let length = (own.len() * 4).saturating_sub(padding);
    let text = if cfg!(target_endian = "little") {
        String::from_utf8_lossy(&bytemuck::cast_slice(own)[..length])
    } else {
        let bytes: Vec<u8> = own.iter().flat_map(|word| word.to_le_bytes()).collect();
        Cow::Owned(String::from_utf8_lossy(&bytes[..length]).into_owned())
    };
    (text, rest)
}

/// Appends `text` to `words`, up to its first zero byte.
pub(crate) fn encode_string(text: &str, words: &mut Vec<u32>) {
    let bytes = text.split('\0').next().unwrap_or_default().as_bytes();
    let (whole, rest) = bytes.as_chunks::<4>();
    words.extend(whole.iter().map(|&chunk| u32::from_le_bytes(chunk)));
    let mut last = [0; 4];
    last[..rest.len()].copy_from_slice(rest);
    words.push(u32::from_le_bytes(last));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn strings_of_every_length_round_trip() {
        for text in ["", "a", "abc", "abcd", "abcde", "größe"] {
            let mut words = Vec::new();
            encode_string(text, &mut words);
            assert_eq!(words.len(), text.len() / 4 + 1);
            words.push(7);
            assert_eq!(decode_string(&words), (text.into(), &[7][..]));
        }
    }
}
