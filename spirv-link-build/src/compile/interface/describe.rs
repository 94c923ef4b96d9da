//! Reads an interface off a compiled module.

use spirv::{Op, StorageClass};

use super::{
    Form, Interface, Item, ItemKind, Layout, Parameter, Passing, Signature, Space, Spelling,
    Struct, StructId, Type, Variable,
};
use crate::analysis::{members_of, parameters, plain_name};
use crate::base::{Map, Result, Set, Sort, is_word};
use crate::module::{Direction, Function, Id, ImageUse, Inst, Module, Role, View};
use crate::reflect::{Access, Scalar, describe_image, scalar_of, stated_access};

const MAX_SCALARS: usize = 1 << 16;

/// What a source file says and its SPIR-V does not. Structs are keyed by their SPIR-V names.
#[derive(Default)]
pub struct SourceFacts {
    /// The struct and name of each Boolean member, which a buffer stores as an integer.
    pub booleans: Set<(String, String)>,
    /// The function and name of each comparison sampler. The function is empty for a global.
    pub comparisons: Set<(String, String)>,
    pub origins: Map<String, (String, String)>,
    pub layouts: Map<String, Layout>,
    pub references: Map<String, StatedReference>,
}

/// The qualifiers of a buffer reference that SPIR-V has only where code uses it.
pub struct StatedReference {
    pub alignment: u32,
    pub is_coherent: bool,
    pub is_volatile: bool,
}

/// References can form cycles, so each gets its place among the structs before its members are read.
#[derive(Default)]
pub(super) struct References {
    /// The address types of each name, with their places.
    pub by_name: Map<String, Vec<(Id, StructId)>>,
    pub unread: Vec<(Id, StructId)>,
    pub is_reading: bool,
}

/// Builds an interface. To keep it stable, add items in an order that no function's body changes.
#[derive(Default)]
pub struct Describer {
    pub(super) facts: SourceFacts,
    pub(super) interface: Interface,
    by_fingerprint: Map<String, StructId>,
    pub(super) name_counts: Map<String, usize>,
    pub(super) references: References,
    /// The structs of the module that is being read.
    known: Map<Id, Spelling<Type>>,
}

/// Describes a precompiled module by its exports, and by whatever else still has a name.
pub(crate) fn describe_binary(name: &str, words: &[u32]) -> Result<Interface> {
    let module = &Module::read_words(name, words)?;
    let mut describer = Describer::default();
    // Only naga gives offsets to the structs of parameters, and they are the source's offsets.
    let functions = module.functions.iter().map(|it| it.def.id);
    for ty in functions.flat_map(|id| module.parameter_types(id).chain([module.type_of(id)])) {
        let ty = module.without_arrays(module.pointer(ty).map_or(ty, |it| it.1));
        let offsets: Option<Vec<u32>> = members_of(module, ty).iter().map(|it| it.offset).collect();
        if let (Some(name), Some(offsets)) = (module.name(ty), offsets) {
            let layout = Layout {
                offsets,
                size: 0,
                align: 1,
            };
            describer.facts.layouts.insert(name.into(), layout);
        }
    }
    describer.exports(module, |_| true);
    let mut taken =
        Set::<String>::from_iter(describer.interface.items.iter().map(|it| it.name.clone()));
    let named = |&it: &Inst| Some((module.resource_name(it.id)?, it));
    let mut globals = Vec::from_iter(module.globals.iter().filter_map(named));
    globals.order_by_key(|(name, inst)| {
        let decorations = module.decorations(inst.id).count();
        (name.clone(), module.unit_of(inst.id), decorations)
    });
    for (name, inst) in globals {
        let kind = match inst.op {
            Op::TypeStruct if module.is_block(inst.id) => continue,
            Op::TypeStruct => describer.structure(module, inst.id),
            Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite => {
                describer.constant(module, inst.id)
            }
            _ if inst.is_specializable() || inst.is_variable() && !module.is_stage_io(inst.id) => {
                describer.global(module, inst.id)
            }
            _ => continue,
        };
        if !name.starts_with("spirv_link_") && taken.insert(name.clone()) {
            describer.add(&name, true, kind);
        }
    }
    Ok(describer.finish())
}

