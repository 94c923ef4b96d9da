//! Splits combined image samplers, and resolves every use of an image or sampler to its variable.
//!
//! naga cannot follow a handle through a local variable or into another block, and follows only
//! some through parameters. So handles are tracked here by the variables they come from, and
//! loaded afresh before each instruction that uses one. A function that takes handles is copied
//! for each combination of variables that it is called with; only array indices are still passed.

use spirv::{Decoration, Op, StorageClass};

use super::{editor, strip};
use crate::base::{Error, Map, Result, Set, sampler_name};
use crate::module::{Function, Id, Ids, Inst, Module, View};
use crate::rewrite::Editor;

/// A variable, or an element of one.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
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
    strip::unreadable_debug_info(module);
    module.remove_dead_code();
    let mut variables = module.variables_in(StorageClass::UniformConstant);
    variables.retain(|&id| module.is_handle(module.type_of(id)));
    if variables.is_empty() {
        return Ok(Vec::new());
    }

    let functions = std::mem::take(&mut module.functions);
    let mut resolver = Resolver {
        editor: editor(module),
        globals: Map::new(),
        templates: Map::new(),
        instances: Map::new(),
        pending: Vec::new(),
    };
    let mut pairs = Vec::new();
    for variable in variables {
        let sampler = split(&mut resolver.editor, variable);
        pairs.extend(sampler.map(|sampler| (variable, sampler)));
        let parts = [variable].into_iter().chain(sampler);
        let value = parts.map(|variable| Handle {
            variable,
            index: None,
        });
        resolver.globals.insert(variable, value.collect());
    }
    for function in functions.into_iter().rev() {
        if function
            .parameters()
            .any(|parameter| resolver.is_handle(parameter.id))
        {
            resolver.templates.insert(function.def.id, function);
        } else {
            resolver.pending.push((function, Map::new()));
        }
    }
    while let Some((function, values)) = resolver.pending.pop() {
        resolver.resolve(function, values)?;
    }

    module.remove_dead_code();
    let live: Set<Id> = module.globals.iter().map(|inst| inst.id).collect();
    pairs.retain(|(_, sampler)| live.contains(sampler));
    Ok(pairs)
}

/// Turns a combined variable into its image, and returns the sampler that it lost.
fn split(editor: &mut Editor, variable: Id) -> Option<Id> {
    let whole = editor.content_type(variable);
    let View::TypeSampledImage { image } = editor.view_of(editor.without_arrays(whole)) else {
        return None;
    };
    let image_type = editor.with_element(whole, image);
    let sampler_type = editor.ty(Op::TypeSampler, &[]);
    let sampler_type = editor.with_element(whole, sampler_type);
    editor.retype(variable, StorageClass::UniformConstant, image_type);
    let sampler = editor.variable_for(variable, StorageClass::UniformConstant, sampler_type);
    editor
        .module
        .copy_attached(variable, sampler, |module, inst| {
            module.applies(inst, Decoration::DescriptorSet)
                || module.applies(inst, Decoration::Binding)
        });
    if let Some(name) = editor.name(variable).map(|name| sampler_name(&name)) {
        editor.module.rename(sampler, &name);
    }
    for entry in &mut editor.module.entry_points {
        if entry.interface.contains(&variable) {
            entry.interface.push(sampler);
        }
    }
    Some(sampler)
}

struct Resolver<'m> {
    editor: Editor<'m>,
    globals: Map<Id, Value>,
    /// The functions that take handles.
    templates: Map<Id, Function>,
    /// The copies of templates, keyed by the handles passed. A variable index is keyed by its type.
    instances: Map<(Id, Vec<Value>), Id>,
    /// Functions still to resolve, with the values of their former parameters.
    pending: Vec<(Function, Map<Id, Value>)>,
}

