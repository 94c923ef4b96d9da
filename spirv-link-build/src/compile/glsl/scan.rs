//! Finds the function definitions and prototypes among preprocessed tokens.

use std::sync::Arc;

use crate::base::{Map, Set};
use crate::compile::preprocess::as_written::globals;
use crate::compile::preprocess::lines::{Token, spell};
use crate::compile::symbols::direction;
use crate::module::Direction;

pub(super) struct Declaration {
    pub name: Token,
    /// The return type with its qualifiers.
    pub result: Vec<Token>,
    /// The tokens between the parentheses.
    pub parameters: Vec<Token>,
    pub directions: Vec<Direction>,
    /// The parameters' types, without qualifiers.
    pub types: Vec<String>,
    /// The name and the parameters' types, spelt so that most equal signatures have equal keys.
    key: String,
    pub has_body: bool,
}

pub(super) struct Outline {
    /// These are in source order.
    pub definitions: Vec<Declaration>,
    /// One for each signature that has no body and whose name is used.
    pub prototypes: Vec<Declaration>,
    /// Each word of a `layout(...) in;` or `layout(...) out;`, paired with `in` or `out`.
    pub layouts: Set<(Arc<str>, Arc<str>)>,
    /// False if the text stops within a declaration, so that nothing can follow it.
    pub is_complete: bool,
    pub is_library: bool,
    /// Whether `main` starts with global initialisers that linked files may share.
    pub shares_initialisers: bool,
}

impl Outline {
    pub fn keys(&self) -> Set<&str> {
        let all = self.definitions.iter().chain(&self.prototypes);
        all.map(|declared| &*declared.key).collect()
    }

    pub fn declares(&self, name: &str) -> bool {
        let mut all = self.definitions.iter().chain(&self.prototypes);
        all.any(|declared| declared.name.is(name))
    }
}

pub(super) fn outline(tokens: &[Token]) -> Outline {
    let mut found = Vec::new();
    let mut layouts = Set::new();
    let (mut start, mut braces) = (0, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        if !matches!(token.first_byte(), b'{' | b'}' | b';') {
            continue;
        }
        let statement = &tokens[start..at];
        match token.first_byte() {
            b'{' => {
                if braces == 0 {
                    found.extend(declaration(statement, true));
                }
                braces += 1;
            }
            b'}' => braces = braces.saturating_sub(1),
            _ => match statement {
                [first, words @ .., last]
                    if first.is("layout") && (last.is("in") || last.is("out")) =>
                {
                    layouts.extend(words.iter().map(|it| (it.text.clone(), last.text.clone())));
                }
                _ => found.extend(declaration(statement, false)),
            },
        }
        start = at + 1;
    }
    let (definitions, mut prototypes): (Vec<_>, Vec<_>) =
        found.into_iter().partition(|one| one.has_body);
    keep_needed(&mut prototypes, &definitions, tokens);
    let has_main = definitions.iter().any(|it| it.name.is("main"));
    let can_link = definitions.len() + prototypes.len() > 1;
    Outline {
        shares_initialisers: has_main && can_link && globals(tokens).has_initialisers,
        is_library: !has_main,
        definitions,
        prototypes,
        layouts,
        is_complete: braces == 0 && start == tokens.len(),
    }
}

fn keep_needed(prototypes: &mut Vec<Declaration>, definitions: &[Declaration], tokens: &[Token]) {
    if prototypes.is_empty() {
        return;
    }
    let mut uses: Map<Arc<str>, isize> = Map::new();
    for declared in prototypes.iter().chain(definitions) {
        *uses.entry(declared.name.text.clone()).or_default() -= 1;
    }
    for token in tokens.iter().filter(|token| token.is_name()) {
        if let Some(count) = uses.get_mut(&token.text) {
            *count += 1;
        }
    }
    let mut keys: Set<String> = definitions.iter().map(|it| it.key.clone()).collect();
    prototypes.retain(|one| uses[&one.name.text] > 0 && keys.insert(one.key.clone()));
}

/// A key that most prototypes of one signature share; `None` if `statement` is no prototype.
pub(super) fn prototype_key(statement: &[Token]) -> Option<String> {
    Some(declaration(statement.split_last()?.1, false)?.key)
}

/// Whether `word` can make a statement look like a function declaration, as in `return f(x)`.
fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "return"
            | "else"
            | "do"
            | "if"
            | "while"
            | "for"
            | "switch"
            | "layout"
            | "spirv_instruction"
    )
}

