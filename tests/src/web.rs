//! What the checks on public shaders share: one file in, WGSL out.

use naga::valid::{Capabilities, ValidationFlags, Validator};

use crate::project::Project;

/// The WGSL of an output that has only this file, or the error.
pub fn build_alone(name: &str, contents: &[u8]) -> Result<String, String> {
    let manifest = format!(
        "root = '.'\ntarget = 'wgpu'\ngenerate.wgpu-source = 'wgsl'\nlink.main.inputs = [{name:?}]"
    );
    let project = Project::new(&[("spirv-link.toml", &manifest)]);
    project.write(name, contents);
    let ran = project.build();
    match ran.code {
        Some(0) => Ok(project.wgsl("main")),
        _ => Err(ran.fails(&[name]).stderr),
    }
}

/// Parses and validates, as wgpu does on a device with every feature.
pub fn read(code: &str) -> Result<naga::Module, String> {
    let module = naga::front::wgsl::parse_str(code).map_err(|it| it.to_string())?;
    let valid = Validator::new(ValidationFlags::all(), Capabilities::all()).validate(&module);
    valid.map(|_| module).map_err(|it| it.to_string())
}
