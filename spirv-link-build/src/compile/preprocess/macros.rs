//! Expands macros, so that the scanners see the declarations that the compiler will see.

use std::sync::Arc;

use super::lines::{FileId, Position, Token, tokenize, word_length};
use crate::base::{Map, Set};

/// How many tokens the macros of one shader may produce or pass on as arguments.
const MAX_TOKENS: usize = 8_000_000;
/// How deeply macro calls may nest in each other's arguments.
const MAX_DEPTH: usize = 256;

struct Macro {
    /// `None` for a macro without parentheses.
    parameters: Option<Vec<Arc<str>>>,
    body: Vec<Token>,
    /// Whether it is a constant of the manifest's `defines`, which a condition evaluates itself.
    is_switch: bool,
    /// This is `None` for one of the manifest's `defines`.
    file: Option<FileId>,
}

/// A limit was exceeded at this place.
pub struct TooLarge(pub Position);

/// The tokens that are still to be expanded.
struct Pending {
    /// What macros have been replaced with. The last comes first, and all come before `source`.
    replacements: Vec<Replaced>,
    source: std::vec::IntoIter<Token>,
}

enum Replaced {
    Token(Token),
    /// Where a macro's replacement ends, and its name may expand again.
    End(Arc<str>),
}

#[derive(Default)]
pub struct Macros {
    by_name: Map<Arc<str>, Arc<Macro>>,
    /// Has a bit set for the [`signature`] of each name, so that most tokens need no look into the map.
    signatures: [u128; 32],
    expanding: Set<Arc<str>>,
    produced: usize,
    in_condition: bool,
}

impl Macros {
    /// Takes the text after `#define`. A malformed one is left for the compiler to report.
    pub fn define(&mut self, text: &str, is_switch: bool, file: Option<FileId>) {
        let text = text.trim_ascii_start();
        let (name, rest) = text.split_at(word_length(text));
        let list = rest.strip_prefix('(').and_then(|rest| rest.split_once(')'));
        let parameters = list.map(|(list, _)| {
            let names = list.split(',').map(str::trim_ascii);
            Vec::from_iter(names.filter(|name| !name.is_empty()).map(Arc::from))
        });
        let body = tokenize(list.map_or(rest, |(_, body)| body), Position::default());
        let defined = Macro {
            parameters,
            body,
            is_switch,
            file,
        };
        if !name.is_empty() {
            let (word, bit) = signature(name);
            self.signatures[word] |= bit;
            self.by_name.insert(name.into(), Arc::new(defined));
        }
    }

    /// Each macro of a file that takes no arguments and may be a number, with that file and its expansion.
    pub fn possible_numbers(&self) -> Vec<(Arc<str>, FileId, Vec<Token>)> {
        let is_arithmetic = |it: &Token| !it.is_name() || self.is_defined(&it.text);
        let mut copy = Self {
            by_name: self.by_name.clone(),
            signatures: self.signatures,
            ..Self::default()
        };
        let each = self.by_name.iter().filter_map(|(name, it)| {
            let file = it
                .file
                .filter(|_| it.parameters.is_none() && it.body.iter().all(is_arithmetic))?;
            copy.expanding.clear();
            Some((name.clone(), file, copy.expand(it.body.clone()).ok()?))
        });
        each.collect()
    }

    pub fn undefine(&mut self, name: &str) {
        self.by_name.remove(name);
    }

    pub fn is_defined(&self, name: &str) -> bool {
        !name.is_empty() && self.get(name).is_some()
    }

    /// `name` is not empty.
    fn get(&self, name: &str) -> Option<&Arc<Macro>> {
        let (word, bit) = signature(name);
        match self.signatures[word] & bit {
            0 => None,
            _ => self.by_name.get(name),
        }
    }

