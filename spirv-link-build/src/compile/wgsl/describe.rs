//! The interface of a WGSL file, for importers in GLSL.

use naga::TypeInner;

use super::constants::{is_float, reached, remove_others};
use super::defines;
use super::edits::Edits;
use super::file::WgslFile;
use super::scan::{Item, Visibility};
use super::specialize::initialised_variables;
use crate::base::{Map, Sort};
use crate::compile::interface::describe::{Describer, SourceFacts};
use crate::compile::interface::{Interface, ItemKind, Layout, Spelling};
use crate::module::{Id, Module};

const UNFIT: &str = "its value fits no type of GLSL's";

/// `module` is naga's output for `parsed`, with its exports marked and its names not yet restored.
pub(super) fn describe(source: &WgslFile, parsed: &naga::Module, module: &Module) -> Interface {
    let mut describer = Describer::new(facts(source, parsed));
    let globals = module
        .globals
        .iter()
        .filter(|it| !module.is_stage_io(it.id) && !matches!(it.op, spirv::Op::Constant));
    let ids = Map::<String, Id>::from_iter(
        globals.filter_map(|it| Some((module.name(it.id)?.into(), it.id))),
    );
    let named = source
        .items
        .iter()
        .filter(|it| it.keyword != "const_assert");
    let mut offered = Vec::from_iter(named.map(|item| (item, source.origin(item.name.text))));
    offered.retain(|it| it.1.visibility > Visibility::Private);
    offered.order_by(|a, b| a.1.exposed.cmp(&b.1.exposed));
    let mut constants = Vec::new();
    for (item, origin) in &offered {
        let is_foreign = source.unit(origin).is_foreign;
        let kind = match (item.keyword, ids.get(item.name.text)) {
            ("fn", _) if !is_foreign => continue,
            ("struct", Some(&id)) => describer.structure(module, id),
            ("override", Some(&id)) if !is_foreign && module.def(id).is_specializable() => {
                match uses_overrides(source, item) {
                    true => Err("its default follows another override".into()),
                    false => describer.global(module, id),
                }
            }
            ("const" | "override", _) if !is_foreign || item.keyword == "const" => {
                constants.push(*item);
                continue;
            }
            _ if is_foreign => {
                Err("it is re-exported from another language; include its own module".into())
            }
            ("var", Some(&id)) if module.is_state(id) && origin.exposed != origin.name => {
                Err("it is re-exported under another name".into())
            }
            ("var", Some(&id)) if is_split(module, id) => {
                Err("a uniform buffer keeps the columns of its matrices of two rows apart".into())
            }
            ("var", Some(&id)) => describer.global(module, id),
            ("alias", _) => Err("GLSL has no type aliases".into()),
            _ => Err("naga writes no SPIR-V for it".into()),
        };
        describer.add(&origin.exposed, origin.is_public(), kind);
    }
    let origins = Map::from_iter(offered.iter().map(|it| (&*it.1.exposed, &it.1)));
    describer.exports(module, |name| {
        origins.get(name).is_some_and(|it| it.is_public())
    });
    let kinds = self::constants(source, &constants, &mut describer);
    for (item, kind) in constants.iter().zip(kinds) {
        let origin = source.origin(item.name.text);
        describer.add(&origin.exposed, origin.is_public(), kind);
    }
    describer.finish()
}

fn uses_overrides(source: &WgslFile, item: &Item) -> bool {
    reached(source, vec![item])
        .iter()
        .skip(1)
        .any(|it| it.keyword == "override")
}

/// Whether naga stores the variable as a copy of its type with matrices split into columns.
fn is_split(module: &Module, variable: Id) -> bool {
    let block = module.element_type(variable);
    let types = [block]
        .into_iter()
        .chain(module.members(block))
        .map(|ty| module.without_arrays(ty));
    types
        .filter_map(|ty| module.name(ty))
        .any(|name| name.starts_with("std140_"))
}

