//! The releases of wgpu that a build can serve, and the one table of their differences.

use std::fmt;

use super::{Diagnostic, ErrorKind};

/// A major version of wgpu. The default is the newest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct WgpuVersion(pub u32);

/// Something that wgpu has gained since its oldest version here.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Addition<'a> {
    /// A change of the Rust API. The generated code's template tests these by name.
    Api(&'a str),
    /// A constant of `wgpu::Features`.
    Feature(&'a str),
    /// A field of `wgpu::Limits`.
    Limit(&'a str),
    /// What follows `enable` or `requires` in WGSL.
    Extension(&'a str),
    AddressSpace(&'a str),
    /// Calls of a built-in function in a constant expression.
    ConstantCall(&'a str),
    /// Any other ability of WGSL, in the words of an error message.
    Wgsl(&'a str),
}

/// What the versions before an [`Addition`] have in its place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Before {
    Missing,
    /// They do the same without being asked to.
    Implied,
    Called(&'static str),
}

impl Addition<'static> {
    /// Immediates have no stages, unlike the push constants before them.
    pub const IMMEDIATES: Self = Self::Api("immediates");
    pub const OPTIONAL_BIND_GROUPS: Self = Self::Api("optional-bind-groups");
    pub const OPTIONAL_VERTEX_BUFFERS: Self = Self::Api("optional-vertex-buffers");
    pub const UNSIGNED_VIEW_INDEX: Self = Self::Wgsl("a `view_index` of type `u32`");
    pub const MATRIX_CONSTANTS: Self = Self::Wgsl("products of matrices in constant expressions");
    pub const TYPE_NAMES_AS_NAMES: Self = Self::Wgsl("declarations with a name that it reserves");
    pub const ATOMIC_UNIFORM_LOAD: Self = Self::Wgsl("`workgroupUniformLoad` of an atomic");
}

/// Each addition, with the first version that has it.
#[rustfmt::skip]
const ADDITIONS: &[(u32, Addition, Before)] = {
    use Addition::*;
    use Before::*;
    &[
        (28, Addition::IMMEDIATES, Missing),
        (28, Api("error-scope-guards"), Missing),
        (28, Api("multiview-mask"), Missing),
        (28, Feature("IMMEDIATES"), Called("PUSH_CONSTANTS")),
        (28, Feature("SHADER_BARYCENTRICS"), Missing),
        (28, Feature("EXPERIMENTAL_MESH_SHADER_POINTS"), Missing),
        (28, Limit("max_immediate_size"), Called("max_push_constant_size")),
        (28, AddressSpace("immediate"), Called("push_constant")),
        (28, Extension("wgpu_mesh_shader"), Missing),
        (28, Extension("wgpu_ray_query"), Implied),
        (28, Extension("wgpu_ray_query_vertex_return"), Implied),
        (28, ConstantCall("distance"), Missing),
        (28, ConstantCall("dot"), Missing),
        (28, ConstantCall("length"), Missing),
        (28, ConstantCall("normalize"), Missing),
        (28, Addition::UNSIGNED_VIEW_INDEX, Missing),

        (29, Addition::OPTIONAL_BIND_GROUPS, Missing),
        (29, Api("optional-depth-test"), Missing),
        (29, Feature("PRIMITIVE_INDEX"), Called("SHADER_PRIMITIVE_INDEX")),
        (29, Feature("ACCELERATION_STRUCTURE_BINDING_ARRAY"), Missing),
        (29, Feature("EXPERIMENTAL_COOPERATIVE_MATRIX"), Missing),
        (29, Feature("MEMORY_DECORATION_COHERENT"), Missing),
        (29, Feature("MEMORY_DECORATION_VOLATILE"), Missing),
        (29, Feature("SHADER_DRAW_INDEX"), Missing),
        (29, Feature("SHADER_PER_VERTEX"), Missing),
        (29, Limit("max_binding_array_acceleration_structure_elements_per_shader_stage"), Missing),
        (29, Limit("max_inter_stage_shader_variables"), Called("max_inter_stage_shader_components")),
        (29, Extension("primitive_index"), Implied),
        (29, Extension("wgpu_ray_tracing_pipeline"), Missing),
        (29, Addition::ATOMIC_UNIFORM_LOAD, Missing),
        (29, Addition::MATRIX_CONSTANTS, Missing),
        (29, Addition::TYPE_NAMES_AS_NAMES, Missing),

        (30, Addition::OPTIONAL_VERTEX_BUFFERS, Missing),
        (30, Feature("EXPERIMENTAL_RAY_TRACING_PIPELINES"), Missing),
        (30, Limit("max_buffers_and_acceleration_structures_per_shader_stage"), Missing),
        (30, Extension("wgpu_binding_array"), Implied),
        (30, Extension("wgpu_int16"), Missing),
        (30, Extension("wgpu_per_vertex"), Implied),

        (31, Feature("DEBUG_PRINTF"), Missing),
        (31, Feature("EXPERIMENTAL_RAY_TRACING_INVOCATION_REORDER"), Missing),
        (31, Limit("max_storage_buffers_in_fragment_stage"), Missing),
        (31, Limit("max_storage_buffers_in_vertex_stage"), Missing),
        (31, Limit("max_storage_textures_in_fragment_stage"), Missing),
        (31, Limit("max_storage_textures_in_vertex_stage"), Missing),
        (31, Extension("immediate_address_space"), Implied),
        (31, Extension("wgpu_f64"), Implied),
        (31, ConstantCall("extractBits"), Missing),
        (31, ConstantCall("faceForward"), Missing),
        (31, ConstantCall("insertBits"), Missing),
        (31, ConstantCall("reflect"), Missing),
        (31, ConstantCall("refract"), Missing),
    ]
};

impl WgpuVersion {
    pub const OLDEST: Self = Self(27);
    pub const NEWEST: Self = Self(31);

    /// If this version is older than `addition`: the first that has it, and what this one has instead.
    pub fn lacks(self, addition: Addition) -> Option<(Self, Before)> {
        let mut newer = ADDITIONS.iter().filter(|row| row.0 > self.0);
        let &(since, _, before) = newer.find(|row| row.1 == addition)?;
        Some((Self(since), before))
    }

    pub fn has(self, addition: Addition) -> bool {
        self.lacks(addition).is_none()
    }

    /// The error for `what`, which only the version `since` and later ones have.
    pub fn refuse(self, what: &str, since: Self) -> Diagnostic {
        Diagnostic::new(ErrorKind::Unsupported, format!("{self} lacks {what}"))
            .note(format!("{since} is the first to have that"))
            .note("the version is that of the app's dependency, unless `generate.wgpu-version` states it")
    }
}

impl Default for WgpuVersion {
    fn default() -> Self {
        Self::NEWEST
    }
}

impl fmt::Display for WgpuVersion {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "wgpu {}", self.0)
    }
}
