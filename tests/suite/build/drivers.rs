//! Make, Ninja, jobservers and terminals.

use std::process::Command;

use spirv_link_tests::project::{Project, cli};
use spirv_link_tests::samples::glsl;
use spirv_link_tests::tools;

use super::{MANIFEST, assert_computes};

/// Runs `program`, which must start our command just when one of its inputs has changed.
fn drive(program: &str, file: &str, rules: &str) {
    let project = Project::new(&[
        (
            file,
            &rules.replace("spirv-link-build", cli().to_str().unwrap()),
        ),
        (MANIFEST, "include-dirs = ['my $ #1']"),
        ("shaders/main.comp", &glsl("#include \"k.h\"", "K")),
        ("shaders/my $ #1/k.h", "const float K = 1.0;\n"),
    ]);
    let ran = || {
        let ran = tools::run(Command::new(program).current_dir(project.dir())).ok();
        // Times on disk move in steps of some milliseconds.
        std::thread::sleep(std::time::Duration::from_millis(30));
        (ran.text() + &ran.stderr).contains("built ")
    };
    let assert_runs_once = |value| {
        assert_eq!([ran(), ran()], [true, false]);
        assert_computes(&project.read("out/main.spv"), value);
    };
    assert_runs_once(1.0);
    project.edit("shaders/my $ #1/k.h", "1.0", "2.0");
    assert_runs_once(2.0);
    project.write("shaders/k.h", "const float K = 3.0;\n");
    assert_runs_once(3.0);
    project.remove("shaders/k.h");
    assert_runs_once(2.0);
    for _same_report in 0..2 {
        project.edit(MANIFEST, "include", "include");
        assert_runs_once(2.0);
    }
}

/// The manual's example in that language.
fn rules_in_manual(language: &str) -> &'static str {
    let mut blocks = include_str!("../../../docs/recipes.md").split("```");
    blocks.find_map(|it| it.strip_prefix(language)).unwrap()
}

#[test]
fn make_follows_the_depfile() {
    drive("make", "Makefile", rules_in_manual("make\n"));
}

#[test]
fn ninja_follows_the_depfile() {
    drive("ninja", "build.ninja", rules_in_manual("ninja\n"));
}

/// Adds six shaders whose compiler waits for `peers` of its kind, and notes how many it then sees.
pub(super) fn add_counting_compiler(project: &Project, peers: usize) {
    let table = "[compiler.x]\nextensions = ['x']\ncommand = ['./count', '{input}', '{output}']";
    project.write(MANIFEST, table);
    let body = format!(
        r#"mkdir -p running started && touch running/$$ started/$$
        for _ in $(seq 300); do [ $(ls started | wc -l) -ge {peers} ] && break; sleep 0.1; done
        sleep 0.2; ls running | wc -l >> counts; rm running/$$; cp module "$2""#
    );
    project.write_script("count", &body);
    project.write("module", tools::glslang(&glsl("", "1.0"), "comp", &[]));
    for name in ["main", "b", "c", "d", "e", "f"] {
        project.write(format!("shaders/{name}.x"), name);
    }
}

pub(super) fn most_at_once(project: &Project) -> usize {
    let counts = String::from_utf8(project.read("counts")).unwrap();
    counts
        .lines()
        .map(|line| line.trim().parse().unwrap())
        .max()
        .unwrap()
}

#[test]
fn threads_beyond_the_first_take_tokens_and_give_them_back() {
    for tokens in [0, 2] {
        let project = Project::new(&[]);
        add_counting_compiler(&project, tokens + 1);
        let server = jobserver::Client::new(tokens).unwrap();
        let mut command = project.build_command();
        server.configure(command.arg("-j6"));
        tools::run(&mut command).ok();
        assert_eq!(most_at_once(&project), tokens + 1);
        assert_eq!(server.available().unwrap(), tokens);
    }
}

#[cfg(target_os = "linux")]
#[test]
fn a_long_build_shows_progress_on_a_terminal_only() {
    let project = Project::new(&[]);
    add_counting_compiler(&project, 1);
    let mut terminal = Command::new("script");
    terminal.current_dir(project.dir()).env("TERM", "xterm");
    terminal
        .env_remove("SPIRV_LINK_LOG")
        .env_remove("SPIRV_LINK_CACHE_DIR");
    let line = format!("{:?} build -j1", cli());
    let shown = tools::run(terminal.args(["-qec", &line, "/dev/null"]))
        .ok()
        .text();
    assert!(
        shown.contains("Compiling 6/6 shaders/main.x\r\x1b[K"),
        "{shown:?}"
    );

    let piped = tools::run(project.build_command().arg("-j1")).ok().stderr;
    assert_eq!(
        piped,
        "built 6 outputs (compiled: 6, linked: 6, cached: 0)\n"
    );
}
