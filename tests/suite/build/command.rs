//! Help, versions and exit statuses.

use spirv_link_tests::project::Project;
use spirv_link_tests::tools;

use super::three_shaders;

#[test]
fn every_command_has_help_and_a_page_in_the_manual() {
    let project = Project::new(&[]);
    let overview = project.run(&["--help"]).ok().text();
    let manual = include_str!("../../../docs/command-line.md");
    for command in ["link", "build", "watch", "inspect", "as", "dis"] {
        assert!(overview.contains(&format!("\n  {command} ")), "{overview}");
        let help = project.run(&[command, "--help"]).ok().text();
        assert!(
            help.contains(&format!("spirv-link-build {command}")),
            "{help}"
        );
        assert!(
            manual.contains(&format!(" `{command}`")),
            "the manual lacks {command}"
        );
    }
    assert!(
        project
            .run(&["--version"])
            .ok()
            .text()
            .starts_with("spirv-link-build 0.")
    );
}

#[test]
fn bad_usage_exits_with_2() {
    let project = three_shaders();
    for (args, word) in [
        (&[][..], "no command"),
        (&["biuld"], "mean `build`"),
        (&["build", "--outdir", "x"], "mean `--out-dir`"),
        (&["build", "--out-dir"], "needs a value"),
        (&["build", "--quiet=yes"], "takes no value"),
        (&["build", "-j0"], "a number from 1"),
        (&["build", "--cache-size", "big"], "no cache size"),
        (&["build", "shaders"], "--manifest"),
    ] {
        project.run(args).exits(2, &[word, "--help"]);
    }
    assert!(!project.path("target").exists());
}

#[test]
fn paths_are_taken_from_the_current_folder_and_the_root_from_the_manifest() {
    let project = three_shaders();
    project.write("config/other.toml", "root = '../shaders'");
    let ran = project
        .run(&["build", "--manifest=config/other.toml", "-q"])
        .ok();
    assert_eq!(ran.stderr, "");
    let report = String::from_utf8(project.read("target/shaders/report.json")).unwrap();
    assert!(report.contains(r#""source": "c.wgsl""#), "{report}");
}

#[cfg(target_os = "linux")]
#[test]
fn a_path_need_not_be_unicode() {
    use std::ffi::OsStr;
    use std::os::unix::ffi::OsStrExt;

    let project = three_shaders();
    let args = [b"build", &b"--out-dir=caf\xe9"[..]].map(OsStr::from_bytes);
    spirv_link_tests::tools::run(&mut project.command(&args)).ok();
    assert!(project.path(OsStr::from_bytes(b"caf\xe9/a.spv")).exists());
}

#[test]
fn a_trace_has_the_module_after_each_phase_even_if_nothing_changed() {
    let project = super::three_shaders();
    project.build().ok();
    let trace = project.beside("trace");
    tools::run(project.build_command().env("SPIRV_LINK_TRACE", &trace)).ok();
    let times = String::from_utf8(project.read(trace.join("a/times.txt"))).unwrap();
    let dumps = Vec::from_iter(times.lines().zip(1..).map(|(line, number)| {
        let phase = line.split(' ').next().unwrap();
        project.read(trace.join(format!("a/{number:02}-{phase}.spv")))
    }));
    assert!(tools::disassemble(&dumps[0]).contains("Import"));
    assert_eq!(dumps.last(), Some(&project.output("a")));
}
