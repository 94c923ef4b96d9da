//! Makes the constructors of 8-bit and 16-bit types convert their argument in files that can only store such types.
//!
//! Without the extension for arithmetic, glslang assumes that the argument of `float16_t(x)` is a `float` already.
//! For `float16_t(0)` it then reads uninitialised memory, which in a batch holds data from another file. In the
//! same way `uint8_t(3.0)` becomes 0. A macro therefore converts the argument to the 32-bit type first.

use spirv::Op;

use crate::base::{Map, Result, Set};
use crate::compile::preprocess::lines::Token;
use crate::compile::preprocess::output::Preprocessed;
use crate::module::{Id, Inst, Module};
use crate::rewrite::Editor;

/// A kind of number that a file may be able to store, but not to compute with.
struct Kind {
    /// The scalar, and the name of the vectors without their length.
    narrow: [&'static str; 2],
    /// The same for the 32-bit type.
    wide: [&'static str; 2],
    storage: &'static str,
    arithmetic: &'static [&'static str],
}

const STORAGE_16: &str = "GL_EXT_shader_16bit_storage";
const STORAGE_8: &str = "GL_EXT_shader_8bit_storage";
const ALL_ARITHMETIC: &str = "GL_EXT_shader_explicit_arithmetic_types";
const FLOAT_16: &[&str] = &[
    "GL_EXT_shader_explicit_arithmetic_types_float16",
    "GL_AMD_gpu_shader_half_float",
];
const INT_16: &[&str] = &[
    "GL_EXT_shader_explicit_arithmetic_types_int16",
    "GL_AMD_gpu_shader_int16",
];
const INT_8: &[&str] = &["GL_EXT_shader_explicit_arithmetic_types_int8"];

#[rustfmt::skip]
const KINDS: [Kind; 5] = [
    Kind { narrow: ["float16_t", "f16vec"], wide: ["float", "vec"], storage: STORAGE_16, arithmetic: FLOAT_16 },
    Kind { narrow: ["int16_t", "i16vec"], wide: ["int", "ivec"], storage: STORAGE_16, arithmetic: INT_16 },
    Kind { narrow: ["uint16_t", "u16vec"], wide: ["uint", "uvec"], storage: STORAGE_16, arithmetic: INT_16 },
    Kind { narrow: ["int8_t", "i8vec"], wide: ["int", "ivec"], storage: STORAGE_8, arithmetic: INT_8 },
    Kind { narrow: ["uint8_t", "u8vec"], wide: ["uint", "uvec"], storage: STORAGE_8, arithmetic: INT_8 },
];

/// The macros that the file needs, which is usually none. `extensions` are those that it enables.
pub(super) fn macros(shader: &Preprocessed, extensions: &Set<String>) -> String {
    let has = |name: &&str| extensions.contains(*name);
    let mut wide_types = Map::new();
    for kind in &KINDS {
        if has(&kind.storage) && !has(&ALL_ARITHMETIC) && !kind.arithmetic.iter().any(has) {
            let ([scalar, vector], [wide_scalar, wide_vector]) = (kind.narrow, kind.wide);
            wide_types.insert(scalar.to_owned(), wide_scalar.to_owned());
            wide_types
                .extend((2..=4).map(|it| (format!("{vector}{it}"), format!("{wide_vector}{it}"))));
        }
    }
    if wide_types.is_empty() {
        return String::new();
    }
    let mut constructed = Set::new();
    for (name, argument_count) in calls(&shader.tokens, &|name| wide_types.contains_key(name)) {
        // glslang refuses any other number, and its own message says why.
        if argument_count != 1 {
            return String::new();
        }
        constructed.insert(name);
    }
    constructed.retain(|name| !shader.macros.is_defined(name));
    let define = |&name: &&str| format!("#define {name}(x) {name}({}(x))\n", wide_types[name]);
    constructed.iter().map(define).collect()
}

/// The name and the number of arguments of each call of a name that `is_wanted` accepts.
fn calls<'a>(tokens: &'a [Token], is_wanted: &dyn Fn(&str) -> bool) -> Vec<(&'a str, usize)> {
    let (mut found, mut open) = (Vec::new(), Vec::new());
    for at in 1..tokens.len() {
        match tokens[at].first_byte() {
            b'(' => open.push((&*tokens[at - 1].text, 1)),
            b',' => open.last_mut().into_iter().for_each(|call| call.1 += 1),
            b')' => found.extend(open.pop().filter(|call| is_wanted(call.0))),
            _ => {}
        }
    }
    found
}

/// [`macros`] make `float16_t(h)` convert a half float to 32 bits and back. This turns the two conversions into
/// a copy, since a device may flush denormals to zero when it converts.
pub(super) fn restore_copies(module: &mut Module) -> Result<()> {
    Editor::new(module).rewrite(|editor, inst| {
        let converted =
            |inst: Inst| (inst.op == Op::FConvert).then(|| editor.operands(inst).leading::<1>()[0]);
        let original = converted(inst).and_then(|wide| converted(editor.def(wide)));
        let is_same_half = |&it: &Id| {
            editor.type_of(it) == editor.type_of(inst.id) && editor.width(editor.type_of(it)) == 16
        };
        match original.filter(is_same_half) {
            Some(original) => editor.replace(inst, original),
            None => Ok(false),
        }
    })
}
