//! Merges the vertex buffers of a stage across the permutations of a family.

use super::family::{Family, TypeAlias};
use super::interface::VertexInput;
use super::merge::PerPermutation;
use super::names::{Case, Identifier, ItemPath, Namer};
use super::vertex_buffer::{BufferAttribute, VertexBuffer};
use crate::reflect::Attribute;

pub struct VertexStage<'a> {
    pub entry: usize,
    pub module: Identifier,
    /// A family with permutations has none, since their attributes may differ.
    pub interleaved: Option<InterleavedVertex<'a>>,
    pub aliases: Vec<TypeAlias>,
    pub slots: Vec<BufferSlot>,
}

/// Describes one buffer that holds every attribute of the stage.
pub struct InterleavedVertex<'a> {
    pub element: ItemPath,
    pub buffer: VertexBuffer,
    pub attributes: &'a [Attribute],
    pub constants: Vec<Identifier>,
}

pub struct BufferSlot {
    pub constant: Identifier,
    pub buffers: PerPermutation<VertexBuffer>,
}

impl<'a> VertexStage<'a> {
    /// Returns the vertex stages that have inputs. Their structs are in the module `types`.
    pub fn all(family: &Family<'a>, types: &Identifier) -> Vec<Self> {
        let lists = family.outputs.iter().map(|it| &it.vertex_inputs);
        let stages = PerPermutation::merge(lists, |it| it.entry);
        Vec::from_iter(stages.iter().map(|it| Self::new(family, it, types)))
    }

    fn new(family: &Family, inputs: &PerPermutation<&VertexInput<'a>>, types: &Identifier) -> Self {
        let first = inputs.first();
        let lists = (inputs.0.iter()).map(|it| it.map_or(Vec::new(), |it| it.buffers.clone()));
        let buffers = PerPermutation::merge(lists, |it| it.element.name.clone());
        let elements = Vec::from_iter(buffers.iter().map(|each| each.map(|it| &it.element)));
        let aliases = family.aliases(&elements, types);
        let constants = Namer::new(Case::Upper).all(elements.iter().map(|it| &it.first().name));
        let slots = constants.into_iter().zip(buffers);
        Self {
            entry: first.entry,
            module: first.module.clone(),
            interleaved: (!family.key.has_axes()).then(|| InterleavedVertex {
                element: types.join(&first.interleaved.element.identifier),
                buffer: first.interleaved.clone(),
                attributes: first.attributes,
                constants: Namer::new(Case::Upper).all(first.attributes.iter().map(|it| &it.name)),
            }),
            aliases,
            slots: Vec::from_iter(
                slots.map(|(constant, buffers)| BufferSlot { constant, buffers }),
            ),
        }
    }
}

impl BufferSlot {
    pub fn attributes(&self) -> Vec<PerPermutation<&BufferAttribute>> {
        let buffers = self.buffers.0.iter();
        PerPermutation::by_position(buffers.map(|it| it.iter().flat_map(|it| &it.attributes)))
    }
}
