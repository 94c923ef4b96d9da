//! Splits combined image samplers, and resolves every use of an image or sampler to its variable.
//!
//! naga cannot follow a handle through a local variable or into another block, and follows only
//! some through parameters. So handles are tracked here by the variables they come from, and
//! loaded afresh before each instruction that uses one. A function that takes handles is copied
//! for each combination of variables that it is called with; only array indices are still passed.

use std::collections::{HashMap, HashSet};

use spirv::{Decoration, Op, StorageClass};

use super::editor::{Editor, variables_in};
use super::{is_executable, strip};
use crate::base::Result;
use crate::module::{Function, Id, Inst, Module, grammar};
use crate::reflect::is_handle;

/// A variable, or an element of one.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Handle {
    variable: Id,
    index: Option<Id>,
}

/// One handle, or an image and its sampler.
type Value = Vec<Handle>;

/// Returns each image that was split, with its new sampler, which lies on the same slot.
///
/// A sampler that nothing samples with is left out.
pub(crate) fn split_samplers(module: &mut Module) -> Result<Vec<(Id, Id)>> {
    if !is_executable(module) {
        return Ok(Vec::new());
    }
    strip::unreadable_debug_info(module);
    module.remove_dead_code();
    let mut variables = variables_in(module, StorageClass::UniformConstant);
    variables.retain(|&id| is_handle(module, module.type_of(id)));
    if variables.is_empty() {
        return Ok(Vec::new());
    }

    let functions = std::mem::take(&mut module.functions);
    let mut resolver = Resolver {
        editor: Editor::new(module),
        globals: HashMap::new(),
        templates: HashMap::new(),
        instances: HashMap::new(),
        pending: Vec::new(),
    };
    let mut pairs = Vec::new();
    for variable in variables {
        let sampler = split(&mut resolver.editor, variable);
        pairs.extend(sampler.map(|sampler| (variable, sampler)));
        let parts = [variable].into_iter().chain(sampler);
        resolver.globals.insert(
            variable,
            parts
                .map(|variable| Handle {
                    variable,
                    index: None,
                })
                .collect(),
        );
    }
    for function in functions.into_iter().rev() {
        if function
            .parameters()
            .any(|parameter| resolver.is_handle(parameter.id))
        {
            resolver.templates.insert(function.def.id, function);
        } else {
            resolver.pending.push((function, HashMap::new()));
        }
    }
    while let Some((function, values)) = resolver.pending.pop() {
        resolver.resolve(function, values)?;
    }

    module.remove_dead_code();
    let live: HashSet<Id> = module.globals.iter().map(|inst| inst.id).collect();
    pairs.retain(|(_, sampler)| live.contains(sampler));
    Ok(pairs)
}

/// Turns a combined variable into its image, and returns the sampler that it lost.
fn split(editor: &mut Editor<'_>, variable: Id) -> Option<Id> {
    let whole = editor.module.content_type(variable);
    let combined = editor.module.def(editor.module.without_arrays(whole));
    if combined.op != Op::TypeSampledImage {
        return None;
    }
    let image_type = with_element(editor, whole, editor.module.id(combined, 2));
    let sampler_type = editor.global(Op::TypeSampler, Id::NONE, &[]);
    let sampler_type = with_element(editor, whole, sampler_type);
    editor.retype(variable, StorageClass::UniformConstant, image_type);
    let sampler = editor.variable(StorageClass::UniformConstant, sampler_type, variable);
    editor
        .module
        .copy_attached(variable, sampler, |module, inst| {
            matches!(
                module.decoration_kind(inst),
                Some(Decoration::DescriptorSet | Decoration::Binding)
            )
        });
    if let Some(name) = editor
        .module
        .name(variable)
        .map(|name| crate::base::sampler_name(&name))
    {
        editor.module.rename(sampler, &name);
    }
    for entry in &mut editor.module.entry_points {
        if entry.interface.contains(&variable) {
            entry.interface.push(sampler);
        }
    }
    Some(sampler)
}

