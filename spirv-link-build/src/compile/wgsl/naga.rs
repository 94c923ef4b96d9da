//! Calls naga, and turns its errors into ours.

use std::sync::LazyLock;

use naga::ShaderStage;
use naga::back::spv;
use naga::proc::{BoundsCheckPolicies, BoundsCheckPolicy};
use naga::valid::{Capabilities, ModuleInfo, ValidationError, ValidationFlags, Validator};

use super::edits::{Edited, Edits};
use super::file::WgslFile;
use super::{aliases, bisect, pointers, uses};
use crate::base::{Diagnostic, Label, Result, Target, Version};
use crate::compile::text::fault;
use crate::module::Module;
use crate::webgpu::naga_messages::{causes_of, reword};

/// Every capability, except those that need a device feature and that naga can do without.
static CAPABILITIES: LazyLock<naga::FastHashSet<spv::Capability>> = LazyLock::new(|| {
    use spv::Capability::{self, DotProduct, Int8};
    // Capabilities are numbered in blocks, all of them below this so far.
    const NUMBERS: u32 = 8192;
    let all = (0..NUMBERS).filter_map(Capability::from_u32);
    all.filter(|one| !matches!(one, Int8 | DotProduct))
        .collect()
});

pub(super) struct Parsed {
    pub module: naga::Module,
    info: ModuleInfo,
    pub edited: Edited,
}

pub(super) fn read(source: &WgslFile, edited: &Edited) -> Result<naga::Module, Diagnostic> {
    use naga::front::wgsl::parse_str;
    parse_str(&edited.text).map_err(|error| {
        let plain = fault(reword(error.message()));
        let mut explained = with_labels(plain, error.labels(), source, edited);
        if explained.location.is_none() {
            let fails =
                |text: &str| parse_str(text).is_err_and(|it| it.message() == error.message());
            let offset = bisect::culprit(&edited.text, &fails);
            explained.location = offset.map(|it| source.location(edited.source_of(it).1));
        }
        explained.notes.extend(error.notes().map(String::from));
        if error.message().starts_with("no definition in scope")
            && is_call(error.labels().next(), edited)
        {
            return explained.help(
                "to call a function of another file, import `package::file::name`, or declare \
                 it: `fn name(x: f32) -> f32;`",
            );
        }
        explained
    })
}

fn is_call(label: Option<(naga::Span, &str)>, edited: &Edited) -> bool {
    let after = label.and_then(|(span, _)| edited.text.get(span.to_range()?.end..));
    after.is_some_and(|after| after.trim_start().starts_with('('))
}

pub(super) fn parse(source: &WgslFile, edits: &Edits) -> Result<Parsed> {
    let edited = edits.apply(source.text());
    let mut module = read(source, &edited)?;
    aliases::unify(&mut module);
    let mut info = validate_apart(source, &edited, &mut module)?;
    if pointers::pass_copies(&mut module) {
        info = validate_apart(source, &edited, &mut module)?;
    }
    Ok(Parsed {
        module,
        info,
        edited,
    })
}

/// Hides clashes of bindings and override ids between modules, which the linker resolves later.
fn validate_apart(
    source: &WgslFile,
    edited: &Edited,
    module: &mut naga::Module,
) -> Result<ModuleInfo, Diagnostic> {
    if source.composed.units.len() == 1 {
        return validate(source, edited, module);
    }
    let unit = |name: &Option<String>| source.origin_of(name).unit.0 as u32;
    let toggle_groups = |module: &mut naga::Module| {
        for (_, variable) in module.global_variables.iter_mut() {
            if let Some(slot) = &mut variable.binding {
                slot.group ^= unit(&variable.name).reverse_bits();
            }
        }
    };
    toggle_groups(module);
    let overrides = module
        .overrides
        .iter_mut()
        .filter(|it| unit(&it.1.name) != 0);
    let ids = Vec::from_iter(overrides.map(|(handle, it)| (handle, it.id.take())));
    let info = validate(source, edited, module);
    toggle_groups(module);
    for (handle, id) in ids {
        module.overrides[handle].id = id;
    }
    info
}

fn validate(
    source: &WgslFile,
    edited: &Edited,
    module: &naga::Module,
) -> Result<ModuleInfo, Diagnostic> {
    let capabilities = match source.request.target {
        Target::Wgpu => Capabilities::all(),
        _ => spv::supported_capabilities(),
    };
    let mut validator = Validator::new(ValidationFlags::all(), capabilities);
    validator.validate(module).map_err(|error| {
        let message = causes_of(error.as_inner());
        // The spans go from the whole function inwards.
        let mut labels: Vec<_> = error.spans().map(|(span, _)| (*span, "")).collect();
        labels.reverse();
        let mut explained = with_labels(fault(message), labels.into_iter(), source, edited);
        if let ValidationError::EntryPoint { name, .. } | ValidationError::Function { name, .. } =
            error.as_inner()
            && let Some(function) = source.declared_with("fn").find(|it| it.name.text == name)
        {
            explained
                .location
                .get_or_insert_with(|| source.location(function.name.start));
        }
        explained
    })
}

