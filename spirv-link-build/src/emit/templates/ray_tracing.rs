
/// Names the region of the shader binding table in which a group's records lie.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShaderGroupKind {
    /// One ray-generation stage.
    RayGeneration,
    /// One miss stage.
    Miss,
    /// Any of a closest-hit, an any-hit and an intersection stage.
    Hit,
    /// One callable stage.
    Callable,
}

/// A shader group of a ray-tracing pipeline. Its stages are positions among the output's ray-tracing stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ShaderGroup {
    /// What the group is for.
    pub kind: ShaderGroupKind,
    /// The one stage of a group that is not a hit group.
    pub general: Option<u32>,
    /// The closest-hit stage of a hit group.
    pub closest_hit: Option<u32>,
    /// The any-hit stage of a hit group.
    pub any_hit: Option<u32>,
    /// The intersection stage of a hit group that is not for triangles.
    pub intersection: Option<u32>,
    /// How many bytes its stages read from their record, after the handle.
    pub record_size: usize,
}

/// A record of the shader binding table. The functions of `ray_tracing::records` make these.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ShaderRecord {
    /// The position of its group in `GROUPS`.
    pub group: usize,
    /// The bytes after the group's handle.
    pub data: Vec<u8>,
}

/// The properties of a device that decide how its shader binding tables are laid out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BindingTableLimits {
    /// `shaderGroupHandleSize`.
    pub handle_size: u32,
    /// `shaderGroupHandleAlignment`.
    pub handle_alignment: u32,
    /// `shaderGroupBaseAlignment`.
    pub base_alignment: u32,
}

/// The records of one kind in a shader binding table. All numbers are bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct BindingTableRegion {
    /// From the start of the table.
    pub offset: u64,
    /// From one record to the next.
    pub stride: u64,
    /// This is 0 if there is no record.
    pub size: u64,
}

/// A shader binding table. Copy `bytes` to a device address that is a multiple of the base alignment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct BindingTable {
    /// The whole table.
    pub bytes: Vec<u8>,
    /// Each ray-generation group has a region of its own.
    pub ray_generation: Vec<BindingTableRegion>,
    /// The records of the miss groups.
    pub miss: BindingTableRegion,
    /// The records of the hit groups.
    pub hit: BindingTableRegion,
    /// The records of the callable groups.
    pub callable: BindingTableRegion,
}

impl BindingTable {
    /// An output's `ray_tracing::binding_table` calls this with its groups.
    pub fn new(groups: &[ShaderGroup], limits: BindingTableLimits, handles: &[u8], records: &[ShaderRecord]) -> Self {
        let handle_size = limits.handle_size as usize;
        assert!(handles.len() >= groups.len() * handle_size, "the table needs the handles of all {} groups", groups.len());
        let of_kind = |kind: ShaderGroupKind| -> Vec<(usize, &[u8])> {
            let given = records.iter().filter(|it| groups[it.group].kind == kind).map(|it| (it.group, &it.data[..]));
            if kind == ShaderGroupKind::Hit && given.clone().next().is_some() {
                return given.collect();
            }
            let own = (0..groups.len()).filter(|&at| groups[at].kind == kind);
            own.map(|at| given.clone().find(|it| it.0 == at).unwrap_or((at, &[]))).collect()
        };
        let mut bytes = Vec::new();
        let mut append = |records: &[(usize, &[u8])]| {
            let sizes = records.iter().map(|&(group, data)| handle_size + groups[group].record_size.max(data.len()));
            let stride = sizes.max().unwrap_or(0).next_multiple_of(limits.handle_alignment as usize);
            let (offset, size) = (bytes.len().next_multiple_of(limits.base_alignment as usize), stride * records.len());
            bytes.resize(offset + size, 0);
            for (at, &(group, data)) in records.iter().enumerate() {
                let (handle, rest) = bytes[offset + at * stride..].split_at_mut(handle_size);
                handle.copy_from_slice(&handles[group * handle_size..][..handle_size]);
                rest[..data.len()].copy_from_slice(data);
            }
            BindingTableRegion { offset: offset as u64, stride: stride as u64, size: size as u64 }
        };
        let ray_generation = of_kind(ShaderGroupKind::RayGeneration).chunks(1).map(&mut append).collect();
        let [miss, hit, callable] = [ShaderGroupKind::Miss, ShaderGroupKind::Hit, ShaderGroupKind::Callable].map(|it| append(&of_kind(it)));
        Self { bytes, ray_generation, miss, hit, callable }
    }
}
