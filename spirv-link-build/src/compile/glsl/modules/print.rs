//! Prints an interface as GLSL.

use crate::base::Sort;
use crate::compile::headers::BANNER;
use crate::compile::interface::{
    Form, Interface, Item, ItemKind, Passing, Reference, Signature, Space, Spelling, StructId,
    Type, Variable, number, split_format,
};
use crate::reflect::{Access, Dimension, Image, Scalar};

/// The names that WGSL allows and GLSL does not, apart from those of vector, matrix and image types.
const KEYWORDS: &str = "active asm attribute bool buffer cast centroid class coherent common do double enum extern external \
    filter fixed flat float goto half highp in inline inout input int interface invariant layout long lowp main mediump \
    namespace noinline noperspective out output partition patch precise precision public readonly resource restrict sample \
    sampler shared short sizeof smooth static subroutine superp template this typedef uint uniform union unsigned using \
    varying void volatile writeonly";

fn is_reserved(name: &str) -> bool {
    let bare = name.trim_start_matches(['b', 'd', 'i', 'u', 'f', 'h']);
    let is_sized = |word| {
        bare.strip_prefix(word).is_some_and(|size| {
            matches!(
                size.as_bytes(),
                [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4']
            )
        })
    };
    let is_image = |word| {
        name.split_once(word).is_some_and(|(sign, rest)| {
            matches!(sign, "" | "i" | "u") && starts_with_dimension(rest)
        })
    };
    name.starts_with("gl_")
        || name.starts_with("GL_")
        || ["vec", "mat"].into_iter().any(is_sized)
        || ["sampler", "texture", "image"].into_iter().any(is_image)
        || KEYWORDS.split(' ').any(|word| word == name)
}

/// Whether `text` starts as the `2DArray` of `sampler2DArray` does.
pub fn starts_with_dimension(text: &str) -> bool {
    let dimensions = ["1D", "2D", "3D", "Cube", "Buffer"];
    dimensions.iter().any(|it| text.starts_with(it))
}

fn check_name(name: &str) -> Spelling<&str> {
    match name {
        _ if !name.is_ascii() => Err(format!("`{name}` is not ASCII")),
        _ if is_reserved(name) => Err(format!("GLSL reserves the name `{name}`")),
        _ => Ok(name),
    }
}

/// Members and parameters are matched by position, so one with a reserved name can be renamed.
pub fn member_name(name: &str, position: usize) -> String {
    match check_name(name) {
        Ok(name) => name.into(),
        Err(_) if name.is_ascii() && !name.to_ascii_lowercase().starts_with("gl_") => {
            format!("{name}_")
        }
        Err(_) => format!("member{position}"),
    }
}

pub struct Printer<'a> {
    pub interface: &'a Interface,
    /// The name to print for each of the interface's structs.
    pub struct_names: &'a [String],
    /// Whether to print the names of parameters, which a user's macro could replace.
    pub names_parameters: bool,
    pub states_precisions: bool,
    pub keeps_member: MemberFilter<'a>,
}

/// Whether a member has its own name, given that name and whether it would be at global scope. Any other
/// gets a name that cannot clash with the including file's.
pub type MemberFilter<'a> = Box<dyn Fn(&str, bool) -> bool + 'a>;

/// The name that each struct has unless another takes it.
pub fn struct_names(interface: &Interface) -> Vec<String> {
    let structs = interface.structs.iter().enumerate();
    structs.map(|(at, it)| member_name(&it.name, at)).collect()
}

/// The types that `kind` names; for a block, those of its members.
pub fn types_of<'a>(interface: &'a Interface, kind: &'a ItemKind) -> Vec<&'a Type> {
    let members = |id: &StructId| interface.member_types(*id).collect();
    match kind {
        ItemKind::Struct(id) => members(id),
        ItemKind::Function(it) => {
            let parameters = it.parameters.iter().map(|it| &it.ty);
            parameters.chain(&it.result).collect()
        }
        ItemKind::Variable(Variable { ty, form, .. }) => match ty.element() {
            Type::Struct(id) if *form != Form::Value => members(id),
            _ => vec![ty],
        },
        ItemKind::Constant(ty, _) => vec![ty],
        ItemKind::Override(..) | ItemKind::Unavailable(_) => Vec::new(),
    }
}

