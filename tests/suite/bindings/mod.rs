//! Which number each resource and specialization constant gets.

mod moves;
mod pins;
mod policies;
mod stage_interfaces;

use spirv_link_tests::project::Project;

/// Asserts the name, set and binding of every resource of the built output `name`.
#[track_caller]
fn assert_slots(project: &Project, name: &str, expected: &[(&str, u64, u64)]) {
    let report = project.report();
    let bindings = report["outputs"][name]["bindings"]
        .as_array()
        .unwrap()
        .iter();
    let mut found: Vec<_> = bindings
        .map(|one| {
            (
                one["name"].as_str().unwrap(),
                one["set"].as_u64().unwrap(),
                one["binding"].as_u64().unwrap(),
            )
        })
        .collect();
    found.sort_by_key(|&(name, set, binding)| (set, binding, name));
    assert_eq!(found, expected);
}
