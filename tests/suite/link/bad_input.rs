use super::*;
use spirv_link_build::{Input, LinkOptions};
use spirv_link_tests::binary;

#[test]
fn files_that_are_no_modules_say_what_they_are() {
    let whole = module(CALLER);
    for (bytes, cause) in [
        (&b""[..], "empty"),
        (b"#version 450\nvoid main() {}\n", "text"),
        (
            b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 1\n",
            "Git LFS",
        ),
        (b"\x89PNG\r\n\x1a\n\0\0\0\0", "magic number"),
        (&whole[..12], "truncated"),
        (&whole[..whole.len() - 1], "truncated"),
        (&whole[..whole.len() - 4], "truncated"),
    ] {
        link_binaries("", &[bytes]).fails(&["a.spv", cause]);
    }
}

#[test]
fn every_truncation_is_refused() {
    let whole = module("compute %main; put 0 %f_1; end");
    for length in 0..whole.len() {
        let linked = Input::from_bytes("cut.spv", &whole[..length])
            .and_then(|input| spirv_link_build::link(&[input], &LinkOptions::default()));
        assert!(
            linked.unwrap_err().to_string().contains("cut.spv"),
            "{length}"
        );
    }
}

fn edited(text: &str, edit: impl FnOnce(&mut Vec<u32>)) -> Ran {
    let mut words = tools::words(&module(text));
    edit(&mut words);
    link_binaries("", &[tools::bytes(&words)])
}

#[test]
fn a_wrong_header_is_refused() {
    const SHADER: &str = "compute %main; end";
    edited(SHADER, |words| words[1] = 0x0001_0700).fails(&["a.spv", "1.7"]);
    edited(SHADER, |words| words[3] = 2).fails(&["a.spv", "out of bounds"]);
    edited(SHADER, |words| words[3] = u32::MAX).fails(&["a.spv", "id bound"]);
    edited(SHADER, |words| words[5] &= 0xFFFF).fails(&["a.spv", "word count of 0"]);
}

#[test]
fn a_large_legal_bound_in_a_small_file_links() {
    let ran = edited("compute %main; put 0 %f_1; end", |words| {
        words[3] = 4_000_000
    });
    Output::valid(ran.ok().stdout).computes(&[1.0]);
}

#[test]
fn wrong_ids_are_refused() {
    for (text, cause) in [
        ("compute %main; put 0 %nowhere; end", "never defined"),
        (
            "OpDecorate %nowhere Flat; compute %main; end",
            "never defined",
        ),
        (
            "fn %f %void; %x = OpFAdd %f32 %f_1 %f_1; end; compute %main; put 0 %x; end",
            "another function",
        ),
        (
            "%A = OpTypeStruct %B; %B = OpTypeStruct %A; compute %main; end",
            "cycle",
        ),
        ("%A = OpTypeArray %A %u_1; compute %main; end", "cycle"),
        (
            "OpTypeForwardPointer %p Private; %p = OpTypePointer Private %p; compute %main; end",
            "cycle",
        ),
        (
            "compute %main; %c = OpFunctionCall %void %f_1; end",
            "no function",
        ),
        (
            r#"%set = OpExtInstImport "NonSemantic.Mine"; compute %main; %x = OpExtInst %f32 %set 1; put 0 %x; end"#,
            "non-semantic",
        ),
        ("%v = OpTypeVector %f_1 2; compute %main; end", "no type"),
    ] {
        try_link("", &[text]).fails(&["a.spv", cause]);
    }
    let twice = "%x = OpUndef %f32; %y = OpUndef %f32; OpCapability Linkage";
    edited(twice, |words| *words.last_mut().unwrap() -= 2).fails(&["a.spv", "a second time"]);
}

#[test]
fn nesting_has_a_limit_above_that_of_spirv() {
    let nested = |depth: u32| {
        let levels = (1..=depth).map(|level| format!("%t{level} = OpTypeStruct %t{};", level - 1));
        format!(
            "%t0 = OpTypeStruct %f32; {} import fn %f %void %p:%t{depth}",
            String::from_iter(levels)
        )
    };
    let export = nested(254)
        .replace("%t", "%other")
        .replace("import", "export")
        + "; end";
    link("--create-library", &[&nested(254), &export]).has(255, "OpTypeStruct");
    try_link("", &[&nested(2000)]).fails(&["a.spv", "limit of 256"]);
}

#[test]
fn a_type_that_doubles_at_each_level_is_not_walked_in_full() {
    let doubling = |name: &str, leaf: &str, function: &str| {
        let levels = (1..=100).map(|level| {
            format!(
                "%{name}{level} = OpTypeStruct %{name}{0} %{name}{0};",
                level - 1
            )
        });
        format!(
            "%{name}0 = OpTypeStruct {leaf}; {} {function} %void %p:%{name}100",
            String::from_iter(levels)
        )
    };
    let import = doubling("A", "%f32", "import fn %f");
    try_link(
        "--create-library",
        &[&import, &(doubling("B", "%f32", "export fn %f") + "; end")],
    )
    .ok();
    try_link(
        "--create-library",
        &[&import, &(doubling("B", "%u32", "export fn %f") + "; end")],
    )
    .fails(&["parameter 1"]);
}

#[test]
fn damage_to_any_word_gives_an_error_or_a_module_that_reads_back() {
    let library = module(
        &(scaling("export", 2)
            + "; uniform %light 0 0; var %in Input %vec4; OpDecorate %in Location 0"),
    );
    let whole = tools::words(&module(CALLER));
    let mut options = LinkOptions::default();
    (
        options.remove_dead_code,
        options.use_highest_version,
        options.verify_ids,
    ) = (true, true, true);
    for at in 0..whole.len() {
        for word in [
            0,
            1,
            2,
            whole[at].wrapping_add(1),
            whole[at] ^ 0x1_0000,
            u32::MAX,
        ] {
            let mut words = whole.clone();
            words[at] = word;
            let inputs = [
                Input::from_words("a.spv", words),
                Input::from_bytes("b.spv", &library).unwrap(),
            ];
            match spirv_link_build::link(&inputs, &options) {
                Ok(linked) => assert!(binary::instructions(&linked.module.to_words()).count() > 0),
                Err(error) => assert!(
                    error.to_string().contains(".spv"),
                    "word {at} = {word}: {error}"
                ),
            }
        }
    }
}
