//! Prints an interface as a WGSL module whose functions are prototypes.

use naga::keywords::wgsl::BUILTIN_IDENTIFIER_SET;

use crate::base::{Map, Set, mentions};
use crate::compile::interface::{
    Form, Interface, Item, ItemKind, Parameter, Passing, Signature, Space, Spelling, Struct,
    StructId, Type, Variable, number, split_format,
};
use crate::reflect::{Access, Dimension, Image, Scalar};

/// The keywords, and the names other than those of [`is_type`] that the spelling of a type needs.
const TAKEN: &str = "_ acceleration_structure alias array as binding_array const_assert continuing diagnostic enable f16 \
    f32 f64 fn function i32 i64 import let loop override package private ptr public read read_write requires self storage \
    super u32 u64 var workgroup write";

/// Whether a name is that of a vector, a matrix, a texture, a sampler or a texel format.
fn is_type(name: &str) -> bool {
    let is_format = name.starts_with(['r', 'b'])
        && name.contains(|it: char| it.is_ascii_digit())
        && ["norm", "int", "float"].iter().any(|it| name.ends_with(it));
    let starts = ["vec", "mat", "texture_", "sampler"];
    is_format
        || starts.iter().any(|it| name.starts_with(it))
            && BUILTIN_IDENTIFIER_SET.contains(name)
            && !name.ends_with(['f', 'h', 'i', 'u'])
}

/// The printed module, and the facts that its text cannot hold.
#[derive(Default)]
pub struct Stubs {
    pub text: String,
    /// The module's own name for each item that has another name in the text.
    pub symbols: Map<String, String>,
    /// The members of blocks that have no name, each with the variable that holds it.
    pub members: Map<String, String>,
    /// Why a name is left out.
    pub left_out: Map<String, String>,
    /// These are keyed by the name in the text.
    pub structs: Map<String, StructId>,
    /// Each function by its name in the text, even if it is left out.
    pub functions: Vec<(String, Signature)>,
}

fn item_name(name: &str) -> String {
    match name {
        _ if name.starts_with("__") => format!("u{name}"),
        _ if TAKEN.split(' ').any(|word| word == name) || is_type(name) => format!("{name}_"),
        _ => name.into(),
    }
}

const NO_ADDRESSES: &str = "WGSL has no buffer addresses";

/// Members are never renamed by composing, so they must avoid all reserved words.
pub(super) fn member_name(name: &str) -> String {
    match naga::keywords::wgsl::RESERVED_SET.contains(name) {
        true => format!("{name}_"),
        false if name.starts_with("__") => format!("u{name}"),
        false => name.into(),
    }
}

pub fn stubs(interface: &Interface) -> Stubs {
    let mut printer = Printer::for_types(interface, Vec::new());
    let items = Map::from_iter(interface.items.iter().map(|it| (&*it.name, &it.kind)));
    let free_name = |own: &str| {
        let mut name = item_name(own);
        while name != own && items.contains_key(&*name) {
            name.push('_');
        }
        name
    };
    for (at, own) in interface.structs.iter().enumerate() {
        let name = match items.get(&*own.name) {
            Some(ItemKind::Struct(id)) if id.0 == at => free_name(&own.name),
            Some(_) => format!("{}_{}", own.name, &own.fingerprint[..6]),
            None => free_name(&own.name),
        };
        let spelt = match own.reference {
            Some(_) => Err(NO_ADDRESSES.into()),
            None => printer.structure(&name, own),
        };
        printer.structs.push(spelt.clone().map(|_| name.clone()));
        printer.stubs.structs.insert(name.clone(), StructId(at));
        printer.declare(&name, spelt);
    }
    let mut taken = Set::from_iter(items.keys().map(|&name| name.to_owned()));
    let by_name = interface.items.chunk_by(|a, b| a.name == b.name);
    for (number, overloads) in by_name.enumerate() {
        match overloads {
            [item] => printer.item(item, &free_name(&item.name), number),
            _ => printer.overloads(overloads, &mut taken),
        }
    }
    let mut stubs = printer.stubs;
    let extensions = [
        ("f16", "f16"),
        ("f64", "wgpu_f64"),
        ("binding_array", "wgpu_binding_array"),
        ("acceleration_structure", "wgpu_ray_query"),
    ];
    for (word, extension) in extensions {
        if mentions(&stubs.text, word) {
            stubs.text.insert_str(0, &format!("enable {extension};\n"));
        }
    }
    stubs
}

pub(super) struct Printer<'a> {
    interface: &'a Interface,
    /// The name of each struct so far, or why it has none.
    structs: Vec<Spelling>,
    stubs: Stubs,
}

impl<'a> Printer<'a> {
    pub fn for_types(interface: &'a Interface, structs: Vec<Spelling>) -> Self {
        Self {
            interface,
            structs,
            stubs: Stubs::default(),
        }
    }

