//! The cache does the least work, and is never stale.

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::{Duration, SystemTime};

use spirv_link_tests::project::{Project, outputs_in};
use spirv_link_tests::samples::{glsl, scale, wgsl};
use spirv_link_tests::tools;

use super::{MANIFEST, assert_computes, three_shaders};

pub(super) fn with_cache(project: &Project, cache: &Path) -> Command {
    let mut command = project.build_command();
    command.arg("--cache-dir").arg(cache);
    command
}

#[track_caller]
pub(super) fn rebuild_with(project: &Project, cache: &Path) -> (u64, u64) {
    tools::run(&mut with_cache(project, cache)).ok();
    project.work()
}

pub(super) fn entries(cache: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(cache.join("spirv-link-cache")).unwrap();
    entries.map(|entry| entry.unwrap().path()).collect()
}

pub(super) fn age(path: &Path, hours: u64) {
    let then = SystemTime::now() - Duration::from_secs(hours * 3600);
    File::open(path).unwrap().set_modified(then).unwrap();
}

#[track_caller]
pub(super) fn log_of(command: &mut Command) -> String {
    tools::run(command.env("SPIRV_LINK_LOG", "1")).ok().stderr
}

/// `main` is the `K` of a header, which is sought beside it, in `near` and in `far`.
fn with_header() -> Project {
    Project::new(&[
        (MANIFEST, "include-dirs = ['near', 'far']"),
        ("shaders/main.comp", &glsl("#include \"k.h\"", "K")),
        ("shaders/other.wgsl", &wgsl("", "1.0")),
        ("shaders/near/.keep", ""),
        (
            "shaders/far/k.h",
            "#include \"value.h\"\nconst float K = VALUE;\n",
        ),
        ("shaders/far/value.h", "#define VALUE 1.0\n"),
    ])
}

#[test]
fn editing_a_library_costs_one_compilation() {
    let project = three_shaders();
    assert_eq!(project.rebuild(), (4, 3));
    let time = |name| {
        fs::metadata(project.out_dir().join(name))
            .unwrap()
            .modified()
            .unwrap()
    };
    let untouched = ["c.spv", "shaders.rs"].map(time);
    assert_eq!(project.rebuild(), (0, 0));
    assert_eq!(project.report()["stats"]["cached"], 7);

    project.edit("shaders/lib/scale.wgsl", "10.0", "20.0");
    assert_eq!(project.rebuild(), (1, 2));
    assert_eq!(project.report()["stats"]["cached"], 4);
    assert_computes(&project.output("b"), 40.0);
    assert_eq!(["c.spv", "shaders.rs"].map(time), untouched);

    project.edit("shaders/lib/scale.wgsl", "20.0", "10.0");
    assert_eq!(project.rebuild(), (0, 0));
    project.assert_as_if_clean();
}

#[test]
fn contents_decide_and_times_do_not() {
    let project = three_shaders();
    project.build().ok();
    let path = project.path("shaders/c.wgsl");
    age(&path, 5);
    assert_eq!(project.rebuild(), (0, 0));
    let time = fs::metadata(&path).unwrap().modified().unwrap();
    project.edit("shaders/c.wgsl", "3.0", "4.0");
    File::open(&path).unwrap().set_modified(time).unwrap();
    assert_eq!(project.rebuild(), (1, 1));
}

#[test]
fn an_edit_that_leaves_the_module_unchanged_relinks_nothing() {
    let manifest = "link.math = { inputs = ['scale.glsl', 'gain.wgsl'], create-library = true }
        link.main = { inputs = ['main.comp'], uses = ['math'] }";
    let gain = "@group(0) @binding(0) var<uniform> g: f32;\nfn gain() -> f32 { return g; }";
    let project = Project::new(&[
        (MANIFEST, manifest),
        (
            "shaders/main.comp",
            &glsl("float scale(float x); float gain();", "scale(gain())"),
        ),
        (
            "shaders/scale.glsl",
            "#version 450\nfloat scale(float x) { return 2.0 * x; }",
        ),
        ("shaders/gain.wgsl", gain),
    ]);
    project.build().ok();
    project.edit("shaders/main.comp", "450\n", "450\n// More lines.\n\n  ");
    project.edit("shaders/scale.glsl", "450\n", "450\n// More lines.\n\n  ");
    project.edit("shaders/gain.wgsl", "@group", "// More lines.\n\n  @group");
    assert_eq!(project.rebuild(), (3, 0));
    project.assert_as_if_clean();
}

#[test]
fn with_debug_info_a_moved_line_is_a_change() {
    let project = three_shaders();
    project.write(MANIFEST, "debug-info = true");
    project.build().ok();
    project.edit("shaders/lib/scale.wgsl", "fn", "\n\nfn");
    assert_eq!(project.rebuild(), (1, 2));
    project.assert_as_if_clean();
}

