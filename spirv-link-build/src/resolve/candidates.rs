//! The discovered files that may supply a prototype, most of which are compiled only if they might.

use super::precedence::Supplier;
use crate::base::{Map, Set};
use crate::compile::FileRole;
use crate::project::{CompilationId, DiscoveredFile, OutputPlan};
use crate::steps::Objects;

/// The files of one kind of [`Supplier`].
#[derive(Default)]
pub(super) struct Candidates<'a> {
    /// The files that nothing has asked about yet.
    pub unopened: Vec<&'a DiscoveredFile>,
    /// The files whose functions only compiling them can tell.
    unknown: Vec<CompilationId>,
    /// The files whose text defines each function, until they move to `exporters`.
    definers: Map<String, Vec<CompilationId>>,
    /// The compiled libraries that export each function.
    pub exporters: Map<String, Vec<CompilationId>>,
    /// The files that have been compiled for a prototype's sake, or will be.
    pub tried: Set<CompilationId>,
}

impl<'a> Candidates<'a> {
    pub fn new(files: &'a [DiscoveredFile], kind: Supplier) -> Self {
        Self {
            unopened: files.iter().filter(|it| Supplier::of(it) == kind).collect(),
            ..Self::default()
        }
    }

    /// The libraries that export `name`. If some files have to be compiled before that is known,
    /// adds them to `wanted` and returns `None`. `listed` has the outputs of the tables.
    pub fn find(
        &mut self,
        name: &str,
        listed: &[OutputPlan],
        objects: &Objects,
        wanted: &mut Set<CompilationId>,
    ) -> Option<&[CompilationId]> {
        self.open(listed, objects);
        let files = self
            .unknown
            .iter()
            .chain(self.definers.get(name).into_iter().flatten());
        let uncompiled = Vec::from_iter(files.filter(|&&id| !objects.is_compiled(id)));
        if !uncompiled.is_empty() {
            self.tried.extend(uncompiled.iter().copied());
            wanted.extend(uncompiled);
            return None;
        }
        for id in self
            .unknown
            .drain(..)
            .chain(self.definers.remove(name).unwrap_or_default())
        {
            let summary = objects.summary(id).filter(|it| !it.has_entry_points);
            for export in summary.iter().flat_map(|it| &it.exports) {
                let exporters = self.exporters.entry(export.clone()).or_default();
                exporters.extend((!exporters.contains(&id)).then_some(id));
            }
        }
        Some(self.exporters.get(name).map_or(&[], Vec::as_slice))
    }

    fn open(&mut self, listed: &[OutputPlan], objects: &Objects) {
        if self.unopened.is_empty() {
            return;
        }
        // A table has compiled its files with settings of its own, which shows the ones that are no libraries.
        let members = listed.iter().flat_map(OutputPlan::compilations);
        let is_no_library = |&id: &_| objects.is_shader(id) || objects.error(id).is_some();
        let no_libraries = Set::from_iter(members.filter(is_no_library).map(|id| objects.name(id)));
        for file in self.unopened.drain(..) {
            let (id, compilation) = (file.compilation, objects.compilations.get(file.compilation));
            match file.role {
                _ if no_libraries.contains(objects.name(id)) => {}
                FileRole::Standalone | FileRole::Header => self.unknown.push(id),
                FileRole::Library | FileRole::Module | FileRole::Unclear => {
                    let frontend = compilation.language.frontend();
                    for name in frontend.defined_functions(&compilation.source.bytes) {
                        self.definers.entry(name).or_default().push(id);
                    }
                }
            }
        }
    }
}
