//! Makes a doctest of each Rust example in the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../../", $path))] mod $name {})*
    };
}

pages! {
    caching: "docs/caching.md",
    manifest: "docs/manifest.md",
    shader_crates: "docs/shader-crates.md",
    toolkit: "docs/toolkit.md",
}