/// Returns `name` if it is an identifier, or else `fallback` with a number.
fn name_or(name: &str, fallback: &str, number: usize) -> String {
    if is_identifier(name) {
        name.into()
    } else {
        format!("{fallback}{number}")
    }
}

/// A binary's names may hold anything, and they go into source text.
pub(super) fn is_identifier(name: &str) -> bool {
    name.chars().all(is_word) && name.starts_with(|first: char| !first.is_numeric()) && name != "_"
}

/// Whether `function` does more with the pointer `parameter` than read through it.
fn may_write(module: &Module, function: &Function, parameter: Id) -> bool {
    let (mut pointers, debug_sets) = (Set::from_iter([parameter]), module.debug_sets());
    function.body.iter().any(|&inst| match module.view(inst) {
        View::AccessChain { base, .. } if pointers.contains(&base) => !pointers.insert(inst.id),
        View::Load { .. } => false,
        _ if module.debug_number(inst, &debug_sets).is_some() => false,
        _ => module.used_ids(inst).any(|id| pointers.contains(&id)),
    })
}

impl Describer {
    pub fn new(facts: SourceFacts) -> Self {
        Self {
            facts,
            ..Self::default()
        }
    }

    /// Leaves out a name that starts with `_`.
    pub fn add(&mut self, name: &str, is_public: bool, kind: Spelling<ItemKind>) {
        if is_identifier(name) && !name.starts_with('_') {
            let (name, kind) = (name.into(), kind.unwrap_or_else(ItemKind::Unavailable));
            self.interface.items.push(Item {
                name,
                is_public,
                kind,
            });
        }
    }

    pub fn finish(mut self) -> Interface {
        // Slang's pointer types have no names of their own, and an importer needs one to declare a variable.
        let named = Set::from_iter(self.interface.items.iter().map(|it| it.name.clone()));
        for (_, id) in std::mem::take(&mut self.references.by_name)
            .into_values()
            .flatten()
        {
            let name = self.interface.structs[id.0].name.clone();
            if !named.contains(&name) {
                self.add(&name, true, Ok(ItemKind::Struct(id)));
            }
        }
        let items = &mut self.interface.items;
        items.order_by(|a, b| a.name.cmp(&b.name));
        // Slang's `ConstantBuffer<Sun>` can be passed as a `Sun`, which a block's instance cannot be.
        let declared = Set::from_iter(items.iter().filter_map(|it| match it.kind {
            ItemKind::Struct(id) => Some(id.0),
            _ => None,
        }));
        for item in items {
            if let ItemKind::Variable(Variable {
                space: Space::Uniform,
                ty: Type::Struct(id),
                form: form @ Form::Block,
            }) = &mut item.kind
                && declared.contains(&id.0)
            {
                *form = Form::Value;
            }
        }
        self.interface
    }

    /// Call this before describing things from a different module.
    #[cfg(feature = "wgsl")]
    pub fn forget_ids(&mut self) {
        self.known.clear();
    }

    /// Adds each variable and specialization constant that is `wanted` and no built-in.
    pub fn globals(&mut self, module: &Module, wanted: impl Fn(Id) -> bool) {
        let globals = module.globals.iter().filter(|it| {
            (it.is_variable() || it.is_specializable())
                && wanted(it.id)
                && module.builtins_of(it.id).is_empty()
        });
        let mut globals =
            Vec::from_iter(globals.filter_map(|it| Some((module.resource_name(it.id)?, it.id))));
        globals.order();
        for (name, id) in globals {
            let kind = self.global(module, id);
            self.add(&name, true, kind);
        }
    }

