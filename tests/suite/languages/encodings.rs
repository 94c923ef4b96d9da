//! Source files as editors save them, under the names that people give them.

use spirv_link_tests::project::Project;

use super::{comp, computes, configured, lib, project, wgsl};

type Save = fn(&str) -> Vec<u8>;

const SAVES: [(&str, Save); 5] = [
    ("byte-order mark", |text| format!("\u{FEFF}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("CR", |text| text.replace('\n', "\r").into()),
    ("Latin-1", |text| text.chars().map(|c| c as u8).collect()),
    ("UTF-16", |text| {
        let units = [0xFEFF].into_iter().chain(text.encode_utf16());
        units.flat_map(u16::to_le_bytes).collect()
    }),
];

fn sources() -> [(&'static str, String); 3] {
    let main = comp("// größer\n#include \"a.h\"", "v[0] = twice(A);");
    let header = "/* é */\n#define A \\\n  4.0\nfloat twice(float x);";
    let library = "// déjà\nfn twice(x: f32) -> f32 {\n    return 2.0 * x;\n}";
    [
        ("main.comp", main),
        ("a.h", header.into()),
        ("lib.wgsl", library.into()),
    ]
}

fn saved(save: Save, change: fn(&str) -> String) -> Project {
    let sources = sources();
    let project = project(&sources.each_ref().map(|(name, _)| (*name, "")));
    for (name, text) in sources {
        project.write(name, save(&change(&text)));
    }
    project
}

#[test]
fn every_way_of_saving_gives_the_same_module() {
    let plain = saved(|text| text.into(), str::to_owned);
    computes(&plain, &[8.0]);
    for (way, save) in SAVES {
        let project = saved(save, str::to_owned);
        project.build().ok();
        assert!(project.output("main") == plain.output("main"), "{way}");
    }
}

#[test]
fn every_way_of_saving_gives_the_same_line_numbers() {
    for (_, save) in SAVES {
        let project = saved(save, |text| {
            text.replace("2.0", "oops").replace("x);", "x) oops;")
        });
        project.build().fails(&["a.h:4", "lib.wgsl:3:12"]);
    }
}

#[test]
fn paths_may_hold_spaces_and_any_letters() {
    let main = comp("#include \"größe eins.h\"\nfloat a();", "v[0] = ONE + a();");
    let files = [
        ("my shaders/-haupt teil.comp", &*main),
        ("en-têtes/größe eins.h", "#define ONE 1.0"),
        (
            "光/a: 'b'.glsl",
            &lib("float b(); float a() { return 2.0 + b(); }"),
        ),
        ("光/β.wgsl", "fn b() -> f32 { return 4.0; }"),
    ];
    let project = configured(
        "include-dirs = [\"en-têtes\"]\ndebug-info = true",
        "",
        &files,
    );
    computes(&project, &[7.0]);
    project.write("en-têtes/größe eins.h", "\nfloat x = oops;");
    project.build().fails(&["--> en-têtes/größe eins.h:2"]);
}

#[test]
fn wgsl_names_may_hold_any_letters() {
    let main = wgsl("fn größe(δ: f32) -> f32;", "v[0] = größe(2.0);");
    let library = "fn größe(δ: f32) -> f32 { return δ * δ; }";
    computes(
        &project(&[("main.wgsl", &main), ("lib.wgsl", library)]),
        &[4.0],
    );
}

#[test]
fn half_a_character_at_the_end_of_a_comment_never_swallows_the_next_line() {
    let write = |project: &Project, name: &str, source: &str| {
        let (before, after) = source.split_once("COMMENT").unwrap();
        // The last character of this Shift JIS word ends in the byte of a backslash.
        project.write(
            name,
            [before.as_bytes(), b"\x90\xAB\x94\x5C", after.as_bytes()].concat(),
        );
    };
    let source = comp("", "v[0] = 1.0;\n// COMMENT\nv[0] = 2.0;\n");
    let glsl = project(&[("main.comp", "")]);
    for line_end in ["\n", "\r\n"] {
        write(&glsl, "main.comp", &source.replace('\n', line_end));
        computes(&glsl, &[2.0]);
    }
    // In UTF-8 a backslash is one.
    glsl.write("main.comp", source.replace("COMMENT", "é\\"));
    computes(&glsl, &[1.0]);

    // slangc reads its files itself, imported ones too.
    let main = "import gain; RWStructuredBuffer<float> v; [shader(\"compute\")] [numthreads(1, 1, 1)] void main() { v[0] = gain(); }";
    let slang = project(&[("main.slang", main)]);
    write(
        &slang,
        "gain.slang",
        "float gain() {\n// COMMENT\nreturn 2.0;\nreturn 1.0; }",
    );
    slang.build().fails(&["gain.slang:2", "Shift JIS", "UTF-8"]);
}
