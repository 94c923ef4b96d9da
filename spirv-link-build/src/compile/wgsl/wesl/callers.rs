//! Writes a compute shader for each function of a module, through which a test calls that function.
//!
//! Each invocation takes its arguments from one element of a buffer, and puts its results into that element.

use super::stubs::{Printer, member_name, stubs};
use crate::base::{Set, TextFile};
use crate::compile::interface::{
    Interface, ItemKind, Passing, Signature, Spelling, StructId, Type,
};
use crate::compile::modules::{Caller, PathOf};
use crate::compile::wgsl::lexer::tokenize;
use crate::reflect::{CALLS_BUFFER, CallValue, Scalar};

/// Returns the name of each function, with its shader and the members of its buffer's elements. `module` is
/// the module's path. `path_of` is given for a module that is composed as text, and finds the path of a file.
pub(crate) fn callers(
    interface: &Interface,
    module: &str,
    path_of: Option<&PathOf>,
) -> Vec<Caller> {
    let mut paths =
        vec![Err("it has a struct that no other file can name".into()); interface.structs.len()];
    let functions = match path_of {
        Some(path_of) => {
            for (path, own) in paths.iter_mut().zip(&interface.structs) {
                let found = own
                    .origin
                    .as_ref()
                    .and_then(|(file, name)| Some(format!("{}::{name}", path_of(file)?)));
                *path = found.map_or(path.clone(), Ok);
            }
            let signatures = interface.items.iter().filter_map(|item| match &item.kind {
                ItemKind::Function(signature) => Some((item.name.clone(), signature.clone())),
                _ => None,
            });
            signatures.collect()
        }
        None => {
            let stubs = stubs(interface);
            for (name, id) in &stubs.structs {
                paths[id.0] = stubs
                    .left_out
                    .get(name)
                    .cloned()
                    .map_or(Ok(format!("{module}::{name}")), Err);
            }
            stubs.functions
        }
    };
    let writer = Writer::new(interface, paths);
    Vec::from_iter(functions.into_iter().map(|(name, signature)| {
        let caller = writer.caller(&format!("{module}::{name}"), &signature);
        (name, caller)
    }))
}

/// Turns the push constants in an output's WGSL into a buffer at `binding` of group 0, which needs no feature.
pub(crate) fn push_constants_as_buffer(text: &str, binding: usize) -> String {
    let file = TextFile::new("", text);
    let tokens = tokenize(&file.text);
    let found = tokens.windows(4).find(|it| {
        (it[0].text, it[1].text) == ("var", "<")
            && matches!(it[2].text, "immediate" | "push_constant")
    });
    found.map_or(text.into(), |it| {
        format!(
            "{}@group(0) @binding({binding}) var<storage{}",
            &text[..it[0].start],
            &text[it[3].start..]
        )
    })
}

struct Writer<'a> {
    interface: &'a Interface,
    /// Spells types as the function has them.
    declared: Printer<'a>,
    /// Spells types as the buffer has them. A struct with a `bool` has a copy there, with a `u32` in its place.
    stored: Printer<'a>,
    has_bool: Vec<bool>,
}

impl<'a> Writer<'a> {
    fn new(interface: &'a Interface, paths: Vec<Spelling>) -> Self {
        let (mut has_bool, mut stored, mut taken) = (Vec::new(), paths.clone(), Set::new());
        for (at, own) in interface.structs.iter().enumerate() {
            has_bool.push(own.members.iter().any(|it| contains_bool(&it.1, &has_bool)));
            if has_bool[at] && stored[at].is_ok() {
                let name = member_name(&own.name);
                stored[at] = Ok(if taken.insert(name.clone()) {
                    name
                } else {
                    format!("{name}{at}")
                });
            }
        }
        let [declared, stored] = [paths, stored].map(|it| Printer::for_types(interface, it));
        Self {
            interface,
            declared,
            stored,
            has_bool,
        }
    }

