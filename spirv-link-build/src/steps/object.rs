//! The result of compiling one file.

use std::sync::{Arc, OnceLock};

use crate::base::{Diagnostic, RecordReader, RecordWriter, Result, Stored};
use crate::compile::{Interface, Language, Output, Support, describe_binary};
use crate::host::Digest;
use crate::module::{bytes_of, without_positions, words_of};
use crate::project::Compilation;

pub(crate) struct Object {
    pub output: Output,
    pub warnings: Vec<Diagnostic>,
    /// The digest of all that a link reads.
    pub digest: Digest,
    /// This is the same for two objects that differ only in line numbers.
    pub digest_without_lines: Digest,
    interface: OnceLock<Result<(Digest, Arc<Interface>)>>,
}

impl Object {
    pub(super) fn new(output: Output, warnings: Vec<Diagnostic>, language: &Language) -> Self {
        let hash = |words: &[u32]| {
            let mut hasher = blake3::Hasher::new();
            hasher.update(&bytes_of(words)).update(&output.listing);
            hasher.update(&output.source_info).finalize()
        };
        let digest = hash(&output.words);
        Self {
            digest,
            // A module from elsewhere may have lines of its own, which a library keeps.
            digest_without_lines: match language.frontend().support() {
                Support::BuiltIn => hash(&without_positions(&output.words)),
                Support::External | Support::Precompiled => digest,
            },
            output,
            warnings,
            interface: OnceLock::new(),
        }
    }

    /// Its interface with the digest of that, or `None` if its compiler was not asked for one.
    pub(super) fn interface(&self, of: &Compilation) -> Option<Result<(Digest, Arc<Interface>)>> {
        let described = &self.output.interface;
        if described.is_empty() && of.language.frontend().support() == Support::BuiltIn {
            return None;
        }
        let read = || {
            let interface = Interface::from_record(described)
                .map_or_else(|| describe_binary(&of.source.name, &self.output.words), Ok)?;
            Ok((blake3::hash(&interface.to_record()), Arc::new(interface)))
        };
        Some(self.interface.get_or_init(read).clone())
    }
}

impl Stored for Object {
    fn write(&self, out: &mut RecordWriter) {
        let output = &self.output;
        out.bytes(bytes_of(&output.words)).value(&output.summary);
        out.value(&output.interface)
            .value(&output.listing)
            .value(&output.source_info);
        out.value(&self.warnings)
            .value(&self.digest)
            .value(&self.digest_without_lines);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self {
            output: Output {
                words: words_of(reader.bytes()?),
                summary: reader.value()?,
                interface: reader.value()?,
                listing: reader.value()?,
                source_info: reader.value()?,
            },
            warnings: reader.value()?,
            digest: reader.value()?,
            digest_without_lines: reader.value()?,
            interface: OnceLock::new(),
        })
    }
}
