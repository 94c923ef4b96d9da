//! The result of linking one output.

use std::sync::{Arc, OnceLock};

use crate::base::{
    Diagnostic, ErrorKind, Map, OutputForm, RecordReader, RecordWriter, Result, Set, Stored,
};
use crate::emit::report;
use crate::host::{Digest, paths};
use crate::pipeline::Finished;
use crate::reflect::{CodegenInfo, Reflection};

#[derive(Clone)]
pub(crate) struct Product {
    /// The contents of its file, for each form that it has.
    pub forms: Map<OutputForm, Vec<u8>>,
    /// Its reflection as `report.json` has it.
    pub reflection_json: Vec<u8>,
    pub codegen_record: Vec<u8>,
    /// The two fields above, once they are parsed. Most builds never need that.
    pub(super) parsed: Arc<OnceLock<Option<(Reflection, CodegenInfo)>>>,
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
        out.value(&self.warnings).value(&self.used_pins);
    }

    fn read(reader: &mut RecordReader) -> Option<Self> {
        Some(Self {
            forms: reader.value()?,
            reflection_json: reader.value()?,
            codegen_record: reader.value()?,
            parsed: Arc::default(),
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
