//! Links outputs through the cache.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, OnceLock};

use super::compiling::Objects;
use super::history::Prerequisites;
use super::objects::Object;
use super::report::Contents;
use super::same_files::SameFiles;
use super::{BuildContext, OutDir};
use crate::base::{
    BindingOptions, Diagnostic, ErrorKind, LinkOptions, Map, RecordReader, RecordWriter, Result,
    Set, Stored, Target,
};
use crate::emit::report;
use crate::host::cache::{Digest, Miss, digest_of, key_of, naga_identity};
use crate::host::paths;
use crate::host::trace::Trace;
use crate::link::ImportScope;
use crate::module::Module;
use crate::pipeline::{self, Finished, Input};
use crate::project::discover::{ActionId, OutputOptions, OutputPlan};
use crate::reflect::{Binding, CodegenInfo, PushConstants, Reflection};
use crate::webgpu::OutputSettings;

type PassError = Box<dyn std::error::Error + Send + Sync>;
type PassFn = dyn Fn(&str, &mut Module) -> Result<(), PassError> + Send + Sync;

/// A user's function over each linked module.
#[derive(Clone)]
pub(crate) struct Pass {
    pub(crate) key: Digest,
    pub(crate) run: Arc<PassFn>,
}

impl fmt::Debug for Pass {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Pass").field(&self.key).finish()
    }
}

/// A finished output.
pub(super) struct Product {
    /// Its SPIR-V and its WGSL; each is empty if it has none.
    forms: [Vec<u8>; 2],
    /// Its reflection as `report.json` has it, and its codegen_info. Most builds never read them.
    pub(super) description: [Vec<u8>; 2],
    described: OnceLock<Option<(Reflection, CodegenInfo)>>,
    pub(super) interface: Digest,
    pub(super) warnings: Vec<Diagnostic>,
    pub(super) used_pins: Set<String>,
    /// See `Agreement::shared`. It depends on other outputs, so it is not cached.
    pub(super) shared_sets: Map<u32, Vec<String>>,
    pub(super) key: Digest,
    pub(super) cached: bool,
}

/// One input of a link.
struct Part<'a> {
    name: &'a str,
    object: &'a Object,
    /// The positions, ascending, of the parts that its imports look in first.
    scope: Option<Arc<[usize]>>,
    /// The files that it imports from, sorted, each with its position.
    modules: Vec<(&'a str, usize)>,
    is_internal: bool,
}

/// An output with a source that did not compile fails with that source's error.
pub(super) fn link_all(outputs: &[OutputPlan], objects: &Objects) -> Vec<Result<Product>> {
    link_each(outputs, objects, |_| true)
}

/// The user's passes run only on what `is_final`.
pub(super) fn link_each(
    outputs: &[OutputPlan],
    objects: &Objects,
    is_final: impl Fn(&OutputPlan) -> bool + Sync,
) -> Vec<Result<Product>> {
    let setup = objects.build.setup;
    let progress = setup.console.progress("Linking", outputs.len());
    let same_files = SameFiles::new(objects);
    setup.jobs.map(outputs, |output| {
        progress.step(&output.name);
        produce(
            objects.build,
            output,
            if is_final(output) { setup.passes } else { &[] },
            &parts_of(output, objects)?,
            same_files.of(output, objects),
        )
    })
}

fn parts_of<'a>(output: &OutputPlan, objects: &'a Objects) -> Result<Vec<Part<'a>>> {
    let mut members = Vec::new();
    let mut by_contents = HashMap::new();
    let mut positions: Map<ActionId, usize> = Map::new();
    for member in &output.members {
        let Some(object) = objects.get(member.action) else {
            continue;
        };
        let (name, object) = (
            &*objects.actions[member.action.0].source.name,
            object.map_err(Clone::clone)?,
        );
        // Two tables that list one file, with defines that do not touch it, share one module.
        let position = *by_contents
            .entry((name, object.digest))
            .or_insert(members.len());
        if position == members.len() {
            members.push((name, object, member));
        }
        positions.insert(member.action, position);
    }
    let mut scopes = Map::new();
    let mut scope_of = |actions: &Arc<[ActionId]>| {
        let scope = scopes.entry(Arc::as_ptr(actions)).or_insert_with(|| {
            let found = actions.iter().filter_map(|action| positions.get(action));
            Set::from_iter(found.copied()).into_iter().collect()
        });
        Arc::clone(scope)
    };
    // An output's own files come before what they import, so the first of two tells whether it is one.
    let parts = members.into_iter().map(|(name, object, member)| {
        let modules = objects
            .linked(member.action)
            .iter()
            .filter_map(|(file, id)| Some((&*file.name, *positions.get(id)?)));
        let modules = Vec::from_iter(Map::from_iter(modules));
        Part {
            name,
            object,
            scope: member.looks_first_in.as_ref().map(&mut scope_of),
            modules,
            is_internal: member.is_internal,
        }
    });
    Ok(parts.collect())
}

