//! What generated code needs to know and `report.json` has no place for.

use std::collections::HashMap;
use std::hash::Hash;

use spirv::{Op, StorageClass};

use super::device_features::device_features;
use super::source::name_key;
use super::type_list::scalar_of;
use super::{
    Constant, IncludedResource, Member, Reflection, Scalar, Shape, SourceInfo, TypeId, VertexStruct,
};
use crate::analysis::Leaves;
use crate::base::{BindPoint, Formula, Map, Set, Slot, Sort, Stage, Stored, stored};
use crate::link::{RayStage, ray_stages};
use crate::module::{EntryPoint, Id, Module, Role, View};

/// This is far above any device's limit.
const MOST_ATTRIBUTES: usize = 256;

/// Maps each part of a stage input or output that was split for wgpu to the name of the whole.
pub(crate) type SplitVariables = Map<Id, String>;

#[derive(Clone, Default)]
pub(crate) struct CodegenInfo {
    /// The vertex attributes of each entry point, by location. It is empty if buffers cannot feed
    /// it.
    pub attributes: Vec<Vec<Attribute>>,
    /// Keyed by the index of a type.
    copies: Map<usize, Std140Copy>,
    /// The sizes that source files state, keyed by the index of a type.
    sizes: Map<usize, u64>,
    /// The constants of all inputs, without repeats.
    pub constants: Vec<Constant>,
    pub vertex_structs: Vec<VertexStruct>,
    pub included: Vec<IncludedResource>,
    /// The slots of resources whose source gives no slot, so that each importer's compiler chose
    /// one.
    pub renumbered: Vec<Slot>,
    /// Whether the relocations that it was linked with miss a resource, or put two on one slot.
    pub has_stray_relocations: bool,
    pub capabilities: Vec<u32>,
    pub extensions: Vec<String>,
    /// The Vulkan features that its code needs beyond those of its capabilities.
    pub device_features: Vec<String>,
    /// The highest constant index into each array of resources that has no length.
    pub highest_indices: Map<Slot, u64>,
    /// This has an element for each entry point, or none if no stage traces rays.
    pub ray_stages: Vec<RayStage>,
    /// The workgroup size of each entry point, or nothing if no constant sets it.
    pub size_formulas: Vec<Vec<Formula>>,
    /// For each imported file: the first that imports it.
    pub importers: Map<String, String>,
}

/// The constants and structs that a library declares.
#[derive(Default)]
pub(crate) struct LibraryItems {
    /// Only its `types` are filled in.
    pub types: Reflection,
    /// This has the constants, and the sizes that structs state.
    pub info: CodegenInfo,
    pub structs: Vec<TypeId>,
    /// The doc comments, by `NAME` or `STRUCT.MEMBER`.
    pub docs: Map<String, String>,
}

impl LibraryItems {
    pub fn is_empty(&self) -> bool {
        self.structs.is_empty() && self.info.constants.is_empty()
    }

    /// All that generated code reads of it.
    pub fn digest(&self) -> impl Hash {
        (
            &self.types.types,
            &self.info.constants,
            &self.info.sizes,
            &self.structs,
            &self.docs,
        )
    }
}

/// A vertex input, or one column or element of it.
#[derive(Clone)]
pub(crate) struct Attribute {
    pub name: String,
    /// The input that it is, or is a part of.
    pub variable: String,
    pub location: u32,
    pub scalar: Scalar,
    pub components: u32,
}

/// naga gives a uniform buffer a copy of each type that holds a matrix of two rows, with the columns
/// apart.
#[derive(Clone)]
pub(crate) struct Std140Copy {
    /// The name of the type that the shader declares.
    pub name: String,
    /// Whether it is a copy of an array or a matrix. `name` is then its spelling in WGSL.
    pub is_unnamed: bool,
    /// For each matrix: its name, empty if the copy is of the matrix alone, and its columns' offsets.
    pub matrices: Vec<(String, Vec<u64>)>,
}