/// Reads `type name(parameters)`.
fn declaration(statement: &[Token], has_body: bool) -> Option<Declaration> {
    if !matches!(statement.last()?.first_byte(), b')' | b']') {
        return None;
    }
    let statement = without_attributes(statement);
    let mut depth = 0_usize;
    let mut open = None;
    for (at, token) in statement.iter().enumerate() {
        match token.first_byte() {
            b'(' if depth == 0 => {
                open = Some(at);
                break;
            }
            b'[' | b'<' => depth += 1,
            b']' | b'>' => depth = depth.checked_sub(1)?,
            _ if depth > 0 || token.is_name() && !is_keyword(&token.text) => {}
            _ => return None,
        }
    }
    let (head, list) = statement.split_at(open?);
    let ([result @ .., name], [_, parameters @ .., close]) = (head, list) else {
        return None;
    };
    let is_type =
        |last: &&Token| last.is_name() || last.is("]") || last.is(">") && !is_comparison(result);
    if !name.is_name() || !close.is(")") || !result.last().is_some_and(is_type) {
        return None;
    }
    let mut key = name.text.to_string();
    let (mut directions, mut types) = (Vec::new(), Vec::new());
    for parameter in split_parameters(parameters)? {
        let (direction, spelling) = read_parameter(parameter);
        if spelling != "void" {
            directions.push(direction);
            key += &format!(";{spelling}");
            types.push(spelling);
        }
    }
    let own = |tokens: &[&Token]| tokens.iter().map(|&token| token.clone()).collect();
    Some(Declaration {
        name: (*name).clone(),
        result: own(result),
        parameters: own(parameters),
        directions,
        types,
        key,
        has_body,
    })
}

/// Only a few built-in types take parameters in angle brackets.
fn is_comparison(tokens: &[&Token]) -> bool {
    let names = |word| tokens.iter().any(|token| token.text.contains(word));
    !["coop", "tensor", "vector"].into_iter().any(names)
}

fn without_attributes(tokens: &[Token]) -> Vec<&Token> {
    let mut kept = Vec::with_capacity(tokens.len());
    let mut depth = 0_usize;
    for (at, token) in tokens.iter().enumerate() {
        match token.first_byte() {
            b'[' if depth > 0 || tokens.get(at + 1).is_some_and(|next| next.is("[")) => depth += 1,
            b']' if depth > 0 => depth -= 1,
            _ if depth == 0 => kept.push(token),
            _ => {}
        }
    }
    kept
}

/// `None` if the parentheses do not nest.
fn split_parameters<'a>(tokens: &'a [&'a Token]) -> Option<Vec<&'a [&'a Token]>> {
    let mut parameters = Vec::new();
    let (mut start, mut depth, mut angles) = (0, 0_usize, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        match token.first_byte() {
            b'(' | b'[' => depth += 1,
            b')' | b']' => depth = depth.checked_sub(1)?,
            b'<' if depth == 0 => angles += 1,
            b'>' if depth == 0 => angles = angles.saturating_sub(1),
            b',' if depth + angles == 0 => {
                parameters.push(&tokens[start..at]);
                start = at + 1;
            }
            _ => {}
        }
    }
    parameters.extend((start < tokens.len()).then(|| &tokens[start..]));
    Some(parameters)
}

const QUALIFIERS: [&str; 20] = [
    "const",
    "in",
    "out",
    "inout",
    "highp",
    "mediump",
    "lowp",
    "precise",
    "coherent",
    "volatile",
    "restrict",
    "readonly",
    "writeonly",
    "nonuniformEXT",
    "devicecoherent",
    "queuefamilycoherent",
    "workgroupcoherent",
    "subgroupcoherent",
    "shadercallcoherent",
    "nonprivate",
];

/// A parameter's direction, and its type without qualifiers.
fn read_parameter(tokens: &[&Token]) -> (Direction, String) {
    let direction = direction(|word| tokens.iter().any(|token| token.is(word)));
    let is_kept = |token: &&Token| !QUALIFIERS.contains(&&*token.text);
    let mut words = tokens.iter().copied().filter(is_kept);
    let base = words.next().map_or("", |token| &token.text);
    // The sizes after the name are the outer ones: `float[2] a[3]` is `float[3][2]`.
    let (mut inner, mut outer) = (Vec::new(), Vec::new());
    let (mut depth, mut named) = (0_isize, false);
    for token in words {
        match token.first_byte() {
            b'[' | b'<' => depth += 1,
            b']' | b'>' => depth -= 1,
            _ if depth == 0 && token.is_name() => {
                named = true;
                continue;
            }
            _ => {}
        }
        let sizes = if named { &mut outer } else { &mut inner };
        sizes.push(token);
    }
    let base = match base {
        "mat2x2" | "mat3x3" | "mat4x4" => &base[..4],
        _ => base,
    };
    let sizes = spell(outer.into_iter().chain(inner));
    (direction, format!("{base}{sizes}"))
}
