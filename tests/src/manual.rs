//! Makes a doctest of each Rust example in the manual.

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {
        $(#[doc = include_str!(concat!("../../", $path))] mod $name {})*
    };
}

pages! {
    manifest: "docs/manifest.md",
    moving_in: "docs/moving-in.md",
    recipes: "docs/recipes.md",
    shader_crates: "docs/shader-crates.md",
    toolkit: "docs/toolkit.md",
}
