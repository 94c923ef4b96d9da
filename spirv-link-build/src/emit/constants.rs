//! A shader's constants: those that are fixed, and those that a pipeline sets.

use super::code::{Code, bracketed, commas, literal, quoted};
use super::family::Family;
use super::interface::OutputInterface;
use super::names::{Case, Namer};
use crate::base::Map;
use crate::reflect::{Scalar, SpecConstant};

const ALLOW: &str = "#[allow(clippy::approx_constant, clippy::excessive_precision)]";

/// A specialization constant, with what it is in each permutation.
type Override<'a> = (&'a SpecConstant, Vec<Option<&'a SpecConstant>>);

pub(super) fn write(family: &Family, code: &mut Code) {
    fixed(family, code);
    let overrides = family.union(
        |it| &it.reflection.spec_constants,
        |it| (&it.name, it.scalar),
    );
    if overrides.is_empty() {
        return;
    }
    if !family.key.has_axes() {
        spec_constants(family.first(), code);
    }
    let fields =
        Namer::new(Case::Snake).all(&Vec::from_iter(overrides.iter().map(|it| &it.0.name)));
    overrides_struct(&overrides, &fields, code);
    code.item("");
    code.open("impl Overrides {");
    values(family, &overrides, &fields, code);
    sized_entry_points(family, code);
    code.close("}");
}

