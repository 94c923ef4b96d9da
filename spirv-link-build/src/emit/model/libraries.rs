//! Arranges the constants and structs of the project's libraries as a tree of Rust modules.

use super::family::TypeAlias;
use super::names::{Case, Identifier, Namer};
use super::struct_names::StructNames;
use super::structs::Structs;
use super::translator::{EndPadding, Translator};
use crate::base::Map;
use crate::emit::options::{Library, LinkedOutput};
use crate::reflect::{Constant, Shape, module_name};

/// A folder or a file below the root, or both if they have one name.
#[derive(Default)]
pub struct LibraryModule<'a> {
    pub name: Identifier,
    pub library: Option<&'a Library>,
    pub constants: Vec<(Identifier, &'a Constant)>,
    /// Each comes with the struct's name in the shader.
    pub aliases: Vec<(TypeAlias, &'a str)>,
    pub children: Vec<Self>,
}

pub struct LibraryBuilder<'a, 'm, 's> {
    pub structs: &'m mut Structs<'s>,
    pub types_module: &'m Identifier,
    pub is_for_wgpu: bool,
    pub libraries: &'a [Library],
}

impl<'a> LibraryBuilder<'a, '_, '_> {
    /// Returns `None` if no library declares anything.
    pub fn build(mut self, name: impl FnOnce() -> Identifier) -> Option<LibraryModule<'a>> {
        let all = Vec::from_iter(self.libraries);
        (!all.is_empty()).then(|| self.module(name(), all, 0))
    }

    /// The paths of `libraries` agree in their first `depth` segments.
    fn module(
        &mut self,
        name: Identifier,
        libraries: Vec<&'a Library>,
        depth: usize,
    ) -> LibraryModule<'a> {
        let mut module = LibraryModule {
            name,
            ..LibraryModule::default()
        };
        let mut below = Map::<&str, Vec<_>>::new();
        for library in libraries {
            match library.path.get(depth) {
                Some(segment) => below.entry(segment).or_default().push(library),
                None => module.library = module.library.or(Some(library)),
            }
        }
        if let Some(library) = module.library {
            let constants = &library.items.info.constants;
            let names = Namer::new(Case::Upper).all(constants.iter().map(|it| &it.name));
            module.constants = names.into_iter().zip(constants).collect();
            module.aliases = self.aliases(library);
        }
        let names = Namer::new(Case::Snake).all(below.keys());
        for (name, libraries) in names.into_iter().zip(below.into_values()) {
            module
                .children
                .push(self.module(name, libraries, depth + 1));
        }
        module
    }

    /// An output that has two structs of one name calls each after its module. The library's own
    /// struct takes that name too, so that the two are one type.
    fn names_in_outputs(&self, library: &'a Library) -> StructNames<'a> {
        let names = library.items.types.types.iter().filter_map(|ty| {
            let Shape::Struct { name, .. } = &ty.shape else {
                return None;
            };
            let mut qualified = (0..library.path.len())
                .map(|start| format!("{}_{name}", library.path[start..].join("_")));
            let taken = qualified.find(|it| self.structs.has_name(it))?;
            Some(((name.clone(), &*library.file), taken))
        });
        names.collect()
    }

    fn aliases(&mut self, library: &'a Library) -> Vec<(TypeAlias, &'a str)> {
        let items = &library.items;
        let output = LinkedOutput::of_types(module_name(&library.file), &items.types, &items.info);
        let renamed = self.names_in_outputs(library);
        let mut translator = Translator::new(self.structs, output, self.is_for_wgpu);
        translator.renamed = renamed;
        let mut found = Vec::new();
        for &id in &items.structs {
            let made = translator.block(id, ("", &library.file), EndPadding::Kept);
            if let (Shape::Struct { name, .. }, Some(made)) = (&items.types[id].shape, made) {
                found.extend(made.struct_identifier().map(|it| (&**name, it)));
            }
        }
        let names = Namer::new(Case::Camel).all(found.iter().map(|it| it.0));
        let aliases = names
            .into_iter()
            .zip(found)
            .map(|(name, (own, identifier))| {
                self.structs.document(&identifier, own, &items.docs);
                let target = self.types_module.join(&identifier);
                (TypeAlias { name, target }, own)
            });
        aliases.collect()
    }
}
