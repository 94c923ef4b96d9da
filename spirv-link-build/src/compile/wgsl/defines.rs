//! Sets the module-scope `const`s and `override`s that `defines` names. Each keeps its type.

use super::composed::value_of;
use super::constants::{concrete_types, is_float, reached, remove_others};
use super::edits::Edits;
use super::file::{Settings, WgslFile};
use super::lexer::spell;
use super::scan::Item;
use crate::base::{Diagnostic, Error, Label, Map, Result, mentions};
use crate::compile::request::Define;
use crate::compile::text::fault;

fn define_for<'a>(source: &'a WgslFile, item: &Item) -> Option<&'a Define> {
    item.can_be_defined().then_some(())?;
    let origin = source.origin(item.name.text);
    value_of(&source.unit(&origin).defines, &origin.name)
}

/// The type of a constant.
struct Type {
    /// For an abstract type, this is the type that a variable would give it.
    spelt: String,
    is_abstract: bool,
}

impl Type {
    /// `vec3`, `array<mat2x2`, `bool`, or nothing for a number.
    fn shape(&self) -> &str {
        match self.spelt.rsplit_once('<') {
            Some((outer, _)) => outer,
            None if self.spelt == "bool" => "bool",
            None => "",
        }
    }
}

/// Decides what each define does to the constants of its name.
pub(super) fn settings(source: &WgslFile) -> Result<Settings> {
    let with_define = |item| Some((item, define_for(source, item)?));
    let named = Vec::from_iter(source.items.iter().filter_map(with_define));
    let is_unclear = |(item, value): &&(&Item, &Define)| {
        item.ty.is_empty() || value.truth().is_some() && spell(item.ty) != "bool"
    };
    let unclear = named.iter().filter(is_unclear).map(|it| it.0);
    let mut inferred = infer(source, unclear.collect())?;
    let (mut settings, mut to_check) = (Settings::new(), Vec::new());
    for (item, value) in named {
        let name = item.name.text;
        let ty = inferred.remove(name).unwrap_or_else(|| Type {
            spelt: spell(item.ty),
            is_abstract: false,
        });
        if is_meant(source, item, value, &ty)? {
            settings.insert(name.into(), declaration(source, item, value, &ty));
            let is_plain = value.is_constant() && !ty.shape().starts_with(['a', 'm']);
            to_check.extend((ty.is_abstract && !is_plain).then_some((item, ty)));
        }
    }
    let set = WgslFile {
        settings: &settings,
        ..source.with_items(source.items.clone())
    };
    let items = to_check.iter().map(|it| it.0).collect();
    let now = infer(&set, items).map_err(|error| add_notes(&set, error))?;
    for (item, ty) in to_check {
        let new = &now[item.name.text];
        let loses_fractions = is_float(source, item) && new.spelt.contains("i32");
        if new.shape() != ty.shape() || loses_fractions {
            let cause = format!("it would turn from `{}` into `{}`", ty.spelt, new.spelt);
            let help = "give the define a value of the constant's type";
            return Err(refusal(source, item, &cause).help(help).into());
        }
    }
    Ok(settings)
}

/// Whether a define is meant for `item`. It fails where the two may share their name by accident.
fn is_meant(source: &WgslFile, item: &Item, value: &Define, ty: &Type) -> Result<bool, Diagnostic> {
    let origin = source.origin(item.name.text);
    let default = spell(item.value);
    let literal = default.trim_end_matches(['u', 'i']);
    let tests = |unit: &super::composed::Unit| unit.features.contains(&origin.name);
    let is_others_flag = !tests(source.unit(&origin)) && source.composed.units.iter().any(tests);
    let is_flag = value.truth().is_some() && ty.shape() != "bool";
    if let Define::Choice { axis, position, .. } = value
        && is_flag
        && mentions(source.text(), axis)
    {
        // The source compares the axis with this constant, so it has to be the name's position.
        let cause = format!("`{axis}` is {position} for this name, and the constant is {default}");
        let help = "list the axis's names in the order of their numbers, from 0";
        let is_position = literal == position.to_string();
        return is_position
            .then_some(false)
            .ok_or(refusal(source, item, &cause).help(help));
    }
    let is_switch = matches!(literal, "" | "0" | "1") && ty.shape().is_empty();
    let (cause, help) = match origin.is_marked_private {
        true if is_flag && !is_switch => return Ok(false),
        true if is_others_flag => (
            "the constant is `private`, and another module tests a feature of that name",
            "rename the constant, or remove `private` if the define is meant for it",
        ),
        _ if is_flag && !is_switch => (
            "the define is true or false, and the constant is not",
            "rename one of them, mark the constant `private`, or give the define a number",
        ),
        _ => return Ok(true),
    };
    Err(refusal(source, item, cause).help(help))
}

