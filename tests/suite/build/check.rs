//! The command `check`, and the formats of messages.

use spirv_link_tests::project::Project;

use super::MANIFEST;

const MAIN: &str = "import package::lib::used;\n@compute @workgroup_size(1) fn main() { used(); }";

fn files_in(project: &Project) -> usize {
    project.dir().read_dir().unwrap().count()
}

#[test]
fn it_finds_the_faults_that_no_shader_reaches_and_writes_nothing() {
    for manifest in ["", "link.main.inputs = ['main.wesl']"] {
        let project = Project::new(&[
            (MANIFEST, manifest),
            ("shaders/main.wesl", MAIN),
            (
                "shaders/lib.wesl",
                "fn used() {}\nfn unused() -> f32 { return missing; }",
            ),
            ("shaders/alone.wesl", "fn alone() -> f32 { return true; }"),
            (
                "shaders/spare.slang",
                "public float spare() { return absent; }",
            ),
            (
                "shaders/header.glsl",
                "float part() { return THE_INCLUDERS_OWN; }",
            ),
        ]);
        project.build().ok();
        project.write(
            "shaders/alone_too.glsl",
            "#version 450\nfloat far() { return nowhere; }",
        );
        let before = files_in(&project);
        let said = project
            .run(&["check"])
            .fails(&[
                "lib.wesl:2",
                "alone.wesl:1",
                "alone_too.glsl:2",
                "spare.slang:1",
            ])
            .stderr;
        assert!(!said.contains("header.glsl"), "{said}");
        ["alone.wesl", "alone_too.glsl", "spare.slang"]
            .iter()
            .for_each(|it| project.remove(&format!("shaders/{it}")));
        project.edit("shaders/lib.wesl", "missing", "1.0");
        assert!(
            project
                .run(&["check"])
                .ok()
                .stderr
                .starts_with("checked 1 output")
        );
        assert_eq!(files_in(&project), before);
    }
}

#[test]
fn a_module_is_checked_with_the_defines_of_each_importer() {
    let library = "fn used() {}\nfn taps() -> i32 { return constants::TAPS; }\n@if(FOG) fn fog() -> f32 { return 1.0; }";
    let manifest =
        "[link.main]\ninputs = ['main.wesl']\ndefines.TAPS = 4\npermutations.FOG = [false, true]";
    let project = Project::new(&[
        (MANIFEST, manifest),
        ("shaders/main.wesl", MAIN),
        ("shaders/lib.wesl", library),
    ]);
    project.run(&["check"]).ok();
    project.edit("shaders/lib.wesl", "1.0", "oops");
    project.run(&["check"]).fails(&["lib.wesl:3"]);
}

#[test]
fn messages_have_rustcs_short_and_json_forms() {
    let library = "fn used() {}\nfn é() -> f32 { return missing; }";
    let project = Project::new(&[
        ("game/shaders/main.wesl", MAIN),
        ("game/shaders/lib.wesl", library),
    ]);
    let check = |format| project.run(&["check", "--manifest", "game", "--message-format", format]);
    let short = check("short").fails(&[]).stderr;
    assert!(
        short.starts_with("game/shaders/lib.wesl:2:24: error: ") && short.lines().count() == 1,
        "{short}"
    );
    let message: serde_json::Value =
        serde_json::from_slice(&check("json").fails(&[]).stdout).unwrap();
    let span = &message["spans"][0];
    assert_eq!(
        (
            &message["$message_type"],
            &message["level"],
            &span["file_name"]
        ),
        (
            &"diagnostic".into(),
            &"error".into(),
            &"game/shaders/lib.wesl".into()
        )
    );
    let number = |key: &str| span[key].as_u64().unwrap() as usize;
    assert_eq!(
        ["line_start", "column_start", "column_end"].map(number),
        [2, 24, 31]
    );
    assert_eq!(
        &library[number("byte_start")..number("byte_end")],
        "missing"
    );
    assert!(message["rendered"].as_str().unwrap().contains("^^^^^^^"));
    check("long").exits(2, &["human, short or json"]);
}