/// The first label is the error's location. A later one is shown only if it has text.
fn with_labels<'a>(
    mut diagnostic: Diagnostic,
    labels: impl Iterator<Item = (naga::Span, &'a str)>,
    source: &WgslFile,
    edited: &Edited,
) -> Diagnostic {
    for (range, text) in labels.filter_map(|(span, text)| Some((span.to_range()?, text))) {
        let is_first = diagnostic.location.is_none();
        let start = edited.source_of(range.start).1;
        let says_nothing = text.is_empty() || is_first && diagnostic.message.contains(text);
        let mut label = Label::new(source.location(start), if says_nothing { "" } else { text });
        // What an edit wrote is not in the user's file.
        let spanned = edited.text.get(range).and_then(|all| all.lines().next());
        let own = source.composed.rest_of_source(start);
        label.name = spanned.filter(|it| own.starts_with(it)).map(String::from);
        if is_first || !says_nothing {
            diagnostic = diagnostic.label(label);
        }
    }
    diagnostic
}

pub(super) fn write(source: &WgslFile, parsed: &Parsed) -> Result<Module> {
    let version = source.request.target.compile_version();
    let mut module = write_module(
        source,
        &parsed.module,
        &parsed.info,
        &parsed.edited,
        version,
    )?;
    uses::restore(&mut module, &parsed.module, false)?;
    Ok(module)
}

/// Writes an [outline](uses::outline) of a module that naga cannot write as SPIR-V.
pub(super) fn write_outline(source: &WgslFile, parsed: &Parsed) -> Result<Module> {
    let outline = uses::outline(&parsed.module);
    let info = Validator::new(ValidationFlags::empty(), Capabilities::all()).validate(&outline);
    let info = info.map_err(|cause| {
        fault(format!(
            "naga cannot write this: {}",
            causes_of(cause.as_inner())
        ))
    })?;
    // Mesh stages need a later SPIR-V than wgpu's. An outline is never written, so it can claim the older.
    let version = source.request.target.compile_version();
    let is_mesh = |it: &naga::EntryPoint| matches!(it.stage, ShaderStage::Task | ShaderStage::Mesh);
    let needed = if outline.entry_points.iter().any(is_mesh) {
        Version::V1_4
    } else {
        version
    };
    let mut module = write_module(source, &outline, &info, &parsed.edited, needed)?;
    module.version = version;
    uses::restore(&mut module, &parsed.module, true)?;
    Ok(module)
}

fn write_module(
    source: &WgslFile,
    parsed: &naga::Module,
    info: &ModuleInfo,
    edited: &Edited,
    version: Version,
) -> Result<Module> {
    let request = source.request;
    // wgpu adds its own checks when it loads a module.
    let index = match request.target {
        Target::Wgpu => BoundsCheckPolicy::Unchecked,
        _ => BoundsCheckPolicy::Restrict,
    };
    let options = spv::Options {
        lang_version: (1, version.minor()),
        // naga's default would flip Y, which wgpu does not undo for a SPIR-V module.
        flags: spv::WriterFlags::DEBUG
            | spv::WriterFlags::LABEL_VARYINGS
            | spv::WriterFlags::CLAMP_FRAG_DEPTH,
        bounds_check_policies: BoundsCheckPolicies {
            index,
            ..Default::default()
        },
        // This only marks the variables. The linker knows which entry points reach them.
        zero_initialize_workgroup_memory: spv::ZeroInitializeWorkgroupMemoryMode::Native,
        capabilities: Some(CAPABILITIES.clone()),
        force_loop_bounding: false,
        debug_info: request.debug_info.has_lines().then(|| spv::DebugInfo {
            source_code: &edited.text,
            file_name: request.name,
            // Tools from before 2024 refuse a module that names WGSL.
            language: spv::SourceLanguage::Unknown,
        }),
        ..Default::default()
    };
    let words = spv::write_vec(parsed, info, &options, None);
    let target = request.target;
    let words = words.map_err(|cause| {
        fault(format!(
            "naga cannot write this for {target}: {}",
            causes_of(&cause)
        ))
    })?;
    let mut module = Module::read_words(request.name, &words)?;
    // naga leaves this out, and a `binding_array` without a length is invalid without it.
    let is_unbounded = |id| module.def(module.content_type(id)).op == spirv::Op::TypeRuntimeArray;
    if module.variables().any(is_unbounded) {
        let capability = spirv::Capability::RuntimeDescriptorArray as u32;
        module.capabilities.insert(capability);
        module
            .extensions
            .insert("SPV_EXT_descriptor_indexing".into());
    }
    // naga declares every capability that a type could need, and each demands a device feature.
    module.drop_capabilities(&module.unused_capabilities());
    Ok(module)
}
