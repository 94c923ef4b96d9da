use super::*;

#[test]
fn a_call_reaches_its_export_in_either_order() {
    let library = scaling("export", 5);
    for inputs in [[CALLER, &library], [&library, CALLER]] {
        link("", &inputs)
            .has(2, "OpFunction ")
            .has(0, "Linkage")
            .computes(&[15.0]);
    }
}

#[test]
fn an_imported_variable_is_the_exported_one() {
    let a = "var %total Private %f32; import %total; import fn %bump %void
        compute %main; %c = OpFunctionCall %void %bump; %y = OpLoad %f32 %total; put 0 %y; end";
    let b = "var %total Private %f32 %f_4; export %total
        export fn %bump %void; %old = OpLoad %f32 %total; %new = OpFAdd %f32 %old %f_1; OpStore %total %new; end";
    link("", &[a, b])
        .has(1, "OpVariable .* Private")
        .computes(&[5.0]);
}

#[test]
fn a_global_follows_the_export_that_initialises_it() {
    let head = "OpCapability Kernel; OpCapability Addresses; OpMemoryModel Physical32 OpenCL";
    let a = format!(
        "{head}; var %far CrossWorkgroup %u32; import %far; var %near CrossWorkgroup %CrossWorkgroup_u32 %far; export %near"
    );
    let b = format!("{head}; var %far CrossWorkgroup %u32 %u_7; export %far");
    link("--create-library", &[&a, &b])
        .has(1, "%far = OpVariable .*\n(.*\n)*%near = OpVariable .* %far");
}

#[test]
fn an_unresolved_import_is_named_with_its_near_match() {
    let b = "export fn %square %f32 %x:%f32; OpReturnValue %x; end";
    let a = "import fn %sqaure %f32 %x:%f32; compute %main; %y = call %sqaure %f_1; end";
    try_link("", &[a, b]).fails(&[
        "unresolved import `sqaure(f32) -> f32`",
        "--> a.spv",
        "reached from `main`",
        "`square(f32) -> f32` is exported by b.spv",
    ]);
}

#[test]
fn an_import_that_nothing_reaches_matters_only_if_it_stays() {
    let a =
        "import fn %f %f32 %x:%f32; fn %unused %void; %y = call %f %f_1; end; compute %main; end";
    try_link("", &[a]).fails(&["unresolved import `f("]);
    link("--remove-dead-code", &[a]).has(1, "OpFunction ");
}

#[test]
fn two_exports_of_one_name_are_refused() {
    try_link("", &[CALLER, &scaling("export", 2), &scaling("export", 3)])
        .fails(&["`f`", "b.spv", "c.spv"]);
}

#[test]
fn mismatches_show_both_sides() {
    for (export, cause) in [
        (
            "export fn %f %u32 %x:%f32; OpReturnValue %u_1; end",
            "return types",
        ),
        (
            "export fn %f %f32 %x:%u32; OpReturnValue %f_1; end",
            "parameter 1",
        ),
        (
            "export fn %f %f32; OpReturnValue %f_1; end",
            "numbers of parameters",
        ),
        ("var %f Private %f32; export %f", "variable"),
    ] {
        try_link("", &[CALLER, export]).fails(&[
            cause,
            "`f(f32) -> f32` is imported by a.spv",
            "exported by b.spv",
        ]);
    }
}

#[test]
fn variables_must_agree_in_type_class_and_decorations() {
    let import = "uniform %v 0 1; import %v; compute %main; %x = read %v; end";
    try_link("", &[import, "var %v Uniform %f32; export %v"]).fails(&["types differ"]);
    try_link("", &[import, "var %v PushConstant %Scalar; export %v"]).fails(&["types differ"]);
    try_link("", &[import, "uniform %v 0 2; export %v"]).fails(&["Binding"]);
    link("", &[import, "uniform %v 0 1; export %v"]).has(1, "Binding 1");
}

#[test]
fn a_library_keeps_its_exports_and_links_again() {
    let outer = "import fn %g %f32 %p:%f32; export fn %f %f32 %x:%f32; %y = call %g %x; %z = OpFAdd %f32 %y %f_1; OpReturnValue %z; end";
    let inner = scaling("export", 2).replace("%f ", "%g ");
    let library = link("--create-library", &[outer, &inner]);
    library.has(2, " Export$").has(0, " Import$");
    Output::valid(
        link_binaries("", &[module(CALLER), library.bytes])
            .ok()
            .stdout,
    )
    .computes(&[7.0]);
}

#[test]
fn a_partial_link_declares_each_missing_import_once() {
    let other = "import fn %f %f32 %x:%f32; compute %other; %y = call %f %f_1; end";
    let partial = link("--allow-partial-linkage", &[CALLER, other]);
    partial.has(1, " Import$");
    let whole = link_binaries("", &[partial.bytes, module(&scaling("export", 2))]);
    Output::valid(whole.ok().stdout).computes(&[6.0]);
}

#[test]
fn a_partial_link_still_refuses_a_mismatch() {
    try_link(
        "--allow-partial-linkage",
        &[CALLER, "export fn %f %void; end"],
    )
    .fails(&["does not match"]);
}

#[test]
fn recursion_across_modules_shows_its_chain() {
    let calls = |own: &str, other: &str| {
        format!(
            "import fn %{other} %f32 %p:%f32; export fn %{own} %f32 %x:%f32; %y = call %{other} %x; OpReturnValue %y; end"
        )
    };
    let (b, c) = (calls("f", "g"), calls("g", "f"));
    try_link("", &[CALLER, &b, &c]).fails(&[
        "recursion",
        "`main` (a.spv) -> `f` (b.spv) -> `g` (c.spv) -> `f` (b.spv)",
    ]);
    try_link("--create-library", &[&b, &c]).fails(&["recursion"]);
}

#[test]
fn a_long_chain_of_calls_needs_no_deep_stack() {
    const DEPTH: u32 = 30_000;
    let link_of = |at: u32| {
        let last = if at == DEPTH {
            String::new()
        } else {
            format!("%c{at} = OpFunctionCall %void %f{}\n", at + 1)
        };
        format!(
            "%f{at} = OpFunction %void None %fn\n%l{at} = OpLabel\n{last}OpReturn\nOpFunctionEnd\n"
        )
    };
    let head = "OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint Vertex %f0 \"main\"\n%void = OpTypeVoid\n%fn = OpTypeFunction %void\n";
    let chain = tools::assemble(&(head.to_owned() + &String::from_iter((0..=DEPTH).map(link_of))));
    assert_eq!(
        link_binaries("--remove-dead-code", &[&chain])
            .ok()
            .stdout
            .len(),
        chain.len()
    );
}
