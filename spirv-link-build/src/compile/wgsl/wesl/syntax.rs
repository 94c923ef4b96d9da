//! Parses a module's imports, directives and declarations under one set of defines.
//!
//! Statements and expressions are not parsed. naga reports their errors once they are composed.

use std::ops::Range;
use std::sync::Arc;

use naga::FastHashMap;

use super::conditions::{self, Decided};
use super::imports::{self, Import};
use crate::base::{Label, Set, Sort, TextFile};
use crate::compile::request::Define;
use crate::compile::text::fault;
use crate::compile::wgsl::blocks::ConditionalBlocks;
use crate::compile::wgsl::composed::value_of;
use crate::compile::wgsl::lexer::Token;
use crate::compile::wgsl::references::{self, References};
use crate::compile::wgsl::scan::{
    self, Directive, Item, Visibility, is_wesl_file, starts_declaration,
};
use crate::compile::wgsl::tokens::{Segment, Step, Tokens};

pub(super) struct Declaration {
    pub keyword: String,
    pub is_entry_point: bool,
    /// Whether it is a constant, or a struct that is no stage's input or output.
    pub is_data: bool,
    /// A `const_assert` has its keyword here.
    pub name: Segment,
    pub bytes: Range<usize>,
    pub visibility: Visibility,
    /// Whether it says `private`.
    pub is_marked_private: bool,
    pub references: References,
    /// The diagnostics that its own attributes set.
    pub diagnostics: Vec<String>,
    /// The expression that a define gives this constant.
    pub defined_as: Option<DefinedAs>,
}

/// A define's text, whose names mean what they mean in the module of the constant that it sets.
pub(super) struct DefinedAs {
    pub text: String,
    /// Each name's bytes in `text`, in order, with its index among the declaration's references.
    pub names: Vec<(Range<usize>, usize)>,
}

impl DefinedAs {
    /// Adds the names in `value` to `references`. Their errors are reported at the offset `place`.
    fn new(value: &Define, place: usize, references: &mut References) -> Self {
        const START: &str = "const _ = ";
        let file = TextFile::new("", format!("{START}{value};"));
        let (tokens, mut names) = (Tokens::of(&file), Vec::new());
        let item = scan::items(&tokens).find(|it| it.is_declaration);
        // naga reports a malformed value, once it stands in the constant's place.
        let found = item.and_then(|item| references::find(&tokens, &item).ok());
        for mut reference in found.unwrap_or_default().list {
            for site in reference.sites.drain(..) {
                let within = site.start - START.len()..site.end - START.len();
                names.push((within, references.list.len()));
            }
            reference.path.iter_mut().for_each(|it| it.start = place);
            references.list.push(reference);
        }
        names.order_by_key(|it| it.0.start);
        let text = value.to_string();
        Self { text, names }
    }
}

#[derive(Default)]
pub(super) struct Syntax {
    pub file: Arc<TextFile>,
    pub imports: Vec<Import>,
    /// The position of each import that is no wildcard, by its name.
    pub bound: FastHashMap<String, usize>,
    pub wildcards: Vec<usize>,
    pub directives: Vec<Directive>,
    pub declarations: Vec<Declaration>,
    /// The positions of the declarations of each name: a prototype may repeat one.
    pub names: FastHashMap<String, Vec<usize>>,
    /// The byte ranges that are WESL's additions or are turned off, in order.
    pub cuts: Vec<Range<usize>>,
    /// The names that its conditions test.
    pub features: Set<String>,
    /// Whether other packages may import it with a wildcard.
    pub is_wildcardable: bool,
    /// The diagnostics that its directives turn off.
    pub allowed: Vec<String>,
}

/// Whether `tokens` have anything that WESL adds to WGSL.
pub fn is_wesl(tokens: &[Token]) -> bool {
    let mut at = 1;
    while at < tokens.len() {
        let (first, second) = (tokens[at - 1].text, tokens[at].text);
        let is_addition = match first.as_bytes()[0] {
            b':' => second == ":",
            b'@' => matches!(second, "if" | "elif" | "else" | "!"),
            b'i' => first == "import" && (at == 1 || tokens[at - 2].text != "#"),
            b'p' => matches!(first, "public" | "private") && starts_declaration(second),
            _ => false,
        };
        if is_addition {
            return true;
        }
        at += 1;
    }
    tokens.last().is_some_and(|last| last.text == "import")
}

