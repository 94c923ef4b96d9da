use super::*;

const FLAG: &str = "--remove-dead-code";

#[test]
fn only_what_is_reached_stays() {
    let b = scaling("export", 2)
        + "; uniform %light 0 1; export fn %g %f32; %l = read %light; OpReturnValue %l; end";
    link("", &[CALLER, &b])
        .has(3, "OpFunction ")
        .has(1, "%light = ");
    link(FLAG, &[CALLER, &b])
        .has(2, "OpFunction ")
        .has(0, "light|Scalar")
        .computes(&[6.0]);
}

#[test]
fn a_library_keeps_what_its_exports_reach() {
    let a = "fn %helper %void; end; fn %orphan %void; end; export fn %f %void; %c = OpFunctionCall %void %helper; end";
    link("--create-library --remove-dead-code", &[a])
        .has(2, "OpFunction ")
        .has(0, "orphan");
}

#[test]
fn capabilities_and_extensions_go_with_the_code_that_needed_them() {
    let needy = r#"OpCapability DemoteToHelperInvocationEXT; OpExtension "SPV_EXT_demote_to_helper_invocation"; OpCapability DerivativeControl
        %glsl = OpExtInstImport "GLSL.std.450"; export fn %g %void; %wide = OpFConvert %f64 %f_1; %root = OpExtInst %f64 %glsl Sqrt %wide
        %d = OpDPdxFine %f32 %f_1; OpDemoteToHelperInvocationEXT; end"#;
    link(FLAG, &[CALLER, &scaling("export", 2), needy])
        .has(1, "OpCapability")
        .has(0, "OpExtension|OpExtInstImport");
    let user = "import fn %g %void; fragment %main; %c = OpFunctionCall %void %g; end";
    link(FLAG, &[user, needy, &scaling("export", 2)])
        .has(4, "OpCapability")
        .has(1, "OpExtension");
}

#[test]
fn a_library_that_contributes_nothing_leaves_no_requirement() {
    let library = r#"version 1.5; OpCapability PhysicalStorageBufferAddresses; OpMemoryModel PhysicalStorageBuffer64 GLSL450
        OpCapability Geometry; OpCapability VariablePointers; OpCapability RayTracingKHR; OpExtension "SPV_KHR_ray_tracing"; export fn %g %void; end"#;
    link(FLAG, &["version 1.5; compute %main; end", library])
        .has(1, "OpCapability")
        .has(0, "OpExtension")
        .has(1, "OpMemoryModel Logical");
}

#[test]
fn unused_buffer_addresses_leave_no_requirement() {
    let library = format!(
        "version 1.5; OpCapability PhysicalStorageBufferAddresses; OpMemoryModel PhysicalStorageBuffer64 GLSL450; {}
        export fn %g %void %p:%u64; %q = OpConvertUToPtr %PhysicalStorageBuffer_f32 %p; OpStore %q %f_1 Aligned 4; end",
        scaling("export", 2)
    );
    link(FLAG, &[&format!("version 1.5; {CALLER}"), &library])
        .has(1, "OpCapability")
        .has(1, "OpMemoryModel Logical")
        .computes(&[6.0]);
}

#[test]
fn printing_is_not_dead() {
    let a = r#"OpExtension "SPV_KHR_non_semantic_info"; %printf = OpExtInstImport "NonSemantic.DebugPrintf"; %format = OpString "%f"
        compute %main; %x = OpExtInst %void %printf 1 %format %f_1; end"#;
    link(FLAG, &[a]).has(1, "OpExtInst ").has(1, "OpString");
}

#[test]
fn a_source_library_asks_only_for_what_its_reached_functions_need() {
    let library = "#version 460
        #extension GL_ARB_fragment_shader_interlock : require
        #extension GL_ARB_shader_stencil_export : require
        #extension GL_KHR_shader_subgroup_arithmetic : require
        layout(pixel_interlock_ordered) in;
        float wide(float x) { return float(double(x) * 3) + subgroupAdd(x) + gl_Layer + gl_ViewportIndex + gl_SampleID; }
        void stencil() { gl_FragStencilRefARB = 1; }
        float plain(float x) { return x * 2; }";
    let shader = "#version 450\nlayout(binding = 0) buffer B { float y; };\nfloat plain(float x);\nvoid main() { y = plain(2); }";
    build(&[("main.comp", shader), ("lib.glsl", library)])
        .1
        .has(1, "OpCapability")
        .has(0, "OpExtension")
        .computes(&[4.0]);
}
