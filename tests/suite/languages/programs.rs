//! Random programs mean the same as one file and as libraries. The binary `programs` tries more.

use spirv_link_tests::programs::{glsl, slang, wesl};

#[test]
fn a_program_computes_the_same_however_it_is_split() {
    // The later ones need the right file's initialiser, the right overload in a partial link, and
    // one variable of a header although glslang gives it, or its value, a stride in one file.
    for seed in (0..20).chain([69, 91, 283, 355, 1951, 100_468]) {
        glsl::check(seed).unwrap_or_else(|fault| panic!("{fault}"));
    }
}

#[test]
fn modules_keep_their_own_items_under_every_permutation() {
    // The later ones need a long formula for a size, and one name for a struct in all permutations.
    for seed in (0..16).chain([1004, 1016]) {
        wesl::check(seed).unwrap_or_else(|fault| panic!("{fault}"));
    }
}

#[test]
fn slang_modules_compute_what_plain_slangc_makes_of_one_file() {
    for seed in 0..9 {
        slang::check(seed).unwrap_or_else(|fault| panic!("{fault}"));
    }
}
