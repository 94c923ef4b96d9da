//! Loads each output on a device that has only what the generated code asks for.

use spirv_link_tests::project::{Project, checkout};
use spirv_link_tests::rustc;

const PROGRAM: &str = r#"
mod shaders { include!(concat!(env!("OUT_DIR"), "/shaders.rs")); }
use ash::vk;

type Output = (&'static str, u32, fn(&mut shaders::DeviceNeeds), vk::ShaderModuleCreateInfo<'static>);

fn main() {
    let (mut silent, mut unsupported, mut faulty) = (0, 0, 0);
    let mut devices = std::collections::HashMap::new();
    for (name, minor, require, module) in outputs() {
        let mut needs = shaders::DeviceNeeds::default();
        require(&mut needs);
        // Outputs with equal functions share a device, since a process cannot open hundreds.
        let key = (minor, REQUIREMENTS[silent + unsupported + faulty]);
        let Ok(gpu) = devices.entry(key).or_insert_with(|| unsafe { ash_gpu::Gpu::open(minor, needs.device_info()) }) else {
            unsupported += 1;
            continue;
        };
        let _ = unsafe { gpu.device.create_shader_module(&module, None) };
        match gpu.take_complaints().first() {
            None => silent += 1,
            Some(message) => { faulty += 1; println!("  {name}: {message:.400}") }
        }
    }
    println!("  {silent} load with no message and {faulty} with one; the driver lacks a feature of {unsupported}");
    assert!(silent > 0 && faulty == 0);
}
"#;

/// The text from the output that defines `require`. `module` starts at an output that may only re-export it.
fn owner_of_require<'a>(module: &'a str, generated: &'a str) -> &'a str {
    let (own, _) = module.split_once("\n}\n").unwrap();
    let reexport = regex_lite::Regex::new(r"(\w+)::ash::(\{[^}]*)?\brequire\b").unwrap();
    reexport.captures(own).map_or(module, |it| {
        generated
            .split_once(&format!("\npub mod {} {{", &it[1]))
            .unwrap()
            .1
    })
}

pub fn load_each(project: &Project, outputs: &[(String, char)]) {
    let generated = String::from_utf8(project.read(project.out_dir().join("shaders.rs"))).unwrap();
    let (mut rows, mut requirements) = (String::new(), Vec::new());
    for (name, minor) in outputs {
        let (_, module) = generated
            .split_once(&format!("/// The output `{name}`"))
            .unwrap();
        let after = |text| module.split_once(text).unwrap().1;
        let (before_require, require) = owner_of_require(module, &generated)
            .split_once("pub fn require(")
            .unwrap();
        if let Some((_, unknown)) = before_require.split_once("must itself add what is needed for ")
        {
            println!(
                "  {name} is newer than the registry: {}",
                unknown.lines().next().unwrap()
            );
            continue;
        }
        let path = format!(
            "shaders::{}::ash",
            after("pub mod ").split(' ').next().unwrap()
        );
        rows += &format!("({name:?}, {minor}, {path}::require, {path}::shader_module_info()),\n");
        requirements.push(require.split('}').next().unwrap());
    }
    let helper = checkout().join("tests/apps/ash_gpu.rs");
    let main = format!(
        "#[path = {helper:?}] mod ash_gpu; {PROGRAM}
        const REQUIREMENTS: &[&str] = &{requirements:?};
        fn outputs() -> Vec<Output> {{ vec![{rows}] }}"
    );
    project.write("main.rs", main);
    let program = rustc::compile(
        project,
        "rustc",
        &["--edition=2024", "-Awarnings"],
        &["ash"],
    );
    assert!(
        std::process::Command::new(program)
            .status()
            .unwrap()
            .success(),
        "the check failed"
    );
}
