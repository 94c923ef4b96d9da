//! Adding variables, decorations, functions and entry points.

use spirv::{BuiltIn, Capability, Decoration, ExecutionMode, Op, StorageClass};

use super::{Operand, Type, misuse};
use crate::analysis::CallGraph;
use crate::base::{Result, Stage, Version};
use crate::module::{EntryPoint, Id, Inst, Linkage, Module, SourceSymbol, View};
use crate::rewrite::Editor;

impl Module {
    /// An empty shader module.
    pub fn new(version: Version) -> Self {
        let mut module = Self::empty(version);
        module.require(Capability::Shader);
        module
    }

    /// Adds a global variable that holds a `content`. Its own type is a pointer to that.
    pub fn add_variable(&mut self, name: &str, class: StorageClass, content: Id) -> Result<Id> {
        if class == StorageClass::Function {
            return Err(misuse(format!(
                "`{name}` is a local variable: add it with `Editor::local`"
            )));
        }
        let pointer = self.ty(Type::Pointer(class, content))?;
        let variable = self.add_global(Op::Variable, Some(pointer), &[(class as u32).into()])?;
        self.rename(variable, name);
        Ok(variable)
    }

    /// Finds the variable of a built-in, or adds it. `class` is `Input` or `Output`.
    ///
    /// Fails if the module has that built-in with another type, or as a member of a block.
    pub fn builtin(&mut self, builtin: BuiltIn, class: StorageClass, content: Id) -> Result<Id> {
        let mut variables = self.variables_in(class).into_iter();
        match variables.find(|&id| self.builtins_of(id).contains(&(builtin as u32))) {
            Some(found) if self.content_type(found) == content => Ok(found),
            Some(found) => {
                let ty = self.describe_type(self.content_type(found));
                Err(misuse(format!(
                    "the module already has the built-in {builtin:?}, in a variable of type `{ty}`"
                )))
            }
            None => {
                let variable = self.add_variable(&format!("{builtin:?}"), class, content)?;
                self.decorate(variable, Decoration::BuiltIn, &[(builtin as u32).into()])?;
                Ok(variable)
            }
        }
    }

    /// Names `id`, in place of any earlier name.
    pub fn set_name(&mut self, id: Id, name: &str) -> Result<()> {
        self.expect_defined(id)?;
        self.rename(id, name);
        Ok(())
    }

    /// Names a member of a struct, in place of any earlier name.
    pub fn set_member_name(&mut self, ty: Id, member: u32, name: &str) -> Result<()> {
        self.expect_member(ty, member)?;
        let inst = self.checked(Op::MemberName, &[ty.into(), member.into()], &[name.into()])?;
        self.retain_attached(ty, |module, old| {
            !matches!(module.view(old), View::MemberName { member: on, .. } if on == member)
        });
        self.attach(inst);
        Ok(())
    }

