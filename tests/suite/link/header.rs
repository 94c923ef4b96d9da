use super::*;
use spirv_link_tests::binary;

#[test]
fn capabilities_extensions_and_sets_are_declared_once() {
    let shared = r#"OpCapability Int16; OpExtension "SPV_KHR_16bit_storage"; %glsl = OpExtInstImport "GLSL.std.450""#;
    let a = format!(
        "{shared}; import fn %f %f32 %x:%f32; compute %main; %y = call %f %f_81; %z = OpExtInst %f32 %glsl Sqrt %y; put 0 %z; end"
    );
    let b = format!(
        "{shared}; OpCapability Int8; export fn %f %f32 %x:%f32; %y = OpExtInst %f32 %glsl Sqrt %x; OpReturnValue %y; end"
    );
    link("", &[&a, &b])
        .has(1, "OpCapability Int16")
        .has(1, "OpCapability Int8")
        .has(1, "OpExtension")
        .has(1, "OpExtInstImport")
        .has(0, "Linkage")
        .computes(&[3.0]);
}

#[test]
fn ids_are_compact_and_the_bytes_repeat() {
    let output = link("", &[CALLER, &scaling("export", 2)]);
    output.has(tools::words(&output.bytes)[3] as usize - 1, "^%\\S+ = ");
    assert_eq!(
        output.bytes,
        link("", &[CALLER, &scaling("export", 2)]).bytes
    );
}

#[test]
fn either_byte_order_gives_the_same_output() {
    let (a, b) = (module(CALLER), module(&scaling("export", 2)));
    let swapped = tools::bytes(&Vec::from_iter(
        tools::words(&b).iter().map(|word| word.swap_bytes()),
    ));
    assert_eq!(
        link_binaries("", &[&a, &swapped]).ok().stdout,
        link_binaries("", &[&a, &b]).ok().stdout
    );
}

#[test]
fn each_version_is_kept() {
    for minor in 0..=6 {
        let [a, b] =
            [CALLER, &scaling("export", 2)].map(|text| format!("version 1.{minor}; {text}"));
        let output = link("", &[&a, &b]);
        assert_eq!(binary::minor_version(&output.bytes), minor);
        output.computes(&[6.0]);
    }
}

#[test]
fn an_input_above_the_target_is_refused() {
    let b = format!("version 1.5; {}", scaling("export", 2));
    try_link(
        "--use-highest-version --target-env vulkan1.1",
        &[CALLER, &b],
    )
    .fails(&["b.spv", "1.5", "vulkan1.1"]);
}

#[test]
fn only_code_that_does_not_synchronise_can_change_its_memory_model() {
    let b = format!(
        "version 1.5; OpCapability VulkanMemoryModel; OpMemoryModel Logical Vulkan; {}",
        scaling("export", 2)
    );
    link("--use-highest-version", &[CALLER, &b])
        .has(1, "Logical Vulkan")
        .computes(&[6.0]);
    let idle = b.replace("%f ", "%unused ");
    link(
        "--use-highest-version --remove-dead-code",
        &[CALLER, &scaling("export", 3), &idle],
    )
    .computes(&[9.0]);
    for (old, new) in [
        ("put 0", "OpMemoryBarrier %u_1 %u_72; put 0"),
        ("compute", "var %tile Workgroup %f32; compute"),
        ("compute", "OpDecorate %results Coherent; compute"),
    ] {
        try_link("--use-highest-version", &[&CALLER.replace(old, new), &b]).fails(&[
            "memory model",
            "a.spv",
            "b.spv",
            "GLSL450",
            "Vulkan",
        ]);
    }
}

#[test]
fn logical_addressing_gives_way_to_buffer_addresses() {
    let a = format!("version 1.5; {CALLER}");
    let b = format!(
        "version 1.5; OpCapability PhysicalStorageBufferAddresses; OpMemoryModel PhysicalStorageBuffer64 GLSL450; {}",
        scaling("export", 2)
    );
    for inputs in [[&*a, &b], [&b, &a]] {
        link("", &inputs).has(1, "OpMemoryModel PhysicalStorageBuffer64");
    }
}

#[test]
fn other_addressing_models_must_agree() {
    let kernel = |bits| {
        format!(
            "OpCapability Kernel; OpCapability Addresses; OpCapability Linkage; OpMemoryModel Physical{bits} OpenCL"
        )
    };
    try_link("", &[&kernel(32), &kernel(64)]).fails(&[
        "addressing",
        "Physical32",
        "Physical64",
        "b.spv",
    ]);
}

#[test]
fn one_name_serves_entry_points_of_different_stages() {
    link(
        "",
        &[
            "vertex %main; end",
            "fragment %main; end",
            "compute %main; end",
        ],
    )
    .has(3, "OpEntryPoint")
    .has(2, "OpExecutionMode");
    try_link("", &["vertex %main; end", "vertex %main; end"])
        .fails(&["`main`", "vertex", "a.spv", "b.spv"]);
}

#[test]
fn too_many_global_variables_are_reported() {
    let variables = "%f = OpTypeFloat 32\n%p = OpTypePointer Private %f\n".to_owned()
        + &String::from_iter((0..33_000).map(|at| format!("%v{at} = OpVariable %p Private\n")));
    let library = tools::assemble(&format!(
        "OpCapability Shader\nOpCapability Linkage\nOpMemoryModel Logical GLSL450\n{variables}"
    ));
    link_binaries("--create-library", &[&library, &library])
        .exits(0, &["warning", "66000 global variables", "65535"]);
}

#[test]
fn too_many_ids_are_reported() {
    const STRING: u32 = 3 << 16 | 7;
    let mut words = tools::words(&module("OpCapability Linkage"));
    words[3] = 2_200_001;
    words.extend((1..words[3]).flat_map(|id| [STRING, id, 0]));
    let library = tools::bytes(&words);
    link_binaries("--create-library", &[&library, &library]).exits(0, &["warning", "4400000 ids"]);
}
