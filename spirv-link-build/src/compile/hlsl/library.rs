//! Makes a library of a file without an entry point: exports its functions, and describes its items.

use spirv::Decoration;

use super::declarations::{Declaration, Kind};
use super::folding::Folder;
use super::origins::Origins;
use super::stated::Stated;
use super::wrappers::{forwarded_to, is_wrapper};
use crate::analysis::{FunctionIndex, Uses};
use crate::base::{Map, Result, Set};
use crate::compile::interface::describe::{Describer, SourceFacts};
use crate::compile::interface::{Interface, ItemKind, Spelling};
use crate::compile::request::Request;
use crate::compile::symbols::{self, Declared};
use crate::compile::text::fault;
use crate::module::{Function, Id, Module, SourceSymbol, View};
use crate::reflect::Constant;

/// The declarations that get wrappers. Of an imported module those are the constants, for generated code.
pub(super) fn items(declarations: &[Declaration]) -> Vec<Declaration> {
    let mut by_name = Map::<String, Vec<&Declaration>>::new();
    for declaration in declarations {
        if let Some(name) = declaration.item_name() {
            by_name.entry(name).or_default().push(declaration);
        }
    }
    // A function's prototype and its definition are one item.
    let types = |it: &Declaration| match &it.kind {
        Kind::Function { parameters, .. } => {
            Vec::from_iter(parameters.iter().map(|it| it.ty.clone()))
        }
        _ => Vec::new(),
    };
    let is_item = |it: &&Declaration| {
        let Some(all) = it.item_name().and_then(|name| by_name.get(&name)) else {
            return false;
        };
        let last = all
            .iter()
            .rfind(|other| other.is_own && types(other) == types(it));
        match it.kind {
            Kind::Variable(_) => false,
            _ if it.is_own => last.is_some_and(|&last| std::ptr::eq(last, *it)),
            _ => it.is_constant() && all.len() == 1,
        }
    };
    declarations.iter().filter(is_item).cloned().collect()
}

/// A compiled module with the wrappers of `items`.
pub(super) struct Wrapped<'a> {
    pub items: &'a [Declaration],
    /// These are keyed by the items' positions.
    pub wrappers: Map<usize, Id>,
}

impl Wrapped<'_> {
    /// The function to export or to read for each item: its wrapper, or itself if that adds nothing.
    fn functions<'m>(&self, module: &'m Module) -> Vec<Option<&'m Function>> {
        let positions = FunctionIndex::new(module);
        let function = |at: usize| {
            let wrapper = &module.functions[positions.get(*self.wrappers.get(&at)?)?];
            let own = forwarded_to(module, wrapper, &self.items[at].name);
            Some(own.map_or(wrapper, |id| &module.functions[positions.of(id)]))
        };
        (0..self.items.len()).map(function).collect()
    }

    /// The constants for generated code.
    pub fn constants(&self, module: &Module) -> Vec<Constant> {
        let (mut folder, mut describer) = (Folder::new(module), Describer::default());
        let each = self
            .items
            .iter()
            .zip(self.functions(module))
            .filter(|it| it.0.is_constant());
        let constants = each.filter_map(|(item, wrapper)| {
            let kind = constant(module, wrapper?, &mut folder, &mut describer).ok()?;
            kind.to_constant(&item.item_name()?, &item.location.file)
        });
        constants.collect()
    }
}

/// The value that `wrapper` stores in its parameter.
fn constant(
    module: &Module,
    wrapper: &Function,
    folder: &mut Folder,
    describer: &mut Describer,
) -> Spelling<ItemKind> {
    let result = wrapper.parameters().next().map(|it| it.id);
    let value = wrapper
        .body
        .iter()
        .find_map(|&inst| match module.view(inst) {
            View::Store { pointer, value } if Some(pointer) == result => Some(value),
            _ => None,
        });
    let found = value.and_then(|id| Some((module.type_of(id), folder.value(id)?)));
    let (ty, bits) =
        found.ok_or("its value is computed in a way that only the shader can work out")?;
    describer.computed(module, ty, bits)
}

/// Why a function has no usable wrapper.
const NO_WRAPPER: &str =
    "its compiler cannot pass a buffer or a writable texture to a function that is compiled apart";

pub(super) struct Library<'a> {
    pub wrapped: Wrapped<'a>,
    pub declarations: &'a [Declaration],
    pub stated: &'a Stated,
    pub origins: &'a Origins,
    /// The functions whose code is invalid, each with the reason.
    pub faults: Map<Id, String>,
}

