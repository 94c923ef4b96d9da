//! Runs each folder of `tests/cases`; its README has the format.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use regex_lite::RegexBuilder;
use serde::Deserialize;
use spirv_link_tests::gpu::{Run, Via};
use spirv_link_tests::project::{Project, checkout};
use spirv_link_tests::tools;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Case {
    check: Vec<Check>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Check {
    link: Option<Vec<String>>,
    output: Option<String>,
    error: Option<Vec<String>>,
    validate: Option<String>,
    #[serde(default)]
    count: BTreeMap<String, usize>,
    bindings: Option<BTreeMap<String, [u64; 2]>>,
    run: Option<Execution>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "kebab-case")]
struct Execution {
    via: Via,
    expect: Vec<f32>,
    #[serde(default)]
    uniforms: BTreeMap<String, f32>,
    #[serde(default)]
    push_constants: bool,
}

fn root() -> PathBuf {
    checkout().join("tests/cases")
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = fs::read_dir(folder).unwrap();
    entries.map(|entry| entry.unwrap().path())
}

fn folder_of(kind: &str, name: &str) -> PathBuf {
    root().join(kind).join(name.replace('_', "-"))
}

fn run_case(folder: &Path) {
    let text = fs::read_to_string(folder.join("case.toml")).unwrap();
    let case: Case = toml::from_str(&text).unwrap();
    assert!(!case.check.is_empty());
    for (index, check) in case.check.iter().enumerate() {
        println!("check {}", index + 1);
        run_check(&Project::copy_of(folder), check);
    }
}

fn run_check(project: &Project, check: &Check) {
    let output = check.output.as_deref().unwrap_or("main");
    let (ran, path) = match &check.link {
        Some(args) => {
            assemble_all(project);
            let mut command = project.command(&["link", "-o", "out.spv"]);
            (tools::run(command.args(args)), project.path("out.spv"))
        }
        None => {
            let path = project.out_dir().join(format!("{output}.spv"));
            (project.build(), path)
        }
    };
    if let Some(words) = &check.error {
        ran.fails(&words.iter().map(String::as_str).collect::<Vec<_>>());
        assert!(!path.exists(), "a failure left an output");
        return;
    }
    ran.ok();

    let module = project.read(path);
    tools::assert_valid(&module, check.validate.as_deref().unwrap_or("vulkan1.2"));
    let text = tools::disassemble(&module);
    for (pattern, &expected) in &check.count {
        let regex = RegexBuilder::new(pattern).multi_line(true).build().unwrap();
        let found = regex.find_iter(&text).count();
        assert_eq!(found, expected, "matches of {pattern:?} in:\n{text}");
    }
    if let Some(expected) = &check.bindings {
        let report = project.report();
        let listed = report["outputs"][output]["bindings"].as_array().unwrap();
        let slots = listed.iter().map(|binding| {
            let slot = ["set", "binding"].map(|key| binding[key].as_u64().unwrap());
            (binding["name"].as_str().unwrap().to_owned(), slot)
        });
        assert_eq!(&slots.collect::<BTreeMap<_, _>>(), expected);
    }
    if let Some(execution) = &check.run {
        let mut run = Run::built(project, output);
        for (name, &fill) in &execution.uniforms {
            run = run.uniform(name, fill);
        }
        if execution.push_constants {
            run = run.push_constants(&[1.0, 2.0, 3.0, 4.0]);
        }
        run.expect(execution.via, &execution.expect);
    }
}

fn assemble_all(project: &Project) {
    for path in children(&project.dir()).collect::<Vec<_>>() {
        if path.extension().is_some_and(|end| end == "spvasm") {
            let module = tools::assemble(&fs::read_to_string(&path).unwrap());
            project.write(path.with_extension("spv"), module);
        }
    }
}

macro_rules! cases {
    ($($kind:ident: $($name:ident),+;)+) => {
        $(mod $kind {
            $(#[test]
            fn $name() {
                super::run_case(&super::folder_of(stringify!($kind), stringify!($name)));
            })+
        })+

        #[test]
        fn every_folder_is_listed() {
            let listed = BTreeSet::from([$($(folder_of(stringify!($kind), stringify!($name)),)+)+]);
            let kinds = children(&root()).filter(|path| path.is_dir());
            let found: BTreeSet<_> = kinds.flat_map(|kind| children(&kind)).collect();
            assert_eq!(found, listed);
        }
    };
}

cases! {
    bindings:
        across_stages,
        bindless_alias,
        combined_sampler,
        last_binding_number,
        pinned,
        spec_id_clash,
        stage_interface;
    defaults:
        define_names_wrong_item,
        glsl_function_named_as_wgsl_type,
        header_hides_block_member,
        header_in_glsl_es,
        module_defines_glsl_builtin,
        operand_error_has_a_line,
        private_resources_merged,
        scalar_geometry;
    games:
        if_block_declares_for_later,
        if_block_hides_a_name,
        if_block_of_declarations,
        preprocessor_line_in_wgsl,
        text_includes,
        vendored_package,
        wesl_crate_names_itself,
        wesl_crate_root;
    glsl:
        direction_mismatch,
        global_initialiser,
        library_workgroup_size,
        library_writes_depth,
        overloads_and_helpers,
        parameter_passing,
        shared_header,
        variants,
        wgsl_calls_glsl,
        wrong_stage;
    link:
        binding_collision,
        debug_info_ids,
        entry_point_clash,
        partial_link_order;
    meaning:
        bindless_table_constant_index, clip_distance_lengths, comment_sets_version,
        computed_length_location_clash, header_global_state, library_samples_in_vertex_stage,
        memory_model_mix, overload_binds_to_own_lookalike, override_array_clamp,
        ray_payload_in_header, shader_file_initialiser, sibling_stage_hides_library_function,
        stage_declares_block_prefix, stages_pinned_to_one_slot;
    modules: conditional, error_in_module, glsl_includes_glsl, glsl_includes_wgsl, imported_resource, library_calls_back, namespaces, unknown_item, wesl_imports_glsl, wesl_items;
    merge:
        block_names,
        builtin_twice,
        mixed_versions,
        push_constant_twice,
        relaxed_precision,
        same_descriptor_twice,
        workgroup_size;
    vulkan: module_bindless_table_has_one_element, module_function_takes_buffer_reference;
    wgpu: cube_map_in_a_browser, depth_gather, loop_exit_in_switch, members_out_of_order, phony_use, pointer_after_loop, shadow_read_both_ways, signed_vector_division, std140_mat2_in_copied_struct, wgsl_keeps_array_stride;
    wgsl:
        library_chain,
        no_manifest,
        unresolved;
}
