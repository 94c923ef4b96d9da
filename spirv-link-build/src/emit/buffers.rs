//! Divides the inputs of each vertex stage among buffers, by its own structs and `[generate.vertex]`.

use super::formats::VertexFormat;
use super::interface::OutputInterface;
use super::names::words;
use super::options::{BufferOverride, GenerateOptions, LinkedOutput, unscoped};
use super::rust_type::Vectors;
use super::structs::{Definition, Field, Structs};
use crate::base::{Diagnostic, ErrorKind, Map, Result, Set, Sort};
use crate::reflect::{Attribute, VertexStruct};

pub(super) struct Buffer {
    pub(super) name: String,
    /// Of its struct.
    pub(super) identifier: String,
    pub(super) per_instance: bool,
    pub(super) stride: u64,
    /// Those that the stage reads.
    pub(super) attributes: Vec<Placed>,
}

pub(super) struct Placed {
    pub(super) location: u32,
    pub(super) format: VertexFormat,
    pub(super) offset: u64,
}

/// A name, the location if the stage reads it, and the format.
pub(super) type Member = (String, Option<u32>, VertexFormat);

impl Buffer {
    pub(super) fn new(
        name: &str,
        per_instance: bool,
        members: Vec<Member>,
        output: LinkedOutput,
        structs: &mut Structs,
    ) -> Self {
        let ty = |format: VertexFormat, allows_simd| {
            let (scalar, count) = format.stored();
            Vectors {
                math: structs.options.math,
                allows_simd,
            }
            .vector(scalar, count.into())
        };
        let (mut offsets, mut end, mut widest) = (Vec::new(), 0_u64, 4);
        for plain in members.iter().map(|it| ty(it.2, false)) {
            let offset = end.next_multiple_of(plain.align.max(4));
            (end, widest) = (offset + plain.size, plain.align.max(widest));
            offsets.push(offset);
        }
        let stride = end.next_multiple_of(widest);
        let placed =
            members
                .iter()
                .zip(&offsets)
                .filter_map(|(&(_, location, format), &offset)| {
                    Some(Placed {
                        location: location?,
                        format,
                        offset,
                    })
                });
        let attributes = placed.collect();
        let fields = members
            .into_iter()
            .zip(offsets)
            .map(|((name, _, format), offset)| Field {
                name,
                offset,
                ty: ty(format, (offset | stride).is_multiple_of(16)),
            });
        let definition = Definition {
            name: name.into(),
            fields: fields.collect(),
            size: stride,
            ..Definition::default()
        };
        Self {
            name: name.into(),
            identifier: structs.intern(definition, output.table()),
            per_instance,
            stride,
            attributes,
        }
    }
}

impl BufferOverride {
    fn fault(&self, message: String) -> Diagnostic {
        Diagnostic::new(ErrorKind::Config, message).at(self.location.clone())
    }
}

/// What all vertex stages of a project declare.
#[derive(Default)]
struct Declared<'a> {
    structs: Set<&'a str>,
    /// The most attributes that an input of each name has.
    parts: Map<&'a str, usize>,
}

/// Fills in the buffers of each vertex input.
pub(super) fn divide(
    outputs: &mut [OutputInterface],
    options: &GenerateOptions,
    structs: &mut Structs,
) -> Result<()> {
    let mut declared = Declared::default();
    for codegen_info in outputs.iter().map(|it| it.linked.codegen_info) {
        declared
            .structs
            .extend(codegen_info.vertex_structs.iter().map(|it| &*it.name));
        for parts in codegen_info
            .attributes
            .iter()
            .flat_map(|it| it.chunk_by(|a, b| a.variable == b.variable))
        {
            let most = declared.parts.entry(&parts[0].variable).or_default();
            *most = parts.len().max(*most);
        }
    }
    for given in &options.vertex {
        if let Some((name, _)) = given
            .attributes
            .iter()
            .find(|it| !declared.parts.contains_key(&*it.0))
        {
            return Err(given
                .fault(format!("no vertex stage has an input named `{name}`"))
                .suggest(name, declared.parts.keys().copied())
                .into());
        }
    }
    let mut applied = Set::new();
    for output in outputs {
        let linked = output.linked;
        for input in &mut output.vertex_inputs {
            let entry = &linked.reflection.entry_points[input.entry].name;
            let own = linked
                .codegen_info
                .vertex_structs
                .iter()
                .filter(|it| it.entry_point == *entry);
            let mut stage = Divider {
                output: linked,
                attributes: &input.attributes,
                structs: own.collect(),
                declared: &declared,
                owners: Map::new(),
            };
            input.buffers = stage.buffers(options, &mut applied, structs)?;
        }
    }
    match options.vertex.iter().find(|it| !applied.contains(&it.key)) {
        Some(idle) => {
            let fault = idle.fault(format!("no vertex stage reads a buffer `{}`", idle.key));
            Err(fault
                .note("name a stage's input struct, or list its `attributes`")
                .suggest(&idle.key, declared.structs)
                .into())
        }
        None => Ok(()),
    }
}

