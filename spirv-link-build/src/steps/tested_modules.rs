//! Compiles and links a shader for each function of the modules that `generate.test` lists.

use super::first_links::link_and_relocate;
use super::objects::Objects;
use super::product::Product;
use crate::base::{Error, OutputForm, Relocations, Result, Slot, decode};
use crate::compile::{self, ImportStyle, ModulePackage, without_extensions};
use crate::host::paths;
use crate::project::{CompilationId, LinkInput, LoadedFile, OutputPlan, PackageId, TestPlan};
use crate::reflect::{Binding, CallValue};

/// `C` is what is known so far about the shader that calls a function.
pub(crate) struct TestedModule<C = Product> {
    /// Its name from the root.
    pub file: String,
    /// Each function has its name, and either its shader or the reason why it has none.
    pub functions: Vec<(String, Caller<C>)>,
}

type Caller<C> = std::result::Result<(C, Vec<CallValue>), String>;

/// Returns the modules, in which each function has the position of its shader among the plans.
pub(crate) fn plan_callers(
    plan: &TestPlan,
    objects: &mut Objects,
) -> Result<(Vec<TestedModule<usize>>, Vec<OutputPlan>)> {
    objects.describe(&plan.modules);
    let (mut modules, mut outputs) = (Vec::new(), Vec::new());
    for &id in &plan.modules {
        let Some(interface) = objects.interface(id) else {
            continue;
        };
        let (interface, module) = (interface?.1, objects.compilations.get(id));
        let (file, settings) = (
            paths::from_root(&module.source.name, &objects.context.root),
            module.settings.clone(),
        );
        let own_path = module_path(ModulePackage::OWN, without_extensions(&file).split('/'));
        let path_of = |name: &str| match objects.composed(id).iter().find(|it| it.name == name) {
            Some(it) if it.segments == [ModulePackage::OWN] => {
                Some(it.package.name.replace('-', "_"))
            }
            Some(it) => Some(module_path(
                &it.package.name,
                it.segments.iter().map(String::as_str),
            )),
            None => Some(own_path.clone()),
        };
        let is_composed = module.language.frontend().import_style() == ImportStyle::Composed;
        let callers = compile::callers(&interface, &own_path, is_composed.then_some(&path_of));
        let defined = module
            .language
            .frontend()
            .defined_functions(&module.source.bytes);
        let unavailable = interface
            .unavailable()
            .filter(|it| defined.is_empty() || defined.iter().any(|name| name == it.0));
        let mut functions =
            Vec::from_iter(unavailable.map(|(name, reason)| (name.into(), Err(reason.into()))));
        for (function, caller) in callers {
            let name = format!("the test of {own_path}::{function}").replace("::", ".");
            let path = objects
                .packages
                .get(PackageId::PROJECT)
                .root
                .join(format!("{name}.wesl"));
            let caller = caller.map(|(text, values)| {
                let source = LoadedFile::new(&path, text.into(), &objects.packages.names);
                let id = objects.compilations.add_on_demand(
                    source,
                    compile::CALLER_LANGUAGE,
                    Default::default(),
                    &settings,
                );
                outputs.push(caller_plan(name, id, plan));
                (outputs.len() - 1, values)
            });
            functions.push((function, caller));
        }
        modules.push(TestedModule { file, functions });
    }
    Ok((modules, outputs))
}

fn module_path<'a>(package: &'a str, segments: impl Iterator<Item = &'a str>) -> String {
    let segments = segments.filter(|it| *it != ModulePackage::OWN);
    Vec::from_iter([package].into_iter().chain(segments))
        .join("::")
        .replace('-', "_")
}

fn caller_plan(name: String, id: CompilationId, plan: &TestPlan) -> OutputPlan {
    OutputPlan {
        name,
        family: None,
        is_variant: false,
        members: vec![LinkInput::new(id, None)],
        options: plan.options.clone(),
        optimize: Default::default(),
    }
}

/// Links each shader with all its resources in group 0. A function whose shader fails is only left out.
pub(crate) fn link_callers(
    modules: Vec<TestedModule<usize>>,
    outputs: &[OutputPlan],
    objects: &Objects,
) -> Vec<TestedModule> {
    let into_one_group = |_: &OutputPlan, bindings: &[Binding]| {
        let slots = bindings
            .iter()
            .zip(0..)
            .map(|(it, binding)| (it, Slot { set: 0, binding }));
        let moves = slots.filter(|(it, slot)| it.slot() != *slot);
        Relocations::from_iter(
            moves.map(|(it, slot)| ((it.slot(), it.name.clone()), (slot, String::new()))),
        )
    };
    let products = link_and_relocate(outputs, objects, &[], into_one_group);
    let product = |at: usize| {
        let product = products[at].as_ref().map_err(first_message)?;
        let reflection = &product.described().map_err(|it| first_message(&it))?.0;
        match reflection.has_wgsl() {
            true => Ok(product.clone()),
            false => Err(reflection
                .forms
                .iter()
                .flat_map(|it| it.because.clone())
                .collect::<String>()),
        }
    };
    Vec::from_iter(modules.into_iter().map(|module| {
        let functions = module
            .functions
            .into_iter()
            .map(|(name, it)| (name, it.and_then(|(at, values)| Ok((product(at)?, values)))));
        TestedModule {
            file: module.file,
            functions: functions.collect(),
        }
    }))
}

/// The WGSL of every shader in their order, with a zero byte after each.
pub(crate) fn caller_texts(modules: &[TestedModule]) -> Result<Vec<u8>> {
    let mut texts = String::new();
    for (product, _) in modules
        .iter()
        .flat_map(|it| &it.functions)
        .flat_map(|it| &it.1)
    {
        let (text, bindings) = (
            decode(&product.forms[&OutputForm::Wgsl]),
            &product.described()?.0.bindings,
        );
        texts += &compile::push_constants_as_buffer(&text, bindings.len()).replace('\0', " ");
        texts.push('\0');
    }
    Ok(texts.into())
}

/// Gives the cause of an error, without naming the entry point that was written for the test.
fn first_message(error: &Error) -> String {
    let message = error.diagnostics[0].message.as_str();
    let about_entry_point = message
        .strip_prefix("Entry point ")
        .and_then(|it| it.split_once(": "));
    about_entry_point.map_or(message, |it| it.1).into()
}