#[test]
fn headers_are_inputs_and_so_are_those_that_would_shadow_them() {
    let project = with_header();
    assert_eq!(project.rebuild(), (2, 2));
    for (path, text, value) in [
        ("shaders/far/value.h", "#define VALUE 2.0\n", 2.0),
        ("shaders/near/k.h", "const float K = 3.0;\n", 3.0),
        ("shaders/k.h", "const float K = 4.0;\n", 4.0),
    ] {
        project.write(path, text);
        assert_eq!(project.rebuild(), (1, 1), "{path}");
        assert_computes(&project.output("main"), value);
    }
    project.write("shaders/far/value.h", "#define VALUE 1.0\n");
    assert_eq!(project.rebuild(), (0, 0));

    project.remove("shaders/k.h");
    project.remove("shaders/near/k.h");
    assert_eq!(project.rebuild(), (0, 0));
    assert_computes(&project.output("main"), 1.0);
    project.remove("shaders/far/value.h");
    project.build().fails(&["value.h"]);
}

#[test]
fn every_option_is_in_the_key() {
    let project = Project::new(&[
        (
            "shaders/main.wgsl",
            &wgsl("const K = 1.0; fn idle() {}", "K"),
        ),
        ("shaders/include/.keep", ""),
    ]);
    for (input, more, work) in [
        ("", "", (1, 1)),
        ("", "# Only a comment.", (0, 0)),
        ("", "defines = { K = 2.0 }", (1, 1)),
        ("", "target = 'vulkan1.0'", (1, 1)),
        ("", "debug-info = true", (1, 1)),
        ("", "include-dirs = ['include']", (1, 0)),
        (", rename-entry = { main = 'start' }", "", (1, 1)),
        ("", "link.main.remove-dead-code = false", (0, 1)),
        ("", "link.main.create-library = true", (0, 1)),
        ("", "bindings.on-collision = 'shift'", (0, 1)),
        (
            "",
            "bindings.pin.results = { set = 1, binding = 1 }",
            (0, 1),
        ),
        ("", "generate.wgpu = true", (0, 0)),
    ] {
        let manifest = format!("link.main.inputs = [{{ path = 'main.wgsl'{input} }}]\n{more}");
        project.write(MANIFEST, &manifest);
        assert_eq!(project.rebuild(), work, "{manifest}");
        project.assert_as_if_clean();
    }
}

/// A script that runs glslang, and leaves the file `runs`.
#[cfg(unix)]
/// A script that notes each run of glslang, other than one that asks for its version.
fn noting_glslang(project: &Project) -> String {
    format!(
        "[ \"$1\" = --version ] || echo >> {:?}\nexec {} \"$@\"",
        project.path("runs"),
        tools::GLSLANG
    )
}

#[cfg(unix)]
#[test]
fn the_compiler_is_in_the_key_and_is_not_started_without_need() {
    let project = with_header();
    let wrapper = noting_glslang(&project);
    let build = |compiler: &str| {
        tools::run(
            project
                .build_command()
                .env("GLSLANG", project.path(compiler)),
        )
        .ok();
        project.work()
    };
    project.write_script("one/glslang", &wrapper);
    assert_eq!(build("one/glslang"), (2, 2));
    project.remove("runs");

    project.write_script("two/glslang", &wrapper);
    assert_eq!(build("one/glslang"), (0, 0));
    assert_eq!(build("two/glslang"), (0, 0));
    project.edit("shaders/other.wgsl", "1.0", "2.0");
    assert_eq!(build("two/glslang"), (1, 1));
    assert!(!project.path("runs").exists());

    project.write_script("two/glslang", &(wrapper + "\n# A new version."));
    assert_eq!(build("two/glslang"), (1, 0));
}

#[cfg(unix)]
#[test]
fn a_header_that_a_pattern_matches_is_tried_only_once() {
    let main = glsl("const float K = 4.0;\n#include \"part.glsl\"", "part()");
    let project = Project::new(&[
        (MANIFEST, "link.main.inputs = ['*']"),
        ("shaders/main.comp", &main),
        ("shaders/part.glsl", "float part() { return K; }"),
        ("shaders/scale.wgsl", &scale("1.0")),
    ]);
    project.write_script("glslang", &noting_glslang(&project));
    let build = || {
        tools::run(
            project
                .build_command()
                .env("GLSLANG", project.path("glslang")),
        )
    };
    build().ok();
    project.remove("runs");
    project.edit("shaders/scale.wgsl", "1.0", "2.0");
    build().ok();
    assert!(!project.path("runs").exists());

    project.write("shaders/main.comp", glsl("", "1.0"));
    build().fails(&["shaders/part.glsl:1", "K"]);
}

