//! What the instructions so far say about ids: enough to read later literals and extended opcodes.

use spirv::Op;

use super::number::Number;
use crate::base::Map;
use crate::module::decode_string;
use crate::module::grammar::{ExtSet, OpInfo};

#[derive(Clone, Copy)]
pub(super) struct Import {
    pub set: ExtSet,
    /// Whether Khronos's tools write its instructions by name, and not by number.
    pub is_named: bool,
}

impl Import {
    fn named(name: &str) -> Self {
        // These sets put a version after their names.
        let known = match name.rsplit_once('.') {
            Some(("NonSemantic.Shader.DebugInfo", _)) => Some("NonSemantic.Shader.DebugInfo.100"),
            Some((set @ ("NonSemantic.ClspvReflection" | "NonSemantic.VkspReflection"), _)) => {
                Some(set)
            }
            _ => None,
        };
        let set = ExtSet::named(known.unwrap_or(name));
        Self {
            set,
            is_named: known.is_some() || !set.non_semantic,
        }
    }
}

#[derive(Default)]
pub(super) struct Scope {
    /// Each scalar number type.
    pub types: Map<u32, Number>,
    /// Each value of such a type.
    pub values: Map<u32, Number>,
    pub imports: Map<u32, Import>,
}

impl Scope {
    pub fn learn(&mut self, info: &OpInfo, words: &[u32]) {
        match (info.op, words) {
            (Op::TypeInt, &[_, id, width @ 1..=64, signed]) => {
                self.types.insert(id, Number::integer(width, signed != 0));
            }
            (Op::TypeFloat, [_, id, rest @ ..]) => {
                self.types.extend(Number::float(rest).map(|ty| (*id, ty)))
            }
            (Op::ExtInstImport, [_, id, name @ ..]) => {
                self.imports
                    .insert(*id, Import::named(&decode_string(name).0));
            }
            (_, [_, ty, id, ..]) if info.result == 2 => {
                self.values.extend(self.types.get(ty).map(|&ty| (*id, ty)))
            }
            _ => {}
        }
    }

    /// The type of the literals of an `OpSwitch` or a constant, given its words so far.
    pub fn literal_type(&self, op: Op, words: &[u32]) -> Option<Number> {
        match (op, words) {
            (Op::Switch, [_, selector, ..]) => self.values.get(selector).copied(),
            (_, [_, ty, ..]) => self.types.get(ty).copied(),
            _ => None,
        }
    }
}
