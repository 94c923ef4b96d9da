//! The wgpu example.

mod common;

use std::path::Path;
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_example-app");

/// After a change to the scene: `cargo run -p example-app -- docs/example.png`.
#[test]
fn draws_the_picture_of_the_readme() {
    let (_, drawn) = common::draw(&mut Command::new(PROGRAM));
    let shown = Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs/example.png");
    let shown = common::read(&shown);
    assert_eq!((drawn.width, drawn.height), (shown.width, shown.height));

    // Drivers round and filter differently, which moves edges by a little.
    let pairs = drawn.pixels.iter().zip(&shown.pixels);
    let differences: Vec<_> = pairs.map(|(a, b)| f64::from(a.abs_diff(*b))).collect();
    let count = differences.len() as f64;
    let mean = differences.iter().sum::<f64>() / count;
    let far_off = differences.iter().filter(|&&it| it > 24.0).count() as f64 / count;
    println!("mean difference {mean}, share far off {far_off}");
    assert!(mean < 1.0 && far_off < 0.005);
}

#[test]
fn without_an_adapter_says_what_was_linked_and_how_to_get_one() {
    let folder = tempfile::tempdir().unwrap();
    let mut command = Command::new(PROGRAM);
    // A backend that is not compiled in has no adapters.
    command.current_dir(&folder).env("WGPU_BACKEND", "webgpu");
    let output = command.output().unwrap();
    let printed = String::from_utf8(output.stdout).unwrap();
    assert!(output.status.success(), "{printed}");
    assert!(printed.contains("no graphics adapter"), "{printed}");
    assert!(printed.contains("mesa-vulkan-drivers"), "{printed}");
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);

    // A library's resources have one place everywhere, and the lake gives way.
    assert_eq!(
        printed.matches("set 1, binding 0: relief_map").count(),
        3,
        "{printed}"
    );
    assert!(printed.contains("set 2, binding 0: lake"), "{printed}");
}

#[test]
fn the_permutation_without_shadows_is_only_brighter() {
    let [with, without] = [&[][..], &["--no-shadows"]]
        .map(|flags| common::draw(Command::new(PROGRAM).args(flags)).1.pixels);
    let count = |is_so: fn(u8, u8) -> bool| {
        with.iter()
            .zip(&without)
            .filter(|it| is_so(*it.0, *it.1))
            .count()
    };
    assert!(count(|a, b| a.saturating_add(8) < b) > 10_000);
    assert_eq!(count(|a, b| a > b.saturating_add(1)), 0);
}
