use super::*;

const SHADER: &str = "#version 450\nlayout(binding = 0) buffer Data { float data[]; };\nfloat twice(float x);\nvoid main() {\n  data[0] = twice(4);\n}\n";
const LIBRARY: &str = "#version 450\nfloat unused(float x) { return sin(x); }\n\n\n\n\nfloat twice(float x) {\n  return x * 2;\n}\n";

/// The file and line in force at the first instruction that holds `wanted`.
fn place_of(text: &str, wanted: &str) -> (String, u32) {
    let lines: Vec<&str> = text.lines().collect();
    let at = lines.iter().position(|line| line.contains(wanted)).unwrap();
    let line = lines[..at]
        .iter()
        .rfind(|line| line.starts_with("OpLine"))
        .unwrap();
    let words: Vec<&str> = line.split(' ').collect();
    let file = lines
        .iter()
        .find_map(|line| line.strip_prefix(&format!("{} = OpString ", words[1])));
    (
        file.unwrap().trim_matches('"').to_owned(),
        words[2].parse().unwrap(),
    )
}

#[test]
fn lines_point_at_their_own_files() {
    let (project, output) = build(&[("main.comp", SHADER), ("lib.glsl", LIBRARY)]);
    assert_eq!(place_of(&output.text, "OpFMul"), ("lib.glsl".into(), 8));
    assert_eq!(
        place_of(&output.text, "OpFunctionCall"),
        ("main.comp".into(), 5)
    );
    output.has(0, "OpName %unused| Sin ");
    Run::built(&project, "main").expect(Via::Vulkan, &[8.0]);
}

#[test]
fn without_debug_info_only_the_report_has_names() {
    let project = project_of("", &[("main.comp", SHADER), ("lib.glsl", LIBRARY)]);
    project.build().ok();
    Output::valid(project.output("main")).has(0, "OpName|OpMemberName|OpLine|OpString|OpSource");
    assert_eq!(
        project.report()["outputs"]["main"]["bindings"][0]["name"],
        "Data"
    );
}

/// glslang 12 puts a function's parameters on line 0, which is invalid. This moves them to line 1.
fn with_debug_information(source: &str, stage: &str) -> Vec<u8> {
    let text = tools::disassemble(&tools::glslang(source, stage, &["-gVS"]));
    let line_zero = regex_lite::Regex::new(r"(DebugLine %\w+) %uint_0 %uint_0").unwrap();
    let text = line_zero.replace_all(&text, "$1 %uint_1 %uint_1");
    Output::valid(tools::assemble(&format!("; Version: 1.0\n{text}"))).bytes
}

/// Two whole shaders with non-semantic debug information, in which `twice` can be linked.
fn described() -> Project {
    let shader = SHADER.replace(
        "float twice(float x);",
        "float twice(float x) { return x; }",
    );
    let library = format!(
        "{LIBRARY}layout(location = 0) out float o;\nvoid main() {{ o = twice(unused(1)); }}"
    );
    let project = Project::new(&[]);
    project.write("main.spv", with_debug_information(&shader, "comp"));
    project.write("lib.spv", with_debug_information(&library, "frag"));
    project
}

fn manifest(debug_info: bool) -> String {
    format!(
        "root = \".\"\ndebug-info = {debug_info}\n[link.main]\n\
         inputs = [{{ path = \"main.spv\", import = [\"twice\"] }}, {{ path = \"lib.spv\", export = [\"twice\"] }}]"
    )
}

#[test]
fn non_semantic_debug_information_survives_or_is_stripped() {
    let project = described();
    project.write("spirv-link.toml", manifest(true));
    project.build().ok();
    let output = Output::valid(project.output("main"));
    output
        .has(2, "DebugCompilationUnit")
        .has(1, "OpString \"shader.comp\"")
        .has(1, "OpString \"shader.frag\"")
        .computes(&[8.0]);

    project.write("spirv-link.toml", manifest(false));
    project.build().ok();
    Output::valid(project.output("main"))
        .has(0, "Debug|OpString|non_semantic")
        .computes(&[8.0]);
}

#[test]
fn whole_shaders_with_debug_information_link_in_either_order() {
    let project = described();
    let (a, b) = (project.read("main.spv"), project.read("lib.spv"));
    let count = |module: &[u8]| tools::disassemble(module).matches("DebugLine").count();
    for inputs in [[&a, &b], [&b, &a]] {
        Output::valid(
            link_binaries("--remove-dead-code --verify-ids", &inputs)
                .ok()
                .stdout,
        )
        .has(count(&a) + count(&b), "DebugLine");
    }
}

#[test]
fn source_level_information_holds_the_text_of_every_file_across_imports() {
    let glsl_user = SHADER.replace("float twice(float x);", "#include <package/lib.h>");
    let slang_library =
        "public float twice(float x) {\n  float doubled = x * 2;\n  return doubled;\n}\n";
    let slang_user = "import lib;\n[[vk::binding(0)]] RWStructuredBuffer<float> data;\n\
        [shader(\"compute\")] [numthreads(1, 1, 1)]\nvoid main() { data[0] = twice(4); }\n";
    let with_block = format!(
        "{LIBRARY}layout(binding = 1) uniform UnusedBlockWithALongName {{ vec4 first_member; vec4 second; }};\n"
    );
    let (glsl, slang) = (("lib.glsl", &*with_block), ("lib.slang", slang_library));
    for files in [
        [("main.comp", SHADER), glsl],
        [("main.comp", &glsl_user), glsl],
        [("main.comp", &glsl_user), slang],
        [("main.slang", slang_user), slang],
    ] {
        let project = Project::new(&[("spirv-link.toml", "debug-info = 'source'")]);
        files
            .iter()
            .for_each(|(name, text)| project.write(format!("shaders/{name}"), text));
        project.build().ok();
        // Debian's tools are older than the number that `OpSource` has for Slang.
        let mut words = tools::words(&project.output("main"));
        while let Some(at) = words.windows(2).position(|it| it == [0x0003_0003, 11]) {
            words[at + 1] = 0;
        }
        project.write(project.out_dir().join("main.spv"), tools::bytes(&words));
        let output = Output::valid(project.output("main"));
        output.has(1, "OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"");
        let text = output.text.replace("\\\"", "\"");
        for (name, source) in files {
            assert!(
                text.contains(&format!("OpString \"{source}\"")),
                "{name} is not in:\n{text}"
            );
        }
        assert!(
            text.contains("DebugLine") && text.contains("DebugLocalVariable"),
            "{text}"
        );
        assert!(!text.contains(project.dir().to_str().unwrap()), "{text}");
        Run::built(&project, "main").expect(Via::Vulkan, &[8.0]);
    }
}
