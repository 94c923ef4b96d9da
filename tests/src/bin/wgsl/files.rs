//! What naga or Chromium takes as written it must take as built, and wgpu must see the same shader.

use std::collections::{BTreeSet, HashSet};
use std::fs;
use std::path::Path;

use naga::{Expression, Function, Handle, Module, Statement, Type, TypeInner};
use spirv_link_tests::{browser, corpus, web};

pub fn run(folder: &Path) {
    let paths = corpus::files(folder, &["wgsl"]);
    let shaders = Vec::from_iter(paths.iter().filter_map(|path| {
        let code = fs::read_to_string(path).ok()?;
        let module = web::read(&code)
            .ok()
            .filter(|it| !it.entry_points.is_empty())?;
        let built = web::build_alone("in.wgsl", code.as_bytes());
        Some((path.clone(), (code, module, built)))
    }));
    println!(
        "  {} of {} files have an entry point and are valid",
        shaders.len(),
        paths.len()
    );
    corpus::check_each(
        "built with the same interface",
        &shaders,
        |_, (_, module, built)| {
            let (before, after) = (interface(module), interface(&web::read(built.as_ref()?)?));
            let differences = Vec::from_iter(before.symmetric_difference(&after));
            differences
                .is_empty()
                .then_some(())
                .ok_or(format!("{differences:#?}"))
        },
    );

    let both = shaders
        .iter()
        .flat_map(|(_, (code, _, built))| [code.clone(), built.clone().unwrap()]);
    let errors = browser::errors(&Vec::from_iter(both));
    let pairs = shaders.iter().zip(errors.chunks(2));
    let taken = pairs.filter(|(_, errors)| errors[0].is_none());
    let taken = Vec::from_iter(taken.map(|((path, _), errors)| (path.clone(), errors[1].clone())));
    corpus::check_each(
        "taken by Chromium as built, of those that it takes as written",
        &taken,
        |_, error| error.clone().map_or(Ok(()), Err),
    );
}

/// A line for each thing that an application relies on.
fn interface(module: &Module) -> BTreeSet<String> {
    let mut lines = BTreeSet::new();
    for entry in &module.entry_points {
        let (name, function) = (&entry.name, &entry.function);
        let (size, is_overridden) = (
            entry.workgroup_size,
            entry.workgroup_size_overrides.is_some(),
        );
        lines.insert(format!(
            "{name}: {:?} {size:?} {is_overridden} {:?}",
            entry.stage, entry.early_depth_test
        ));
        let inputs = function
            .arguments
            .iter()
            .map(|it| ("takes", &it.binding, it.ty));
        let outputs = function
            .result
            .iter()
            .map(|it| ("gives", &it.binding, it.ty));
        for (verb, binding, ty) in inputs.chain(outputs) {
            lines.insert(format!("{name} {verb} {binding:?} {}", layout(module, ty)));
        }
        for variable in named(module, function)
            .into_iter()
            .map(|it| &module.global_variables[it])
        {
            let (space, slot, ty) = (
                variable.space,
                variable.binding,
                layout(module, variable.ty),
            );
            lines.insert(format!(
                "{name} uses {:?} {space:?} {slot:?} {ty}",
                variable.name
            ));
        }
    }
    for (_, it) in module.overrides.iter().filter(|it| it.1.name.is_some()) {
        let default = it.init.map(|value| match module.global_expressions[value] {
            Expression::Literal(literal) => Some(literal),
            _ => None,
        });
        lines.insert(format!(
            "override {:?} {:?} {} {default:?}",
            it.name,
            it.id,
            layout(module, it.ty)
        ));
    }
    lines
}

/// The variables that a function or its callees name.
fn named(module: &Module, function: &Function) -> HashSet<Handle<naga::GlobalVariable>> {
    let own = function.expressions.iter().filter_map(|it| match *it.1 {
        Expression::GlobalVariable(variable) => Some(variable),
        _ => None,
    });
    let (mut found, mut blocks) = (HashSet::from_iter(own), vec![&function.body]);
    while let Some(block) = blocks.pop() {
        for statement in block {
            match statement {
                Statement::Call { function, .. } => {
                    found.extend(named(module, &module.functions[*function]))
                }
                Statement::Block(block) => blocks.push(block),
                Statement::If { accept, reject, .. } => blocks.extend([accept, reject]),
                Statement::Loop {
                    body, continuing, ..
                } => blocks.extend([body, continuing]),
                Statement::Switch { cases, .. } => blocks.extend(cases.iter().map(|it| &it.body)),
                _ => {}
            }
        }
    }
    found
}

/// A type in full, without the handles that differ between modules.
fn layout(module: &Module, ty: Handle<Type>) -> String {
    let length = |size| match size {
        naga::ArraySize::Pending(_) => "overridden".into(),
        size => format!("{size:?}"),
    };
    match module.types[ty].inner {
        TypeInner::Array { base, size, stride } => {
            format!("[{}; {}; {stride}]", layout(module, base), length(size))
        }
        TypeInner::BindingArray { base, size } => {
            format!("[{}; {}]", layout(module, base), length(size))
        }
        TypeInner::Struct { ref members, span } => {
            let each = members.iter().map(|it| {
                format!(
                    "{:?} at {} {:?}: {}, ",
                    it.name,
                    it.offset,
                    it.binding,
                    layout(module, it.ty)
                )
            });
            format!("{{ {}{span} bytes }}", String::from_iter(each))
        }
        ref plain => format!("{plain:?}"),
    }
}
