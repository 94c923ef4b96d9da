//! What messages call declarations and types, and where they point.

use spirv::{Decoration, Op};

use super::plain_name;
use crate::base::{Diagnostic, ErrorKind, Label};
use crate::module::{Id, ImageUse, Module, View, grammar};

/// How many levels of a type a message spells out.
const SHOWN_DEPTH: u32 = 4;
/// How many members of a struct a message spells out.
const SHOWN_MEMBERS: usize = 12;

/// A C++ name as its author wrote it; any other unchanged.
pub(crate) fn demangle(name: &str) -> String {
    #[cfg(feature = "demangle")]
    if name.starts_with("_Z")
        && let Ok(symbol) = cpp_demangle::Symbol::new(name)
        && let Ok(text) = symbol.demangle()
    {
        return text;
    }
    name.to_owned()
}

impl Module {
    /// A resource's name: its variable's, or else its block type's.
    pub(crate) fn resource_name(&self, variable: Id) -> Option<String> {
        let block = || self.name(self.element_type(variable));
        self.name(variable)
            .or_else(block)
            .map(|name| name.into_owned())
    }

    /// The name that the source gave `id`, or else the one that it is linked or run by.
    pub(crate) fn declared_name(&self, id: Id) -> Option<String> {
        let linked = || Some(self.symbol(id)?.name.into_owned());
        if let Some(name) = self.resource_name(id).or_else(linked) {
            return Some(plain_name(&name).to_owned());
        }
        let entry = self.entry_points.iter().find(|entry| entry.function == id);
        let builtin = || Some(format!("{:?}", self.builtin_of(id)?));
        entry.map(|entry| entry.name.clone()).or_else(builtin)
    }

    /// What a message calls a function, variable or constant.
    pub(crate) fn display_name(&self, id: Id) -> String {
        let first = self.file_of(id).map_or(1, |at| self.files[at].ids.start);
        let number = || format!("%{}", id.0 + 1 - first);
        self.declared_name(id).unwrap_or_else(number)
    }

    /// Returns a phrase such as "`light` (a.glsl:3)".
    pub(crate) fn mention(&self, id: Id) -> String {
        let name = demangle(&self.display_name(id));
        format!("`{name}` ({})", self.location(id))
    }

    /// Points at the declaration of `id`.
    pub(crate) fn label(&self, id: Id, text: impl Into<String>) -> Label {
        Label {
            location: self.location(id),
            name: self.declared_name(id),
            text: text.into(),
        }
    }

    /// An error or warning about the declaration of `id`.
    pub(crate) fn fault(&self, kind: ErrorKind, id: Id, message: impl Into<String>) -> Diagnostic {
        Diagnostic::new(kind, message).label(self.label(id, ""))
    }

    /// An error or warning about two declarations that cannot both stand.
    pub(crate) fn clash(
        &self,
        kind: ErrorKind,
        [first, second]: [Id; 2],
        message: String,
    ) -> Diagnostic {
        Diagnostic::new(kind, message)
            .label(self.label(second, "this one"))
            .label(self.label(first, "conflicts with this one"))
    }

    /// A note that shows the calls along `chain`.
    pub(crate) fn call_chain(&self, chain: &[Id]) -> String {
        // A long chain is shown with only this many calls at each end.
        const ENDS: usize = 12;
        let calls: Vec<Id> = chain
            .iter()
            .copied()
            .filter(|&id| self.def(id).op == Op::Function)
            .collect();
        let steps = calls.iter().enumerate().filter_map(|(at, &id)| match at {
            _ if at < ENDS || at + ENDS >= calls.len() => Some(self.mention(id)),
            ENDS => Some("…".to_owned()),
            _ => None,
        });
        format!("reached through {}", steps.collect::<Vec<_>>().join(" -> "))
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
        let inner = |part| match depth {
            0 => "…".to_owned(),
            _ => self.describe(part, depth - 1, members),
        };
        match self.view_of(ty) {
            View::TypeInt { width, signed } => format!("{}{width}", if signed { 'i' } else { 'u' }),
            View::TypeFloat { width, .. } => format!("f{width}"),
            View::TypeVector { component, count } => {
                format!("vec{count}<{}>", self.describe(component, depth, members))
            }
            View::TypeMatrix { column, count } => {
                let (scalar, rows) = self.components(column);
                format!("mat{count}x{rows}<{}>", self.describe(scalar, 0, false))
            }
            View::TypeArray { element, length } => {
                let length = length.and_then(|length| self.constant_bits(length));
                let length = length.map_or(String::new(), |length| format!(", {length}"));
                let stride = self.array_stride(ty).filter(|_| members);
                let stride = stride.map_or(String::new(), |stride| format!(" (stride {stride})"));
                format!("array<{}{length}>{stride}", inner(element))
            }
            View::TypePointer {
                storage,
                pointee: Some(pointee),
            } => {
                let class = storage.map_or(String::new(), |it| format!("{it:?}, ").to_lowercase());
                format!("ptr<{class}{}>", inner(pointee))
            }
            View::TypeSampledImage { image } => format!("sampled {}", inner(image)),
            image @ View::TypeImage { component, .. } => {
                format!("{}<{}>", texture_name(image), inner(component))
            }
            View::TypeStruct { .. } => self.describe_struct(ty, depth, members),
            _ => match self.def(ty).op {
                Op::TypeVoid => "void".into(),
                Op::TypeBool => "bool".into(),
                Op::TypeSampler => "sampler".into(),
                op => grammar::info(op).name.trim_start_matches("Type").to_owned(),
            },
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
            let offset = self.member_decoration(ty, index, Decoration::Offset);
            if members && let Some(offset) = offset.and_then(|it| it.value()) {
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

fn texture_name(image: View) -> String {
    let View::TypeImage {
        dim,
        depth,
        arrayed,
        multisampled,
        usage,
        ..
    } = image
    else {
        return String::new();
    };
    let flag = |is_set, text| if is_set { text } else { "" };
    let dim = dim.map_or(String::new(), |dim| format!("{dim:?}").to_lowercase());
    format!(
        "texture{}{}{}_{}{}",
        flag(usage == ImageUse::Storage, "_storage"),
        flag(depth, "_depth"),
        flag(multisampled, "_multisampled"),
        dim.trim_start_matches("dim"),
        flag(arrayed, "_array")
    )
}
