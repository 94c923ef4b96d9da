fn main() {
    spirv_link_build::Builder::new()
        .live(cfg!(feature = "window"))
        .build();

    #[cfg(feature = "ash")]
    spirv_link_build::Builder::new()
        .manifest("triangle.toml")
        .out_dir(std::env::var("OUT_DIR").unwrap() + "/triangle")
        .build();
}
