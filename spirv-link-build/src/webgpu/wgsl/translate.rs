//! Writes a lowered module as WGSL, through naga's SPIR-V reader and WGSL writer.

use naga::proc::NameKey;

use naga::back::wgsl::{WriterFlags, write_string};
use naga::compact::KeepUnused;
use naga::keywords::wgsl::{BUILTIN_IDENTIFIER_SET, BUILTIN_IDENTIFIERS, RESERVED_SET};
use naga::valid::{ModuleInfo, ValidationFlags, Validator};
use naga::{AddressSpace, GlobalVariable, Handle};
use spirv::{BuiltIn, Capability, Decoration, Op, StorageClass};

use super::names::{Namer, describe_override};
use super::sources::Sources;
use super::text::{Text, inexpressible};
use super::{constant_operands, formulas, ir, overrides, repair, statements, uniformity};
use crate::base::{
    Label, LinkOptions, Location, Map, NumberKind, Result, Set, Stage, catch_panic, mentions,
};
use crate::module::{Id, Module, View};
use crate::reflect::Reflection;
use crate::webgpu::check::{self, GRANTABLE, Loaded};
use crate::webgpu::naga_messages::causes_of;
use crate::webgpu::{layer_counts, open_constants};

/// naga's writer changes a name that ends in a digit. A name that must stay is therefore written as
/// this prefix, a number and `x`, and restored afterwards.
const PLACEHOLDER: &str = "spirv_link_name";

/// Notes in `reflection` what things are called.
pub(super) fn translate(
    module: &Module,
    reflection: &mut Reflection,
    sources: &Sources,
    options: &LinkOptions,
) -> Result<Text> {
    let mut namer = Namer::new(BUILTIN_IDENTIFIERS.iter().copied());
    let mut names = namer.entry_points(reflection);
    let (declared, mut by_id) = (sources.overrides(module), Map::new());
    let wanted = Namer::wanted_for_overrides(reflection);
    for (constant, wanted) in reflection.spec_constants.iter_mut().zip(wanted) {
        let name = namer.name(&wanted, |_| false);
        describe_override(
            constant,
            declared.get(&constant.id).map(|it| it.1),
            &name,
            options,
        );
        by_id.insert(constant.id, name.clone());
        names.push(name);
    }
    check_built_ins(module)?;
    let mut own = module.clone();
    // naga's reader would take these for its own structs, which WGSL can neither name nor construct.
    for ty in module.globals.iter().filter(|it| it.op == Op::TypeStruct) {
        if let Some(name) = module.name(ty.id).filter(|it| it.starts_with("__")) {
            own.rename(ty.id, name.trim_start_matches('_'));
        }
    }
    let followers = open_constants::take_as_set(&mut own);
    constant_operands::hide(&mut own)?;
    layer_counts::ask_as_samples(&mut own)?;
    let loaded = check::load(&own, true, &|read| repair::repair(module, read))?;
    let sizes = Sizes::new(module, &by_id);
    let written = catch_panic(|| write(loaded, reflection, &names, &sizes))
        .unwrap_or_else(|| Err("it crashed".into()));
    let code = written
        .map_err(|cause| inexpressible(format!("naga cannot write the output as WGSL: {cause}")))?;

    let mut pieces = code.split(PLACEHOLDER);
    let mut code = pieces.next().unwrap_or_default().to_owned();
    for (number, rest) in pieces.filter_map(|it| it.split_once('x')) {
        let name = number.parse().ok().and_then(|at: usize| names.get(at));
        code.extend([name.map_or("", String::as_str), rest]);
    }
    overrides::restore_defaults(&mut code, &followers, &by_id, (sources, module))?;
    // naga's writer forgets this unless a declaration has that type.
    if module.has_capability(Capability::Float16)
        && mentions(&code, "f16")
        && !code.contains("enable f16;")
    {
        code.insert_str(0, "enable f16;\n");
    }
    let extensions = String::from_iter(
        code.split_inclusive('\n')
            .take_while(|it| it.starts_with("enable ")),
    );
    // Every input of a stage passes through a variable, so a browser would refuse most sampling.
    if reflection
        .entry_points
        .iter()
        .any(|it| it.stage == Stage::Fragment)
    {
        code.insert_str(
            extensions.len(),
            "diagnostic(off, derivative_uniformity);\n\n",
        );
    }
    Ok(Text { code, extensions })
}

