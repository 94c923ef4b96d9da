//! Decides whether the blocks under `@if` in a function are scopes.
//!
//! WESL's specification keeps such a block as a scope, while the `wesl` crate removes its braces. The
//! two readings differ only where a name that a block declares is used after the block.

use std::ops::Range;

use naga::{FastHashMap, FastHashSet};

use super::tokens::Segment;

/// A use of a name after the conditional block that declares it.
pub(super) struct LateUse {
    pub name: Segment,
    /// The offset of the block's declaration.
    pub declared_at: usize,
    /// Whether the name would mean another local if the block were a scope.
    pub hides_local: bool,
}

struct Local {
    offset: usize,
    /// The number of scopes around it that are no conditional blocks.
    depth: usize,
    /// The position at which it goes out of scope if conditional blocks are scopes.
    end: usize,
}

/// Follows the locals of one function as they are if conditional blocks are no scopes.
#[derive(Default)]
pub(super) struct WithoutBraces<'a> {
    locals: FastHashMap<&'a str, Vec<Local>>,
    /// For each open scope that is no conditional block: the position after it, and its locals.
    scopes: Vec<(usize, Vec<&'a str>)>,
    late_uses: Vec<LateUse>,
    /// Whether the function declares a name twice in one scope, or calls a local.
    is_invalid: bool,
    /// The bytes of the braces of its conditional blocks.
    pub braces: Vec<Range<usize>>,
}

/// The offsets of the `{` of a file's conditional blocks.
pub(super) type ConditionalBlocks = FastHashSet<usize>;

impl<'a> WithoutBraces<'a> {
    pub fn open_scope(&mut self, end: usize) {
        self.scopes.push((end, Vec::new()));
    }

    pub fn close_scopes(&mut self, at: usize) {
        while let Some((_, names)) = self.scopes.pop_if(|it| it.0 <= at) {
            for name in names {
                self.locals.entry(name).or_default().pop();
            }
        }
    }

    /// `end` is the position after the innermost block of any kind.
    pub fn declare(&mut self, name: &'a str, offset: usize, end: usize) {
        let (depth, earlier) = (self.scopes.len(), self.locals.entry(name).or_default());
        self.is_invalid |= earlier.last().is_some_and(|it| it.depth == depth);
        earlier.push(Local { offset, depth, end });
        if let Some((_, names)) = self.scopes.last_mut() {
            names.push(name);
        }
    }

    /// Notes a use of `name` at the position `at`. `has_local` tells whether it means a local as long
    /// as conditional blocks are scopes.
    pub fn note_use(&mut self, name: Segment, at: usize, is_called: bool, has_local: bool) {
        let latest = self.locals.get(&*name.text).and_then(|it| it.last());
        if let Some(local) = latest.filter(|it| it.end <= at) {
            self.is_invalid |= is_called;
            self.late_uses.push(LateUse {
                name,
                declared_at: local.offset,
                hides_local: has_local,
            });
        }
    }

    /// The uses that need the braces removed. If there are none, the blocks stay scopes.
    pub fn late_uses(&mut self) -> Vec<LateUse> {
        let uses = std::mem::take(&mut self.late_uses);
        if self.is_invalid { Vec::new() } else { uses }
    }
}