fn refusal(source: &WgslFile, item: &Item, cause: &str) -> Diagnostic {
    let name = &source.origin(item.name.text).name;
    let label = Label::new(source.location(item.name.start), "");
    fault(format!(
        "the define `{name}` cannot set this constant: {cause}"
    ))
    .label(label)
}

fn declaration(source: &WgslFile, item: &Item, value: &Define, ty: &Type) -> String {
    let (name, spelt) = (item.name.text, &ty.spelt);
    let composed = source.origin(name).defined_as.clone();
    let text = composed.unwrap_or_else(|| value.to_string());
    let is_vector = ty.shape().starts_with("vec");
    if !ty.is_abstract {
        let converts =
            value.truth().is_some() || spelt == "bool" || is_vector && value.is_constant();
        return match converts {
            true => format!("const {name}: {spelt} = {spelt}({text});"),
            false => format!("const {name}: {spelt} = {text};"),
        };
    }
    let text = match value.is_constant() {
        true if is_vector => format!("{}({})", ty.shape(), value.as_number()),
        true => value.as_number(),
        false => text,
    };
    match is_float(source, item) && !ty.shape().starts_with("array") {
        true => format!("const {name} = 1.0 * ({text});"),
        false => format!("const {name} = {text};"),
    }
}

pub(super) fn apply(source: &WgslFile, edits: &mut Edits) {
    for item in source.items.iter().filter(|it| source.is_set(it)) {
        edits.replace(item.range(), &source.settings[item.name.text]);
    }
}

/// Adds a note to each error in a declaration that a define replaced.
pub(super) fn add_notes(source: &WgslFile, mut error: Error) -> Error {
    for item in source.items.iter().filter(|it| source.is_set(it)) {
        if let Some(value) = define_for(source, item) {
            let place = Some(source.location(item.range().start));
            let diagnostics = error.diagnostics.iter_mut();
            for diagnostic in diagnostics.filter(|one| one.location == place) {
                let name = &source.origin(item.name.text).name;
                let note = format!("`defines` sets `{name}` to {value}");
                diagnostic.notes.push(note);
            }
        }
    }
    error
}

/// The types of `items`, by name. The rest of the file may be wrong until they are set.
fn infer<'a>(source: &'a WgslFile, items: Vec<&'a Item<'a>>) -> Result<Map<&'a str, Type>> {
    if items.is_empty() {
        return Ok(Map::new());
    }
    let kept = reached(source, items.clone());
    let mut edits = Edits::default();
    remove_others(source, kept.iter().copied(), &mut edits);
    apply(
        &source.with_items(kept.into_iter().cloned().collect()),
        &mut edits,
    );
    let probe = |item: &Item| format!("spirv_link_type_{}", item.name.text);
    for item in &items {
        let text = format!("var<private> {} = {};", probe(item), item.name.text);
        edits.append(item.range().start, text);
    }
    let module = super::naga::read(source, &edits.apply(source.text()))?;
    let types = concrete_types(&module);
    let each = items.iter().map(|item| {
        let ty = Type {
            spelt: types.get(&probe(item)).cloned().unwrap_or_default(),
            is_abstract: !types.contains_key(item.name.text),
        };
        (item.name.text, ty)
    });
    Ok(each.collect())
}
