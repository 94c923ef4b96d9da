//! A reflection as text for people.

use crate::base::Stage;
use crate::reflect::{Access, Binding, Dimension, EntryPoint, Reflection, Sampling, Shape, TypeId};

/// How many arrays and pointers around a type are spelled out.
const SHOWN_DEPTH: u32 = 8;
/// A longer cell does not widen its column for the other rows.
const WIDEST_COLUMN: usize = 48;

/// One titled table for each thing that the module has.
pub(super) fn tables(reflection: &Reflection) -> String {
    let mut page = Page {
        reflection,
        text: String::new(),
    };
    page.entry_points();
    page.bindings();
    page.constants();
    page.structs();
    for (title, symbols) in [
        ("Imports", &reflection.imports),
        ("Exports", &reflection.exports),
    ] {
        page.section(title, ["SIGNATURE"], symbols, |_, it| {
            [it.signature.clone()]
        });
    }
    match page.text.is_empty() {
        true => "The module has no entry points, imports or exports.\n".into(),
        false => page.text,
    }
}

struct Page<'a> {
    reflection: &'a Reflection,
    text: String,
}

impl Page<'_> {
    fn name(&self, ty: TypeId) -> String {
        type_name(self.reflection, ty, SHOWN_DEPTH)
    }

    fn entry_points(&mut self) {
        let entries = &self.reflection.entry_points;
        let head = ["NAME", "STAGE", "WORKGROUP"];
        self.section("Entry points", head, entries, |_, e| {
            [e.name.clone(), e.stage.to_string(), workgroup(e)]
        });
        for entry in entries {
            let inputs = entry.inputs.iter().map(|variable| ("in", variable));
            let all = inputs.chain(entry.outputs.iter().map(|variable| ("out", variable)));
            let title = format!("Interface of {} ({})", entry.name, entry.stage);
            let head = ["WAY", "LOCATION", "NAME", "TYPE"];
            self.section(&title, head, all, |page, (way, v)| {
                let location = match v.component {
                    0 => v.location.to_string(),
                    component => format!("{}.{component}", v.location),
                };
                [way.into(), location, v.name.clone(), page.name(v.ty)]
            });
        }
    }

    fn bindings(&mut self) {
        let head = [
            "SET", "BINDING", "NAME", "KIND", "COUNT", "ACCESS", "STAGES", "TYPE",
        ];
        self.section("Bindings", head, &self.reflection.bindings, |page, b| {
            let count = match b.count {
                0 => "any".into(),
                count => count.to_string(),
            };
            let access = match b.access {
                Access::ReadWrite => "read-write".into(),
                other => format!("{other:?}").to_lowercase(),
            };
            let content = b.ty.map_or_else(|| image(b), |ty| page.name(ty));
            let [set, binding] = [b.set, b.binding].map(|it| it.to_string());
            let (name, kind, stages) = (b.name.clone(), b.kind.name().into(), stages(&b.stages));
            [set, binding, name, kind, count, access, stages, content]
        });
    }

    fn constants(&mut self) {
        let (head, blocks) = (
            ["OFFSET", "SIZE", "NAME", "STAGES", "TYPE"],
            &self.reflection.push_constants,
        );
        self.section("Push constants", head, blocks, |page, p| {
            let [offset, size] = [p.offset, p.size].map(|it| it.to_string());
            [
                offset,
                size,
                p.name.clone(),
                stages(&p.stages),
                page.name(p.ty),
            ]
        });
        let head = ["ID", "NAME", "TYPE", "DEFAULT"];
        let constants = &self.reflection.spec_constants;
        self.section("Specialization constants", head, constants, |_, c| {
            let (ty, default) = (c.scalar.to_string(), c.default.to_string());
            [c.id.to_string(), c.name.clone(), ty, default]
        });
    }

    fn structs(&mut self) {
        for (index, ty) in self.reflection.types.iter().enumerate() {
            let Shape::Struct { members, .. } = &ty.shape else {
                continue;
            };
            let title = format!("Struct {}, {} bytes", self.name(TypeId(index)), ty.size);
            let head = ["OFFSET", "SIZE", "STRIDE", "NAME", "TYPE"];
            self.section(&title, head, members, |page, m| {
                let ty = &page.reflection[m.ty];
                let stride = match ty.shape {
                    Shape::Array { stride, .. } | Shape::Matrix { stride, .. } => {
                        stride.to_string()
                    }
                    _ => String::new(),
                };
                let [offset, size] = [m.offset, ty.size].map(|it| it.to_string());
                [offset, size, stride, m.name.clone(), page.name(m.ty)]
            });
        }
    }

    fn section<T, const N: usize>(
        &mut self,
        title: &str,
        head: [&str; N],
        items: impl IntoIterator<Item = T>,
        row: impl Fn(&Self, T) -> [String; N],
    ) {
        let mut rows = vec![head.map(String::from)];
        rows.extend(
            items
                .into_iter()
                .map(|it| row(self, it).map(|cell| printable(&cell))),
        );
        let text = &mut self.text;
        if rows.len() == 1 {
            return;
        }
        let widths: [usize; N] = std::array::from_fn(|column| {
            let widths = rows.iter().map(|row| row[column].chars().count());
            widths.max().unwrap_or(0).min(WIDEST_COLUMN)
        });
        let gap = if text.is_empty() { "" } else { "\n" };
        *text += &format!("{gap}{}\n", printable(title));
        for row in &rows {
            let cells = row
                .iter()
                .zip(widths)
                .map(|(cell, width)| format!("  {cell:width$}"));
            *text += cells.collect::<String>().trim_end();
            text.push('\n');
        }
    }
}