    fn declare(&mut self, name: &str, spelt: Spelling) {
        match spelt {
            Ok(text) => self.stubs.text += &(text + "\n"),
            Err(reason) => drop(self.stubs.left_out.insert(name.into(), reason)),
        }
    }

    /// WGSL has no overloads, so each gets its parameters' types in its name.
    fn overloads(&mut self, overloads: &[Item], taken: &mut Set<String>) {
        let mut names = Vec::new();
        for item in overloads {
            let ItemKind::Function(signature) = &item.kind else {
                continue;
            };
            let types = signature.parameters.iter().map(|it| self.ty(&it.ty));
            let Ok(types) = types.collect::<Spelling<Vec<_>>>() else {
                continue;
            };
            let types = if types.is_empty() {
                "void".into()
            } else {
                types.join("_")
            };
            let types = types
                .replace("<f32>", "f")
                .replace("<i32>", "i")
                .replace("<u32>", "u");
            let name = format!(
                "{}_{}",
                item.name,
                types.replace(['<', ' '], "_").replace(['>', ','], "")
            );
            if taken.insert(name.clone()) {
                self.item(item, &name, 0);
                names.push(format!("`{name}`"));
            }
        }
        let reason = format!(
            "WGSL has no overloads, so each has a name of its own: {}",
            names.join(", ")
        );
        self.declare(&overloads[0].name, Err(reason));
    }

    fn item(&mut self, item: &Item, name: &str, number: usize) {
        if name != item.name {
            self.stubs.symbols.insert(name.into(), item.name.clone());
        }
        let spelt = match &item.kind {
            ItemKind::Struct(id) => match &self.structs[id.0] {
                Ok(own) if own == name => return,
                own => own.clone().map(|own| format!("alias {name} = {own};")),
            },
            ItemKind::Function(signature) => {
                self.stubs.functions.push((name.into(), signature.clone()));
                self.function(name, signature)
            }
            ItemKind::Constant(ty, bits) => {
                let value =
                    self.interface
                        .literal(ty, &mut bits.iter(), &|ty| self.ty(ty), literal);
                value.map(|value| format!("const {name} = {value};"))
            }
            ItemKind::Override(of, bits) => {
                literal(*of, *bits).map(|value| format!("override {name}: {of} = {value};"))
            }
            ItemKind::Variable(variable) => self.variable(name, variable, number),
            ItemKind::Unavailable(reason) => Err(reason.clone()),
        };
        if let ItemKind::Variable(Variable {
            ty: Type::Struct(id),
            form: Form::Members,
            ..
        }) = &item.kind
        {
            for (member, _) in &self.interface.structs[id.0].members {
                let member = member_name(member);
                match &spelt {
                    Ok(_) => self.stubs.members.insert(member, name.into()),
                    Err(reason) => self.stubs.left_out.insert(member, reason.clone()),
                };
            }
        }
        self.declare(name, spelt);
    }

    fn structure(&self, name: &str, own: &Struct) -> Spelling {
        let offsets = own.layout.as_ref().map_or(&[][..], |it| &it.offsets);
        let members = own.members.iter().enumerate().map(|(at, (name, ty))| {
            let end = offsets
                .get(at + 1)
                .or(own.layout.as_ref().map(|it| &it.size));
            let size = end.and_then(|end| end.checked_sub(*offsets.get(at)?));
            let size = size
                .filter(|_| !matches!(ty, Type::Array(_, None)))
                .map_or(String::new(), |size| format!("@size({size}) "));
            if ty.is_data() {
                Ok(format!("{size}{}: {}, ", member_name(name), self.ty(ty)?))
            } else {
                Err("a struct in WGSL cannot hold a texture or a sampler".into())
            }
        });
        Ok(format!(
            "struct {name} {{ {}}}",
            members.collect::<Spelling>()?
        ))
    }

    fn function(&self, name: &str, signature: &Signature) -> Spelling {
        // GLSL's texture types do not say "depth", and only such a texture can be compared.
        let is_comparison = |it: &Parameter| matches!(it.ty, Type::Sampler { compares: true });
        let compares = signature.parameters.iter().any(is_comparison);
        let mut parameters = Vec::new();
        for (at, parameter) in signature.parameters.iter().enumerate() {
            let ty = match &parameter.ty {
                Type::Texture(image) => texture(image, image.depth || compares)?,
                ty => self.ty(ty)?,
            };
            parameters.push(match parameter.passing {
                Passing::Value | Passing::Copy => format!("spirv_link_{at}: {ty}"),
                Passing::Out | Passing::InOut => format!("spirv_link_{at}: ptr<function, {ty}>"),
            });
        }
        let result = match &signature.result {
            Some(ty) => format!(" -> {}", self.ty(ty)?),
            None => String::new(),
        };
        Ok(format!("fn {name}({}){result};", parameters.join(", ")))
    }

