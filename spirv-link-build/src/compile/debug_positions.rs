//! Corrects the lines and columns of source-level debug information that validators would refuse.

use spirv::Op;

use crate::base::Map;
use crate::module::{Id, Inst, Module, View, debug_op};
use crate::rewrite::Editor;

pub(super) fn arguments(module: &Module, inst: Inst) -> Vec<Id> {
    match module.view(inst) {
        View::ExtInst { operands, .. } => operands.collect(),
        _ => Vec::new(),
    }
}

/// glslang 12 puts a function's parameters on line 0, which is invalid.
pub(super) fn drop_line_zero(module: &mut Module) {
    let sets = module.debug_sets();
    for at in 0..module.functions.len() {
        let mut body = std::mem::take(&mut module.functions[at].body);
        body.retain(|&inst| {
            let line = || {
                arguments(module, inst)
                    .get(1)
                    .and_then(|&it| module.constant_bits(it))
            };
            module.debug_number(inst, &sets) != Some(debug_op::LINE) || line() != Some(0)
        });
        module.functions[at].body = body;
    }
}

/// What an import declares stands on the line of that import, in columns that the user's file does not have.
/// Such a position moves to the start of its line. `texts` is keyed by the files' `DebugSource`s.
pub(super) fn keep_within_text(module: &mut Module, texts: &Map<Id, &str>) {
    let lengths = texts.iter().map(|(&id, text)| {
        (
            id,
            Vec::from_iter(text.split('\n').map(|it| it.len() as u64)),
        )
    });
    let (lengths, sets) = (Map::from_iter(lengths), module.debug_sets());
    let mut one = None;
    let mut correct = |module: &mut Module, inst: &mut Inst| {
        let (number, mut ids) = (module.debug_number(*inst, &sets)?, arguments(module, *inst));
        let source = ids
            .iter()
            .position(|it| lengths.contains_key(it))
            .filter(|_| number != debug_op::COMPILATION_UNIT)?;
        // `DebugLine` has two lines and then two columns. Every other instruction has one of each.
        let count = if number == debug_op::LINE { 2 } else { 1 };
        let (lines, before) = (&lengths[&ids[source]], ids.clone());
        for line in source + 1..=source + count {
            let [row, column] = [line, line + count].map(|at| module.constant_bits(*ids.get(at)?));
            let length = lines.get((row? as usize).saturating_sub(1));
            if length.is_none_or(|&it| column > Some(it + 1)) {
                let ty = module.type_of(ids[line]);
                let one = one
                    .get_or_insert_with(|| {
                        Editor::new(module).declare(Op::Constant, Some(ty), &[1])
                    })
                    .id;
                let first = if length.is_none() {
                    source + 1
                } else {
                    source + 1 + count
                };
                ids.get_mut(first..=source + 2 * count)?.fill(one);
            }
        }
        if ids != before {
            let head = module.words(*inst)[1..5].iter().copied();
            *inst = module.make(
                Op::ExtInst,
                &Vec::from_iter(head.chain(ids.iter().map(|it| it.0))),
            );
        }
        Some(())
    };
    let mut globals = std::mem::take(&mut module.globals);
    globals.iter_mut().for_each(|it| _ = correct(module, it));
    for at in 0..module.functions.len() {
        let mut body = std::mem::take(&mut module.functions[at].body);
        body.iter_mut().for_each(|it| _ = correct(module, it));
        module.functions[at].body = body;
    }
    if let Some(one) = one {
        let ty = globals
            .iter()
            .position(|it| it.id == module.result_type(one));
        globals.insert(ty.map_or(0, |at| at + 1), one);
    }
    module.globals = globals;
}
