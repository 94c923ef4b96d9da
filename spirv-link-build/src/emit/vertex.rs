//! The attributes of a vertex stage, and a struct that interleaves them.

use super::code::{Code, literal, quoted};
use super::names::{Case, Namer};
use super::structs::{Definition, Field, RustType, Translator};
use crate::reflect::{Attribute, EntryPoint};

pub(super) struct VertexInput {
    /// The generated module: `vertex`, or `vertex_NAME` if the output has several vertex stages.
    pub(super) module: String,
    /// Each with its offset.
    pub(super) attributes: Vec<(Attribute, u64)>,
    pub(super) stride: u64,
    entry_point: String,
    identifier: String,
}

impl VertexInput {
    /// `None` if the stage has no inputs, or ones that no vertex buffer can hold.
    pub(super) fn new(
        module: String,
        entry: &EntryPoint,
        inputs: &[Attribute],
        translator: &mut Translator<'_>,
    ) -> Option<Self> {
        let mut attributes = Vec::new();
        let (mut fields, mut end, mut widest) = (Vec::new(), 0_u64, 4);
        for attribute in inputs {
            let ty = RustType::vector(attribute.scalar, attribute.components.into());
            let offset = end.next_multiple_of(ty.align.max(4));
            (end, widest) = (offset + ty.size, ty.align.max(widest));
            attributes.push((attribute.clone(), offset));
            let name = attribute.name.clone();
            fields.push(Field { name, offset, ty });
        }
        let stride = end.next_multiple_of(widest);
        (stride > 0).then(|| Self {
            module,
            attributes,
            stride,
            entry_point: entry.name.clone(),
            identifier: translator.define(Definition {
                name: "Vertex".into(),
                fields,
                size: stride,
                items: None,
            }),
        })
    }

    /// `types` is the module that holds the structs of all outputs.
    pub(super) fn write(&self, types: &str, code: &mut Code) {
        let names: Vec<_> = self.attributes.iter().map(|it| &it.0.name).collect();
        let constants = Namer::new(Case::Upper).all(&names);
        code.item(format!(
            "The inputs of the vertex stage {}.",
            quoted(&self.entry_point)
        ));
        code.open(format!("pub mod {} {{", self.module));
        code.item("One vertex, for a buffer that interleaves every attribute.");
        code.line(format!(
            "pub type Vertex = super::super::{types}::{};",
            self.identifier
        ));
        code.item("Every attribute, by location.");
        let paths = constants.iter().map(|name| format!("attributes::{name}"));
        code.list(
            "pub const ATTRIBUTES: &[super::super::VertexAttribute] = &[",
            paths,
            "];",
        );
        code.item("Each attribute by name.");
        code.open("pub mod attributes {");
        code.line("use super::super::super::{Scalar, VertexAttribute};");
        for ((attribute, offset), constant) in self.attributes.iter().zip(constants) {
            code.item(format!("{}.", quoted(&attribute.name)));
            let fields = [
                format!("name: {}", literal(&attribute.name)),
                format!("location: {}", attribute.location),
                format!("scalar: Scalar::{:?}", attribute.scalar),
                format!("components: {}", attribute.components),
                format!("offset: {offset}"),
            ];
            code.list(
                format!("pub const {constant}: VertexAttribute = VertexAttribute {{"),
                fields,
                "};",
            );
        }
        code.close("}");
        code.close("}");
    }
}