/// Names come from the file, and must not drive the terminal.
fn printable(text: &str) -> String {
    let shown = |c: char| {
        if c.is_control() {
            c.escape_default().to_string()
        } else {
            c.into()
        }
    };
    text.chars().map(shown).collect()
}

fn stages(stages: &[Stage]) -> String {
    stages
        .iter()
        .map(|stage| stage.name())
        .collect::<Vec<_>>()
        .join(", ")
}

fn workgroup(entry: &EntryPoint) -> String {
    let ids = entry.workgroup_size_ids.unwrap_or_default();
    let axes = entry
        .workgroup_size
        .into_iter()
        .flatten()
        .zip(ids)
        .map(|(size, id)| match id {
            Some(id) => format!("{size} (id {id})"),
            None => size.to_string(),
        });
    axes.collect::<Vec<_>>().join(" x ")
}

fn image(binding: &Binding) -> String {
    let mut words = Vec::new();
    if let Some(image) = &binding.image {
        words.push(match image.dimension {
            Dimension::D1 => "1d".into(),
            Dimension::D2 => "2d".into(),
            Dimension::D3 => "3d".into(),
            other => format!("{other:?}").to_lowercase(),
        });
        let flags = [
            (image.arrayed, "array"),
            (image.multisampled, "multisampled"),
            (image.depth, "depth"),
        ];
        words.extend(
            flags
                .iter()
                .filter(|flag| flag.0)
                .map(|flag| flag.1.to_owned()),
        );
        words.extend(image.sampled_type.map(|scalar| scalar.to_string()));
        words.extend(image.format.clone());
    }
    if binding.sampling == Some(Sampling::Comparison) {
        words.push("comparison".into());
    }
    words.join(" ")
}

fn type_name(reflection: &Reflection, ty: TypeId, depth: u32) -> String {
    let inner = |ty| match depth {
        0 => "…".into(),
        _ => type_name(reflection, ty, depth - 1),
    };
    match &reflection[ty].shape {
        Shape::Scalar { scalar } => scalar.to_string(),
        Shape::Vector { scalar, components } => format!("vec{components}<{scalar}>"),
        Shape::Matrix {
            scalar,
            columns,
            rows,
            row_major,
            ..
        } => {
            let order = if *row_major { " row-major" } else { "" };
            format!("mat{columns}x{rows}<{scalar}>{order}")
        }
        Shape::Array {
            element,
            length: Some(length),
            ..
        } => format!("array<{}, {length}>", inner(*element)),
        Shape::Array { element, .. } => format!("array<{}>", inner(*element)),
        Shape::Struct { name, .. } if name.is_empty() => format!("#{}", ty.0),
        Shape::Struct { name, .. } | Shape::Opaque { name } => name.clone(),
        Shape::Pointer { pointee } => format!("ptr<{}>", pointee.map(inner).unwrap_or_default()),
    }
}
