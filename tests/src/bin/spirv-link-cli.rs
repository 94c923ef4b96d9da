//! The product's command, built here because Cargo gives tests only their own package's binaries.

fn main() -> std::process::ExitCode {
    spirv_link_build::cli::main()
}
