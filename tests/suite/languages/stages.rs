//! Every GLSL stage, and how glslang is found.

use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::tools;

use super::{MANIFEST, builds, comp, computes, computes_everywhere, lib, project, set_target};

const RAYS: &str = "#extension GL_EXT_ray_tracing : require";
const MESHES: &str = "#extension GL_EXT_mesh_shader : require";

/// A shader and a library of one stage; the library reads `own`, which few other stages have.
fn check(extension: &str, stage: &str, head: &str, layout: &str, own: &str, body: &str) {
    let main = format!(
        "#version 460\n{head}\n{layout}\nfloat probe();\n\
         layout(binding = 0) buffer Results {{ float v; }};\nvoid main() {{ v = probe(); {body} }}"
    );
    let library = format!("#version 460\n{head}\nfloat probe() {{ return float({own}); }}");
    let names = [format!("main.{extension}"), format!("lib.{extension}.glsl")];
    let project = project(&[(&names[0], &main), (&names[1], &library)]);
    assert_eq!(builds(&project).matches("OpEntryPoint").count(), 1);
    let entry = &project.report()["outputs"]["main"]["entry_points"][0];
    assert_eq!(entry["stage"], stage);
}

macro_rules! stages {
    ($($extension:ident: $($argument:expr),*;)*) => {
        mod each {
            use super::{MESHES, RAYS, check};
            $(#[test]
            fn $extension() {
                check(stringify!($extension), $($argument),*);
            })*
        }
    };
}

stages! {
    vert: "vertex", "", "", "gl_VertexIndex", "gl_Position = vec4(1);";
    tesc: "tessellation-control", "", "layout(vertices = 3) out;", "gl_in[0].gl_Position.x",
        "gl_out[gl_InvocationID].gl_Position = gl_in[1].gl_Position;";
    tese: "tessellation-evaluation", "", "layout(quads) in;", "gl_TessCoord.x", "";
    geom: "geometry", "", "layout(points) in; layout(points, max_vertices = 2) out;",
        "gl_PrimitiveIDIn", "EmitVertex();";
    frag: "fragment", "", "", "gl_FragCoord.x", "";
    comp: "compute", "", "", "gl_GlobalInvocationID.x", "";
    task: "task", MESHES, "", "gl_WorkGroupID.x", "EmitMeshTasksEXT(1, 1, 1);";
    mesh: "mesh", MESHES, "layout(lines, max_vertices = 2, max_primitives = 1) out;",
        "gl_WorkGroupID.x", "SetMeshOutputsEXT(2, 1);";
    rgen: "ray-generation", RAYS, "", "gl_LaunchIDEXT.x", "";
    rint: "intersection", RAYS, "", "gl_ObjectRayOriginEXT.x", "reportIntersectionEXT(1.0, 0u);";
    rahit: "any-hit", RAYS, "", "gl_HitKindEXT", "";
    rchit: "closest-hit", RAYS, "", "gl_HitTEXT", "";
    rmiss: "miss", RAYS, "", "gl_RayTmaxEXT", "";
    rcall: "callable", RAYS, "", "gl_LaunchSizeEXT.x", "";
}

#[test]
fn a_library_states_its_stage_in_three_ways() {
    let code = "float index() { return float(gl_LocalInvocationIndex) + 3.0; }";
    let main = comp("float index();", "v[0] = index();");
    let mixed = lib(&format!(
        "{code} float depth() {{ return gl_FragCoord.z; }}"
    ));
    let plain = project(&[("main.comp", &main), ("lib.glsl", &mixed)]);
    plain
        .build()
        .fails(&["lib.glsl:2", "x.comp.glsl", "shader_stage"]);
    plain.write("lib.glsl", lib(code));

    let table = r#"{ path = "lib.glsl", stage = "compute" }"#;
    plain.edit(MANIFEST, "\"lib.glsl\"", table);
    computes(&plain, &[3.0]);
    let named = project(&[("main.comp", &main), ("lib.comp.glsl", &lib(code))]);
    computes(&named, &[3.0]);
    let pragma = lib(&format!("#pragma shader_stage(compute)\n{code}"));
    let stated = project(&[("main.comp", &main), ("lib.glsl", &pragma)]);
    computes(&stated, &[3.0]);
}

