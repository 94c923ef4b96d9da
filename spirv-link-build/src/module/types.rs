//! Questions about types, constants and variables, and their names in messages.

use spirv::{Decoration, Op, StorageClass};

use super::{Id, Module, grammar};

/// How many levels of a type a message spells out.
const SHOWN_DEPTH: u32 = 4;
/// How many members of a struct a message spells out.
const SHOWN_MEMBERS: usize = 12;

impl Module {
    /// The result type of a value, or the return type of a function.
    pub(crate) fn type_of(&self, value: Id) -> Id {
        let def = self.def(value);
        if grammar::info(def.op).result == 2 {
            self.id(def, 1)
        } else {
            Id::NONE
        }
    }

    /// The storage class and pointee of a typed pointer type.
    pub(crate) fn pointer(&self, ty: Id) -> Option<(StorageClass, Id)> {
        let def = self.def(ty);
        if !matches!(def.op, Op::TypePointer) {
            return None;
        }
        Some((StorageClass::from_u32(self.word(def, 2))?, self.id(def, 3)))
    }

    /// The storage class of a variable.
    pub(crate) fn storage_class(&self, variable: Id) -> Option<StorageClass> {
        let def = self.def(variable);
        if def.is_variable() {
            StorageClass::from_u32(self.word(def, 3))
        } else {
            None
        }
    }

    /// The type of what a variable holds.
    pub(crate) fn content_type(&self, variable: Id) -> Id {
        let def = self.def(variable);
        match def.op {
            Op::Variable => self.id(self.def(self.id(def, 1)), 3),
            Op::UntypedVariableKHR => self.id(def, 4),
            _ => Id::NONE,
        }
    }

    /// `ty` without any arrays around it.
    pub(crate) fn without_arrays(&self, mut ty: Id) -> Id {
        while let def = self.def(ty)
            && matches!(def.op, Op::TypeArray | Op::TypeRuntimeArray)
        {
            ty = self.id(def, 2);
        }
        ty
    }

    /// The member types of a struct.
    pub(crate) fn members(&self, ty: Id) -> impl Iterator<Item = Id> {
        self.ids_from(self.def(ty), 2)
    }

    /// The bits of a scalar constant, or the default of a specialization constant.
    pub(crate) fn constant_bits(&self, id: Id) -> Option<u64> {
        let def = self.def(id);
        match def.op {
            Op::Constant | Op::SpecConstant => {
                Some(u64::from(self.word(def, 4)) << 32 | u64::from(self.word(def, 3)))
            }
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            _ => None,
        }
    }

    /// A resource's name: its variable's, or else its block type's.
    pub(crate) fn resource_name(&self, variable: Id) -> Option<String> {
        let block = || self.name(self.without_arrays(self.content_type(variable)));
        self.name(variable)
            .or_else(block)
            .map(|name| name.into_owned())
    }

    /// What a message calls a function, variable or constant.
    pub(crate) fn display_name(&self, id: Id) -> String {
        if let Some(name) = self
            .resource_name(id)
            .or_else(|| self.linkage(id).map(|(name, _)| name.into_owned()))
        {
            // glslang appends a function's parameter types to its name.
            return name.split('(').next().unwrap_or_default().to_owned();
        }
        if let Some(entry) = self.entry_points.iter().find(|entry| entry.function == id) {
            return entry.name.clone();
        }
        match self
            .decoration_value(id, Decoration::BuiltIn)
            .and_then(spirv::BuiltIn::from_u32)
        {
            Some(builtin) => format!("{builtin:?}"),
            None => format!(
                "%{}",
                id.0 + 1
                    - self
                        .source_of(id)
                        .map_or(1, |at| self.sources[at].ids.start)
            ),
        }
    }

    /// A type as WGSL would spell it, with a named struct by its name.
    pub(crate) fn describe_type(&self, ty: Id) -> String {
        self.describe(ty, SHOWN_DEPTH, false)
    }