pub(super) fn facts(source: &WgslFile, parsed: &naga::Module) -> SourceFacts {
    let mut facts = SourceFacts::default();
    let compares = |mut ty: naga::Handle<naga::Type>| {
        if let TypeInner::BindingArray { base, .. } = parsed.types[ty].inner {
            ty = base;
        }
        matches!(
            parsed.types[ty].inner,
            TypeInner::Sampler { comparison: true }
        )
    };
    let mut add = |function: &Option<String>, name: &Option<String>, ty| {
        if compares(ty) {
            let [function, name] = [function, name].map(|it| it.clone().unwrap_or_default());
            facts.comparisons.insert((function, name));
        }
    };
    for (_, variable) in parsed.global_variables.iter() {
        add(&None, &variable.name, variable.ty);
    }
    for (_, function) in parsed.functions.iter() {
        for argument in &function.arguments {
            add(&function.name, &argument.name, argument.ty);
        }
    }

    let items = source.declared_with("struct").map(|it| (it.name.text, it));
    let items = Map::from_iter(items);
    let mut layouter = naga::proc::Layouter::default();
    let is_laid_out = layouter.update(parsed.to_ctx()).is_ok();
    // A type comes after those that it holds.
    let mut is_stated: Vec<bool> = Vec::new();
    for (handle, ty) in parsed.types.iter() {
        let item = ty.name.as_deref().and_then(|name| items.get(name));
        is_stated.push(match (&ty.inner, item) {
            (TypeInner::Array { base, .. }, _) => is_stated[base.index()],
            (TypeInner::Struct { members, span }, Some(item)) => {
                let origin = source.origin(item.name.text);
                let unit = &source.unit(&origin);
                if !unit.is_foreign {
                    let place = (unit.file.name.clone(), origin.name.clone());
                    facts.origins.insert(item.name.text.into(), place);
                }
                let has_attribute = item
                    .tokens()
                    .windows(2)
                    .any(|pair| pair[0].text == "@" && matches!(pair[1].text, "size" | "align"));
                let states = is_laid_out
                    && (has_attribute || members.iter().any(|it| is_stated[it.ty.index()]));
                if states {
                    let layout = Layout {
                        offsets: members.iter().map(|it| it.offset).collect(),
                        size: *span,
                        align: layouter[handle].alignment * 1,
                    };
                    facts.layouts.insert(item.name.text.into(), layout);
                }
                states
            }
            _ => false,
        });
    }
    facts
}

/// Evaluates constants. naga drops abstract ones, so each initialises a variable in a separate module.
/// A group that fails is halved, until only the constants that fit no GLSL type fail.
pub(super) fn constants(
    source: &WgslFile,
    items: &[&Item],
    describer: &mut Describer,
) -> Vec<Spelling<ItemKind>> {
    if items.is_empty() {
        return Vec::new();
    }
    let evaluated = evaluate(source, items, "");
    if evaluated.is_none() && items.len() > 1 {
        let (first, second) = items.split_at(items.len() / 2);
        return [first, second]
            .into_iter()
            .flat_map(|it| constants(source, it, describer))
            .collect();
    }
    describer.forget_ids();
    let kinds = (0..items.len()).map(|at| match &evaluated {
        Some((module, values)) if values.len() == items.len() => match describer
            .constant(module, values[at])?
        {
            // naga makes a float of an abstract integer that no `i32` holds.
            kind if kind.is_beyond_i32() && is_abstract_integer(source, items[at]) => {
                let (module, values) = evaluate(source, &items[at..=at], " | 0u").ok_or(UNFIT)?;
                describer.constant(&module, *values.first().ok_or(UNFIT)?)
            }
            kind => Ok(kind),
        },
        _ => Err(UNFIT.into()),
    });
    kinds.collect()
}

/// This is judged from the text alone.
fn is_abstract_integer(source: &WgslFile, item: &Item) -> bool {
    let reached = reached(source, vec![item]);
    let states_floats = |it: &&Item| {
        it.tokens().iter().any(|token| {
            token.text.ends_with("f32")
                || token.text.starts_with("vec") && token.text.ends_with('f')
        })
    };
    !is_float(source, item) && !reached.iter().any(states_floats)
}

/// Compiles each item's name, followed by `suffix`, as a variable's initial value.
fn evaluate(source: &WgslFile, items: &[&Item], suffix: &str) -> Option<(Module, Vec<Id>)> {
    let reached = reached(source, items.into());
    let part = source.with_items(reached.into_iter().cloned().collect());
    let mut edits = Edits::default();
    defines::apply(&part, &mut edits);
    for item in &part.items {
        // An override gets here only if it is fixed at its default.
        if item.keyword == "override" && !source.is_set(item) {
            edits.replace(item.tokens()[0].start..item.name.start, "const ");
        }
    }
    remove_others(source, part.items.iter(), &mut edits);
    for (at, item) in items.iter().enumerate() {
        let name = item.name.text;
        let text = format!("var<private> spirv_link_value{at} = {name}{suffix};");
        edits.append(item.name.start, text);
    }
    let module = super::naga::write(source, &super::naga::parse(source, &edits).ok()?).ok()?;
    let variables = initialised_variables(&module);
    let value = |at| module.initializer(*variables.get(&format!("spirv_link_value{at}"))?);
    let values = (0..items.len()).filter_map(value).collect();
    Some((module, values))
}
