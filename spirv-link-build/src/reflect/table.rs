//! A reflection as text for people.

use super::{Access, Binding, Dimension, EntryPoint, Reflection, Sampling, Shape, TypeId};
use crate::base::Stage;

/// How many arrays and pointers around a type are spelled out.
const SHOWN_DEPTH: u32 = 8;
/// A longer cell does not widen its column for the other rows.
const WIDEST_COLUMN: usize = 48;

/// One titled table for each thing that the module has.
pub(crate) fn table(reflection: &Reflection) -> String {
    let name_of = |ty| type_name(reflection, ty, SHOWN_DEPTH);
    let mut text = String::new();

    let entries = reflection.entry_points.iter();
    let rows = entries.map(|e| [e.name.clone(), e.stage.to_string(), workgroup(e)]);
    section(
        &mut text,
        "Entry points",
        ["NAME", "STAGE", "WORKGROUP"],
        rows,
    );

    for entry in &reflection.entry_points {
        let inputs = entry.inputs.iter().map(|variable| ("in", variable));
        let rows = inputs.chain(entry.outputs.iter().map(|variable| ("out", variable)));
        let rows = rows.map(|(way, v)| {
            let location = match v.component {
                0 => v.location.to_string(),
                component => format!("{}.{component}", v.location),
            };
            [way.into(), location, v.name.clone(), name_of(v.ty)]
        });
        let title = format!("Interface of {} ({})", entry.name, entry.stage);
        section(&mut text, &title, ["WAY", "LOCATION", "NAME", "TYPE"], rows);
    }

    let rows = reflection.bindings.iter().map(|b| {
        let count = if b.count == 0 {
            "any".into()
        } else {
            b.count.to_string()
        };
        let access = match b.access {
            Access::Read => "read",
            Access::Write => "write",
            Access::ReadWrite => "read-write",
            Access::None => "none",
        };
        let content = b.ty.map_or_else(|| image(b), name_of);
        let (set, binding) = (b.set.to_string(), b.binding.to_string());
        [
            set,
            binding,
            b.name.clone(),
            b.kind.name().into(),
            count,
            access.into(),
            stages(&b.stages),
            content,
        ]
    });
    let head = [
        "SET", "BINDING", "NAME", "KIND", "COUNT", "ACCESS", "STAGES", "TYPE",
    ];
    section(&mut text, "Bindings", head, rows);

    let rows = (reflection.push_constants.iter()).map(|p| {
        [
            p.offset.to_string(),
            p.size.to_string(),
            p.name.clone(),
            stages(&p.stages),
            name_of(p.ty),
        ]
    });
    section(
        &mut text,
        "Push constants",
        ["OFFSET", "SIZE", "NAME", "STAGES", "TYPE"],
        rows,
    );

    let rows = (reflection.spec_constants.iter()).map(|c| {
        [
            c.id.to_string(),
            c.name.clone(),
            c.scalar.to_string(),
            c.default.to_string(),
        ]
    });
    section(
        &mut text,
        "Specialization constants",
        ["ID", "NAME", "TYPE", "DEFAULT"],
        rows,
    );

    for (index, ty) in reflection.types.iter().enumerate() {
        let Shape::Struct { members, .. } = &ty.shape else {
            continue;
        };
        let rows = members.iter().map(|member| {
            let ty = &reflection[member.ty];
            let stride = match ty.shape {
                Shape::Array { stride, .. } | Shape::Matrix { stride, .. } => stride.to_string(),
                _ => String::new(),
            };
            [
                member.offset.to_string(),
                ty.size.to_string(),
                stride,
                member.name.clone(),
                name_of(member.ty),
            ]
        });
        let title = format!("Struct {}, {} bytes", name_of(TypeId(index)), ty.size);
        section(
            &mut text,
            &title,
            ["OFFSET", "SIZE", "STRIDE", "NAME", "TYPE"],
            rows,
        );
    }

    for (title, symbols) in [
        ("Imports", &reflection.imports),
        ("Exports", &reflection.exports),
    ] {
        let rows = symbols.iter().map(|symbol| [symbol.signature.clone()]);
        section(&mut text, title, ["SIGNATURE"], rows);
    }
    if text.is_empty() {
        text.push_str("The module has no entry points, imports or exports.\n");
    }
    text
}

fn section<const N: usize>(
    text: &mut String,
    title: &str,
    head: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) {
    let rows: Vec<_> = [head.map(String::from)]
        .into_iter()
        .chain(rows.map(|row| row.map(|cell| printable(&cell))))
        .collect();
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
