//! Works out constant expressions. Unoptimised, Slang and DXC leave most of them to the driver.

use spirv::StorageClass::{Function, Private};
use spirv::{GlslStd450Op as Glsl, Op};

use crate::analysis::GLSL;
use crate::base::Map;
use crate::module::{Id, Module, View};

/// The most numbers in one value.
const MOST_NUMBERS: usize = 1 << 16;
const MOST_LEVELS: usize = 200;

/// A value is the bits of each number in it, in order. Only 32-bit numbers are computed with.
pub(super) struct Folder<'a> {
    module: &'a Module,
    /// The value of each variable that is set once. Any other that is set has `None`.
    stored: Map<Id, Option<Id>>,
    known: Map<Id, Option<Vec<u64>>>,
    depth: usize,
}

impl<'a> Folder<'a> {
    pub fn new(module: &'a Module) -> Self {
        let initialised = module
            .variables()
            .filter_map(|id| Some((id, Some(module.initializer(id)?))));
        let (mut stored, debug_sets) = (Map::from_iter(initialised), module.debug_sets());
        for inst in module.code() {
            match module.view(inst) {
                View::Store { pointer, value } => drop(
                    stored
                        .entry(pointer)
                        .and_modify(|it| *it = None)
                        .or_insert(Some(value)),
                ),
                View::Load { .. } => {}
                _ if module.debug_number(inst, &debug_sets).is_some() => {}
                // Whatever else takes a pointer may write through it.
                _ => {
                    let pointers = module
                        .operands(inst)
                        .filter(|&id| module.def(id).is_variable());
                    stored.extend(pointers.map(|id| (id, None)));
                }
            }
        }
        Self {
            module,
            stored,
            known: Map::new(),
            depth: 0,
        }
    }

    pub fn value(&mut self, id: Id) -> Option<Vec<u64>> {
        if !self.known.contains_key(&id) && self.depth < MOST_LEVELS {
            self.depth += 1;
            let value = self.compute(id);
            self.depth -= 1;
            self.known.insert(id, value);
        }
        self.known.get(&id)?.clone()
    }

    fn compute(&mut self, id: Id) -> Option<Vec<u64>> {
        let (module, ty) = (self.module, self.module.type_of(id));
        let def = module.def(id);
        let [first, second] = module.operands(def).leading();
        match (def.op, module.view(def)) {
            (Op::Constant | Op::ConstantTrue | Op::ConstantFalse, _) => {
                Some(vec![module.constant_bits(id)?])
            }
            (Op::ConstantNull, _) => Some(vec![0; self.count(ty)?]),
            (
                Op::ConstantComposite
                | Op::CompositeConstruct
                | Op::CopyObject
                | Op::CopyLogical
                | Op::Bitcast,
                _,
            ) => {
                let (count, parts) = (
                    self.count(ty)?,
                    module.operands(def).map(|part| self.value(part)),
                );
                Some(parts.collect::<Option<Vec<_>>>()?.concat()).filter(|it| it.len() == count)
            }
            (_, View::Load { pointer }) => match self.stored.get(&pointer) {
                Some(&value)
                    if matches!(module.storage_class(pointer), Some(Private | Function)) =>
                {
                    self.value(value?)
                }
                _ => None,
            },
            (_, View::CompositeExtract { indices }) => {
                let start = self.start_of(module.type_of(first), indices)?;
                Some(
                    self.value(first)?
                        .get(start..start + self.count(ty)?)?
                        .into(),
                )
            }
            (_, View::VectorShuffle { indices }) => {
                let both = [self.value(first)?, self.value(second)?].concat();
                indices
                    .iter()
                    .map(|&at| both.get(at as usize).copied())
                    .collect()
            }
            (
                _,
                View::ExtInst {
                    set,
                    number,
                    operands,
                },
            ) if Some(set) == module.ext_set(GLSL) => {
                extended(Glsl::from_u32(number)?, &self.numbers(operands)?)
            }
            _ if def.op != Op::FunctionCall && self.width(ty) == 32 => {
                arithmetic(def.op, &self.numbers(module.operands(def))?)
            }
            _ => None,
        }
    }

    fn width(&self, ty: Id) -> u32 {
        match self.module.view_of(ty) {
            View::TypeMatrix { column, .. } => self.module.width(column),
            _ => self.module.width(ty),
        }
    }

    fn numbers(&mut self, operands: impl Iterator<Item = Id>) -> Option<Vec<Vec<u32>>> {
        let each = operands.map(|id| {
            let bits = self
                .value(id)
                .filter(|_| self.width(self.module.type_of(id)) == 32)?;
            Some(bits.into_iter().map(|it| it as u32).collect())
        });
        each.collect()
    }

    /// The type of each part of a composite.
    fn parts(&self, ty: Id) -> Option<Vec<Id>> {
        let (part, count) = match self.module.view_of(ty) {
            View::TypeStruct { members } => return Some(members.collect()),
            View::TypeVector {
                component: part,
                count,
            }
            | View::TypeMatrix {
                column: part,
                count,
            } => (part, count as usize),
            View::TypeArray { element, length } => {
                (element, self.module.constant_bits(length?)? as usize)
            }
            _ => return Some(Vec::new()),
        };
        (count <= MOST_NUMBERS).then(|| vec![part; count])
    }

    /// How many numbers a value of `ty` holds.
    fn count(&self, ty: Id) -> Option<usize> {
        let (mut pending, mut count) = (vec![ty], 0);
        while let Some(ty) = pending.pop() {
            let parts = self.parts(ty)?;
            count += usize::from(parts.is_empty());
            pending.extend(parts);
            (count + pending.len() <= MOST_NUMBERS).then_some(())?;
        }
        Some(count)
    }

