//! Calling shader functions from tests.

use std::process::Command;

use spirv_link_tests::{rustc, tools};

use super::{fixture, generated, project, runs};

#[test]
fn functions_of_each_language_run_on_a_device_or_say_why_not() {
    let project = fixture("testing");
    let text = generated(&project);
    for (name, reason) in [
        ("slope", "stage"),
        ("count", "private"),
        ("light", "is_lit"),
        ("pick", "combined image sampler"),
    ] {
        let line = text
            .lines()
            .find(|it| it.contains(&format!("`{name}` is left out")));
        assert!(
            line.is_some_and(|it| it.contains(reason)),
            "{name}: {line:?}"
        );
    }
    assert!(!text.contains("fn hidden"));
    let program = rustc::compile(
        &project,
        "clippy-driver",
        &[
            "--edition=2021",
            "--cfg=test",
            "-Dwarnings",
            "-Funsafe_code",
        ],
        &["wgpu"],
    );
    tools::run(&mut Command::new(&program)).ok();
    let without_driver =
        tools::run(Command::new(&program).env("VK_ICD_FILENAMES", project.path("none.json")));
    without_driver.exits(101, &["there is no device to run shader functions on"]);
}

#[test]
fn the_shipped_program_has_none_of_it() {
    let project = project(
        "generate.test = ['fog.wesl']",
        &[(
            "fog.wesl",
            "fn density(d: f32) -> f32 { return d * 0.125; }",
        )],
    );
    runs(
        &project,
        "assert!(slice_to_bytes::<u8>(&[]).is_empty());",
        &[],
    );
    let program = project.read(project.beside("program"));
    assert!(!String::from_utf8_lossy(&program).contains("spirv_link_call"));
    assert!(project.output_names().is_empty());

    let before = generated(&project);
    project.edit("shaders/fog.wesl", "0.125", "0.25");
    assert_eq!(generated(&project), before);
    assert!(
        String::from_utf8(project.read(project.out_dir().join(".spirv-link/tests.txt")))
            .unwrap()
            .contains("0.25")
    );
    project.edit("shaders/fog.wesl", "0.25", "oops");
    project.build().fails(&["fog.wesl:1", "oops"]);
    project.edit("spirv-link.toml", "fog", "fig");
    project.build().fails(&["spirv-link.toml:1", "fig.wesl"]);
}