/// The `#extension` lines that `kind` needs.
pub fn extensions(interface: &Interface, kind: &ItemKind) -> Vec<&'static str> {
    let mut types = types_of(interface, kind);
    let structs = interface.structs_in(types.clone());
    types.extend(structs.iter().flat_map(|&id| interface.member_types(id)));
    let of_scalar = |scalar: Scalar| {
        (scalar.size() != 4 && scalar != Scalar::F64)
            .then_some("#extension GL_EXT_shader_explicit_arithmetic_types : enable")
    };
    let mut lines = Vec::from_iter(types.iter().filter_map(|ty| match ty.element() {
        Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => of_scalar(*scalar),
        Type::StorageTexture(Image { format: None, .. }, _) => {
            Some("#extension GL_EXT_shader_image_load_formatted : enable")
        }
        Type::AccelerationStructure => Some("#extension GL_EXT_ray_query : enable"),
        _ => None,
    }));
    let own = match kind {
        ItemKind::Struct(id) => Some(id),
        _ => None,
    };
    if structs
        .iter()
        .chain(own)
        .any(|id| interface.structs[id.0].reference.is_some())
    {
        lines.extend([
            "#extension GL_EXT_buffer_reference : enable",
            "#extension GL_EXT_scalar_block_layout : enable",
        ]);
    }
    match kind {
        ItemKind::Override(scalar, _) => lines.extend(of_scalar(*scalar)),
        ItemKind::Variable(Variable {
            ty: Type::Array(_, None),
            space,
            form,
        }) if *space == Space::Handle || *form == Form::Block => {
            lines.push("#extension GL_EXT_nonuniform_qualifier : enable")
        }
        _ => {}
    }
    lines
}

/// The text of a module's header, for editors.
pub(crate) fn module_header(interface: &Interface, source: &str, sees_unmarked: bool) -> String {
    let printer = Printer {
        interface,
        struct_names: &struct_names(interface),
        names_parameters: true,
        states_precisions: false,
        keeps_member: Box::new(|_, _| true),
    };
    let (mut lines, mut structs, mut needed) = (Vec::new(), Vec::new(), Vec::new());
    let items = interface
        .items
        .iter()
        .filter(|it| it.is_public || sees_unmarked);
    for (number, item) in (0..).zip(items) {
        match printer.item(item, &item.name, number) {
            Ok(text) => {
                needed.extend(extensions(interface, &item.kind));
                structs.extend(printer.structs_of(item));
                lines.extend(Some(text).filter(|it| !it.is_empty()));
            }
            Err(reason) => lines.push(comment(&format!("`{}` is left out: {reason}.", item.name))),
        }
    }
    structs.order_by_key(|id| id.0);
    structs.dedup();
    needed.order();
    needed.dedup();
    let is_reference = |id: &StructId| interface.structs[id.0].reference.is_some();
    structs.order_by_key(is_reference);
    let forward = Vec::from_iter(
        structs
            .iter()
            .filter_map(|&id| printer.forward_declaration(id)),
    );
    let structs = structs.into_iter().filter_map(|id| {
        let guard = format!("SPIRV_LINK_STRUCT_{}", interface.structs[id.0].fingerprint);
        Some(format!(
            "#ifndef {guard}\n#define {guard}\n{}\n#endif",
            printer.structure(id).ok()?
        ))
    });
    let head = [
        BANNER.into(),
        comment(&format!(
            "It declares what {source} offers. The linker settles bindings and layouts."
        )),
        "#pragma once".into(),
    ];
    let needed = needed.into_iter().map(String::from);
    let all = head
        .into_iter()
        .chain(needed)
        .chain(forward)
        .chain(structs)
        .chain(lines);
    all.map(|line| line + "\n").collect()
}

