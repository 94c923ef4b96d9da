fn main() {
    spirv_link_build::export();
}