/// The arrays of `ty`, if it has any, around `element`.
fn with_element(editor: &mut Editor<'_>, ty: Id, element: Id) -> Id {
    let def = editor.module.def(ty);
    if !matches!(def.op, Op::TypeArray | Op::TypeRuntimeArray) {
        return element;
    }
    let mut operands = editor.module.words(def)[2..].to_vec();
    operands[0] = with_element(editor, Id(operands[0]), element).0;
    editor.global(def.op, Id::NONE, &operands)
}

struct Resolver<'m> {
    editor: Editor<'m>,
    globals: HashMap<Id, Value>,
    /// The functions that take handles.
    templates: HashMap<Id, Function>,
    /// The copy of a template for its handles, in which an index is a constant or stands for its type.
    instances: HashMap<(Id, Vec<Value>), Id>,
    /// Functions still to resolve, with the values of their former parameters.
    pending: Vec<(Function, HashMap<Id, Value>)>,
}

impl Resolver<'_> {
    fn is_handle(&self, value: Id) -> bool {
        is_handle(self.editor.module, self.editor.module.type_of(value))
    }

    fn lookup(&self, values: &HashMap<Id, Value>, id: Id) -> Result<Value> {
        let found = values.get(&id).or_else(|| self.globals.get(&id));
        found.cloned().ok_or_else(|| self.chosen_at_run_time())
    }

    fn chosen_at_run_time(&self) -> crate::base::Error {
        let fault = self
            .editor
            .unsupported("an image or sampler that is chosen at run time");
        fault
            .help("index an array of them, or branch around the code that uses each")
            .into()
    }

    fn resolve(&mut self, function: Function, mut values: HashMap<Id, Value>) -> Result<()> {
        self.editor.owner = function.def.id;
        for &inst in &function.body {
            let module = &*self.editor.module;
            let operand = |index| module.id(inst, index);
            let skip = 1 + grammar::info(inst.op).result;
            let is_known = |id: Id| values.contains_key(&id) || self.globals.contains_key(&id);
            if inst.op == Op::Store && self.is_handle(operand(2)) {
                let (target, value) = (operand(1), self.lookup(&values, operand(2))?);
                let is_local = module.storage_class(target) == Some(StorageClass::Function);
                if !is_local
                    || values
                        .insert(target, value.clone())
                        .is_some_and(|old| old != value)
                {
                    return Err(self.chosen_at_run_time());
                }
            } else if self.is_handle(inst.id) {
                if inst.op != Op::Variable {
                    values.insert(inst.id, self.derive(inst, &values)?);
                }
            } else if !module.ids_from(inst, skip).any(is_known) {
                self.editor.code.push(inst);
            } else if inst.op == Op::FunctionCall {
                self.call(inst, &values)?;
            } else {
                for index in skip..module.words(inst).len() {
                    let id = self.editor.module.id(inst, index);
                    if self.is_handle(id) {
                        let loaded = self.load(&self.lookup(&values, id)?, inst.op)?;
                        self.editor.module.set_word(inst, index, loaded.0);
                    }
                }
                self.editor.code.push(inst);
            }
        }
        let body = std::mem::take(&mut self.editor.code);
        self.editor.module.functions.push(Function {
            def: function.def,
            body,
        });
        Ok(())
    }

    /// The value of an instruction whose result is a handle.
    fn derive(&self, inst: Inst, values: &HashMap<Id, Value>) -> Result<Value> {
        let module = &*self.editor.module;
        let mut value = self.lookup(values, module.id(inst, 3))?;
        match inst.op {
            Op::Load | Op::CopyObject => {}
            Op::Image => value.truncate(1),
            Op::SampledImage => value.extend(self.lookup(values, module.id(inst, 4))?),
            Op::AccessChain | Op::InBoundsAccessChain => {
                for index in module.ids_from(inst, 4) {
                    for handle in &mut value {
                        if handle.index.replace(index).is_some() {
                            let name = module.display_name(handle.variable);
                            let construct =
                                format!("`{name}`, an array of arrays of images or samplers");
                            return Err(self.editor.unsupported(&construct).into());
                        }
                    }
                }
            }
            _ => return Err(self.chosen_at_run_time()),
        }
        if value.len() > 2 {
            return Err(self
                .editor
                .malformed("OpSampledImage combines what is already combined")
                .into());
        }
        Ok(value)
    }

    /// Writes the code that gives `user` its operand.
    fn load(&mut self, value: &[Handle], user: Op) -> Result<Id> {
        let editor = &mut self.editor;
        let mut loaded = Vec::new();
        for &Handle { variable, index } in value {
            let (mut pointer, mut ty) = (variable, editor.module.content_type(variable));
            if let Some(index) = index {
                ty = editor.module.id(editor.module.def(ty), 2);
                let pointer_type = editor.pointer_to(StorageClass::UniformConstant, ty);
                pointer = editor.value(Op::AccessChain, pointer_type, &[variable, index])?;
            }
            if user == Op::ImageTexelPointer {
                return Ok(pointer);
            }
            loaded.push(editor.value(Op::Load, ty, &[pointer])?);
        }
        if loaded.len() == 1 {
            return Ok(loaded[0]);
        }
        let image_type = editor.module.type_of(loaded[0]);
        let ty = editor.global(Op::TypeSampledImage, Id::NONE, &[image_type.0]);
        editor.value(Op::SampledImage, ty, &loaded)
    }

    fn call(&mut self, inst: Inst, values: &HashMap<Id, Value>) -> Result<()> {
        let module = &*self.editor.module;
        let (mut arguments, mut indices, mut handles) = (Vec::new(), Vec::new(), Vec::new());
        for argument in module.ids_from(inst, 4) {
            if !self.is_handle(argument) {
                arguments.push(argument.0);
                continue;
            }
            let mut value = self.lookup(values, argument)?;
            for index in value.iter_mut().filter_map(|handle| handle.index.as_mut()) {
                // To naga a parameter is never uniform, and such an index needs a further feature.
                if module.def(*index).op != Op::Constant {
                    indices.push(index.0);
                    *index = module.type_of(*index);
                }
            }
            handles.push(value);
        }
        let head = [module.word(inst, 1), inst.id.0];
        let callee = self.instance(module.id(inst, 3), handles)?;
        let call = self.editor.make(
            Op::FunctionCall,
            &[&head[..], &[callee.0], &arguments, &indices].concat(),
        )?;
        self.editor.code.push(call);
        Ok(())
    }

    fn instance(&mut self, template: Id, handles: Vec<Value>) -> Result<Id> {
        let key = (template, handles);
        if let Some(&instance) = self.instances.get(&key) {
            return Ok(instance);
        }
        let Some(template) = self.templates.get(&template) else {
            return Err(self
                .editor
                .malformed("a call passes an image to a function that takes none")
                .into());
        };
        self.editor.spend(template.body.len())?;
        let mut function = self.editor.module.clone_function(template);
        let (opaque, mut parameters): (Vec<_>, Vec<_>) =
            function.parameters().partition(|p| self.is_handle(p.id));
        let mut values = HashMap::new();
        for (parameter, mut value) in opaque.into_iter().zip(key.1.clone()) {
            for index in value.iter_mut().filter_map(|handle| handle.index.as_mut()) {
                if self.editor.module.def(*index).op != Op::Constant {
                    let id = self.editor.module.fresh_id();
                    parameters.push(self.editor.make(Op::FunctionParameter, &[index.0, id.0])?);
                    *index = id;
                }
            }
            values.insert(parameter.id, value);
        }
        let typed = [function.def].into_iter().chain(parameters.iter().copied());
        let signature: Vec<u32> = typed.map(|inst| self.editor.module.word(inst, 1)).collect();
        if signature.len() > MOST_PARAMETERS {
            return Err(self
                .editor
                .unsupported(&format!("a function of over {MOST_PARAMETERS} parameters"))
                .into());
        }
        let signature = self.editor.global(Op::TypeFunction, Id::NONE, &signature);
        self.editor.module.set_word(function.def, 4, signature.0);
        let first_block = function.body.iter().position(|inst| inst.op == Op::Label);
        function.body.splice(..first_block.unwrap_or(0), parameters);

        let id = function.def.id;
        self.instances.insert(key, id);
        self.pending.push((function, values));
        Ok(id)
    }
}

/// SPIR-V's own limit.
const MOST_PARAMETERS: usize = 255;
