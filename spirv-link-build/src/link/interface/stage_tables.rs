//! Which stages may use an instruction, a storage class or a built-in, as Vulkan has it.
//! What is not listed is allowed everywhere.

use spirv::{BuiltIn, Op, StorageClass};

use crate::base::Stage;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Stages(u32);

impl Stages {
    pub fn contains(self, stage: Stage) -> bool {
        self.0 & bit(stage) != 0
    }
}

const fn bit(stage: Stage) -> u32 {
    1 << stage as u32
}

const VERTEX: u32 = bit(Stage::Vertex);
const CONTROL: u32 = bit(Stage::TessellationControl);
const EVALUATION: u32 = bit(Stage::TessellationEvaluation);
const GEOMETRY: u32 = bit(Stage::Geometry);
const TASK: u32 = bit(Stage::Task);
const MESH: u32 = bit(Stage::Mesh);
const FRAGMENT: u32 = bit(Stage::Fragment);
const COMPUTE: u32 = bit(Stage::Compute);
const GENERATION: u32 = bit(Stage::RayGeneration);
const INTERSECTION: u32 = bit(Stage::Intersection);
const ANY_HIT: u32 = bit(Stage::AnyHit);
const CLOSEST_HIT: u32 = bit(Stage::ClosestHit);
const MISS: u32 = bit(Stage::Miss);
const CALLABLE: u32 = bit(Stage::Callable);

const WORKGROUPS: u32 = COMPUTE | TASK | MESH;
const HITS: u32 = INTERSECTION | ANY_HIT | CLOSEST_HIT;
const TRACERS: u32 = GENERATION | CLOSEST_HIT | MISS;
const RAYS: u32 = HITS | TRACERS | CALLABLE;
const AFTER_VERTEX: u32 = CONTROL | EVALUATION | GEOMETRY;

/// Whether the instruction takes derivatives, which a workgroup can too if it has a mode for it.
pub(super) fn takes_derivatives(op: Op) -> bool {
    use Op::*;
    matches!(
        op,
        DPdx | DPdy
            | Fwidth
            | DPdxFine
            | DPdyFine
            | FwidthFine
            | DPdxCoarse
            | DPdyCoarse
            | FwidthCoarse
            | ImageQueryLod
            | ImageSampleImplicitLod
            | ImageSampleDrefImplicitLod
            | ImageSampleProjImplicitLod
            | ImageSampleProjDrefImplicitLod
            | ImageSparseSampleImplicitLod
            | ImageSparseSampleDrefImplicitLod
            | ImageSparseSampleProjImplicitLod
            | ImageSparseSampleProjDrefImplicitLod
    )
}

/// The stages for an instruction, and what the user wrote to get it.
pub(super) fn of_instruction(op: Op) -> Option<(Stages, &'static str)> {
    use Op::*;
    let (stages, what) = match op {
        Kill | TerminateInvocation | DemoteToHelperInvocation => (FRAGMENT, "`discard`"),
        IsHelperInvocationEXT => (FRAGMENT, "a test for a helper invocation"),
        BeginInvocationInterlockEXT | EndInvocationInterlockEXT => {
            (FRAGMENT, "a fragment interlock")
        }
        ColorAttachmentReadEXT | DepthAttachmentReadEXT | StencilAttachmentReadEXT => {
            (FRAGMENT, "an attachment read")
        }
        DPdx | DPdy | Fwidth | DPdxFine | DPdyFine | FwidthFine | DPdxCoarse | DPdyCoarse
        | FwidthCoarse => (FRAGMENT, "a derivative"),
        _ if takes_derivatives(op) => (FRAGMENT, "sampling with an implicit level of detail"),
        EmitVertex | EndPrimitive | EmitStreamVertex | EndStreamPrimitive => {
            (GEOMETRY, "geometry output")
        }
        EmitMeshTasksEXT => (TASK, "a launch of mesh workgroups"),
        SetMeshOutputsEXT | WritePackedPrimitiveIndices4x8NV => (MESH, "mesh output"),
        TraceRayKHR | TraceNV | TraceRayMotionNV | TraceMotionNV => (TRACERS, "tracing a ray"),
        ExecuteCallableKHR | ExecuteCallableNV => (TRACERS | CALLABLE, "running a callable shader"),
        ReportIntersectionKHR => (INTERSECTION, "reporting an intersection"),
        IgnoreIntersectionKHR | TerminateRayKHR | IgnoreIntersectionNV | TerminateRayNV => {
            (ANY_HIT, "ending a hit")
        }
        _ => return None,
    };
    Some((Stages(stages), what))
}

