//! How a step's result lies in the cache.
//!
//! Which headers a compilation reads is known only afterwards. So an index entry, keyed on the
//! declared inputs, lists the inputs that earlier runs discovered. Reading those again gives the
//! key of the result. A result with no discovered inputs lies in the index entry itself.

use super::recorder::{Input, Source};
use crate::base::{Diagnostic, Error, Result, Stored, stored};
use crate::host::{Cache, Digest, Miss};

/// How many lists an index entry keeps: about one for each git branch in use.
const MOST_LISTS: usize = 8;

pub(super) enum Entry {
    /// The discovered inputs of earlier runs, without digests, the newest first.
    Index(Vec<Vec<Input>>),
    Done(Vec<u8>),
    Failed(Vec<Diagnostic>),
}

stored! { enum Entry { 0 => Index(lists), 1 => Done(record), 2 => Failed(faults) } }

impl Entry {
    pub fn load(cache: &Cache, key: Digest) -> Result<Self, Miss> {
        Self::from_record(&cache.load(key)?).ok_or(Miss::Damaged)
    }

    pub fn into_result<T: Stored>(self) -> Result<Result<T>, Miss> {
        let result = match self {
            Self::Done(record) => T::from_record(&record).map(Ok),
            Self::Failed(faults) => Error::check(faults).err().map(Err),
            Self::Index(_) => None,
        };
        result.ok_or(Miss::Damaged)
    }
}

/// Puts `discovered` first among the lists of the index entry `key`.
pub(super) fn add_to_index(cache: &Cache, key: Digest, discovered: &[Input]) {
    let readable = discovered.iter().filter(|it| it.source != Source::Value);
    let list = Vec::from_iter(readable.map(|it| Input {
        digest: None,
        ..it.clone()
    }));
    let mut lists = match Entry::load(cache, key) {
        Ok(Entry::Index(lists)) => lists,
        _ => Vec::new(),
    };
    if lists.first() != Some(&list) {
        lists.retain(|other| *other != list);
        lists.insert(0, list);
        lists.truncate(MOST_LISTS);
        cache.store(key, &Entry::Index(lists).to_record());
    }
}
