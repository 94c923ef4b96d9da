//! Prints the fixed constants of a family, and the overrides that a pipeline can set.

use super::code::*;
use super::common::{ALLOW, origin};
use crate::base::{Formula, NumberKind};
use crate::emit::model::*;
use crate::reflect::{Constant, Scalar, SpecConstant, module_name};

pub fn overrides(family: &Family, items: &PlainItems, numbers: NumberTypes, code: &mut Code) {
    if items.overrides.is_empty() {
        return;
    }
    overrides_struct(items, numbers, code);
    code.blank_line();
    code.open("impl Overrides");
    values_method(family, &items.overrides, numbers, code);
    entry_point_methods(family, code);
    code.close();
}

/// Spells numbers and their types. Without the crate `half`, a half float is given as its bits.
#[derive(Clone, Copy)]
pub struct NumberTypes {
    pub half: bool,
}

impl NumberTypes {
    pub fn of(file: &ShadersFile) -> Self {
        Self {
            half: file.options.types.half,
        }
    }

    pub fn scalar(self, scalar: Scalar) -> String {
        match scalar {
            Scalar::F16 if self.half => "::half::f16".into(),
            Scalar::F16 => "u16".into(),
            _ => scalar.to_string(),
        }
    }

    pub fn type_of(self, constant: &Constant) -> String {
        let array = |inner, length| format!("[{inner}; {length}]");
        constant
            .lengths
            .iter()
            .rfold(self.scalar(constant.scalar), array)
    }

    /// Spells `bits` as a value of the constant's type.
    pub fn value(self, constant: &Constant, bits: &[u64]) -> String {
        self.nested(constant.scalar, &constant.lengths, bits)
    }

    fn nested(self, scalar: Scalar, lengths: &[u32], bits: &[u64]) -> String {
        let Some((&length, inner)) = lengths.split_first() else {
            return self.number(scalar, bits.first().copied().unwrap_or(0));
        };
        let parts = bits.chunks((bits.len() / length.max(1) as usize).max(1));
        format!(
            "[{}]",
            commas(parts.map(|part| self.nested(scalar, inner, part)))
        )
    }

    fn number(self, scalar: Scalar, bits: u64) -> String {
        let (single, double) = (f32::from_bits(bits as u32), f64::from_bits(bits));
        match scalar {
            Scalar::Bool => (bits != 0).to_string(),
            Scalar::F16 if self.half => format!("::half::f16::from_bits({bits:#x})"),
            Scalar::F16 => format!("{bits:#x}"),
            Scalar::F32 if single.is_finite() => format!("{single:?}"),
            Scalar::F64 if double.is_finite() => format!("{double:?}"),
            Scalar::F32 | Scalar::F64 => format!("{scalar}::from_bits({bits:#x})"),
            _ => scalar.integer(bits).to_string(),
        }
    }
}

/// `common` names the module that [`groups`] prints.
pub fn fixed(
    key: &Key,
    items: &PlainItems,
    common: &Identifier,
    numbers: NumberTypes,
    code: &mut Code,
) {
    if items.constants.is_empty() && items.constant_groups.is_empty() {
        return;
    }
    code.item("The constants of its files.");
    code.open_module("constants");
    if !items.constant_groups.is_empty() {
        let groups = commas(
            items
                .constant_groups
                .iter()
                .map(|it| format!("group{it}::*")),
        );
        code.line(format!("pub use {}{common}::{{{groups}}};", code.root()));
    }
    fixed_constants(key, &items.constants, numbers, code);
    code.close();
}

/// Prints the constants that several outputs have.
pub fn groups(file: &ShadersFile, numbers: NumberTypes, code: &mut Code) {
    if file.constant_groups.is_empty() {
        return;
    }
    code.item("The constants that several outputs have. Each output re-exports its own.");
    code.line(ALLOW);
    code.open_module_as("", &file.constants_module);
    for (index, constants) in file.constant_groups.iter().enumerate() {
        code.open_module(format!("group{index}"));
        fixed_constants(&Key::default(), constants, numbers, code);
        code.close();
    }
    code.close();
}