impl Syntax {
    pub fn parse(file: Arc<TextFile>, tokens: &Tokens, defines: &[(String, Define)]) -> Step<Self> {
        tokens.check_brackets()?;
        let mut syntax = Self {
            is_wildcardable: !is_wesl_file(&file.name),
            file,
            features: conditions::features(tokens).map(String::from).collect(),
            ..Self::default()
        };
        let (mut kept, mut copied) = (Vec::new(), 0);
        let Decided { removed, blocks } = conditions::decide(tokens, defines)?;
        for range in removed {
            kept.extend_from_slice(tokens.slice(copied..range.start));
            syntax.cuts.push(tokens.bytes(range.start, range.end));
            copied = range.end;
        }
        let enabled = (copied > 0).then(|| {
            kept.extend_from_slice(tokens.slice(copied..tokens.list.len()));
            Tokens::new(tokens.file, kept)
        });
        let tokens = enabled.as_ref().unwrap_or(tokens);
        tokens.check_brackets()?;
        scan::items(tokens).try_for_each(|item| syntax.add(&item, defines, &blocks))?;
        syntax.cuts.order_by_key(|it| it.start);
        syntax.bind_imports()?;
        Ok(syntax)
    }

    fn add(
        &mut self,
        item: &Item,
        defines: &[(String, Define)],
        blocks: &ConditionalBlocks,
    ) -> Step {
        let (tokens, start) = (item.file, item.positions.start);
        let missing = item
            .expected
            .map_or(Ok(()), |(at, what)| Err(tokens.expected(at, what)));
        if tokens.byte(start) == b'@' && tokens.byte(start + 1) == b'!' {
            self.is_wildcardable |= tokens.text(start + 2) == "wildcardable";
            let end = tokens.after_attribute(start);
            if tokens.byte(end) != b';' {
                return Err(tokens.expected(end, "`;`"));
            }
        } else if item.keyword == "import" && item.visibility != Some(Visibility::Private) {
            for (path, name) in imports::parse(tokens, item.keyword_at + 1)? {
                self.imports.push(Import {
                    path,
                    name,
                    is_public: item.is_reexport(),
                    allowed: item.diagnostic_rules(true),
                });
            }
        } else if let Some(directive) = item.directive() {
            missing?;
            self.allowed.extend(item.diagnostic_rules(true));
            self.directives.push(directive);
        } else if starts_declaration(item.keyword) {
            missing?;
            self.declare(item, defines, blocks)?;
        } else if tokens.byte(start) != b';' {
            return Err(tokens.expected(item.keyword_at, "a declaration"));
        }
        Ok(())
    }

    fn declare(
        &mut self,
        item: &Item,
        defines: &[(String, Define)],
        blocks: &ConditionalBlocks,
    ) -> Step {
        let (tokens, name) = (item.file, item.name.text);
        if item.visibility.is_some() {
            self.cuts
                .push(tokens.bytes(item.attributes.end, item.keyword_at));
        }
        if item.keyword != "const_assert" {
            let repeats = self.names.entry(name.into()).or_default();
            repeats.push(self.declarations.len());
        }
        let is_stage_io =
            |pair: &[Token]| pair[0].text == "@" && matches!(pair[1].text, "location" | "builtin");
        let unmarked = || Visibility::unmarked(&self.file.name, name);
        let mut references = references::find_with_blocks(tokens, item, blocks)?;
        self.cuts.append(&mut references.removed_braces);
        let value = value_of(defines, name).filter(|it| item.can_be_defined() && !it.is_constant());
        let defined_as = value.map(|it| DefinedAs::new(it, item.name.start, &mut references));
        self.declarations.push(Declaration {
            keyword: item.keyword.into(),
            is_entry_point: item.is_entry_point(),
            is_data: item.keyword == "const"
                || item.keyword == "struct" && !item.tokens().windows(2).any(is_stage_io),
            name: tokens.segment(item.name_at),
            bytes: item.range(),
            visibility: item.visibility.unwrap_or_else(unmarked),
            is_marked_private: item.visibility == Some(Visibility::Private),
            references,
            defined_as,
            diagnostics: item.diagnostic_rules(false),
        });
        Ok(())
    }

    fn bind_imports(&mut self) -> Step {
        let texts = |import: &Import| Vec::from_iter(import.path.iter().map(|it| it.text.clone()));
        for (at, import) in self.imports.iter().enumerate() {
            let name = &import.name;
            if name.text == "*" {
                if import.is_public {
                    return Err(fault("`public import` cannot have a wildcard")
                        .label(self.label(name, ""))
                        .help("list the items"));
                }
                self.wildcards.push(at);
                continue;
            }
            let earlier = &self.imports[*self.bound.entry(name.text.clone()).or_insert(at)];
            let other = match self.names.get(&name.text) {
                Some(own) => self.label(&self.declarations[own[0]].name, "and declared here"),
                None if texts(earlier) != texts(import) => self.label(&earlier.name, "and here"),
                None => {
                    self.bound
                        .extend(import.is_public.then(|| (name.text.clone(), at)));
                    continue;
                }
            };
            let clash = fault(format!("`{}` has two meanings", name.text))
                .label(self.label(name, "imported here"));
            return Err(clash
                .label(other)
                .help("`as` imports it under another name"));
        }
        Ok(())
    }

    pub fn label(&self, segment: &Segment, text: &str) -> Label {
        Label {
            name: Some(segment.text.clone()),
            ..Label::new(self.file.locate(segment.start), text)
        }
    }
}
