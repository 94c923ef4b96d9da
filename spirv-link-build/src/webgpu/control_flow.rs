//! Discarding, and switches.

use std::collections::HashMap;

use spirv::{FunctionControl, Op};

use super::editor::Editor;
use crate::error::Result;
use crate::module::{Function, Id, Inst, Module};

pub(super) fn lower(module: &mut Module) -> Result<()> {
    let mut editor = Editor::new(module);
    let falls: Vec<_> = editor
        .module
        .functions
        .iter()
        .flat_map(|f| fallthroughs(editor.module, f))
        .collect();
    let falls: HashMap<Id, Id> = falls.into_iter().collect();
    let mut discard = None;
    editor.rewrite(|editor, inst| {
        match inst.op {
            Op::TerminateInvocation => editor.statement(Op::Kill, &[])?,
            // `OpKill` ends a block, so it goes in a function. wgpu runs WGSL's `discard` the same way.
            Op::DemoteToHelperInvocation => {
                let function = *discard.get_or_insert_with(|| add_discard(editor));
                editor.value(
                    Op::FunctionCall,
                    editor.module.type_of(function),
                    &[function],
                )?;
            }
            Op::Switch => reorder_cases(editor, inst, &falls)?,
            _ => return Ok(false),
        }
        Ok(true)
    })
}

fn add_discard(editor: &mut Editor<'_>) -> Id {
    let void = editor.global(Op::TypeVoid, Id::NONE, &[]);
    let signature = editor.global(Op::TypeFunction, Id::NONE, &[void.0]);
    let module = &mut *editor.module;
    let def = module.make_value(
        Op::Function,
        void,
        &[FunctionControl::NONE.bits(), signature.0],
    );
    let body = vec![
        module.make_value(Op::Label, Id::NONE, &[]),
        module.make(Op::Kill, &[]),
    ];
    module.inherit(def.id, editor.owner);
    module.functions.push(Function { def, body });
    def.id
}

/// Each case that falls through, with the case that it falls into.
///
/// Compilers keep the blocks of a case together, so a branch belongs to the last case before it.
fn fallthroughs(module: &Module, function: &Function) -> Vec<(Id, Id)> {
    let (mut found, mut merge) = (Vec::new(), Id::NONE);
    let (mut switch_of, mut current_case) = (HashMap::new(), HashMap::new());
    for &inst in &function.body {
        match inst.op {
            Op::SelectionMerge => merge = module.id(inst, 1),
            Op::Switch => {
                let cases = module.ids_from(inst, 2).filter(|&label| label != merge);
                switch_of.extend(cases.map(|label| (label, merge)));
            }
            Op::Label => {
                current_case.extend(switch_of.get(&inst.id).map(|&switch| (switch, inst.id)))
            }
            Op::Branch | Op::BranchConditional => {
                for target in module.ids_from(inst, 1) {
                    let from = switch_of
                        .get(&target)
                        .and_then(|switch| current_case.get(switch));
                    found.extend(
                        from.filter(|&&from| from != target)
                            .map(|&from| (from, target)),
                    );
                }
            }
            _ => {}
        }
    }
    found
}

/// naga makes each case fall into the next one listed, and lists the default last.
fn reorder_cases(editor: &mut Editor<'_>, switch: Inst, falls: &HashMap<Id, Id>) -> Result<()> {
    let module = &*editor.module;
    let (words, default) = (module.words(switch), module.id(switch, 2));
    if module.word(module.def(module.type_of(module.id(switch, 1))), 2) > 32 {
        return Err(editor.unsupported("a `switch` on a 64-bit value").into());
    } else if falls.contains_key(&default) {
        let fault = editor.unsupported("a `default` that falls through into another case");
        return Err(fault
            .help("make it the last case, or end it with `break`")
            .into());
    }
    let mut cases: Vec<[u32; 2]> = words[3..].as_chunks().0.to_vec();
    cases.retain(|&[_, label]| label != default.0);
    // A case is listed just before the one that it falls into.
    let mut reaches_default = HashMap::from([(default, true)]);
    for &[_, label] in cases.iter().rev() {
        let reaches = falls
            .get(&Id(label))
            .is_some_and(|next| reaches_default.get(next) == Some(&true));
        reaches_default.insert(Id(label), reaches);
    }
    cases.sort_by_key(|&[_, label]| reaches_default[&Id(label)]);
    let operands = [&words[1..3], cases.as_flattened()].concat();
    let switch = editor.make(Op::Switch, &operands)?;
    editor.code.push(switch);
    Ok(())
}
