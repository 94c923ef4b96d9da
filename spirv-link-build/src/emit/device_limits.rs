//! The limits of wgpu that shaders can exceed, and what the weakest device allows of each.

use crate::base::{Location, Map};

/// One of wgpu's sets of limits.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum LimitPreset {
    #[default]
    WebGpu,
    Downlevel,
    WebGl2,
}

impl LimitPreset {
    /// Each has its name in the manifest.
    pub const ALL: [(&str, Self); 3] = [
        ("webgpu", Self::WebGpu),
        ("downlevel", Self::Downlevel),
        ("webgl2", Self::WebGl2),
    ];

    /// The function of `wgpu::Limits` that returns it.
    pub(super) fn constructor(self) -> &'static str {
        [
            "defaults",
            "downlevel_defaults",
            "downlevel_webgl2_defaults",
        ][self as usize]
    }

    pub(super) fn value(self, limit: &str) -> u64 {
        let row = CHECKED.iter().chain(&FOLLOWING).find(|it| it.0 == limit);
        row.map_or(0, |it| it.1[self as usize])
    }
}

/// What the manifest's `device-limits` says.
#[derive(Clone, Debug, Default)]
pub struct DeviceLimits {
    pub preset: LimitPreset,
    /// The limits that differ from the preset's, by their names in `wgpu::Limits`.
    pub stated: Map<&'static str, u64>,
    pub location: Location,
}

impl DeviceLimits {
    /// The limits that a manifest can state, by their names in `wgpu::Limits`.
    pub fn names() -> impl Iterator<Item = &'static str> {
        CHECKED.iter().map(|it| it.0)
    }

    /// Returns `None` for a limit that is not checked.
    pub(super) fn allows(&self, limit: &str) -> Option<u64> {
        let stated = self.stated.get(limit).copied();
        let is_checked = Self::names().any(|it| it == limit);
        stated.or(is_checked.then(|| self.preset.value(limit)))
    }
}

/// The values are in the order of [`LimitPreset`].
#[rustfmt::skip]
const CHECKED: [(&str, [u64; 3]); 34] = [
    ("max_bind_groups", [4; 3]),
    ("max_bindings_per_bind_group", [1000; 3]),
    ("max_dynamic_uniform_buffers_per_pipeline_layout", [8; 3]),
    ("max_dynamic_storage_buffers_per_pipeline_layout", [4, 4, 0]),
    ("max_sampled_textures_per_shader_stage", [16; 3]),
    ("max_samplers_per_shader_stage", [16; 3]),
    ("max_storage_buffers_per_shader_stage", [8, 4, 0]),
    ("max_storage_textures_per_shader_stage", [4, 4, 0]),
    ("max_uniform_buffers_per_shader_stage", [12, 12, 11]),
    ("max_acceleration_structures_per_shader_stage", [0; 3]),
    ("max_binding_array_elements_per_shader_stage", [0; 3]),
    ("max_binding_array_sampler_elements_per_shader_stage", [0; 3]),
    ("max_uniform_buffer_binding_size", [64 << 10, 16 << 10, 16 << 10]),
    ("max_storage_buffer_binding_size", [128 << 20, 128 << 20, 0]),
    ("max_immediate_size", [0; 3]),
    ("max_vertex_buffers", [8; 3]),
    ("max_vertex_attributes", [16; 3]),
    ("max_vertex_buffer_array_stride", [2048, 2048, 255]),
    ("max_inter_stage_shader_variables", [16, 15, 15]),
    ("max_inter_stage_shader_components", [60, 60, 31]),
    ("max_color_attachments", [8, 4, 4]),
    ("max_compute_workgroup_storage_size", [16384, 16352, 0]),
    ("max_compute_invocations_per_workgroup", [256, 256, 0]),
    ("max_compute_workgroup_size_x", [256, 256, 0]),
    ("max_compute_workgroup_size_y", [256, 256, 0]),
    ("max_compute_workgroup_size_z", [64, 64, 0]),
    ("max_compute_workgroups_per_dimension", [65535, 65535, 0]),
    ("max_task_invocations_per_workgroup", [0; 3]),
    ("max_task_invocations_per_dimension", [0; 3]),
    ("max_task_payload_size", [0; 3]),
    ("max_mesh_invocations_per_workgroup", [0; 3]),
    ("max_mesh_invocations_per_dimension", [0; 3]),
    ("max_mesh_output_vertices", [0; 3]),
    ("max_mesh_output_primitives", [0; 3]),
];

/// These count the same resources again. The generated `LIMITS` raises them, but they are not checked,
/// so that a manifest can raise a limit with one line.
#[rustfmt::skip]
const FOLLOWING: [(&str, [u64; 3]); 7] = [
    ("max_storage_buffers_in_vertex_stage", [8, 4, 0]),
    ("max_storage_buffers_in_fragment_stage", [8, 4, 0]),
    ("max_storage_textures_in_vertex_stage", [4, 4, 0]),
    ("max_storage_textures_in_fragment_stage", [4, 4, 0]),
    ("max_buffers_and_acceleration_structures_per_shader_stage", [28, 24, 19]),
    ("max_binding_array_acceleration_structure_elements_per_shader_stage", [0; 3]),
    ("max_buffer_size", [256 << 20; 3]),
];
