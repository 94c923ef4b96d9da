//! The attributes of a vertex stage, and a struct that interleaves them.

use super::code::{Code, literal, quoted};
use super::names::{Case, Namer};
use super::structs::{Definition, Field, RustType, Translator};
use crate::reflect::{EntryPoint, Reflection, Scalar, Shape, TypeId};

/// Far above what any device takes; it bounds the work on a hostile array.
const MOST_ATTRIBUTES: usize = 256;

pub(super) struct Attribute {
    name: String,
    pub(super) location: u32,
    pub(super) scalar: Scalar,
    pub(super) components: u32,
    pub(super) offset: u64,
}

pub(super) struct VertexInput {
    /// The generated module: `vertex`, or `vertex_NAME` if the output has several vertex stages.
    pub(super) module: String,
    pub(super) attributes: Vec<Attribute>,
    pub(super) stride: u64,
    entry_point: String,
    identifier: String,
}

impl VertexInput {
    /// `None` if the stage has no inputs, or ones that no vertex buffer can hold.
    pub(super) fn new(
        module: String,
        entry: &EntryPoint,
        reflection: &Reflection,
        translator: &mut Translator<'_>,
    ) -> Option<Self> {
        let mut attributes = Vec::new();
        for input in &entry.inputs {
            let name = match &*input.name {
                "" => format!("location{}", input.location),
                name => name.into(),
            };
            flatten(
                reflection,
                input.ty,
                name,
                &mut input.location.clone(),
                &mut attributes,
            )?;
        }
        let (mut fields, mut end, mut widest) = (Vec::new(), 0_u64, 4);
        for attribute in &mut attributes {
            let ty = RustType::vector(attribute.scalar, attribute.components.into());
            let offset = end.next_multiple_of(ty.align.max(4));
            (attribute.offset, end, widest) = (offset, offset + ty.size, ty.align.max(widest));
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
        let names: Vec<_> = self.attributes.iter().map(|a| &a.name).collect();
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
        for (attribute, constant) in self.attributes.iter().zip(constants) {
            code.item(format!("{}.", quoted(&attribute.name)));
            let fields = [
                format!("name: {}", literal(&attribute.name)),
                format!("location: {}", attribute.location),
                format!("scalar: Scalar::{:?}", attribute.scalar),
                format!("components: {}", attribute.components),
                format!("offset: {}", attribute.offset),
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

/// Adds an attribute for each column or element.
fn flatten(
    reflection: &Reflection,
    ty: TypeId,
    name: String,
    location: &mut u32,
    attributes: &mut Vec<Attribute>,
) -> Option<()> {
    let mut push = |name, scalar: Scalar, components: u32| {
        if attributes.len() == MOST_ATTRIBUTES || !(1..=4).contains(&components) {
            return None;
        }
        attributes.push(Attribute {
            name,
            location: *location,
            scalar,
            components,
            offset: 0,
        });
        *location = location.checked_add((scalar.size() as u32 * components).div_ceil(16))?;
        Some(())
    };
    match reflection[ty].shape {
        Shape::Scalar { scalar } => push(name, scalar, 1),
        Shape::Vector { scalar, components } => push(name, scalar, components),
        Shape::Matrix {
            scalar,
            columns,
            rows,
            ..
        } if columns > 0 => {
            (0..columns).try_for_each(|column| push(format!("{name}[{column}]"), scalar, rows))
        }
        Shape::Array {
            element,
            length: Some(length @ 1..),
            ..
        } => (0..length).try_for_each(|index| {
            flatten(
                reflection,
                element,
                format!("{name}[{index}]"),
                location,
                attributes,
            )
        }),
        _ => None,
    }
}