    pub fn exports(&mut self, module: &Module, is_public: impl Fn(&str) -> bool) {
        for function in &module.functions {
            let id = function.def.id;
            if let Some(symbol) = module
                .symbol(id)
                .filter(|it| module.is_export(id) && !it.is_initialiser())
            {
                let name = if module.has_role(id, Role::Symbol) {
                    plain_name(&symbol.name)
                } else {
                    &symbol.name
                };
                let kind = self.function(module, function);
                self.add(name, is_public(name), kind);
            }
        }
    }

    fn function(&mut self, module: &Module, function: &Function) -> Spelling<ItemKind> {
        let (id, mut list) = (function.def.id, Vec::new());
        let declared = parameters(module, id).into_iter();
        for (parameter, inst) in declared.zip(function.parameters()) {
            let name = module.name(inst.id).unwrap_or_default();
            let ty = self.ty(module, parameter.value)?;
            let access = stated_access(module, inst.id);
            let ty = self.handle(ty, access, &module.display_name(id), &name);
            let passing = match (parameter.class, parameter.direction) {
                (None, _) => Passing::Value,
                (Some(_), Some(Direction::In)) => Passing::Copy,
                (Some(StorageClass::Function), Some(Direction::Out)) => Passing::Out,
                (Some(StorageClass::Function), None) if !may_write(module, function, inst.id) => {
                    Passing::Copy
                }
                (Some(StorageClass::Function), _) => Passing::InOut,
                _ => {
                    return Err(format!(
                        "it takes `{}`",
                        module.describe_type(parameter.declared)
                    ));
                }
            };
            list.push(Parameter {
                name: name_or(&name, "p", list.len()),
                ty,
                passing,
            });
        }
        let result = Some(module.type_of(id)).filter(|&ty| module.def(ty).op != Op::TypeVoid);
        let result = result.map(|ty| self.ty(module, ty)).transpose()?;
        Ok(ItemKind::Function(Signature {
            parameters: list,
            result,
        }))
    }

    pub fn structure(&mut self, module: &Module, ty: Id) -> Spelling<ItemKind> {
        match self.ty(module, ty)? {
            Type::Struct(id) | Type::Address(id) => Ok(ItemKind::Struct(id)),
            _ => Err("it is no struct".into()),
        }
    }

    pub fn constant(&mut self, module: &Module, value: Id) -> Spelling<ItemKind> {
        self.ty(module, module.type_of(value))?;
        let (mut bits, mut pending) = (Vec::new(), vec![value]);
        while let Some(id) = pending.pop() {
            match (module.def(id).op, module.view_of(id)) {
                (Op::ConstantComposite, View::ConstantComposite { parts }) => {
                    pending.extend(Vec::from_iter(parts).into_iter().rev())
                }
                (Op::ConstantNull, _) => {
                    let null = self.ty(module, module.type_of(id))?;
                    bits.resize(bits.len() + self.scalars(&null, MAX_SCALARS + 1), 0);
                }
                (Op::Constant | Op::ConstantTrue | Op::ConstantFalse, _) => {
                    bits.extend(module.constant_bits(id))
                }
                _ => return Err("its value depends on a specialization constant".into()),
            }
            if bits.len() + pending.len() > MAX_SCALARS {
                return Err(format!("it holds more than {MAX_SCALARS} numbers"));
            }
        }
        self.computed(module, module.type_of(value), bits)
    }

    /// A constant of type `ty`, from the bits of its scalars.
    pub fn computed(&mut self, module: &Module, ty: Id, bits: Vec<u64>) -> Spelling<ItemKind> {
        let ty = self.ty(module, ty)?;
        match self.scalars(&ty, MAX_SCALARS + 1) == bits.len() {
            true => Ok(ItemKind::Constant(ty, bits)),
            false => Err("its value does not fit its type".into()),
        }
    }

