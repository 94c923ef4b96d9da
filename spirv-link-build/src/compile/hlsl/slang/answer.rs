//! The work of a worker: it compiles a file, and reads what Slang's reflection says of it.

use std::path::Path;

use super::ffi::{Decl, EntryPoint, Request, Session, Type, VariableLayout};
use super::reply::{Reflection, Reply};
use crate::base::{Location, Map, Stored};
use crate::compile::hlsl::declarations::{Declaration, Kind, Parameter, TypeName};
use crate::compile::symbols::direction;
use crate::host::worker::Answerer;
use crate::module::Semantic;

/// The values of `SlangDeclKind`.
mod decl {
    pub const STRUCT: u32 = 1;
    pub const FUNCTION: u32 = 2;
    pub const GENERIC: u32 = 4;
    pub const VARIABLE: u32 = 5;
    pub const NAMESPACE: u32 = 6;
    pub const ENUM: u32 = 7;
}

/// The values of `SlangModifierID`.
mod modifier {
    pub const STATIC: u32 = 2;
    pub const CONST: u32 = 3;
    pub const IN: u32 = 8;
    pub const OUT: u32 = 9;
    pub const IN_OUT: u32 = 10;
}

const ARRAY_TYPE: u32 = 2;
const INTERFACE_TYPE: u32 = 13;

/// The `SlangParameterCategory` of bytes in a uniform buffer.
const UNIFORM_BYTES: u32 = 8;

/// A `cbuffer` becomes a struct with this before its name.
pub const CBUFFER_PREFIX: &str = "SLANG_ParameterGroup_";

/// The variables of a function's result are named with this and the function's name.
pub const RESULT_PREFIX: &str = "entryPointParam_";

/// Each question is a list of slangc's arguments.
pub fn load(library: &Path) -> Result<Answerer, String> {
    let session = Session::load(library)?;
    Ok(Box::new(move |question| {
        let arguments = Vec::<String>::from_record(question).unwrap_or_default();
        let (request, succeeded) = session.compile(&arguments);
        let mut reply = Reply {
            succeeded,
            ..Reply::default()
        };
        if succeeded {
            (reply.code, reply.files) = (request.code(), request.files());
            reply.reflection = reflect(&request);
        }
        reply.log = request.log();
        reply.to_record()
    }))
}

fn reflect(request: &Request) -> Reflection {
    let (program, mut found) = (request.program(), Reflection::default());
    for (at, module) in request.modules().into_iter().enumerate() {
        let mut reader = Reader {
            request,
            is_own: at == 0,
            found: &mut found.declarations,
        };
        // This one holds GLSL's built-ins.
        if reader.is_own || module.name() != "glsl" {
            reader.members(module, "");
        }
    }
    for entry in (0..program.entry_point_count()).map(|at| program.entry_point(at)) {
        found.entry_points.insert(entry.name(), semantics(entry));
    }
    for parameter in (0..program.parameter_count()).map(|at| program.parameter(at)) {
        let (size, alignment) = (
            parameter.ty().size(UNIFORM_BYTES),
            parameter.ty().alignment(UNIFORM_BYTES),
        );
        found
            .uniforms
            .insert(parameter.variable().name(), (size as u32, alignment));
    }
    found
}

fn semantics(entry: EntryPoint) -> Map<String, Semantic> {
    let parameters = (0..entry.parameter_count()).map(|at| entry.parameter(at));
    let mut pending = Vec::from_iter(parameters.map(|it| (it.variable().name(), it)));
    pending.push((format!("{RESULT_PREFIX}{}", entry.name()), entry.result()));
    let mut found = Map::new();
    while let Some((path, layout)) = pending.pop() {
        let fields = fields_of(layout);
        let (name, index) = (layout.semantic(), layout.semantic_index() as u32);
        if fields.is_empty() && !name.is_empty() {
            found.insert(path.clone(), Semantic { name, index });
        }
        pending.extend(
            fields
                .into_iter()
                .map(|it| (format!("{path}.{}", it.variable().name()), it)),
        );
    }
    found
}

