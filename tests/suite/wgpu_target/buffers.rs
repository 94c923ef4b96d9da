use spirv_link_tests::gpu::{Resource, Via};

use super::{compute, counting, expect, precompiled};

#[track_caller]
fn expect_with_block(code: &str, expected: &[f32]) {
    let run = compute(code).named("Block", Resource::Uniform(counting()));
    run.expect(Via::Wgpu, expected);
}

#[test]
fn a_std140_mat2_has_padded_columns() {
    expect_with_block(
        "layout(set = 0, binding = 2) uniform Block { mat2 m; mat3x2 many[2]; float last; };
        void main() { put(m * vec2(1, 10)); put(many[n(1)][n(2)]); put(m[1][0]); put(last); }",
        &[40.0, 51.0, 28.0, 29.0, 4.0, 32.0],
    );
}

#[test]
fn row_major_matrices_are_read_whole_by_column_and_by_element() {
    expect_with_block(
        "struct Inner { mat2x3 m; };
        layout(set = 0, binding = 2, row_major) uniform Block { mat4 m; Inner inner[2]; };
        void main() {
            put(m * vec4(1, 0, 0, 0)); put(m[n(2)].xy); put(m[n(3)][n(1)]);
            Inner copy = inner[n(1)];
            put(copy.m[1]);
        }",
        &[0.0, 4.0, 8.0, 12.0, 2.0, 6.0, 7.0, 29.0, 33.0, 37.0],
    );
}

#[test]
fn row_major_matrices_are_written() {
    let code = "#version 460
        layout(binding = 0, row_major) buffer Block { mat2 whole; mat2 parts[]; };
        void main() {
            whole = mat2(1, 2, 3, 4);
            parts[0][1] = vec2(5, 6);
            parts[0][0][1] = parts.length();
        }";
    let run = super::built(&super::project(&[("main.comp", code)]));
    run.expect(Via::Wgpu, &[1.0, 3.0, 2.0, 4.0, 0.0, 5.0, 63.0, 6.0]);
}

#[test]
fn row_major_push_constants() {
    let run = compute(
        "layout(push_constant, row_major) uniform Block { mat2x3 m; };
        void main() { put(m[0]); put(m[n(1)]); put(m[n(1)][n(2)]); put(m * vec2(1)); }",
    );
    let expected = [0.0, 2.0, 4.0, 1.0, 3.0, 5.0, 5.0, 1.0, 5.0, 9.0];
    (run.push_constants(&counting()[..6])).expect(Via::Wgpu, &expected);
}

#[test]
fn arrays_in_push_constants() {
    let run = compute(
        "struct Light { vec2 place; float levels[2]; };
        layout(push_constant) uniform Block { Light lights[3]; mat2 turns[2]; float one[1]; };
        void main() {
            put(lights[1].place); put(lights[n(2)].levels[n(1)]); put(turns[n(1)][n(1)]);
            Light all[3] = lights;
            put(all[n(1)].levels[0]); put(one[n(0)]);
        }",
    );
    let expected = [4.0, 5.0, 11.0, 18.0, 19.0, 6.0, 20.0];
    (run.push_constants(&counting()[..22])).expect(Via::Wgpu, &expected);
}

#[test]
fn std140_arrays_of_scalars_keep_their_stride() {
    expect_with_block(
        "layout(set = 0, binding = 2) uniform Block { float a[3]; vec2 b[2]; };
        void main() { float all[3] = a; put(a[n(2)]); put(b[n(1)]); put(all[1]); }",
        &[8.0, 16.0, 17.0, 4.0],
    );
}

#[test]
fn a_buffer_block_does_not_turn_its_uniform_twin_into_storage() {
    let code = "layout(set = 0, binding = 2) uniform Block { vec4 given; };
        layout(set = 0, binding = 3) buffer Twin { vec4 kept; };
        void main() { kept = given * 2.0; put(kept); put(n(9)); }";
    let run = precompiled(code, "vulkan1.0").named("Block", Resource::Uniform(counting()));
    run.expect(Via::Wgpu, &[0.0, 2.0, 4.0, 6.0, 9.0]);
}

#[test]
fn write_only_and_coherent_buffers_load() {
    expect(
        "layout(set = 0, binding = 2) writeonly buffer Sink { float sunk; };
        layout(set = 0, binding = 3) coherent buffer Counter { uint count; };
        void main() { sunk = 1.0; atomicAdd(count, n(5)); put(atomicAdd(count, 1u)); }",
        &[5.0],
    );
}

#[test]
fn a_struct_with_an_atomic_member_is_copied() {
    expect(
        "struct Cell { float weight; uint hits[2]; };
        layout(set = 0, binding = 2) buffer Cells { Cell cells[]; };
        shared Cell own;
        void main() {
            own = Cell(0.5, uint[](1, 2));
            atomicAdd(own.hits[n(1)], 10u);
            cells[1] = own;
            atomicAdd(cells[n(1)].hits[0], 20u);
            Cell copy = cells[1];
            put(vec3(copy.weight, copy.hits[0], copy.hits[1]));
        }",
        &[0.5, 21.0, 12.0],
    );
}
