//! Last checks on the output: SPIR-V's universal limits, and `verify-ids`.

use crate::base::{Diagnostic, ErrorKind, LinkOptions, Result};
use crate::module::{Id, Inst, Module, PORTABLE_ID_BOUND};

/// The most global variables that every SPIR-V consumer must accept.
const PORTABLE_VARIABLES: usize = 0xFFFF;

fn sections(module: &Module) -> impl Iterator<Item = &[Inst]> {
    let functions = module
        .functions
        .iter()
        .flat_map(|function| [std::slice::from_ref(&function.def), &function.body]);
    let others = [
        &module.ext_sets,
        &module.strings,
        &module.globals,
        &module.trailer,
        &module.modes,
        &module.history,
    ];
    others.into_iter().map(Vec::as_slice).chain(functions)
}

/// Returns warnings.
pub(crate) fn check_limits(module: &Module, options: &LinkOptions) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    let mut warn = |what: &str, count: usize, limit: usize| {
        if count > limit {
            let message = format!(
                "the output has {count} {what}, above the limit of {limit} that all drivers accept"
            );
            warnings.push(Diagnostic::new(ErrorKind::Limit, message));
        }
    };
    if module.bound() > PORTABLE_ID_BOUND as usize {
        let ids = sections(module)
            .flatten()
            .filter(|inst| inst.id != Id::NONE)
            .count();
        warn("ids", ids, PORTABLE_ID_BOUND as usize - 1);
    }
    if module.globals.len() > PORTABLE_VARIABLES {
        let count = module.variables().count();
        warn("global variables", count, PORTABLE_VARIABLES);
    }
    for entry in &module.entry_points {
        if 4 + entry.name.len() / 4 + entry.interface.len() > 0xFFFF {
            let message = format!(
                "`{}` uses more global variables than an entry point can list",
                entry.name
            );
            return Err(module
                .fault(ErrorKind::Limit, entry.function, message)
                .into());
        }
    }
    if options.verify_ids {
        verify_ids(module)?;
    }
    Ok(warnings)
}

pub(crate) fn verify_ids(module: &Module) -> Result<()> {
    let refuse = |id: Id, fault: &str| {
        let name = module.display_name(id);
        let message = format!("the output would have an id, `{name}`, that is {fault}");
        Err(module.fault(ErrorKind::Link, id, message).into())
    };
    let mut defined = vec![false; module.bound()];
    let defined = defined.as_mut_slice();
    for section in sections(module) {
        let mut index = 0;
        while index < section.len() {
            let id = section[index].id;
            if id.0 != 0 && defined[id.index()] {
                return refuse(id, "defined twice");
            }
            defined[id.index()] = true;
            index += 1;
        }
    }
    let (arena, is_id) = (module.arena.as_slice(), module.is_id.as_slice());
    for section in sections(module) {
        let mut index = 0;
        while index < section.len() {
            let mut at = section[index].start as usize;
            while at < section[index].end as usize {
                if is_id[at] && !defined[arena[at] as usize] {
                    return refuse(Id(arena[at]), "used and not defined");
                }
                at += 1;
            }
            index += 1;
        }
    }
    Ok(())
}
