//! Turns names from shaders and files into Rust identifiers.

use std::fmt;

use crate::base::Map;
use crate::reflect::qualify_by_module;

#[derive(Clone, Copy)]
pub enum Case {
    Snake,
    Upper,
    Camel,
}

#[rustfmt::skip]
const KEYWORDS: [&str; 48] = [
    "abstract", "as", "async", "await", "become", "box", "break", "const", "continue", "do", "dyn", "else",
    "enum", "extern", "false", "final", "fn", "for", "gen", "if", "impl", "in", "let", "loop", "macro", "match",
    "mod", "move", "mut", "override", "priv", "pub", "ref", "return", "static", "struct", "trait", "true", "try",
    "type", "typeof", "unsafe", "unsized", "use", "virtual", "where", "while", "yield",
];

#[derive(Clone, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Identifier {
    pub word: String,
    is_keyword: bool,
}

impl Identifier {
    /// Makes an identifier that cannot clash with another. Otherwise a [`Namer`] is needed.
    pub fn new(case: Case, name: &str) -> Self {
        Self::of(convert(name, case))
    }

    /// Takes a word that is already in the right case.
    pub fn of(word: String) -> Self {
        let is_keyword = KEYWORDS.binary_search(&&*word).is_ok();
        Self { word, is_keyword }
    }

    pub fn join(&self, item: &Self) -> ItemPath {
        let (module, item) = (self.clone(), item.clone());
        ItemPath { module, item }
    }
}

/// Names an item in a module at the top of `shaders.rs`.
#[derive(Clone, PartialEq)]
pub struct ItemPath {
    pub module: Identifier,
    pub item: Identifier,
}

impl fmt::Display for Identifier {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_keyword {
            f.write_str("r#")?;
        }
        f.write_str(&self.word)
    }
}

/// Hands out the identifiers of one scope, each once.
pub struct Namer {
    case: Case,
    /// Maps each identifier in use to the last number that was appended to it.
    taken: Map<String, u32>,
}

impl Namer {
    pub fn new(case: Case) -> Self {
        let taken = Map::new();
        Self { case, taken }
    }

    /// Names several items. If two clash, the one that is already in the right case keeps its name.
    pub fn all(&mut self, names: impl IntoIterator<Item: AsRef<str>>) -> Vec<Identifier> {
        let names = Vec::from_iter(names);
        self.name_each(&Vec::from_iter(names.iter().map(AsRef::as_ref)))
    }

    fn name_each(&mut self, names: &[&str]) -> Vec<Identifier> {
        let mut identifiers = vec![Identifier::default(); names.len()];
        let bases = Vec::from_iter(names.iter().map(|it| convert(it, self.case)));
        for exact in [true, false] {
            for ((name, base), identifier) in names.iter().zip(&bases).zip(&mut identifiers) {
                if name.eq_ignore_ascii_case(base) == exact {
                    *identifier = self.take(base.clone());
                }
            }
        }
        identifiers
    }

    /// Names several items, each given with its file. Those that would clash are named after their modules.
    pub fn all_by_module<'a>(
        &mut self,
        items: impl Iterator<Item = (&'a str, &'a str)>,
    ) -> Vec<Identifier> {
        self.all(qualify_by_module(&Vec::from_iter(items)))
    }

    pub fn is_taken(&self, name: &str) -> bool {
        self.taken.contains_key(&convert(name, self.case))
    }

    pub fn one(&mut self, name: &str) -> Identifier {
        self.take(convert(name, self.case))
    }

    fn take(&mut self, base: String) -> Identifier {
        let mut word = base.clone();
        while self.taken.contains_key(&word) {
            let number = self.taken.entry(base.clone()).or_default();
            *number += 1;
            let stem = base.trim_end_matches('_');
            word = match self.case {
                Case::Camel => format!("{stem}{number}"),
                _ => format!("{stem}_{number}"),
            };
        }
        self.taken.insert(word.clone(), 1);
        Identifier::of(word)
    }
}

/// Changes each name that occurs more than once with `qualify`, which also gets its position.
pub fn qualify_repeats<'a>(
    names: impl Iterator<Item = &'a str> + Clone,
    qualify: impl Fn(usize, &str) -> String,
) -> Vec<String> {
    let mut counts = Map::<&str, u32>::new();
    for name in names.clone() {
        *counts.entry(name).or_default() += 1;
    }
    Vec::from_iter(names.enumerate().map(|(at, name)| match counts[name] {
        1 => name.into(),
        _ => qualify(at, name),
    }))
}

/// Turns the name of a stage or a kind of resource, such as `any-hit`, into `ANY_HIT`.
pub fn constant_case(name: &str) -> String {
    Vec::from_iter(name.split('-')).join("_").to_uppercase()
}

fn convert(name: &str, case: Case) -> String {
    // Each variant of a large shader has hundreds of constants, whose names seldom need a change.
    let is_upper_word = |word: &str| {
        !word.is_empty()
            && word
                .bytes()
                .all(|it| matches!(it, b'A'..=b'Z' | b'0'..=b'9'))
    };
    if matches!(case, Case::Upper)
        && name.starts_with(char::is_uppercase)
        && name.split('_').all(is_upper_word)
    {
        return name.into();
    }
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

/// Splits a name into one or more words in lower-case ASCII. Other letters become code points,
/// because an included file cannot switch off rustc's lints against confusable identifiers.
pub fn words(name: &str) -> Vec<String> {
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
            assert_eq!(made.map(|it| it.to_string()), [snake, upper, camel]);
        }
    }

    #[test]
    fn keywords_are_sorted() {
        assert!(KEYWORDS.is_sorted());
    }

    #[test]
    fn exact_names_win_a_clash() {
        let made = Namer::new(Case::Snake).all(["a-b", "aB", "a_b", "a_b_2"]);
        let made = Vec::from_iter(made.iter().map(Identifier::to_string));
        assert_eq!(made, ["a_b_3", "a_b_4", "a_b", "a_b_2"]);
    }
}