/// Refuses the built-ins that WGSL lacks, at the first line that uses one.
fn check_built_ins(module: &Module) -> Result<()> {
    let of_member = |base: Id, index: Option<Id>| {
        let member = module.constant_bits(index?)? as u32;
        BuiltIn::from_u32(
            module
                .member_decoration(module.pointee(base), member, Decoration::BuiltIn)?
                .value()?,
        )
    };
    for function in &module.functions {
        let mut place = Location::file(module.location(function.def.id).file);
        for &inst in &function.body {
            let built_in = match module.view(inst) {
                View::Line { line, column } => {
                    let [file] = module.operands(inst).leading();
                    place = Location::new(module.text(module.def(file)), line, column);
                    continue;
                }
                View::AccessChain { base, mut indices } if module.is_stage_io(base) => module
                    .builtin_of(base)
                    .or_else(|| of_member(base, indices.next())),
                View::Load { pointer } | View::Store { pointer, .. } => module.builtin_of(pointer),
                _ => None,
            };
            if let Some(built_in @ (BuiltIn::PointSize | BuiltIn::PointCoord)) = built_in {
                let name = format!("gl_{built_in:?}");
                let fault = inexpressible(format!("WGSL has no `{name}`"));
                let fault = fault.label(Label {
                    name: Some(name),
                    ..Label::new(place, "")
                });
                return Err(fault
                    .help("points are one pixel wide in WebGPU: draw a quad for a larger one")
                    .into());
            }
        }
    }
    Ok(())
}

/// `names` are those of the entry points, then of the overrides.
fn write(
    mut loaded: Loaded,
    reflection: &Reflection,
    names: &[String],
    sizes: &Sizes,
) -> Result<String, String> {
    uniformity::pass_as_parameters(&mut loaded);
    let module = &mut loaded.module;
    ir::functions_mut(module).for_each(statements::rewrite);
    // Compacting removes an override without a name, even if a size needs it.
    for (_, own) in module.overrides.iter_mut().filter(|it| it.1.id.is_some()) {
        own.name.get_or_insert_default();
    }
    naga::compact::compact(module, KeepUnused::Yes);
    avoid_names(module, names);
    let placeholder = |at: usize| format!("{PLACEHOLDER}{at}x");
    for (at, entry) in module.entry_points.iter_mut().enumerate() {
        entry.name = placeholder(at);
    }
    let constants = reflection
        .spec_constants
        .iter()
        .zip(module.entry_points.len()..);
    let constants = Map::from_iter(constants.map(|it| (it.0.id, it)));
    for (_, own) in module.overrides.iter_mut() {
        if let Some(&(constant, at)) = own.id.and_then(|id| constants.get(&id.into())) {
            own.name = Some(placeholder(at));
            own.id = own.id.filter(|_| constant.wgsl_name.is_none());
            own.init = own.init.filter(|_| !constant.required);
        }
    }
    let info = Validator::new(ValidationFlags::empty(), GRANTABLE).validate(module);
    let info = info.map_err(|it| causes_of(it.as_inner()))?;
    let (code, unnamed) = (
        write_string(module, &info, WriterFlags::empty()),
        unnamed_resources(module, &info, reflection),
    );
    let mut code = code.map_err(|it| causes_of(&it))?;
    let written = std::cell::LazyCell::new(|| written_names(module));
    for (at, variables) in unnamed.iter().enumerate().filter(|it| !it.1.is_empty()) {
        let start = code
            .find(&format!("fn {}(", placeholder(at)))
            .and_then(|head| Some(head + code[head..].find('\n')? + 1));
        let uses = variables.iter().map(|&it| {
            let address = if module.global_variables[it].space == AddressSpace::Handle {
                ""
            } else {
                "&"
            };
            format!(
                "    _ = {address}{};\n",
                written[&NameKey::GlobalVariable(it)]
            )
        });
        code.insert_str(start.unwrap_or(0), &String::from_iter(uses));
    }
    for (at, entry) in module.entry_points.iter().enumerate() {
        let head = code.find(&format!("fn {}(", placeholder(at))).unwrap_or(0);
        // naga's writer leaves this out.
        if entry.early_depth_test == Some(naga::EarlyDepthTest::Force) {
            code.insert_str(head, "@early_depth_test(force)\n");
        }
        if let Some(size) = sizes.workgroups.get(&at)
            && let Some(start) = code[..head].rfind("@workgroup_size(")
        {
            code.replace_range(start..head, &format!("@workgroup_size({size})\n"));
        }
    }
    let shared = module
        .global_variables
        .iter()
        .filter(|it| it.1.space == AddressSpace::WorkGroup);
    for ((variable, _), length) in shared.zip(&sizes.lengths) {
        if let Some(length) = length
            && let Some(start) = code.find(&format!(
                "var<workgroup> {}: ",
                written[&NameKey::GlobalVariable(variable)]
            ))
            && let Some(end) = code[start..].find(">;")
            && let Some(comma) = code[..start + end].rfind(',')
        {
            code.replace_range(comma..start + end, &format!(", {length}"));
        }
    }
    Ok(code)
}