/// A half float is its bits.
fn rust_type(scalar: Scalar) -> Scalar {
    if scalar == Scalar::F16 {
        Scalar::U16
    } else {
        scalar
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

/// One that differs between permutations is a function of the key, unless its type differs too.
fn fixed(family: &Family, code: &mut Code) {
    let mut constants = family.union(
        |it| &it.linked.codegen_info.constants,
        |it| (&it.name, &it.module),
    );
    constants.retain(|(first, each)| {
        each.iter()
            .flatten()
            .all(|it| (it.scalar, &it.lengths) == (first.scalar, &first.lengths))
    });
    if constants.is_empty() {
        return;
    }
    let mut uses = Map::<_, u32>::new();
    constants
        .iter()
        .for_each(|it| *uses.entry(&it.0.name).or_default() += 1);
    let names = constants.iter().map(|(it, _)| {
        if uses[&it.name] > 1 {
            format!("{} {}", it.module, it.name)
        } else {
            it.name.clone()
        }
    });
    code.item("The constants of its files.");
    code.line(ALLOW);
    code.module("constants");
    for ((first, each), name) in constants
        .iter()
        .zip(Namer::new(Case::Upper).all(&Vec::from_iter(names)))
    {
        let ty = first
            .lengths
            .iter()
            .rfold(rust_type(first.scalar).to_string(), |inner, length| {
                format!("[{inner}; {length}]")
            });
        let values = Vec::from_iter(
            each.iter()
                .map(|it| value(first.scalar, &first.lengths, &it.unwrap_or(first).bits)),
        );
        code.item(format!(
            "{} from {}.",
            quoted(&first.name),
            quoted(&first.module)
        ));
        match values.iter().all(|it| *it == values[0]) {
            true => code.line(format!("pub const {name}: {ty} = {};", values[0])),
            false => family.key.value(code, &name, &ty, values),
        }
    }
    code.close("}");
}

/// Its key in wgpu's `constants`, as a literal.
fn key_of(output: &OutputInterface, constant: &SpecConstant) -> String {
    let name = constant
        .wgsl_name
        .clone()
        .filter(|_| output.names_follow_wgsl);
    literal(&name.unwrap_or(constant.id.to_string()))
}

fn describe(constant: &SpecConstant) -> String {
    let origin = format!(
        "{} from {}",
        quoted(&constant.name),
        quoted(&constant.source)
    );
    match constant.scalar {
        _ if constant.required => {
            format!("{origin}. It has no default, so each pipeline must set it.")
        }
        Scalar::F16 => format!("{origin}, as the bits of a half float."),
        _ => format!("{origin}."),
    }
}

fn spec_constants(output: &OutputInterface, code: &mut Code) {
    let constants = &output.reflection.spec_constants;
    let names = Vec::from_iter(constants.iter().map(|constant| &constant.name));
    code.item("The constants that a pipeline can set, with their final ids.");
    code.line(ALLOW);
    code.module("spec_constants");
    code.line("use super::super::SpecConstant;");
    for (constant, identifier) in constants.iter().zip(Namer::new(Case::Upper).all(&names)) {
        code.item(describe(constant));
        let fields = [
            format!("name: {}", literal(&constant.name)),
            format!("id: {}", constant.id),
            format!("key: {}", key_of(output, constant)),
            format!(
                "default: {}",
                number(constant.scalar, constant.default_bits)
            ),
        ];
        let ty = rust_type(constant.scalar);
        code.list(
            format!("pub const {identifier}: SpecConstant<{ty}> = SpecConstant {{"),
            fields,
            "};",
        );
    }
    code.close("}");
}

fn is_required((_, each): &Override) -> bool {
    each.iter().flatten().any(|it| it.required)
}

fn overrides_struct(overrides: &[Override], fields: &[String], code: &mut Code) {
    let default = if overrides.iter().any(is_required) {
        ""
    } else {
        ", Default"
    };
    code.item(
        "Values for its overrides and specialization constants. `None` leaves the shader's own.",
    );
    code.line(format!("#[derive(Clone, Copy, Debug, PartialEq{default})]"));
    code.open("pub struct Overrides {");
    for (it, field) in overrides.iter().zip(fields) {
        let ty = rust_type(it.0.scalar);
        code.doc(describe(it.0));
        code.line(if is_required(it) {
            format!("pub {field}: {ty},")
        } else {
            format!("pub {field}: Option<{ty}>,")
        });
    }
    code.close("}");
}

fn values(family: &Family, overrides: &[Override], fields: &[String], code: &mut Code) {
    let elements = overrides.iter().zip(fields).map(|(it, field)| {
        let scalar = it.0.scalar;
        let bits = |value: &str| match scalar {
            Scalar::F32 => format!("{value}.to_bits().into()"),
            Scalar::F64 => format!("{value}.to_bits()"),
            Scalar::U64 => value.into(),
            _ if scalar.is_signed() => format!("{value} as u64"),
            _ => format!("{value}.into()"),
        };
        let each = family.members.iter().zip(&it.1).map(|(output, own)| {
            let Some(own) = own else { return "None".into() };
            let start = format!(
                "super::SpecValue {{ id: {}, key: {}, scalar: super::Scalar::{scalar:?}",
                own.id,
                key_of(output, own)
            );
            match is_required(it) {
                true => format!("Some({start}, bits: {} }})", bits(&format!("self.{field}"))),
                false => format!(
                    "self.{field}.map(|value| {start}, bits: {} }})",
                    bits("value")
                ),
            }
        });
        family.key.select(code, each)
    });
    let body = bracketed("let values = vec![", Vec::from_iter(elements), "];");
    code.doc("Those that are set.");
    code.function(
        format!(
            "values({}) -> Vec<super::SpecValue>",
            commas(["&self", &family.key.parameter(code)])
        ),
        format!("{body}\nvalues.into_iter().flatten().collect()"),
    );
}

/// For each entry point whose workgroup size an override sets.
fn sized_entry_points(family: &Family, code: &mut Code) {
    let (key, functions) = (&family.key, family.entry_functions());
    for (at, constant) in family.first().entry_constants.iter().enumerate() {
        let ids = |output: &OutputInterface| output.reflection.entry_points[at].workgroup_size_ids;
        if family.members.iter().all(|it| ids(it).is_none()) {
            continue;
        }
        let ids = family.select(code, |it| format!("{:?}", ids(it).unwrap_or_default()));
        let (entry, function) = (
            key.value_of(constant),
            functions[at].trim_start_matches("r#"),
        );
        code.item(format!(
            "`entry_points::{entry}` with the workgroup size that these values give it."
        ));
        code.function(
            format!(
                "entry_{function}({}) -> super::EntryPoint",
                commas(["&self", &key.parameter(code)])
            ),
            format!(
                "entry_points::{entry}.with_size({ids}, &self.values({}))",
                key.argument()
            ),
        );
    }
}