fn produce(
    build: &BuildContext,
    output: &OutputPlan,
    passes: &[Pass],
    parts: &[Part],
    files: Map<String, String>,
) -> Result<Product> {
    let BuildContext { setup, history, .. } = build;
    let pass_keys = digest_of(Vec::from_iter(passes.iter().map(|pass| pass.key)));
    // Only a pass sees the name, so permutations with the same inputs share one link.
    let name = output
        .family
        .as_ref()
        .filter(|_| passes.is_empty())
        .unwrap_or(&output.name);
    let options = digest_of((
        name,
        &output.options,
        &build.root,
        &files,
        build.always_wgsl,
    ));
    let naga = (output.options.target == Target::Wgpu).then(naga_identity);
    let digest = |part: &Part| match output.options.debug_info {
        true => part.object.digest,
        false => part.object.digest_without_lines,
    };
    let inputs = parts
        .iter()
        .map(|it| (it.name, digest(it), &it.scope, &it.modules, it.is_internal));
    let key = key_of("link", (options, pass_keys, naga, Vec::from_iter(inputs)));
    // Line numbers reach no output, but they do reach warnings.
    let lines = digest_of(Vec::from_iter(parts.iter().map(|it| it.object.digest)));

    let loaded = setup.cache.load(key).and_then(|entry| {
        let mut reader = RecordReader(&entry);
        let same_lines = reader.digest() == Some(lines);
        let product = Product::read(key, &mut reader).ok_or(Miss::Damaged)?;
        let is_current = (same_lines || product.warnings.is_empty()) && Trace::folder().is_none();
        is_current.then_some(product).ok_or(Miss::Absent)
    });
    let mut deps = Prerequisites::new();
    deps.add("an option or a pin", Some(options));
    deps.add("a pass's key", Some(pass_keys));
    deps.add("naga", naga);
    parts
        .iter()
        .for_each(|it| deps.add(it.name, Some(digest(it))));
    let miss = loaded.as_ref().err().copied();
    let step = if output.options.relocations.is_empty() {
        "link"
    } else {
        "relink"
    };
    history.record(&setup.console, step, &output.name, deps, miss);

    loaded.or_else(|_| {
        let product = finish(build, output, passes, parts, files, key)?;
        let mut out = RecordWriter::default();
        product.write(out.digest(lines));
        setup.cache.store(key, &out.0);
        Ok(product)
    })
}

fn finish(
    build: &BuildContext,
    output: &OutputPlan,
    passes: &[Pass],
    parts: &[Part],
    files: Map<String, String>,
    key: Digest,
) -> Result<Product> {
    let inputs = parts.iter().map(|part| Input {
        scope: ImportScope {
            first: part.scope.as_deref(),
            modules: &part.modules,
            is_internal: part.is_internal,
        },
        listing: &part.object.listing,
        source_info: &part.object.source_info,
        ..Input::from_words(part.name, &part.object.words[..])
    });
    let run_passes = |module: &mut Module| {
        let outcome = passes
            .iter()
            .try_for_each(|pass| (pass.run)(&output.name, module));
        outcome.map_err(|cause| match cause.downcast() {
            Ok(ours) => *ours,
            Err(cause) => {
                Diagnostic::new(ErrorKind::Link, format!("a pass failed: {cause}")).into()
            }
        })
    };
    let passes = (!passes.is_empty()).then_some(run_passes);
    let options = link_options(&output.options, files);
    let settings = OutputSettings {
        debug_info: output.options.debug_info,
        always_wgsl: build.always_wgsl,
    };
    let mut trace = Trace::start(&output.name);
    let observer = trace.as_mut().map(|it| it as _);
    let Finished {
        mut forms,
        mut reflection,
        codegen_info,
        warnings,
        used_pins,
    } = pipeline::build(
        &Vec::from_iter(inputs),
        &options,
        settings,
        passes,
        observer,
    )?;
    for source in sources_of(&mut reflection) {
        *source = paths::from_root(source, &build.root);
    }
    let interface = interface_of(&reflection);
    let description = [report::output_json(&reflection)?, codegen_info.to_record()];
    Ok(Product {
        forms: crate::base::OutputForm::ALL.map(|it| forms.remove(&it).unwrap_or_default()),
        description,
        described: Some((reflection, codegen_info)).into(),
        interface,
        warnings,
        used_pins,
        shared_sets: Map::new(),
        key,
        cached: false,
    })
}

