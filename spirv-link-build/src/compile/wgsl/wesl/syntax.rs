//! One module under one set of features: its imports, directives and declarations.
//!
//! Statements and expressions are not parsed. naga reports their faults once they are composed.

use std::ops::Range;
use std::sync::Arc;

use naga::FastHashMap;

use super::imports::{self, Import, Segment, segment};
use super::references::{self, References};
use super::tokens::{Step, Tokens};
use super::{Visibility, conditions};
use crate::base::{Label, Sort, TextFile};
use crate::compile::wgsl::scan::{self, Token, spell};
use crate::compile::{Define, fault};

const DECLARATIONS: [&str; 7] = [
    "fn",
    "struct",
    "const",
    "override",
    "var",
    "alias",
    "const_assert",
];

pub(in crate::compile::wgsl) struct Declaration {
    pub keyword: &'static str,
    /// The keyword, for a `const_assert`.
    pub name: Segment,
    pub bytes: Range<usize>,
    pub visibility: Visibility,
    pub references: References,
    /// The diagnostics that its own attributes set.
    pub diagnostics: Vec<String>,
}

/// `enable`, `requires` or `diagnostic`.
pub(in crate::compile::wgsl) struct Directive {
    /// On one line, without the `;`.
    pub text: String,
    pub start: usize,
    /// What a `diagnostic` is about.
    pub rule: Option<String>,
}

#[derive(Default)]
pub(in crate::compile::wgsl) struct Syntax {
    pub file: Arc<TextFile>,
    pub imports: Vec<Import>,
    /// The position of each import that is no wildcard, by its name.
    pub bound: FastHashMap<String, usize>,
    pub wildcards: Vec<usize>,
    pub directives: Vec<Directive>,
    pub declarations: Vec<Declaration>,
    /// The positions of the declarations of each name: a prototype may repeat one.
    pub names: FastHashMap<String, Vec<usize>>,
    /// The bytes that are no WGSL, or are turned off, in order.
    pub cuts: Vec<Range<usize>>,
    /// Whether other packages may import it with a wildcard.
    pub is_wildcardable: bool,
    /// The diagnostics that its directives turn off.
    pub allowed: Vec<String>,
}

/// Whether `tokens` have anything that WESL adds to WGSL.
pub(in crate::compile::wgsl) fn is_wesl(tokens: &[Token]) -> bool {
    let mut at = 1;
    while at < tokens.len() {
        let (first, second) = (tokens[at - 1].text, tokens[at].text);
        let is_addition = match first.as_bytes()[0] {
            b':' => second == ":",
            b'@' => matches!(second, "if" | "elif" | "else" | "!"),
            b'i' => first == "import" && (at == 1 || tokens[at - 2].text != "#"),
            b'p' => matches!(first, "public" | "private") && DECLARATIONS.contains(&second),
            _ => false,
        };
        if is_addition {
            return true;
        }
        at += 1;
    }
    tokens.last().is_some_and(|last| last.text == "import")
}

/// The visibility of a declaration that states none.
pub(in crate::compile::wgsl) fn unmarked(file: &str, name: &str) -> Visibility {
    match (is_wesl_file(file), name.starts_with('_')) {
        (true, _) => Visibility::Package,
        (false, true) => Visibility::Private,
        (false, false) => Visibility::Public,
    }
}

pub(in crate::compile::wgsl) fn is_wesl_file(name: &str) -> bool {
    name.rsplit('.')
        .next()
        .is_some_and(|it| it.eq_ignore_ascii_case("wesl"))
}

/// The rule of the `diagnostic(severity, rule)` at `at`, and whether it is turned off.
fn diagnostic(tokens: &Tokens, at: usize) -> Option<(String, bool)> {
    (tokens.text(at) == "diagnostic" && tokens.byte(at + 1) == b'(').then_some(())?;
    let rule = tokens.list.get(at + 4..tokens.find(at + 4, b","))?;
    Some((spell(rule, |_| None), tokens.text(at + 2) == "off"))
}

impl Syntax {
    pub fn parse(
        file: Arc<TextFile>,
        list: Vec<Token>,
        defines: &[(String, Define)],
    ) -> Step<Self> {
        let mut syntax = Self {
            file: file.clone(),
            is_wildcardable: !is_wesl_file(&file.name),
            ..Self::default()
        };
        let mut tokens = Tokens::new(&file, list)?;
        let removed = conditions::removed(&tokens, defines)?;
        if !removed.is_empty() {
            let (mut kept, mut copied) = (Vec::with_capacity(tokens.list.len()), 0);
            for range in removed {
                kept.extend_from_slice(&tokens.list[copied..range.start]);
                syntax.cuts.push(tokens.bytes(range.start, range.end));
                copied = range.end.min(tokens.list.len());
            }
            kept.extend_from_slice(&tokens.list[copied..]);
            tokens = Tokens::new(&file, kept)?;
        }
        let mut at = 0;
        while at < tokens.list.len() {
            at = syntax.item(&tokens, at)?;
        }
        syntax.cuts.order_by_key(|it| it.start);
        syntax.bind_imports()?;
        Ok(syntax)
    }

