//! Finds the names in a declaration that mean something at module scope.

use std::ops::Range;

use naga::{FastHashMap, FastHashSet};

use super::blocks::{ConditionalBlocks, LateUse, WithoutBraces};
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
    /// The uses of names after the conditional blocks that declare them.
    pub late_uses: Vec<LateUse>,
    /// If there are such uses: the bytes of the braces that have to go.
    pub removed_braces: Vec<Range<usize>>,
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
    Ok(search(tokens, item, &ConditionalBlocks::default(), true)?.found)
}

/// The same for an item of a file that has the conditional `blocks`.
pub(super) fn find_with_blocks(
    tokens: &Tokens,
    item: &Item,
    blocks: &ConditionalBlocks,
) -> Step<References> {
    let mut as_scopes = search(tokens, item, blocks, true)?;
    let late_uses = as_scopes.without_braces.late_uses();
    if late_uses.is_empty() {
        return Ok(as_scopes.found);
    }
    Ok(References {
        late_uses,
        removed_braces: as_scopes.without_braces.braces,
        ..search(tokens, item, blocks, false)?.found
    })
}

fn search<'a>(
    tokens: &'a Tokens<'a>,
    item: &Item,
    blocks: &'a ConditionalBlocks,
    are_blocks_scopes: bool,
) -> Step<Finder<'a>> {
    let (range, name) = (&item.positions, item.name_at);
    let mut finder = Finder {
        tokens,
        found: References::default(),
        positions: FastHashMap::default(),
        in_scope: FastHashMap::default(),
        declared: Vec::new(),
        scopes: Vec::new(),
        pending: Vec::new(),
        blocks,
        are_blocks_scopes,
        without_braces: WithoutBraces::default(),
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
                finder.pending.extend(is_function.then_some(at));
                at + 1
            }
            _ => finder.word(at, in_body)?,
        };
    }
    Ok(finder)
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
    /// The positions of the locals whose scopes begin with the next statement or block.
    pending: Vec<usize>,
    blocks: &'a ConditionalBlocks,
    are_blocks_scopes: bool,
    /// This is kept up only if there are `blocks`.
    without_braces: WithoutBraces<'a>,
}

impl<'a> Finder<'a> {
    fn track_scopes(&mut self, at: usize) {
        while let [.., (end, count)] = self.scopes[..]
            && end <= at
        {
            self.scopes.pop();
            self.without_braces.close_scopes(at);
            for name in self.declared.drain(count..) {
                self.in_scope.entry(name).and_modify(|count| *count -= 1);
            }
        }
        let tokens = self.tokens;
        match tokens.byte(at) {
            b'{' if self.blocks.contains(&tokens.list[at].start) => {
                let end = tokens.after(at);
                let braces = [at, end - 1].map(|at| tokens.list[at].range());
                self.without_braces.braces.extend(braces);
                self.scopes
                    .extend(self.are_blocks_scopes.then_some((end, self.declared.len())));
            }
            b'{' => self.open_scope(tokens.after(at)),
            b';' => {}
            _ => return,
        }
        for position in self.pending.drain(..) {
            let name = tokens.text(position);
            *self.in_scope.entry(name).or_default() += 1;
            self.declared.push(name);
            self.found.locals.insert(name.into());
            if let Some(&(end, _)) = self.scopes.last().filter(|_| !self.blocks.is_empty()) {
                self.without_braces
                    .declare(name, tokens.list[position].start, end);
            }
        }
    }

    fn open_scope(&mut self, end: usize) {
        self.scopes.push((end, self.declared.len()));
        if !self.blocks.is_empty() {
            self.without_braces.open_scope(end);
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
                self.pending
                    .extend((in_body && tokens.is_name(name)).then_some(name));
                Ok(name + usize::from(in_body && tokens.is_name(name)))
            }
            "public" | "private" if tokens.is_name(at + 1) => Ok(at + 1),
            "for" => {
                self.open_scope(tokens.after(tokens.find(at, b"{;")));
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
        let is_local = self.in_scope.get(text).is_some_and(|&count| count > 0);
        if last == start && !self.without_braces.braces.is_empty() {
            let is_called = tokens.byte(start + 1) == b'(';
            self.without_braces
                .note_use(tokens.segment(start), start, is_called, is_local);
        }
        if !is_local {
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
