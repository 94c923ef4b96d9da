//! The `spirv-link-build` command.

fn main() -> std::process::ExitCode {
    spirv_link_build::cli::main()
}
