//! Decides whether the Rust that was generated for an output still fits the output after an edit.

use crate::base::{Map, Result, Set, Slot, Stage, Target, stored};
use crate::emit::{is_instance_name, needs_device_support};
use crate::reflect::{Binding, CodegenInfo, EntryPoint, Reflection, Sampling, Shape, TypeId};
use crate::steps::Product;

/// A block with more members than this, at any depth, is compared only up to here.
const MOST_FIELDS: usize = 100_000;

/// What an application relies on in one output. Each description is worded for messages.
#[derive(Clone, Default)]
pub(crate) struct Expectations {
    pub(super) entries: Vec<Entry>,
    pub(super) resources: Vec<Resource>,
    overrides: Vec<Override>,
    device_needs: Set<String>,
    loads_wgsl: bool,
}

#[derive(Clone)]
pub(super) struct Entry {
    pub name: String,
    pub stage: Stage,
    /// The name that it has in WGSL.
    loaded_as: String,
    workgroup_size: String,
    /// The vertex inputs and the colour outputs, by location.
    inputs: Map<u32, String>,
    outputs: Map<u32, String>,
    /// The positions of the resources that it may use.
    pub resources: Vec<usize>,
}

/// A descriptor, a block of push constants, or a shader record.
#[derive(Clone)]
pub(super) struct Resource {
    pub name: String,
    pub file: String,
    pub slot: Option<Slot>,
    kind: String,
    is_filtered: bool,
    fields: Vec<Field>,
}

/// A member of a block that is no struct itself.
#[derive(Clone, PartialEq)]
struct Field {
    path: String,
    /// Its type and its offset, with the strides of the arrays around it.
    layout: String,
}

#[derive(Clone)]
struct Override {
    name: String,
    /// What the application passes to set it.
    key: String,
    ty: String,
    is_required: bool,
}

stored! {
    struct Expectations { entries, resources, overrides, device_needs, loads_wgsl }
    struct Entry { name, stage, loaded_as, workgroup_size, inputs, outputs, resources }
    struct Resource { name, file, slot, kind, is_filtered, fields }
    struct Field { path, layout }
    struct Override { name, key, ty, is_required }
}

impl Expectations {
    pub(crate) fn of(product: &Product, target: Target) -> Result<Self> {
        let (reflection, info) = product.described()?;
        let descriptors = reflection
            .bindings
            .iter()
            .map(|it| (descriptor(reflection, it), &it.used_by));
        let pushed = reflection
            .push_constants
            .iter()
            .map(|it| ("push constants", it));
        let records = reflection
            .shader_records
            .iter()
            .map(|it| ("a shader record", it));
        let blocks = pushed.chain(records).map(|(kind, block)| {
            let resource = Resource {
                name: block.name.clone(),
                file: block.source.clone(),
                slot: None,
                kind: kind.into(),
                is_filtered: false,
                fields: fields(reflection, block.ty),
            };
            (resource, &block.used_by)
        });
        let (resources, users): (Vec<_>, Vec<_>) = descriptors.chain(blocks).unzip();
        let entries = reflection
            .entry_points
            .iter()
            .enumerate()
            .map(|(at, entry)| Entry {
                name: entry.name.clone(),
                stage: entry.stage,
                loaded_as: entry.name_in_wgsl().into(),
                workgroup_size: workgroup_size(entry, info, at),
                inputs: vertex_inputs(entry, info, at),
                outputs: (entry
                    .outputs
                    .iter()
                    .filter(|_| entry.stage == Stage::Fragment))
                .map(|it| (it.location, spell(reflection, it.ty)))
                .collect(),
                resources: (0..users.len())
                    .filter(|&it| users[it].contains(&at))
                    .collect(),
            });
        let loads_wgsl = reflection.loads_wgsl();
        let overrides = reflection.spec_constants.iter().map(|it| Override {
            name: it.name.clone(),
            key: it
                .wgsl_name
                .clone()
                .filter(|_| loads_wgsl)
                .unwrap_or(it.id.to_string()),
            ty: it.scalar.to_string(),
            is_required: it.required,
        });
        let device_needs = match target {
            Target::Wgpu => reflection.wgpu_features.iter().cloned().collect(),
            _ => needs_device_support(info, target),
        };
        Ok(Self {
            entries: entries.collect(),
            resources,
            overrides: overrides.collect(),
            device_needs,
            loads_wgsl,
        })
    }

    pub fn loads_wgsl(&self) -> bool {
        self.loads_wgsl
    }

    /// The keys by which an application can set its overrides.
    pub fn override_keys(&self) -> impl Iterator<Item = &str> {
        self.overrides.iter().map(|it| &*it.key)
    }

