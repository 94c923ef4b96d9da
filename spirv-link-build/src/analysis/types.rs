//! The types of values, and the parts of types.

use spirv::{Decoration, Op, StorageClass};

use crate::module::{Id, Ids, Inst, Module, View};

impl Module {
    /// Whether any global has the opcode `op`.
    pub(crate) fn declares(&self, op: Op) -> bool {
        self.globals.iter().any(|it| it.op as u32 == op as u32)
    }

    /// The result type of a value, or the return type of a function.
    pub(crate) fn type_of(&self, value: Id) -> Id {
        self.result_type(self.def(value))
    }

    /// The storage class and pointee of a typed pointer type.
    pub(crate) fn pointer(&self, ty: Id) -> Option<(StorageClass, Id)> {
        match self.view_of(ty) {
            View::TypePointer { storage, pointee } => Some((storage?, pointee?)),
            _ => None,
        }
    }

    /// The type of what a variable holds, or of what another pointer points to.
    pub(crate) fn pointee(&self, pointer: Id) -> Id {
        let pointee = match self.view_of(self.type_of(pointer)) {
            View::TypePointer { pointee, .. } => pointee,
            _ => None,
        };
        pointee.unwrap_or(Id::NONE)
    }

    pub(crate) fn without_arrays(&self, mut ty: Id) -> Id {
        while let View::TypeArray { element, .. } = self.view_of(ty) {
            ty = element;
        }
        ty
    }

    pub(crate) fn array_stride(&self, ty: Id) -> Option<u32> {
        self.decoration_value(ty, Decoration::ArrayStride)
    }

    /// The member types of a struct; none for another type.
    pub(crate) fn members(&self, ty: Id) -> Ids<'_> {
        match self.view_of(ty) {
            View::TypeStruct { members } => members,
            _ => self.operands(Inst::NONE),
        }
    }

    /// The type of the member, element, column or component that the value `index` picks.
    pub(crate) fn part(&self, ty: Id, index: Id) -> Option<Id> {
        match self.view_of(ty) {
            View::TypeStruct { mut members } => members.nth(self.constant_bits(index)? as usize),
            View::TypeArray { element, .. } => Some(element),
            View::TypeMatrix { column, .. } => Some(column),
            View::TypeVector { component, .. } => Some(component),
            _ => None,
        }
    }

    /// The scalar type and the number of components of a scalar or vector type.
    pub(crate) fn components(&self, ty: Id) -> (Id, u32) {
        match self.view_of(ty) {
            View::TypeVector { component, count } => (component, count),
            _ => (ty, 1),
        }
    }

    /// In bits, of a number or of the components of a vector; 0 for another type.
    pub(crate) fn width(&self, ty: Id) -> u32 {
        match self.view_of(self.components(ty).0) {
            View::TypeInt { width, .. } | View::TypeFloat { width, .. } => width,
            _ => 0,
        }
    }

    /// Whether an integer or a vector of them is signed; `None` for another type.
    pub(crate) fn is_signed(&self, ty: Id) -> Option<bool> {
        match self.view_of(self.components(ty).0) {
            View::TypeInt { signed, .. } => Some(signed),
            _ => None,
        }
    }

    /// Whether `ty` is an image or a sampler, an array of those, or a pointer to any of these.
    pub(crate) fn is_handle(&self, ty: Id) -> bool {
        let ty = self.pointer(ty).map_or(ty, |(_, pointee)| pointee);
        let op = self.def(self.without_arrays(ty)).op;
        matches!(op, Op::TypeImage | Op::TypeSampler | Op::TypeSampledImage)
    }

    /// The `OpTypeFunction` of a function.
    pub(crate) fn signature(&self, function: Id) -> Id {
        match self.view_of(function) {
            View::Function { signature } => signature,
            _ => Id::NONE,
        }
    }

    pub(crate) fn parameter_types(&self, function: Id) -> Ids<'_> {
        match self.view_of(self.signature(function)) {
            View::TypeFunction { parameters } => parameters,
            _ => self.operands(Inst::NONE),
        }
    }
}
