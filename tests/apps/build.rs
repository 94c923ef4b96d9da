use std::collections::BTreeSet;

const REGISTRY: &str = "../../spirv-link-build/src/emit/model/vulkan_registry.txt";

fn main() {
    let out_dir = std::env::var("OUT_DIR").unwrap();
    let mut projects = vec!["passes", "renderer", "glam", "mint"];
    if cfg!(feature = "vulkan") {
        projects.extend(["vulkan", "engine"]);
        std::fs::write(format!("{out_dir}/registry.rs"), registry_names()).unwrap();
    }
    for name in projects {
        spirv_link_build::Builder::new()
            .manifest(format!("projects/{name}.toml"))
            .out_dir(format!("{out_dir}/{name}"))
            .build();
    }
}

/// Makes a block that compiles only if ash and vulkano have each name that our table says they have.
fn registry_names() -> String {
    println!("cargo::rerun-if-changed={REGISTRY}");
    let (table, mut lines) = (std::fs::read_to_string(REGISTRY).unwrap(), BTreeSet::new());
    for line in table.lines() {
        match &Vec::from_iter(line.split(' '))[..] {
            ["extension", name, _, "old", ..] => {
                lines.insert(format!("let _ = extensions.{};", name.to_lowercase()));
            }
            // This provisional struct has grown since ash was generated, and we ask for none of the new part.
            ["struct", _, ty, _, features @ ..] if !ty.contains('=') && !ty.ends_with("AMDX") => {
                lines.extend(
                    features.iter().map(|it| {
                        format!("let _ = (ash::vk::{ty}::default().{it}, features.{it});")
                    }),
                );
            }
            _ => {}
        }
    }
    format!("{{\n{}\n}}", Vec::from_iter(lines).join("\n"))
}
