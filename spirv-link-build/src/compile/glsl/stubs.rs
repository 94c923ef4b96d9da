//! Writes the text that glslang compiles: the shader, with a body for each import and with a `main`.

use super::dialect::{ENABLE_LINE_NAMES, GlslDialect};
use super::layouts;
use super::scan::{Declaration, Outline};
use crate::compile::preprocess::lines::{Token, spell};
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::tag::Tag;

/// The variable that a stub returns.
pub(super) const RESULT: &str = "spirv_link_result";

/// glslang runs global initialisers in order at the start of `main`. This variable marks their end.
pub(super) const LAST_GLOBAL: &str = "spirv_link_last";

/// The `#version` line, and a check of each guessed macro.
pub(super) fn preamble(dialect: &GlslDialect) -> String {
    let mut text = format!("#version {}\n{ENABLE_LINE_NAMES}", dialect.version_text());
    for (index, (name, &defined)) in dialect.guesses.iter().enumerate() {
        let test = if defined { "ifndef" } else { "ifdef" };
        let tag = Tag::MacroCheck(index).directive(1);
        text += &format!("{tag}#{test} {name}\n#error {name}\n#endif\n");
    }
    text
}

/// `macros` go before the shader's text. `first` goes before its first line of code, and so after its
/// `#extension`s.
pub(super) fn whole_text(
    [macros, first]: [&str; 2],
    shader: &Preprocessed,
    outline: &Outline,
    dialect: &GlslDialect,
) -> String {
    let (directives, code) = shader.text.split_at(shader.code_start.unwrap_or(0));
    let mut text = preamble(dialect) + macros + directives + first + code;
    if !outline.is_complete {
        // glslang then reports the unexpected end at the user's last line.
        text.truncate(text.trim_end().len());
        return text;
    }
    for (index, prototype) in outline.prototypes.iter().enumerate() {
        let name = &prototype.name;
        let tokens = prototype.result.iter().chain([name]);
        text += &undefine(shader, tokens.chain(&prototype.parameters));
        let line = name.place.line.saturating_sub(dialect.line_bias());
        text += &(Tag::Stub(index).directive(line) + &stub(prototype));
    }
    if outline.is_library {
        text += &(Tag::Main.directive(1) + "#undef main\n");
        text += &layouts::defaults(outline, dialect.stage);
        text += "void main() {}\n";
    } else if outline.shares_initialisers {
        text += &(Tag::Main.directive(1) + &format!("bool {LAST_GLOBAL} = true;\n"));
    }
    text
}

/// `#undef` lines that keep later macros from expanding `tokens` a second time.
pub(super) fn undefine<'a>(
    shader: &Preprocessed,
    tokens: impl Iterator<Item = &'a Token>,
) -> String {
    let macros = tokens.filter(|token| shader.macros.is_defined(&token.text));
    macros
        .map(|token| format!("#undef {}\n", token.text))
        .collect()
}

fn stub(prototype: &Declaration) -> String {
    let (result, parameters) = (&prototype.result, spell(&prototype.parameters));
    let header = format!("{} {}({parameters})", spell(result), prototype.name.text);
    if result.iter().any(|token| token.is("void")) {
        return format!("{header} {{}}\n");
    }
    let local = spell(result.iter().filter(|token| !token.is("const")));
    format!("{header} {{ {local} {RESULT}; return {RESULT}; }}\n")
}
