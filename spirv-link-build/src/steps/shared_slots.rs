//! Links outputs whose slots depend on each other: once to learn their resources, and again if any moves.

use super::first_links::{self, FirstLink};
use super::link::link_alone;
use super::objects::Objects;
use super::product::Product;
use crate::base::{
    BindPoint, Diagnostic, ErrorKind, Map, OnCollision, Relocations, Result, Set, Target,
};
use crate::bindings::keeps_aliases;
use crate::bindings::sharing::{Owner, PORTABLE_SETS, Resource, User, agree};
use crate::host::paths;
use crate::project::{Manifest, OutputPlan};
use crate::reflect::{Binding, DESCRIPTOR_HEAP};

pub(crate) fn link_all(outputs: &[OutputPlan], objects: &Objects) -> Result<Vec<Result<Product>>> {
    let shares_sets = objects.context.manifest.generate.shares_sets;
    let takes_part = |output: &&OutputPlan| shares_sets || output.family.is_some();
    let (members, others): (Vec<_>, Vec<_>) = outputs.iter().partition(takes_part);
    if members.is_empty() {
        return Ok(link_alone(outputs, objects));
    }
    let alone = link_alone(&Vec::from_iter(others.into_iter().cloned()), objects);
    let links = first_links::link(&members, objects);
    let together = if alone.iter().any(Result::is_err) || links.iter().any(Result::is_err) {
        // Their slots are not final, so their files must not be written.
        let without_files = |it: FirstLink| Product {
            forms: Map::new(),
            ..it.product
        };
        links.into_iter().map(|it| it.map(without_files)).collect()
    } else {
        let links = Vec::from_iter(members.into_iter().zip(links.into_iter().flatten()));
        link_together(links, &shader_files(outputs, objects), objects)?
    };
    let (mut together, mut alone) = (together.into_iter(), alone.into_iter());
    let each = outputs.iter().filter_map(|it| {
        if takes_part(&it) {
            together.next()
        } else {
            alone.next()
        }
    });
    Ok(each.collect())
}

fn link_together(
    links: Vec<(&OutputPlan, FirstLink)>,
    shaders: &Set<String>,
    objects: &Objects,
) -> Result<Vec<Result<Product>>> {
    let (manifest, root) = (objects.context.manifest, &objects.context.root);
    let mut agreements = Map::new();
    // wgpu and Vulkan never share a set, and number a combined sampler differently.
    for is_wgpu in [false, true] {
        let members = links
            .iter()
            .enumerate()
            .filter(|(_, it)| (it.0.options.target == Target::Wgpu) == is_wgpu);
        let users = members
            .clone()
            .map(|(_, (output, link))| user(manifest, output, link, shaders, root));
        let agreed = agree(
            &users.collect::<Result<Vec<_>>>()?,
            manifest.generate.shares_sets,
        );
        agreements.extend(members.map(|it| it.0).zip(agreed));
    }
    let agreed = Vec::from_iter(links.iter().map(|it| it.0).zip(agreements.into_values()));
    let moved = agreed.iter().filter(|it| !it.1.relocations.is_empty());
    first_links::remember(
        &moved
            .map(|(output, it)| (output.name.clone(), it.relocations.clone()))
            .collect(),
        objects,
    );
    let each = links
        .into_iter()
        .zip(&agreed)
        .map(|((output, link), (_, it))| (output, Ok((link, it.relocations.clone()))));
    let mut products = first_links::finish(each.collect(), objects, objects.context.passes);
    for (product, (output, agreement)) in products.iter_mut().zip(agreed) {
        if let Ok(product) = product {
            product
                .warnings
                .extend(beyond_portable(output, &agreement.relocations));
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
    link: &'a FirstLink,
    shaders: &Set<String>,
    root: &str,
) -> Result<User<'a>> {
    let options = &output.options;
    let (_, codegen_info) = link.product.described()?;
    let headers = codegen_info
        .included
        .iter()
        .map(|it| ((paths::from_root(&it.file, root), &it.name), &*it.header));
    let headers = Map::from_iter(headers);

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
            is_renumbered: heap.is_some() || link.renumbered.contains(&binding.slot()),
        }
    };
    Ok(User {
        family: output.table(),
        is_permutation: output.family.is_some(),
        has_aliases: keeps_aliases(options.target, options.on_collision),
        keeps_sets: options.on_collision == Some(OnCollision::Keep),
        resources: link.bindings.iter().map(resource).collect(),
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
