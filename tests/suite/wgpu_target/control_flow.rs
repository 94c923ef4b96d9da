use spirv_link_tests::gpu::Via;
use spirv_link_tests::tools;

use super::{built, expect, pipeline, project, source};

#[test]
fn cases_fall_through_in_the_order_of_the_source() {
    expect(
        "int pick(int key) {
            int sum = 0;
            switch (key) {
                case 0: sum += 1;
                case 1: case 6: sum += 2; break;
                case 2: sum += 4;
                case 3: sum += 8;
                case 4: default: sum += 16; break;
                case 5: sum += 32; break;
            }
            return sum;
        }
        void main() { for (int key = 0; key < n(8); key++) put(pick(key)); }",
        &[3.0, 2.0, 28.0, 24.0, 16.0, 32.0, 2.0, 16.0],
    );
}

#[test]
fn a_default_falls_through_into_a_case() {
    expect(
        "int pick(int key) {
            int sum = 0;
            switch (key) {
                case 0: sum += 1;
                default: sum += 2; if (key == 4) break;
                case 1: sum += 4;
                case 2: sum += 8; break;
                case 3: sum += 16;
            }
            return sum;
        }
        void main() { for (int key = 0; key < n(6); key++) put(pick(key)); }",
        &[15.0, 12.0, 8.0, 16.0, 2.0, 14.0],
    );
}

#[test]
fn empty_cases_and_cases_that_return_on_every_path() {
    expect(
        "int falls(int key) {
            int sum = 0;
            switch (key) { case 0: {} case 1: sum += 1; case 2: sum += 2; case 3: sum += 4; }
            return sum;
        }
        int returns(int key) {
            switch (key) {
                case 0: case 1: case 2: if (key > 0) { return 1; } else { return 2; }
                case 3: case 4: if (key > 3) { return 3; } else { return 4; }
                case 5: return 5;
            }
            return 0;
        }
        void main() { for (int key = 0; key < n(6); key++) put(10 * falls(key) + returns(key)); }",
        &[72.0, 71.0, 61.0, 44.0, 3.0, 5.0],
    );
}

#[test]
fn demoting_and_terminating_discard() {
    for statement in ["demote", "terminateInvocation"] {
        let project = pipeline(
            "",
            "",
            &format!(
                "#extension GL_EXT_demote_to_helper_invocation : require
                #extension GL_EXT_terminate_invocation : require
                layout(binding = 0) uniform Cut {{ float cut; }};
                PIXEL
                void main() {{ pixel = vec4(1); if (cut > 0.5) {{ {statement}; }} pixel.y = 2; }}"
            ),
        );
        let run = built(&project);
        run.expect(Via::Wgpu, &[1.0, 2.0]);
        run.uniform("Cut", 1.0).expect(Via::Wgpu, &[0.0, 0.0]);
    }
}

#[test]
fn debug_information_that_naga_cannot_read_is_left_out() {
    // Enough source text to need `OpSourceContinued`.
    let long = "// padding\n".repeat(25_000);
    for (flag, padding) in [("-g", &*long), ("-gVS", "")] {
        let code = source(&format!("{padding}void main() {{ put(n(7)); }}"));
        let project = project(&[("main.spv", "")]);
        project.edit("spirv-link.toml", "root", "debug-info = true\nroot");
        project.write("main.spv", tools::glslang(&code, "comp", &[flag]));
        built(&project).expect(Via::Wgpu, &[7.0]);
        assert!(tools::disassemble(&project.output("main")).contains("OpName %main"));
    }
}

#[test]
fn decorations_for_tools_are_left_out() {
    let hlsl = "RWStructuredBuffer<float> results;
        [numthreads(1, 1, 1)] void main(uint index : SV_GroupIndex) { results[index] = 3; }";
    let project = project(&[("main.spv", "")]);
    let flags = ["-D", "-e", "main", "-fhlsl_functionality1"];
    project.write("main.spv", tools::glslang(hlsl, "comp", &flags));
    built(&project).expect(Via::Wgpu, &[3.0]);
}
