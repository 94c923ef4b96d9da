//! Collects the `#[repr(C)]` structs of all outputs, which lie in memory as the shaders' blocks do.

use std::collections::HashMap;

use super::names::{Case, Identifier, Namer};
use super::rust_type::{RustType, TypeName, TypePaths, VectorTypes};
use crate::base::{Map, Set};
use crate::emit::options::TypeOptions;

/// A larger struct gets a function that makes it on the heap.
const MAX_STACK_SIZE: u64 = 64 << 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Field {
    pub name: String,
    pub offset: u64,
    pub ty: RustType,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct RuntimeArray {
    pub first: Field,
    pub stride: u64,
    /// wgpu binds no buffer that is smaller than the padded block with one element.
    pub min_buffer_size: Option<u64>,
}

/// Equal definitions become one Rust type, whichever outputs they come from.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Definition {
    pub name: String,
    /// The fields are sorted by offset, and do not overlap.
    pub fields: Vec<Field>,
    pub size: u64,
    pub runtime_array: Option<RuntimeArray>,
    pub depth: u32,
    pub purpose: Purpose,
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub enum Purpose {
    #[default]
    Data,
    /// The struct exists only to pad an array element, which is its one field.
    PaddedElement,
    /// Its one field is a device address. The shader steps by `stride` bytes to the next `pointee`.
    Address {
        pointee: String,
        stride: Option<u64>,
    },
}

/// Pairs the name that a shader gives a struct with its identifier in the module `types`.
#[derive(Clone)]
pub struct StructUse {
    pub name: String,
    pub identifier: Identifier,
}

pub struct RustStruct<'a> {
    pub identifier: Identifier,
    pub definition: Definition,
    pub field_names: Vec<Identifier>,
    pub derives: Vec<&'a str>,
    /// Making a large struct may put this many copies of it on the stack.
    pub stack_copies: Option<u32>,
    /// The same for one item of its runtime-sized array.
    pub item_stack_copies: Option<u32>,
    /// The shader's doc comments, by the name of the member. The struct's own has an empty name.
    pub docs: Map<String, String>,
}

pub struct Structs<'a> {
    options: &'a TypeOptions,
    namer: Namer,
    names: Set<String>,
    identifiers: HashMap<Definition, Identifier>,
    pub list: Vec<RustStruct<'a>>,
}

impl<'a> Structs<'a> {
    pub fn new(options: &'a TypeOptions) -> Self {
        let mut namer = Namer::new(Case::Camel);
        namer.all(["Padded", "ShaderData"]);
        Self {
            options,
            namer,
            names: Set::new(),
            identifiers: HashMap::new(),
            list: Vec::new(),
        }
    }

    pub fn vector_types(&self) -> VectorTypes {
        VectorTypes {
            math: self.options.math,
            allows_simd: true,
        }
    }

    /// Whether some struct is called `name` in its shader, or after the module that declares it.
    pub fn has_name(&self, name: &str) -> bool {
        self.names.contains(name)
    }

    /// Adds a struct unless an equal one exists. If its name is taken, `output` is put before it.
    pub fn intern(&mut self, mut definition: Definition, output: &str) -> StructUse {
        // The depth matters only for a large struct, and must not keep two small ones apart.
        let is_large = definition.size > MAX_STACK_SIZE;
        let has_large_items = definition
            .runtime_array
            .as_ref()
            .is_some_and(|it| it.stride > MAX_STACK_SIZE);
        definition.depth *= u32::from(is_large || has_large_items);
        let name = definition.name.clone();
        if let Some(identifier) = self.identifiers.get(&definition).cloned() {
            return StructUse { name, identifier };
        }
        let identifier = match self.namer.is_taken(&name) {
            true => self.namer.one(&format!("{output} {name}")),
            false => self.namer.one(&name),
        };
        // An unoptimised build holds a few copies at each level.
        let copies = 4 * (definition.depth + 1);
        self.list.push(RustStruct {
            identifier: identifier.clone(),
            definition: definition.clone(),
            field_names: Namer::new(Case::Snake).all(definition.fields.iter().map(|it| &it.name)),
            derives: self.derives(definition.size),
            stack_copies: is_large.then_some(copies),
            item_stack_copies: has_large_items.then_some(copies),
            docs: Map::new(),
        });
        self.names.insert(name.clone());
        self.identifiers.insert(definition, identifier.clone());
        StructUse { name, identifier }
    }

    /// Gives a struct the comments that `docs` has for `NAME` and `NAME.MEMBER`.
    pub fn document(&mut self, identifier: &Identifier, name: &str, docs: &Map<String, String>) {
        let end = format!("{name}/");
        let own = docs
            .iter_from(&name.to_owned())
            .take_while(|it| *it.0 < end);
        let mut own = own
            .map(|(key, doc)| {
                (
                    key[name.len()..].trim_start_matches('.').into(),
                    doc.clone(),
                )
            })
            .peekable();
        if own.peek().is_some()
            && let Some(found) = self
                .list
                .iter_mut()
                .find(|it| it.identifier == *identifier && it.docs.is_empty())
        {
            found.docs.extend(own);
        }
    }

    pub fn padded(&mut self, ty: RustType, stride: u64) -> RustType {
        if ty.size >= stride {
            return ty;
        }
        let align = ty.align;
        if self.derives(stride).is_empty() {
            let (item, padding) = (Box::new(ty.name), stride - ty.size);
            return RustType::new(TypeName::Padded { item, padding }, stride, align);
        }
        // The derive macros of other crates do not accept the generic `Padded`.
        let definition = Definition {
            name: format!(
                "padded {}",
                ty.name.spell(&TypePaths {
                    half: if self.options.half { "f16" } else { "u16" },
                    ..TypePaths::default()
                })
            ),
            fields: vec![Field {
                name: "value".into(),
                offset: 0,
                ty,
            }],
            size: stride,
            purpose: Purpose::PaddedElement,
            ..Definition::default()
        };
        let identifier = self.intern(definition, "").identifier;
        RustType::new(TypeName::Struct(identifier), stride, align)
    }

    fn derives(&self, size: u64) -> Vec<&'a str> {
        let (options, mut paths) = (self.options, Vec::new());
        // vulkano implements its trait for every type that has bytemuck's.
        if options.bytemuck {
            paths.extend(["::bytemuck::Pod", "::bytemuck::Zeroable"]);
        } else if options.vulkano && size > 0 {
            paths.push("::vulkano::buffer::BufferContents");
        }
        if options.serde {
            paths.extend(["::serde::Serialize", "::serde::Deserialize"]);
        }
        let built_in = ["Clone", "Copy", "Debug", "Default", "PartialEq"];
        let requested = options.derives.iter().map(String::as_str);
        paths.extend(requested.filter(|it| !built_in.contains(it)));
        paths
    }
}
