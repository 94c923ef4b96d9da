//! Tells which defines a compilation may have read: those that its files mention.

use std::cell::LazyCell;
use std::collections::HashMap;
use std::sync::Mutex;

use crate::base::{decode, lock, mentions};
use crate::host::Digest;

/// Searches each text for each name once in a build. Threads share it.
#[derive(Default)]
pub(super) struct Mentions(Mutex<HashMap<(Digest, String), bool>>);

impl Mentions {
    /// Moves out of `names` those that the text may mention. `hash` is the hash of its `bytes`.
    pub fn take<'a>(&self, names: &mut Vec<&'a str>, hash: Digest, bytes: &[u8]) -> Vec<&'a str> {
        let text = LazyCell::new(|| searched_text(bytes));
        let is_mentioned = |name: &mut &str| {
            let key = (hash, name.to_string());
            let known = lock(&self.0).get(&key).copied();
            known.unwrap_or_else(|| {
                let found = text.as_ref().is_none_or(|it| mentions(it, name));
                *lock(&self.0).entry(key).or_insert(found)
            })
        };
        names.extract_if(.., is_mentioned).collect()
    }
}

/// A text that has every name which a file may mention. It is `None` if `##` can paste any name together.
pub(super) fn searched_text(bytes: &[u8]) -> Option<String> {
    let text = decode(bytes);
    // A backslash can continue a line within a name.
    let joined = text
        .contains('\\')
        .then(|| text.replace('\r', "").replace("\\\n", ""));
    let text = text.into_owned() + "\n" + &joined.unwrap_or_default();
    (!text.contains("##")).then_some(text)
}
