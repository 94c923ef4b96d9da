//! Finds the structs and constants among preprocessed tokens.

use crate::compile::preprocess::lines::Token;

/// The statements outside all functions, structs and blocks. Each ends with its `;`, or its body's `}`.
pub(super) fn statements(tokens: &[Token]) -> impl Iterator<Item = (usize, &[Token])> {
    let (mut depth, mut start, mut is_function) = (0_usize, 0, false);
    tokens.iter().enumerate().filter_map(move |(at, token)| {
        match token.first_byte() {
            b'{' => {
                is_function |= depth == 0 && at > 0 && tokens[at - 1].is(")");
                depth += 1;
                return None;
            }
            b'}' if depth > 1 || !is_function => {
                depth = depth.saturating_sub(1);
                return None;
            }
            b'}' => (depth, is_function) = (0, false),
            b';' if depth == 0 => {}
            _ => return None,
        }
        let first = std::mem::replace(&mut start, at + 1);
        Some((first, &tokens[first..=at]))
    })
}

pub(super) struct StructDeclaration<'a> {
    /// The index of the token that is its name.
    pub name: usize,
    /// The braces, and what lies between them.
    body: &'a [Token],
}

impl<'a> StructDeclaration<'a> {
    pub fn members(&self) -> Vec<&'a str> {
        members(self.body)
    }

    /// Whether it holds a texture or a sampler.
    pub fn is_opaque(&self) -> bool {
        let is_handle = |word: &str| {
            ["sampler", "texture", "image"].iter().any(|it| {
                word.trim_start_matches(['i', 'u']).starts_with(it) || word.starts_with(it)
            })
        };
        let mut pairs = self.body.windows(2);
        pairs.any(|pair| pair[1].is_name() && is_handle(&pair[0].text))
    }
}

/// Whether `head`, which stands before a `{`, starts the block of a buffer reference.
pub(super) fn is_reference(head: &[Token]) -> bool {
    head.iter().any(|it| it.is("buffer_reference"))
}

/// A buffer reference counts as a struct, since it too is a type with members.
pub(super) fn structs(tokens: &[Token]) -> Vec<StructDeclaration<'_>> {
    let declarations = statements(tokens).filter_map(|(start, statement)| {
        let open = statement.iter().position(|it| it.is("{")).filter(|&at| {
            at >= 2 && (statement[at - 2].is("struct") || is_reference(&statement[..at]))
        })?;
        let body = statement.get(open..=statement.iter().position(|it| it.is("}"))?)?;
        Some(StructDeclaration {
            name: start + open - 1,
            body,
        })
    });
    declarations.collect()
}

/// The names that are declared between the braces of `body`.
fn members(body: &[Token]) -> Vec<&str> {
    let (mut members, mut depth) = (Vec::new(), 0);
    for (at, token) in body.iter().enumerate().filter(|it| it.0 > 0) {
        depth +=
            i32::from(token.is("[") || token.is("(")) - i32::from(token.is("]") || token.is(")"));
        let is_first = matches!(body[at - 1].first_byte(), b'{' | b';');
        let is_last = body
            .get(at + 1)
            .is_some_and(|next| b";,[".contains(&next.first_byte()));
        if depth == 0 && token.is_name() && !is_first && is_last {
            members.push(&*token.text);
        }
    }
    members
}

/// The members of the blocks that have no instance name, which are names at global scope.
pub(super) fn block_members(tokens: &[Token]) -> Vec<&str> {
    let bodies = statements(tokens).filter_map(|(_, statement)| {
        let open = statement
            .iter()
            .position(|it| it.is("{"))
            .filter(|&at| at >= 2)?;
        let [body @ .., close, end] = &statement[open..] else {
            return None;
        };
        let is_block = statement[open - 1].is_name()
            && !statement[open - 2].is("struct")
            && !is_reference(&statement[..open]);
        (is_block && close.is("}") && end.is(";")).then_some(body)
    });
    bodies.flat_map(members).collect()
}

/// `const TY NAME LENGTHS = …`, or one of a list of those.
pub(super) struct ConstantDeclaration<'a> {
    pub ty: &'a [Token],
    pub name: &'a Token,
    pub lengths: &'a [Token],
}

/// Specialization constants are left out.
pub(super) fn constants(tokens: &[Token]) -> Vec<ConstantDeclaration<'_>> {
    let mut found = Vec::new();
    for (_, statement) in statements(tokens) {
        let is_qualifier = |it: &&Token| {
            matches!(
                &*it.text,
                "const" | "highp" | "mediump" | "lowp" | "precise"
            )
        };
        let qualifiers = statement.iter().take_while(is_qualifier).count();
        let Some(keyword) = statement[..qualifiers].iter().position(|it| it.is("const")) else {
            continue;
        };
        let (mut depth, mut ty, mut name) = (0, None, None);
        let mut in_value = false;
        for (at, token) in statement.iter().enumerate() {
            match token.first_byte() {
                b'(' | b'[' | b'{' => depth += 1,
                b')' | b']' | b'}' => depth -= 1,
                _ if depth > 0 => {}
                b',' => in_value = false,
                b'=' if !in_value => {
                    let Some(name) = name.take() else { break };
                    let ty = *ty.get_or_insert(&statement[keyword + 1..name]);
                    found.push(ConstantDeclaration {
                        ty,
                        name: &statement[name],
                        lengths: &statement[name + 1..at],
                    });
                    in_value = true;
                }
                _ if !in_value && token.is_name() && at > qualifiers => name = Some(at),
                _ => {}
            }
        }
    }
    found
}
