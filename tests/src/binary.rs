//! Reads and edits a module's words, without the code under test.

use crate::tools;

const HEADER_WORDS: usize = 5;
const ENTRY_POINT: u32 = 15;
const FUNCTION: u32 = 54;

/// Each instruction's words.
pub fn instructions(words: &[u32]) -> impl Iterator<Item = &[u32]> {
    let mut rest = &words[HEADER_WORDS..];
    std::iter::from_fn(move || rest.split_off(..*rest.first()? as usize >> 16))
}

pub fn opcode(instruction: &[u32]) -> u32 {
    instruction[0] & 0xFFFF
}

/// The first word of each instruction in each function, which holds its opcode and its length.
pub fn code_outline(module: &[u8]) -> Vec<u32> {
    let words = tools::words(module);
    let code = instructions(&words).skip_while(|words| opcode(words) != FUNCTION);
    code.map(|words| words[0]).collect()
}

/// The minor number of the module's version.
pub fn minor_version(module: &[u8]) -> u8 {
    module[5]
}

/// The module with its entry points named `prefix` and their position.
pub fn rename_entry_points(module: &[u8], prefix: &str) -> Vec<u8> {
    let words = tools::words(module);
    let mut out = words[..HEADER_WORDS].to_vec();
    let mut position = 0;
    for instruction in instructions(&words) {
        if opcode(instruction) != ENTRY_POINT {
            out.extend(instruction);
            continue;
        }
        let name_words = 1 + instruction[3..]
            .iter()
            .position(|word| word >> 24 == 0)
            .unwrap();
        let mut name = format!("{prefix}_{position}").into_bytes();
        name.resize(name.len() / 4 * 4 + 4, 0);
        let operands = [
            &instruction[1..3],
            &tools::words(&name),
            &instruction[3 + name_words..],
        ]
        .concat();
        out.push((operands.len() as u32 + 1) << 16 | ENTRY_POINT);
        out.extend(operands);
        position += 1;
    }
    tools::bytes(&out)
}