/// The fields of a struct, which may lie in an array, a patch or a stream.
fn fields_of(variable: VariableLayout) -> Vec<VariableLayout> {
    // A pointer to its own struct would lead on for ever.
    const MOST_LEVELS: usize = 3;
    let levels = std::iter::successors(Some(variable.ty()), |it| {
        it.has_element().then(|| it.element())
    });
    let is_pointer = variable.variable().ty().spelling().contains("Ptr<");
    let mut levels = levels.take(if is_pointer { 0 } else { MOST_LEVELS });
    let ty = levels.find(|it| it.field_count() > 0);
    ty.into_iter()
        .flat_map(|ty| (0..ty.field_count()).map(move |at| ty.field(at)))
        .collect()
}

fn children(parent: Decl) -> impl Iterator<Item = Decl> {
    (0..parent.child_count()).map(move |at| parent.child(at))
}

/// Lists the declarations of one module.
struct Reader<'a> {
    request: &'a Request<'a>,
    is_own: bool,
    found: &'a mut Vec<Declaration>,
}

impl Reader<'_> {
    /// Leaves out what the compiler has made up, which has no place in a file.
    fn add(&mut self, place: Decl, name: &str, scope: &str, kind: Kind) {
        if let Some((file, line)) = self
            .request
            .locate(place)
            .filter(|_| !name.is_empty() && !name.starts_with('$'))
        {
            let (name, scope, location) = (name.into(), scope.into(), Location::new(file, line, 0));
            self.found.push(Declaration {
                name,
                scope,
                location,
                is_own: self.is_own,
                kind,
            });
        }
    }

    fn members(&mut self, parent: Decl, scope: &str) {
        for child in children(parent) {
            let name = child.name();
            let (inner, is_static) = (
                format!("{scope}{name}::"),
                child.has_modifier(modifier::STATIC),
            );
            let ty = || TypeName::new(child.as_variable().ty().spelling());
            let kind = match child.kind() {
                decl::STRUCT if name.starts_with(CBUFFER_PREFIX) => {
                    let kind = Kind::Variable(TypeName::default());
                    self.add(
                        children(child).next().unwrap_or(child),
                        &name[CBUFFER_PREFIX.len()..],
                        scope,
                        kind,
                    );
                    continue;
                }
                decl::VARIABLE if is_static && child.has_modifier(modifier::CONST) => {
                    Kind::Constant(ty())
                }
                decl::VARIABLE if is_static || parent.kind() != decl::STRUCT => {
                    Kind::Variable(ty())
                }
                decl::VARIABLE => continue,
                decl::FUNCTION => function(child),
                decl::GENERIC => Kind::Generic,
                decl::STRUCT => Kind::Struct,
                decl::NAMESPACE => Kind::of_namespace(),
                decl::ENUM => Kind::of_enum(&name),
                _ if child.as_type().kind() == INTERFACE_TYPE => Kind::of_interface(),
                // An extension has no name, and any other container is a file from `__include`.
                _ => {
                    self.members(child, if name.is_empty() { &inner } else { scope });
                    continue;
                }
            };
            self.add(child, &name, scope, kind);
            match child.kind() {
                decl::STRUCT | decl::NAMESPACE => self.members(child, &inner),
                decl::ENUM if scope.is_empty() => {
                    children(child)
                        .for_each(|it| self.add(it, &it.name(), &inner, Kind::EnumValue));
                }
                _ => {}
            }
        }
    }
}

fn function(declaration: Decl) -> Kind {
    let result = declaration.as_function().result();
    let declared = Vec::from_iter(children(declaration).filter(|it| it.kind() == decl::VARIABLE));
    let types = declared.iter().map(|it| it.as_variable().ty());
    if types.chain([result]).any(is_interface) {
        return Kind::of_interface();
    }
    let parameters = declared.iter().map(|it| Parameter {
        name: it.name(),
        ty: TypeName::new(it.as_variable().ty().spelling()),
        direction: direction(|word| match word {
            "in" => it.has_modifier(modifier::IN),
            "out" => it.has_modifier(modifier::OUT),
            _ => it.has_modifier(modifier::IN_OUT),
        }),
    });
    Kind::Function {
        result: result.spelling(),
        parameters: parameters.collect(),
    }
}

fn is_interface(ty: Type) -> bool {
    match ty.kind() {
        ARRAY_TYPE => is_interface(ty.element()),
        kind => kind == INTERFACE_TYPE,
    }
}
