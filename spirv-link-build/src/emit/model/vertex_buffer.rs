//! Lays out a vertex buffer, and defines the struct of its elements.

use super::structs::{Definition, Field, StructUse, Structs};
use crate::emit::vertex_format::VertexFormat;
use crate::reflect::Attribute;

#[derive(Clone)]
pub struct VertexBuffer {
    pub element: StructUse,
    pub step: StepMode,
    pub stride: u64,
    /// Only the attributes that the stage reads are listed.
    pub attributes: Vec<BufferAttribute>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum StepMode {
    Vertex,
    Instance,
}

#[derive(Clone, Copy)]
pub struct BufferAttribute {
    pub location: u32,
    pub format: VertexFormat,
    pub offset: u64,
}

pub struct BufferPlan<'a> {
    pub name: &'a str,
    pub step: StepMode,
    pub fields: Vec<BufferField>,
}

pub struct BufferField {
    pub name: String,
    /// A field that the stage does not read has no location.
    pub location: Option<u32>,
    pub format: VertexFormat,
}

impl BufferField {
    pub fn as_declared(attribute: &Attribute) -> Self {
        Self {
            name: attribute.name.clone(),
            location: Some(attribute.location),
            format: VertexFormat::of(attribute.scalar, attribute.components),
        }
    }
}

impl BufferPlan<'_> {
    pub fn lay_out(self, output: &str, structs: &mut Structs) -> VertexBuffer {
        let vectors = structs.vector_types();
        let type_at = |multiple, format: VertexFormat| {
            let (scalar, count) = format.stored();
            vectors.at_multiple_of(multiple).vector(scalar, count)
        };
        let (mut offsets, mut end, mut widest) = (Vec::new(), 0_u64, 4);
        for ty in self.fields.iter().map(|it| type_at(4, it.format)) {
            let offset = end.next_multiple_of(ty.align.max(4));
            (end, widest) = (offset + ty.size, ty.align.max(widest));
            offsets.push(offset);
        }
        let stride = end.next_multiple_of(widest);
        let (mut attributes, mut fields) = (Vec::new(), Vec::new());
        for (field, offset) in self.fields.into_iter().zip(offsets) {
            let (name, format) = (field.name, field.format);
            attributes.extend(field.location.map(|location| BufferAttribute {
                location,
                format,
                offset,
            }));
            let ty = type_at(offset | stride, format);
            fields.push(Field { name, offset, ty });
        }
        let definition = Definition {
            name: self.name.into(),
            fields,
            size: stride,
            ..Definition::default()
        };
        VertexBuffer {
            element: structs.intern(definition, output),
            step: self.step,
            stride,
            attributes,
        }
    }
}

impl VertexBuffer {
    /// Returns the location of the first such attribute.
    pub fn attribute_without_wgpu_format(&self) -> Option<u32> {
        let odd = self
            .attributes
            .iter()
            .find(|it| it.format.for_wgpu().is_none());
        odd.map(|it| it.location)
    }
}
