//! Finds the names in a declaration that mean something at module scope.

use std::ops::Range;

use naga::{FastHashMap, FastHashSet};

use super::scan::Item;
use super::tokens::{MAX_DEPTH, Segment, Step, Tokens};

/// A name or a path, and the bytes where it stands.
pub(super) struct Reference {
    pub path: Vec<Segment>,
    pub sites: Vec<Range<usize>>,
}

#[derive(Default)]
pub(super) struct References {
    /// These are in the order of their first use.
    pub list: Vec<Reference>,
    /// Its parameters and local declarations, which could hide a name that composing writes.
    pub locals: FastHashSet<String>,
    /// The words in `var<…>`, which no declaration may hide.
    pub enumerants: Vec<String>,
}

/// The arguments of these attributes are not expressions.
const WITHOUT_EXPRESSIONS: [&str; 4] = ["builtin", "interpolate", "diagnostic", "early_depth_test"];

impl Item<'_> {
    /// The offsets of the names in it that mean something at module scope.
    pub fn uses_of_globals(&self) -> FastHashSet<usize> {
        let references = find(self.file, self).unwrap_or_default().list;
        references
            .iter()
            .flat_map(|it| &it.sites)
            .map(|it| it.start)
            .collect()
    }
}

pub(super) fn find(tokens: &Tokens, item: &Item) -> Step<References> {
    let (range, name) = (&item.positions, item.name_at);
    let mut finder = Finder {
        tokens,
        found: References::default(),
        positions: FastHashMap::default(),
        in_scope: FastHashMap::default(),
        declared: Vec::new(),
        scopes: Vec::new(),
        pending: Vec::new(),
    };
    let body = tokens.find(name, b"{;");
    let is_function = item.keyword == "fn";
    let mut at = range.start;
    while at < range.end {
        let in_body = is_function && at >= body;
        if in_body {
            finder.track_scopes(at);
        }
        at = match tokens.byte(at) {
            b'@' if WITHOUT_EXPRESSIONS.contains(&tokens.text(at + 1)) => {
                tokens.after_attribute(at)
            }
            b'@' => at + 2,
            b'.' => at + 1 + usize::from(tokens.is_name(at + 1)),
            _ if at == name || !tokens.is_name(at) => at + 1,
            _ if !in_body && tokens.byte(at + 1) == b':' && !tokens.is_separator(at + 1) => {
                finder
                    .pending
                    .extend(is_function.then_some(tokens.text(at)));
                at + 1
            }
            _ => finder.word(at, in_body)?,
        };
    }
    Ok(finder.found)
}

struct Finder<'a> {
    tokens: &'a Tokens<'a>,
    found: References,
    /// The index of each reference in the list, by its text.
    positions: FastHashMap<&'a str, usize>,
    /// How many locals of each name are in scope.
    in_scope: FastHashMap<&'a str, usize>,
    declared: Vec<&'a str>,
    /// For each open scope: the position after it, and how many locals were declared before it.
    scopes: Vec<(usize, usize)>,
    /// The locals whose scopes begin with the next statement or block.
    pending: Vec<&'a str>,
}

impl<'a> Finder<'a> {
    fn track_scopes(&mut self, at: usize) {
        while let [.., (end, count)] = self.scopes[..]
            && end <= at
        {
            self.scopes.pop();
            for name in self.declared.drain(count..) {
                self.in_scope.entry(name).and_modify(|count| *count -= 1);
            }
        }
        match self.tokens.byte(at) {
            b'{' => self
                .scopes
                .push((self.tokens.after(at), self.declared.len())),
            b';' => {}
            _ => return,
        }
        for name in self.pending.drain(..) {
            *self.in_scope.entry(name).or_default() += 1;
            self.declared.push(name);
            self.found.locals.insert(name.into());
        }
    }

    /// Returns the position after what starts with this word.
    fn word(&mut self, at: usize, in_body: bool) -> Step<usize> {
        let tokens = self.tokens;
        match tokens.text(at) {
            "let" | "var" | "const" => {
                let mut name = at + 1;
                if tokens.byte(name) == b'<' {
                    let end = tokens.find(name, b">;");
                    self.found
                        .enumerants
                        .extend((name..end).map(|at| tokens.text(at).into()));
                    name = end + 1;
                }
                self.pending.extend(in_body.then_some(tokens.text(name)));
                Ok(name + usize::from(in_body && tokens.is_name(name)))
            }
            "public" | "private" if tokens.is_name(at + 1) => Ok(at + 1),
            "for" => {
                self.scopes
                    .push((tokens.after(tokens.find(at, b"{;")), self.declared.len()));
                Ok(at + 1)
            }
            "_" | "alias" | "break" | "case" | "const_assert" | "continue" | "continuing"
            | "default" | "discard" | "else" | "false" | "fn" | "if" | "loop" | "override"
            | "return" | "struct" | "switch" | "true" | "while" => Ok(at + 1),
            _ => self.reference(at),
        }
    }

    fn reference(&mut self, start: usize) -> Step<usize> {
        let (tokens, mut last) = (self.tokens, start);
        while tokens.is_separator(last + 1) {
            last += 3;
            if !tokens.is_name(last) {
                return Err(tokens.expected(last, "a name"));
            } else if last - start > 3 * MAX_DEPTH {
                return Err(tokens.too_deep(start, "this path is"));
            }
        }
        let site = tokens.bytes(start, last + 1);
        let text = &tokens.file.text[site.clone()];
        if self.in_scope.get(text).is_none_or(|&count| count == 0) {
            let list = &mut self.found.list;
            let position = *self.positions.entry(text).or_insert(list.len());
            if position == list.len() {
                let path = (start..=last)
                    .step_by(3)
                    .map(|at| tokens.segment(at))
                    .collect();
                list.push(Reference {
                    path,
                    sites: Vec::new(),
                });
            }
            list[position].sites.push(site);
        }
        Ok(last + 1)
    }
}