fn fixed_constants(key: &Key, constants: &[FixedConstant], numbers: NumberTypes, code: &mut Code) {
    for constant in constants {
        let first = constant.first;
        let (ty, value) = (numbers.type_of(first), |bits| numbers.value(first, bits));
        let (name, module) = (quoted(&first.name), quoted(module_name(&first.file)));
        code.item(format!("{name} from {module}."));
        match &constant.varying_bits {
            Some(each) => key.value(code, &constant.name, &ty, each.iter().copied().map(value)),
            None => code.constant(&constant.name, &ty, value(&first.bits)),
        }
    }
}

fn describe(items: &PlainItems, constant: &SpecConstant, numbers: NumberTypes) -> String {
    let ending = match constant.scalar {
        _ if constant.required => ". It has no default, so each pipeline must set it.",
        Scalar::F16 if !numbers.half => ", as the bits of a half float.",
        _ => ".",
    };
    origin(items, &constant.name, &constant.source) + ending
}

pub fn spec_constants(family: &Family, items: &PlainItems, numbers: NumberTypes, code: &mut Code) {
    if items.overrides.is_empty() || family.key.has_axes() {
        return;
    }
    let (output, overrides) = (&family.outputs[0], &items.overrides);
    code.item("The constants that a pipeline can set, with their final ids.");
    code.open_module("spec_constants");
    code.line("use super::super::SpecConstant;");
    for it in overrides {
        let constant = it.uses.first();
        let default = numbers.number(constant.scalar, constant.default_bits);
        let fields = [
            format!("name: {}", literal(&constant.name)),
            format!("id: {}", constant.id),
            format!("key: {}", literal(&output.override_key(constant))),
            format!("default: {default}"),
        ];
        let ty = format!("SpecConstant<{}>", numbers.scalar(constant.scalar));
        code.item(describe(items, constant, numbers));
        code.constant(
            &it.constant,
            &ty,
            format!("SpecConstant {{ {} }}", commas(fields)),
        );
    }
    code.close();
}

fn overrides_struct(items: &PlainItems, numbers: NumberTypes, code: &mut Code) {
    let overrides = &items.overrides;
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
        let (field, ty) = (&it.field, numbers.scalar(constant.scalar));
        code.doc(describe(items, constant, numbers));
        code.line(match it.is_required {
            true => format!("pub {field}: {ty},"),
            false => format!("pub {field}: Option<{ty}>,"),
        });
    }
    code.close();
}

fn spec_value(
    output: &OutputInterface,
    constant: &SpecConstant,
    value: &str,
    numbers: NumberTypes,
) -> String {
    let (id, scalar) = (constant.id, constant.scalar);
    let key = literal(&output.override_key(constant));
    let conversion = match scalar {
        Scalar::F32 => ".to_bits().into()",
        Scalar::F16 if numbers.half => ".to_bits().into()",
        Scalar::F64 => ".to_bits()",
        Scalar::U64 => "",
        _ if scalar.is_signed() => " as u64",
        _ => ".into()",
    };
    let rest = format!("scalar: super::Scalar::{scalar:?}, bits: {value}{conversion}");
    format!("super::SpecValue {{ id: {id}, key: {key}, {rest} }}")
}

fn values_method(family: &Family, overrides: &[Override], numbers: NumberTypes, code: &mut Code) {
    let key = &family.key;
    let elements = overrides.iter().map(|it| {
        let field = format!("self.{}", it.field);
        let each = family.outputs.iter().zip(&it.uses.0);
        let each = each.map(|(output, own)| match own {
            Some(own) if it.is_required => {
                format!("Some({})", spec_value(output, own, &field, numbers))
            }
            Some(own) => format!(
                "{field}.map(|value| {})",
                spec_value(output, own, "value", numbers)
            ),
            None => "None".into(),
        });
        key.select(code, each)
    });
    let body = bracketed("super::set_values(&[", elements, "])");
    code.doc("Those that are set, with one value for each id.");
    let parameters = ["&self", &key.parameter(code)];
    code.function("values", &parameters, "Vec<super::SpecValue>", body);
}

pub fn sizes_entry_points(family: &Family) -> bool {
    (0..family.entries.len()).any(|at| family.outputs.iter().any(|it| size_of(it, at).is_some()))
}

