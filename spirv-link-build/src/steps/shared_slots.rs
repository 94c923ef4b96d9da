//! Links outputs whose slots depend on each other: once to learn their resources, and again if any moves.

use super::link::{link_alone, link_each};
use super::objects::Objects;
use super::product::Product;
use crate::base::{
    BindPoint, Diagnostic, ErrorKind, Map, OnCollision, Relocations, Result, Set, Target,
};
use crate::bindings::keeps_aliases;
use crate::bindings::sharing::{Agreement, Owner, PORTABLE_SETS, Resource, User, agree};
use crate::host::paths;
use crate::project::{Manifest, OutputPlan};
use crate::reflect::{Binding, DESCRIPTOR_HEAP};

pub(crate) fn link_all(outputs: &[OutputPlan], objects: &Objects) -> Result<Vec<Result<Product>>> {
    let manifest = objects.context.manifest;
    let (shares_sets, has_passes) = (
        manifest.generate.shares_sets,
        !objects.context.passes.is_empty(),
    );
    let takes_part = |output: &OutputPlan| shares_sets || output.family.is_some();
    if !outputs.iter().any(takes_part) {
        return Ok(link_alone(outputs, objects));
    }
    let mut products = link_each(outputs, objects, |it| {
        if takes_part(it) {
            &[]
        } else {
            objects.context.passes
        }
    });
    if products.iter().any(Result::is_err) {
        let unsettled = outputs
            .iter()
            .zip(&mut products)
            .filter(|it| takes_part(it.0));
        // Their slots are not final, so their files must not be written.
        unsettled
            .flat_map(|it| it.1)
            .for_each(|it| it.forms.clear());
        return Ok(products);
    }

    let shaders = shader_files(outputs, objects);
    let mut again = Vec::new();
    // wgpu and Vulkan never share a set, and number a combined sampler differently.
    for is_wgpu in [false, true] {
        let members = (0..outputs.len()).filter(|&at| {
            takes_part(&outputs[at]) && (outputs[at].options.target == Target::Wgpu) == is_wgpu
        });
        let members = Vec::from_iter(members);
        let users = members.iter().filter_map(|&at| {
            Some(user(
                manifest,
                &outputs[at],
                products[at].as_ref().ok()?,
                &shaders,
                &objects.context.root,
            ))
        });
        let agreements = agree(&users.collect::<Result<Vec<_>>>()?, shares_sets);
        again.extend(members.into_iter().zip(agreements));
    }
    let is_changed = |it: &&(usize, Agreement)| has_passes || !it.1.relocations.is_empty();
    let plans = again.iter().filter(is_changed).map(|(at, agreement)| {
        let mut plan = outputs[*at].clone();
        plan.options.relocations = agreement.relocations.clone();
        plan
    });
    let relinked = link_alone(&Vec::from_iter(plans), objects);
    for ((at, _), product) in again.iter().filter(is_changed).zip(relinked) {
        products[*at] = product;
    }
    for (at, agreement) in again {
        if let Ok(product) = &mut products[at] {
            product
                .warnings
                .extend(beyond_portable(&outputs[at], &agreement.relocations));
            product.shared_sets = agreement.shared;
        }
    }
    Ok(products)
}

/// The files that have an entry point, as reflections name them.
fn shader_files(outputs: &[OutputPlan], objects: &Objects) -> Set<String> {
    let ids = outputs.iter().flat_map(OutputPlan::compilations);

    let shaders = Set::from_iter(ids.filter(|&id| objects.is_shader(id))).into_iter();
    shaders
        .map(|id| paths::from_root(objects.name(id), &objects.context.root))
        .collect()
}

fn user<'a>(
    manifest: &Manifest,
    output: &'a OutputPlan,
    product: &'a Product,
    shaders: &Set<String>,
    root: &str,
) -> Result<User<'a>> {
    let options = &output.options;
    let (reflection, codegen_info) = product.described()?;
    let headers = codegen_info
        .included
        .iter()
        .map(|it| ((paths::from_root(&it.file, root), &it.name), &*it.header));
    let headers = Map::from_iter(headers);
    let renumbered = Set::from_iter(codegen_info.renumbered.iter().copied());
    let resource = |binding: &'a Binding| {
        let (name, point) = (&binding.name, BindPoint::Resource(binding.slot()));
        // The descriptor heap has no file, and is the same for all outputs.
        let heap = (name == DESCRIPTOR_HEAP).then_some("descriptor_heap");
        let header = heap.or(headers.get(&(binding.source.clone(), name)).copied());
        let owner = match manifest.settings.pins.get(name) {
            pin if options.pins.get(name) == Some(&point) => Owner::Pin {
                is_shared: pin.is_some_and(|it| it.value == point),
            },
            _ if header.is_none() && shaders.contains(&binding.source) => Owner::Shader,
            _ => Owner::Library,
        };
        Resource {
            binding,
            file: header.unwrap_or(&binding.source),
            owner,
            is_renumbered: heap.is_some() || renumbered.contains(&binding.slot()),
        }
    };
    Ok(User {
        family: output.table(),
        is_permutation: output.family.is_some(),
        has_aliases: keeps_aliases(options.target, options.on_collision),
        keeps_sets: options.on_collision == Some(OnCollision::Keep),
        resources: reflection.bindings.iter().map(resource).collect(),
    })
}

fn beyond_portable(output: &OutputPlan, relocations: &Relocations) -> Option<Diagnostic> {
    let ((_, name), (slot, _)) = relocations
        .iter()
        .find(|((old, _), (new, _))| new.set >= PORTABLE_SETS && new.set != old.set)?;
    let family = output.table();
    let message = format!(
        "`{name}` of `{family}` moves to set {}, and some devices have only {PORTABLE_SETS} sets",
        slot.set
    );
    Some(
        Diagnostic::new(ErrorKind::Binding, message)
            .help("declare several libraries' resources in one set, or pin them to one"),
    )
}
