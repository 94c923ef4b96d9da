//! A clean `cargo build` of a minimal app, beside one whose build script uses `wesl` and `wgsl_to_wgpu`.

use std::collections::HashSet;
use std::path::Path;

use spirv_link_tests::bench::{self, Goal};
use spirv_link_tests::cargo::{self, App, product_by_path};
use spirv_link_tests::samples::{glsl, wgsl};

const ROUNDS: usize = 3;

/// With `rust-version`, Cargo picks the newest releases that this Rust can build.
const PEER_MANIFEST: &str = r#"rust-version = "1.95"
[workspace]
[build-dependencies]
wesl = "0.4"
wgsl_to_wgpu = "0.19"
"#;

const PEER_BUILD_RS: &str = r#"fn main() {
    let composed = wesl::Wesl::new("shaders").compile(&"package::main".parse().unwrap()).unwrap();
    let code = wgsl_to_wgpu::create_shader_modules(&composed.to_string(), Default::default(), wgsl_to_wgpu::demangle_identity);
    std::fs::write(std::env::var("OUT_DIR").unwrap() + "/shaders.rs", code.unwrap()).unwrap();
}"#;

fn peer() -> App {
    let app = App::new("other", &product_by_path(), "");
    app.write("Cargo.toml", cargo::package("other") + PEER_MANIFEST);
    app.write("build.rs", PEER_BUILD_RS);
    // The peer's code needs wgpu, which is no part of the cost.
    app.write("src/main.rs", "fn main() {}");
    app.remove("Cargo.lock");
    app.write("shaders/main.wesl", wgsl("", "1.0"));
    app
}

fn ours(default_features: bool, shader: &str, text: String) -> App {
    let product = format!(
        "{}, default-features = {default_features}",
        product_by_path()
    );
    let app = App::new("clean", &product, "");
    app.write(shader, text);
    app
}

fn crates(app: &App) -> usize {
    let tree = app.cargo(&["tree", "--prefix", "none"]).ok().text();
    HashSet::<&str>::from_iter(tree.lines().filter(|line| !line.ends_with("(*)"))).len() - 1
}

/// In seconds.
fn clean_build(app: &App) -> f64 {
    app.cargo(&["fetch"]).ok();
    let target = tempfile::tempdir().unwrap();
    let mut build = cargo::command(&app.dir(), &["build", "--frozen"]);
    bench::measure(build.env("CARGO_TARGET_DIR", target.path())).time()
}

pub fn run(_corpus: &Path) {
    let apps = [
        ("wesl and wgsl_to_wgpu", peer(), None),
        (
            "default features",
            ours(true, "shaders/main.wesl", wgsl("", "1.0")),
            Some(0.85),
        ),
        (
            "GLSL only",
            ours(false, "shaders/main.comp", glsl("", "1.0")),
            Some(0.55),
        ),
    ];
    let rounds = [(); ROUNDS].map(|()| apps.each_ref().map(|it| clean_build(&it.1)));
    let median = |figure: &dyn Fn(&[f64]) -> f64| {
        let mut figures = rounds.map(|round| figure(&round));
        figures.sort_by(f64::total_cmp);
        figures[ROUNDS / 2]
    };
    for (at, (name, app, goal)) in apps.iter().enumerate() {
        let (time, share) = (median(&|it| it[at]), median(&|it| it[at] / it[0]));
        println!(
            "  {name}: {time:.1} s, for {} crates; {share:.2} of the peer",
            crates(app)
        );
        if let Some(goal) = *goal {
            bench::print_ratio(
                &format!("{name}, ours to theirs"),
                share,
                Goal::AtMost(goal),
            );
        }
    }
}
