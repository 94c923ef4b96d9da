//! Decides what the module `testing` holds: a Rust function for each function of the tested modules.

use super::names::{Case, Identifier, Namer};
use super::rust_type::RustType;
use super::structs::Structs;
use super::translator::{EndPadding, Translator};
use crate::base::{Map, Set, Sort};
use crate::emit::options::{LinkedOutput, TestedFile, TestedFunction};
use crate::reflect::{Access, BindingKind, CALLS_BUFFER, CallValue, Shape, TypeId, module_name};

/// A folder or a file below the root, or both if they have one name.
#[derive(Default)]
pub struct TestModule<'a> {
    pub name: Identifier,
    pub file: Option<&'a str>,
    pub functions: Vec<TestFunction<'a>>,
    /// The name of each function that cannot be called, with the reason.
    pub left_out: Vec<(&'a str, String)>,
    pub children: Vec<Self>,
}

pub struct TestFunction<'a> {
    pub source: &'a TestedFunction<'a>,
    pub name: Identifier,
    pub batch_name: Identifier,
    /// The binding of the buffer that holds the calls, and the size of one call in it.
    pub calls: (u32, u64),
    pub values: Vec<TestValue<'a>>,
    pub resources: Vec<TestResource>,
}

pub struct TestValue<'a> {
    pub source: &'a CallValue,
    pub name: Identifier,
    pub ty: RustType,
    pub offset: u64,
}

pub struct TestResource {
    pub name: Identifier,
    pub binding: u32,
    pub kind: TestResourceKind,
}

pub enum TestResourceKind {
    Buffer(TestBuffer),
    Texture,
    Sampler,
}

pub struct TestBuffer {
    /// What comes before the array without a length, if anything does.
    pub head: Option<RustType>,
    /// The element of that array, with its offset and its stride.
    pub items: Option<(RustType, u64, u64)>,
    pub least_size: u64,
    pub is_written: bool,
}

pub struct TestBuilder<'m, 's> {
    pub structs: &'m mut Structs<'s>,
    pub is_for_wgpu: bool,
}

