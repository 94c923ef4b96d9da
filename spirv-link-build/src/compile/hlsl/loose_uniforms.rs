//! Slang gathers the loose `uniform`s of a file and of all that it imports in one block. Two libraries
//! would then each hold a copy of one uniform. So a library gets a block for each declaring file.

use spirv::{Decoration, Op, StorageClass};

use super::declarations::{Declaration, Variables};
use super::slang::Reflection;
use crate::analysis::members_of;
use crate::base::{Map, Result};
use crate::compile::compiled::{remove_variables, variable_named};
use crate::module::{Id, Module, View};
use crate::rewrite::Editor;

/// The name of that block's variable.
pub(super) const LOOSE_BLOCK: &str = "globalParams";

/// Returns each block with the declaration of its first member. `is_scalar` says that vectors may
/// cross 16 bytes.
pub(super) fn split<'a>(
    module: &mut Module,
    reflection: &'a Reflection,
    is_scalar: bool,
) -> Result<Vec<(Id, &'a Declaration)>> {
    let Some(whole) = variable_named(module, LOOSE_BLOCK) else {
        return Ok(Vec::new());
    };
    let variables = Variables::new(&reflection.declarations);
    let (block, mut by_file) = (module.content_type(whole), Map::<&str, Vec<_>>::new());
    for (at, member) in members_of(module, block).iter().enumerate() {
        let ([declared], Some(&extent)) = (
            variables.named(&member.name),
            reflection.uniforms.get(&member.name),
        ) else {
            return Ok(Vec::new());
        };
        by_file
            .entry(&declared.location.file)
            .or_default()
            .push((at, extent, *declared));
    }
    if by_file.len() < 2 {
        return Ok(Vec::from_iter(
            by_file.into_values().map(|it| (whole, it[0].2)),
        ));
    }
    let (mut editor, mut blocks, mut places) = (Editor::new(module), Vec::new(), Map::new());
    for members in by_file.into_values() {
        let extents = Vec::from_iter(members.iter().map(|it| (it.0, it.1)));
        let ty = add_block(&mut editor, block, &extents, is_scalar)?;
        let variable = editor.variable_for(whole, StorageClass::Uniform, ty);
        editor.module.copy_attached(whole, variable, |_, _| true);
        places.extend(
            members
                .iter()
                .zip(0..)
                .map(|(old, new)| (old.0 as u64, (variable, new))),
        );
        blocks.push((variable, members[0].2));
    }
    editor.rewrite(|editor, inst| match editor.view(inst) {
        View::AccessChain { base, mut indices } if base == whole => {
            let place = indices
                .next()
                .and_then(|it| places.get(&editor.constant_bits(it)?));
            let (rest, place) = (Vec::from_iter(indices), place.copied());
            let (variable, member) =
                place.ok_or_else(|| editor.malformed("it takes its loose uniforms as a whole"))?;
            let member = editor.index(member);
            editor.redefine(inst, inst.op, &[vec![variable, member], rest].concat())
        }
        _ => Ok(false),
    })?;
    remove_variables(module, &[whole]);
    Ok(blocks)
}

/// Adds a block with those members of `whole` whose positions are listed, with their sizes and alignments.
fn add_block(
    editor: &mut Editor,
    whole: Id,
    members: &[(usize, (u32, u32))],
    is_scalar: bool,
) -> Result<Id> {
    const DROPPED: u32 = u32::MAX;
    let types = Vec::from_iter(editor.members(whole));
    let block = editor.add_global(
        Op::TypeStruct,
        None,
        &Vec::from_iter(members.iter().map(|it| types[it.0].0)),
    );
    let mut positions = vec![DROPPED; types.len()];
    members
        .iter()
        .zip(0..)
        .for_each(|(old, new)| positions[old.0] = new);
    editor
        .module
        .copy_attached_to_members(whole, block, &positions);
    editor.module.retain_attached(block, |module, inst| {
        match (module.view(inst), module.as_decoration(inst)) {
            (View::MemberName { member, .. }, _) => member != DROPPED,
            (_, Some(it)) => it.member != Some(DROPPED) && !it.is(Decoration::Offset),
            _ => true,
        }
    });
    let mut end = 0_u32;
    for (&(_, (size, alignment)), at) in members.iter().zip(0..) {
        let mut offset = end.next_multiple_of(alignment.max(1));
        if !is_scalar && offset % 16 + size > 16 {
            offset = offset.next_multiple_of(16);
        }
        editor.decorate_member(block, at, Decoration::Offset, &[offset])?;
        end = offset + size;
    }
    Ok(block)
}
