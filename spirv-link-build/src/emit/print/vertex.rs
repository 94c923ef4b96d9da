//! Prints the module of a vertex stage, which describes its attributes and its buffers.

use super::code::{Code, bracketed, literal, quoted};
use super::common::aliases_module;
use crate::emit::model::{Family, InterleavedVertex, StepMode, VertexStage};

pub fn print(family: &Family, stage: &VertexStage, code: &mut Code) {
    let name = quoted(family.entries[stage.entry].name);
    code.item(format!("The inputs of the vertex stage {name}."));
    code.open_module(&stage.module);
    if let Some(vertex) = &stage.interleaved {
        interleaved(vertex, code);
    }
    code.item("An element of each buffer that its pipelines read.");
    aliases_module("buffers", &stage.aliases, code);
    code.item("Where each buffer is bound.");
    code.open_module("slots");
    for (number, slot) in stage.slots.iter().enumerate() {
        let name = quoted(&slot.buffers.first().element.name);
        match (slot.buffers.present()).any(|it| it.step == StepMode::Instance) {
            true => code.doc(format!("One {name} for each instance.")),
            false => code.doc(format!("One {name} for each vertex.")),
        }
        code.constant(&slot.constant, "u32", number);
    }
    code.close();
    code.close();
}

fn interleaved(vertex: &InterleavedVertex, code: &mut Code) {
    code.item("One vertex, for a buffer that interleaves every attribute.");
    code.line(format!("pub type Vertex = {};", code.path(&vertex.element)));
    code.item("Every attribute, by location.");
    let paths = (vertex.constants.iter()).map(|name| format!("attributes::{name}"));
    let paths = bracketed("&[", paths, "]");
    code.constant("ATTRIBUTES", "&[super::super::VertexAttribute]", paths);
    code.item("Each attribute by name.");
    code.open_module("attributes");
    code.line("use super::super::super::{Scalar, VertexAttribute};");
    for (at, attribute) in vertex.attributes.iter().enumerate() {
        code.item(format!("{}.", quoted(&attribute.name)));
        let fields = [
            format!("name: {}", literal(&attribute.name)),
            format!("location: {}", attribute.location),
            format!("scalar: Scalar::{:?}", attribute.scalar),
            format!("components: {}", attribute.components),
            format!("offset: {}", vertex.buffer.attributes[at].offset),
        ];
        code.struct_constant(&vertex.constants[at], "VertexAttribute", fields);
    }
    code.close();
}