/// Writes a method for each entry point whose workgroup size an override sets.
fn entry_point_methods(family: &Family, code: &mut Code) {
    let key = &family.key;
    for (at, entry) in family.entries.iter().enumerate() {
        let each = family.outputs.iter().map(|it| size_of(it, at));
        let sizes = Vec::from_iter(each);
        if sizes.iter().all(Option::is_none) || has_unknown_size(family, at) {
            continue;
        }
        let sizes = sizes
            .into_iter()
            .map(|it| it.unwrap_or("entry.workgroup_size".into()));
        let (size, values) = (key.select(code, sizes), call("values", &[key.argument()]));
        let path = format!("entry_points::{}", key.value_of(&entry.value));
        code.item(format!(
            "`{path}` with the workgroup size that these values give it."
        ));
        code.line("#[allow(unused_parens)]");
        let sized = format!("super::EntryPoint {{ workgroup_size: {size}, ..entry }}");
        let (path, ty, sized) = match entry.is_optional {
            true => (
                path + "?",
                "Option<super::EntryPoint>",
                format!("Some({sized})"),
            ),
            false => (path, "super::EntryPoint", sized),
        };
        code.function(
            format!("entry_{}", entry.function.word),
            &["&self", &key.parameter(code)],
            ty,
            format!(
                "let (entry, values) = ({path}, self.{values});\n\
                 let value = |id| values.iter().find(|it| it.id == id).map(|it| it.bits as u32);\n\
                 {sized}"
            ),
        );
    }
}

/// Whether overrides give the workgroup size in a way that we cannot repeat in Rust, as through floats.
pub fn has_unknown_size(family: &Family, entry: usize) -> bool {
    family.outputs.iter().any(|output| {
        let mut formulas = output.linked.codegen_info.size_formulas[entry].iter();
        output.reflection.entry_points[entry].workgroup_size_is_computed
            && formulas.all(|it| matches!(it, Formula::Number(_)))
    })
}

/// An expression for the workgroup size of an entry point, unless that size is fixed.
fn size_of(output: &OutputInterface, entry: usize) -> Option<String> {
    let formulas = &output.linked.codegen_info.size_formulas[entry];
    if formulas.iter().any(|it| !matches!(it, Formula::Number(_))) {
        return Some(format!("[{}]", commas(formulas.iter().map(spell))));
    }
    // The SPIR-V has fixed this size, but the WGSL has not.
    let ids = output.reflection.entry_points[entry].workgroup_size_ids?;
    let axes = ids.iter().enumerate().map(|(axis, id)| match id {
        Some(id) => format!("value({id}).unwrap_or(entry.workgroup_size[{axis}])"),
        None => format!("entry.workgroup_size[{axis}]"),
    });
    Some(format!("[{}]", commas(axes)))
}

/// Spells a formula as a `u32`, in which a Boolean is 0 or 1.
fn spell(formula: &Formula) -> String {
    let (operator, kind, operands) = match formula {
        Formula::Number(value) => return format!("{value}_u32"),
        Formula::Constant { id, default, .. } => {
            return format!("value({id}).unwrap_or({})", spell(default));
        }
        Formula::Operation {
            operator,
            kind,
            operands,
        } => (&**operator, *kind, operands),
    };
    let operand = |at: usize| operands.get(at).map_or(String::new(), spell);
    let [a, b] = [0, 1].map(|at| match kind {
        NumberKind::Signed => format!("({} as i32)", operand(at)),
        _ => operand(at),
    });
    match operator {
        "?" => format!(
            "(if {} != 0 {{ {} }} else {{ {} }})",
            operand(0),
            operand(1),
            operand(2)
        ),
        "+" => format!("{a}.wrapping_add({b})"),
        "-" => format!("{a}.wrapping_sub({b})"),
        "*" => format!("{a}.wrapping_mul({b})"),
        "/" => format!("({a}.checked_div({b}).unwrap_or(0) as u32)"),
        "%" => format!("({a}.checked_rem({b}).unwrap_or(0) as u32)"),
        "<<" => format!("{a}.wrapping_shl({b})"),
        ">>" => format!("({a}.wrapping_shr({}) as u32)", operand(1)),
        "min" | "max" => format!("({a}.{operator}({b}) as u32)"),
        "~" => format!("(!{a})"),
        "!" => format!("({a} ^ 1)"),
        _ => format!("(({a} {operator} {b}) as u32)"),
    }
}