    /// How many scalars `ty` holds, counted up to `most`.
    fn scalars(&self, ty: &Type, most: usize) -> usize {
        let count = match ty {
            Type::Vector(_, count) => *count as usize,
            Type::Matrix { columns, rows, .. } => {
                (*columns as usize).saturating_mul(*rows as usize)
            }
            Type::Array(element, length) => self
                .scalars(element, most)
                .saturating_mul(length.unwrap_or(0) as usize),
            Type::Struct(id) => {
                let add = |sum, ty| match sum < most {
                    true => sum + self.scalars(ty, most - sum),
                    false => sum,
                };
                self.interface.member_types(*id).fold(0, add)
            }
            _ => 0,
        };
        count.clamp(1, most)
    }

    /// Describes a variable or a specialization constant.
    pub fn global(&mut self, module: &Module, id: Id) -> Spelling<ItemKind> {
        if module.def(id).is_specializable() {
            let default = scalar_of(module, module.type_of(id)).zip(module.constant_bits(id));
            return default
                .map(|(scalar, bits)| ItemKind::Override(scalar, bits))
                .ok_or("it is no plain number".into());
        }
        let space = match module.storage_class(id) {
            Some(StorageClass::Uniform | StorageClass::PushConstant)
                if !module.is_buffer_block(id) =>
            {
                Space::Uniform
            }
            Some(StorageClass::Uniform | StorageClass::StorageBuffer) => {
                Space::Storage(stated_access(module, id))
            }
            Some(StorageClass::UniformConstant) => Space::Handle,
            Some(StorageClass::Private) => Space::Private,
            Some(StorageClass::Workgroup) if !module.is_block(module.element_type(id)) => {
                Space::Workgroup
            }
            _ => return Err("it belongs to a stage".into()),
        };
        let content = module.content_type(id);
        let (ty, form) = match module.members(content).leading() {
            _ if !module.is_block(module.element_type(id)) => (content, Form::Value),
            [only, Id::NONE] if only != Id::NONE && module.name(content).is_none() => {
                (only, Form::Value)
            }
            _ if module.name(id).is_none() => (content, Form::Members),
            _ => (content, Form::Block),
        };
        let ty = self.ty(module, ty)?;
        let ty = self.handle(ty, stated_access(module, id), "", &module.display_name(id));
        Ok(ItemKind::Variable(Variable { space, ty, form }))
    }

    /// Adds the access or comparison that the declaration `name` in `function` gives to a handle type.
    fn handle(&self, ty: Type, access: Access, function: &str, name: &str) -> Type {
        match ty {
            Type::Array(element, length) => {
                Type::Array(self.handle(*element, access, function, name).into(), length)
            }
            Type::StorageTexture(image, _) => Type::StorageTexture(image, access),
            Type::Sampler { .. } => {
                let key = (function.into(), name.into());
                let compares = self.facts.comparisons.contains(&key);
                Type::Sampler { compares }
            }
            other => other,
        }
    }

    pub(super) fn ty(&mut self, module: &Module, ty: Id) -> Spelling<Type> {
        let unknown = || format!("it has the type `{}`", module.describe_type(ty));
        let scalar = |ty| scalar_of(module, ty).ok_or_else(unknown);
        let image = |view| describe_image(module, view).ok_or_else(unknown);
        Ok(match module.view_of(ty) {
            View::TypeVector {
                component,
                count: count @ 2..=4,
            } => Type::Vector(scalar(component)?, count),
            View::TypeMatrix {
                column,
                count: columns @ 2..=4,
            } => match self.ty(module, column)? {
                Type::Vector(scalar, rows) => Type::Matrix {
                    scalar,
                    columns,
                    rows,
                },
                _ => return Err(unknown()),
            },
            View::TypeArray { element, length } => {
                let fixed = |id| {
                    let bits = module
                        .constant_bits(id)
                        .filter(|_| module.def(id).op == Op::Constant);
                    bits?.try_into().ok()
                };
                let length = length
                    .map(|id| fixed(id).ok_or("a specialization constant sizes an array in it"))
                    .transpose()?;
                Type::Array(self.ty(module, element)?.into(), length)
            }
            View::TypePointer { .. } => {
                let pointee = module.addressed_type(ty).ok_or_else(unknown)?;
                Type::Address(self.reference(module, ty, pointee))
            }
            View::TypeStruct { .. } => {
                if !self.known.contains_key(&ty) {
                    let read = self.new_struct(module, ty);
                    self.known.insert(ty, read);
                }
                return self.known[&ty].clone();
            }
            view @ View::TypeImage {
                usage: ImageUse::Storage,
                ..
            } => Type::StorageTexture(image(view)?, Access::ReadWrite),
            view @ View::TypeImage { .. } => Type::Texture(image(view)?),
            View::TypeSampledImage { image: held } => Type::Combined(image(module.view_of(held))?),
            _ => match module.def(ty).op {
                Op::TypeSampler => Type::Sampler { compares: false },
                Op::TypeAccelerationStructureKHR => Type::AccelerationStructure,
                _ => Type::Vector(scalar(ty)?, 1),
            },
        })
    }

