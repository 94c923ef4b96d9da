//! Divides the inputs of each vertex stage among buffers, by its structs and `[generate.vertex]`.

use super::interface::OutputInterface;
use super::names::words;
use super::structs::Structs;
use super::vertex_buffer::{BufferField, BufferPlan, StepMode};
use crate::base::{Diagnostic, Map, Result, Set, Sort};
use crate::emit::options::{BufferOverride, Scope, split_scope};
use crate::emit::vertex_format::VertexFormat;
use crate::reflect::{Attribute, VertexStruct, qualify_by_module};

impl BufferOverride {
    fn error(&self, message: String) -> Diagnostic {
        Diagnostic::config(message).at(self.location.clone())
    }
}

#[derive(Default)]
struct Declared<'a> {
    structs: Set<&'a str>,
    /// A matrix or an array takes several attributes. This has the most for each input's name.
    attribute_counts: Map<&'a str, usize>,
}

pub fn assign_buffers(
    outputs: &mut [OutputInterface],
    overrides: &[BufferOverride],
    structs: &mut Structs,
) -> Result<()> {
    let (mut declared, vertex_structs) = (Declared::default(), distinct_structs(outputs));
    declared
        .structs
        .extend(vertex_structs.iter().flatten().map(|it| &*it.name));
    for info in outputs.iter().map(|it| it.linked.codegen_info) {
        for attributes in &info.attributes {
            for input in attributes.chunk_by(|a, b| a.variable == b.variable) {
                let most = declared
                    .attribute_counts
                    .entry(&input[0].variable)
                    .or_default();
                *most = input.len().max(*most);
            }
        }
    }
    let inputs = &declared.attribute_counts;
    for given in overrides {
        let mut names = given.attributes.iter().map(|it| &*it.0);
        if let Some(name) = names.find(|&it| !inputs.contains_key(it)) {
            let error = given.error(format!("no vertex stage has an input named `{name}`"));
            return Err(error.suggest(name, inputs.keys().copied()).into());
        }
    }
    let mut applied = Set::new();
    for (output, vertex_structs) in outputs.iter_mut().zip(&vertex_structs) {
        let name = output.linked.family_name();
        for input in &mut output.vertex_inputs {
            let entry = &output.reflection.entry_points[input.entry].name;
            let is_own = |it: &&VertexStruct| it.entry_point == *entry;
            let stage = StageInputs {
                output: name,
                attributes: input.attributes,
                structs: vertex_structs.iter().filter(is_own).collect(),
                declared: &declared,
            };
            let plans = stage.plan_buffers(overrides, &mut applied)?.into_iter();
            input.buffers = plans.map(|it| it.lay_out(name, structs)).collect();
        }
    }
    let Some(unused) = overrides.iter().find(|it| !applied.contains(&it.key)) else {
        return Ok(());
    };
    let error = unused.error(format!("no vertex stage reads a buffer `{}`", unused.key));
    let error = error.note("name a stage's input struct, or list its `attributes`");
    Err(error.suggest(&unused.key, declared.structs).into())
}

struct StageInputs<'a> {
    output: &'a str,
    attributes: &'a [Attribute],
    structs: Vec<&'a VertexStruct>,
    declared: &'a Declared<'a>,
}

