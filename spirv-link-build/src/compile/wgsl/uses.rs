//! Restores the uses of resources that naga's SPIR-V omits, since the linker and layouts need them.

use naga::{Block, Expression, ImageClass, ScalarKind, Span, Statement, TypeInner};
use spirv::Op;

use crate::analysis::FunctionIndex;
use crate::base::{Map, Result, Set, Sort};
use crate::module::{Id, Inst, Module, View};
use crate::rewrite::Editor;
use crate::webgpu::ir::{callees, functions_mut, named_variables};

/// The id of each variable, override and function, by its name in the text.
pub(super) fn ids(module: &Module) -> Map<String, Id> {
    let is_named =
        |it: &&Inst| it.is_specializable() || it.is_variable() && !module.is_stage_io(it.id);
    // naga writes its own helpers first, so a user's function of the same name wins.
    let functions = module.functions.iter().map(|it| &it.def);
    let all = functions.chain(module.globals.iter().filter(is_named));
    let mut all = Vec::from_iter(all);
    // The first of an override's two constants has the lower id.
    all.order_by_key(|it| it.is_specializable().then_some(std::cmp::Reverse(it.id)));
    let mut ids = Map::from_iter(
        all.iter()
            .filter_map(|it| Some((module.name(it.id)?.into(), it.id))),
    );
    for entry in &module.entry_points {
        ids.insert(entry.name.clone(), entry.function);
    }
    ids
}

pub(super) fn all_functions(parsed: &naga::Module) -> impl Iterator<Item = &naga::Function> {
    let entries = parsed.entry_points.iter().map(|it| &it.function);
    parsed.functions.iter().map(|it| it.1).chain(entries)
}

/// Makes each function of `module` name the resources that it names in `parsed`, as in `_ = &x`.
/// If the module is an [`outline`], that goes for all variables and for calls too.
pub(super) fn restore(module: &mut Module, parsed: &naga::Module, is_outline: bool) -> Result<()> {
    let is_wanted = |it: &naga::GlobalVariable| {
        is_outline || it.binding.is_some() || it.space == naga::AddressSpace::Immediate
    };
    if !is_outline && !parsed.global_variables.iter().any(|it| is_wanted(it.1)) {
        return Ok(());
    }
    let (ids, positions) = (ids(module), FunctionIndex::new(module));
    let id_of = |name: &Option<String>| ids.get(name.as_deref()?).copied();
    let mut editor = Editor::new(module);
    for function in all_functions(parsed) {
        let Some(at) = id_of(&function.name).and_then(|id| positions.get(id)) else {
            continue;
        };
        let variables = named_variables(function)
            .map(|it| &parsed.global_variables[it])
            .filter(|it| is_wanted(it));
        let mut missing = Set::<Id>::from_iter(variables.filter_map(|it| id_of(&it.name)));
        // naga starts a function by loading each handle and entering each block, needed or not.
        let mut starts = Map::new();
        for &inst in &editor.functions[at].body {
            match editor.view(inst) {
                _ if missing.is_empty() => break,
                View::Load { pointer: base } | View::AccessChain { base, .. }
                    if missing.contains(&base) =>
                {
                    starts.insert(inst.id, base);
                }
                // The callee may not use its argument.
                _ if inst.op == Op::FunctionCall => {}
                _ => {
                    for id in editor.operands(inst) {
                        missing.remove(starts.get(&id).unwrap_or(&id));
                    }
                }
            }
        }
        let mut missing = Vec::from_iter(missing);
        missing.order();
        for variable in missing {
            editor.keep_used(variable)?;
        }
        let calls = is_outline.then(|| callees(function)).into_iter().flatten();
        for callee in calls.filter_map(|it| id_of(&parsed.functions[it].name)) {
            let types = Vec::from_iter(editor.parameter_types(callee));
            let arguments = types
                .into_iter()
                .map(|ty| editor.intern(Op::Undef, Some(ty), &[], None));
            let arguments = Vec::from_iter(arguments);
            editor.call(callee, &arguments)?;
        }
        editor.prepend_to(at);
    }
    Ok(())
}

/// A copy of `parsed` without code or types that naga cannot write as SPIR-V. The linker can still
/// resolve its functions and assign its bindings.
pub(super) fn outline(parsed: &naga::Module) -> naga::Module {
    let mut module = parsed.clone();
    for (handle, ty) in parsed.types.iter() {
        if !matches!(ty.inner, TypeInner::Image { class, .. } if class == ImageClass::External) {
            continue;
        }
        let class = ImageClass::Sampled {
            kind: ScalarKind::Float,
            multi: false,
        };
        let inner = TypeInner::Image {
            dim: naga::ImageDimension::D2,
            arrayed: false,
            class,
        };
        // The arena holds no type twice.
        let name = Some(format!("spirv_link_external{}", handle.index()));
        module.types.replace(handle, naga::Type { name, inner });
    }
    for function in functions_mut(&mut module) {
        function.expressions.clear();
        function.named_expressions.clear();
        function.local_variables.clear();
        let zero = function
            .result
            .as_ref()
            .map(|it| Expression::ZeroValue(it.ty));
        let value = zero.map(|it| function.expressions.append(it, Span::UNDEFINED));
        function.body = Block::from_vec(vec![Statement::Return { value }]);
    }
    module
}
