//! The one scanner of WGSL and WESL: it splits a file into its module-scope items.
//!
//! It never fails. A malformed item says what was expected, and scanning goes on after it.

use std::ops::Range;

use super::lexer::{Token, span, spell};
use super::tokens::Tokens;

/// Unoptimised, a `match` is much faster than a search of an array.
pub(super) fn starts_declaration(word: &str) -> bool {
    matches!(
        word,
        "fn" | "const" | "var" | "struct" | "override" | "alias" | "const_assert"
    )
}

/// Whether an attribute of this name makes a function an entry point.
fn is_stage(word: &str) -> bool {
    matches!(
        word,
        "vertex"
            | "fragment"
            | "compute"
            | "task"
            | "mesh"
            | "ray_generation"
            | "any_hit"
            | "closest_hit"
            | "miss"
    )
}

fn is_directive(word: &str) -> bool {
    matches!(word, "enable" | "requires" | "diagnostic")
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Visibility {
    Private,
    Package,
    Public,
}

impl Visibility {
    /// The visibility of a declaration that states none.
    pub fn unmarked(file: &str, name: &str) -> Self {
        match (is_wesl_file(file), name.starts_with('_')) {
            (true, _) => Self::Package,
            (false, true) => Self::Private,
            (false, false) => Self::Public,
        }
    }
}

pub(super) fn is_wesl_file(name: &str) -> bool {
    let extension = name.rsplit('.').next();
    extension.is_some_and(|it| it.eq_ignore_ascii_case("wesl"))
}

pub(super) struct Directive {
    /// Its text on one line, without the `;`.
    pub text: String,
    pub start: usize,
    /// The rule that a `diagnostic` sets.
    pub rule: Option<String>,
}

/// A declaration, a directive or an import. Any other token or bracketed group is an item too.
#[derive(Clone)]
pub(super) struct Item<'a> {
    pub file: &'a Tokens<'a>,
    /// The positions of its tokens, from the first attribute to the `;` or `}`.
    pub positions: Range<usize>,
    pub attributes: Range<usize>,
    pub visibility: Option<Visibility>,
    pub keyword: &'a str,
    pub keyword_at: usize,
    /// The first word in `var<…>`, or nothing.
    pub space: &'a str,
    /// An item that declares no name has its keyword here.
    pub name: Token<'a>,
    pub name_at: usize,
    /// What follows the `:` of a value or the `->` of a function.
    pub ty: &'a [Token<'a>],
    pub value: &'a [Token<'a>],
    /// The `{` that opens the body, or the `;` that ends an item without one.
    pub stop: Token<'a>,
    /// The position at which a name or the item's end is missing, and what was expected there.
    pub expected: Option<(usize, &'static str)>,
    /// Whether it is a declaration that is intact enough to be edited. naga reports the others.
    pub is_declaration: bool,
}

impl<'a> Item<'a> {
    pub fn tokens(&self) -> &'a [Token<'a>] {
        self.file.slice(self.positions.clone())
    }

    pub fn range(&self) -> Range<usize> {
        span(self.tokens()).unwrap_or_default()
    }

    fn attribute_names(&self) -> impl Iterator<Item = usize> {
        self.file
            .attributes(self.attributes.clone())
            .map(|at| at + 1)
    }

    pub fn attribute(&self, name: &str) -> Option<&'a [Token<'a>]> {
        let file = self.file;
        let at = self.attribute_names().find(|&at| file.text(at) == name)?;
        Some(file.slice(at + 2..file.after(at + 1) - 1))
    }

    /// Whether a define of its name would set it.
    pub fn can_be_defined(&self) -> bool {
        matches!(self.keyword, "const" | "override")
    }

    pub fn is_prototype(&self) -> bool {
        self.keyword == "fn" && self.stop.text == ";"
    }

    pub fn is_entry_point(&self) -> bool {
        self.attribute_names()
            .any(|at| is_stage(self.file.text(at)))
    }

    /// Whether it is a `public import`, which older WESL spells `@publish import`.
    pub fn is_reexport(&self) -> bool {
        self.keyword == "import"
            && (self.visibility == Some(Visibility::Public) || self.attribute("publish").is_some())
    }

    /// The rule of each `diagnostic(severity, rule)` that it is or has as an attribute.
    pub fn diagnostic_rules(&self, only_off: bool) -> Vec<String> {
        let file = self.file;
        let all = self.attribute_names().chain([self.keyword_at]);
        all.filter(|&at| file.text(at) == "diagnostic" && file.byte(at + 1) == b'(')
            .filter(|&at| !only_off || file.text(at + 2) == "off")
            .map(|at| spell(file.slice(at + 4..file.find(at + 4, b","))))
            .collect()
    }

    pub fn directive(&self) -> Option<Directive> {
        let is_directive = is_directive(self.keyword) && self.keyword_at == self.positions.start;
        is_directive.then(|| Directive {
            text: spell(self.file.slice(self.keyword_at..self.positions.end - 1)),
            start: self.name.start,
            rule: self.diagnostic_rules(false).pop(),
        })
    }
}