impl<'a> StageInputs<'a> {
    /// Adds the key of each override that it uses to `applied`.
    fn plan_buffers(
        &self,
        overrides: &'a [BufferOverride],
        applied: &mut Set<String>,
    ) -> Result<Vec<BufferPlan<'a>>> {
        let output = self.output;
        let mut overrides = Vec::from_iter(overrides);
        overrides.order_by_key(|it| split_scope(&it.key, output).0);
        let (mut plans, mut owners, mut reserved) = (Vec::new(), Map::new(), Set::new());
        for given in overrides {
            let (scope, name) = split_scope(&given.key, output);
            let is_for_other_output = name.contains("::");
            if is_for_other_output {
                continue;
            }
            let fields = self.fields(name, given)?;
            let locations = Vec::from_iter(fields.iter().filter_map(|it| it.location));
            // An override for this output alone comes first, and wins over one for all outputs.
            let is_shadowed =
                scope == Scope::AllOutputs && locations.iter().any(|it| reserved.contains(it));
            if locations.is_empty() || is_shadowed {
                continue;
            }
            for &location in &locations {
                if let Some(other) = owners.insert(location, &given.key) {
                    let keys = format!("`{other}` and `{}`", given.key);
                    let message = format!("{keys} both hold location {location} of `{output}`");
                    let help = format!("write `\"OUTPUT::{name}\"` for a buffer of one output");
                    return Err(given.error(message).help(help).into());
                }
            }
            if scope == Scope::OneOutput {
                reserved.extend(locations);
            }
            applied.insert(given.key.clone());
            plans.push(plan(name, given.per_instance, fields));
        }
        let is_left = |it: &&Attribute| !owners.contains_key(&it.location);
        for attribute in self.attributes.iter().filter(is_left) {
            let name = self.struct_of(attribute);
            let field = BufferField::as_declared(attribute);
            match plans.iter_mut().find(|it| it.name == name) {
                Some(plan) => plan.fields.push(field),
                None => plans.push(plan(name, None, vec![field])),
            }
        }
        plans.order_by_key(|it| it.fields.iter().filter_map(|field| field.location).min());
        Ok(plans)
    }

    fn struct_of(&self, attribute: &Attribute) -> &'a str {
        let mut structs = self.structs.iter();
        let found = structs.find(|it| it.locations.contains(&attribute.location));
        found.map_or("Vertex", |it| &it.name)
    }

    /// If a shader declares a struct called `name`, the buffer has the fields of that struct.
    /// Otherwise it has the attributes that the override lists.
    fn fields(&self, name: &str, given: &BufferOverride) -> Result<Vec<BufferField>> {
        let check = |attribute: &Attribute, format: VertexFormat| {
            let (input, scalar, output) = (&attribute.name, attribute.scalar, self.output);
            if format.can_feed(scalar) {
                return Ok(attribute.location);
            }
            let message =
                format!("`{format}` cannot feed `{input}` of `{output}`, which reads {scalar}");
            Err(given.error(message))
        };
        let mut fields = Vec::new();
        if self.declared.structs.contains(name) || given.attributes.is_empty() {
            for input in self
                .attributes
                .iter()
                .filter(|it| self.struct_of(it) == name)
            {
                let mut field = BufferField::as_declared(input);
                if let Some(stated) = given.attributes.iter().find(|it| it.0 == input.variable) {
                    field.format = stated.1;
                    check(input, field.format)?;
                }
                fields.push(field);
            }
            return Ok(fields);
        }
        // The buffer is the same for a stage that reads only a part of it.
        for &(ref input, format) in &given.attributes {
            let count = self.declared.attribute_counts[&**input];
            let mut read = self.attributes.iter().filter(|it| it.variable == *input);
            for at in 0..count {
                let name = match count {
                    1 => input.clone(),
                    _ => format!("{input}[{at}]"),
                };
                let location = read.next().map(|it| check(it, format)).transpose()?;
                fields.push(BufferField {
                    name,
                    location,
                    format,
                });
            }
        }
        Ok(fields)
    }
}

fn plan(name: &str, per_instance: Option<bool>, fields: Vec<BufferField>) -> BufferPlan<'_> {
    let step = match per_instance.unwrap_or_else(|| is_instance_name(name)) {
        true => StepMode::Instance,
        false => StepMode::Vertex,
    };
    BufferPlan { name, step, fields }
}

/// Whether `name` has the word `Instance`, with which a digit does not merge.
pub fn is_instance_name(name: &str) -> bool {
    let has_word = |it: &String| {
        it.split(|it: char| it.is_ascii_digit())
            .any(|it| it == "instance")
    };
    words(name).iter().any(has_word)
}

/// The vertex structs of each output. Where a stage has two of one name, they are named after their
/// modules, in all permutations.
fn distinct_structs(outputs: &[OutputInterface]) -> Vec<Vec<VertexStruct>> {
    let mut files = Map::<_, Set<&str>>::new();
    for output in outputs {
        let structs = &output.linked.codegen_info.vertex_structs;
        for own in structs {
            let is_alike =
                |it: &&VertexStruct| (&it.entry_point, &it.name) == (&own.entry_point, &own.name);
            if structs
                .iter()
                .filter(is_alike)
                .any(|it| it.file != own.file)
            {
                files
                    .entry((output.linked.family_name(), own.name.clone()))
                    .or_default()
                    .insert(&own.file);
            }
        }
    }
    let of_output = |output: &OutputInterface| {
        let mut structs = output.linked.codegen_info.vertex_structs.clone();
        for own in &mut structs {
            if let Some(files) = files.get(&(output.linked.family_name(), own.name.clone())) {
                let others = files.iter().map(|&file| (&*own.name, file));
                let items = Vec::from_iter([(&*own.name, &*own.file)].into_iter().chain(others));
                own.name = qualify_by_module(&items).swap_remove(0);
            }
        }
        structs
    };
    outputs.iter().map(of_output).collect()
}
