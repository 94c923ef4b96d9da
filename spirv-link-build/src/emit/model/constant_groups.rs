//! Finds the constants that several outputs have, such as those of a common header, to write them once.

use super::file::FamilyModule;
use super::plain::FixedConstant;
use crate::base::Map;

/// Moves such constants out of `modules`, into groups. The same outputs have all constants of a group.
pub fn share_constants<'a>(modules: &mut [FamilyModule<'a>]) -> Vec<Vec<FixedConstant<'a>>> {
    let mut users: Map<_, (FixedConstant, Vec<usize>)> = Map::new();
    for (at, module) in modules.iter_mut().enumerate() {
        let all = std::mem::take(&mut module.plain.constants).into_iter();
        let (fixed, varying): (Vec<_>, _) = all.partition(|it| it.varying_bits.is_none());
        module.plain.constants = varying;
        for constant in fixed {
            let it = constant.first;
            let key = (
                constant.name.word.clone(),
                &it.name,
                &it.file,
                it.scalar as u8,
                &it.lengths,
                &it.bits,
            );
            users
                .entry(key)
                .or_insert((constant, Vec::new()))
                .1
                .push(at);
        }
    }
    let mut by_users: Map<Vec<usize>, Vec<FixedConstant>> = Map::new();
    for (constant, users) in users.into_values() {
        by_users.entry(users).or_default().push(constant);
    }
    let mut groups = Vec::new();
    for (users, constants) in by_users {
        if let [only] = users[..] {
            modules[only].plain.constants.extend(constants);
            continue;
        }
        for user in users {
            modules[user].plain.constant_groups.push(groups.len());
        }
        groups.push(constants);
    }
    groups
}