impl Library<'_> {
    /// Exports the functions of `module`, and returns its interface.
    pub fn finish(&self, module: &mut Module, request: &Request) -> Result<Interface> {
        let mut describer = Describer::new(self.facts());
        let hidden = self.hidden();
        let mut declared = self.describe_items(module, &hidden, &mut describer);
        let exported = Set::from_iter(declared.iter().map(|it| it.0.function));
        let unused = Set::from_iter(
            self.wrapped
                .wrappers
                .values()
                .filter(|it| !exported.contains(it)),
        );
        module.functions.retain(|it| !unused.contains(&it.def.id));
        for (one, parameters) in &mut declared {
            let is_imported = request.options.import.contains(&one.symbol.name);
            if is_imported && is_wrapper(module, one.function) {
                one.function = wrapped_function(module, one)?;
            }
            module.remove_decoration(one.function, Decoration::LinkageAttributes);
            module.rename(one.function, &one.symbol.name);
            parameters
                .iter()
                .for_each(|(id, name)| module.rename(*id, name));
        }
        symbols::mark(
            module,
            declared.into_iter().map(|it| it.0).collect(),
            request,
        )?;
        describer.globals(module, |id| self.origins.offered.contains(&id));
        describer.exports(module, |name| !hidden.contains(name));
        if let Some(main) = module.entry_points.first() {
            module.make_library(main.function);
        }
        let mut interface = describer.finish();
        let own = self.wrapped.items.iter().filter(|it| it.is_own);
        interface
            .files
            .extend(own.filter_map(|it| Some((it.item_name()?, it.location.file.clone()))));
        let globals = self.origins.offered.iter();
        interface.files.extend(
            globals.filter_map(|&id| Some((module.resource_name(id)?, module.location(id).file))),
        );
        Ok(interface)
    }

    fn facts(&self) -> SourceFacts {
        let mut facts = SourceFacts::default();
        for Declaration { name, kind, .. } in self.declarations {
            match kind {
                Kind::Variable(ty) if ty.is_comparison_sampler() => {
                    facts.comparisons.insert((String::new(), name.clone()));
                }
                Kind::Function { parameters, .. } => {
                    let compared = parameters.iter().filter(|it| it.ty.is_comparison_sampler());
                    facts
                        .comparisons
                        .extend(compared.map(|it| (name.clone(), it.name.clone())));
                }
                _ => {}
            }
        }
        facts
    }

    /// If a file marks anything `public`, only its own package sees the rest.
    fn hidden(&self) -> Set<String> {
        let own = self.wrapped.items.iter().filter(|it| it.is_own);
        let is_marked = |it: &&Declaration| {
            self.stated
                .public
                .get(&it.location.file)
                .is_some_and(|names| names.contains(&it.name))
        };
        let (marked, others): (Vec<_>, Vec<_>) = own.partition(is_marked);
        others
            .iter()
            .filter(|_| !marked.is_empty())
            .filter_map(|it| it.item_name())
            .collect()
    }

    /// Describes all but the functions that can be exported. Returns those, with their parameters' names.
    fn describe_items(
        &self,
        module: &Module,
        hidden: &Set<String>,
        describer: &mut Describer,
    ) -> Vec<(Declared, Vec<(Id, String)>)> {
        let (mut folder, mut declared) = (Folder::new(module), Vec::new());
        let uses = (!self.faults.is_empty()).then(|| Uses::new(module));
        let fault_of = |id| {
            uses.as_ref()?
                .reach(id)
                .ids
                .iter()
                .find_map(|it| self.faults.get(it))
        };
        let each = self
            .wrapped
            .items
            .iter()
            .zip(self.wrapped.functions(module));
        for (item, wrapper) in each.filter(|it| it.0.is_own) {
            let name = item.item_name().unwrap_or_default();
            let ids = Vec::from_iter(
                wrapper
                    .iter()
                    .flat_map(|it| it.parameters())
                    .map(|it| it.id),
            );
            let kind = match (&item.kind, wrapper, &ids[..]) {
                (Kind::Function { .. }, Some(it), _) if fault_of(it.def.id).is_some() => {
                    Err(fault_of(it.def.id).cloned().unwrap_or_default())
                }
                (Kind::Function { parameters, .. }, Some(wrapper), _)
                    if parameters.len() == ids.len() =>
                {
                    let directions = Some(parameters.iter().map(|it| it.direction).collect());
                    let symbol = SourceSymbol {
                        name,
                        location: item.location.clone(),
                        directions,
                    };
                    let names = ids
                        .iter()
                        .copied()
                        .zip(parameters.iter().map(|it| it.name.clone()));
                    declared.push((
                        Declared {
                            function: wrapper.def.id,
                            symbol,
                            is_stub: false,
                        },
                        names.collect(),
                    ));
                    continue;
                }
                (Kind::Constant(_) | Kind::EnumValue, Some(wrapper), _) => {
                    constant(module, wrapper, &mut folder, describer)
                }
                (Kind::Struct, _, &[parameter]) => {
                    let ty = module.type_of(parameter);
                    describer.structure(module, module.pointer(ty).map_or(ty, |it| it.1))
                }
                (Kind::Generic, ..) => Err("it is generic".into()),
                (Kind::Unavailable(reason), ..) => Err(reason.clone()),
                _ => Err(NO_WRAPPER.into()),
            };
            describer.add(&name, !hidden.contains(&name), kind);
        }
        declared
    }
}

/// For `import`, the function itself is replaced and not its wrapper, since the file's own code calls it.
fn wrapped_function(module: &Module, one: &Declared) -> Result<Id> {
    let wrapper = module.functions.iter().find(|it| it.def.id == one.function);
    let called = wrapper.and_then(|it| it.body.iter().find_map(|&inst| module.callee(inst)));
    let SourceSymbol { name, location, .. } = &one.symbol;
    called.ok_or_else(|| {
        let inlined = fault(format!(
            "`import` lists `{name}`, which its compiler has inlined"
        ));
        inlined
            .at(location.clone())
            .help("give it `[noinline]`")
            .into()
    })
}

/// The interface of a file that has the entry point `entry`. It only says why nothing can be imported.
pub(super) fn offer_nothing(declarations: &[Declaration], entry: &str) -> Interface {
    let mut describer = Describer::default();
    let names = Set::from_iter(
        declarations
            .iter()
            .filter(|it| it.is_own)
            .filter_map(Declaration::item_name),
    );
    for name in names {
        describer.add(
            &name,
            true,
            Err(format!(
                "its file has the entry point `{entry}`, and such a file offers nothing"
            )),
        );
    }
    describer.finish()
}
