fn main() {
    let vulkan = cfg!(feature = "vulkan").then_some("vulkan");
    for name in ["passes", "renderer", "glam", "mint"]
        .into_iter()
        .chain(vulkan)
    {
        spirv_link_build::Builder::new()
            .manifest(format!("projects/{name}.toml"))
            .out_dir(format!("{}/{name}", std::env::var("OUT_DIR").unwrap()))
            .build();
    }
}
