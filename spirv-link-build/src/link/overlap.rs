//! glslang lays out an array whose length is computed from specialization constants as if it had one
//! element. What follows the array then lies within it.

use spirv::Op;

use crate::analysis::{Defaults, members_of};
use crate::base::{ErrorKind, Map, Result};
use crate::module::{Id, Inst, Module, View};

pub(crate) fn check_overlaps(module: &Module) -> Result<()> {
    let is_computed = |ty: &Inst| matches!(module.view(*ty), View::TypeArray { length: Some(id), .. } if module.def(id).op == Op::SpecConstantOp);
    if !module
        .globals
        .iter()
        .any(|it| matches!(it.op, Op::TypeArray) && is_computed(it))
    {
        return Ok(());
    }
    let defaults = Defaults::new(module);
    // For each type that holds such an array: the array's name, and the offset of its last element.
    let mut ends: Map<Id, (String, u64)> = Map::new();
    for ty in crate::module::ordered_globals(module) {
        let refuse = |array: &str, next: &str| {
            let message = format!("`{array}` has a computed length, and {next} lies within it");
            let user = module
                .variables()
                .find(|&id| module.element_type(id) == ty.id);
            let error = module
                .fault(ErrorKind::Link, user.unwrap_or(ty.id), message)
                .note("the compiler leaves room for only one element of such an array");
            Err(error
                .help("make it the block's last member, or give its length a constant of its own")
                .into())
        };
        match module.view(ty) {
            View::TypeArray { element, length } => {
                let Some(stride) = module.array_stride(ty.id).map(u64::from) else {
                    continue;
                };
                let count = length.map_or(Some(2), |id| defaults.bits(id)).unwrap_or(1);
                let (name, inner) = match ends.get(&element) {
                    Some((name, end)) if *end >= stride && count > 1 => {
                        return refuse(name, "the next element of an array");
                    }
                    Some(known) => known.clone(),
                    None if length.is_some_and(|id| module.def(id).op == Op::SpecConstantOp) => {
                        (module.describe_type(ty.id), 0)
                    }
                    None => continue,
                };
                let last = stride.saturating_mul(count.saturating_sub(1));
                ends.insert(ty.id, (name, last.saturating_add(inner)));
            }
            View::TypeStruct { .. } if module.members(ty.id).any(|it| ends.contains_key(&it)) => {
                let members = members_of(module, ty.id);
                for member in &members {
                    let (Some(start), Some((inner, end))) = (member.offset, ends.get(&member.ty))
                    else {
                        continue;
                    };
                    let (name, end) = (
                        if member.name.is_empty() {
                            inner
                        } else {
                            &member.name
                        }
                        .clone(),
                        end.saturating_add(start.into()),
                    );
                    let is_within = |offset: u32| offset > start && u64::from(offset) <= end;
                    if let Some(next) = members.iter().find(|it| it.offset.is_some_and(is_within)) {
                        return refuse(&name, &format!("`{}`", next.name));
                    }
                    ends.insert(ty.id, (name, end));
                }
            }
            _ => {}
        }
    }
    Ok(())
}
