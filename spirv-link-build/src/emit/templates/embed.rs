/// Embeds an output's SPIR-V. The second argument gives the code that a live reload has put in its place.
macro_rules! spirv_link_embed {
    ($bytes:expr $(, $reloaded:expr)?) => {
        static BLOB: super::Blob = super::Blob { code: &super::Aligned(*$bytes), words: super::Words::new() };

        /// The SPIR-V module, aligned to four bytes.
        pub fn bytes() -> &'static [u8] {
            $(if let Some(code) = $reloaded {
                return &code.bytes;
            })?
            BLOB.bytes()
        }

        /// The SPIR-V module as words. The first call makes a copy.
        pub fn words() -> &'static [u32] {
            $(if let Some(code) = $reloaded {
                return &code.words;
            })?
            BLOB.words()
        }
    };
}
