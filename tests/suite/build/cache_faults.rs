//! Damage, a kill, a full disk and a read-only cache lose nothing and give no wrong module.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::time::Duration;

use spirv_link_tests::project::{Project, cli, outputs_in};
use spirv_link_tests::samples::{SCALE, glsl, scale, wgsl};
use spirv_link_tests::tools;

use super::cache::{age, entries, log_of, rebuild_with, with_cache};
use super::{MANIFEST, assert_computes, three_shaders};

type Damage<'a> = &'a dyn Fn(&mut Vec<u8>);

#[test]
fn damaged_entries_are_rebuilt() {
    let project = three_shaders();
    let cache = project.beside("cache");
    rebuild_with(&project, &cache);
    let expected = outputs_in(&project.out_dir());
    let an_entry = fs::read(&entries(&cache)[0]).unwrap();
    let damages: [Damage; 4] = [
        &|bytes| bytes.clear(),
        &|bytes| bytes.truncate(bytes.len() / 2),
        &|bytes| bytes[100] ^= 1,
        &|bytes| {
            *bytes = if *bytes == an_entry {
                vec![]
            } else {
                an_entry.clone()
            }
        },
    ];
    for damage in damages {
        for entry in entries(&cache) {
            let mut bytes = fs::read(&entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        let log = log_of(&mut with_cache(&project, &cache));
        assert!(log.contains("link c: its cache entry is damaged"), "{log}");
        assert_eq!(project.work(), (4, 3));
        assert!(outputs_in(&project.out_dir()) == expected);
        assert_eq!(
            rebuild_with(&Project::copy_of(&project.dir()), &cache),
            (0, 0)
        );
    }
}

#[test]
fn damaged_or_missing_outputs_are_restored_from_the_cache() {
    let project = three_shaders();
    project.build().ok();
    for name in ["a.spv", "shaders.rs", "report.json", ".spirv-link/outputs"] {
        let path = project.out_dir().join(name);
        let mut bytes = project.read(&path);
        let at = bytes.len() - 2;
        bytes[at] ^= 1;
        project.write(&path, bytes);
        assert_eq!(project.rebuild(), (0, 0));
        project.assert_as_if_clean();
        fs::remove_file(&path).unwrap();
        assert_eq!(project.rebuild(), (0, 0));
        assert!(path.exists());
    }
}

#[test]
fn a_build_killed_at_any_moment_leaves_whole_files() {
    let project = three_shaders();
    for index in 0..20 {
        project.write(
            format!("shaders/s{index}.wgsl"),
            wgsl(SCALE, &format!("scale({index}.0)")),
        );
    }
    let started = std::time::Instant::now();
    project.build().ok();
    let whole_build = started.elapsed().min(Duration::from_secs(2));
    for round in 0..12 {
        let old = outputs_in(&project.out_dir());
        project.write("shaders/lib/scale.wgsl", scale(&format!("{round}.5")));
        let mut child = project
            .build_command()
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        std::thread::sleep(whole_build * round / 16);
        child.kill().unwrap();
        child.wait().unwrap();
        let left = outputs_in(&project.out_dir());
        project.build().ok();
        let new = outputs_in(&project.out_dir());
        assert!(
            old.keys()
                .all(|name| left[name] == old[name] || left[name] == new[name])
        );
        assert_computes(&new["a.spv"], round as f32 + 0.5);
    }
    project.assert_as_if_clean();
}

#[test]
fn what_a_killed_build_was_writing_is_cleared_away_later() {
    let project = three_shaders();
    project.build().ok();
    let folders = ["", ".spirv-link/spirv-link-cache"].map(|it| project.out_dir().join(it));
    for folder in &folders {
        project.write(folder.join(".spirv-link-tmp-1-1"), "of a live build");
        project.write(folder.join(".spirv-link-tmp-1-2"), "of a dead one");
        age(&folder.join(".spirv-link-tmp-1-2"), 2);
    }
    project.edit("shaders/c.wgsl", "3.0", "4.0");
    project.build().ok();
    for folder in &folders {
        assert!(folder.join(".spirv-link-tmp-1-1").exists());
        assert!(!folder.join(".spirv-link-tmp-1-2").exists());
    }
}

#[test]
fn a_full_disk_leaves_all_earlier_outputs() {
    let project = three_shaders();
    project.build().ok();
    let before = (outputs_in(&project.out_dir()), project.report());
    project.edit("shaders/lib/scale.wgsl", "10.0", "20.0");
    // The modules fit under this limit on the size of a file, and the report does not.
    let mut shell = Command::new("bash");
    shell
        .current_dir(project.dir())
        .env_remove("SPIRV_LINK_CACHE_DIR");
    shell.args([
        "-c",
        r#"trap '' XFSZ; ulimit -f 1; exec "$0" build --out-dir "$1""#,
    ]);
    assert!(before.0["a.spv"].len() < 1024);
    tools::run(shell.arg(cli()).arg(project.out_dir())).fails(&["cannot write", "report.json"]);
    assert!(before == (outputs_in(&project.out_dir()), project.report()));
    assert_eq!(fs::read_dir(project.out_dir()).unwrap().count(), 6);

    project.build().ok();
    project.assert_as_if_clean();
}

#[test]
fn a_read_only_cache_gives_its_hits_and_new_results_are_kept_elsewhere() {
    let project = three_shaders();
    let (cache, program) = (project.beside("cache"), project.beside("program"));
    rebuild_with(&project, &cache);
    fs::remove_dir_all(project.out_dir()).unwrap();
    let mut shell = Command::new("sh");
    let script = r#"cp "$0" program && chmod -R a+rwX . && chmod -R a-w cache"#;
    tools::run(
        shell
            .current_dir(project.beside(""))
            .args(["-c", script])
            .arg(cli()),
    )
    .ok();
    let count = entries(&cache).len();

    let build = || {
        let mut command = Command::new(&program);
        command
            .current_dir(project.dir())
            .args(with_cache(&project, &cache).get_args());
        // Permissions do not bind the superuser.
        if cache.metadata().unwrap().uid() == 0 {
            command.uid(65534);
        }
        (log_of(&mut command), project.work())
    };
    assert_eq!(build().1, (0, 0));
    project.edit("shaders/lib/scale.wgsl", "10.0", "20.0");
    let (log, work) = build();
    assert!(log.contains("cannot write to"), "{log}");
    assert_eq!(work, (1, 2));
    project.edit("shaders/c.wgsl", "3.0", "4.0");
    assert_eq!(build().1, (1, 1));
    assert_eq!(entries(&cache).len(), count);
    project.assert_as_if_clean();
    tools::run(Command::new("chmod").args(["-R", "u+w"]).arg(&cache)).ok();
}

#[test]
fn a_cache_that_cannot_exist_fails_no_build() {
    let project = three_shaders();
    let file = project.path("shaders/a.wgsl");
    assert_eq!(rebuild_with(&project, &file), (4, 3));
    assert_eq!(rebuild_with(&project, &file), (0, 0));
}

#[test]
fn a_file_edited_while_it_is_compiled_poisons_no_entry() {
    let manifest =
        "[compiler.slow]\nextensions = ['x']\ncommand = ['./slow', '{input}', '{output}']";
    let project = Project::new(&[(MANIFEST, manifest), ("edit", &glsl("", "2.0"))]);
    let body = r#"if [ -f edit ]; then mv edit shaders/main.x; fi
        exec glslangValidator -V -S comp "$1" -o "$2""#;
    project.write_script("slow", body);
    project.write("shaders/main.x", glsl("", "1.0"));
    project.build().ok();
    project.write("shaders/main.x", glsl("", "1.0"));
    project.build().ok();
    assert_computes(&project.output("main"), 1.0);
}