/// No name in `text` can end the comment, or join the next line to it.
fn comment(text: &str) -> String {
    format!(
        "// {}",
        text.replace(|it: char| it.is_control() || it == '\\', " ")
    )
}

impl Printer<'_> {
    /// The structs that `item` needs, and the item itself if it is a struct.
    pub fn structs_of(&self, item: &Item) -> Vec<StructId> {
        let mut structs = self
            .interface
            .structs_in(types_of(self.interface, &item.kind));
        if let ItemKind::Struct(id) = item.kind
            && !structs.contains(&id)
        {
            structs.push(id);
        }
        structs
    }

    /// One line that declares `item` as `name`; empty for a struct. `number` is unique to the item.
    pub fn item(&self, item: &Item, name: &str, number: u32) -> Spelling {
        for id in self.structs_of(item) {
            self.structure(id)?;
        }
        let name = check_name(name)?;
        match &item.kind {
            ItemKind::Struct(_) => Ok(String::new()),
            ItemKind::Function(signature) => self.function(name, signature),
            ItemKind::Constant(ty, bits) => {
                let value =
                    self.interface
                        .literal(ty, &mut bits.iter(), &|ty| self.ty(ty), literal)?;
                Ok(format!("const {} {name} = {value};", self.declared(ty)?))
            }
            ItemKind::Override(scalar, bits) => {
                // Ids count down from the top, clear of the user's. The linker sets the real id.
                let id = 2043u32.saturating_sub(number);
                Ok(format!(
                    "layout(constant_id = {id}) const {} {name} = {};",
                    self.declared(&Type::Vector(*scalar, 1))?,
                    literal(*scalar, *bits)?
                ))
            }
            ItemKind::Variable(variable) => self.variable(name, variable),
            ItemKind::Unavailable(reason) => Err(reason.clone()),
        }
    }

    /// Buffer references are declared before all structs, and defined after them, since each may hold the other.
    pub fn forward_declaration(&self, id: StructId) -> Option<String> {
        self.interface.structs[id.0].reference.as_ref()?;
        Some(format!(
            "layout(buffer_reference) buffer {};",
            self.struct_names[id.0]
        ))
    }

    fn reference(&self, id: StructId, reference: &Reference) -> Spelling {
        if let Some(fault) = &reference.fault {
            return Err(fault.clone());
        }
        let packing = format!("{:?}", reference.packing).to_lowercase();
        let order = if reference.is_row_major {
            "row"
        } else {
            "column"
        };
        let qualifiers = [
            (reference.is_read_only, "readonly "),
            (reference.is_coherent, "coherent "),
            (reference.is_volatile, "volatile "),
        ];
        let qualifiers = String::from_iter(qualifiers.iter().filter(|it| it.0).map(|it| it.1));
        let (name, alignment) = (&self.struct_names[id.0], reference.alignment);
        Ok(format!(
            "layout(buffer_reference, {packing}, {order}_major, buffer_reference_align = {alignment}) \
             {qualifiers}buffer {name} {{ {}}};",
            self.members(id, None)?
        ))
    }

    pub fn structure(&self, id: StructId) -> Spelling {
        if let Some(reference) = &self.interface.structs[id.0].reference {
            return self.reference(id, reference);
        }
        let name = &self.struct_names[id.0];
        match self.interface.structs[id.0].members.last() {
            Some((_, Type::Array(_, None))) | None => Err(format!(
                "`{name}` has no fixed size, which a struct in GLSL needs"
            )),
            _ => Ok(format!("struct {name} {{ {}}};", self.members(id, None)?)),
        }
    }

    /// `block` is the name of a block without an instance name, whose members are at global scope.
    fn members(&self, id: StructId, block: Option<&str>) -> Spelling {
        let own = &self.interface.structs[id.0];
        let declarations = own.members.iter().enumerate().map(|(at, (name, ty))| {
            let name = match (self.keeps_member)(name, block.is_some()) {
                true => member_name(name, at),
                false => format!(
                    "spirv_link_{}member{at}",
                    block.map_or(String::new(), |it| format!("{it}x"))
                ),
            };
            let offset = own.reference.as_ref().and_then(|it| it.offsets.get(at));
            let layout = offset.map_or(String::new(), |it| format!("layout(offset = {it}) "));
            Ok(format!("{layout}{} {name}; ", self.declared(ty)?))
        });
        declarations.collect()
    }

    /// A type as a declaration has it.
    fn declared(&self, ty: &Type) -> Spelling {
        let has_precision = match ty.element() {
            Type::Vector(scalar, _) | Type::Matrix { scalar, .. } => {
                *scalar != Scalar::Bool && scalar.size() == 4
            }
            Type::Struct(_) | Type::Address(_) | Type::AccelerationStructure => false,
            _ => true,
        };
        let precision = if self.states_precisions && has_precision {
            "highp "
        } else {
            ""
        };
        Ok(format!("{precision}{}", self.ty(ty)?))
    }

    fn function(&self, name: &str, signature: &Signature) -> Spelling {
        let mut parameters = Vec::new();
        for (at, parameter) in signature.parameters.iter().enumerate() {
            let qualifier = match (parameter.ty.element(), parameter.passing) {
                (Type::StorageTexture(image, _), _) if image.format.is_some() => {
                    return Err("a parameter in GLSL cannot state an image's format".into());
                }
                (Type::StorageTexture(_, access), _) => access_qualifier(*access),
                // `const` would keep the caller from passing a reference that it may write through.
                (Type::Address(_), Passing::Value) => "",
                (ty, Passing::Value) if ty.is_data() => "const ",
                (_, Passing::Value | Passing::Copy) => "",
                (_, Passing::Out) => "out ",
                (_, Passing::InOut) => "inout ",
            };
            let mut text = format!("{qualifier}{}", self.declared(&parameter.ty)?);
            if self.names_parameters {
                text += &format!(" {}", member_name(&parameter.name, at));
            }
            parameters.push(text);
        }
        let result = signature.result.as_ref();
        let result = result.map_or(Ok("void".into()), |ty| self.declared(ty))?;
        Ok(format!("{result} {name}({});", parameters.join(", ")))
    }

    fn variable(&self, name: &str, Variable { space, ty, form }: &Variable) -> Spelling {
        let qualifiers = match (space, ty.element()) {
            (Space::Private, _) => return Ok(format!("{} {name};", self.declared(ty)?)),
            (Space::Workgroup, _) => return Ok(format!("shared {} {name};", self.declared(ty)?)),
            (Space::Handle, Type::StorageTexture(image, access)) => {
                let format = image.format.as_deref().map(format_name);
                let format = format.map_or(String::new(), |it| format!(", {it}"));
                let access = access_qualifier(*access);
                format!("layout(binding = 0{format}) {access}uniform")
            }
            (Space::Handle | Space::Uniform, _) => "layout(binding = 0) uniform".into(),
            (Space::Storage(access), _) => format!(
                "layout(binding = 0, std430) {}buffer",
                access_qualifier(*access)
            ),
        };
        let (members, instance) = match (form, ty.element()) {
            _ if *space == Space::Handle => {
                return Ok(format!("{qualifiers} {} {name};", self.declared(ty)?));
            }
            (Form::Block, Type::Struct(id)) => {
                (self.members(*id, None)?, format!(" {name}{}", lengths(ty)))
            }
            (Form::Members, Type::Struct(id)) => (self.members(*id, Some(name))?, String::new()),
            _ => (format!("{} {name}; ", self.declared(ty)?), String::new()),
        };
        let block = block_name(name);
        Ok(format!("{qualifiers} {block} {{ {members}}}{instance};"))
    }

    fn ty(&self, ty: &Type) -> Spelling {
        Ok(match ty {
            Type::Vector(scalar, count) => vector(*scalar, *count),
            Type::Matrix {
                scalar,
                columns,
                rows,
            } => format!("{}mat{columns}x{rows}", prefix(*scalar)),
            Type::Array(..) => self.ty(ty.element())? + &lengths(ty),
            Type::Struct(id) | Type::Address(id) => self.struct_names[id.0].clone(),
            Type::Texture(image) => image_name("texture", image)?,
            Type::StorageTexture(image, _) => image_name("image", image)?,
            Type::Combined(image) => {
                image_name("sampler", image)? + if image.depth { "Shadow" } else { "" }
            }
            Type::Sampler { compares: true } => "samplerShadow".into(),
            Type::Sampler { compares: false } => "sampler".into(),
            Type::AccelerationStructure => "accelerationStructureEXT".into(),
        })
    }
}

