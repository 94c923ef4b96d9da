//! Small shaders for tests of the build, each of which leaves one number in `results`.

/// A WGSL compute shader that stores `value`, after `declarations`.
pub fn wgsl(declarations: &str, value: &str) -> String {
    format!(
        "{declarations}
@group(0) @binding(0) var<storage, read_write> results: array<f32, 4>;
@compute @workgroup_size(1) fn main() {{ results[0] = {value}; }}
"
    )
}

/// A GLSL compute shader that stores `value`, after `declarations`.
pub fn glsl(declarations: &str, value: &str) -> String {
    format!(
        "#version 450
{declarations}
layout(set = 0, binding = 0) buffer Results {{ float values[4]; }} results;
void main() {{ results.values[0] = {value}; }}
"
    )
}

/// The prototype of [`scale`].
pub const SCALE: &str = "fn scale(x: f32) -> f32;";

/// A WGSL library whose `scale` multiplies by `factor`.
pub fn scale(factor: &str) -> String {
    format!("fn scale(x: f32) -> f32 {{ return x * {factor}; }}\n")
}