impl TestBuilder<'_, '_> {
    /// The paths of `files` agree in their first `depth` segments.
    pub fn module<'a>(
        &mut self,
        name: Identifier,
        files: Vec<&'a TestedFile<'a>>,
        depth: usize,
    ) -> TestModule<'a> {
        let mut module = TestModule {
            name,
            ..TestModule::default()
        };
        let mut below = Map::<&str, Vec<_>>::new();
        for file in files {
            match file.path.get(depth) {
                Some(segment) => below.entry(segment).or_default().push(file),
                None if module.file.is_none() => self.add_functions(file, &mut module),
                None => {}
            }
        }
        let names = Namer::new(Case::Snake).all(below.keys());
        for (name, files) in names.into_iter().zip(below.into_values()) {
            module.children.push(self.module(name, files, depth + 1));
        }
        module
    }

    fn add_functions<'a>(&mut self, file: &'a TestedFile<'a>, module: &mut TestModule<'a>) {
        module.file = Some(file.file);
        module.left_out.extend(
            file.left_out
                .iter()
                .map(|&(name, reason)| (name, reason.into())),
        );
        let mut namer = Namer::new(Case::Snake);
        let names = namer.all(file.functions.iter().map(|it| it.name));
        for (source, name) in file.functions.iter().zip(names) {
            let batch_name = namer.one(&format!("{} batch", name.word));
            match self.function(source, file.file, [name, batch_name]) {
                Ok(function) => module.functions.push(function),
                Err(reason) => module.left_out.push((source.name, reason)),
            }
        }
    }

    fn function<'a>(
        &mut self,
        source: &'a TestedFunction<'a>,
        file: &'a str,
        [name, batch_name]: [Identifier; 2],
    ) -> Result<TestFunction<'a>, String> {
        let reflection = source.reflection;
        let output = LinkedOutput::of_types(module_name(file), reflection, source.codegen_info);
        let mut translator = Translator::new(self.structs, output, self.is_for_wgpu);
        let mut namer = Namer::new(Case::Snake);
        namer.all(["gpu", "inputs", "returned"]);
        let (calls, mut others): (Vec<_>, Vec<_>) = reflection
            .bindings
            .iter()
            .partition(|it| it.name == CALLS_BUFFER);
        let members_of = |ty: TypeId| match &reflection[ty].shape {
            Shape::Struct { members, .. } => &members[..],
            _ => &[],
        };
        let array = calls.first().and_then(|it| members_of(it.ty?).first());
        let Some(&Shape::Array {
            element, stride, ..
        }) = array.map(|it| &reflection[it.ty].shape)
        else {
            return Err("its arguments have no layout".into());
        };
        let names = namer.all(
            source
                .values
                .iter()
                .map(|it| it.name.as_deref().unwrap_or("result")),
        );
        let values = source.values.iter().zip(names).zip(members_of(element));
        let values = values.map(|((source, name), member)| TestValue {
            source,
            name,
            ty: translator.value(member.ty),
            offset: member.offset,
        });
        let values = values.collect();

        others.order_by_key(|it| (&it.name, &it.source));
        let mut resources = Vec::new();
        for binding in others {
            let kind = match (binding.kind, binding.ty) {
                _ if binding.array => {
                    return Err(format!("it uses the array of resources `{}`", binding.name));
                }
                (_, Some(ty)) => buffer(
                    &mut translator,
                    ty,
                    (&binding.name, &binding.source),
                    binding.access != Access::Read,
                )?,
                (BindingKind::Sampler, _) => TestResourceKind::Sampler,
                (BindingKind::SampledImage | BindingKind::StorageImage, _) => {
                    TestResourceKind::Texture
                }
                (kind, _) => return Err(format!("it uses the {} `{}`", kind.name(), binding.name)),
            };
            resources.push(TestResource {
                name: namer.one(&binding.name),
                binding: binding.binding,
                kind,
            });
        }
        if let Some(block) = reflection.push_constants.first() {
            let kind = buffer(
                &mut translator,
                block.ty,
                (&block.name, &block.source),
                false,
            )?;
            resources.push(TestResource {
                name: namer.one(&block.name),
                binding: reflection.bindings.len() as u32,
                kind,
            });
        }
        Ok(TestFunction {
            source,
            name,
            batch_name,
            calls: (calls[0].binding, stride),
            values,
            resources,
        })
    }
}

fn buffer<'a>(
    translator: &mut Translator<'a, '_, '_>,
    ty: TypeId,
    place: (&str, &'a str),
    is_written: bool,
) -> Result<TestResourceKind, String> {
    let block = translator.block(ty, place, EndPadding::Kept);
    let Some((block, definition)) =
        block.and_then(|it| Some((it.clone(), translator.definition(&it)?.clone())))
    else {
        return Err(format!("Rust has no type for `{}`", place.0));
    };
    let head = match &definition.fields[..] {
        [] => None,
        // The struct is only ours, around a buffer that holds a plain value.
        [only] if only.name == "value" && definition.name == place.0 => Some(only.ty.clone()),
        _ => Some(block),
    };
    let items = definition
        .runtime_array
        .map(|it| (it.first.ty, it.first.offset, it.stride));
    Ok(TestResourceKind::Buffer(TestBuffer {
        head,
        items,
        least_size: translator.layouts[ty.0].size,
        is_written,
    }))
}

/// The features of wgpu that any of the functions needs. Their push constants have become buffers.
pub fn test_features<'a>(files: &[TestedFile<'a>]) -> Vec<&'a str> {
    let all = files
        .iter()
        .flat_map(|it| &it.functions)
        .flat_map(|it| &it.reflection.wgpu_features);
    let all = all
        .map(String::as_str)
        .filter(|it| !matches!(*it, "IMMEDIATES" | "PUSH_CONSTANTS"));
    Vec::from_iter(Set::from_iter(all))
}
