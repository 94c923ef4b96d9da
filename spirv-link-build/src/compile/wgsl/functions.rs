//! Gives prototypes bodies for naga, and finds each function again in what naga wrote.

use naga::proc::TypeResolution::Handle;

use super::composed::UnitId;
use super::edits::Edits;
use super::file::WgslFile;
use super::lexer::spell;
use super::scan::{Item, Visibility};
use crate::base::{Label, Map, Result};
use crate::compile::compiled::functions_by_name;
use crate::compile::symbols::Declared;
use crate::compile::text::fault;
use crate::module::{Direction, Module, SourceSymbol};

/// A definition or a prototype, other than an entry point.
pub(super) struct Function<'a> {
    item: &'a Item<'a>,
    /// The name that naga sees.
    alias: String,
    /// The earlier declaration, if this is a prototype that repeats one.
    repeats: Option<&'a Item<'a>>,
}

/// Gives each prototype a body, and a name of its own if it is a repeat.
pub(super) fn stub_prototypes<'a>(
    source: &'a WgslFile,
    edits: &mut Edits,
) -> Result<Vec<Function<'a>>> {
    let (prototypes, definitions): (Vec<_>, Vec<_>) = source
        .declared_with("fn")
        .partition(|item| item.is_prototype());
    let mut first = Map::new();
    let mut functions = Vec::new();
    for item in definitions.into_iter().chain(prototypes) {
        let name = item.name.text;
        let earlier = *first.entry(name).or_insert(item);
        let repeats = (item.is_prototype() && !std::ptr::eq(earlier, item)).then_some(earlier);
        let mut alias = name.to_owned();
        if repeats.is_some() {
            alias += &format!("_repeat{}", item.name.start);
            edits.replace(item.name.range(), &alias);
        }
        match (item.is_prototype(), item.ty) {
            (true, _) if item.is_entry_point() => {
                let message = format!("the entry point `{name}` has no body");
                return Err(fault(message).at(source.location(item.name.start)).into());
            }
            (true, []) => edits.replace(item.stop.range(), "{}"),
            (true, ty) => {
                let body = format!("{{ return {}(); }}", spell(ty));
                edits.replace(item.stop.range(), body);
            }
            (false, _) if item.is_entry_point() => continue,
            (false, _) => {}
        }
        functions.push(Function {
            item,
            alias,
            repeats,
        });
    }
    Ok(functions)
}

fn by_name(parsed: &naga::Module) -> Map<&str, &naga::Function> {
    let all = parsed.functions.iter();
    all.filter_map(|(_, function)| Some((function.name.as_deref()?, function)))
        .collect()
}

/// WGSL has no overloads, so a repeat must have the types of what it repeats.
pub(super) fn check_repeats(
    source: &WgslFile,
    functions: &[Function],
    parsed: &naga::Module,
) -> Result<()> {
    let known = by_name(parsed);
    let types = |name: &str| {
        let function = known.get(name)?;
        let arguments = function.arguments.iter().map(|argument| Some(argument.ty));
        let result = function.result.as_ref().map(|result| result.ty);
        Some(Vec::from_iter(arguments.chain([result])))
    };
    // An alias is a type of its own to naga, with the same contents.
    let same = |pair| match pair {
        (Some(a), Some(b)) => parsed.compare_types(&Handle(a), &Handle(b)),
        (a, b) => a == b,
    };
    for function in functions {
        let name = function.item.name;
        if let Some(other) = function.repeats
            && let Some((own, others)) = types(&function.alias).zip(types(name.text))
            && !(own.len() == others.len() && own.into_iter().zip(others).all(same))
        {
            let message = format!("`{}` is declared with two signatures", name.text);
            let other = source.location(other.name.start);
            return Err(fault(message)
                .at(source.location(name.start))
                .label(Label::new(other, "the other declaration"))
                .note("WGSL has no overloads")
                .into());
        }
    }
    Ok(())
}

pub(super) fn declared(
    source: &WgslFile,
    functions: &[Function],
    parsed: &naga::Module,
    module: &Module,
) -> Result<Vec<Declared>> {
    let mut written = functions_by_name(module);
    let known = by_name(parsed);
    let direction = |argument: &naga::FunctionArgument| {
        let space = parsed.types[argument.ty].inner.pointer_space();
        space.map_or(Direction::In, |_| Direction::Pointer)
    };
    let functions = functions.iter().filter_map(|Function { item, alias, .. }| {
        let origin = source.origin(item.name.text);
        // A name that starts with `_` is private unless `export` lists it, which is not settled here.
        let is_own = origin.unit == UnitId::ROOT && origin.name.starts_with('_');
        match item.is_prototype() {
            true => Some((item, alias, origin.name.clone())),
            false => (is_own || origin.visibility > Visibility::Private)
                .then(|| (item, alias, origin.exposed.clone())),
        }
    });
    let each = functions.map(|(item, alias, name)| {
        let location = source.location(item.name.start);
        // naga writes its own helpers, which may share a name with the user's, first.
        let Some(function) = written.get_mut(alias).and_then(Vec::pop) else {
            let missing = fault(format!("naga's output has no function `{alias}`"));
            return Err(missing.at(location).into());
        };
        let arguments = known.get(&**alias).map(|function| &function.arguments);
        let symbol = SourceSymbol {
            name,
            location,
            directions: arguments.map(|all| all.iter().map(direction).collect()),
        };
        Ok(Declared {
            function,
            symbol,
            is_stub: item.is_prototype(),
        })
    });
    each.collect()
}
