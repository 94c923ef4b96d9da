//! Specialization constants, with their defaults.

use spirv::Decoration;

use super::model::{SpecConstant, SpecValue};
use super::type_list::scalar_of;
use super::types::Scalar;
use crate::analysis::Defaults;
use crate::base::{BindPoint, Set, Sort};
use crate::module::{Id, Module};

pub(super) fn spec_constants(module: &Module, defaults: &Defaults) -> Vec<SpecConstant> {
    let leaves = module.globals.iter().filter(|it| it.is_specializable());
    let mut ids = Vec::from_iter(leaves.map(|it| it.id));
    ids.order();
    let mut constants = Vec::from_iter(
        ids.iter()
            .filter_map(|&id| spec_constant(module, defaults, id)),
    );
    constants.order_by_key(|constant| constant.id);
    // glslang can declare the size of a workgroup twice, and an override that follows another has a
    // second constant that tells whether it is set.
    let mut seen = Set::new();
    constants.retain(|it| seen.insert((it.id, it.name.clone(), it.source.clone())));
    constants
}

fn spec_constant(module: &Module, defaults: &Defaults, constant: Id) -> Option<SpecConstant> {
    let id = module.decoration_value(constant, Decoration::SpecId)?;
    let scalar = scalar_of(module, module.type_of(constant))?;
    let (bits, signed) = (defaults.bits(constant)?, defaults.signed(constant)?);
    let float = |value: f64| match value.is_finite() {
        true => SpecValue::Float(value),
        false => SpecValue::NotFinite(value.to_string()),
    };
    let moved = module.declared.moves.get(&constant);
    Some(SpecConstant {
        name: module
            .name(constant)
            .map_or_else(|| format!("id{id}"), Into::into),
        id,
        declared: match moved.map(|moved| moved.declared) {
            Some(BindPoint::Constant(declared)) => declared,
            _ => id,
        },
        scalar,
        default: match scalar {
            Scalar::Bool => SpecValue::Bool(bits != 0),
            Scalar::F16 => float(half_to_f64(bits)),
            // It goes through its shortest text, so that 0.1 is not shown as 0.10000000149.
            Scalar::F32 => float(f32::from_bits(bits as u32).to_string().parse().ok()?),
            Scalar::F64 => float(f64::from_bits(bits)),
            _ if scalar.is_signed() && signed < 0 => SpecValue::Negative(signed),
            _ => SpecValue::Unsigned(bits),
        },
        default_bits: bits,
        required: module.declared.open.required.contains(&id),
        wgsl_name: None,
        source: module.location(constant).file,
        moved_because: moved.map(|moved| moved.reason.clone()),
    })
}

pub(crate) fn half_to_f64(bits: u64) -> f64 {
    let (exponent, fraction) = ((bits >> 10 & 0x1F) as i32, (bits & 0x3FF) as f64 / 1024.0);
    let magnitude = match exponent {
        0 => fraction * 2f64.powi(-14),
        0x1F if fraction == 0.0 => f64::INFINITY,
        0x1F => f64::NAN,
        _ => (1.0 + fraction) * 2f64.powi(exponent - 15),
    };
    if bits >> 15 == 0 {
        magnitude
    } else {
        -magnitude
    }
}
