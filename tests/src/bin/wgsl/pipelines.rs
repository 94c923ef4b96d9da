//! The generated code of all files must pass clippy, and create each pipeline that the device supports.

use std::fs;
use std::path::Path;

use regex_lite::Regex;
use serde_json::Value;
use spirv_link_tests::project::Project;
use spirv_link_tests::{corpus, rustc, web};

const PROGRAM: &str = r#"//! Creates pipelines.
mod shaders { include!(concat!(env!("OUT_DIR"), "/shaders.rs")); }

fn attempt(device: &wgpu::Device, name: &str, needed: wgpu::Features, create: &dyn Fn()) {
    if !device.features().contains(needed) {
        return println!("unsupported {name}");
    }
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    create();
    match pollster::block_on(scope.pop()) {
        Some(error) => println!("refused {name}: {}", Vec::from_iter(error.to_string().split_whitespace()).join(" ")),
        None => println!("created {name}"),
    }
}

fn main() {
    let adapter = pollster::block_on(wgpu::Instance::default().request_adapter(&Default::default())).unwrap();
    let required_features = adapter.features() - wgpu::Features::all_experimental_mask();
    let descriptor = wgpu::DeviceDescriptor { required_features, required_limits: adapter.limits(), ..Default::default() };
    let device = &pollster::block_on(adapter.request_device(&descriptor)).unwrap().0;
    CALLS
}"#;

pub fn run(folder: &Path) {
    let paths = corpus::files(folder, &["wgsl"]);
    let is_shader = |code: String| web::read(&code).is_ok_and(|it| !it.entry_points.is_empty());
    let paths = Vec::from_iter(
        paths
            .iter()
            .filter(|it| fs::read_to_string(it).is_ok_and(is_shader)),
    );
    let tables = corpus::manifest_of(folder, paths.iter().map(|it| it.as_path()));
    for sets in ["declared", "shared"] {
        let manifest = format!(
            "target = 'wgpu'\nbindings.sets = '{sets}'\ngenerate = {{ wgpu = true, wgpu-source = 'wgsl' }}\n{tables}"
        );
        let project = Project::new(&[("spirv-link.toml", &manifest)]);
        project.build().ok();
        let (code, report) = (
            String::from_utf8(project.read(project.out_dir().join("shaders.rs"))).unwrap(),
            project.report(),
        );
        let calls = paths.iter().enumerate().map(|(at, path)| {
            let name = format!("shader{at}");
            let module = code
                .split(&format!("\npub mod {name} {{"))
                .nth(1)
                .unwrap()
                .split("\n}")
                .next()
                .unwrap();
            calls(
                &name,
                module,
                &report["outputs"][&name],
                path.strip_prefix(folder).unwrap(),
            )
        });
        project.write(
            "main.rs",
            PROGRAM.replace("CALLS", &String::from_iter(calls)),
        );
        let said = rustc::compile_and_run(&project, "2024", &["wgpu", "pollster"]).text();
        let count = |word| said.lines().filter(|it| it.starts_with(word)).count();
        said.lines()
            .filter(|it| it.starts_with("refused"))
            .for_each(|it| println!("  {it}"));
        let (files, created, unsupported, refused) = (
            paths.len(),
            count("created"),
            count("unsupported"),
            count("refused"),
        );
        println!(
            "  {sets} sets, {files} files: {created} pipelines created, {unsupported} need a feature that the device lacks, {refused} refused"
        );
    }
}

/// A statement for each function of the output's `pipelines`.
fn calls(output: &str, module: &str, described: &Value, file: &Path) -> String {
    let functions =
        Regex::new(r"(?s)/// ([^\n]*)\n *pub fn (\S+)\(([^\n]*)\) -> (\S+) \{").unwrap();
    let pipelines = module.split_once("pub mod pipelines").map_or("", |it| it.1);
    let each = functions.captures_iter(pipelines).map(|found| {
        let arguments = found[3].split(", ").map(|parameter| match parameter.split_once(": ").unwrap().0 {
            "device" => "device".into(),
            "overrides" => overrides(output, module),
            "targets" => targets(described, found[1].split('`').nth(3).unwrap()),
            _ => "1".into(),
        });
        let (name, arguments) = (&found[2], Vec::from_iter(arguments).join(", "));
        let rest = match found[4].ends_with("Builder") {
            true => ".depth(wgpu::TextureFormat::Depth32Float, wgpu::CompareFunction::Less).create()",
            false => "",
        };
        let (title, wgpu) = (format!("{} {name}", file.display()), format!("shaders::{output}::wgpu"));
        format!("attempt(device, {title:?}, {wgpu}::FEATURES, &|| drop({wgpu}::pipelines::{name}({arguments}){rest}));\n")
    });
    each.collect()
}

/// 1 for each that is required.
fn overrides(output: &str, module: &str) -> String {
    let fields = module
        .split("pub struct Overrides {")
        .nth(1)
        .unwrap()
        .split('}')
        .next()
        .unwrap();
    let fields = fields
        .lines()
        .filter_map(|it| it.trim().strip_prefix("pub ")?.split_once(": "));
    let values = fields.map(|(name, ty)| match ty {
        "bool," => format!("{name}: true, "),
        "f32," | "f64," => format!("{name}: 1.0, "),
        _ if ty.starts_with("Option") => format!("{name}: None, "),
        _ => format!("{name}: 1, "),
    });
    format!(
        "&shaders::{output}::Overrides {{ {} }}",
        String::from_iter(values)
    )
}

/// A format for each location that the fragment stage writes.
fn targets(described: &Value, fragment: &str) -> String {
    let entries = described["entry_points"].as_array().unwrap();
    let mut outputs = entries.iter().find(|it| it["name"] == fragment).unwrap()["outputs"]
        .as_array()
        .unwrap()
        .clone();
    outputs.dedup_by_key(|it| it["location"].clone());
    let formats = outputs.iter().map(|it| {
        match described["types"][it["type"].as_u64().unwrap() as usize]["scalar"].as_str() {
            Some("u32") => "wgpu::TextureFormat::R32Uint, ",
            Some("i32") => "wgpu::TextureFormat::R32Sint, ",
            _ => "wgpu::TextureFormat::R16Float, ",
        }
    });
    format!("[{}]", String::from_iter(formats))
}
