//! What the crate and its dependencies add to a user's clean `cargo build`.

use std::path::Path;

use spirv_link_tests::bench::{Cost, measure};
use spirv_link_tests::cargo::{self, App, product_by_path};
use spirv_link_tests::samples::glsl;

fn clean_build(app: &App) -> Cost {
    app.cargo(&["fetch"]).ok();
    let mut build = cargo::command(&app.dir(), &["build", "--frozen"]);
    measure(build.env("CARGO_TARGET_DIR", app.beside("target")))
}

pub fn run(_corpus: &Path) {
    let empty = App::new("empty", &product_by_path(), "");
    empty.write("Cargo.toml", cargo::package("empty") + "[workspace]");
    empty.write("build.rs", "fn main() {}");
    empty.write("src/main.rs", "fn main() {}");
    let base = clean_build(&empty);
    println!("  a crate with an empty build script: {base}");
    for (features, default) in [("default features", true), ("no features", false)] {
        let product = format!("{}, default-features = {default}", product_by_path());
        let app = App::new("clean", &product, "");
        app.write("shaders/main.comp", glsl("", "1.0"));
        let added = clean_build(&app).time() - base.time();
        let tree = app
            .cargo(&["tree", "--frozen", "--prefix", "none"])
            .ok()
            .text();
        let crates = tree.lines().filter(|line| !line.ends_with("(*)"));
        let count = std::collections::HashSet::<&str>::from_iter(crates).len() - 1;
        println!("  {features}: {added:.1} s more, for {count} crates");
    }
}