    /// Reads what starts at `start`, and gives the position after it.
    fn item(&mut self, tokens: &Tokens, start: usize) -> Step<usize> {
        if tokens.byte(start) == b'@' && tokens.byte(start + 1) == b'!' {
            self.is_wildcardable |= tokens.text(start + 2) == "wildcardable";
            let end = tokens.after_attribute(start);
            return (tokens.byte(end) == b';')
                .then_some(end + 1)
                .ok_or_else(|| tokens.expected(end, "`;`"));
        }
        let marked = tokens.after_attributes(start);
        let visibility = match tokens.text(marked) {
            "public" => Some(Visibility::Public),
            "private" => Some(Visibility::Private),
            _ => None,
        };
        let keyword = marked + usize::from(visibility.is_some());
        let attributes = (start..marked).filter(|&at| tokens.byte(at) == b'@');
        let diagnostics = Vec::from_iter(attributes.filter_map(|at| diagnostic(tokens, at + 1)));
        match tokens.text(keyword) {
            ";" if keyword == start => Ok(start + 1),
            "import" if visibility != Some(Visibility::Private) => {
                let (paths, end) = imports::parse(tokens, keyword + 1)?;
                let allowed =
                    Vec::from_iter(diagnostics.into_iter().filter(|it| it.1).map(|it| it.0));
                let imports = paths.into_iter().map(|(path, name)| Import {
                    path,
                    name,
                    is_public: visibility.is_some(),
                    allowed: allowed.clone(),
                });
                self.imports.extend(imports);
                Ok(end)
            }
            "enable" | "requires" | "diagnostic" if keyword == start => {
                let (end, rule) = (end_of(tokens, keyword, b";")?, diagnostic(tokens, start));
                self.allowed
                    .extend(rule.clone().filter(|it| it.1).map(|it| it.0));
                let text = spell(&tokens.list[start..end - 1], |_| None);
                self.directives.push(Directive {
                    text,
                    start: tokens.list[start].start,
                    rule: rule.map(|it| it.0),
                });
                Ok(end)
            }
            _ => {
                self.cuts
                    .extend(visibility.map(|_| tokens.bytes(marked, keyword)));
                self.declaration(
                    tokens,
                    [start, keyword],
                    visibility,
                    diagnostics.into_iter().map(|it| it.0).collect(),
                )
            }
        }
    }

    fn declaration(
        &mut self,
        tokens: &Tokens,
        [start, at]: [usize; 2],
        visibility: Option<Visibility>,
        diagnostics: Vec<String>,
    ) -> Step<usize> {
        let keyword = DECLARATIONS
            .into_iter()
            .find(|&it| it == tokens.text(at))
            .ok_or_else(|| tokens.expected(at, "a declaration"))?;
        let name = match keyword {
            "const_assert" => at,
            "var" if tokens.byte(at + 1) == b'<' => tokens.find(at, b">;") + 1,
            _ => at + 1,
        };
        if !tokens.is_name(name) {
            return Err(tokens.expected(name, "a name"));
        }
        let end = end_of(
            tokens,
            at,
            if matches!(keyword, "fn" | "struct") {
                b"{;"
            } else {
                b";"
            },
        )?;
        let references = references::find(tokens, start..end, name)?;
        let name = segment(tokens, name);
        if keyword != "const_assert" {
            self.names
                .entry(name.text.clone())
                .or_default()
                .push(self.declarations.len());
        }
        let visibility = visibility.unwrap_or_else(|| unmarked(&self.file.name, &name.text));
        self.declarations.push(Declaration {
            keyword,
            name,
            bytes: tokens.bytes(start, end),
            visibility,
            references,
            diagnostics,
        });
        Ok(end)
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

    /// Whether the declaration is an entry point.
    pub fn is_entry_point(&self, declaration: &Declaration) -> bool {
        let head = scan::tokenize(&self.file.text[declaration.bytes.start..declaration.name.start]);
        scan::has_entry_points(&head)
    }
}

/// The position after the declaration whose keyword is at `keyword`, and that one of `stops` ends.
fn end_of(tokens: &Tokens, keyword: usize, stops: &[u8]) -> Step<usize> {
    let mut at = keyword + 1;
    while !stops.contains(&tokens.byte(at)) {
        if tokens.byte(at) == 0 || DECLARATIONS.contains(&tokens.text(at)) {
            return Err(tokens.expected(
                at,
                if stops.len() == 1 {
                    "`;`"
                } else {
                    "`{` or `;`"
                },
            ));
        }
        at = tokens.after(at);
    }
    Ok(tokens.after(at))
}