#[test]
fn a_moved_project_has_only_hits_and_the_same_bytes() {
    let project = with_header();
    project.edit(MANIFEST, "include-dirs", "debug-info = true\ninclude-dirs");
    let cache = project.beside("cache");
    assert_eq!(rebuild_with(&project, &cache), (2, 2));

    let moved = Project::copy_of(&project.dir());
    tools::run(moved.build_command().env("SPIRV_LINK_CACHE_DIR", &cache)).ok();
    assert_eq!(moved.work(), (0, 0));
    assert!(outputs_in(&moved.out_dir()) == outputs_in(&project.out_dir()));
    moved.assert_as_if_clean();

    // The copy's own header counts, though the first project still has the old one.
    moved.edit("shaders/far/value.h", "1.0", "5.0");
    assert_eq!(rebuild_with(&moved, &cache), (1, 1));
    assert_computes(&moved.output("main"), 5.0);
    assert_eq!(rebuild_with(&project, &cache), (0, 0));

    let place = project.dir().into_os_string().into_encoded_bytes();
    for entry in entries(&cache) {
        let bytes = fs::read(entry).unwrap();
        assert!(!bytes.windows(place.len()).any(|window| window == place));
    }
}

#[test]
fn four_builds_race_on_one_cache() {
    let first = three_shaders();
    for index in 0..40 {
        first.write(
            format!("shaders/s{index}.wgsl"),
            wgsl(super::SCALE, &format!("scale({index}.0)")),
        );
    }
    first.build().ok();
    let expected = outputs_in(&first.out_dir());
    // With the small cap, each also evicts what the others are about to read.
    for size in ["1G", "20K"] {
        let cache = first.beside(size);
        let copies = [(); 4].map(|()| Project::copy_of(&first.dir()));
        std::thread::scope(|scope| {
            for copy in &copies {
                let mut command = with_cache(copy, &cache);
                scope.spawn(move || tools::run(command.args(["--cache-size", size])).ok());
            }
        });
        assert!(
            copies
                .iter()
                .all(|copy| outputs_in(&copy.out_dir()) == expected)
        );
    }
    assert_eq!(
        rebuild_with(&Project::copy_of(&first.dir()), &first.beside("1G")),
        (0, 0)
    );
}

#[test]
fn the_cap_evicts_the_least_recently_used_entries_and_nothing_else() {
    let [used, idle, new] =
        ["1.0", "2.0", "3.0"].map(|value| Project::new(&[("shaders/a.wgsl", &wgsl("", value))]));
    let cache = used.beside("cache");
    let size = || {
        entries(&cache)
            .iter()
            .map(|it| it.metadata().unwrap().len())
            .sum::<u64>()
    };
    rebuild_with(&used, &cache);
    let older = entries(&cache);
    rebuild_with(&idle, &cache);
    let cap = size();
    for entry in entries(&cache) {
        age(&entry, if older.contains(&entry) { 9 } else { 5 });
    }
    // A build with nothing to do is a use too.
    assert_eq!(rebuild_with(&used, &cache), (0, 0));

    let foreign = [
        cache.join("0".repeat(64)),
        cache.join("spirv-link-cache/notes.txt"),
    ];
    for path in &foreign {
        fs::write(path, "").unwrap();
        age(path, 1000);
    }
    let mut command = with_cache(&new, &cache);
    assert!(log_of(command.env("SPIRV_LINK_CACHE_SIZE", cap.to_string())).contains("evicted"));
    assert!(size() <= cap);
    assert!(foreign.iter().all(|path| path.exists()));
    for (project, work) in [(&used, (0, 0)), (&new, (0, 0)), (&idle, (1, 1))] {
        let copy = Project::copy_of(&project.dir());
        assert_eq!(rebuild_with(&copy, &cache), work);
    }
}

#[test]
fn the_log_says_why_and_how_long() {
    let project = with_header();
    let assert_logs = |lines: &[&str]| {
        let log = log_of(&mut project.build_command());
        assert!(lines.iter().all(|line| log.contains(line)), "{log}");
    };
    assert_logs(&[
        "compile shaders/main.comp: first build",
        "phase compile took",
        "phase link took",
    ]);
    assert_logs(&["nothing changed"]);
    project.edit("shaders/other.wgsl", "1.0", "2.0");
    assert_logs(&[
        "compile shaders/other.wgsl: the source changed\n",
        "link other: shaders/other.wgsl changed\n",
    ]);
    project.edit("shaders/far/value.h", "1.0", "2.0");
    assert_logs(&["compile shaders/main.comp: shaders/far/value.h changed\n"]);
    project.write("shaders/k.h", "const float K = 4.0;\n");
    assert_logs(&["shaders/k.h is new", "shaders/far/k.h is no longer used"]);
    project.edit(MANIFEST, "include", "target = 'vulkan1.1'\ninclude");
    assert_logs(&["compile shaders/other.wgsl: a define, an option or the target changed"]);
}
