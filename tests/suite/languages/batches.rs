//! glslc compiles many files in one run, and gives what glslang gives for each.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::Project;
use spirv_link_tests::tools::{self, GLSLANG, Ran};

use super::{MANIFEST, comp, lib, project};

/// Puts a script for each of `programs` in `bin`, which notes each compilation and runs the real one.
fn install(project: &Project, programs: &[&str]) {
    let (log, path) = (project.beside("runs"), std::env::var("PATH").unwrap());
    for name in programs {
        let script = format!(
            "[ $1 = --version ] || echo {name} >> '{}'; PATH='{path}' exec {name} \"$@\"",
            log.display()
        );
        project.write_script(&format!("bin/{name}"), &script);
    }
}

/// Builds with the programs of `bin`, and gives the names of those that ran.
fn build(project: &Project, jobs: &str) -> (Ran, Vec<String>) {
    project.write(project.beside("runs"), "");
    let mut command = project.build_command();
    command
        .args(["--jobs", jobs])
        .env("GLSLANG", project.path("bin"));
    let ran = tools::run(&mut command);
    let runs = String::from_utf8(project.read(project.beside("runs"))).unwrap();
    (ran, runs.lines().map(String::from).collect())
}

/// The shader `sN` computes N.
fn shaders(count: usize) -> Project {
    let project = Project::new(&[("shaders/a.h", "float same(float x) { return x; }")]);
    for index in 0..count {
        let body = format!("v[0] = same({index}.0);");
        project.write(
            format!("shaders/s{index}.comp"),
            comp("#include \"a.h\"", &body),
        );
    }
    install(&project, &[GLSLANG, "glslc"]);
    project
}

#[test]
fn a_build_starts_the_compiler_once_or_once_for_each_job() {
    let project = shaders(130);
    let (ran, runs) = build(&project, "1");
    ran.ok();
    assert_eq!(runs, ["glslc"]);
    Run::built(&project, "s77").expect(Via::Vulkan, &[77.0]);
    let before = project.output("s129");

    project.edit("shaders/a.h", "x; }", "x; } // edited");
    project.edit("shaders/s5.comp", "5.0", "6.0");
    let (ran, runs) = build(&project, "8");
    ran.ok();
    assert_eq!(runs, ["glslc", "glslc"]);
    assert_eq!(project.output("s129"), before);
    Run::built(&project, "s5").expect(Via::Vulkan, &[6.0]);
}

#[test]
fn each_bad_file_has_its_own_error_and_the_others_are_kept() {
    for programs in [&[GLSLANG, "glslc"][..], &["glslc"]] {
        let project = shaders(6);
        std::fs::remove_dir_all(project.path("bin")).unwrap();
        install(&project, programs);
        project.edit("shaders/s1.comp", "1.0", "oops");
        project.edit("shaders/s4.comp", "#include", "\n\nint x = 1.5;\n#include");
        let words = [
            "--> shaders/s1.comp:4",
            "`oops`",
            "--> shaders/s4.comp:4",
            "cannot convert",
        ];
        build(&project, "1").0.fails(&words);
        project.edit("shaders/s1.comp", "oops", "1.0");
        project.edit("shaders/s4.comp", "1.5", "1");
        build(&project, "1").0.ok();
        assert_eq!(project.work().0, 2);
    }
}

#[test]
fn a_fault_in_a_header_gets_one_second_opinion() {
    let project = shaders(20);
    project.edit("shaders/a.h", "return x", "return y");
    let (ran, runs) = build(&project, "1");
    ran.fails(&["--> shaders/a.h:1", "`y`"]);
    assert_eq!(runs, ["glslc", GLSLANG]);
}

#[test]
fn a_crash_costs_only_its_own_file_a_run_of_glslang() {
    let project = shaders(5);
    // It works up to the file that holds `2.0`, and dies there.
    let script = r#"for word; do
    shift
    case $word in *.glsl) if grep -q '(2.0)' "$word"; then dead=1; echo part > "${word%glsl}spv"; fi;; esac
    [ -n "$dead" ] || set -- "$@" "$word"
done
"${0%/*}/real/glslc" "$@"
[ -z "$dead" ] || kill -SEGV $$"#;
    std::fs::create_dir(project.path("bin/real")).unwrap();
    std::fs::rename(project.path("bin/glslc"), project.path("bin/real/glslc")).unwrap();
    project.write_script("bin/glslc", script);
    let (ran, runs) = build(&project, "1");
    ran.ok();
    assert_eq!(runs, ["glslc", "glslc", GLSLANG]);
    for index in 1..4 {
        Run::built(&project, &format!("s{index}")).expect(Via::Vulkan, &[index as f32]);
    }

    project.remove(&format!("bin/{GLSLANG}"));
    build(&project, "1")
        .0
        .fails(&["shaders/s2.comp", "glslc made no module", "SIGSEGV"]);
}