impl CodegenInfo {
    pub fn new(module: &Module, reflection: &Reflection, split: &SplitVariables) -> Self {
        let attributes = module
            .entry_points
            .iter()
            .map(|entry| attributes(module, entry, split));
        let formulas = module.workgroup_formulas();
        let formulas = module
            .entry_points
            .iter()
            .map(|it| formulas.get(&it.function));
        let mut codegen_info = Self {
            has_stray_relocations: module.declared.has_stray_relocations,
            size_formulas: formulas.map(|it| it.cloned().unwrap_or_default()).collect(),
            attributes: attributes.map(Option::unwrap_or_default).collect(),
            capabilities: module.capabilities.iter().copied().collect(),
            extensions: module.extensions.iter().cloned().collect(),
            device_features: device_features(module),
            highest_indices: highest_indices(module),
            ray_stages: ray_stages(module),
            ..Self::default()
        };
        for id in module.variables() {
            if module.has_role(id, Role::Included)
                && module.may_be_renumbered(id)
                && let Some(BindPoint::Resource(slot)) = module.bind_point(module.def(id))
            {
                codegen_info.renumbered.push(slot);
            }
        }
        for (index, ty) in reflection.types.iter().enumerate() {
            if let Shape::Struct { name, members } = &ty.shape
                && let Some(copy) = codegen_info.read_copy(reflection, name, members)
            {
                codegen_info.copies.insert(index, copy);
            }
        }
        codegen_info
    }

    /// Adds the stored [`SourceInfo`] of each input.
    pub fn add_sources<'a>(
        &mut self,
        reflection: &mut Reflection,
        sources: impl Iterator<Item = &'a [u8]>,
    ) {
        let (mut sizes, mut required) = (Map::<_, Vec<_>>::new(), Set::new());
        let mut alignments = Map::new();
        let sources = sources.filter_map(SourceInfo::from_record);
        for source in sources {
            self.constants.extend(source.constants);
            self.vertex_structs.extend(source.vertex_structs);
            self.included.extend(source.included);
            required.extend(source.required);
            for (name, alignment) in source.reference_alignments {
                let largest = alignments.entry(name).or_insert(alignment);
                *largest = alignment.max(*largest);
            }
            for (file, importer) in source.importers {
                self.importers.entry(file).or_insert(importer);
            }
            source
                .sizes
                .into_iter()
                .for_each(|it| sizes.entry(it.name.clone()).or_default().push(it));
        }
        set_reference_strides(reflection, &alignments);
        // A macro must not make a declared constant of its name take a longer one.
        let declared = self.constants.iter().filter(|it| !it.is_macro);
        let declared = Set::from_iter(declared.map(|it| name_key(&it.name)));
        self.constants
            .retain(|it| !it.is_macro || !declared.contains(&name_key(&it.name)));
        // Of the modules that have one constant alike, the first by name stands for all.
        let mut firsts = HashMap::<Constant, String>::new();
        let value = |it: &Constant| Constant {
            file: String::new(),
            ..it.clone()
        };
        for it in &self.constants {
            let first = firsts.entry(value(it)).or_insert_with(|| it.file.clone());
            *first = it.file.clone().min(std::mem::take(first));
        }
        self.constants.retain_mut(|it| {
            firsts
                .remove(&value(it))
                .map(|file| it.file = file)
                .is_some()
        });
        // For wgpu, `required` has already been set by id.
        let constants = reflection
            .spec_constants
            .iter_mut()
            .filter(|_| reflection.forms.is_none());
        constants
            .for_each(|it| it.required |= required.contains(&(it.source.clone(), it.name.clone())));

        for (index, ty) in reflection.types.iter().enumerate() {
            let Shape::Struct { name, members } = &ty.shape else {
                continue;
            };
            let name = self.copies.get(&index).map_or(name, |it| &it.name);
            let Some(stated) = sizes.get(name) else {
                continue;
            };
            let offsets = Set::from_iter(members.iter().map(|it| it.offset));
            let same = stated
                .iter()
                .filter(|it| it.offsets.iter().all(|&at| offsets.contains(&at.into())));
            self.sizes
                .extend(same.map(|it| (index, it.size.into())).max());
        }
    }

    pub fn state_size(&mut self, ty: TypeId, size: u64) {
        self.sizes.insert(ty.0, size);
    }

    pub fn stated_size(&self, ty: TypeId) -> Option<u64> {
        self.sizes.get(&ty.0).copied()
    }

    pub fn copy(&self, ty: TypeId) -> Option<&Std140Copy> {
        self.copies.get(&ty.0)
    }

    /// naga marks a copy only by debug names, and its output may come precompiled. So the names
    /// count only where the members' types and offsets agree with them.
    fn read_copy(
        &self,
        reflection: &Reflection,
        name: &str,
        members: &[Member],
    ) -> Option<Std140Copy> {
        let name = name.strip_prefix("std140_")?;
        let mut matrices = Vec::new();
        for (at, first) in members.iter().enumerate() {
            let ty = &reflection[first.ty];
            if let (Some(stem), Shape::Vector { components: 2, .. }) =
                (first.name.strip_suffix("col0"), &ty.shape)
            {
                let columns = members[at..].iter().zip(0..4).take_while(|&(it, index)| {
                    it.name == format!("{stem}col{index}")
                        && (it.ty, it.offset) == (first.ty, first.offset + index * ty.size)
                });
                let offsets = Vec::from_iter(columns.map(|(it, _)| it.offset));
                let name = stem.strip_suffix('_').unwrap_or(stem).into();
                matrices.extend((offsets.len() > 1).then_some((name, offsets)));
            }
        }
        let holds_copy = |member: &Member| {
            let mut ty = member.ty;
            while let Shape::Array { element, .. } = reflection[ty].shape {
                ty = element;
            }
            self.copy(ty).is_some()
        };
        (!matrices.is_empty() || members.iter().any(holds_copy)).then_some(Std140Copy {
            name: name.into(),
            is_unnamed: name.ends_with('>'),
            matrices,
        })
    }
}

