//! Random programs mean the same as one file and as libraries. The binary `programs` tries more.

use spirv_link_tests::programs::check;

#[test]
fn a_program_computes_the_same_however_it_is_split() {
    // The later ones need the right file's initialiser, the right overload in a partial link, and
    // one variable of a header although glslang gives it, or its value, a stride in one file.
    for seed in (0..20).chain([69, 91, 283, 355, 1951, 100_468]) {
        check(seed).unwrap_or_else(|fault| panic!("{fault}"));
    }
}
