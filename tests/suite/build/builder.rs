//! What a `Builder` adds to the manifest: overrides, and a user's passes.

use spirv_link_build::toolkit::spirv::Decoration;
use spirv_link_build::{Builder, ErrorKind, Target};
use spirv_link_tests::project::{Project, outputs_in};
use spirv_link_tests::samples::wgsl;
use spirv_link_tests::tools::{assert_valid, disassemble};

use super::{MANIFEST, assert_computes, builder, three_shaders};

/// Adds a pass that replaces the constant `old` with `new`.
fn replacing(builder: Builder, old: f32, new: f32) -> Builder {
    builder.pass(format!("{old} {new}"), move |_, module| {
        let (old, new) = (module.constant(old), module.constant(new));
        Ok(module.replace_uses(old, new)?)
    })
}

#[test]
fn overrides_win_over_the_manifests_top_level_and_not_over_a_table() {
    let manifest = "target = 'vulkan1.3'\ndefines = { K = 1.0, ON = false }
        link.plain.inputs = ['a.wgsl']
        link.own = { inputs = ['a.wgsl'], defines = { K = 3.0 }, debug-info = false }";
    let source = wgsl("const K = 0.0; const ON = false;", "select(0.0, K, ON)");
    let project = Project::new(&[(MANIFEST, manifest), ("shaders/a.wgsl", &source)]);
    let builder = builder(&project).define("K", "2.0").define("ON", true);
    let builder = builder.target(Target::Vulkan1_0).debug_info(true);
    let report = builder.run().unwrap();
    assert_eq!(report.outputs[1].name, "plain");
    assert_eq!(
        project.read(&report.outputs[1].path),
        project.output("plain")
    );
    for (name, value, has_names) in [("plain", 2.0, true), ("own", 3.0, false)] {
        let module = project.output(name);
        assert_valid(&module, "vulkan1.0");
        assert_computes(&module, value);
        assert_eq!(disassemble(&module).contains("OpName"), has_names);
    }

    builder.clone().define("K", "4.0").run().unwrap();
    assert_computes(&project.output("plain"), 4.0);
    let error = builder.define("NO NAME", 1).run().unwrap_err();
    assert_eq!(error.diagnostics()[0].kind, ErrorKind::Config);
}

#[test]
fn passes_run_in_order_and_their_keys_decide_what_is_cached() {
    let project = three_shaders();
    let work = |builder: Builder| {
        let stats = builder.run().unwrap().stats;
        (stats.compiled, stats.linked)
    };
    let twice = |last| replacing(replacing(builder(&project), 10.0, 7.0), 7.0, last);
    assert_eq!(work(twice(8.0)), (4, 3));
    assert_computes(&project.output("b"), 16.0);
    assert_eq!(work(twice(8.0)), (0, 0));
    assert_eq!(work(twice(9.0)), (0, 3));
    assert_computes(&project.output("b"), 18.0);
    assert_eq!(work(builder(&project)), (0, 3));
    project.assert_as_if_clean();
}

#[test]
fn a_pass_sees_names_and_the_report_describes_what_it_leaves() {
    let project = three_shaders();
    let builder = builder(&project).pass("move", |name, module| {
        let results = module.find("results").ok_or("no `results`")?;
        if name == "b" {
            module.undecorate(results, Decoration::Binding);
            module.decorate(results, Decoration::Binding, &[5.into()])?;
        }
        Ok(())
    });
    builder.run().unwrap();
    let binding = |name: &str| project.report()["outputs"][name]["bindings"][0]["binding"].clone();
    assert_eq!(["a", "b"].map(binding), [0, 5]);
    assert_valid(&project.output("b"), "vulkan1.2");
    assert!(disassemble(&project.output("b")).contains("Binding 5"));
}

#[test]
fn a_failing_pass_names_its_output_and_keeps_earlier_files() {
    let project = three_shaders();
    project.build().ok();
    let before = outputs_in(&project.out_dir());
    let builder = replacing(builder(&project), 10.0, 7.0).pass("picky", |name, _| match name {
        "c" => Err("too plain".into()),
        _ => Ok(()),
    });
    let said = builder.run().unwrap_err().to_string();
    assert!(
        said.contains("a pass failed: too plain") && said.contains("in output `c`"),
        "{said}"
    );
    assert!(outputs_in(&project.out_dir()) == before);
}

#[test]
fn a_report_has_each_outputs_reflection_even_if_nothing_was_built() {
    let project = three_shaders();
    for linked in [3, 0, 0] {
        let report = builder(&project).run().unwrap();
        assert_eq!(report.stats.linked, linked);
        assert_eq!(report.reflection("b").unwrap().bindings[0].name, "results");
        assert_eq!(
            report.outputs[2].reflection().entry_points[0].workgroup_size,
            Some([1, 1, 1])
        );
        assert!(report.reflection("d").is_none());
    }
}
