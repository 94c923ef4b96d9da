//! A project chooses its compiler and its flags.

use spirv_link_tests::gpu::{Resource, Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::{MANIFEST, comp, computes, importing, shader, with_manifest};

#[test]
fn flags_reach_imported_modules_and_an_outputs_own_come_last() {
    let main = comp("#include <package/lib.h>", "v[0] = corner();");
    let library =
        "cbuffer Camera { float2x2 turn; };\nfloat corner() { return turn[0][1] + GAIN; }";
    let top = "slang.flags = ['-matrix-layout-row-major', '-DGAIN=10 + 10']";
    let project = with_manifest(top, &[("main.comp", &main), ("lib.slang", library)]);
    let expect = |value| {
        project.build().ok();
        let floats = Resource::Uniform((0..8).map(|it| it as f32).collect());
        Run::built(&project, "main")
            .named("Camera", floats)
            .expect(Via::Vulkan, &[value]);
    };
    expect(21.0);
    project.edit(
        MANIFEST,
        "[link.main]",
        "[link.main]\nslang.flags = ['-matrix-layout-column-major']",
    );
    expect(24.0);
    assert_eq!(project.work(), (2, 1));
    project.edit(
        MANIFEST,
        "[link.main]",
        "hlsl.flags = ['-DOTHER']\n[link.main]",
    );
    assert_eq!(project.rebuild(), (0, 0));
}

#[test]
fn a_flag_that_cannot_work_is_refused_with_its_cause() {
    for (top, words) in [
        (
            "slang.flags = ['-Iinclude']",
            ["spirv-link.toml:2", "`include-dirs`"],
        ),
        (
            "slang.flags = ['-o', 'a.spv']",
            ["spirv-link.toml:2", "`-o`"],
        ),
        (
            "slang.compiler = 'dxc'",
            ["spirv-link.toml:2", "`compiler`"],
        ),
        ("hlsl.compiler = 'glslang'", ["spirv-link.toml:2", "dxc"]),
        (
            "slang.flags = ['-no-such-flag']",
            ["main.slang", "no-such-flag"],
        ),
    ] {
        with_manifest(top, &[("main.slang", &shader("", ""))])
            .build()
            .fails(&words);
    }
}

#[test]
fn a_source_cannot_overrule_a_define() {
    let project = with_manifest(
        "defines = { TAPS = 9 }",
        &[("main.slang", &shader("#define TAPS 5", "v[0] = TAPS;"))],
    );
    project
        .build()
        .fails(&["`TAPS`", "main.slang:1", "`#ifndef TAPS`"]);
    project.edit(
        "main.slang",
        "#define TAPS 5",
        "#ifndef TAPS\n#define TAPS 5\n#endif",
    );
    computes(&project, &[9.0]);
}

#[test]
fn hlsl_goes_to_no_other_compiler_than_the_chosen_one() {
    let project = importing(&[("main.hlsl", &shader("", ""))]);
    let mut command = project.build_command();
    command
        .env_remove("SLANGC")
        .env_remove("DXC")
        .env_remove("VULKAN_SDK");
    command
        .env("GLSLANG", tools::on_path(tools::GLSLANG))
        .env("PATH", project.path("none"));
    tools::run(&mut command).fails(&["cannot find slangc, to compile HLSL", "`[hlsl]`"]);
    project.edit(MANIFEST, "root", "hlsl.compiler = 'dxc'\nroot");
    tools::run(&mut command).fails(&["cannot find dxc"]);
}

#[test]
fn a_crash_of_the_compiler_names_its_file_and_loses_no_other_result() {
    // The parser recurses for each operator.
    let deep = format!("v[0] = {}1;", "- ".repeat(400_000));
    let project = Project::new(&[
        ("shaders/a.slang", &shader("", "v[0] = 1.0;")),
        ("shaders/b.slang", &shader("", &deep)),
        ("shaders/c.slang", &shader("", "v[0] = 3.0;")),
    ]);
    project.build().fails(&["crashed", "--> shaders/b.slang"]);
    project.remove("shaders/b.slang");
    assert_eq!(project.rebuild().0, 0);
    Run::built(&project, "c").expect(Via::Vulkan, &[3.0]);
}

#[cfg(unix)]
#[test]
fn a_script_that_stands_for_slangc_keeps_its_flags() {
    let project = Project::new(&[(
        "shaders/main.slang",
        &shader("#ifndef N\n#define N 1\n#endif", "v[0] = N;"),
    )]);
    project.write_script(
        "wrapper",
        &format!("exec {} -DN=2 \"$@\"", tools::on_path("slangc").display()),
    );
    let build = || {
        tools::run(
            project
                .build_command()
                .env("SLANGC", project.path("wrapper")),
        )
    };
    build().ok();
    Run::built(&project, "main").expect(Via::Vulkan, &[2.0]);
    // Without the library's description of this file, its target would be wrong.
    project.write(
        "shaders/main.slang",
        "float4 main() : SV_Target1 { return N; }",
    );
    build().fails(&["main.slang", "cannot describe it", "`flags`"]);
}

/// No release of DXC can be installed from a registry, so these show only what it would be given.
#[cfg(unix)]
mod dxc {
    use super::*;

    /// Returns the arguments of DXC's first run, and its text.
    fn given(project: &Project) -> (String, String) {
        let folder = project.beside("seen");
        let script = format!(
            "case $1 in --version) exit ;; esac; mkdir {0} && cp unit.hlsl {0} && echo \"$*\" >{0}/arguments; exit 1",
            folder.display()
        );
        project.write_script("compiler", &script);
        tools::run(project.build_command().env("DXC", project.path("compiler")))
            .fails(&["dxc made no module"]);
        let read = |name| std::fs::read_to_string(folder.join(name)).unwrap();
        (read("arguments"), read("unit.hlsl"))
    }

    #[test]
    fn each_stage_is_compiled_alone_with_its_headers_and_flags() {
        let main = "#if __SHADER_TARGET_MAJOR >= 6\n#include \"a.hlsli\"\n#endif
            [shader(\"vertex\")] float4 place() : SV_Position { return K; }
            [shader(\"pixel\")] float4 shade() : SV_Target { float16_t x = K; return x; }";
        let project = with_manifest(
            "hlsl.flags = ['-HV', '2018']",
            &[("main.hlsl", main), ("a.hlsli", "#define K 7")],
        );
        let (arguments, text) = given(&project);
        assert!(
            arguments.starts_with("-spirv -T vs_6_5 -E place -fspv-target-env=vulkan1.2"),
            "{arguments}"
        );
        assert!(
            arguments.contains("-HV 2018 -enable-16bit-types"),
            "{arguments}"
        );
        assert!(text.contains("#define K 7"), "{text}");
    }

    #[test]
    fn a_librarys_entry_point_comes_before_every_export() {
        let main = comp("#include <package/lib.h>", "v[0] = one();");
        let text = given(&importing(&[
            ("main.comp", &main),
            ("lib.hlsl", "export float one() { return 1; }"),
        ]))
        .1;
        assert!(
            text.rfind("[shader(").unwrap() < text.find("export").unwrap(),
            "{text}"
        );
    }

    #[test]
    fn its_errors_point_at_the_users_line() {
        let project = Project::new(&[(
            "shaders/main.hlsl",
            "\nfloat4 shade() : SV_Target { return oops; }",
        )]);
        project.write_script(
            "compiler",
            r#"echo "@spirv-link-f0:2:37: error: no such name" >&2; exit 1"#,
        );
        let ran = tools::run(project.build_command().env("DXC", project.path("compiler")));
        ran.fails(&["--> shaders/main.hlsl:2:37", "no such name"]);
    }
}