/// GLSL steps from one buffer reference to the next by the block's size, rounded up to its alignment.
/// `alignments` is keyed by the blocks' names.
fn set_reference_strides(reflection: &mut Reflection, alignments: &Map<String, u32>) {
    for at in 0..reflection.types.len() {
        if let Shape::Pointer {
            pointee: Some(block),
        } = reflection.types[at].shape
            && let Shape::Struct { name, .. } = &reflection[block].shape
            && let Some(&alignment) = alignments.get(name)
            && !reflection.has_runtime_array(block)
        {
            let stride = reflection[block]
                .size
                .checked_next_multiple_of(alignment.into());
            let own = &mut reflection.types[at].pointee_stride;
            *own = own.or(stride);
        }
    }
}

fn attributes(
    module: &Module,
    entry: &EntryPoint,
    split: &SplitVariables,
) -> Option<Vec<Attribute>> {
    (entry.stage == Stage::Vertex).then_some(())?;
    let inputs = module.of_class(&entry.interface, StorageClass::Input);
    let mut inputs = Vec::from_iter(inputs.iter().filter_map(|&id| {
        let leaves = Leaves::new(module, id, module.content_type(id));
        let first = leaves.list.first()?;
        Some(((first.location, first.components.start), id, leaves))
    }));
    inputs.order_by_key(|&(first, ..)| first);
    let mut attributes = Vec::new();
    for ((first, _), id, leaves) in inputs {
        let is_plain = leaves.is_whole && module.def(module.element_type(id)).op != Op::TypeStruct;
        (is_plain && attributes.len() + leaves.list.len() <= MOST_ATTRIBUTES).then_some(())?;
        let name = module
            .resource_name(id)
            .unwrap_or(format!("location{first}"));
        for leaf in leaves.list {
            let (scalar, components) = module.components(leaf.ty);
            let indices = String::from_iter(leaf.path.iter().map(|it| format!("[{it}]")));
            attributes.push(Attribute {
                name: format!("{name}{indices}"),
                variable: split.get(&id).unwrap_or(&name).clone(),
                location: leaf.location,
                scalar: scalar_of(module, scalar).filter(|_| components <= 4)?,
                components,
            });
        }
    }
    Some(attributes)
}

fn highest_indices(module: &Module) -> Map<Slot, u64> {
    let arrays = module
        .variables()
        .filter(|&id| module.def(module.content_type(id)).op == Op::TypeRuntimeArray);
    let slots = Map::from_iter(
        arrays.filter_map(|id| match module.bind_point(module.def(id))? {
            BindPoint::Resource(slot) => Some((id, slot)),
            _ => None,
        }),
    );
    let mut highest = Map::new();
    if slots.is_empty() {
        return highest;
    }
    for &inst in module.functions.iter().flat_map(|it| &it.body) {
        if let View::AccessChain { base, indices } = module.view(inst)
            && let Some(&slot) = slots.get(&base)
            && let [index] = indices.leading()
            && module.def(index).op == Op::Constant
            && let Some(index) = module.constant_bits(index)
        {
            let known = highest.entry(slot).or_insert(index);
            *known = index.max(*known);
        }
    }
    highest
}

stored! {
    struct CodegenInfo {
        attributes, copies, sizes, constants, vertex_structs, included, renumbered, has_stray_relocations, capabilities,
        extensions, device_features, highest_indices, ray_stages, size_formulas, importers,
    }
    struct Attribute { name, variable, location, scalar, components }
    struct Std140Copy { name, is_unnamed, matrices }
}