/// The sizes that depend on overrides, as WGSL. naga knows only their defaults.
struct Sizes {
    /// These are keyed by the entry point's position.
    workgroups: Map<usize, String>,
    /// Each `Workgroup` variable has an entry, in the order in which naga reads them.
    lengths: Vec<Option<String>>,
}

impl Sizes {
    fn new(module: &Module, names: &Map<u32, String>) -> Self {
        let open = &module.declared.open;
        let spell = |it| formulas::spell(it, NumberKind::Unsigned, names);
        let workgroups = module
            .entry_points
            .iter()
            .enumerate()
            .filter_map(|(at, entry)| {
                let axes = open.workgroup_sizes.get(&entry.function)?;
                Some((at, Vec::from_iter(axes.iter().map(spell)).join(", ")))
            });
        let variables = module.variables_in(StorageClass::Workgroup).into_iter();
        Self {
            workgroups: workgroups.collect(),
            lengths: variables
                .map(|id| open.lengths.get(&id).map(spell))
                .collect(),
        }
    }
}

/// The names that naga's writer chooses, computed in the same way.
fn written_names(module: &naga::Module) -> naga::FastHashMap<NameKey, String> {
    let mut names = Default::default();
    let none = naga::proc::CaseInsensitiveKeywordSet::empty();
    naga::proc::Namer::default().reset(
        module,
        &RESERVED_SET,
        &BUILTIN_IDENTIFIER_SET,
        none,
        &["__", "_naga"],
        &mut names,
    );
    names
}

/// naga's writer leaves out what no value depends on, but each entry point must name each resource
/// that the reflection gives it. Returns those that it would not, by entry point.
fn unnamed_resources(
    module: &naga::Module,
    info: &ModuleInfo,
    reflection: &Reflection,
) -> Vec<Vec<Handle<GlobalVariable>>> {
    let mut variables: Map<_, Vec<_>> = Map::new();
    for (handle, variable) in module.global_variables.iter() {
        variables
            .entry(variable.binding.map(|it| (it.group, it.binding)))
            .or_default()
            .push(handle);
    }
    let mut unused = vec![Vec::new(); module.entry_points.len()];
    for binding in &reflection.bindings {
        let on_slot = variables
            .get(&Some((binding.set, binding.binding)))
            .map_or(&[][..], Vec::as_slice);
        let is_named = |&&it: &&Handle<GlobalVariable>| {
            module.global_variables[it].name.as_ref() == Some(&binding.name)
        };
        for &at in &binding.used_by {
            let uses = info.get_entry_point(at);
            if on_slot.iter().all(|&it| uses[it].is_empty()) {
                unused[at].extend(on_slot.iter().find(is_named).or(on_slot.first()));
            }
        }
    }
    unused
}

/// Renames everything else that could get one of `names`, and drops mangled parameter lists.
fn avoid_names(module: &mut naga::Module, names: &[String]) {
    // The writer adds and removes only digits and underscores.
    let letters = |name: &str| name.replace(|it: char| !it.is_alphabetic(), "");
    let taken = Set::<String>::from_iter(names.iter().map(|it| letters(it)));
    let rename = |name: &mut Option<String>, unnamed: &str| {
        let given = name
            .as_deref()
            .and_then(|it| it.split('(').next())
            .filter(|it| !it.is_empty());
        let mut new = given.unwrap_or(unnamed).replace(PLACEHOLDER, "name");
        while taken.contains(&letters(&new)) {
            new += "_inner";
        }
        *name = Some(new);
    };
    let named = module.types.iter().filter(|it| it.1.name.is_some());
    for handle in Vec::from_iter(named.map(|it| it.0)) {
        let mut ty = module.types[handle].clone();
        rename(&mut ty.name, "Unnamed");
        if module.types.get(&ty).is_none() {
            module.types.replace(handle, ty);
        }
    }
    for (_, it) in module.constants.iter_mut().filter(|it| it.1.name.is_some()) {
        rename(&mut it.name, "constant");
    }
    for (_, it) in module.global_variables.iter_mut() {
        rename(&mut it.name, "global");
    }
    for function in ir::functions_mut(module) {
        rename(&mut function.name, "function");
        for it in &mut function.arguments {
            rename(&mut it.name, "param");
        }
        for (_, it) in function.local_variables.iter_mut() {
            rename(&mut it.name, "local");
        }
    }
}