impl Resolver<'_> {
    fn is_handle(&self, value: Id) -> bool {
        self.editor.is_handle(self.editor.type_of(value))
    }

    fn lookup(&self, values: &Map<Id, Value>, id: Id) -> Result<Value> {
        let found = values.get(&id).or_else(|| self.globals.get(&id));
        found.cloned().ok_or_else(|| self.chosen_at_run_time())
    }

    fn chosen_at_run_time(&self) -> Error {
        let fault = self
            .editor
            .unsupported("an image or sampler that is chosen at run time");
        fault
            .help("index an array of them, or branch around the code that uses each")
            .into()
    }

    fn resolve(&mut self, function: Function, mut values: Map<Id, Value>) -> Result<()> {
        self.editor.owner = function.def.id;
        for &inst in &function.body {
            let is_known = |id: Id| values.contains_key(&id) || self.globals.contains_key(&id);
            match self.editor.view(inst) {
                View::Store { pointer, value } if self.is_handle(value) => {
                    let value = self.lookup(&values, value)?;
                    let old = values.insert(pointer, value.clone());
                    if !self.editor.is_in(pointer, StorageClass::Function)
                        || old.is_some_and(|old| old != value)
                    {
                        return Err(self.chosen_at_run_time());
                    }
                }
                View::Variable { id, .. } if self.is_handle(id) => {}
                // WGSL's `_ = texture`, which keeps it in the layout.
                View::AccessChain { base, .. }
                    if inst.op == Op::CopyObject
                        && self.globals.get(&base).is_some_and(|it| it.len() == 1)
                        && self.editor.type_of(base) == self.editor.type_of(inst.id) =>
                {
                    values.insert(inst.id, self.globals[&base].clone());
                    self.editor.code.push(inst);
                }
                _ if self.is_handle(inst.id) => {
                    drop(values.insert(inst.id, self.derive(inst, &values)?))
                }
                _ if !self.editor.operands(inst).any(is_known) => self.editor.code.push(inst),
                View::FunctionCall { callee, arguments } => {
                    let (handles, arguments) = self.arguments(arguments, &values)?;
                    let callee = self.instance(callee, handles)?;
                    let operands = [vec![callee], arguments].concat();
                    self.editor.redefine(inst, Op::FunctionCall, &operands)?;
                }
                _ => {
                    for (field, id) in self.editor.operands(inst).fields() {
                        if self.is_handle(id) {
                            let loaded = self.load(&self.lookup(&values, id)?, inst.op)?;
                            self.editor.module.set(inst, field, loaded);
                        }
                    }
                    self.editor.code.push(inst);
                }
            }
        }
        let body = std::mem::take(&mut self.editor.code);
        self.editor
            .module
            .functions
            .push(Function { body, ..function });
        Ok(())
    }

    /// The value of an instruction whose result is a handle.
    fn derive(&self, inst: Inst, values: &Map<Id, Value>) -> Result<Value> {
        let lookup = |id| self.lookup(values, id);
        match self.editor.view(inst) {
            View::Load { pointer } => lookup(pointer),
            View::Image { combined } => Ok(lookup(combined)?[..1].to_vec()),
            View::SampledImage { image, sampler } => {
                match [lookup(image)?, lookup(sampler)?].concat() {
                    pair if pair.len() == 2 => Ok(pair),
                    _ => Err(self
                        .editor
                        .malformed("OpSampledImage combines what is already combined")),
                }
            }
            View::AccessChain { base, indices } => {
                let mut value = lookup(base)?;
                for index in indices {
                    for handle in &mut value {
                        if handle.index.replace(index).is_some() {
                            let name = self.editor.display_name(handle.variable);
                            let construct =
                                format!("`{name}`, an array of arrays of images or samplers");
                            return Err(self.editor.unsupported(&construct).into());
                        }
                    }
                }
                Ok(value)
            }
            _ => Err(self.chosen_at_run_time()),
        }
    }

    /// Loads the image, the sampler or both, as an operand for the instruction `user`.
    fn load(&mut self, value: &[Handle], user: Op) -> Result<Id> {
        let editor = &mut self.editor;
        let mut loaded = Vec::new();
        for &Handle { variable, index } in value {
            let mut pointer = variable;
            if let Some(index) = index {
                let ty = editor
                    .part(editor.content_type(variable), index)
                    .unwrap_or(Id::NONE);
                pointer = editor.access(StorageClass::UniformConstant, ty, &[variable, index])?;
            }
            if user == Op::ImageTexelPointer {
                return Ok(pointer);
            }
            loaded.push(editor.load(pointer)?);
        }
        if loaded.len() == 1 {
            return Ok(loaded[0]);
        }
        let image_type = editor.type_of(loaded[0]);
        let ty = editor.ty(Op::TypeSampledImage, &[image_type.0]);
        editor.value(Op::SampledImage, ty, &loaded)
    }

    /// Splits a call's arguments into handles and what is still passed: other values, then indices.
    fn arguments(&self, given: Ids, values: &Map<Id, Value>) -> Result<(Vec<Value>, Vec<Id>)> {
        let (opaque, mut passed): (Vec<Id>, Vec<Id>) = given.partition(|&id| self.is_handle(id));
        let mut handles = Vec::new();
        for argument in opaque {
            let mut value = self.lookup(values, argument)?;
            for index in value.iter_mut().filter_map(|handle| handle.index.as_mut()) {
                // To naga a parameter is never uniform, and such an index needs a further feature.
                if self.editor.def(*index).op != Op::Constant {
                    passed.push(*index);
                    *index = self.editor.type_of(*index);
                }
            }
            handles.push(value);
        }
        Ok((handles, passed))
    }

    fn instance(&mut self, template: Id, handles: Vec<Value>) -> Result<Id> {
        let key = (template, handles);
        if let Some(&instance) = self.instances.get(&key) {
            return Ok(instance);
        }
        let Some(template) = self.templates.get(&template) else {
            return Err(self
                .editor
                .malformed("a call passes an image to a function that takes none"));
        };
        self.editor.spend(template.body.len())?;
        let mut function = self.editor.clone_function(template);
        let (opaque, mut parameters): (Vec<_>, Vec<_>) =
            function.parameters().partition(|p| self.is_handle(p.id));
        let mut values = Map::new();
        for (parameter, mut value) in opaque.into_iter().zip(key.1.clone()) {
            for index in value.iter_mut().filter_map(|handle| handle.index.as_mut()) {
                if self.editor.def(*index).op != Op::Constant {
                    let passed = self
                        .editor
                        .declare(Op::FunctionParameter, Some(*index), &[]);
                    parameters.push(passed);
                    *index = passed.id;
                }
            }
            values.insert(parameter.id, value);
        }
        if parameters.len() >= MOST_PARAMETERS {
            let construct = format!("a function of over {MOST_PARAMETERS} parameters");
            return Err(self.editor.unsupported(&construct).into());
        }
        let first_block = function.body.iter().position(|inst| inst.op == Op::Label);
        function.body.splice(..first_block.unwrap_or(0), parameters);
        self.editor.update_signature(&function);

        let id = function.def.id;
        self.instances.insert(key, id);
        self.pending.push((function, values));
        Ok(id)
    }
}

/// This is SPIR-V's own limit.
const MOST_PARAMETERS: usize = 255;