    /// Finds the resource that `name` from `file` was before the edit, which may have moved it to another file.
    pub(super) fn find(&self, name: &str, file: &str) -> Option<usize> {
        let mut named = (0..self.resources.len()).filter(|&at| self.resources[at].name == name);
        named
            .clone()
            .find(|&at| self.resources[at].file == file)
            .or(named.next())
    }

    /// Says what has changed, if an application that expects `self` cannot use `new`.
    pub(crate) fn misfit(&self, new: &Self) -> Option<String> {
        if self.loads_wgsl != new.loads_wgsl {
            return Some(format!(
                "WGSL can {} express it",
                if new.loads_wgsl { "now" } else { "no longer" }
            ));
        }
        let of_entries = self.entries.iter().find_map(|old| {
            let found = new
                .entries
                .iter()
                .find(|it| (&it.name, it.stage) == (&old.name, old.stage));
            let change = match found {
                Some(entry) => self.entry_misfit(old, entry, new)?,
                None => "is gone".into(),
            };
            Some(format!("the {} stage `{}` {change}", old.stage, old.name))
        });
        let need = || {
            new.device_needs
                .difference(&self.device_needs)
                .next()
                .map(|it| format!("it now needs `{it}` of the device"))
        };
        of_entries
            .or_else(|| new.overrides.iter().find_map(|it| self.override_misfit(it)))
            .or_else(need)
    }

    fn entry_misfit(&self, old: &Entry, entry: &Entry, new: &Self) -> Option<String> {
        if self.loads_wgsl && old.loaded_as != entry.loaded_as {
            return Some(format!("is now called `{}` in the WGSL", entry.loaded_as));
        } else if old.workgroup_size != entry.workgroup_size {
            return Some(format!(
                "has the workgroup size {}, and had {}",
                entry.workgroup_size, old.workgroup_size
            ));
        }
        let describe = |it: Option<&String>| it.map_or("nothing", String::as_str).to_owned();
        if let Some((location, input)) = entry
            .inputs
            .iter()
            .find(|it| old.inputs.get(it.0) != Some(it.1))
        {
            return Some(format!(
                "reads {input} at location {location}, and read {}",
                describe(old.inputs.get(location))
            ));
        }
        let mut locations = entry.outputs.keys().chain(old.outputs.keys());
        if let Some(location) = locations.find(|it| old.outputs.get(it) != entry.outputs.get(it)) {
            let [now, before] = [entry, old].map(|it| describe(it.outputs.get(location)));
            return Some(format!(
                "writes {now} to location {location}, and wrote {before}"
            ));
        }
        let pairs = entry.resources.iter().map(|&at| {
            let resource = &new.resources[at];
            let allowed = old.resources.iter().map(|&at| &self.resources[at]);
            let mut same = allowed.filter(|it| {
                it.name == resource.name || it.slot.is_none() && it.kind == resource.kind
            });
            (
                resource,
                same.clone()
                    .find(|it| it.slot == resource.slot)
                    .or(same.next()),
            )
        });
        // A new resource may have moved others, so it is the better thing to name.
        if let Some((resource, _)) = pairs.clone().find(|it| it.1.is_none()) {
            return Some(format!(
                "now uses `{}` from {}",
                resource.name, resource.file
            ));
        }
        pairs.into_iter().find_map(|(resource, old)| {
            Some(format!(
                "uses `{}`, {}",
                resource.name,
                old?.misfit(resource)?
            ))
        })
    }

    fn override_misfit(&self, new: &Override) -> Option<String> {
        let name = &new.name;
        let same = self
            .overrides
            .iter()
            .filter(|it| it.name == *name || it.key == new.key);
        let old = same.max_by_key(|it| (it.key == new.key, it.name == *name));
        match old {
            Some(old) if old.name != *name => Some(format!(
                "the override `{name}` has the id that `{}` had",
                old.name
            )),
            Some(old) if old.key != new.key => Some(format!(
                "the override `{name}` has the id {}, and had {}",
                new.key, old.key
            )),
            Some(old) if old.ty != new.ty => Some(format!(
                "the override `{name}` has the type {}, and had {}",
                new.ty, old.ty
            )),
            _ if new.is_required && !old.is_some_and(|it| it.is_required) => {
                Some(format!("the override `{name}` has no default"))
            }
            _ => None,
        }
    }
}

impl Resource {
    fn misfit(&self, new: &Self) -> Option<String> {
        if self.kind != new.kind {
            return Some(format!("which is {}, and was {}", new.kind, self.kind));
        } else if new.is_filtered && !self.is_filtered {
            return Some("which it did not sample before".into());
        }
        let by_path = Map::from_iter(self.fields.iter().map(|it| (&it.path, &it.layout)));
        let by_layout = Map::from_iter(self.fields.iter().map(|it| (&it.layout, &it.path)));
        let paths = Set::from_iter(new.fields.iter().map(|it| &it.path));
        let of_fields =
            new.fields
                .iter()
                .find_map(|Field { path, layout }| match by_path.get(path) {
                    Some(&old) => (old != layout)
                        .then(|| format!("whose `{path}` is {layout}, and was {old}")),
                    // A member that only has another name still gets the same bytes.
                    None if by_layout
                        .get(layout)
                        .is_some_and(|old| !paths.contains(old)) =>
                    {
                        None
                    }
                    None => Some(format!("which has the new member `{path}`")),
                });
        let slots = self.slot.zip(new.slot).filter(|(old, new)| old != new);
        of_fields.or(slots.map(|(old, new)| format!("which is at {new}, and was at {old}")))
    }
}