    pub fn expand(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, TooLarge> {
        match self.by_name.is_empty() {
            true => Ok(tokens),
            false => self.expand_at(tokens, 0),
        }
    }

    pub fn is_switch(&self, name: &str) -> bool {
        self.by_name.get(name).is_some_and(|it| it.is_switch)
    }

    /// Leaves the manifest's constants, and the operand of `defined`, alone.
    pub fn expand_condition(&mut self, tokens: Vec<Token>) -> Result<Vec<Token>, TooLarge> {
        self.in_condition = true;
        let expanded = self.expand(tokens);
        self.in_condition = false;
        expanded
    }

    fn expand_at(&mut self, tokens: Vec<Token>, depth: usize) -> Result<Vec<Token>, TooLarge> {
        let mut out = Vec::with_capacity(tokens.len());
        let mut pending = Pending {
            replacements: Vec::new(),
            source: tokens.into_iter(),
        };
        while let Some(token) = self.next(&mut pending) {
            if !token.is_name() {
                out.push(token);
                continue;
            }
            let found = match self.get(&token.text) {
                Some(found)
                    if self.may_expand(&token, &out)
                        && (found.parameters.is_none() || opens_call(&pending)) =>
                {
                    found.clone()
                }
                _ => {
                    out.push(token);
                    continue;
                }
            };
            if found.is_switch && self.in_condition {
                out.push(token);
                continue;
            }
            let arguments = match found.parameters {
                None => Vec::new(),
                Some(_) => self.arguments(&mut pending),
            };
            let passed: usize = arguments.iter().map(Vec::len).sum();
            self.spend(1 + passed, token.place)?;
            if depth > MAX_DEPTH {
                return Err(TooLarge(token.place));
            }
            let replacement = self.substitute(&found, &arguments, token.place, depth)?;
            self.expanding.insert(token.text.clone());
            pending.replacements.push(Replaced::End(token.text));
            pending
                .replacements
                .extend(replacement.into_iter().rev().map(Replaced::Token));
        }
        Ok(out)
    }

    fn may_expand(&self, name: &Token, before: &[Token]) -> bool {
        let tested = match before {
            [.., last] if last.is("defined") => true,
            [.., word, open] => word.is("defined") && open.is("("),
            _ => false,
        };
        !(self.expanding.contains(&name.text) || self.in_condition && tested)
    }

    fn spend(&mut self, tokens: usize, place: Position) -> Result<(), TooLarge> {
        self.produced += tokens;
        (self.produced <= MAX_TOKENS)
            .then_some(())
            .ok_or(TooLarge(place))
    }

    fn next(&mut self, pending: &mut Pending) -> Option<Token> {
        loop {
            match pending.replacements.pop() {
                None => return pending.source.next(),
                Some(Replaced::Token(token)) => return Some(token),
                Some(Replaced::End(name)) => self.expanding.remove(&name),
            };
        }
    }

    /// Takes a call's parentheses, and all between them, off `pending`.
    fn arguments(&mut self, pending: &mut Pending) -> Vec<Vec<Token>> {
        self.next(pending);
        let mut arguments = Vec::new();
        let mut argument = Vec::new();
        let mut depth = 0_usize;
        while let Some(token) = self.next(pending) {
            match token.first_byte() {
                b')' if depth == 0 => break,
                b',' if depth == 0 => {
                    arguments.push(std::mem::take(&mut argument));
                    continue;
                }
                b'(' | b'{' => depth += 1,
                b')' | b'}' => depth = depth.saturating_sub(1),
                _ => {}
            }
            argument.push(token);
        }
        arguments.push(argument);
        arguments
    }

    fn substitute(
        &mut self,
        called: &Macro,
        arguments: &[Vec<Token>],
        place: Position,
        depth: usize,
    ) -> Result<Vec<Token>, TooLarge> {
        let parameters = called.parameters.as_deref().unwrap_or_default();
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let mut out: Vec<Token> = Vec::new();
        // Whether the operand before a `##` gave any token to paste onto.
        let mut has_left = false;
        for (index, token) in called.body.iter().enumerate() {
            if token.is("##") {
                continue;
            }
            let pasted = index > 0 && called.body[index - 1].is("##");
            let raw = pasted || called.body.get(index + 1).is_some_and(|next| next.is("##"));
            let parameter = parameters.iter().position(|name| *name == token.text);
            let mut piece = match parameter.filter(|&parameter| parameter < arguments.len()) {
                None => vec![token.at(place)],
                Some(parameter) if raw => arguments[parameter].clone(),
                Some(parameter) => match &mut expanded[parameter] {
                    Some(tokens) => tokens.clone(),
                    slot => slot
                        .insert(self.expand_at(arguments[parameter].clone(), depth + 1)?)
                        .clone(),
                },
            };
            self.spend(1 + piece.len(), place)?;
            let joins = pasted && has_left;
            has_left = joins || !piece.is_empty();
            if let Some(left) = out.last_mut().filter(|_| joins && !piece.is_empty()) {
                *left = Token::new(
                    &format!("{}{}", left.text, piece.remove(0).text),
                    left.place,
                );
                self.spend(left.text.len(), place)?;
            }
            out.append(&mut piece);
        }
        Ok(out)
    }
}

fn opens_call(pending: &Pending) -> bool {
    let next = pending
        .replacements
        .iter()
        .rev()
        .find_map(|item| match item {
            Replaced::Token(token) => Some(token),
            Replaced::End(_) => None,
        });
    next.or(pending.source.as_slice().first())
        .is_some_and(|token| token.is("("))
}

/// A cheap hash of a name that is not empty, as the index of a word and a bit in it.
fn signature(name: &str) -> (usize, u128) {
    let bytes = name.as_bytes();
    let (first, last) = (bytes[0] as usize, bytes[bytes.len() - 1] as usize);
    ((bytes.len() + last) % 32, 1 << (first % 128))
}