fn link_options(options: &OutputOptions, files: Map<String, String>) -> LinkOptions {
    let flags = options.flags;
    LinkOptions {
        target: options.target,
        create_library: flags.create_library,
        allow_partial_linkage: flags.allow_partial_linkage,
        allow_pointer_mismatch: flags.allow_pointer_mismatch,
        use_highest_version: flags.use_highest_version,
        verify_ids: flags.verify_ids,
        remove_dead_code: flags.remove_dead_code,
        on_collision: Some(options.on_collision.unwrap_or_default()),
        name_ray_shaders: true,
        files,
        bindings: BindingOptions {
            pins: options.pins.clone(),
            stage_check: options.stage_check,
            warns_of_moves: options.on_collision.is_none() && !options.shares_sets,
            relocations: options.relocations.clone(),
        },
    }
}

fn sources_of(reflection: &mut Reflection) -> impl Iterator<Item = &mut String> {
    let bindings = reflection.bindings.iter_mut().map(|it| &mut it.source);
    let blocks = reflection
        .push_constants
        .iter_mut()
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
    let blocks = push_constants.iter().map(|it| PushConstants {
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
    let lists = (
        Vec::from_iter(bindings),
        Vec::from_iter(blocks),
        Vec::from_iter(constants),
    );
    let forms = forms.as_ref().map(|it| (it.spirv, it.wgsl, it.wgpu_source));
    digest_of((entry_points, lists, wgpu_features, forms, types))
}

impl Product {
    /// Its files, by their names in the output folder.
    pub(super) fn files(&self, output: &str) -> impl Iterator<Item = (String, &[u8])> {
        OutDir::files_of(output)
            .into_iter()
            .zip(self.forms.iter().map(Vec::as_slice))
            .filter(|it| !it.1.is_empty())
    }

    /// Empty if it has none.
    pub(super) fn spirv(&self) -> &[u8] {
        &self.forms[0]
    }

    pub(super) fn replace_spirv(&mut self, bytes: Vec<u8>) {
        self.forms[0] = bytes;
    }

    /// Leaves it without files, since its slots are not final.
    pub(super) fn withhold(&mut self) {
        self.forms = Default::default();
    }

    pub(super) fn contents(&self) -> Contents {
        self.forms
            .each_ref()
            .map(|it| (!it.is_empty()).then(|| blake3::hash(it)))
    }

    pub(super) fn described(&self) -> Result<&(Reflection, CodegenInfo)> {
        let read = || {
            Some((
                serde_json::from_slice(&self.description[0]).ok()?,
                CodegenInfo::from_record(&self.description[1])?,
            ))
        };
        let unreadable = || {
            Diagnostic::new(ErrorKind::Io, "cannot read a link's entry in the cache")
                .help("remove the cache")
                .into()
        };
        self.described
            .get_or_init(read)
            .as_ref()
            .ok_or_else(unreadable)
    }

    fn write(&self, out: &mut RecordWriter) {
        out.bytes(&self.forms[0])
            .bytes(&self.forms[1])
            .bytes(&self.description[0])
            .bytes(&self.description[1]);
        out.digest(self.interface);
        out.value(&self.warnings).value(&self.used_pins);
    }

    fn read(key: Digest, reader: &mut RecordReader) -> Option<Self> {
        Some(Self {
            forms: [reader.bytes()?.into(), reader.bytes()?.into()],
            description: [reader.bytes()?.into(), reader.bytes()?.into()],
            described: OnceLock::new(),
            interface: reader.digest()?,
            warnings: reader.value()?,
            used_pins: reader.value()?,
            shared_sets: Map::new(),
            key,
            cached: true,
        })
    }
}
