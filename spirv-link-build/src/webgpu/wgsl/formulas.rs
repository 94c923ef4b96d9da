//! Spells a size that depends on overrides as WGSL.

use crate::base::NumberKind::{self, Boolean, Signed, Unsigned};
use crate::base::{Formula, Map};

/// Spells `formula` as a value of `kind`. `names` has the name of each override, by its id.
pub(super) fn spell(formula: &Formula, kind: NumberKind, names: &Map<u32, String>) -> String {
    let (text, own) = match formula {
        Formula::Number(value) => {
            return match kind {
                Unsigned => format!("{value}u"),
                Signed => format!("i32({})", value.cast_signed()),
                Boolean => (*value != 0).to_string(),
            };
        }
        // In WGSL an override follows its default by itself.
        Formula::Constant { id, kind, .. } => (names.get(id).cloned().unwrap_or_default(), *kind),
        Formula::Operation {
            operator,
            kind,
            operands,
        } => operation(operator, *kind, operands, names),
    };
    match kind {
        _ if kind == own => text,
        Unsigned => format!("u32({text})"),
        Signed => format!("i32({text})"),
        Boolean => format!("bool({text})"),
    }
}

fn operation(
    operator: &str,
    kind: NumberKind,
    operands: &[Formula],
    names: &Map<u32, String>,
) -> (String, NumberKind) {
    let operand = |at: usize, kind| {
        operands
            .get(at)
            .map_or(String::new(), |it| spell(it, kind, names))
    };
    let (first, second) = (
        operand(0, if operator == "?" { Boolean } else { kind }),
        |kind| operand(1, kind),
    );
    match operator {
        "?" => (
            format!("select({}, {}, {first})", operand(2, kind), second(kind)),
            kind,
        ),
        "min" | "max" => (format!("{operator}({first}, {})", second(kind)), kind),
        "~" | "!" => (format!("({operator}{first})"), kind),
        "<<" | ">>" => (format!("({first} {operator} {})", second(Unsigned)), kind),
        "==" | "!=" | "<" | "<=" | ">" | ">=" => {
            (format!("({first} {operator} {})", second(kind)), Boolean)
        }
        _ => (format!("({first} {operator} {})", second(kind)), kind),
    }
}
