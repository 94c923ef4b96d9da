//! Errors and warnings quote the line that they speak of, and never another.

use std::time::{Duration, Instant};

use spirv_link_build::{Builder, Module};
use spirv_link_tests::project::Project;

use super::{MANIFEST, comp, configured, lib, project, wgsl};

/// All that a failing build says.
#[track_caller]
fn errors(project: &Project) -> String {
    project.build().fails(&[]).stderr
}

#[test]
fn glsl_marks_the_token_in_the_header_that_holds_it() {
    let main = comp("#include \"inc/a.h\"", "");
    let header = "// oops\r\n\tfloat loops = 1.0 + oops;\r\n";
    let expected = "\
error: `oops`: undeclared identifier
 --> inc/a.h:2:22
  |
2 |     float loops = 1.0 + oops;
  |                         ^^^^
";
    let project = project(&[("main.comp", &main), ("inc/a.h", header)]);
    assert_eq!(errors(&project), expected);
    let units = [0xFEFF].into_iter().chain(header.encode_utf16());
    project.write("inc/a.h", Vec::from_iter(units.flat_map(u16::to_be_bytes)));
    assert_eq!(errors(&project), expected);
}

#[test]
fn a_token_from_a_macro_marks_the_whole_line() {
    let library = lib("#define A oops\n  float x = A;");
    let marked = "lib.glsl:3\n  |\n3 |   float x = A;\n  |   ^^^^^^^^^^^^\n";
    project(&[("lib.glsl", &library)]).build().fails(&[marked]);
}

#[test]
fn a_clash_in_wgsl_shows_both_sides_over_one_gutter() {
    let library = format!("const 光 = 1;{}/* 光 */ const 光 = 2;", "\n".repeat(10));
    let expected = "\
error: redefinition of `光`
  --> lib.wgsl:11:15
   |
11 | /* 光 */ const 光 = 2;
   |                ^^
  ::: lib.wgsl:1:7
   |
 1 | const 光 = 1;
   |       -- previous definition of `光`
";
    assert_eq!(errors(&project(&[("lib.wgsl", &library)])), expected);
}

#[test]
fn the_manifest_is_quoted_when_it_is_read_and_when_it_is_used() {
    let project = Project::new(&[(MANIFEST, "debug-info = \"yes\" # why not\n")]);
    let expected = "\
error: `debug-info` takes true, false or \"source\", not the string \"yes\"
 --> spirv-link.toml:1:14
  |
1 | debug-info = \"yes\" # why not
  |              ^^^^^
";
    assert_eq!(errors(&project), expected);
    project.write(MANIFEST, "root = '.'\n[link.a]\ninputs = ['gone.wgsl']");
    let marked = "3 | inputs = ['gone.wgsl']\n  |           ^^^^^^^^^^^";
    project.build().fails(&[marked]);
    let compiler =
        |name| format!("[compiler.{name}]\nextensions = ['x']\ncommand = ['c', '{{input}}']\n");
    project.write(MANIFEST, compiler("a") + &compiler("b"));
    project
        .build()
        .fails(&["5 | extensions", "2 | extensions", "--- first taken here"]);
}

#[test]
fn assembly_is_quoted_by_every_way_in() {
    let text = "%a = OpTypeBool\r  %a = OpTypeVoid";
    let expected = "\
error: `%a` is defined a second time
 --> a.spvasm:2:3
  |
2 |   %a = OpTypeVoid
  |   ^^
 ::: a.spvasm:1:1
  |
1 | %a = OpTypeBool
  | -- first defined here
";
    let error = Module::from_text("a.spvasm", text).unwrap_err();
    assert_eq!(format!("{error}\n"), expected);
    let project = project(&[("a.spvasm", text)]);
    assert_eq!(errors(&project), expected);
    for command in ["as", "link"] {
        assert_eq!(project.run(&[command, "a.spvasm"]).stderr, expected);
    }
}