#[test]
fn a_library_reads_the_workgroup_size_of_its_caller() {
    let declarations = "layout(local_size_x = 2, local_size_y = 3) in; float last();";
    let main = comp(declarations, "v[0] = last();");
    let code = "shared float cells[gl_WorkGroupSize.x * gl_WorkGroupSize.y];
float last() {
    cells[gl_LocalInvocationIndex] = 10 * gl_LocalInvocationIndex + gl_WorkGroupSize.x;
    barrier();
    return cells[cells.length() - 1];
}";
    for own in ["", "layout(local_size_x = 4, local_size_z_id = 9) in;"] {
        let library = lib(&format!("{own}\n{code}"));
        let project = project(&[("main.comp", &main), ("lib.comp.glsl", &library)]);
        assert!(!builds(&project).contains("SpecId"));
        computes_everywhere(&project, &[52.0]);
        set_target(&project, "vulkan1.3");
        project.build().ok();
        tools::assert_valid(&project.output("main"), "vulkan1.3");
        Run::built(&project, "main").expect(Via::Vulkan, &[52.0]);
    }
}

#[test]
fn a_library_that_needs_a_fixed_workgroup_size_must_state_it() {
    let size = "layout(local_size_x = 8) in;";
    let main = comp(&format!("{size} float width();"), "v[0] = width();");
    let library = lib("const float W = sqrt(float(gl_WorkGroupSize.x * 2));
float width() { return W; }");
    let project = project(&[("main.comp", &main), ("lib.comp.glsl", &library)]);
    project
        .build()
        .fails(&["lib.comp.glsl:2", "`layout(...) in;`"]);
    project.edit("lib.comp.glsl", "const", &format!("{size} const"));
    computes(&project, &[4.0]);
    project.edit("main.comp", "= 8", "= 2");
    project
        .build()
        .fails(&["`width`", "`gl_WorkGroupSize` of (8, 1, 1)", "main.comp"]);
    // A function that does not depend on the size suits every caller.
    project.edit(
        "lib.comp.glsl",
        "float width() { return W; }",
        "float wide() { return W; } float width() { return 3.0; }",
    );
    computes(&project, &[3.0]);
}

#[test]
fn a_function_of_another_shader_does_not_bring_that_shaders_workgroup_size() {
    let other = lib(
        "layout(local_size_x = 4) in; float width() { return gl_WorkGroupSize.x; } void main() {}",
    );
    let main = comp("#include <package/other.h>", "v[0] = width();");
    let project = super::modules::importing(&[("main.comp", &main), ("other.comp.glsl", &other)]);
    project.build().fails(&["`gl_WorkGroupSize` of (4, 1, 1)"]);
    project.edit(
        "main.comp",
        "void main",
        "layout(local_size_x = 4) in; void main",
    );
    computes(&project, &[4.0]);
}

#[test]
fn a_library_must_have_its_callers_layout_if_it_uses_the_vertex_arrays() {
    let main = lib(
        "layout(points) in; layout(points, max_vertices = 1) out; void emit(); void main() { emit(); }",
    );
    for (layout, value) in [
        ("", "gl_in[0].gl_Position"),
        ("layout(lines) in;", "vec4(gl_in.length())"),
    ] {
        let library = lib(&format!(
            "{layout}void emit() {{ gl_Position = {value}; EmitVertex(); }}"
        ));
        let project = project(&[("main.geom", &main), ("lib.geom.glsl", &library)]);
        project
            .build()
            .fails(&["`gl_in`", "lib.geom.glsl", "`layout(...) in;`"]);
        project.edit(
            "lib.geom.glsl",
            &format!("{layout}void"),
            "layout(points) in; void",
        );
        assert!(!project.build().ok().stderr.contains("warning"));
    }
}

#[test]
fn each_target_gets_its_version() {
    let main = comp("float two();", "v[0] = two();");
    let library = lib("float two() { return 2.0; }");
    let project = project(&[("main.comp", &main), ("lib.glsl", &library)]);
    let targets = [
        ("vulkan1.0", 0),
        ("vulkan1.1", 3),
        ("vulkan1.3", 6),
        ("spv1.4", 4),
    ];
    for (target, minor) in targets {
        set_target(&project, target);
        project.build().ok();
        let module = project.output("main");
        tools::assert_valid(&module, target);
        assert_eq!(module[5], minor, "{target}");
    }
}

#[test]
fn glsl_es_links_with_desktop_glsl() {
    let main = comp(
        "mediump float third(mediump float x);",
        "v[0] = third(9.0);",
    );
    let library = lib("float third(float x) { return x / 3.0; }");
    let main = main.replace("450", "310 es");
    computes(
        &project(&[("main.comp", &main), ("lib.glsl", &library)]),
        &[3.0],
    );
}

#[cfg(all(unix, not(feature = "bundled-glslang")))]
mod finding {
    use spirv_link_tests::project::Project;

    use super::*;
    use crate::languages::configured;

    /// A build in which glslang is only where `variables` say.
    fn build(project: &Project, variables: &[(&str, &str)]) -> tools::Ran {
        let mut command = project.build_command();
        command.env_remove("GLSLANG").env_remove("VULKAN_SDK");
        command.env("PATH", project.path("nothing"));
        for (name, path) in variables {
            command.env(name, project.path(path));
        }
        tools::run(&mut command)
    }

    fn simple() -> Project {
        project(&[("main.comp", &comp("", "v[0] = 1.0;"))])
    }

    #[test]
    fn a_missing_glslang_comes_with_how_to_install_it() {
        let words = ["cannot find glslang", "apt install", "bundled-glslang"];
        build(&simple(), &[]).fails(&words);
        build(&simple(), &[("GLSLANG", "gone")]).fails(&["`GLSLANG`", "gone", "apt install"]);
    }

    #[test]
    fn the_variable_comes_before_the_sdk_and_that_before_the_path() {
        let project = simple();
        let places = [("GLSLANG", "own"), ("VULKAN_SDK", "sdk"), ("PATH", "bin")];
        let programs = ["own", "sdk/bin/glslangValidator", "bin/glslang"];
        for program in programs {
            project.write_script(program, &format!("echo 'this is {program}'; exit 1"));
        }
        for (first, program) in programs.iter().enumerate() {
            build(&project, &places[first..]).fails(&[&format!("this is {program}")]);
        }
    }

    #[test]
    fn an_old_glslang_is_named_as_the_cause() {
        let project = simple();
        let script = r#"[ "$1" = --version ] && echo 'Glslang Version: 10:11.1.0'; exit 1"#;
        project.write_script("old", script);
        build(&project, &[("GLSLANG", "old")]).fails(&["glslang 11", "12 or later"]);
    }

    #[test]
    fn glslang_runs_once_for_each_file() {
        let main = comp("#include \"a.h\"", "v[0] = two();");
        let library = lib("#ifdef GL_ES\n#error\n#endif\nfloat two() { return 2.0; }");
        let files = [
            ("main.comp", &*main),
            ("a.h", "float two();"),
            ("lib.glsl", &library),
        ];
        let project = configured("defines = { A = 1 }", "", &files);
        let log = project.beside("runs");
        let script = format!(
            "[ $1 = --version ] || echo >> '{}'; exec {} \"$@\"",
            log.display(),
            tools::GLSLANG
        );
        project.write_script("counted", &script);
        tools::run(
            project
                .build_command()
                .env("GLSLANG", project.path("counted")),
        )
        .ok();
        assert_eq!(project.read(log), b"\n\n");
    }
}