/// The name of the block that declares the imported variable `name`.
pub fn block_name(name: &str) -> String {
    format!("SpirvLinkBlock_{name}")
}

fn lengths(ty: &Type) -> String {
    match ty {
        Type::Array(element, Some(length)) => format!("[{length}]{}", lengths(element)),
        Type::Array(element, None) => format!("[]{}", lengths(element)),
        _ => String::new(),
    }
}

fn access_qualifier(access: Access) -> &'static str {
    match access {
        Access::Read => "readonly ",
        Access::Write => "writeonly ",
        Access::None => "readonly writeonly ",
        Access::ReadWrite => "",
    }
}

/// The prefix of a vector type, such as the `i` of `ivec3`.
fn prefix(scalar: Scalar) -> String {
    match scalar {
        Scalar::F32 => String::new(),
        Scalar::F64 => "d".into(),
        Scalar::Bool | Scalar::I32 | Scalar::U32 => scalar.to_string()[..1].into(),
        _ => scalar.to_string(),
    }
}

fn vector(scalar: Scalar, count: u32) -> String {
    let kind = match scalar {
        _ if count > 1 => return format!("{}vec{count}", prefix(scalar)),
        Scalar::Bool => "bool",
        Scalar::F64 => "double",
        _ if scalar.is_float() => "float",
        _ if scalar.is_signed() => "int",
        _ => "uint",
    };
    match scalar.size() {
        size if size != 4 && scalar != Scalar::F64 => format!("{kind}{}_t", size * 8),
        _ => kind.into(),
    }
}

