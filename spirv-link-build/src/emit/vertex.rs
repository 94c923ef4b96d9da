//! The attributes of a vertex stage, and a struct that interleaves them.

use super::buffers::{Buffer, Placed, as_declared};
use super::code::{Code, literal, quoted};
use super::family::Family;

use super::names::{Case, Namer};
use super::options::LinkedOutput;
use super::structs::Structs;
use crate::reflect::Attribute;

pub(super) struct VertexInput {
    /// The generated module: `vertex`, or `vertex_NAME` if the output has several vertex stages.
    pub(super) module: String,
    /// The position of its entry point.
    pub(super) entry: usize,
    pub(super) attributes: Vec<Attribute>,
    /// All attributes in one buffer, as the shader has them.
    pub(super) interleaved: Buffer,
    /// As the shader's structs and the manifest divide them.
    pub(super) buffers: Vec<Buffer>,
}

/// A vertex stage across the permutations of a family.
pub(super) struct VertexStage<'a> {
    pub(super) first: &'a VertexInput,
    /// By slot: the buffer's name, and what it is in each permutation.
    pub(super) slots: Vec<(&'a str, Vec<Option<&'a Buffer>>)>,
}

impl VertexInput {
    /// `None` if the stage has no inputs, or ones that no vertex buffer can hold.
    pub(super) fn new(
        module: String,
        output: LinkedOutput,
        entry: usize,
        structs: &mut Structs,
    ) -> Option<Self> {
        let attributes = output
            .codegen_info
            .attributes
            .get(entry)
            .filter(|it| !it.is_empty())?
            .clone();
        let fields = attributes.iter().map(as_declared);
        let interleaved = Buffer::new("Vertex", false, fields.collect(), output, structs);
        Some(Self {
            module,
            entry,
            attributes,
            interleaved,
            buffers: Vec::new(),
        })
    }

    fn write_interleaved(&self, types: &str, code: &mut Code) {
        let names: Vec<_> = self.attributes.iter().map(|it| &it.name).collect();
        let constants = Namer::new(Case::Upper).all(&names);
        code.item("One vertex, for a buffer that interleaves every attribute.");
        code.line(format!(
            "pub type Vertex = super::super::{types}::{};",
            self.interleaved.identifier
        ));
        code.item("Every attribute, by location.");
        let paths = constants.iter().map(|name| format!("attributes::{name}"));
        code.list(
            "pub const ATTRIBUTES: &[super::super::VertexAttribute] = &[",
            paths,
            "];",
        );
        code.item("Each attribute by name.");
        code.module("attributes");
        code.line("use super::super::super::{Scalar, VertexAttribute};");
        for ((attribute, placed), constant) in self
            .attributes
            .iter()
            .zip(&self.interleaved.attributes)
            .zip(constants)
        {
            code.item(format!("{}.", quoted(&attribute.name)));
            let fields = [
                format!("name: {}", literal(&attribute.name)),
                format!("location: {}", attribute.location),
                format!("scalar: Scalar::{:?}", attribute.scalar),
                format!("components: {}", attribute.components),
                format!("offset: {}", placed.offset),
            ];
            code.list(
                format!("pub const {constant}: VertexAttribute = VertexAttribute {{"),
                fields,
                "};",
            );
        }
        code.close("}");
    }
}

impl<'a> VertexStage<'a> {
    /// Those that have inputs.
    pub(super) fn all(family: &'a Family) -> Vec<Self> {
        let stages = family.union(|it| &it.vertex_inputs, |it| it.entry);
        let of = |(first, _): (&'a VertexInput, _)| {
            let buffers = family.union(
                |it| {
                    it.vertex_inputs
                        .iter()
                        .filter(|it| it.entry == first.entry)
                        .flat_map(|it| &it.buffers)
                },
                |it| &it.name,
            );
            Self {
                first,
                slots: buffers
                    .into_iter()
                    .map(|(it, each)| (&*it.name, each))
                    .collect(),
            }
        };
        stages.into_iter().map(of).collect()
    }

    /// For each attribute of each buffer, what `element` makes of it and its slot in each permutation.
    pub(super) fn attributes(
        &self,
        element: impl Fn(usize, &Placed) -> String,
    ) -> Vec<Vec<Option<String>>> {
        let mut all = Vec::new();
        for (slot, (_, each)) in self.slots.iter().enumerate() {
            let most = each
                .iter()
                .flatten()
                .map(|it| it.attributes.len())
                .max()
                .unwrap_or(0);
            let nth = |at: usize| {
                each.iter()
                    .map(|it| Some(element(slot, (*it)?.attributes.get(at)?)))
                    .collect()
            };
            all.extend((0..most).map(nth));
        }
        all
    }

    /// For each slot, what `element` makes of it and its buffer in each permutation.
    pub(super) fn buffers(
        &self,
        element: impl Fn(usize, &Buffer) -> String,
    ) -> Vec<Vec<Option<String>>> {
        let slots = self.slots.iter().enumerate();
        slots
            .map(|(slot, (_, each))| {
                each.iter()
                    .map(|it| it.map(|buffer| element(slot, buffer)))
                    .collect()
            })
            .collect()
    }

    /// `types` is the module that holds the structs of all outputs.
    pub(super) fn write(&self, family: &Family, types: &str, code: &mut Code) {
        let entry = &family.first().reflection.entry_points[self.first.entry];
        code.item(format!(
            "The inputs of the vertex stage {}.",
            quoted(&entry.name)
        ));
        code.module(&self.first.module);
        if !family.key.has_axes() {
            self.first.write_interleaved(types, code);
        }
        code.item("An element of each buffer that its pipelines read.");
        code.module("buffers");
        let structs = self.slots.iter().map(|(name, each)| {
            (
                *name,
                each.iter()
                    .map(|it| it.map(|buffer| &*buffer.identifier))
                    .collect(),
            )
        });
        family.write_aliases(structs.collect(), types, code);
        code.close("}");
        code.item("Where each buffer is bound.");
        code.module("slots");
        let names = Namer::new(Case::Upper).all(&Vec::from_iter(self.slots.iter().map(|it| it.0)));
        for (slot, (constant, (name, each))) in names.iter().zip(&self.slots).enumerate() {
            let step = if each.iter().flatten().any(|it| it.per_instance) {
                "instance"
            } else {
                "vertex"
            };
            code.doc(format!("One {} for each {step}.", quoted(name)));
            code.line(format!("pub const {constant}: u32 = {slot};"));
        }
        code.close("}");
        code.close("}");
    }
}
