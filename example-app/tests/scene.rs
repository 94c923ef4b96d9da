//! The wgpu example.

mod common;

use std::path::Path;
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_example-app");

/// After a change to the scene: `cargo run -p example-app -- docs/example.png`.
#[test]
fn draws_the_picture_of_the_readme() {
    let (_, drawn) = common::draw(PROGRAM);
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

    // The library's map keeps its slot in `terrain`, and gives way to `lake` in `water`.
    let (terrain, water) = printed.split_once("Linked water").unwrap();
    let (_, terrain) = terrain.split_once("Linked terrain").unwrap();
    assert!(
        terrain.contains("set 1, binding 0: relief_map"),
        "{printed}"
    );
    assert!(water.contains("set 1, binding 0: lake"), "{printed}");
    assert!(water.contains("set 1, binding 3: relief_map"), "{printed}");
}
