//! Readable names for ids, chosen as `spirv-dis` chooses them.

use spirv::{BuiltIn, Decoration, Op};

use super::number::Number;
use super::scope::Scope;
use super::words::name_of;
use crate::base::Map;
use crate::module::decode_string;
use crate::module::grammar::{OpInfo, OperandKind};

/// A type's name holds those of its parts, and would double in length with each level of some.
const LONGEST: usize = 1024;

#[derive(Default)]
pub(super) struct FriendlyNames {
    by_id: Map<u32, String>,
    /// Each name in use, with the next suffix to try for it.
    taken: Map<String, u32>,
}

impl FriendlyNames {
    pub fn get(&self, id: u32) -> Option<&str> {
        self.by_id.get(&id).map(String::as_str)
    }

    fn of(&self, id: u32) -> String {
        self.get(id).map_or_else(|| id.to_string(), String::from)
    }

    /// An id keeps the first name that it is given.
    pub fn give(&mut self, id: u32, wanted: &str) {
        if self.by_id.contains_key(&id) {
            return;
        }
        let wanted = if wanted.is_empty() { "_" } else { wanted };
        let bytes = wanted.bytes().take(LONGEST).map(char::from);
        let base = String::from_iter(bytes).replace(|c: char| !c.is_ascii_alphanumeric(), "_");
        let mut name = base.clone();
        while self.taken.contains_key(&name) {
            let suffix = self.taken.entry(base.clone()).or_default();
            name = format!("{base}_{suffix}");
            *suffix += 1;
        }
        self.taken.insert(name.clone(), 0);
        self.by_id.insert(id, name);
    }

    pub fn learn(&mut self, info: &OpInfo, words: &[u32], scope: &Scope) {
        match (info.op, words) {
            (Op::Name, [_, id, name @ ..]) => self.give(*id, &decode_string(name).0),
            (Op::Decorate, &[_, id, kind, builtin]) if kind == Decoration::BuiltIn as u32 => {
                if let Some(name) = builtin_name(builtin) {
                    self.give(id, &name);
                }
            }
            _ => {
                if let Some(&id) = words.get(info.result).filter(|_| info.result != 0) {
                    let name = self.derived(info.op, words, scope);
                    self.give(id, &name.unwrap_or_else(|| id.to_string()));
                }
            }
        }
    }

    fn derived(&self, op: Op, words: &[u32], scope: &Scope) -> Option<String> {
        let class = |word| name_of(OperandKind::StorageClass, word);
        Some(match (op, &words[1..]) {
            (Op::TypeVoid, _) => "void".into(),
            (Op::TypeBool, _) => "bool".into(),
            (Op::TypeInt, &[_, width, signed]) => {
                let root = match width {
                    8 => "char",
                    16 => "short",
                    32 => "int",
                    64 => "long",
                    _ => return Some(format!("{}{width}", if signed == 0 { 'u' } else { 'i' })),
                };
                format!("{}{root}", if signed == 0 { "u" } else { "" })
            }
            (Op::TypeFloat, [_, shape @ ..]) => match shape {
                [16] => "half".into(),
                [32] => "float".into(),
                [64] => "double".into(),
                [16, 0] => "bfloat16".into(),
                [8, 4214] => "fp8e4m3".into(),
                [8, 4215] => "fp8e5m2".into(),
                _ => format!("fp{}", shape.first()?),
            },
            (Op::TypeVector, &[_, part, count]) => format!("v{count}{}", self.of(part)),
            (Op::TypeMatrix, &[_, part, count]) => format!("mat{count}{}", self.of(part)),
            (Op::TypeArray, &[_, part, length]) => {
                format!("_arr_{}_{}", self.of(part), self.of(length))
            }
            (Op::TypeRuntimeArray, &[_, part]) => format!("_runtimearr_{}", self.of(part)),
            (Op::TypePointer, &[_, storage, part]) => {
                format!("_ptr_{}_{}", class(storage)?, self.of(part))
            }
            (Op::TypeUntypedPointerKHR, &[_, storage]) => format!("_ptr_{}", class(storage)?),
            (Op::TypeStruct, &[id, ..]) => format!("_struct_{id}"),
            (Op::ConstantTrue, _) => "true".into(),
            (Op::ConstantFalse, _) => "false".into(),
            (Op::Constant, [ty, _, value @ ..]) => {
                let value = Number::print(*scope.types.get(ty)?, value)?;
                format!("{}_{}", self.of(*ty), value.replace('-', "n"))
            }
            _ => return None,
        })
    }
}

fn builtin_name(word: u32) -> Option<String> {
    let name = format!("{:?}", BuiltIn::from_u32(word)?);
    let glsl = name.replace("Id", "ID").replace("Workgroup", "WorkGroup");
    match word {
        0..=29 | 42 | 43 | 4425 => Some(format!("gl_{glsl}")),
        30..=41 => Some(name),
        4416..=4420 => Some(name + "KHR"),
        _ => None,
    }
}