    /// The linker gives it the module's slot, storage class and layout.
    fn variable(
        &self,
        name: &str,
        Variable { space, ty, form }: &Variable,
        number: usize,
    ) -> Spelling {
        let structs = self.interface.structs_in([ty]).into_iter();
        let mut members = structs.flat_map(|id| self.interface.member_types(id));
        let has_boolean = members.any(|it| matches!(it.element(), Type::Vector(Scalar::Bool, _)));
        let spelt = match ty {
            Type::Array(element, length) if *space == Space::Handle || *form == Form::Block => {
                let length = length.map_or(String::new(), |it| format!(", {it}"));
                format!("binding_array<{}{length}>", self.ty(element)?)
            }
            _ => self.ty(ty)?,
        };
        let space = match space {
            Space::Private => return Ok(format!("var<private> {name}: {spelt};")),
            Space::Workgroup => return Ok(format!("var<workgroup> {name}: {spelt};")),
            Space::Handle => "",
            _ if has_boolean => return Err("a buffer in WGSL cannot hold a `bool`".into()),
            // As `uniform` it could not hold all that GLSL's can.
            Space::Uniform | Space::Storage(Access::Read) => "<storage, read>",
            Space::Storage(_) => "<storage, read_write>",
        };
        Ok(format!(
            "@group(0) @binding({number}) var{space} {name}: {spelt};"
        ))
    }

    pub fn ty(&self, ty: &Type) -> Spelling {
        Ok(match ty {
            Type::Vector(of, 1) => scalar(*of)?,
            Type::Vector(of, count) => format!("vec{count}<{}>", scalar(*of)?),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => format!("mat{columns}x{rows}<{scalar}>"),
            Type::Array(element, Some(length)) => format!("array<{}, {length}>", self.ty(element)?),
            Type::Array(element, None) => format!("array<{}>", self.ty(element)?),
            Type::Struct(id) => self.structs[id.0].clone()?,
            Type::Address(_) => return Err(NO_ADDRESSES.into()),
            Type::Texture(image) => texture(image, image.depth)?,
            Type::StorageTexture(image, access) => {
                let format = image
                    .format
                    .as_deref()
                    .ok_or("a storage texture in WGSL must have a format")?;
                let access = match access {
                    Access::Read => "read",
                    Access::Write => "write",
                    Access::ReadWrite | Access::None => "read_write",
                };
                let (shape, format) = (shape(image)?, format_name(format));
                format!("texture_storage_{shape}<{format}, {access}>")
            }
            Type::Combined(_) => {
                return Err(
                    "WGSL has no combined image sampler; use a texture and a sampler".into(),
                );
            }
            Type::Sampler { compares: true } => "sampler_comparison".into(),
            Type::Sampler { compares: false } => "sampler".into(),
            Type::AccelerationStructure => "acceleration_structure".into(),
        })
    }
}

fn scalar(scalar: Scalar) -> Spelling {
    match scalar.size() {
        ..4 if !scalar.is_float() => Err(format!("WGSL has no `{scalar}`")),
        _ => Ok(scalar.to_string()),
    }
}

fn literal(of: Scalar, bits: u64) -> Spelling {
    let suffix = if of == Scalar::U64 { "lu" } else { "" };
    Ok(format!("{}({}{suffix})", scalar(of)?, number(of, bits)?))
}

fn shape(image: &Image) -> Spelling {
    let shape = match (image.dimension, image.arrayed, image.multisampled) {
        (Dimension::D1, false, false) => "1d",
        (Dimension::D2, false, false) => "2d",
        (Dimension::D2, true, false) => "2d_array",
        (Dimension::D2, false, true) => "multisampled_2d",
        (Dimension::D3, false, false) => "3d",
        (Dimension::Cube, false, false) => "cube",
        (Dimension::Cube, true, false) => "cube_array",
        _ => return Err("WGSL has no such kind of texture".into()),
    };
    Ok(shape.into())
}

fn texture(image: &Image, is_depth: bool) -> Spelling {
    let (shape, scalar) = (shape(image)?, image.sampled_type.unwrap_or(Scalar::F32));
    Ok(match is_depth {
        true => format!("texture_depth_{shape}"),
        false => format!("texture_{shape}<{scalar}>"),
    })
}

fn format_name(format: &str) -> String {
    let (channels, ending) = split_format(format);
    let ending = match &*ending {
        _ if channels.starts_with("r11") => return "rg11b10ufloat".into(),
        "f" => "float",
        "i" => "sint",
        "ui" => "uint",
        "" => "unorm",
        other => other,
    };
    channels + ending
}