/// One vertex stage.
struct Divider<'a> {
    output: LinkedOutput<'a>,
    attributes: &'a [Attribute],
    structs: Vec<&'a VertexStruct>,
    declared: &'a Declared<'a>,
    /// By location: the key that has taken it.
    owners: Map<u32, &'a str>,
}

impl<'a> Divider<'a> {
    fn buffers(
        &mut self,
        options: &'a GenerateOptions,
        applied: &mut Set<String>,
        structs: &mut Structs,
    ) -> Result<Vec<Buffer>> {
        let output = self.output;
        let mut given = Vec::from_iter(
            options
                .vertex
                .iter()
                .map(|it| (unscoped(&it.key, output.table()), it))
                .filter(|it| !it.0.0.contains("::")),
        );
        // What is said of this output alone comes first.
        given.order_by_key(|it| !it.0.1);
        let mut plans: Vec<(&str, Option<bool>, Vec<Member>)> = Vec::new();
        let mut scoped = Set::new();
        for ((name, is_scoped), given) in given {
            let members = self.members(name, given)?;
            let locations = Vec::from_iter(members.iter().filter_map(|it| it.1));
            if locations.is_empty() || !is_scoped && locations.iter().any(|it| scoped.contains(it))
            {
                continue;
            }
            for &location in &locations {
                if let Some(other) = self.owners.insert(location, &given.key) {
                    let fault = given.fault(format!(
                        "`{other}` and `{}` both hold location {location} of `{}`",
                        given.key,
                        output.table()
                    ));
                    return Err(fault
                        .help(format!(
                            "write `\"OUTPUT::{name}\"` for a buffer of one output"
                        ))
                        .into());
                }
            }
            scoped.extend(locations.into_iter().filter(|_| is_scoped));
            applied.insert(given.key.clone());
            plans.push((name, given.per_instance, members));
        }
        for attribute in self
            .attributes
            .iter()
            .filter(|it| !self.owners.contains_key(&it.location))
        {
            let name = self.struct_of(attribute);
            let at = plans
                .iter()
                .position(|it| it.0 == name)
                .unwrap_or(plans.len());
            plans.extend((at == plans.len()).then(|| (name, None, Vec::new())));
            plans[at].2.push(as_declared(attribute));
        }
        plans.order_by_key(|it| it.2.iter().filter_map(|member| member.1).min());
        let buffers = plans.into_iter().map(|(name, per_instance, members)| {
            let per_instance =
                per_instance.unwrap_or_else(|| words(name).iter().any(|it| it == "instance"));
            Buffer::new(name, per_instance, members, output, structs)
        });
        Ok(buffers.collect())
    }

    fn struct_of(&self, attribute: &Attribute) -> &'a str {
        let found = self
            .structs
            .iter()
            .find(|it| it.locations.contains(&attribute.location));
        found.map_or("Vertex", |it| &it.name)
    }

    /// Those of the shaders' struct `name`, if they have one or nothing is listed; else the listed ones.
    fn members(&self, name: &str, given: &BufferOverride) -> Result<Vec<Member>> {
        let member =
            |attribute: &Attribute, format: VertexFormat| match format.can_feed(attribute.scalar) {
                true => Ok((attribute.name.clone(), Some(attribute.location), format)),
                false => {
                    let (input, scalar, output) =
                        (&attribute.name, attribute.scalar, self.output.table());
                    Err(given
                        .fault(format!(
                            "`{format}` cannot feed `{input}` of `{output}`, which reads {scalar}"
                        ))
                        .into())
                }
            };
        if self.declared.structs.contains(name) || given.attributes.is_empty() {
            let own = self
                .attributes
                .iter()
                .filter(|it| self.struct_of(it) == name);
            let format = |attribute: &Attribute| {
                given
                    .attributes
                    .iter()
                    .find(|it| it.0 == attribute.variable)
            };
            return own
                .map(|it| format(it).map_or(Ok(as_declared(it)), |stated| member(it, stated.1)))
                .collect();
        }
        // The buffer is the same for a stage that reads only a part of it.
        let mut members = Vec::new();
        for (input, format) in &given.attributes {
            let (parts, mut read) = (
                self.declared.parts[&**input],
                self.attributes.iter().filter(|it| it.variable == *input),
            );
            for at in 0..parts {
                let name = if parts == 1 {
                    input.clone()
                } else {
                    format!("{input}[{at}]")
                };
                let own = read.next().map(|it| member(it, *format)).transpose()?;
                members.push((name, own.and_then(|it| it.1), *format));
            }
        }
        Ok(members)
    }
}

pub(super) fn as_declared(it: &Attribute) -> Member {
    (
        it.name.clone(),
        Some(it.location),
        VertexFormat::of(it.scalar, it.components),
    )
}
