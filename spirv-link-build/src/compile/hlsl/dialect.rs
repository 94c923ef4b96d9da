//! How slangc and DXC preprocess a file, and the flags that a file's own text calls for.

use super::tools::Tool;
use crate::base::{Diagnostic, Location, Result, decode, is_word};
use crate::compile::headers::SourceFile;
use crate::compile::preprocess::lines::{Line, Token, directive, edited};
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::preprocessor::{Dialect, Directive};
use crate::compile::request::Define;
use crate::compile::text::fault;

/// slangc ignores `#pragma pack_matrix`. Our preprocessor turns it into a call of this name, to see it.
const PACK_MATRIX: &str = "spirv_link_pack_matrix";

const SLANGC_MACROS: &[(&str, i32)] = &[
    ("__SLANG__", 1),
    ("__SLANG_COMPILER__", 1),
    ("__HLSL_VERSION", 2018),
];

const DXC_MACROS: &[(&str, i32)] = &[
    ("__hlsl_dx_compiler", 1),
    ("__spirv__", 1),
    ("__DXC_VERSION_MAJOR", 1),
    ("__HLSL_VERSION", 2021),
    ("__SHADER_TARGET_MAJOR", 6),
    ("__SHADER_TARGET_MINOR", 5),
];

pub(super) struct HlslDialect<'a> {
    pub tool: Tool,
    pub flags: &'a [String],
}

/// What follows each `name` among `flags`, in the same argument or in the next.
fn values_of<'a>(flags: &'a [String], name: &'a str) -> impl Iterator<Item = &'a str> {
    flags
        .iter()
        .enumerate()
        .filter_map(move |(at, flag)| match flag.strip_prefix(name)? {
            "" => flags.get(at + 1).map(String::as_str),
            value => Some(value),
        })
}

impl HlslDialect<'_> {
    /// The manifest's `defines`, and those of the flag `-D`.
    pub fn all_defines(&self, defines: &[(String, Define)]) -> Vec<(String, Define)> {
        let given = values_of(self.flags, "-D").map(|it| it.split_once('=').unwrap_or((it, "1")));
        let given = given.map(|(name, value)| (name.into(), Define::Text(value.into())));
        defines.iter().cloned().chain(given).collect()
    }
}

impl Dialect for HlslDialect<'_> {
    fn predefined(&mut self, name: &str) -> Option<i32> {
        let macros = match self.tool {
            Tool::Slangc => SLANGC_MACROS,
            Tool::Dxc => DXC_MACROS,
        };
        let version = values_of(self.flags, "-HV")
            .last()
            .filter(|_| name == "__HLSL_VERSION");
        version
            .and_then(|it| it.parse().ok())
            .or(macros.iter().find(|it| it.0 == name).map(|it| it.1))
    }

    fn spell(&self, value: &Define) -> String {
        value.as_number()
    }

    fn edit_lines(&mut self, lines: &[Line]) -> Option<Vec<Line>> {
        let edit = |line: &str| {
            let (name, rest) = directive(line)?;
            let order = rest
                .trim_start()
                .strip_prefix("pack_matrix")
                .filter(|_| name == "pragma")?;
            Some(format!("{PACK_MATRIX}{order};"))
        };
        let has_edits =
            self.tool == Tool::Slangc && lines.iter().any(|it| edit(&it.text).is_some());
        has_edits.then(|| edited(lines, edit))
    }

    /// Drops the `#version` and include extensions of a header that is shared with GLSL.
    fn directive(&mut self, directive: &Directive) -> Result<Option<String>, Diagnostic> {
        let Directive { name, word, .. } = *directive;
        let is_for_includes = word.ends_with("_directive") || word.ends_with("_include");
        Ok((name == "version" || name == "extension" && is_for_includes).then(String::new))
    }
}

/// Slang reads past the end of a file that starts with a byte-order mark and ends with an integer's
/// last digit. It then takes whatever lies in memory for more digits, and sometimes crashes.
pub(super) fn check_ending(file: &SourceFile) -> Result<(), Diagnostic> {
    if encoding_rs::Encoding::for_bom(&file.bytes).is_none() {
        return Ok(());
    }
    let text = decode(&file.bytes);
    let line = text.rsplit(['\n', '\r']).next().unwrap_or_default();
    let word = line
        .rsplit(|it| !is_word(it) && it != '.')
        .next()
        .unwrap_or_default();
    let is_integer = word.starts_with(|it: char| it.is_ascii_digit())
        && word
            .chars()
            .all(|it| it.is_ascii_hexdigit() || "xX".contains(it));
    if !is_integer || line.contains("//") {
        return Ok(());
    }
    Err(
        fault("Slang misreads an integer at the very end of a file that has a byte-order mark")
            .at(Location::new(&*file.name, text.lines().count() as u32, 0))
            .help("end the file with a line break"),
    )
}

/// The flags without which `tool` would refuse or misread the file.
pub(super) fn needed_flags(tool: Tool, shader: &Preprocessed) -> Result<Vec<String>> {
    let is_16_bit = |it: &Token| {
        ["float16_t", "int16_t", "uint16_t"]
            .iter()
            .any(|ty| it.text.starts_with(ty))
    };
    let flags = match tool {
        // The warning says that the pragma is ignored, which the flag makes untrue.
        Tool::Slangc => matrix_order(shader)?.map(|it| vec![it, "-warnings-disable", "15601"]),
        Tool::Dxc => shader
            .tokens
            .iter()
            .any(is_16_bit)
            .then(|| vec!["-enable-16bit-types"]),
    };
    Ok(flags.into_iter().flatten().map(String::from).collect())
}

/// slangc has one default order for a whole file, so all matrices must come under one order.
fn matrix_order(shader: &Preprocessed) -> Result<Option<&'static str>> {
    let is_matrix = |it: &Token| {
        it.is("matrix")
            || matches!(it.text.as_bytes(), [.., b'1'..=b'4', b'x', b'1'..=b'4'] if it.is_name())
    };
    let (mut order, mut has_matrix) = (None, false);
    for (at, token) in shader.tokens.iter().enumerate() {
        if token.is(PACK_MATRIX) {
            let is_row_major = shader
                .tokens
                .get(at + 2)
                .is_some_and(|it| it.is("row_major"));
            if has_matrix && is_row_major != order.unwrap_or(false) {
                let refusal = fault(
                    "slangc cannot follow a `#pragma pack_matrix` that changes the order after a matrix",
                );
                let help = "move it to the top of the file, or write `row_major` or `column_major` before each matrix";
                return Err(refusal.at(shader.location(token.place)).help(help).into());
            }
            order = Some(is_row_major);
        }
        has_matrix |= is_matrix(token);
    }
    Ok(order.map(|is_row_major| match is_row_major {
        true => "-matrix-layout-row-major",
        false => "-matrix-layout-column-major",
    }))
}
