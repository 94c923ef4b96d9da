//! Gives numbers to the ids of assembly text.

use super::fault::{Step, expected, fault};
use super::lexer::Token;
use crate::base::{Map, Set};

pub(super) struct Named {
    pub id: u32,
    /// Where it is defined; until then, where it first stands.
    offset: usize,
    is_defined: bool,
}

/// Numbers ids in the order in which they appear.
pub(super) struct Ids<'a> {
    by_name: Map<&'a str, Named>,
    /// The numbers that the text gives itself, if they are to be preserved.
    reserved: Set<u32>,
    next: u32,
    pub bound: u32,
}

impl<'a> Ids<'a> {
    pub fn new(tokens: &[Token], preserve: bool) -> Self {
        let tokens = if preserve { tokens } else { &[] };
        let number = |token: &Token| token.text().strip_prefix('%')?.parse::<u32>().ok();
        Self {
            by_name: Map::new(),
            reserved: tokens.iter().filter_map(number).collect(),
            next: 0,
            bound: 1,
        }
    }

    pub fn get(&mut self, token: Token<'a>) -> Step<&mut Named> {
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
        let name = token.text().strip_prefix('%').unwrap_or_default();
        if name.is_empty() || !name.bytes().all(is_plain) {
            let what = "an id such as `%name`, of letters, digits and `_`";
            return Err(expected(what, token));
        }
        let own = name.parse().ok().filter(|id| self.reserved.contains(id));
        if matches!(own, Some(0 | u32::MAX)) {
            let cause = format!("no id can have the number {name}");
            return Err(fault(token.offset, cause));
        }
        Ok(self.by_name.entry(name).or_insert_with(|| {
            let id = own.unwrap_or_else(|| {
                self.next += 1;
                while self.reserved.contains(&self.next) {
                    self.next += 1;
                }
                self.next
            });
            self.bound = self.bound.max(id + 1);
            Named {
                id,
                offset: token.offset,
                is_defined: false,
            }
        }))
    }

    pub fn define(&mut self, token: Token<'a>) -> Step<u32> {
        let named = self.get(token)?;
        let earlier = std::mem::replace(&mut named.offset, token.offset);
        if std::mem::replace(&mut named.is_defined, true) {
            let message = format!("`{}` is defined a second time", token.text());
            let mut repeated = fault(token.offset, message);
            repeated.earlier = Some(earlier);
            return Err(repeated);
        }
        Ok(named.id)
    }

    pub fn check(&self) -> Step {
        let undefined = self.by_name.iter().filter(|(_, named)| !named.is_defined);
        let Some((name, named)) = undefined.min_by_key(|(_, named)| named.offset) else {
            return Ok(());
        };
        let defined = self.by_name.iter().filter(|(_, named)| named.is_defined);
        let missing = fault(named.offset, format!("`%{name}` is never defined"));
        Err(missing.suggest(name, defined.map(|(&name, _)| name)))
    }
}
