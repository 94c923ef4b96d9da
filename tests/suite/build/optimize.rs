//! `optimize` makes modules smaller, and changes nothing else.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::{Project, outputs_in};
use spirv_link_tests::samples::glsl;
use spirv_link_tests::tools;

use super::MANIFEST;

/// It computes 14, and 26 if `GAIN` is 4.
fn project() -> Project {
    let declarations = "layout(constant_id = 1) const float GAIN = 2.0;\nfloat sum(int n);";
    let library = "#version 450
float sum(int n) { float all = 0.0; for (int i = 0; i < 9; i++) { if (i > n) return all; float one = i; all += one; } return all; }";
    Project::new(&[
        (
            "shaders/main.comp",
            &glsl(declarations, "sum(3) * GAIN + 2.0"),
        ),
        ("shaders/sum.glsl", library),
    ])
}

#[test]
fn each_level_keeps_the_values_the_reflection_and_the_generated_code() {
    for (target, via) in [("vulkan1.2", Via::Vulkan), ("wgpu", Via::Wgpu)] {
        let project = project();
        project.write(MANIFEST, format!("target = '{target}'"));
        project.build().ok();
        let (mut plain, report) = (outputs_in(&project.out_dir()), project.report());
        let size = plain.remove("main.spv").unwrap().len();
        for level in ["size", "speed"] {
            project.write(
                MANIFEST,
                format!("target = '{target}'\noptimize = '{level}'"),
            );
            assert_eq!(project.rebuild(), (0, 0));
            let mut files = outputs_in(&project.out_dir());
            let module = files.remove("main.spv").unwrap();
            assert!(
                module.len() < size,
                "{target}, {level}: {} of {size}",
                module.len()
            );
            assert_eq!(
                (&files, &project.report()["outputs"]),
                (&plain, &report["outputs"])
            );
            tools::assert_valid(&module, "vulkan1.2");
            Run::built(&project, "main").expect(via, &[14.0]);
            Run::built(&project, "main")
                .specialize(1, 4.0)
                .expect(Via::Spirv, &[26.0]);
        }
    }
}

#[test]
fn a_table_wins_over_a_profile_and_that_over_the_top() {
    let project = project();
    let tables = "[link.a]\ninputs = ['*']\n[link.b]\ninputs = ['*']\noptimize = 'none'\n[link.c]\ninputs = ['sum.glsl']\ncreate-library = true";
    project.write(
        MANIFEST,
        format!("optimize = 'size'\n[profile.dev]\noptimize = 'none'\n{tables}"),
    );
    let sizes = |command: &mut std::process::Command| {
        tools::run(command).ok();
        ["a", "b", "c"].map(|name| project.output(name).len())
    };
    let [a, b, c] = sizes(project.build_command().env("PROFILE", "debug"));
    assert_eq!(a, b);
    let release = sizes(project.build_command().env("PROFILE", "release"));
    assert!(release[0] < a && release[1..] == [b, c], "{release:?}");
    assert_eq!(
        sizes(
            project
                .build_command()
                .args(["--profile", "dev"])
                .env("PROFILE", "release")
        ),
        [a, b, c]
    );

    project.edit(MANIFEST, "profile.dev", "profile.relaese");
    project
        .build()
        .fails(&["spirv-link.toml:2", "did you mean `release`"]);
    project.write(MANIFEST, "optimize = 'small'");
    project
        .build()
        .fails(&["spirv-link.toml:1", "none, size, speed"]);
}

#[test]
fn wgpu_keeps_a_module_whose_resource_would_go() {
    let declarations = "layout(binding = 5) uniform Idle { float x; } idle;\nfloat second(float a, float b) { return b; }";
    let project = Project::new(&[
        (
            "shaders/main.comp",
            &glsl(declarations, "second(idle.x, 3.0)"),
        ),
        (MANIFEST, "target = 'wgpu'\noptimize = 'size'"),
    ]);
    assert!(
        project
            .build()
            .ok()
            .stderr
            .contains("a resource would no longer be used")
    );
    assert!(tools::disassemble(&project.output("main")).contains("Binding 5"));
}

#[cfg(unix)]
#[test]
fn spirv_opt_runs_once_for_each_module_and_its_faults_are_told() {
    let project = project();
    project.write(MANIFEST, "optimize = 'size'");
    let build = || {
        tools::run(
            project
                .build_command()
                .env("SPIRV_OPT", project.path("opt")),
        )
    };
    build().fails(&["cannot find spirv-opt", "`SPIRV_OPT`"]);
    let log = project.beside("runs");
    project.write_script(
        "opt",
        &format!(
            "[ $1 = --version ] || echo >> '{}'; exec spirv-opt \"$@\"",
            log.display()
        ),
    );
    build().ok();
    let module = project.output("main");
    project.write("shaders/same.comp", project.read("shaders/main.comp"));
    build().ok();
    assert_eq!(
        (project.read(log), project.output("same")),
        (b"\n".into(), module.clone())
    );

    project.write_script("opt", "echo 'no such pass'; exit 1");
    build().fails(&["made no module", "no such pass", "`main`"]);
    assert_eq!(project.output("main"), module);

    let mut command = project.build_command();
    command
        .env("GLSLANG", tools::on_path(tools::GLSLANG))
        .env("PATH", project.path("none"));
    tools::run(command.env_remove("VULKAN_SDK").env_remove("SPIRV_OPT"))
        .fails(&["cannot find spirv-opt", "apt install"]);
}
