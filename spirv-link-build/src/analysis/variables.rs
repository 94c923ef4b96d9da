//! What variables hold, and how the application reaches them.

use spirv::{BuiltIn, Decoration, Op, StorageClass};

use super::members_of;
use crate::base::{BindPoint, Slot};
use crate::module::{Id, ImageUse, Inst, Module, View};

impl Module {
    /// The global variables.
    pub(crate) fn variables(&self) -> impl Iterator<Item = Id> {
        let mut rest = self.globals.as_slice();
        std::iter::from_fn(move || {
            while let [inst, more @ ..] = rest {
                rest = more;
                if inst.is_variable() {
                    return Some(inst.id);
                }
            }
            None
        })
    }

    pub(crate) fn variables_in(&self, class: StorageClass) -> Vec<Id> {
        Vec::from_iter(self.variables().filter(|&id| self.is_in(id, class)))
    }

    /// Those of `ids` that are variables of `class`.
    pub(crate) fn of_class(&self, ids: &[Id], class: StorageClass) -> Vec<Id> {
        Vec::from_iter(ids.iter().copied().filter(|&id| self.is_in(id, class)))
    }

    pub(crate) fn is_in(&self, variable: Id, class: StorageClass) -> bool {
        self.storage_class(variable) == Some(class)
    }

    pub(crate) fn is_stage_io(&self, variable: Id) -> bool {
        use StorageClass::{Input, Output};
        matches!(self.storage_class(variable), Some(Input | Output))
    }

    /// The type of what a variable holds.
    pub(crate) fn content_type(&self, variable: Id) -> Id {
        match self.view_of(variable) {
            View::Variable { .. } => self.pointee(variable),
            View::UntypedVariableKHR { content, .. } => content.unwrap_or(Id::NONE),
            _ => Id::NONE,
        }
    }

    /// The content type without any arrays around it: the block or the image of a resource.
    pub(crate) fn element_type(&self, variable: Id) -> Id {
        self.without_arrays(self.content_type(variable))
    }

    pub(crate) fn initializer(&self, variable: Id) -> Option<Id> {
        match self.view_of(variable) {
            View::Variable { initializer, .. } => initializer,
            _ => None,
        }
    }

    pub(crate) fn builtin_of(&self, id: Id) -> Option<BuiltIn> {
        BuiltIn::from_u32(self.decoration_value(id, Decoration::BuiltIn)?)
    }

    /// The built-in that a variable is, or those that the members of its block are.
    pub(crate) fn builtins_of(&self, variable: Id) -> Vec<u32> {
        let of_members = self.decorations(self.element_type(variable));
        let all = self.decorations(variable).chain(of_members);
        let builtins = all.filter(|it| it.is(Decoration::BuiltIn));
        builtins.filter_map(|it| it.value()).collect()
    }

    /// Whether a decoration is on the variable, or on every member of its block, as GLSL puts it.
    pub(crate) fn is_wholly(&self, variable: Id, kind: Decoration) -> bool {
        self.is_decorated(variable, kind) || {
            let ty = self.element_type(variable);
            // Checking the first member rules out most blocks quickly.
            self.member_decoration(ty, 0, kind).is_some() && {
                let members = members_of(self, ty);
                !members.is_empty() && members.iter().all(|it| it.decorations.contains(&kind))
            }
        }
    }

    /// Whether a type is a `Block` or a `BufferBlock`.
    pub(crate) fn is_block(&self, ty: Id) -> bool {
        self.is_decorated(ty, Decoration::Block) || self.is_decorated(ty, Decoration::BufferBlock)
    }

    /// Whether a variable is a storage buffer in the form that SPIR-V 1.4 removed.
    pub(crate) fn is_buffer_block(&self, variable: Id) -> bool {
        self.is_decorated(self.element_type(variable), Decoration::BufferBlock)
    }

    /// Whether a variable is a resource or a push constant that no shader can change.
    pub(crate) fn is_read_only(&self, variable: Id) -> bool {
        let is_writable = match (
            self.storage_class(variable),
            self.view_of(self.element_type(variable)),
        ) {
            (Some(StorageClass::Uniform), _) => self.is_buffer_block(variable),
            (Some(StorageClass::UniformConstant), View::TypeImage { usage, .. }) => {
                usage == ImageUse::Storage
            }
            (Some(StorageClass::UniformConstant | StorageClass::PushConstant), _) => false,
            _ => true,
        };
        !is_writable || self.is_wholly(variable, Decoration::NonWritable)
    }

    /// Whether a variable holds what the shader itself computes, and so has no slot or location
    /// by which two files could mean the same one.
    pub(crate) fn is_state(&self, variable: Id) -> bool {
        use StorageClass::*;
        matches!(
            self.storage_class(variable),
            Some(
                Private
                    | Workgroup
                    | RayPayloadKHR
                    | CallableDataKHR
                    | HitObjectAttributeNV
                    | HitObjectAttributeEXT
            )
        )
    }

    /// The slot of a resource or the id of a specialization constant, or `None` for other globals.
    #[inline(always)]
    pub(crate) fn bind_point(&self, global: Inst) -> Option<BindPoint> {
        match global.op {
            Op::Variable | Op::UntypedVariableKHR => {
                let binding = self.decoration_value(global.id, Decoration::Binding)?;
                let set = self.decoration_value(global.id, Decoration::DescriptorSet);
                let set = set.unwrap_or(0);
                (!self.is_stage_io(global.id)).then_some(BindPoint::Resource(Slot { set, binding }))
            }
            Op::SpecConstant | Op::SpecConstantTrue | Op::SpecConstantFalse => {
                let id = self.decoration_value(global.id, Decoration::SpecId)?;
                Some(BindPoint::Constant(id))
            }
            _ => None,
        }
    }
}

/// Whether an entry point can use only one variable of this class.
pub(crate) fn is_singleton(class: StorageClass) -> bool {
    use StorageClass::*;
    matches!(
        class,
        PushConstant
            | IncomingRayPayloadKHR
            | HitAttributeKHR
            | IncomingCallableDataKHR
            | ShaderRecordBufferKHR
            | TaskPayloadWorkgroupEXT
    )
}