#[test]
fn a_glslc_that_takes_no_file_leaves_all_to_glslang() {
    let project = shaders(3);
    project.write_script("bin/glslc", "echo 'glslc: error: unknown argument'; exit 1");
    let (ran, runs) = build(&project, "1");
    ran.ok();
    assert_eq!(runs, [GLSLANG; 3]);
}

#[test]
fn a_change_of_either_program_compiles_again() {
    let project = shaders(2);
    build(&project, "1").0.ok();
    for name in ["glslc", GLSLANG] {
        project.edit(&format!("bin/{name}"), "echo", "true; echo");
        build(&project, "1").0.ok();
        assert_eq!(project.work().0, 2, "{name}");
    }
}

#[test]
fn uncalled_functions_survive_whatever_they_take() {
    let functions = "struct Held { sampler2D map; }; struct textured { float x; };
float pick(const float a[2], inout vec2 b, out mat2 c, textured d) { c = mat2(d.x); return a[1] + b.y + c[0].x; }
float pick(float x) { return x; }
float[2] pair(float) { return float[2](1.0, 2.0); }
vec4 sampled(sampler2D a, texture2DArray b[2], sampler c, samplerShadow d, Held e) { return textureLod(a, vec2(0), 0.0); }
void stored(writeonly uimage2D a, coherent writeonly image3D b) { imageStore(a, ivec2(0), uvec4(1)); }
float back();
float forth() { return back(); }
#define pick oops";
    let main = comp(
        "struct textured { float x; };
float pick(const float a[2], inout vec2 b, out mat2 c, textured d); float forth();
float back() { return 9.0; }",
        "vec2 b = vec2(2); mat2 c; v[0] = pick(float[2](0.0, 1.0), b, c, textured(4.0)); v[1] = forth();",
    );
    let precisions = [
        "float",
        "texture2DArray",
        "sampler",
        "samplerShadow",
        "uimage2D",
        "image3D",
    ];
    let precisions = String::from_iter(precisions.map(|it| format!(" precision highp {it};")));
    let es = format!("#version 320 es\n{precisions}");
    for version in ["#version 450", &es] {
        let [main, library] =
            [&main, &lib(functions)].map(|it| it.replace("#version 450", version));
        let project = project(&[("main.comp", &main), ("lib.glsl", &library)]);
        install(&project, &["glslc"]);
        project.edit(
            MANIFEST,
            "[link.main]",
            "[link.main]\nremove-dead-code = false",
        );
        let (ran, runs) = build(&project, "1");
        ran.ok();
        assert_eq!(runs, ["glslc"]);
        assert!(!tools::disassemble(&project.output("main")).contains("UniformConstant\n"));
        project.edit(MANIFEST, "remove-dead-code = false", "");
        build(&project, "1").0.ok();
        tools::assert_valid(&project.output("main"), "vulkan1.2");
        Run::built(&project, "main").expect(Via::Vulkan, &[7.0, 9.0]);
    }
}

#[test]
fn both_programs_have_the_same_limits() {
    let main = comp(
        "",
        "v[0] = gl_MaxDrawBuffers; v[1] = gl_MaxVertexAttribs; v[2] = gl_MaxTextureImageUnits;",
    );
    for program in [GLSLANG, "glslc"] {
        let project = project(&[("main.comp", &main)]);
        install(&project, &[program]);
        build(&project, "1").0.ok();
        Run::built(&project, "main").expect(Via::Vulkan, &[32.0, 64.0, 32.0]);
    }
}

#[test]
fn constructors_of_types_that_are_only_stored_convert_their_argument() {
    let source = |body: &str| {
        format!(
        "#version 450\n#extension GL_EXT_shader_16bit_storage : require\n#extension GL_EXT_shader_8bit_storage : require
        #define HALF float16_t
        layout(binding = 0) buffer B {{ float16_t h, copy; f16vec2 pair; uint8_t byte; int16_t small; int i; float f; }};
        void main() {{ {body} }}"
    )
    };
    let project = Project::new(&[]);
    let build = |body: &str| {
        project.write("shaders/main.comp", source(body));
        project.build()
    };
    for (body, expected) in [
        ("h = HALF(3);", "OpFConvert %half %float_3"),
        ("pair = f16vec2(ivec2(3, 4));", "%float_3 %float_4"),
        ("pair = f16vec2(true);", "%float_1 %float_1"),
        ("byte = uint8_t(3.0);", "OpUConvert %uchar %uint_3"),
        ("small = int16_t(-2.0);", "OpSConvert %short %int_n2"),
        ("h = float16_t(i);", "OpConvertSToF"),
        ("byte = uint8_t(max(f, 1.0));", "OpConvertFToU"),
        ("copy = HALF(h);", "OpCopyObject %half"),
    ] {
        build(body).ok();
        tools::assert_valid(&project.output("main"), "vulkan1.2");
        let text = tools::disassemble(&project.output("main"));
        assert!(text.contains(expected), "{body}\n{text}");
    }
    build("pair = f16vec2(1.0, 2.0);").fails(&["main.comp:6", "16-bit vectors"]);
}
