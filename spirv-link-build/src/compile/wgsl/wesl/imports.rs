//! Parses the `import` statement.

use crate::compile::wgsl::tokens::{MAX_DEPTH, Segment, Step, Tokens};

/// One path of a statement, with its collections written out.
pub(super) struct Import {
    /// For a wildcard, this is the path of the module.
    pub path: Vec<Segment>,
    /// The name that it binds, or `*` for a wildcard.
    pub name: Segment,
    pub is_public: bool,
    /// The diagnostics that its attributes turn off.
    pub allowed: Vec<String>,
}

type NamedPath = (Vec<Segment>, Segment);

const KEYWORDS: &str = "alias as break case const const_assert continue continuing default \
    diagnostic discard else enable false fn for if import let loop override package public \
    requires return self struct super switch true var while";

/// Reads the paths that follow `import`, from `at` to the `;`.
pub(super) fn parse(tokens: &Tokens, at: usize) -> Step<Vec<NamedPath>> {
    let mut parser = Parser {
        tokens,
        at,
        path: Vec::new(),
        found: Vec::new(),
    };
    let is_relative = |parser: &Parser| match tokens.text(parser.at) {
        "package" => parser.path.is_empty(),
        "super" => parser.path.last().is_none_or(|it| it.text == "super"),
        _ => false,
    };
    while is_relative(&parser) {
        if !tokens.is_separator(parser.at + 1) {
            return Err(tokens.expected(parser.at + 1, "`::`"));
        }
        parser.descend()?;
    }
    parser.tree(true)?;
    match tokens.byte(parser.at) {
        b';' => Ok(parser.found),
        _ => Err(tokens.expected(parser.at, "`;`")),
    }
}

struct Parser<'a> {
    tokens: &'a Tokens<'a>,
    at: usize,
    path: Vec<Segment>,
    found: Vec<NamedPath>,
}

impl Parser<'_> {
    /// Takes a name and the `::` after it.
    fn descend(&mut self) -> Step {
        if self.path.len() == MAX_DEPTH {
            return Err(self.tokens.too_deep(self.at, "this path is"));
        }
        self.path.push(self.tokens.segment(self.at));
        self.at += 3;
        Ok(())
    }

    fn name(&self) -> Step<Segment> {
        let word = self.tokens.text(self.at);
        match self.tokens.is_name(self.at) && !KEYWORDS.split(' ').any(|it| it == word) {
            true => Ok(self.tokens.segment(self.at)),
            false => Err(self
                .tokens
                .expected(self.at, "a name")
                .help("an import reads `import package::folder::file::item;`")),
        }
    }

    fn tree(&mut self, may_collect: bool) -> Step {
        let tokens = self.tokens;
        match tokens.byte(self.at) {
            b'{' if may_collect => return self.collection(),
            b'*' if !self.path.is_empty() => self
                .found
                .push((self.path.clone(), tokens.segment(self.at))),
            _ if tokens.is_separator(self.at + 1) => {
                self.name()?;
                self.descend()?;
                self.tree(true)?;
                self.path.pop();
                return Ok(());
            }
            _ => {
                let path = [&*self.path, &[self.name()?]].concat();
                if tokens.text(self.at + 1) == "as" {
                    self.at += 2;
                }
                self.found.push((path, self.name()?));
            }
        }
        self.at += 1;
        Ok(())
    }

    fn collection(&mut self) -> Step {
        let end = self.tokens.after(self.at);
        self.at += 1;
        loop {
            self.tree(false)?;
            match self.tokens.byte(self.at) {
                b',' | b'}' => self.at += 1,
                _ => return Err(self.tokens.expected(self.at, "`,` or `}`")),
            }
            if self.at + 1 >= end {
                self.at = end;
                return Ok(());
            }
        }
    }
}
