//! What the source states and no reflection tells: which numbers are the author's, and what is `public`.

use super::outline::declared_by;
use super::syntax::{
    ends_declarator, has, position, split_at_commas, split_modifiers, statements, variable,
};
use crate::base::{Map, Set};
use crate::compile::preprocess::lines::Token;
use crate::module::Semantic;

/// Declarations are known here by their plain names.
#[derive(Default)]
pub(super) struct Stated {
    /// The resources that have a `vk::binding`.
    pub bindings: Set<String>,
    /// Those too, and what has a `register` or a `vk::constant_id`.
    pub slots: Set<String>,
    /// The inputs and outputs that have a `vk::location`, keyed by their semantics.
    pub locations: Map<Semantic, Set<String>>,
    /// The members of each struct, with their semantics.
    pub members: Map<String, Map<String, Option<Semantic>>>,
    /// The items that are marked `public` or `export`, keyed by their files.
    pub public: Map<String, Set<String>>,
}

impl Stated {
    /// `file_of` gives the name of a token's file.
    pub fn read(&mut self, tokens: &[Token], file_of: &dyn Fn(&Token) -> String) {
        for (at, token) in tokens.iter().enumerate().skip(1) {
            let (before, after) = (&tokens[at - 1], &tokens[at + 1..]);
            let next = after.first().map_or(0, Token::first_byte);
            let word = token.text.trim_start_matches("vk_");
            match word {
                "register" if next == b'(' => self.slots.extend(name_before(&tokens[..at - 1])),
                "binding" | "constant_id" | "location" => {
                    // Slang takes GLSL's `layout(binding = 0)` too.
                    let is_attribute = next == b'(' && b":[".contains(&before.first_byte())
                        || next == b'=' && b"(,".contains(&before.first_byte());
                    if let Some((name, semantic)) = declared_after(after).filter(|_| is_attribute) {
                        self.add(word, name, semantic);
                    }
                }
                _ => {}
            }
        }
        let is_public = |it: &[Token]| has(it, "public") || has(it, "export");
        let outermost = statements(tokens);
        for statement in &outermost {
            if let ([keyword, name, ..], [_, body @ ..]) = (statement.head, statement.body)
                && keyword.is("struct")
            {
                self.members.insert(name.text.to_string(), members(body));
            }
        }
        for statement in outermost.iter().filter(|it| is_public(it.modifiers)) {
            for (name, ..) in declared_by(statement) {
                self.public
                    .entry(file_of(name))
                    .or_default()
                    .insert(name.text.to_string());
            }
        }
    }

    fn add(&mut self, attribute: &str, name: String, semantic: Option<Semantic>) {
        if attribute != "location" {
            self.bindings
                .extend((attribute == "binding").then(|| name.clone()));
            self.slots.insert(name);
        } else if let Some(semantic) = semantic {
            self.locations.entry(semantic).or_default().insert(name);
        }
    }
}

fn members(body: &[Token]) -> Map<String, Option<Semantic>> {
    let declarators = statements(body)
        .into_iter()
        .flat_map(|it| split_at_commas(it.head));
    let members = declarators.filter_map(|tokens| {
        let end = position(tokens, |at| ends_declarator(tokens, at));
        let tail = &tokens[end.unwrap_or(tokens.len())..];
        Some((variable(tokens)?.name.text.to_string(), semantic_in(tail)))
    });
    members.collect()
}

/// `tail` is what follows a declarator.
fn semantic_in(tail: &[Token]) -> Option<Semantic> {
    let word = tail.get(1).filter(|_| tail[0].is(":"))?;
    Some(Semantic::parse(&word.text))
}

/// The name that `tokens` end with, or that comes before their last array lengths.
fn name_before(tokens: &[Token]) -> Option<String> {
    let mut depth = 0;
    let name = tokens.iter().rev().find(|it| {
        depth += i32::from(it.is("]")) - i32::from(it.is("["));
        depth == 0 && it.is_name()
    });
    Some(name?.text.to_string())
}

/// The name and the semantic that are declared after the attribute in which `tokens` start.
fn declared_after(tokens: &[Token]) -> Option<(String, Option<Semantic>)> {
    let is_among = |token: &Token, bytes: &[u8]| bytes.contains(&token.first_byte());
    let end = position(tokens, |at| is_among(&tokens[at], b"]);"))?;
    let closers = tokens[end..]
        .iter()
        .take_while(|it| is_among(it, b"])"))
        .count();
    let rest = split_modifiers(&tokens[end + closers..]).1;
    let ends = |at: usize| is_among(&rest[at], b";,{)") || ends_declarator(rest, at);
    let (head, tail) = rest.split_at(position(rest, ends)?);
    let name = variable(head.split(|it| it.is("(")).next()?)?.name;
    Some((name.text.to_string(), semantic_in(tail)))
}
