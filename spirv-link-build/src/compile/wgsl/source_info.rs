//! Collects what generated code needs from a WGSL file and cannot find in its SPIR-V.

use naga::{Binding, ShaderStage, TypeInner};

use super::describe;
use super::file::WgslFile;
use super::scan::Item;
use crate::base::{Map, Sort};
use crate::compile::interface::describe::Describer;
use crate::reflect::{Constant, SourceInfo, StatedSize, VertexStruct};

pub(super) fn source_info(source: &WgslFile, parsed: &naga::Module) -> SourceInfo {
    let states_sizes = source.text().contains("size") || source.text().contains("align");
    let layouts = states_sizes.then(|| describe::facts(source, parsed).layouts);
    let mut sizes = Vec::from_iter(layouts.into_iter().flatten().map(|(name, it)| StatedSize {
        name: source.origin(&name).name.clone(),
        offsets: it.offsets,
        size: it.size,
    }));
    sizes.order_by(|a, b| (&a.name, &a.offsets, a.size).cmp(&(&b.name, &b.offsets, b.size)));
    let required = parsed.overrides.iter().filter(|it| it.1.init.is_none());
    let required = required.map(|it| {
        let origin = source.origin_of(&it.1.name);
        (
            source.unit(&origin).file.name.clone(),
            origin.exposed.clone(),
        )
    });
    SourceInfo {
        constants: constants(source),
        sizes,
        vertex_structs: vertex_structs(source, parsed),
        included: Vec::new(),
        required: required.collect(),
        importers: importers(source),
        reference_alignments: Vec::new(),
    }
}

/// Only a file that has resources needs the way to it told.
fn importers(source: &WgslFile) -> Vec<(String, String)> {
    let resources = source
        .declared_with("var")
        .filter(|it| it.attribute("binding").is_some());
    let mut importers = Map::new();
    for unit in resources.map(|it| source.unit(&source.origin(it.name.text))) {
        let chain = unit.chain.iter().map(|it| &it.file);
        let files = [&unit.file.name].into_iter().chain(chain.clone());
        importers.extend(files.cloned().zip(chain.cloned()));
    }
    Vec::from_iter(importers)
}

fn constants(source: &WgslFile) -> Vec<Constant> {
    let is_constant =
        |it: &&Item| it.keyword == "const" || it.keyword == "override" && source.is_set(it);
    let items = Vec::from_iter(source.items.iter().filter(is_constant));
    let kinds = describe::constants(source, &items, &mut Describer::default());
    let constants = items.iter().zip(kinds).filter_map(|(item, kind)| {
        let origin = source.origin(item.name.text);
        kind.ok()?
            .to_constant(&origin.name, &source.unit(&origin).file.name)
    });
    constants.collect()
}

fn vertex_structs(source: &WgslFile, parsed: &naga::Module) -> Vec<VertexStruct> {
    let mut found = Vec::new();
    let entries = parsed.entry_points.iter();
    for entry in entries.filter(|it| it.stage == ShaderStage::Vertex) {
        let declared = &source.origin(&entry.name).exposed;
        let renamed = source.request.options.new_entry_name(declared);
        for argument in &entry.function.arguments {
            let ty = &parsed.types[argument.ty];
            let (Some(name), TypeInner::Struct { members, .. }) = (&ty.name, &ty.inner) else {
                continue;
            };
            let locations = members.iter().filter_map(|it| match it.binding {
                Some(Binding::Location { location, .. }) => Some(location),
                _ => None,
            });
            found.push(VertexStruct {
                entry_point: renamed.unwrap_or(declared).clone(),
                name: source.origin(name).name.clone(),
                file: source.unit(&source.origin(name)).file.name.clone(),
                locations: locations.collect(),
            });
        }
    }
    found
}