#[test]
fn the_linkers_errors_are_quoted_in_what_the_builder_returns() {
    let project = project(&[("main.wgsl", &wgsl("fn gone();", "gone();"))]);
    let builder = Builder::new().manifest(project.dir());
    let error = builder.out_dir(project.out_dir()).run().unwrap_err();
    let marked = " --> main.wgsl:1:4\n  |\n1 | fn gone();\n  |    ^^^^";
    assert!(error.to_string().contains(marked), "{error}");
}

#[test]
fn a_cached_warning_is_quoted_from_the_file_as_it_is() {
    let line = "#extension GL_NO_such_thing : enable";
    let project = project(&[("main.comp", &comp(line, "v[0] = 1.0;"))]);
    for work in [(1, 1), (0, 0)] {
        project.build().exits(0, &[&format!("\n2 | {line}\n")]);
        assert_eq!(project.work(), work);
    }
    project.edit("main.comp", line, &format!("\n{line} // moved"));
    project
        .build()
        .exits(0, &[&format!("\n3 | {line} // moved\n")]);
}

#[test]
fn a_renumbered_file_is_not_quoted() {
    let main = comp("#line 1\nfloat x = oops;", "");
    let expected = "error: `oops`: undeclared identifier\n --> main.comp:1\n";
    assert_eq!(errors(&project(&[("main.comp", &main)])), expected);
}

#[test]
fn a_stored_library_does_not_quote_a_file_that_is_no_input() {
    let library = "fn gone();\nfn f() { gone(); }";
    let flags = "create-library = true\nallow-partial-linkage = true";
    let stored = configured("", flags, &[("lib.wgsl", library)]);
    stored.build().ok();
    let user = project(&[("main.wgsl", &wgsl("fn f();", "f();")), ("lib.spv", "")]);
    user.write("lib.spv", stored.output("main"));
    user.write("lib.wgsl", "// gone is another file's word");
    let said = user.build().fails(&["gone"]).stderr;
    assert!(!said.contains("another file"), "{said}");
}

#[cfg(unix)]
#[test]
fn a_file_that_changes_during_the_build_is_not_quoted() {
    let compiler = "[compiler.x]\nextensions = ['x']\ncommand = ['./c', '{input}']";
    let project = configured(compiler, "", &[("a.x", "before")]);
    let fail = "echo 'a.x:1:1: error: no'; exit 1";
    project.write_script("c", fail);
    project.build().fails(&["1 | before"]);
    project.write_script("c", &format!("sleep 0.1; echo after > a.x; {fail}"));
    let said = project.build().fails(&["--> a.x:1:1"]).stderr;
    assert!(!said.contains("after"), "{said}");
}

#[test]
fn a_long_line_is_cut_and_control_characters_are_not_passed_on() {
    let filler = "é".repeat(100_000);
    let library = format!("/* {filler} \x1b[2J\u{202E} */ const c = oops; /* {filler} */");
    let said = errors(&project(&[("lib.wgsl", &library)]));
    let lines = Vec::from_iter(said.lines());
    let [_, " --> lib.wgsl:1:100024", "  |", line, marks] = lines[..] else {
        panic!("{said}");
    };
    assert!(line.starts_with("1 | ...é") && line.ends_with("é...") && line.len() < 400);
    assert!(line.contains("\u{FFFD}[2J\u{FFFD} */"), "{line}");
    let before = line.split("oops").next().unwrap();
    assert_eq!(marks.find("^^^^"), Some(before.chars().count()));
}

#[test]
fn thousands_of_errors_are_all_quoted_in_good_time() {
    const COUNT: usize = 20_000;
    let manifest = String::from_iter((0..COUNT).map(|index| format!("key{index} = 1\n")));
    let started = Instant::now();
    let said = errors(&Project::new(&[(MANIFEST, &manifest)]));
    assert!(started.elapsed() < Duration::from_secs(30));
    assert_eq!(said.matches(" | key").count(), COUNT);
}
