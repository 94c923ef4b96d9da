use std::collections::BTreeMap;

use spirv_link_tests::crowded::{Crowded, Kind, bindings};

use crate::link::{link, link_binaries, try_link};

/// Declares each `name set binding`, and reads them all in what `opening` starts.
fn reading(opening: &str, uniforms: &[&str]) -> String {
    let declarations = uniforms
        .iter()
        .map(|uniform| format!("uniform %{uniform};"));
    let reads = uniforms
        .iter()
        .map(|uniform| uniform.split(' ').next().unwrap())
        .map(|name| format!("%{name}x = read %{name};"));
    format!(
        "{} {opening}; {} end",
        String::from_iter(declarations),
        String::from_iter(reads)
    )
}

fn shader(uniforms: &[&str]) -> String {
    reading(
        "import fn %f %void; compute %main; %call = OpFunctionCall %void %f",
        uniforms,
    )
}

fn library(uniforms: &[&str]) -> String {
    reading("export fn %f %void", uniforms)
}

#[track_caller]
fn assert_numbers(policy: &str, inputs: &[&str], expected: &[(&str, u32)]) {
    let expected: BTreeMap<String, u32> = expected
        .iter()
        .map(|&(name, binding)| (name.to_owned(), binding))
        .collect();
    assert_eq!(
        bindings(&link(&format!("--on-collision {policy}"), inputs).bytes),
        expected
    );
}

#[test]
fn losers_wait_until_all_have_kept_their_slots() {
    let (a, b) = (
        shader(&["a 0 0", "b 0 2", "far 1 0"]),
        library(&["c 0 0", "d 0 1", "e 0 2", "g 1 0"]),
    );
    assert_numbers(
        "next-free",
        &[&a, &b],
        &[
            ("a", 0),
            ("d", 1),
            ("b", 2),
            ("c", 3),
            ("e", 4),
            ("far", 0),
            ("g", 1),
        ],
    );
    assert_numbers(
        "next-free",
        &[&b, &a],
        &[
            ("c", 0),
            ("d", 1),
            ("e", 2),
            ("a", 3),
            ("b", 4),
            ("g", 0),
            ("far", 1),
        ],
    );
}

#[test]
fn a_loser_takes_the_lowest_free_binding_even_below_its_own() {
    let last = u32::MAX;
    assert_numbers(
        "next-free",
        &[
            &shader(&[&format!("a 0 {last}")]),
            &library(&[&format!("b 0 {last}")]),
        ],
        &[("a", last), ("b", 0)],
    );
}

#[test]
fn shifting_keeps_the_order() {
    let (a, b) = (shader(&["a 0 0", "b 0 1", "c 0 5"]), library(&["d 0 0"]));
    assert_numbers(
        "shift",
        &[&a, &b],
        &[("a", 0), ("d", 1), ("b", 2), ("c", 5)],
    );
}

#[test]
fn without_a_policy_a_collision_is_a_warning() {
    let ran = try_link("", &[&shader(&["a 0 0"]), &library(&["b 0 0"])])
        .exits(0, &["warning", "`a` (a.spv)", "`b` (b.spv)", "binding 0"]);
    assert_eq!(Vec::from_iter(bindings(&ran.stdout).into_values()), [0, 0]);
}

#[test]
fn resources_that_never_meet_share_a_slot() {
    let unreached = reading("export fn %g %void", &["b 0 0"]);
    for (first, second) in [
        ("compute %main", "compute %other"),
        ("fragment %main", "fragment %other"),
        ("compute %main", "vertex %main"),
    ] {
        assert_numbers(
            "error",
            &[
                &reading(first, &["a 0 0"]),
                &reading(second, &["c 0 0"]),
                &unreached,
            ],
            &[("a", 0), ("b", 0), ("c", 0)],
        );
    }
}

#[test]
fn stages_of_one_pipeline_meet() {
    let (vertex, fragment) = (
        reading("vertex %main", &["a 0 0", "both 0 1"]),
        reading("fragment %main", &["b 0 0", "both 0 1"]),
    );
    assert_numbers(
        "next-free",
        &[&vertex, &fragment],
        &[("a", 0), ("both", 1), ("b", 2)],
    );
    assert_numbers(
        "shift",
        &[&vertex, &fragment],
        &[("a", 0), ("b", 1), ("both", 2)],
    );
    try_link("--on-collision error", &[&vertex, &fragment]).fails(&["`a` (a.spv)", "`b` (b.spv)"]);
}