    fn caller(&self, function: &str, signature: &Signature) -> Spelling<(String, Vec<CallValue>)> {
        let (mut globals, mut members, mut before, mut after) =
            (String::new(), String::new(), String::new(), String::new());
        let (mut values, mut arguments) = (Vec::new(), Vec::new());
        let mut add =
            |name: Option<&str>, ty: &Type, (is_input, is_output): (bool, bool)| -> Spelling {
                let variable = format!("spirv_link_{}", values.len());
                let in_buffer = format!("{CALLS_BUFFER}[spirv_link_id.x].{variable}");
                members += &format!("{variable}: {}, ", self.stored.ty(&without_bool(ty))?);
                before += &format!("var {variable}: {};\n", self.declared.ty(ty)?);
                before.extend(is_input.then(|| self.copy(&variable, &in_buffer, ty, "bool", 0)));
                after.extend(is_output.then(|| self.copy(&in_buffer, &variable, ty, "u32", 0)));
                let is_bool = matches!(ty, Type::Vector(Scalar::Bool, 1));
                values.push(CallValue {
                    name: name.map(String::from),
                    is_input,
                    is_output,
                    is_bool,
                });
                Ok(variable)
            };
        for (at, parameter) in signature.parameters.iter().enumerate() {
            let (name, ty) = (&parameter.name, &parameter.ty);
            arguments.push(match parameter.passing {
                _ if !ty.is_data() => {
                    let name = if name.is_empty() {
                        format!("argument{at}")
                    } else {
                        member_name(name)
                    };
                    globals += &format!(
                        "@group(0) @binding({}) var {name}: {};\n",
                        at + 1,
                        self.declared.ty(ty)?
                    );
                    name
                }
                Passing::Value | Passing::Copy => add(Some(name), ty, (true, false))?,
                passing => format!(
                    "&{}",
                    add(Some(name), ty, (passing == Passing::InOut, true))?
                ),
            });
        }
        let mut call = format!("{function}({});", arguments.join(", "));
        if let Some(ty) = &signature.result {
            call = format!("{} = {call}", add(None, ty, (false, true))?);
        }
        let types = signature
            .parameters
            .iter()
            .map(|it| &it.ty)
            .chain(&signature.result);
        for id in self
            .interface
            .structs_in(types)
            .into_iter()
            .filter(|it| self.has_bool[it.0])
        {
            globals += &self.stored_struct(id)?;
        }
        let members = if members.is_empty() {
            "spirv_link_nothing: u32"
        } else {
            &members
        };
        let text = format!(
            "{globals}struct SpirvLinkCall {{ {members} }}\n\
             @group(0) @binding(0) var<storage, read_write> {CALLS_BUFFER}: array<SpirvLinkCall>;\n\
             @compute @workgroup_size(64) fn spirv_link_call(@builtin(global_invocation_id) spirv_link_id: vec3u) {{\n\
             if spirv_link_id.x >= arrayLength(&{CALLS_BUFFER}) {{ return; }}\n{before}{call}\n{after}}}\n"
        );
        Ok((text, values))
    }

    fn stored_struct(&self, id: StructId) -> Spelling {
        let members = self.interface.structs[id.0].members.iter();
        let members = members.map(|(name, ty)| {
            Ok(format!(
                "{}: {}, ",
                member_name(name),
                self.stored.ty(&without_bool(ty))?
            ))
        });
        Ok(format!(
            "struct {} {{ {}}}\n",
            self.stored.ty(&Type::Struct(id))?,
            members.collect::<Spelling>()?
        ))
    }

    /// Makes statements that copy a value, and convert each Boolean in it to `scalar`.
    fn copy(&self, to: &str, from: &str, ty: &Type, scalar: &str, depth: usize) -> String {
        match ty {
            _ if !contains_bool(ty, &self.has_bool) => format!("{to} = {from};\n"),
            Type::Vector(_, 1) => format!("{to} = {scalar}({from});\n"),
            Type::Vector(_, count) => format!("{to} = vec{count}<{scalar}>({from});\n"),
            Type::Array(element, length) => {
                let (at, length) = (format!("spirv_link_at{depth}"), length.unwrap_or(0));
                let body = self.copy(
                    &format!("{to}[{at}]"),
                    &format!("{from}[{at}]"),
                    element,
                    scalar,
                    depth + 1,
                );
                format!("for (var {at} = 0; {at} < {length}; {at}++) {{ {body} }}\n")
            }
            Type::Struct(id) => String::from_iter(self.interface.structs[id.0].members.iter().map(
                |(name, ty)| {
                    let name = member_name(name);
                    self.copy(
                        &format!("{to}.{name}"),
                        &format!("{from}.{name}"),
                        ty,
                        scalar,
                        depth,
                    )
                },
            )),
            _ => String::new(),
        }
    }
}

/// `structs` says the same of each struct so far.
fn contains_bool(ty: &Type, structs: &[bool]) -> bool {
    match ty.element() {
        Type::Vector(scalar, _) => *scalar == Scalar::Bool,
        Type::Struct(id) => structs.get(id.0) == Some(&true),
        _ => false,
    }
}

fn without_bool(ty: &Type) -> Type {
    match ty {
        Type::Vector(Scalar::Bool, count) => Type::Vector(Scalar::U32, *count),
        Type::Array(element, length) => Type::Array(without_bool(element).into(), *length),
        _ => ty.clone(),
    }
}