    fn new_struct(&mut self, module: &Module, ty: Id) -> Spelling<Type> {
        let written = module.name(ty).unwrap_or_default().into_owned();
        let origin = self.facts.origins.get(&written).cloned();
        let name = name_or(origin.as_ref().map_or(&written, |it| &it.1), "Struct", 0);
        let members = self.members(module, ty)?;
        let fingerprint = self.fingerprint_of(&format!("{name} {origin:?}"), &members);
        if let Some(&id) = self.by_fingerprint.get(&fingerprint) {
            return Ok(Type::Struct(id));
        }
        let id = StructId(self.interface.structs.len());
        let count = self.name_counts.entry(name.clone()).or_default();
        *count += 1;
        let name = if *count == 1 {
            name
        } else {
            format!("{name}_{}", &fingerprint[..6])
        };
        let layout = self.facts.layouts.get(&written);
        let layout = layout
            .filter(|it| it.offsets.len() == members.len())
            .cloned();
        self.by_fingerprint.insert(fingerprint.clone(), id);
        self.interface.structs.push(Struct {
            name,
            members,
            fingerprint,
            origin,
            layout,
            reference: None,
        });
        Ok(Type::Struct(id))
    }

    pub(super) fn members(&mut self, module: &Module, ty: Id) -> Spelling<Vec<(String, Type)>> {
        let (owner, mut members) = (module.name(ty).unwrap_or_default().into_owned(), Vec::new());
        for member in members_of(module, ty) {
            let mut ty = self.ty(module, member.ty)?;
            if self
                .facts
                .booleans
                .contains(&(owner.clone(), member.name.clone()))
            {
                make_boolean(&mut ty);
            }
            members.push((name_or(&member.name, "m", members.len()), ty));
        }
        Ok(members)
    }

    /// `head` has all that identifies the struct apart from its members.
    pub(super) fn fingerprint_of(&self, head: &str, members: &[(String, Type)]) -> String {
        let members = members
            .iter()
            .map(|(name, ty)| format!(" {name} {}", self.fingerprint(ty)));
        let spelt = head.to_owned() + &String::from_iter(members);
        blake3::hash(spelt.as_bytes()).to_hex()[..16].to_owned()
    }

    fn fingerprint(&self, ty: &Type) -> String {
        match ty {
            Type::Array(element, length) => format!("{}{length:?}", self.fingerprint(element)),
            Type::Struct(id) => self.interface.structs[id.0].fingerprint.clone(),
            // What it points to may not have been read yet.
            Type::Address(id) => format!("&{}", self.interface.structs[id.0].name),
            other => format!("{other:?}"),
        }
    }
}

fn make_boolean(ty: &mut Type) {
    match ty {
        Type::Vector(scalar, _) => *scalar = Scalar::Bool,
        Type::Array(element, _) => make_boolean(element),
        _ => {}
    }
}
