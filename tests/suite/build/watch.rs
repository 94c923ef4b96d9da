//! Hot reload, as a library call and as a command.

use std::io::{BufRead, BufReader};
use std::process::{Child, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use spirv_link_build::{Error, Update, Watcher};
use spirv_link_tests::project::{Project, outputs_in};
use spirv_link_tests::samples::{glsl, scale, wgsl};
use spirv_link_tests::tools;

use super::{MANIFEST, assert_computes, builder, three_shaders};

const PATIENCE: Duration = Duration::from_secs(60);

/// Saves as editors do, so that no build sees half a file however slow this machine is.
fn save(project: &Project, path: &str, text: &str) {
    project.write(project.beside("saving"), text);
    std::fs::rename(project.beside("saving"), project.path(path)).unwrap();
}

#[track_caller]
fn next(watcher: &Watcher) -> Result<Update, Error> {
    watcher.wait(PATIENCE).expect("no update came")
}

fn changes(update: &Update) -> Vec<(&str, bool)> {
    let changed = update.changed.iter();
    changed
        .map(|it| (&*it.name, it.interface_changed))
        .collect()
}

const WITH_UNIFORM: &str = "@group(0) @binding(1) var<uniform> gain: f32;";

#[test]
fn edits_come_as_updates_and_errors_keep_the_last_good_files() {
    let project = three_shaders();
    let watcher = builder(&project).watch().unwrap();
    assert_eq!(
        changes(&next(&watcher).unwrap()),
        [("a", false), ("b", false), ("c", false)]
    );

    save(&project, "shaders/lib/scale.wgsl", &scale("20.0"));
    let update = next(&watcher).unwrap();
    assert_eq!(changes(&update), [("a", false), ("b", false)]);
    assert_computes(&tools::bytes(&update.changed[1].words), 40.0);

    let good = outputs_in(&project.out_dir());
    save(&project, "shaders/lib/scale.wgsl", &scale("oops"));
    assert!(
        next(&watcher)
            .unwrap_err()
            .to_string()
            .contains("scale.wgsl:1")
    );
    assert!(outputs_in(&project.out_dir()) == good);
    save(&project, "shaders/lib/scale.wgsl", &scale("20.0"));
    assert_eq!(changes(&next(&watcher).unwrap()), []);

    // The application still has the first interface, until the shader goes back to it.
    for (declarations, value, differs) in [
        (WITH_UNIFORM, "gain", true),
        (WITH_UNIFORM, "-gain", true),
        ("", "9.0", false),
    ] {
        save(&project, "shaders/c.wgsl", &wgsl(declarations, value));
        assert_eq!(changes(&next(&watcher).unwrap()), [("c", differs)]);
    }

    save(&project, "shaders/lib/new.wgsl", &wgsl("", "1.0"));
    assert_eq!(changes(&next(&watcher).unwrap()), [("lib_new", true)]);
    project.remove("shaders/a.wgsl");
    assert_eq!(next(&watcher).unwrap().removed, ["a"]);
    assert!(watcher.poll().is_none());
}

#[test]
fn outputs_that_are_removed_or_overwritten_are_written_again() {
    let project = three_shaders();
    let watcher = builder(&project).watch().unwrap();
    next(&watcher).unwrap();
    let (out, good) = (project.out_dir(), outputs_in(&project.out_dir()));
    let damages: [&dyn Fn() -> std::io::Result<()>; 4] = [
        &|| std::fs::remove_file(out.join("a.spv")),
        &|| std::fs::write(out.join("shaders.rs"), "// Emptied."),
        &|| std::fs::remove_file(out.join("report.json")),
        &|| std::fs::rename(&out, project.beside("moved")),
    ];
    let is_whole = || {
        let holds = |(name, bytes): (&String, &Vec<u8>)| {
            std::fs::read(out.join(name)).is_ok_and(|it| it == *bytes)
        };
        good.iter().all(holds) && out.join("report.json").exists()
    };
    for damage in damages {
        damage().unwrap();
        let started = std::time::Instant::now();
        while !is_whole() {
            assert!(
                started.elapsed() < PATIENCE,
                "the outputs did not come back"
            );
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

#[test]
fn whatever_mends_a_failed_first_build_is_noticed() {
    let project = Project::new(&[("gpu/main.comp", &glsl("#include \"../k.h\"", "K"))]);
    let watcher = builder(&project).watch().unwrap();
    assert!(
        next(&watcher)
            .unwrap_err()
            .to_string()
            .contains("no folder `shaders`")
    );
    save(&project, MANIFEST, "root = 'gpu'");
    assert!(next(&watcher).unwrap_err().to_string().contains("k.h"));
    save(&project, "k.h", "const float K = 5.0;\n");
    assert_computes(
        &tools::bytes(&next(&watcher).unwrap().changed[0].words),
        5.0,
    );
}

struct KilledOnDrop(Child);

impl Drop for KilledOnDrop {
    fn drop(&mut self) {
        self.0.kill().unwrap();
        self.0.wait().unwrap();
    }
}

#[test]
fn the_command_says_when_the_app_must_be_recompiled() {
    let project = three_shaders();
    let mut command = project.command(&["watch", "--out-dir"]);
    command.arg(project.out_dir()).stderr(Stdio::piped());
    let mut child = KilledOnDrop(command.spawn().unwrap());
    let (sender, lines) = mpsc::channel();
    let stderr = BufReader::new(child.0.stderr.take().unwrap());
    std::thread::spawn(move || {
        stderr
            .lines()
            .try_for_each(|line| sender.send(line.unwrap()))
    });
    let until = |word: &str| {
        let mut said = String::new();
        while !said.contains(word) {
            said += &lines.recv_timeout(PATIENCE).expect(&said);
        }
        said
    };
    until("built 3 outputs");
    save(&project, "shaders/c.wgsl", &wgsl("", "4.0"));
    assert!(!until("compiled: 1, linked: 1").contains("interface"));
    save(&project, "shaders/c.wgsl", &wgsl("", "oops"));
    assert!(until("last good outputs stay").contains("c.wgsl:3"));
    assert_computes(&project.output("c"), 4.0);
    save(&project, "shaders/c.wgsl", &wgsl(WITH_UNIFORM, "gain"));
    assert!(until("built").contains("the interface of `c` changed: recompile the app"));
}

#[test]
fn an_edit_changes_the_interface_only_if_the_compiled_rust_no_longer_fits() {
    let shader = "struct Look { gain: f32, lift: f32 }
        @group(0) @binding(0) var<uniform> look: Look;
        @group(0) @binding(1) var<uniform> spare: f32;
        override glow = 1.0;
        struct Leaf { @location(0) at: vec4f }
        struct Between { @builtin(position) at: vec4f, @location(0) uv: vec2f }
        @vertex fn vs(leaf: Leaf) -> Between { var out: Between; out.at = leaf.at; return out; }
        @fragment fn fs(given: Between) -> @location(0) vec4f { return vec4(look.gain * glow + spare); }
        @compute @workgroup_size(8) fn cs() {}";
    let project = Project::new(&[(MANIFEST, "target = 'wgpu'"), ("shaders/a.wgsl", shader)]);
    let watcher = builder(&project).watch().unwrap();
    next(&watcher).unwrap();
    for (old, new, told) in [
        ("uv: vec2f", "uv: vec2f, @location(1) more: f32", ""),
        ("glow = 1.0", "glow = 2.0", ""),
        (" + spare", "", ""),
        ("gain", "strength", ""),
        (", lift: f32", "", ""),
        ("Leaf", "Frond", ""),
        (
            "@compute",
            "@compute @workgroup_size(1) fn extra() {} @compute",
            "",
        ),
        ("Leaf", "LeafInstance", "for each instance"),
        (
            "gain: f32, lift: f32",
            "lift: f32, gain: f32",
            "`lift` is f32 at byte 0, and was f32 at byte 4",
        ),
        ("lift: f32", "lift: f32, tint: f32", "the new member `tint`"),
        (
            "= leaf.at",
            "= leaf.at * spare",
            "the vertex stage `vs` now uses `spare`",
        ),
        (
            "<uniform> spare",
            "<storage> spare",
            "which is a storage-buffer",
        ),
        ("binding(1)", "binding(2)", "binding 2"),
        ("glow = 1.0", "glow: f32", "has no default"),
        (
            "size(8)",
            "size(16)",
            "workgroup size [16, 1, 1], and had [8, 1, 1]",
        ),
        ("fn cs", "fn other", "`cs` is gone"),
        ("-> @location(0)", "-> @location(1)", "to location 1"),
    ] {
        save(&project, "shaders/a.wgsl", &shader.replace(old, new));
        let change = next(&watcher).unwrap().changed.remove(0);
        let said = change.interface_change.unwrap_or_default();
        assert!(
            said.contains(told) && change.interface_changed != told.is_empty(),
            "{new}: {said}"
        );
    }
}

#[cfg(unix)]
#[test]
fn each_way_in_which_editors_save_is_noticed() {
    use std::fs;
    let project = three_shaders();
    let watcher = builder(&project).watch().unwrap();
    next(&watcher).unwrap();
    let (path, aside) = (
        project.path("shaders/c.wgsl"),
        project.path("shaders/c.wgsl~"),
    );
    type Save<'a> = &'a dyn Fn(&str) -> std::io::Result<()>;
    let ways: [Save; 5] = [
        &|text| fs::write(&path, text),
        &|text| {
            fs::rename(&path, &aside)
                .and_then(|()| fs::write(&path, text))
                .and_then(|()| fs::remove_file(&aside))
        },
        &|text| fs::remove_file(&path).and_then(|()| fs::write(&path, text)),
        // A tool that restores the file's time, with a text of the same length.
        &|text| {
            let time = path.metadata()?.modified()?;
            fs::write(&path, text).and_then(|()| {
                fs::File::options()
                    .write(true)
                    .open(&path)?
                    .set_modified(time)
            })
        },
        &|text| {
            fs::write(project.beside("linked"), text)?;
            std::os::unix::fs::symlink(project.beside("linked"), &aside)
                .and_then(|()| fs::rename(&aside, &path))
        },
    ];
    for (save, value) in ways.into_iter().zip([11_f32, 12.0, 13.0, 14.0, 15.0]) {
        save(&wgsl("", &format!("{value:?}"))).unwrap();
        // A slow machine may build while the file is missing or half written, which a later update mends.
        let is_saved = |update: Update| {
            update
                .changed
                .iter()
                .any(|it| it.words.contains(&value.to_bits()))
        };
        while !next(&watcher).is_ok_and(is_saved) {}
    }
}
