use spirv_link_tests::gpu::{Resource, Via};

use super::{assembly, built, counting, expect, precompiled};

#[test]
fn signed_modulo_is_exact_and_takes_vectors() {
    expect(
        "void main() {
            put((n(1) * 16777217 + 100000000) % n(10));
            put(vec3(ivec3(n(7), n(8), n(9)) % n(4)));
        }",
        &[7.0, 3.0, 0.0, 1.0],
    );
}

#[test]
fn signed_modulo_has_the_sign_of_its_divisor() {
    let project = assembly(
        "%a = OpConstant %int 7  %b = OpConstant %int 3
         %na = OpConstant %int -7  %nb = OpConstant %int -3",
        "%m0 = OpSMod %int %na %b  %r0 = OpConvertSToF %float %m0
         %m1 = OpSMod %int %a %nb  %r1 = OpConvertSToF %float %m1
         %m2 = OpSMod %int %na %nb  %r2 = OpConvertSToF %float %m2
         %m3 = OpSMod %int %b %nb  %r3 = OpConvertSToF %float %m3",
        4,
    );
    built(&project).expect(Via::Wgpu, &[2.0, -2.0, -1.0, 0.0]);
}

#[test]
fn the_instruction_decides_the_sign_and_not_the_type() {
    let project = assembly(
        "%minus8 = OpConstant %uint 0xFFFFFFF8  %signed = OpConstant %int -8
         %shift = OpConstant %uint 28",
        "%r0 = OpConvertSToF %float %minus8
         %a = OpShiftRightArithmetic %uint %minus8 %at1  %r1 = OpConvertSToF %float %a
         %b = OpShiftRightLogical %int %signed %shift  %r2 = OpConvertSToF %float %b
         %c = OpSDiv %uint %minus8 %at4  %r3 = OpConvertSToF %float %c
         %d = OpExtInst %uint %glsl SMin %minus8 %at1  %r4 = OpConvertSToF %float %d
         %e = OpExtInst %int %glsl UMin %signed %at2  %r5 = OpConvertSToF %float %e
         %f = OpExtInst %uint %glsl SAbs %minus8  %r6 = OpConvertUToF %float %f",
        7,
    );
    built(&project).expect(Via::Wgpu, &[-8.0, -4.0, 15.0, -2.0, -8.0, 2.0, 8.0]);
}

#[test]
fn an_undefined_value_may_be_built_upon() {
    let project = assembly(
        "%vec2 = OpTypeVector %float 2  %seven = OpConstant %float 7",
        "%blank = OpUndef %vec2  %half = OpCompositeInsert %vec2 %seven %blank 1
         %r0 = OpCompositeExtract %float %half 1",
        1,
    );
    built(&project).expect(Via::Wgpu, &[7.0]);
}

#[test]
fn bit_counts_of_unsigned_values_are_signed() {
    expect(
        "void main() {
            uint bits = uint(n(44));
            int count = bitCount(bits), low = findLSB(bits), high = findMSB(bits);
            ivec2 none = findMSB(uvec2(n(0)));
            put(vec4(count, low, high, none.y));
        }",
        &[3.0, 2.0, 5.0, -1.0],
    );
}

#[test]
fn carries_and_borrows() {
    expect(
        "void main() {
            uvec2 over;
            put(vec2(uaddCarry(uvec2(n(-1), n(1)), uvec2(n(3)), over))); put(vec2(over));
            put(vec2(ivec2(usubBorrow(uvec2(n(1), n(3)), uvec2(n(3)), over)))); put(vec2(over));
        }",
        &[2.0, 4.0, 1.0, 0.0, -2.0, 0.0, 1.0, 0.0],
    );
}

#[test]
fn wide_products() {
    let (a, b) = (0xFEDC_BA98_u32, 0x89AB_CDEF_u32);
    let unsigned = u64::from(a) * u64::from(b);
    let signed = (i64::from(a as i32) * 1_234_567_891) as u64;
    let quarters = |all: u64| [0, 16, 32, 48].map(|shift| f32::from((all >> shift) as u16));
    expect(
        "void quarters(uint high, uint low) {
            put(vec4(low & 0xFFFFu, low >> 16, high & 0xFFFFu, high >> 16));
        }
        void main() {
            uvec2 high, low;
            umulExtended(uvec2(0xFEDCBA98u * n(1)), uvec2(0x89ABCDEFu), high, low);
            quarters(high.y, low.y);
            int upper, lower;
            imulExtended(int(0xFEDCBA98u) * n(1), 1234567891, upper, lower);
            quarters(upper, lower);
        }",
        [quarters(unsigned), quarters(signed)].as_flattened(),
    );
}

#[test]
fn fractions_and_exponents() {
    expect(
        "void main() {
            vec2 whole;
            put(modf(vec2(n(11), n(-11)) / 4.0, whole)); put(whole);
            ivec3 exponent;
            put(frexp(vec3(n(12), n(-1) / 8.0, n(0)), exponent)); put(vec3(exponent));
        }",
        &[0.75, -0.75, 2.0, -2.0, 0.75, -0.5, 0.0, 4.0, -2.0, 0.0],
    );
}

#[test]
fn the_forms_of_frexp_and_modf_that_glslang_does_not_write() {
    let project = assembly(
        "%local = OpTypePointer Function %int  %pair = OpTypeStruct %float %float
         %number = OpConstant %float 6.5",
        "%exponent = OpVariable %local Function
         %r0 = OpExtInst %float %glsl Frexp %number %exponent
         %loaded = OpLoad %int %exponent  %r1 = OpConvertSToF %float %loaded
         %both = OpExtInst %pair %glsl ModfStruct %number
         %r2 = OpCompositeExtract %float %both 0  %r3 = OpCompositeExtract %float %both 1",
        4,
    );
    built(&project).expect(Via::Wgpu, &[0.8125, 3.0, 0.5, 6.0]);
}

#[test]
fn inverses_of_every_size() {
    expect(
        "void main() {
            mat2 a = mat2(n(1), 2, 3, 5);
            mat3 b = mat3(n(1), 2, 3, 0, 1, 4, 5, 6, 0);
            mat4 c = mat4(n(2), 0, 1, 0, 1, 3, 0, 2, 0, 1, 4, 1, 5, 0, 2, 1);
            put(inverse(a)[0]); put(inverse(b)[0]);
            put(inverse(c) * (c * vec4(1, 2, 3, 4)));
        }",
        &[-5.0, 2.0, -24.0, 18.0, 5.0, 1.0, 2.0, 3.0, 4.0],
    );
}

#[test]
fn outer_products() {
    expect(
        "void main() {
            mat2x3 m = outerProduct(vec3(n(1), 2, 3), vec2(n(10), 100));
            put(m[0]); put(m[1]);
        }",
        &[10.0, 20.0, 30.0, 100.0, 200.0, 300.0],
    );
}

#[test]
fn copies_and_choices_of_whole_structs() {
    let code = "struct Pair { float a; vec2 b[2]; };
        layout(set = 0, binding = 2, std140) uniform Pairs { Pair first, second; };
        void main() {
            Pair one = first, other = second;
            Pair chosen = n(1) == 0 ? one : other;
            put(chosen.a); put(chosen.b[1]);
        }";
    let run = precompiled(code, "vulkan1.2").named("Pairs", Resource::Uniform(counting()));
    run.expect(Via::Wgpu, &[12.0, 20.0, 21.0]);
}
