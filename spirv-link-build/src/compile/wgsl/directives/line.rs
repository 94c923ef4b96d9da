//! Reads one preprocessor directive of a WGSL file.

use crate::base::{Diagnostic, Label, Location, TextFile};
use crate::compile::text::fault;
use crate::compile::wgsl::lexer::{Token, spell};

/// A `#`, the word after it, and the rest of its line.
pub(super) struct DirectiveLine<'a> {
    file: &'a TextFile,
    /// All its tokens. A `\` at the end of a line continues it.
    pub tokens: &'a [Token<'a>],
    pub name: &'a str,
}

impl<'a> DirectiveLine<'a> {
    /// `tokens` start with the `#`.
    pub fn at(file: &'a TextFile, tokens: &'a [Token<'a>]) -> Self {
        let continues = |pair: &&[Token]| {
            pair[0].text == "\\" || !file.text[pair[0].start..pair[1].start].contains('\n')
        };
        let tokens = &tokens[..=tokens.windows(2).take_while(continues).count()];
        let name = tokens.get(1).map_or("", |it| it.text);
        Self { file, tokens, name }
    }

    pub fn location(&self) -> Location {
        self.file.locate(self.tokens[0].start)
    }

    /// What follows the name, on one line and without comments.
    pub fn operand(&self) -> String {
        let tokens = self.tokens.iter().skip(2).filter(|it| it.text != "\\");
        spell(&Vec::from_iter(tokens.copied()))
    }

    pub fn fault(&self, message: impl Into<String>) -> Diagnostic {
        fault(message).label(Label::new(self.location(), ""))
    }

    /// The file that an `#include` or an `#import` names, or `None` if it names a module of naga_oil.
    pub fn included_path(&self) -> Option<String> {
        // A path is no list of tokens, since it may hold `//`.
        let rest = self.file.text[self.tokens.get(2)?.start..].lines().next()?;
        let (path, after) = match rest.strip_prefix(['"', '\'', '<']) {
            Some(quoted) => quoted.split_once(['"', '\'', '>'])?,
            None => rest.split_at(rest.find([' ', '\t', ';']).unwrap_or(rest.len())),
        };
        if path.contains("::") || after.starts_with("::") || after.trim_start().starts_with("as ") {
            return None;
        }
        let has_extension = path.rsplit(['/', '\\']).next()?.contains('.');
        Some(path.to_owned() + if has_extension { "" } else { ".wgsl" })
    }

    /// Says how WESL spells what this directive does.
    pub fn as_wesl(&self) -> String {
        let operand = self.operand();
        match self.name {
            "ifdef" => format!("write `@if({operand})` before a declaration, a statement or a block"),
            "ifndef" => format!("write `@if(!{operand})` before a declaration, a statement or a block"),
            "if" | "elif" | "else" | "endif" => {
                "write `@if(A && !B)`, `@elif(…)` or `@else` before a declaration, a statement or a block".into()
            }
            "define_import_path" => "remove this line; a module's path is that of its file".into(),
            "include" | "import" => format!("write `import {};`", self.module_path(&operand)),
            "{" => {
                let name = self.tokens.get(2).map_or("NAME", |it| it.text);
                format!("write `constants::{name}` for the value of a define")
            }
            "define" | "undef" => "declare a `const`, or set the name in `defines`".into(),
            name => format!("if it is a define, write `constants::{name}` for its value"),
        }
    }

    fn module_path(&self, operand: &str) -> String {
        let from_file = |path: &str| {
            let stem = path.rsplit_once('.').map_or(path, |it| it.0);
            let parts = stem.split(['/', '\\']).filter(|&it| it != ".");
            let parts = parts.map(|it| if it == ".." { "super" } else { it });
            Vec::from_iter(parts).join("::").replace('-', "_")
        };
        let operand = operand.trim_end_matches(';');
        let quoted = operand.strip_prefix('"').and_then(|it| it.split_once('"'));
        match (self.included_path(), quoted) {
            (Some(path), _) => format!("super::{}::*", from_file(&path)),
            (None, Some((path, items))) => format!("package::{}{items}", from_file(path)),
            (None, None) if operand.ends_with('{') => format!("{operand}…}}"),
            (None, None) => operand.into(),
        }
    }
}