#[test]
fn any_two_ray_tracing_entry_points_meet() {
    let miss = |name: &str| {
        let head = format!(
            r#"version 1.4; OpCapability RayTracingKHR; OpExtension "SPV_KHR_ray_tracing"; OpEntryPoint MissKHR %main "{name}" %{name}; fn %main %void"#
        );
        reading(&head, &[&format!("{name} 0 0")])
    };
    assert_numbers(
        "next-free",
        &[&miss("sky"), &miss("shadow")],
        &[("sky", 0), ("shadow", 1)],
    );
}

#[test]
fn aliases_move_together() {
    let (a, b) = (shader(&["a 0 0"]), library(&["b 0 0", "c 0 0"]));
    assert_numbers("next-free", &[&a, &b], &[("a", 0), ("b", 1), ("c", 1)]);
    assert_numbers("error", &[&shader(&[]), &b], &[("b", 0), ("c", 0)]);
    assert_numbers("shift", &[&a, &b], &[("a", 0), ("b", 1), ("c", 2)]);
}

#[test]
fn files_that_were_linked_into_one_library_are_no_aliases() {
    let outer = reading(
        "import fn %g %void; export fn %f %void; %call = OpFunctionCall %void %g",
        &["b 0 0"],
    );
    let both = link(
        "--create-library",
        &[&outer, &reading("export fn %g %void", &["c 0 0"])],
    )
    .bytes;
    let linked = link_binaries(
        "--on-collision next-free",
        &[spirv_link_tests::shorthand::module(&shader(&[])), both],
    );
    assert_eq!(
        Vec::from_iter(bindings(&linked.ok().stdout).into_values()),
        [0, 1]
    );
}

#[test]
fn specialization_ids_follow_the_same_policies() {
    let using = |name: &str, id: u32, opening: &str| {
        format!(
            "%{name} = OpSpecConstant %f32 1; OpDecorate %{name} SpecId {id}; {opening}; %x = OpCopyObject %f32 %{name}; end"
        )
    };
    let a = using(
        "a",
        4,
        "import fn %f %void; compute %main; %call = OpFunctionCall %void %f",
    );
    let b = using("b", 4, "export fn %f %void");
    link("--on-collision next-free", &[&a, &b])
        .has(1, "%a SpecId 4")
        .has(1, "%b SpecId 0");
    link("--on-collision shift", &[&a, &b])
        .has(1, "%a SpecId 4")
        .has(1, "%b SpecId 5");
    try_link("--on-collision error", &[&a, &b]).fails(&[
        "`a` (a.spv)",
        "`b` (b.spv)",
        "specialization constant id 4",
    ]);
}

/// `corpus shift` compares the same modules with `spirv-opt` itself, which Debian's is too old for.
#[test]
fn shift_raises_each_above_its_predecessor_until_settled() {
    for seed in 0..60 {
        let crowded = Crowded::new(seed);
        let resources = &crowded.resources;
        let mut lists = crowded.entry_points.clone();
        for list in &mut lists {
            list.sort_by_key(|&at| {
                (
                    resources[at].set,
                    resources[at].binding,
                    matches!(resources[at].kind, Kind::Sampler | Kind::Samplers),
                    at,
                )
            });
        }
        let mut numbers: Vec<u32> = resources.iter().map(|resource| resource.binding).collect();
        let neighbours = || {
            lists
                .iter()
                .flat_map(|list| list.windows(2))
                .filter(|pair| resources[pair[0]].set == resources[pair[1]].set)
        };
        while let Some(pair) = neighbours().find(|pair| numbers[pair[1]] <= numbers[pair[0]]) {
            numbers[pair[1]] = numbers[pair[0]] + 1;
        }
        let expected: BTreeMap<String, u32> = numbers
            .into_iter()
            .enumerate()
            .map(|(at, number)| (format!("r{at}"), number))
            .collect();
        assert_eq!(
            bindings(
                &link_binaries("--on-collision shift", &[crowded.module()])
                    .ok()
                    .stdout
            ),
            expected,
            "seed {seed}"
        );
    }
}
