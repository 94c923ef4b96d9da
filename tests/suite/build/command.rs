//! Help, versions and exit statuses.

use spirv_link_tests::project::{Project, checkout};
use spirv_link_tests::tools;

use super::three_shaders;

const COMMANDS: [&str; 6] = ["link", "build", "watch", "inspect", "as", "dis"];

#[test]
fn every_command_has_help_and_a_page_in_the_manual() {
    let project = Project::new(&[]);
    let overview = project.run(&["--help"]).ok().text();
    let manual = include_str!("../../../docs/command-line.md");
    for command in COMMANDS {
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
fn each_flag_that_the_manual_gives_a_command_is_in_its_help() {
    let (project, mut checked) = (Project::new(&[]), 0);
    for page in std::fs::read_dir(checkout().join("docs")).unwrap() {
        let text =
            String::from_utf8_lossy(&std::fs::read(page.unwrap().path()).unwrap()).into_owned();
        for call in text.split("spirv-link-build ").skip(1) {
            let mut words = call.split(['`', '\n']).next().unwrap().split(' ');
            let command = words.next().filter(|it| COMMANDS.contains(it));
            for (command, flag) in words
                .filter(|it| it.starts_with("--"))
                .filter_map(|flag| Some((command?, flag)))
            {
                assert!(
                    project.run(&[command, "--help"]).ok().text().contains(flag),
                    "{command} {flag}"
                );
                checked += 1;
            }
        }
    }
    assert!(checked > 0);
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

#[test]
fn a_trace_takes_hundreds_of_inputs_that_each_import_an_instruction_set() {
    let library = "OpCapability Shader\nOpCapability Linkage\n%set = OpExtInstImport \"GLSL.std.450\"\nOpMemoryModel Logical GLSL450";
    let project = Project::new(&[("lib.spvasm", library)]);
    let mut link = project.command(&["link", "--create-library"]);
    tools::run(
        link.args(["lib.spvasm"; 300])
            .env("SPIRV_LINK_TRACE", "trace"),
    )
    .ok();
    let sets = |path: &str| {
        tools::disassemble(&project.read(path))
            .matches("OpExtInstImport")
            .count()
    };
    assert_eq!([sets("trace/link/01-read.spv"), sets("out.spv")], [300, 1]);
}