fn descriptor(reflection: &Reflection, binding: &Binding) -> Resource {
    let mut kind = format!(
        "a {} with the access {:?}",
        binding.kind.name(),
        binding.access
    );
    if binding.array {
        kind += &format!(" in an array of {}", binding.count);
    }
    if let Some(image) = &binding.image {
        kind += &format!(" ({image:?})");
    }
    if binding.sampling == Some(Sampling::Comparison) {
        kind += " for comparisons";
    }
    Resource {
        name: binding.name.clone(),
        file: binding.source.clone(),
        slot: Some(binding.slot()),
        kind,
        is_filtered: binding.sampling.is_some(),
        fields: binding.ty.map_or(Vec::new(), |it| fields(reflection, it)),
    }
}

/// Also lists what the addresses in the block point to.
fn fields(reflection: &Reflection, block: TypeId) -> Vec<Field> {
    let (mut found, mut pointees) = (Vec::new(), Set::new());
    let mut pending = vec![(block, String::new(), 0, String::new())];
    for _ in 0..MOST_FIELDS {
        let Some((id, path, offset, around)) = pending.pop() else {
            break;
        };
        match &reflection[id].shape {
            Shape::Struct { members, .. } => pending.extend(members.iter().rev().map(|it| {
                let path = format!("{path}.{}", it.name).trim_matches('.').into();
                (it.ty, path, offset + it.offset, around.clone())
            })),
            Shape::Array {
                element,
                length,
                stride,
            } => {
                let count = length.map_or(String::new(), |it| format!("{it} "));
                pending.push((
                    *element,
                    path + "[]",
                    offset,
                    format!(" of {count}elements {stride} bytes apart{around}"),
                ));
            }
            shape => {
                let layout = format!("{} at byte {offset}{around}", spell(reflection, id));
                if let Shape::Pointer {
                    pointee: Some(pointee),
                } = shape
                    && pointees.insert(pointee.0)
                {
                    let stride = reflection[id].pointee_stride.unwrap_or(0);
                    pending.push((
                        *pointee,
                        path.clone(),
                        0,
                        format!(" of the {stride} bytes behind {layout}"),
                    ));
                }
                found.push(Field { path, layout });
            }
        }
    }
    found
}

fn spell(reflection: &Reflection, id: TypeId) -> String {
    match &reflection[id].shape {
        Shape::Scalar { scalar } => scalar.to_string(),
        Shape::Vector { scalar, components } => format!("vec{components}<{scalar}>"),
        Shape::Matrix {
            scalar,
            columns,
            rows,
            stride,
            row_major,
        } => {
            let vectors = if *row_major { "rows" } else { "columns" };
            format!("mat{columns}x{rows}<{scalar}> with {vectors} {stride} bytes apart")
        }
        Shape::Array {
            element, length, ..
        } => format!(
            "array<{}, {}>",
            spell(reflection, *element),
            length.unwrap_or(0)
        ),
        Shape::Pointer { .. } => "an address".into(),
        Shape::Struct { name, .. } | Shape::Opaque { name } => name.clone(),
    }
}

fn workgroup_size(entry: &EntryPoint, info: &CodegenInfo, at: usize) -> String {
    let mut text = format!("{:?}", entry.workgroup_size.unwrap_or([1; 3]));
    let formulas = info.size_formulas.get(at).filter(|it| !it.is_empty());
    if formulas.is_some() || entry.workgroup_size_ids.is_some() {
        text += &format!(
            " from overrides ({:?}, {formulas:?})",
            entry.workgroup_size_ids
        );
    }
    text
}

fn vertex_inputs(entry: &EntryPoint, info: &CodegenInfo, at: usize) -> Map<u32, String> {
    let attributes = info.attributes.get(at).into_iter().flatten();
    Map::from_iter(attributes.map(|it| {
        let mut structs = info
            .vertex_structs
            .iter()
            .filter(|it| it.entry_point == entry.name);
        let owner = structs.find(|own| own.locations.contains(&it.location));
        let step = if owner.is_some_and(|it| is_instance_name(&it.name)) {
            " for each instance"
        } else {
            ""
        };
        (
            it.location,
            format!("`{}` as {} of {}{step}", it.name, it.components, it.scalar),
        )
    }))
}
