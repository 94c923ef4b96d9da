//! Prints the fixed constants of a family, and the overrides that a pipeline can set.

use super::code::*;
use crate::emit::model::*;
use crate::reflect::{Scalar, SpecConstant};

const ALLOW: &str = "#[allow(clippy::approx_constant, clippy::excessive_precision)]";

pub fn print(family: &Family, items: &PlainItems, code: &mut Code) {
    if !items.constants.is_empty() {
        fixed_constants(&family.key, &items.constants, code);
    }
    if items.overrides.is_empty() {
        return;
    }
    if !family.key.has_axes() {
        spec_constants(&family.outputs[0], &items.overrides, code);
    }
    overrides_struct(&items.overrides, code);
    code.blank_line();
    code.open("impl Overrides");
    values_method(family, &items.overrides, code);
    entry_point_methods(family, code);
    code.close();
}

/// A half float is given as its bits.
fn rust_type(scalar: Scalar) -> String {
    match scalar {
        Scalar::F16 => "u16".into(),
        _ => scalar.to_string(),
    }
}

fn number(scalar: Scalar, bits: u64) -> String {
    let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
    match scalar {
        Scalar::Bool => (bits != 0).to_string(),
        Scalar::F16 => format!("{bits:#x}"),
        Scalar::F32 if single.is_finite() => format!("{single:?}"),
        Scalar::F64 if double.is_finite() => format!("{double:?}"),
        Scalar::F32 | Scalar::F64 => format!("{scalar}::from_bits({bits:#x})"),
        _ => scalar.integer(bits).to_string(),
    }
}

fn value(scalar: Scalar, lengths: &[u32], bits: &[u64]) -> String {
    let Some((&length, inner)) = lengths.split_first() else {
        return number(scalar, bits.first().copied().unwrap_or(0));
    };
    let parts = bits.chunks((bits.len() / length.max(1) as usize).max(1));
    format!("[{}]", commas(parts.map(|part| value(scalar, inner, part))))
}

fn fixed_constants(key: &Key, constants: &[FixedConstant], code: &mut Code) {
    code.item("The constants of its files.");
    code.line(ALLOW);
    code.open_module("constants");
    for constant in constants {
        let first = constant.first;
        let array = |inner, length| format!("[{inner}; {length}]");
        let ty = first.lengths.iter().rfold(rust_type(first.scalar), array);
        let value = |bits| value(first.scalar, &first.lengths, bits);
        let (name, module) = (quoted(&first.name), quoted(&first.module));
        code.item(format!("{name} from {module}."));
        match &constant.varying_bits {
            Some(each) => key.value(code, &constant.name, &ty, each.iter().copied().map(value)),
            None => code.constant(&constant.name, &ty, value(&first.bits)),
        }
    }
    code.close();
}

fn describe(constant: &SpecConstant) -> String {
    let ending = match constant.scalar {
        _ if constant.required => ". It has no default, so each pipeline must set it.",
        Scalar::F16 => ", as the bits of a half float.",
        _ => ".",
    };
    let (name, source) = (quoted(&constant.name), quoted(&constant.source));
    format!("{name} from {source}{ending}")
}

fn spec_constants(output: &OutputInterface, overrides: &[Override], code: &mut Code) {
    code.item("The constants that a pipeline can set, with their final ids.");
    code.line(ALLOW);
    code.open_module("spec_constants");
    code.line("use super::super::SpecConstant;");
    for it in overrides {
        let constant = it.uses.first();
        let default = number(constant.scalar, constant.default_bits);
        let fields = [
            format!("name: {}", literal(&constant.name)),
            format!("id: {}", constant.id),
            format!("key: {}", literal(&output.override_key(constant))),
            format!("default: {default}"),
        ];
        let ty = format!("SpecConstant<{}>", rust_type(constant.scalar));
        code.item(describe(constant));
        code.constant(&it.constant, &ty, struct_literal("SpecConstant", fields));
    }
    code.close();
}

fn overrides_struct(overrides: &[Override], code: &mut Code) {
    code.item(
        "Values for its overrides and specialization constants. `None` leaves the shader's own.",
    );
    code.line(match overrides.iter().any(|it| it.is_required) {
        true => "#[derive(Clone, Copy, Debug, PartialEq)]",
        false => "#[derive(Clone, Copy, Debug, PartialEq, Default)]",
    });
    code.open("pub struct Overrides");
    for it in overrides {
        let constant = it.uses.first();
        let (field, ty) = (&it.field, rust_type(constant.scalar));
        code.doc(describe(constant));
        code.line(match it.is_required {
            true => format!("pub {field}: {ty},"),
            false => format!("pub {field}: Option<{ty}>,"),
        });
    }
    code.close();
}

fn spec_value(output: &OutputInterface, constant: &SpecConstant, value: &str) -> String {
    let (id, scalar) = (constant.id, constant.scalar);
    let key = literal(&output.override_key(constant));
    let conversion = match scalar {
        Scalar::F32 => ".to_bits().into()",
        Scalar::F64 => ".to_bits()",
        Scalar::U64 => "",
        _ if scalar.is_signed() => " as u64",
        _ => ".into()",
    };
    let rest = format!("scalar: super::Scalar::{scalar:?}, bits: {value}{conversion}");
    format!("super::SpecValue {{ id: {id}, key: {key}, {rest} }}")
}

fn values_method(family: &Family, overrides: &[Override], code: &mut Code) {
    let key = &family.key;
    let elements = overrides.iter().map(|it| {
        let field = format!("self.{}", it.field);
        let each = family.outputs.iter().zip(&it.uses.0);
        let each = each.map(|(output, own)| match own {
            Some(own) if it.is_required => format!("Some({})", spec_value(output, own, &field)),
            Some(own) => format!("{field}.map(|value| {})", spec_value(output, own, "value")),
            None => "None".into(),
        });
        key.select(code, each)
    });
    let values = bracketed("let values = vec![", elements, "];");
    let body = format!("{values}\nvalues.into_iter().flatten().collect()");
    code.doc("Those that are set.");
    let parameters = ["&self", &key.parameter(code)];
    code.function("values", &parameters, "Vec<super::SpecValue>", body);
}

/// Writes a method for each entry point whose workgroup size an override sets.
fn entry_point_methods(family: &Family, code: &mut Code) {
    let key = &family.key;
    for (at, entry) in family.entries.iter().enumerate() {
        let ids = || (family.reflections()).map(|it| it.entry_points[at].workgroup_size_ids);
        if ids().all(|it| it.is_none()) {
            continue;
        }
        let ids = ids().map(|it| format!("{:?}", it.unwrap_or_default()));
        let (ids, values) = (key.select(code, ids), call("values", &[key.argument()]));
        let path = format!("entry_points::{}", key.value_of(&entry.value));
        code.item(format!(
            "`{path}` with the workgroup size that these values give it."
        ));
        code.function(
            format!("entry_{}", entry.function.word),
            &["&self", &key.parameter(code)],
            "super::EntryPoint",
            format!("{path}.with_size({ids}, &self.{values})"),
        );
    }
}
