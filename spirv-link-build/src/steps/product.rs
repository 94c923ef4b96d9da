//! The result of linking one output.

use std::sync::{Arc, OnceLock};

use crate::base::{
    Diagnostic, ErrorKind, Map, OutputForm, RecordReader, RecordWriter, Result, Set, Stored,
};
use crate::emit::report;
use crate::host::{Digest, digest_of, paths};
use crate::pipeline::Finished;
use crate::reflect::{Binding, CodegenInfo, EntryPoint, PushConstants, Reflection};

#[derive(Clone)]
pub(crate) struct Product {
    /// The contents of its file, for each form that it has.
    pub forms: Map<OutputForm, Vec<u8>>,
    /// Its reflection as `report.json` has it.
    pub reflection_json: Vec<u8>,
    pub(super) codegen_record: Vec<u8>,
    /// The two fields above, once they are parsed. Most builds never need that.
    parsed: Arc<OnceLock<Option<(Reflection, CodegenInfo)>>>,
    /// The digest of what an application relies on.
    pub interface: Digest,
    pub warnings: Vec<Diagnostic>,
    pub used_pins: Set<String>,
    /// The libraries in each set that it shares. Other outputs decide that, so it is not cached.
    pub(super) shared_sets: Map<u32, Vec<String>>,
    pub is_reused: bool,
}

impl Product {
    /// `root` is the name of the shader folder, from which the reflection names its files.
    pub(super) fn new(mut finished: Finished, root: &str) -> Result<Self> {
        for source in sources_of(&mut finished.reflection) {
            *source = paths::from_root(source, root);
        }
        let importers = std::mem::take(&mut finished.codegen_info.importers).into_iter();
        let from_root = |name: String| paths::from_root(&name, root);
        finished.codegen_info.importers = importers
            .map(|it| (from_root(it.0), from_root(it.1)))
            .collect();
        Ok(Self {
            forms: finished.forms,
            reflection_json: report::output_json(&finished.reflection)?,
            codegen_record: finished.codegen_info.to_record(),
            interface: interface_of(&finished.reflection),
            parsed: Arc::new(Some((finished.reflection, finished.codegen_info)).into()),
            warnings: finished.warnings,
            used_pins: finished.used_pins,
            shared_sets: Map::new(),
            is_reused: false,
        })
    }

    /// The digest of each of its files.
    pub fn contents(&self) -> Map<OutputForm, Digest> {
        let forms = self.forms.iter();
        forms
            .map(|(&form, bytes)| (form, blake3::hash(bytes)))
            .collect()
    }

    pub fn described(&self) -> Result<&(Reflection, CodegenInfo)> {
        let parse = || {
            let reflection = serde_json::from_slice(&self.reflection_json).ok()?;
            Some((reflection, CodegenInfo::from_record(&self.codegen_record)?))
        };
        self.parsed.get_or_init(parse).as_ref().ok_or_else(|| {
            let fault = Diagnostic::new(ErrorKind::Io, "cannot read a link's entry in the cache");
            fault.help("remove the cache").into()
        })
    }
}

impl Stored for Product {
    fn write(&self, out: &mut RecordWriter) {
        out.value(&self.forms)
            .value(&self.reflection_json)
            .value(&self.codegen_record);
        out.value(&self.interface)
            .value(&self.warnings)
            .value(&self.used_pins);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self {
            forms: reader.value()?,
            reflection_json: reader.value()?,
            codegen_record: reader.value()?,
            parsed: Arc::default(),
            interface: reader.value()?,
            warnings: reader.value()?,
            used_pins: reader.value()?,
            shared_sets: Map::new(),
            is_reused: false,
        })
    }
}

fn sources_of(reflection: &mut Reflection) -> impl Iterator<Item = &mut String> {
    let bindings = reflection.bindings.iter_mut().map(|it| &mut it.source);
    let blocks = reflection
        .push_constants
        .iter_mut()
        .chain(&mut reflection.shader_records)
        .map(|it| &mut it.source);
    let constants = reflection
        .spec_constants
        .iter_mut()
        .map(|it| &mut it.source);
    bindings.chain(blocks).chain(constants)
}

/// Hashes what an application relies on, without where it came from.
fn interface_of(reflection: &Reflection) -> Digest {
    let Reflection {
        entry_points,
        bindings,
        push_constants,
        shader_records,
        spec_constants,
        imports: _,
        exports: _,
        wgpu_features,
        forms,
        types,
    } = reflection;
    let bindings = bindings.iter().map(|it| Binding {
        source: String::new(),
        declared: it.slot(),
        moved_because: None,
        ..it.clone()
    });
    let blocks = push_constants
        .iter()
        .chain(shader_records)
        .map(|it| PushConstants {
            source: String::new(),
            ..it.clone()
        });
    let constants = spec_constants.iter().map(|it| {
        (
            &it.name,
            it.id,
            it.scalar,
            it.default_bits,
            it.required,
            &it.wgsl_name,
        )
    });
    let entry_points = Vec::from_iter(entry_points.iter().map(|it| EntryPoint {
        wgpu_limits: Map::new(),
        ..it.clone()
    }));
    let lists = (
        Vec::from_iter(bindings),
        Vec::from_iter(blocks),
        Vec::from_iter(constants),
    );
    let forms = forms.as_ref().map(|it| (it.spirv, it.wgsl, it.wgpu_source));
    digest_of((entry_points, lists, wgpu_features, forms, types))
}