fn literal(scalar: Scalar, bits: u64) -> Spelling {
    let number = number(scalar, bits)?;
    Ok(match scalar {
        Scalar::Bool | Scalar::I32 | Scalar::F32 => number,
        Scalar::U32 => number + "u",
        Scalar::F64 => number + "lf",
        Scalar::I64 => number + "l",
        Scalar::U64 => number + "ul",
        _ => format!("{}({number})", vector(scalar, 1)),
    })
}

fn image_name(kind: &str, image: &Image) -> Spelling {
    let dimension = match image.dimension {
        Dimension::D1 => "1D",
        Dimension::D2 => "2D",
        Dimension::D3 => "3D",
        Dimension::Cube => "Cube",
        Dimension::Rect => "2DRect",
        Dimension::Buffer => "Buffer",
        _ => return Err("it is an attachment of a stage".into()),
    };
    let sign = image.sampled_type.map_or(String::new(), prefix);
    let samples = if image.multisampled { "MS" } else { "" };
    let array = if image.arrayed { "Array" } else { "" };
    Ok(format!("{sign}{kind}{dimension}{samples}{array}"))
}

fn format_name(format: &str) -> String {
    let (channels, ending) = split_format(format);
    let channels = channels.replace("10a2", "10_a2").replace("11f", "11f_");
    channels + &ending.replace("snorm", "_snorm")
}