    /// Decorates `id`, in place of any earlier decoration of that kind.
    pub fn decorate(
        &mut self,
        id: Id,
        decoration: Decoration,
        parameters: &[Operand<'_>],
    ) -> Result<()> {
        self.expect_defined(id)?;
        let op = match parameters {
            [Operand::Id(_), ..] => Op::DecorateId,
            [Operand::String(_)] => Op::DecorateString,
            _ => Op::Decorate,
        };
        let inst = self.checked(op, &[id.into(), (decoration as u32).into()], parameters)?;
        self.remove_decoration(id, decoration);
        self.attach(inst);
        Ok(())
    }

    /// Decorates a member of a struct, in place of any earlier decoration of that kind.
    pub fn decorate_member(
        &mut self,
        ty: Id,
        member: u32,
        decoration: Decoration,
        parameters: &[Operand<'_>],
    ) -> Result<()> {
        self.expect_member(ty, member)?;
        let op = if matches!(parameters, [Operand::String(_)]) {
            Op::MemberDecorateString
        } else {
            Op::MemberDecorate
        };
        let inst = self.checked(
            op,
            &[ty.into(), member.into(), (decoration as u32).into()],
            parameters,
        )?;
        self.retain_attached(ty, |module, old| {
            let old = module.as_decoration(old);
            old.is_none_or(|it| it.member != Some(member) || !it.is(decoration))
        });
        self.attach(inst);
        Ok(())
    }

    /// Removes a decoration of `id`, if it has one of that kind.
    pub fn undecorate(&mut self, id: Id, decoration: Decoration) {
        self.remove_decoration(id, decoration);
    }

    fn expect_member(&self, ty: Id, member: u32) -> Result<()> {
        match self.members(ty).nth(member as usize).is_some() {
            true => Ok(()),
            false => Err(misuse(format!(
                "`{}` has no member {member}",
                self.name_or_number(ty)
            ))),
        }
    }

    /// Adds a function with one empty block, for [`Self::edit`] to fill.
    pub fn add_function(&mut self, name: &str, result: Id, parameters: &[Id]) -> Result<Id> {
        self.ty(Type::Function(result, parameters))?;
        let mut editor = Editor::new(self);
        let declare = |&ty| editor.declare(Op::FunctionParameter, Some(ty), &[]);
        let mut body: Vec<Inst> = parameters.iter().map(declare).collect();
        body.push(editor.new_label());
        let function = editor.add_function(result, body);
        self.rename(function, name);
        Ok(function)
    }

    /// Declares a function that another module defines.
    ///
    /// It links as a prototype in a source file does, so it can pass a value to a GLSL function
    /// that takes a pointer.
    pub fn import_function(&mut self, name: &str, result: Id, parameters: &[Id]) -> Result<Id> {
        let function = self.add_function(name, result, parameters)?;
        self.mark_import(function, SourceSymbol::plain(name, self.location(function)));
        Ok(function)
    }

    /// Exports a function or a global variable under `name`.
    pub fn export(&mut self, id: Id, name: &str) -> Result<()> {
        match self.storage_class(id) {
            Some(class) if class != StorageClass::Function => {
                self.set_linkage(id, name, Linkage::Export)
            }
            _ => {
                self.expect_body(id)?;
                self.mark_export(id, SourceSymbol::plain(name, self.location(id)));
            }
        }
        Ok(())
    }

    pub(super) fn expect_body(&self, function: Id) -> Result<usize> {
        let at = self.expect_function(function)?;
        match self.functions[at].is_declaration() {
            true => Err(misuse(format!(
                "`{}` is imported, and has no body",
                self.name_or_number(function)
            ))),
            false => Ok(at),
        }
    }

    /// The id of an extended instruction set such as `GLSL.std.450`, for `Op::ExtInst`.
    pub fn instruction_set(&mut self, name: &str) -> Result<Id> {
        if let Some(set) = self.ext_set(name) {
            return Ok(set);
        }
        let id = self.fresh_id();
        let set = self.checked(Op::ExtInstImport, &[id.into()], &[name.into()])?;
        self.ext_sets.push(set);
        if name.starts_with("NonSemantic.") && self.version < Version::V1_6 {
            self.require_extension("SPV_KHR_non_semantic_info");
        }
        Ok(id)
    }

    /// Makes `function` an entry point. A fragment shader gets `OriginUpperLeft`.
    pub fn add_entry_point(&mut self, stage: Stage, name: &str, function: Id) -> Result<()> {
        self.expect_body(function)?;
        if self
            .entry_points
            .iter()
            .any(|entry| entry.stage == stage && entry.name == name)
        {
            return Err(misuse(format!(
                "the module already has a {stage} entry point `{name}`"
            )));
        }
        if name.len() > 1024 {
            return Err(misuse("an entry point's name is limited to 1024 bytes"));
        }
        self.require_any(
            &rspirv::dr::Operand::ExecutionModel(stage.model()).required_capabilities(),
        );
        let model = stage.model() as u32;
        self.entry_points.push(EntryPoint {
            stage,
            model,
            function,
            name: name.into(),
            interface: Vec::new(),
        });
        self.list_reached_variables();
        match stage {
            Stage::Fragment => {
                self.add_execution_mode(function, ExecutionMode::OriginUpperLeft, &[])
            }
            _ => Ok(()),
        }
    }

    /// Gives an entry point's function an execution mode, in place of an earlier one of that kind.
    pub fn add_execution_mode(
        &mut self,
        function: Id,
        mode: ExecutionMode,
        parameters: &[Operand<'_>],
    ) -> Result<()> {
        if !self.is_entry_point(function) {
            return Err(misuse(format!(
                "`{}` is no entry point",
                self.name_or_number(function)
            )));
        }
        let op = if matches!(parameters, [Operand::Id(_), ..]) {
            Op::ExecutionModeId
        } else {
            Op::ExecutionMode
        };
        let inst = self.checked(op, &[function.into(), (mode as u32).into()], parameters)?;
        self.retain_modes(|module, old| mode_key(module, old) != mode_key(module, inst));
        self.modes.push(inst);
        Ok(())
    }

    /// Makes every instruction of every function that uses `old` use `new`. `old` stays defined.
    pub fn replace_uses(&mut self, old: Id, new: Id) -> Result<()> {
        self.expect_defined(new)?;
        let code = Vec::from_iter(self.code());
        // The definition of `new` may itself use `old`, and must keep doing so.
        for inst in code.into_iter().filter(|inst| inst.id != new) {
            self.map_ids(inst, |id| if id == old { new } else { id });
        }
        self.list_reached_variables();
        Ok(())
    }

    pub(super) fn list_reached_variables(&mut self) {
        if !self.entry_points.is_empty() {
            self.list_interfaces(&CallGraph::new(self));
        }
    }
}

/// What two execution modes share if one takes the place of the other.
fn mode_key(module: &Module, inst: Inst) -> Option<(Id, ExecutionMode, Option<u32>)> {
    use ExecutionMode::*;
    let View::ExecutionMode {
        function,
        mode,
        parameters,
    } = module.view(inst)
    else {
        return None;
    };
    Some(match mode? {
        LocalSizeId => (function, LocalSize, None),
        // These are given once for each width or type of float.
        mode @ (DenormPreserve
        | DenormFlushToZero
        | SignedZeroInfNanPreserve
        | RoundingModeRTE
        | RoundingModeRTZ
        | FPFastMathDefault) => (function, mode, parameters.first().copied()),
        mode => (function, mode, None),
    })
}
