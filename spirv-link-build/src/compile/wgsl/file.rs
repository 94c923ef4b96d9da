//! The composed text with its declarations, which every later step works from.

use std::borrow::Cow;

use super::composed::{Composed, Origin, Unit, UnitId};
use super::scan::{self, Item, Visibility};
use super::tokens::Tokens;
use crate::base::{Location, Map};
use crate::compile::request::Request;

pub(super) type Settings = Map<String, String>;

static NO_SETTINGS: Settings = Settings::new();

pub(super) struct WgslFile<'a> {
    pub request: &'a Request<'a>,
    pub composed: &'a Composed,
    pub items: Vec<Item<'a>>,
    /// The declaration that replaces each constant that a define sets, by name.
    pub settings: &'a Settings,
}

impl<'a> WgslFile<'a> {
    pub fn new(request: &'a Request<'a>, composed: &'a Composed, tokens: &'a Tokens<'a>) -> Self {
        let items = scan::items(tokens).filter(|it| it.is_declaration).collect();
        Self {
            request,
            composed,
            items,
            settings: &NO_SETTINGS,
        }
    }

    /// Whether a define sets `item`.
    pub fn is_set(&self, item: &Item) -> bool {
        item.can_be_defined() && self.settings.contains_key(item.name.text)
    }

    /// The same file with only `items`.
    pub fn with_items(&self, items: Vec<Item<'a>>) -> Self {
        Self { items, ..*self }
    }

    pub fn text(&self) -> &str {
        &self.composed.edited.text
    }

    pub fn location(&self, offset: usize) -> Location {
        self.composed.locate(offset)
    }

    pub fn declared_with(&self, keyword: &str) -> impl Iterator<Item = &Item<'a>> {
        self.items.iter().filter(move |it| it.keyword == keyword)
    }

    pub fn unit(&self, origin: &Origin) -> &'a Unit {
        &self.composed.units[origin.unit.0]
    }

    /// Where the declaration that the composed text calls `name` comes from.
    pub fn origin(&self, name: &str) -> Cow<'a, Origin> {
        match self.composed.origins.get(name) {
            Some(origin) => Cow::Borrowed(origin),
            None => Cow::Owned(Origin {
                unit: UnitId::ROOT,
                name: name.into(),
                exposed: name.into(),
                visibility: Visibility::unmarked(self.request.name, name),
                is_private: Visibility::unmarked(self.request.name, name) == Visibility::Private,
                is_marked_private: false,
                defined_as: None,
            }),
        }
    }

    /// The same, for a name as naga holds it.
    pub fn origin_of(&self, name: &Option<String>) -> Cow<'a, Origin> {
        self.origin(name.as_deref().unwrap_or_default())
    }
}