/// The stages that allow a workgroup barrier.
pub(super) const BARRIERS: Stages = Stages(WORKGROUPS | CONTROL);
pub(super) const ONLY_FRAGMENT: Stages = Stages(FRAGMENT);

/// The stages that allow a variable of `class` that is not a built-in.
pub(super) fn of_class(class: StorageClass) -> Option<Stages> {
    use StorageClass::*;
    Some(Stages(match class {
        Input => VERTEX | AFTER_VERTEX | FRAGMENT,
        Output => VERTEX | AFTER_VERTEX | MESH | FRAGMENT,
        Workgroup => WORKGROUPS,
        TaskPayloadWorkgroupEXT => TASK | MESH,
        RayPayloadKHR => TRACERS,
        IncomingRayPayloadKHR => ANY_HIT | CLOSEST_HIT | MISS,
        HitAttributeKHR => HITS,
        CallableDataKHR => TRACERS | CALLABLE,
        IncomingCallableDataKHR => CALLABLE,
        ShaderRecordBufferKHR => RAYS,
        TileImageEXT => FRAGMENT,
        _ => return None,
    }))
}

pub(super) fn of_builtin(builtin: BuiltIn, class: StorageClass) -> Option<Stages> {
    use BuiltIn::*;
    let (read, written) = match builtin {
        Position | PointSize => (AFTER_VERTEX, VERTEX | AFTER_VERTEX | MESH),
        ClipDistance | CullDistance => (AFTER_VERTEX | FRAGMENT, VERTEX | AFTER_VERTEX | MESH),
        VertexId | VertexIndex | InstanceIndex | BaseVertex | BaseInstance => (VERTEX, 0),
        DrawIndex => (VERTEX | TASK | MESH, 0),
        PrimitiveId => (AFTER_VERTEX | FRAGMENT | HITS, GEOMETRY | MESH),
        InvocationId => (CONTROL | GEOMETRY, 0),
        Layer | ViewportIndex => (FRAGMENT, VERTEX | EVALUATION | GEOMETRY | MESH),
        TessLevelOuter | TessLevelInner => (EVALUATION, CONTROL),
        TessCoord => (EVALUATION, 0),
        PatchVertices => (CONTROL | EVALUATION, 0),
        FragCoord
        | PointCoord
        | FrontFacing
        | SampleId
        | SamplePosition
        | HelperInvocation
        | FullyCoveredEXT
        | BaryCoordKHR
        | BaryCoordNoPerspKHR
        | FragSizeEXT
        | FragInvocationCountEXT
        | ShadingRateKHR => (FRAGMENT, 0),
        SampleMask => (FRAGMENT, FRAGMENT),
        FragDepth | FragStencilRefEXT => (0, FRAGMENT),
        NumWorkgroups | WorkgroupId | LocalInvocationId | GlobalInvocationId
        | LocalInvocationIndex | NumSubgroups | SubgroupId => (WORKGROUPS, 0),
        ViewIndex => (!COMPUTE, 0),
        PrimitiveShadingRateKHR => (0, VERTEX | GEOMETRY | MESH),
        PrimitivePointIndicesEXT
        | PrimitiveLineIndicesEXT
        | PrimitiveTriangleIndicesEXT
        | CullPrimitiveEXT => (0, MESH),
        LaunchIdKHR | LaunchSizeKHR => (RAYS, 0),
        WorldRayOriginKHR | WorldRayDirectionKHR | RayTminKHR | RayTmaxKHR
        | IncomingRayFlagsKHR | CullMaskKHR => (HITS | MISS, 0),
        ObjectRayOriginKHR
        | ObjectRayDirectionKHR
        | ObjectToWorldKHR
        | WorldToObjectKHR
        | InstanceCustomIndexKHR
        | RayGeometryIndexKHR
        | InstanceId => (HITS, 0),
        HitKindKHR | HitTriangleVertexPositionsKHR => (ANY_HIT | CLOSEST_HIT, 0),
        _ => return None,
    };
    Some(Stages(if class == StorageClass::Output {
        written
    } else {
        read
    }))
}