    /// How many numbers come before the part that `indices` lead to.
    fn start_of(&self, mut ty: Id, indices: &[u32]) -> Option<usize> {
        let mut start = 0;
        for &index in indices {
            let parts = self.parts(ty)?;
            start += parts
                .get(..index as usize)?
                .iter()
                .map(|&it| self.count(it))
                .sum::<Option<usize>>()?;
            ty = *parts.get(index as usize)?;
        }
        Some(start)
    }
}

/// Applies `work` to each component. An operand that is one number serves for all.
fn each(operands: &[Vec<u32>], work: &dyn Fn([u32; 3]) -> Option<u32>) -> Option<Vec<u64>> {
    let count = operands.iter().map(Vec::len).max()?;
    let at = |operand: usize, at: usize| operands.get(operand).map_or(0, |it| it[at % it.len()]);
    (0..count)
        .map(|index| work([0, 1, 2].map(|it| at(it, index))).map(u64::from))
        .collect()
}

fn floats(operands: &[Vec<u32>], work: impl Fn([f32; 3]) -> f32) -> Option<Vec<u64>> {
    each(operands, &|bits| {
        Some(work(bits.map(f32::from_bits)).to_bits())
    })
}

fn dot(a: &[u32], b: &[u32]) -> f32 {
    a.iter()
        .zip(b)
        .map(|(&a, &b)| f32::from_bits(a) * f32::from_bits(b))
        .sum()
}

fn arithmetic(op: Op, operands: &[Vec<u32>]) -> Option<Vec<u64>> {
    let (float, integer) = (
        |work: fn([f32; 3]) -> f32| floats(operands, work),
        |work: fn([u32; 3]) -> Option<u32>| each(operands, &work),
    );
    match op {
        Op::FNegate => float(|[a, ..]| -a),
        Op::FAdd => float(|[a, b, _]| a + b),
        Op::FSub => float(|[a, b, _]| a - b),
        Op::FMul | Op::VectorTimesScalar | Op::MatrixTimesScalar => float(|[a, b, _]| a * b),
        Op::FDiv => float(|[a, b, _]| a / b),
        Op::Dot => Some(vec![
            dot(operands.first()?, operands.get(1)?).to_bits().into(),
        ]),
        Op::ConvertSToF => integer(|[a, ..]| Some((a.cast_signed() as f32).to_bits())),
        Op::ConvertUToF => integer(|[a, ..]| Some((a as f32).to_bits())),
        Op::ConvertFToS => integer(|[a, ..]| Some((f32::from_bits(a) as i32).cast_unsigned())),
        Op::ConvertFToU => integer(|[a, ..]| Some(f32::from_bits(a) as u32)),
        Op::SNegate => integer(|[a, ..]| Some(a.wrapping_neg())),
        Op::Not => integer(|[a, ..]| Some(!a)),
        Op::IAdd => integer(|[a, b, _]| Some(a.wrapping_add(b))),
        Op::ISub => integer(|[a, b, _]| Some(a.wrapping_sub(b))),
        Op::IMul => integer(|[a, b, _]| Some(a.wrapping_mul(b))),
        Op::UDiv => integer(|[a, b, _]| a.checked_div(b)),
        Op::SDiv => integer(|[a, b, _]| {
            Some(
                a.cast_signed()
                    .checked_div(b.cast_signed())?
                    .cast_unsigned(),
            )
        }),
        Op::ShiftLeftLogical => integer(|[a, b, _]| a.checked_shl(b)),
        Op::ShiftRightLogical => integer(|[a, b, _]| a.checked_shr(b)),
        Op::BitwiseAnd => integer(|[a, b, _]| Some(a & b)),
        Op::BitwiseOr => integer(|[a, b, _]| Some(a | b)),
        Op::BitwiseXor => integer(|[a, b, _]| Some(a ^ b)),
        _ => None,
    }
}

fn extended(function: Glsl, operands: &[Vec<u32>]) -> Option<Vec<u64>> {
    let length = operands.first().map(|it| dot(it, it).sqrt())?;
    let unary: fn(f32) -> f32 = match function {
        Glsl::Length => return Some(vec![length.to_bits().into()]),
        Glsl::Normalize => return floats(operands, |[a, ..]| a / length),
        Glsl::Pow => return floats(operands, |[a, b, _]| a.powf(b)),
        Glsl::FMin | Glsl::NMin => return floats(operands, |[a, b, _]| a.min(b)),
        Glsl::FMax | Glsl::NMax => return floats(operands, |[a, b, _]| a.max(b)),
        Glsl::FAbs => f32::abs,
        Glsl::Floor => f32::floor,
        Glsl::Ceil => f32::ceil,
        Glsl::Sqrt => f32::sqrt,
        Glsl::InverseSqrt => |it| it.sqrt().recip(),
        Glsl::Radians => f32::to_radians,
        Glsl::Degrees => f32::to_degrees,
        Glsl::Sin => f32::sin,
        Glsl::Cos => f32::cos,
        Glsl::Tan => f32::tan,
        Glsl::Acos => f32::acos,
        Glsl::Atan => f32::atan,
        Glsl::Exp => f32::exp,
        Glsl::Exp2 => f32::exp2,
        Glsl::Log => f32::ln,
        Glsl::Log2 => f32::log2,
        _ => return None,
    };
    floats(operands, |[a, ..]| unary(a))
}
