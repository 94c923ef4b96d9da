//! Cache keys.

use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

/// A blake3 hash of contents, or of everything that shapes a result.
pub(crate) type Digest = blake3::Hash;

/// Hashes a value through [`Hash`], so that a field added to an options type is covered at once.
///
/// The value must hold no absolute path and no time.
pub(crate) fn digest_of(value: impl Hash) -> Digest {
    let mut bytes = Collector(Vec::with_capacity(256));
    value.hash(&mut bytes);
    blake3::hash(&bytes.0)
}

/// Tells this build of the crate from all others, so that no cache entry of theirs is ever read.
pub(crate) fn crate_identity() -> Digest {
    const VERSION: &str = concat!(env!("CARGO_PKG_VERSION"), "+", env!("SPIRV_LINK_SOURCES"));
    static IDENTITY: LazyLock<Digest> =
        LazyLock::new(|| digest_of((VERSION, cfg!(feature = "wgsl"))));
    *IDENTITY
}

/// Tells one build of naga from another. naga has no constant for its version, but the compiler
/// hashes that into the identity of each of its types.
pub(crate) fn naga_identity() -> Digest {
    #[cfg(feature = "wgsl")]
    return digest_of(std::any::TypeId::of::<naga::Module>());
    #[cfg(not(feature = "wgsl"))]
    digest_of(())
}

struct Collector(Vec<u8>);

impl Hasher for Collector {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    /// Only the bytes are used.
    fn finish(&self) -> u64 {
        0
    }
}
