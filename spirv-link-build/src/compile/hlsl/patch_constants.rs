//! slangc writes the results of a patch constant function as if each control point had them, and all
//! at location 0. It does not reflect their semantics either.

use spirv::{Decoration, StorageClass};

use super::declarations::{Declaration, Kind, Parameter};
use super::origins::variable_of;
use super::slang::{RESULT_PREFIX, Reflection};
use super::stated::Stated;
use crate::analysis::cells_of;
use crate::base::{Result, Set, Stage};
use crate::compile::text::fault;
use crate::module::{EntryPoint, Id, Module, Semantic};

/// Makes them per-patch variables with locations of their own, and adds their semantics to `reflection`.
pub(super) fn mend(
    module: &mut Module,
    reflection: &mut Reflection,
    stated: &Stated,
) -> Result<()> {
    let declarations = &reflection.declarations;
    for entry in module.entry_points.clone() {
        let (Some(semantics), Some((_, parameters))) = (
            reflection.entry_points.get_mut(&entry.name),
            signature(declarations, &entry.name),
        ) else {
            continue;
        };
        let (constants, per_point) = split_variables(module, &entry, parameters);
        let locations = |module: &Module, id| {
            Set::from_iter(
                cells_of(module, id, entry.stage)
                    .iter()
                    .map(|it| it.0.location),
            )
        };
        let mut taken = Set::from_iter(per_point.iter().flat_map(|&id| locations(module, id)));
        for id in constants {
            module.set_decoration(id, Decoration::Patch, &[]);
            let name = module.display_name(id);
            let member = name.rsplit('.').next().unwrap_or_default();
            // Slang allows a member without a semantic. Its name then serves as one.
            let mut semantic = Semantic::parse(member);
            if entry.stage == Stage::TessellationControl {
                semantic = semantic_of_result(&name, declarations, stated)?.unwrap_or(semantic);
                if !taken.is_disjoint(&locations(module, id)) {
                    let free = taken.last().map_or(0, |it| it.saturating_add(1));
                    module.set_decoration(id, Decoration::Location, &[free]);
                }
                taken.extend(locations(module, id));
            }
            let semantic = semantics.entry(name.clone()).or_insert(semantic);
            if stated
                .locations
                .get(semantic)
                .is_some_and(|it| it.contains(member))
            {
                let message = format!(
                    "slangc does not follow `vk::location` on the patch constant `{member}`"
                );
                return Err(fault(message)
                    .help("remove it, so that the stages pair by semantic")
                    .into());
            }
        }
    }
    Ok(())
}

/// The result's type and the parameters of the function `name`.
fn signature<'a>(all: &'a [Declaration], name: &str) -> Option<(&'a str, &'a [Parameter])> {
    all.iter().find_map(|it| match &it.kind {
        Kind::Function { result, parameters } if it.name == name => {
            Some((&**result, &**parameters))
        }
        _ => None,
    })
}

/// Of what passes between the two tessellation stages: the patch constants, and the control points' variables.
fn split_variables(
    module: &Module,
    entry: &EntryPoint,
    parameters: &[Parameter],
) -> (Vec<Id>, Vec<Id>) {
    let class = match entry.stage {
        Stage::TessellationControl => StorageClass::Output,
        Stage::TessellationEvaluation => StorageClass::Input,
        _ => return Default::default(),
    };
    let is_constant = |&id: &Id| {
        let name = module.display_name(id);
        let variable = variable_of(&name);
        let parameter = parameters.iter().find(|it| it.name == variable);
        match class {
            StorageClass::Input => parameter.is_some_and(|it| !it.ty.head.contains("Patch<")),
            _ => variable
                .strip_prefix(RESULT_PREFIX)
                .is_some_and(|it| it != entry.name),
        }
    };
    let variables = module.of_class(&entry.interface, class).into_iter();
    variables
        .filter(|&id| module.is_decorated(id, Decoration::Location))
        .partition(is_constant)
}

/// The semantic that the source gives to `name`, which is a member of a function's result.
fn semantic_of_result(
    name: &str,
    all: &[Declaration],
    stated: &Stated,
) -> Result<Option<Semantic>> {
    let path = name.trim_start_matches(RESULT_PREFIX);
    let (function, member) = path.split_once('.').unwrap_or((path, ""));
    let members = signature(all, function).and_then(|it| stated.members.get(it.0));
    let semantic = members.and_then(|it| it.get(member)).ok_or_else(|| {
        fault(format!(
            "slangc does not tell the semantic of the patch constant `{path}`"
        ))
        .help("let the patch constant function return a struct that has no struct in it")
    })?;
    Ok(semantic.clone())
}