    /// A type with the members of its structs and their offsets, to show how two differ.
    pub(crate) fn describe_layout(&self, ty: Id) -> String {
        self.describe(ty, SHOWN_DEPTH, true)
    }

    fn describe(&self, ty: Id, depth: u32, members: bool) -> String {
        let def = self.def(ty);
        let word = |index| self.word(def, index);
        let inner = |index| match depth {
            0 => "…".to_owned(),
            _ => self.describe(self.id(def, index), depth - 1, members),
        };
        match def.op {
            Op::TypeVoid => "void".into(),
            Op::TypeBool => "bool".into(),
            Op::TypeInt => format!("{}{}", if word(3) == 0 { 'u' } else { 'i' }, word(2)),
            Op::TypeFloat => format!("f{}", word(2)),
            Op::TypeVector => format!(
                "vec{}<{}>",
                word(3),
                self.describe(self.id(def, 2), depth, members)
            ),
            Op::TypeMatrix => {
                let column = self.def(self.id(def, 2));
                let scalar = self.describe(self.id(column, 2), 0, false);
                format!("mat{}x{}<{scalar}>", word(3), self.word(column, 3))
            }
            Op::TypeArray | Op::TypeRuntimeArray => {
                let length = match self.constant_bits(self.id(def, 3)) {
                    Some(length) => format!(", {length}"),
                    None => String::new(),
                };
                let stride = self
                    .decoration_value(ty, Decoration::ArrayStride)
                    .filter(|_| members);
                let stride = stride.map_or(String::new(), |stride| format!(" (stride {stride})"));
                format!("array<{}{length}>{stride}", inner(2))
            }
            Op::TypePointer => match StorageClass::from_u32(word(2)) {
                Some(class) => {
                    format!("ptr<{}, {}>", format!("{class:?}").to_lowercase(), inner(3))
                }
                None => format!("ptr<{}>", inner(3)),
            },
            Op::TypeSampler => "sampler".into(),
            Op::TypeSampledImage => format!("sampled {}", inner(2)),
            Op::TypeImage => {
                let dim =
                    spirv::Dim::from_u32(word(3)).map_or(String::new(), |dim| format!("{dim:?}"));
                let flags = [
                    (word(7) == 2, "_storage"),
                    (word(4) == 1, "_depth"),
                    (word(6) == 1, "_multisampled"),
                ];
                let flags: String = flags
                    .iter()
                    .filter(|flag| flag.0)
                    .map(|flag| flag.1)
                    .collect();
                let array = if word(5) == 1 { "_array" } else { "" };
                format!(
                    "texture{flags}_{}{array}<{}>",
                    dim.trim_start_matches("Dim").to_lowercase(),
                    inner(2)
                )
            }
            Op::TypeStruct => self.describe_struct(ty, depth, members),
            op => grammar::info(op).name.trim_start_matches("Type").to_owned(),
        }
    }

    fn describe_struct(&self, ty: Id, depth: u32, members: bool) -> String {
        let name = self.name(ty);
        if depth == 0 || name.is_some() && !members {
            return name.unwrap_or("struct".into()).into_owned();
        }
        let mut parts = Vec::new();
        for (member, index) in self.members(ty).zip(0..).take(SHOWN_MEMBERS) {
            let mut part = self
                .member_name(ty, index)
                .map_or(String::new(), |name| format!("{name}: "));
            part += &self.describe(member, depth - 1, members);
            if members && let Some([offset]) = self.member_decoration(ty, index, Decoration::Offset)
            {
                part += &format!(" at {offset}");
            }
            parts.push(part);
        }
        if self.members(ty).nth(SHOWN_MEMBERS).is_some() {
            parts.push("…".into());
        }
        format!(
            "{} {{ {} }}",
            name.as_deref().unwrap_or("struct"),
            parts.join(", ")
        )
    }
}
