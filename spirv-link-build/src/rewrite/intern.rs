//! Finds a type or a constant, or adds it.

use spirv::{Decoration, Op, StorageClass};

use super::{Editor, IdSet, mix};
use crate::module::{Id, Inst, Module, View};

/// An index of the globals that have no decoration but a stride. It keeps the first of equals.
#[derive(Default)]
pub(super) struct Interner {
    /// For each opcode that was asked for: its globals, and how many globals have been scanned.
    by_opcode: Vec<(Op, IdSet, usize)>,
}

#[derive(PartialEq)]
struct Key<'a> {
    ty: Id,
    operands: &'a [u32],
    stride: Option<u32>,
}

impl<'a> Key<'a> {
    fn of(module: &'a Module, inst: Inst) -> Option<Self> {
        let is_plain = |it: Inst| it.op == Op::Name || module.applies(it, Decoration::ArrayStride);
        module.attached(inst.id).all(is_plain).then(|| Self {
            ty: module.result_type(inst),
            operands: module.operand_words(inst),
            stride: module.array_stride(inst.id),
        })
    }

    fn hash(&self) -> u64 {
        let start = mix(self.ty.0.into(), self.stride.unwrap_or(0));
        self.operands.iter().copied().fold(start, mix)
    }

    /// Recomputes the key of `id`, since a global can be decorated after it was indexed.
    fn describes(&self, module: &Module, id: Id) -> bool {
        Key::of(module, module.def(id)).is_some_and(|key| key == *self)
    }
}

impl Interner {
    fn find(&mut self, module: &Module, op: Op, key: &Key) -> Option<Id> {
        let at = self
            .by_opcode
            .iter()
            .position(|row| row.0 == op)
            .unwrap_or_else(|| {
                self.by_opcode.push((op, IdSet::new(), 0));
                self.by_opcode.len() - 1
            });
        let (_, known, seen) = &mut self.by_opcode[at];
        for &inst in &module.globals[std::mem::replace(seen, module.globals.len())..] {
            if inst.op == op
                && let Some(own) = Key::of(module, inst)
            {
                known.intern(own.hash(), inst.id, |id| own.describes(module, id));
            }
        }
        known.find(key.hash(), |id| key.describes(module, id))
    }
}

impl Editor<'_> {
    /// `ty` is the type of a constant, and `stride` the `ArrayStride` of an array or a pointer.
    pub fn intern(&mut self, op: Op, ty: Option<Id>, operands: &[u32], stride: Option<u32>) -> Id {
        let key = Key {
            ty: ty.unwrap_or(Id::NONE),
            operands,
            stride,
        };
        self.interner
            .find(self.module, op, &key)
            .unwrap_or_else(|| {
                let id = self.add_global(op, ty, operands);
                if let Some(stride) = stride {
                    self.module
                        .set_decoration(id, Decoration::ArrayStride, &[stride]);
                }
                id
            })
    }

    pub fn ty(&mut self, op: Op, operands: &[u32]) -> Id {
        self.intern(op, None, operands, None)
    }

    pub fn constant(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        self.intern(op, Some(ty), operands, None)
    }

    pub fn uint(&mut self) -> Id {
        self.ty(Op::TypeInt, &[32, 0])
    }

    pub fn pointer_to(&mut self, class: StorageClass, ty: Id) -> Id {
        self.ty(Op::TypePointer, &[class as u32, ty.0])
    }

    /// Returns `scalar` itself if there is one component.
    pub fn vector_of(&mut self, scalar: Id, components: u32) -> Id {
        match components {
            1 => scalar,
            _ => self.ty(Op::TypeVector, &[scalar.0, components]),
        }
    }

    /// Wraps `element` in the same arrays as `ty` has, if any.
    pub fn with_element(&mut self, ty: Id, element: Id) -> Id {
        let View::TypeArray {
            element: inner,
            length,
        } = self.view_of(ty)
        else {
            return element;
        };
        let operands = [self.with_element(inner, element)]
            .into_iter()
            .chain(length);
        self.ty(self.def(ty).op, &Vec::from_iter(operands.map(|id| id.0)))
    }

    /// `ty` with that signedness; itself if it holds no integers.
    pub fn with_sign(&mut self, ty: Id, signed: bool) -> Id {
        if self.is_signed(ty) != Some(!signed) {
            return ty;
        }
        let scalar = self.ty(Op::TypeInt, &[self.width(ty), signed.into()]);
        self.vector_of(scalar, self.components(ty).1)
    }

    /// The Boolean type with as many components as `ty`.
    pub fn booleans_like(&mut self, ty: Id) -> Id {
        let boolean = self.ty(Op::TypeBool, &[]);
        self.vector_of(boolean, self.components(ty).1)
    }

    pub fn index(&mut self, value: u32) -> Id {
        let uint = self.uint();
        self.constant(Op::Constant, uint, &[value])
    }

    pub fn null(&mut self, ty: Id) -> Id {
        self.constant(Op::ConstantNull, ty, &[])
    }

    /// The opcode and literal of a scalar constant. `ops` are those for false, true and a number.
    pub fn literal(&self, ops: [Op; 3], ty: Id, bits: u64) -> (Op, Vec<u32>) {
        let words = [bits as u32, (bits >> 32) as u32].into_iter();
        match self.width(ty) {
            0 => (ops[usize::from(bits != 0)], Vec::new()),
            width => (ops[2], words.take(width.div_ceil(32) as usize).collect()),
        }
    }

    pub fn scalar(&mut self, ty: Id, bits: u64) -> Id {
        let (op, literal) = self.literal(Self::FIXED, ty, bits);
        self.constant(op, ty, &literal)
    }

    pub fn add_specializable(&mut self, ty: Id, bits: u64) -> Id {
        use Op::{SpecConstant, SpecConstantFalse, SpecConstantTrue};
        let (op, literal) = self.literal(
            [SpecConstantFalse, SpecConstantTrue, SpecConstant],
            ty,
            bits,
        );
        self.add_global(op, Some(ty), &literal)
    }

    pub const FIXED: [Op; 3] = [Op::ConstantFalse, Op::ConstantTrue, Op::Constant];
}
