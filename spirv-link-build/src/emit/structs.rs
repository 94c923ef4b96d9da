//! `#[repr(C)]` structs that lie in memory as a shader's blocks do.

use std::collections::HashMap;

use super::code::{Code, commas, quoted};
use super::names::{Case, Namer};
use super::options::{Math, TypeOptions};
use super::rust_type::RustType;

/// A larger struct can also be made on the heap.
const LARGEST_ON_STACK: u64 = 64 << 10;

#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Field {
    pub(super) name: String,
    pub(super) offset: u64,
    pub(super) ty: RustType,
}

/// A closing array without a length.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct Items {
    pub(super) first: Field,
    pub(super) stride: u64,
    /// The smallest buffer that wgpu binds, if that is more than the block with one item; else 0.
    pub(super) least: u64,
}

/// Two of these that are equal are one Rust type, whichever outputs they come from.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Definition {
    pub(super) name: String,
    /// By offset, without overlap.
    pub(super) fields: Vec<Field>,
    pub(super) size: u64,
    pub(super) items: Option<Items>,
    /// How deeply its arrays and structs nest.
    pub(super) depth: u32,
    /// Whether it only pads an element of an array, its one field.
    pub(super) is_padded_element: bool,
}

/// The structs of all outputs.
pub(super) struct Structs<'a> {
    pub(super) options: &'a TypeOptions,
    namer: Namer,
    identifiers: HashMap<Definition, String>,
    in_order: Vec<Definition>,
}

impl<'a> Structs<'a> {
    pub(super) fn new(options: &'a TypeOptions) -> Self {
        let mut namer = Namer::new(Case::Camel);
        namer.all(&["Padded", "ShaderData"]);
        Self {
            options,
            namer,
            identifiers: HashMap::new(),
            in_order: Vec::new(),
        }
    }

    /// Gives its identifier.
    pub(super) fn intern(&mut self, mut definition: Definition, output: &str) -> String {
        // It matters only for the size of a stack, and must not part types that are otherwise one.
        definition.depth *= u32::from(definition.size > LARGEST_ON_STACK);
        if let Some(identifier) = self.identifiers.get(&definition) {
            return identifier.clone();
        }
        let identifier = match self.namer.is_taken(&definition.name) {
            true => self.namer.one(&format!("{output} {}", definition.name)),
            false => self.namer.one(&definition.name),
        };
        self.in_order.push(definition.clone());
        self.identifiers.insert(definition, identifier.clone());
        identifier
    }

    /// `item` with padding up to `stride`. Other crates' derives do not take the generic `Padded`.
    pub(super) fn padded(&mut self, item: RustType, stride: u64) -> RustType {
        let (align, padding) = (item.align, stride - item.size);
        if self.derives(stride).is_empty() {
            return RustType::named(format!("Padded<{}, {padding}>", item.text), stride, align);
        }
        let definition = Definition {
            name: format!(
                "padded {}",
                item.text.replace("::glam", "").replace("::mint", "")
            ),
            fields: vec![Field {
                name: "value".into(),
                offset: 0,
                ty: item,
            }],
            size: stride,
            is_padded_element: true,
            ..Definition::default()
        };
        RustType::named(self.intern(definition, ""), stride, align)
    }

    /// Those of other crates, for a struct of `size` bytes.
    fn derives(&self, size: u64) -> Vec<&str> {
        let options = self.options;
        let known = [
            (options.bytemuck, "::bytemuck::Pod, ::bytemuck::Zeroable"),
            // bytemuck's traits give vulkano's too.
            (
                options.vulkano && !options.bytemuck && size > 0,
                "::vulkano::buffer::BufferContents",
            ),
            (options.serde, "::serde::Serialize, ::serde::Deserialize"),
        ];
        let own = options.derives.iter().map(String::as_str);
        let own = own.filter(|it| !["Clone", "Copy", "Debug", "Default", "PartialEq"].contains(it));
        known
            .into_iter()
            .filter(|it| it.0)
            .map(|it| it.1)
            .chain(own)
            .collect()
    }

    pub(super) fn write(&self, code: &mut Code) {
        code.lines(include_str!("templates/types.rs"));
        match self.options.math {
            Math::Arrays => {}
            Math::Glam => code.lines(include_str!("templates/glam.rs")),
            Math::Mint => code.lines(include_str!("templates/mint.rs")),
        }
        if self.options.serde {
            code.lines(include_str!("templates/serde.rs"));
        }
        for definition in &self.in_order {
            self.write_one(definition, code);
        }
    }

    fn write_one(&self, definition: &Definition, code: &mut Code) {
        let (identifier, size) = (&self.identifiers[definition], definition.size);
        code.item(format!("{}, {size} bytes.", quoted(&definition.name)));
        if let Some(items) = &definition.items {
            code.doc(format!(
                "The array {} follows: see `to_bytes_with`.",
                quoted(&items.first.name)
            ));
        }
        code.line("#[repr(C)]");
        code.line(format!(
            "#[derive({})]",
            commas(
                ["Clone, Copy, Debug, PartialEq"]
                    .into_iter()
                    .chain(self.derives(size))
            )
        ));
        if self.options.serde && definition.is_padded_element {
            code.line("#[serde(transparent)]");
        }
        code.open(format!("pub struct {identifier} {{"));
        let (offsets, paddings) = self.write_fields(definition, code);
        code.close("}");
        let line = format!("layout!({identifier}, {size}, {{ {offsets} }}, {{ {paddings} }});");
        code.line(line.replace("{  }", "{}"));
        if let Some(Items {
            first: Field { offset, ty, .. },
            stride,
            least,
        }) = &definition.items
        {
            code.line(format!(
                "items!({identifier}, {}, offset: {offset}, stride: {stride}, least: {least});",
                ty.text
            ));
        }
        if size > LARGEST_ON_STACK {
            // An unoptimised build holds a few copies at each level.
            code.line(format!(
                "large!({identifier}, copies: {});",
                4 * (definition.depth + 1)
            ));
        }
        if definition.is_padded_element {
            code.line(format!(
                "padded!({identifier}, {});",
                definition.fields[0].ty.text
            ));
        }
        if self.options.bytemuck {
            code.line(format!("castable!({identifier});"));
        }
    }

    /// Returns the two lists that `layout!` takes.
    fn write_fields(&self, definition: &Definition, code: &mut Code) -> (String, String) {
        let names = Vec::from_iter(definition.fields.iter().map(|field| &field.name));
        let (mut end, mut offsets, mut paddings) = (0, Vec::new(), Vec::new());
        let mut pad = |code: &mut Code, from: u64, to: u64| {
            if from < to {
                code.line("#[doc(hidden)]");
                if self.options.serde {
                    code.line("#[serde(skip, default = \"ShaderData::zeroed\")]");
                }
                code.line(format!("pub _pad{}: [u8; {}],", paddings.len(), to - from));
                paddings.push(format!("_pad{}", paddings.len()));
            }
        };
        for (field, name) in definition
            .fields
            .iter()
            .zip(Namer::new(Case::Snake).all(&names))
        {
            pad(code, end, field.offset);
            code.doc(format!("{}, at {}.", quoted(&field.name), field.offset));
            if let Some(module) = field.ty.serde_with.filter(|_| self.options.serde) {
                code.line(format!("#[serde(with = \"{module}\")]"));
            }
            code.line(format!("pub {name}: {},", field.ty.text));
            offsets.push(format!("{name}: {}", field.offset));
            end = field.offset + field.ty.size;
        }
        pad(code, end, definition.size);
        (offsets.join(", "), paddings.join(", "))
    }
}
