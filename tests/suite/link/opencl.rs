//! Kernels from clang and the LLVM translator.

use super::*;

fn kernel(language: &str, source: &str) -> Vec<u8> {
    let (kind, standard) = if language == "C++" {
        ("clcpp", "-cl-std=clc++")
    } else {
        ("cl", "-cl-std=CL2.0")
    };
    let flags = [
        "-x",
        kind,
        standard,
        "-target",
        "spir64",
        "-O0",
        "-emit-llvm",
        "-c",
        "-Xclang",
        "-finclude-default-header",
        "-",
        "-o",
        "-",
    ];
    let bitcode = tools::tool("clang-15", &flags, source.as_bytes())
        .ok()
        .stdout;
    let project = Project::new(&[]);
    project.write("in.bc", bitcode);
    let mut translate = std::process::Command::new("llvm-spirv-15");
    tools::run(translate.current_dir(project.dir()).args([
        "--spirv-ext=+SPV_KHR_linkonce_odr",
        "in.bc",
        "-o",
        "out.spv",
    ]))
    .ok();
    project.read("out.spv")
}

#[track_caller]
fn link_kernels(flags: &str, modules: &[Vec<u8>]) -> Output {
    Output::valid(
        link_binaries(
            &format!("--use-highest-version --verify-ids {flags}"),
            modules,
        )
        .ok()
        .stdout,
    )
}

#[test]
fn kernels_link_functions_variables_and_builtins() {
    let types = "typedef struct Node { global struct Node* next; float4 value; } Node; typedef struct { float a, b; } Pair;";
    let a = format!(
        "{types} float total(global Node* node, Pair pair); extern constant float scale;
        kernel void run(global Node* nodes, global float* out) {{ Pair p = {{1, 2}}; out[get_global_id(0)] = scale * total(nodes, p); }}"
    );
    let b = format!(
        "{types} constant float scale = 2;
        float total(global Node* node, Pair pair) {{ return sqrt(node[get_global_id(0)].next->value.x) + vload4(0, (global float*)node).y + pair.b; }}"
    );
    let modules = [kernel("C", &a), kernel("C", &b)];
    for flags in ["", "--remove-dead-code"] {
        link_kernels(flags, &modules)
            .has(0, " Import$")
            .has(1, "BuiltIn GlobalInvocationId")
            .has(1, "OpEntryPoint Kernel")
            .has(1, "vloadn");
    }
}

#[test]
fn templates_are_instantiated_once() {
    let template = "template <typename T> T twice(T x) { return x + x; }";
    let a = kernel(
        "C++",
        &format!(
            "{template} float other(float); kernel void run(global float* out) {{ *out = twice(other(1)); }}"
        ),
    );
    let b = kernel(
        "C++",
        &format!("{template} float other(float x) {{ return twice(x); }}"),
    );
    link_kernels("", &[a, b]).has(1, "OpFAdd");
}

#[test]
fn errors_demangle_cpp_names() {
    let a = kernel(
        "C++",
        "namespace geo { float area(float, int); } kernel void run(global float* out) { *out = geo::area(1, 2); }",
    );
    link_binaries("", &[a]).fails(&["unresolved import `geo::area(float, int)`", "a.spv"]);
}
