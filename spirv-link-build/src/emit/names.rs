//! The one place where names from shaders and files become Rust identifiers.

use crate::base::Map;

#[derive(Clone, Copy)]
pub(super) enum Case {
    /// Modules, fields and functions.
    Snake,
    /// Constants.
    Upper,
    /// Types.
    Camel,
}

#[rustfmt::skip]
const KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn", "else",
    "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match",
    "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "static", "struct", "trait", "true", "try",
    "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

/// Hands out the identifiers of one scope, each once.
pub(super) struct Namer {
    case: Case,
    /// Each identifier given out, with the last number that was appended to it.
    taken: Map<String, u32>,
}

impl Namer {
    pub(super) fn new(case: Case) -> Self {
        let taken = Map::new();
        Self { case, taken }
    }

    /// Identifiers for all of `names`. One that needs no change keeps its spelling, wherever it stands.
    pub(super) fn all<S: AsRef<str>>(&mut self, names: &[S]) -> Vec<String> {
        let mut identifiers = vec![String::new(); names.len()];
        let bases = Vec::from_iter(names.iter().map(|it| convert(it.as_ref(), self.case)));
        for exact in [true, false] {
            for ((name, base), identifier) in names.iter().zip(&bases).zip(&mut identifiers) {
                if name.as_ref().eq_ignore_ascii_case(base) == exact {
                    *identifier = self.take(base.clone());
                }
            }
        }
        identifiers
    }

    pub(super) fn is_taken(&self, name: &str) -> bool {
        self.taken.contains_key(&convert(name, self.case))
    }

    pub(super) fn one(&mut self, name: &str) -> String {
        self.take(convert(name, self.case))
    }

    fn take(&mut self, base: String) -> String {
        let mut identifier = base.clone();
        while self.taken.contains_key(&identifier) {
            let number = self.taken.entry(base.clone()).or_default();
            *number += 1;
            let stem = base.trim_end_matches('_');
            identifier = match self.case {
                Case::Camel => format!("{stem}{number}"),
                _ => format!("{stem}_{number}"),
            };
        }
        self.taken.insert(identifier.clone(), 1);
        if KEYWORDS.binary_search(&&*identifier).is_ok() {
            identifier.insert_str(0, "r#");
        }
        identifier
    }
}

fn convert(name: &str, case: Case) -> String {
    let words = words(name);
    let text = match case {
        Case::Snake => words.join("_"),
        Case::Upper => words.join("_").to_uppercase(),
        Case::Camel => (words.iter())
            .map(|word| word[..1].to_uppercase() + &word[1..])
            .collect(),
    };
    match text.as_str() {
        // These four cannot be raw identifiers.
        "self" | "super" | "crate" | "Self" => text + "_",
        _ if text.starts_with(|c: char| c.is_ascii_digit()) => format!("_{text}"),
        _ => text,
    }
}

/// At least one word, in lower-case ASCII. Other letters are spelled by their code points, because
/// rustc's lints against confusable identifiers cannot be allowed from an included file.
pub(super) fn words(name: &str) -> Vec<String> {
    let chars: Vec<char> = name.chars().collect();
    let mut spaced = String::new();
    for (index, &c) in chars.iter().enumerate() {
        if c.is_ascii_uppercase() && index > 0 {
            let before = chars[index - 1];
            let lower_follows = chars.get(index + 1).is_some_and(char::is_ascii_lowercase);
            if before.is_ascii_lowercase() || lower_follows {
                spaced.push(' ');
            }
        }
        match c {
            _ if c.is_ascii_alphanumeric() => spaced.push(c.to_ascii_lowercase()),
            _ if c.is_alphanumeric() => spaced.push_str(&format!(" u{:x} ", c as u32)),
            _ => spaced.push(' '),
        }
    }
    let words: Vec<_> = spaced.split_whitespace().map(String::from).collect();
    if words.is_empty() {
        vec!["unnamed".into()]
    } else {
        words
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn cases() {
        for (name, snake, upper, camel) in [
            ("viewProj", "view_proj", "VIEW_PROJ", "ViewProj"),
            ("UBOScene", "ubo_scene", "UBO_SCENE", "UboScene"),
            ("inUV", "in_uv", "IN_UV", "InUv"),
            ("2D", "_2d", "_2D", "_2d"),
            ("type", "r#type", "TYPE", "Type"),
            ("self", "self_", "SELF", "Self_"),
            ("a\"b\n", "a_b", "A_B", "AB"),
            ("é", "ue9", "UE9", "Ue9"),
            ("__", "unnamed", "UNNAMED", "Unnamed"),
        ] {
            let made = [Case::Snake, Case::Upper, Case::Camel].map(|c| Namer::new(c).one(name));
            assert_eq!(made, [snake, upper, camel]);
        }
    }

    #[test]
    fn keywords_are_sorted() {
        assert!(KEYWORDS.is_sorted());
    }

    #[test]
    fn exact_names_win_a_clash() {
        let made = Namer::new(Case::Snake).all(&["a-b", "aB", "a_b", "a_b_2"]);
        assert_eq!(made, ["a_b_3", "a_b_4", "a_b", "a_b_2"]);
    }
}
