//! Live reload through the generated code.

use spirv_link_tests::rustc::compile_and_run;

use super::{fixture, generated, project, runs};

#[test]
fn pipelines_follow_edits_and_keep_the_last_good_code() {
    compile_and_run(&fixture("live"), "2021", &["wgpu", "pollster"]);
}

#[test]
fn a_release_build_starts_nothing_and_a_project_without_the_key_has_no_such_module() {
    let project = fixture("live");
    project
        .run(&["build", "--profile", "release", "--out-dir", "release"])
        .ok();
    let release = String::from_utf8(project.read("release/shaders.rs")).unwrap();
    assert!(
        release.contains("pub struct Watcher(());")
            && !release.contains("live.bin")
            && !release.contains("process")
    );
    project.edit("spirv-link.toml", "live = true", "");
    assert!(!generated(&project).to_lowercase().contains("watcher"));
}

#[test]
fn an_ash_program_learns_which_outputs_changed_and_gets_their_code() {
    let library = "#version 450\nlayout(binding = 0) uniform Light { float level; } light;\nfloat level() { return light.level * 2.0; }";
    let vertex = "#version 450\nvoid main() { gl_Position = vec4(1.0); }";
    let fragment = "#version 450\n#include <package/light.h>\nlayout(location = 0) out vec4 pixel;\nvoid main() { pixel = vec4(level()); }";
    let lit_vertex = vertex
        .replace("void", "#include <package/light.h>\nvoid")
        .replace("1.0", "level()");
    let files = [
        ("light.glsl", library),
        ("a.vert", vertex),
        ("a.frag", fragment),
        ("b.vert", &lit_vertex),
        ("c.vert", vertex),
    ];
    let project = project(
        "bindings.sets = 'shared'\ngenerate = { ash = true, live = true }",
        &files,
    );
    let body = format!(
        "use live::Output;
        let (watcher, before) = (live::Watcher::start(), a::words());
        let save = |file: &str, text: &str| {{
            let folder = std::path::Path::new({:?});
            std::fs::write(folder.join(\"saving\"), text).unwrap();
            std::fs::rename(folder.join(\"saving\"), folder.join(\"shaders\").join(file)).unwrap();
            let mut updates = (0..60).map(|_| watcher.wait(std::time::Duration::from_secs(1)));
            updates.find(|it| !it.changed.is_empty() || !it.errors.is_empty()).unwrap()
        }};
        assert_eq!(save(\"light.glsl\", {:?}).changed, [Output::A, Output::B]);
        assert!(a::words().contains(&3_f32.to_bits()) && !before.contains(&3_f32.to_bits()));
        assert_eq!((a::ash::shader_module_info().p_code, a::bytes().len()), (a::words().as_ptr(), a::words().len() * 4));
        // The shared set is visible to the vertex stage already, but `c` does not have that set.
        assert_eq!(save(\"a.vert\", {lit_vertex:?}).changed, [Output::A]);
        assert!(save(\"c.vert\", {lit_vertex:?}).errors[0].contains(\"now uses `light`\"));",
        project.dir(),
        library.replace("2.0", "3.0"),
    );
    runs(&project, &body, &["ash"]);
}
