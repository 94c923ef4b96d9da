//! A prototype may name a struct that only looks like its definition's. To WGSL those are two types,
//! so the prototype gets a body that converts between them.

use super::listing::{Function, Kind, Ty};
use super::names::Names;
use super::sources::{ItemId, Sources};
use crate::base::{Diagnostic, ErrorKind, Result};

/// The limit on a conversion's text, in bytes. An array is converted element by element.
const LONGEST_CONVERSION: usize = 1 << 20;

/// A type, with the item whose listing its indices refer to.
type Typed<'a> = (&'a Ty, ItemId);

impl Sources {
    pub(super) fn as_function(&self, item: ItemId) -> Option<&Function> {
        match &self.items[item].declaration.kind {
            Kind::Function(function) => Some(function),
            _ => None,
        }
    }

    /// The types of a function's parameters, then of its result.
    fn signature(&self, item: ItemId) -> impl Iterator<Item = Typed<'_>> {
        let types = self
            .as_function(item)
            .into_iter()
            .flat_map(|it| it.parameters.iter().map(|it| &it.1).chain(&it.result));
        types.map(move |ty| (ty, item))
    }

    fn structure(&self, (ty, item): Typed) -> Option<ItemId> {
        match ty {
            Ty::Plain => None,
            Ty::Struct(index) => Some(self.items[item].sibling(*index)),
            Ty::Array(inner, _) | Ty::Pointer(inner) => self.structure((inner, item)),
        }
    }

    /// Whether both name the same struct, or none. The linker has checked everything else.
    fn are_one_type(&self, resolved: &[ItemId], types: [Typed; 2]) -> bool {
        let [a, b] = types.map(|ty| self.structure(ty).map(|it| resolved[it]));
        a == b
    }

    pub(super) fn have_one_signature(&self, resolved: &[ItemId], a: ItemId, b: ItemId) -> bool {
        a == b
            || self
                .signature(a)
                .zip(self.signature(b))
                .all(|(a, b)| self.are_one_type(resolved, [a, b]))
    }
}

pub(super) struct Adapter<'a> {
    pub sources: &'a Sources,
    pub resolved: &'a [ItemId],
    pub names: &'a Names,
}

impl Adapter<'_> {
    /// The body with which `prototype` calls `definition`.
    pub fn body(&self, prototype: ItemId, definition: ItemId) -> Result<String> {
        let sources = self.sources;
        let parameters = sources
            .as_function(prototype)
            .map_or(&[][..], |it| &it.parameters);
        let mut types = sources
            .signature(prototype)
            .zip(sources.signature(definition));
        let (mut before, mut arguments, mut after) = (String::new(), Vec::new(), String::new());
        for (at, ((name, _), (own, wanted))) in parameters.iter().zip(&mut types).enumerate() {
            if matches!(own.0, Ty::Pointer(_))
                && !sources.are_one_type(self.resolved, [own, wanted])
            {
                let (copy, place) = (format!("spirv_link_copy{at}"), format!("(*{name})"));
                before += &format!("    var {copy} = {};\n", self.convert(&place, own, wanted)?);
                after += &format!("    {place} = {};\n", self.convert(&copy, wanted, own)?);
                arguments.push(format!("&{copy}"));
            } else {
                arguments.push(self.convert(name, own, wanted)?);
            }
        }
        let call = format!("{}({})", self.names[&definition], arguments.join(", "));
        Ok(match types.next() {
            None => format!(" {{\n{before}    {call};\n{after}}}"),
            Some((own, given)) => {
                let result = self.convert("spirv_link_result", given, own)?;
                format!(
                    " {{\n{before}    let spirv_link_result = {call};\n{after}    return {result};\n}}"
                )
            }
        })
    }

    fn convert(&self, value: &str, from: Typed, to: Typed) -> Result<String> {
        let sources = self.sources;
        let members = |ty| {
            let item = self.resolved[sources.structure(ty)?];
            match &sources.items[item].declaration.kind {
                Kind::Struct { members, .. } => Some((item, members)),
                _ => None,
            }
        };
        let (mut parts, mut length) = (Vec::new(), 0);
        let mut add = |part: String| {
            length += part.len();
            parts.push(part);
            let message = "a call converts too large an array between two structs that look alike";
            (length <= LONGEST_CONVERSION)
                .then_some(())
                .ok_or_else(|| Diagnostic::new(ErrorKind::Limit, message))
        };
        let constructor = match (from.0, to.0, members(from).zip(members(to))) {
            (.., None) => return Ok(value.into()),
            _ if sources.are_one_type(self.resolved, [from, to]) => return Ok(value.into()),
            (Ty::Pointer(own), Ty::Pointer(wanted), _) => {
                return self.convert(value, (own, from.1), (wanted, to.1));
            }
            (Ty::Array(own, count), Ty::Array(wanted, _), _) => {
                for at in 0..*count {
                    add(self.convert(&format!("{value}[{at}]"), (own, from.1), (wanted, to.1))?)?;
                }
                "array"
            }
            (.., Some(((source, own), (target, wanted)))) => {
                for ((name, own), (_, wanted)) in own.iter().zip(wanted) {
                    add(self.convert(
                        &format!("{value}.{name}"),
                        (own, source),
                        (wanted, target),
                    )?)?;
                }
                &self.names[&target]
            }
        };
        Ok(format!("{constructor}({})", parts.join(", ")))
    }
}