pub(super) fn items<'a>(tokens: &'a Tokens<'a>) -> impl Iterator<Item = Item<'a>> {
    let from = |start| (start < tokens.list.len()).then(|| item(tokens, start));
    std::iter::successors(from(0), move |last| from(last.positions.end))
}

/// The same, followed into the blocks of declarations that `@if` and `@else` can have.
pub(super) fn items_in_all_blocks<'a>(tokens: &'a Tokens<'a>) -> impl Iterator<Item = Item<'a>> {
    let from = |start| (start < tokens.list.len()).then(|| item(tokens, start));
    std::iter::successors(from(0), move |last| match last.keyword {
        "{" => from(last.keyword_at + 1),
        _ => from(last.positions.end),
    })
}

fn item<'a>(file: &'a Tokens<'a>, start: usize) -> Item<'a> {
    let attributes = start..file.after_attributes(start);
    let visibility = match file.text(attributes.end) {
        "public" => Some(Visibility::Public),
        "private" => Some(Visibility::Private),
        _ => None,
    };
    let keyword_at = attributes.end + usize::from(visibility.is_some());
    let keyword = file.text(keyword_at);
    let declares = starts_declaration(keyword);
    let is_assertion = keyword == "const_assert";
    let has_space = keyword == "var" && file.byte(keyword_at + 1) == b'<';
    let name_at = match has_space {
        true => file.find(keyword_at, b">;") + 1,
        false => keyword_at + usize::from(declares && !is_assertion),
    };
    let (stop, end, expected) = match keyword {
        _ if declares && !file.is_name(name_at) => (name_at, name_at, Some((name_at, "a name"))),
        "fn" | "struct" => find_end(file, keyword_at, b"{;", "`{` or `;`"),
        _ if declares || keyword == "import" || is_directive(keyword) => {
            find_end(file, keyword_at, b";", "`;`")
        }
        _ => (keyword_at, file.after(keyword_at), None),
    };
    let head = match file.byte(name_at + 1) {
        b'(' => file.after(name_at + 1),
        _ => name_at + 1,
    };
    let ty_end = match keyword {
        "fn" => stop,
        _ => (head..stop)
            .find(|&at| file.byte(at) == b'=')
            .unwrap_or(stop),
    };
    let ty_start = match (file.byte(head), file.byte(head + 1)) {
        (b':', _) => Some(head + 1),
        (b'-', b'>') => Some(file.after_attributes(head + 2)),
        _ => (head == ty_end).then_some(head),
    };

    let part = |range| if is_assertion { &[] } else { file.slice(range) };
    let token = |at: usize| *file.list.get(at).unwrap_or(&file.list[start]);
    let is_intact = expected.is_none() && file.unpaired.as_ref().is_none_or(|it| end <= it.0);
    Item {
        file,
        positions: start..end,
        attributes,
        visibility,
        keyword,
        keyword_at,
        space: if has_space {
            file.text(keyword_at + 2)
        } else {
            ""
        },
        name: token(name_at),
        name_at,
        ty: part(ty_start.unwrap_or(ty_end)..ty_end),
        value: part(ty_end + 1..stop),
        stop: token(stop),
        expected,
        is_declaration: declares && is_intact && (is_assertion || ty_start.is_some()),
    }
}

/// The position of the first of `stops`, and the position after the item. If the next declaration
/// comes first, the item ends before that one's attributes, and `what` was expected.
fn find_end(
    file: &Tokens,
    keyword: usize,
    stops: &[u8],
    what: &'static str,
) -> (usize, usize, Option<(usize, &'static str)>) {
    let mut end = keyword + 1;
    loop {
        let at = file.after_attributes(end);
        if stops.contains(&file.byte(at)) {
            return (at, file.after(at), None);
        } else if file.byte(at) == 0 || file.is_name(at) && starts_declaration(file.text(at)) {
            return (at, end, Some((at, what)));
        }
        end = file.after(at);
    }
}
