//! Adds to a source what today's naga demands and an older one did not.

use crate::base::Set;
use crate::compile::wgsl::edits::{Edited, Edits};
use crate::compile::wgsl::tokens::Tokens;

/// The updated text, or `None` if it lacks nothing.
pub(in crate::compile::wgsl) fn update(tokens: &Tokens) -> Option<Edited> {
    let (mut edits, mut needed) = (Vec::new(), Set::new());
    let mut at = 0;
    while let Some(token) = tokens.list.get(at) {
        if token.text == "@" {
            let end = tokens.after_attributes(at);
            let has = |name| {
                tokens
                    .attributes(at..end)
                    .any(|it| tokens.text(it + 1) == name)
            };
            let is_builtin = |it| tokens.text(it + 1) == "builtin";
            let builtin = tokens.attributes(at..end).find(|&it| is_builtin(it));
            if builtin.is_some_and(|it| tokens.text(it + 3) == "primitive_index") {
                needed.insert("primitive_index");
            }
            if has("location") && !has("interpolate") && is_integer(tokens, end + 2) {
                edits.push((token.start..token.start, "@interpolate(flat) ".into()));
            }
            at = end;
            continue;
        }
        let before = if at > 0 { tokens.text(at - 1) } else { "" };
        if token.text == "push_constant" && before == "<" {
            edits.push((token.range(), "immediate".into()));
        } else if before != "." && tokens.byte(at + 1) != b':' {
            needed.extend(extension_of(token.text));
        }
        at += 1;
    }
    let words = tokens.list.iter().map(|it| it.text);
    for directive in Vec::from_iter(words).split(|&it| it == ";") {
        if let ["enable", names @ ..] = directive {
            needed.retain(|it| !names.contains(it));
        }
    }
    let directives = String::from_iter(needed.iter().map(|it| format!("enable {it}; ")));
    edits.extend((!directives.is_empty()).then_some((0..0, directives)));
    let mut all = Edits::default();
    let count = edits.len();
    edits
        .into_iter()
        .for_each(|(range, text)| all.replace(range, text));
    (count > 0).then(|| all.apply(&tokens.file.text))
}

/// The extension that a word needs today, and that older versions had without asking.
fn extension_of(word: &str) -> Option<&'static str> {
    let is_double = word.starts_with(|it: char| it.is_ascii_digit()) && word.ends_with("lf");
    Some(match word {
        "binding_array" => "wgpu_binding_array",
        "acceleration_structure" | "ray_query" => "wgpu_ray_query",
        "vertex_return" => "wgpu_ray_query_vertex_return",
        _ if word == "f64" || is_double => "wgpu_f64",
        _ => return None,
    })
}

/// Whether the type that starts at `at` is spelt as an integer or a vector of integers.
fn is_integer(tokens: &Tokens, at: usize) -> bool {
    match tokens.text(at) {
        "vec2" | "vec3" | "vec4" => is_integer(tokens, at + 2),
        name => matches!(
            name.as_bytes(),
            [b'i' | b'u', b'3', b'2'] | [b'v', b'e', b'c', _, b'i' | b'u']
        ),
    }
}
