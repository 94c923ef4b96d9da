//! Pipeline stages.

use std::fmt;

use serde::{Deserialize, Serialize};
use spirv::ExecutionModel;

use super::{RecordReader, RecordWriter, Stored};

/// The stage of an entry point. Graphics stages are ordered as a pipeline runs them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Stage {
    /// Runs for each vertex.
    Vertex,
    /// HLSL's hull stage.
    TessellationControl,
    /// HLSL's domain stage.
    TessellationEvaluation,
    /// Runs for each primitive.
    Geometry,
    /// Launches mesh workgroups; EXT or NV.
    Task,
    /// Writes vertices and primitives; EXT or NV.
    Mesh,
    /// Runs for each fragment.
    Fragment,
    /// Runs in workgroups, outside any graphics pipeline.
    Compute,
    /// Starts rays.
    RayGeneration,
    /// Tests a ray against a procedural shape.
    Intersection,
    /// Accepts or ignores a hit.
    AnyHit,
    /// Shades the nearest hit.
    ClosestHit,
    /// Runs for a ray that hits nothing.
    Miss,
    /// Called by another ray-tracing stage.
    Callable,
    /// An OpenCL kernel.
    Kernel,
}

impl Stored for Stage {
    fn write(&self, out: &mut RecordWriter) {
        out.value(&(*self as usize));
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self::ALL.get(reader.value::<usize>()?)?.0)
    }
}

impl Stage {
    /// Each stage with its name and its execution model.
    pub(crate) const ALL: [(Self, &str, ExecutionModel); 15] = {
        use ExecutionModel as Model;
        [
            (Self::Vertex, "vertex", Model::Vertex),
            (
                Self::TessellationControl,
                "tessellation-control",
                Model::TessellationControl,
            ),
            (
                Self::TessellationEvaluation,
                "tessellation-evaluation",
                Model::TessellationEvaluation,
            ),
            (Self::Geometry, "geometry", Model::Geometry),
            (Self::Task, "task", Model::TaskEXT),
            (Self::Mesh, "mesh", Model::MeshEXT),
            (Self::Fragment, "fragment", Model::Fragment),
            (Self::Compute, "compute", Model::GLCompute),
            (
                Self::RayGeneration,
                "ray-generation",
                Model::RayGenerationKHR,
            ),
            (Self::Intersection, "intersection", Model::IntersectionKHR),
            (Self::AnyHit, "any-hit", Model::AnyHitKHR),
            (Self::ClosestHit, "closest-hit", Model::ClosestHitKHR),
            (Self::Miss, "miss", Model::MissKHR),
            (Self::Callable, "callable", Model::CallableKHR),
            (Self::Kernel, "kernel", Model::Kernel),
        ]
    };

    /// The name used in `report.json` and in messages.
    pub fn name(self) -> &'static str {
        Self::ALL[self as usize].1
    }

    pub(crate) fn model(self) -> ExecutionModel {
        Self::ALL[self as usize].2
    }

    pub(crate) fn from_model(word: u32) -> Option<Self> {
        match ExecutionModel::from_u32(word)? {
            ExecutionModel::TaskNV => Some(Self::Task),
            ExecutionModel::MeshNV => Some(Self::Mesh),
            model => Self::ALL.iter().find(|row| row.2 == model).map(|row| row.0),
        }
    }

    pub(crate) fn is_graphics(self) -> bool {
        self <= Self::Fragment
    }

    pub(crate) fn is_ray_tracing(self) -> bool {
        (Self::RayGeneration..=Self::Callable).contains(&self)
    }

    pub(crate) fn has_workgroups(self) -> bool {
        matches!(self, Self::Compute | Self::Task | Self::Mesh | Self::Kernel)
    }
}

impl fmt::Display for Stage {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}
