//! The one worklist over imports and prototypes.

use super::candidates::Candidates;
use super::grouping;
use super::precedence::{PRECEDENCE, Supplier};
use crate::base::{Map, Result, Set};
use crate::compile::ModuleFile;
use crate::project::{BuildPlan, CompilationId, LinkInput, OutputPlan, Selection};
use crate::steps::Objects;

/// Finds what the outputs of one build need, and has it compiled.
pub(crate) struct Search<'a> {
    pub(super) plan: &'a BuildPlan,
    pub(super) libraries: Candidates<'a>,
    pub(super) fallbacks: Candidates<'a>,
    /// The functions that each composed module defines, by the name of its file.
    composed_functions: Map<String, Vec<String>>,
    /// What has to be compiled before the next round.
    wanted: Set<CompilationId>,
}

impl<'a> Search<'a> {
    pub fn new(plan: &'a BuildPlan) -> Self {
        let files = plan.discovery.as_ref().map_or(&[][..], |it| &it.files);
        Self {
            plan,
            libraries: Candidates::new(files, Supplier::Library),
            fallbacks: Candidates::new(files, Supplier::Fallback),
            composed_functions: Map::new(),
            wanted: Set::new(),
        }
    }

    /// Returns all outputs, sorted by name, each with every input that it needs.
    pub fn run(&mut self, objects: &mut Objects) -> Result<Vec<OutputPlan>> {
        let ids = (0..objects.compilations.len()).map(CompilationId);
        let required =
            ids.filter(|&id| objects.compilations.get(id).selection != Selection::OnDemand);
        objects.compile(Vec::from_iter(required));

        let mut outputs = match &self.plan.discovery {
            Some(discovery) => grouping::outputs(discovery, objects)?,
            None => Vec::new(),
        };
        let discovered = outputs.len();
        outputs.extend(self.plan.listed.iter().cloned());
        self.complete(&mut outputs, discovered, objects)?;
        grouping::sort(&mut outputs, objects)?;
        Ok(outputs)
    }

    /// Adds to each output every input that it needs. The first `discovered` of them were grouped by a guess.
    pub fn complete(
        &mut self,
        outputs: &mut [OutputPlan],
        discovered: usize,
        objects: &mut Objects,
    ) -> Result<()> {
        let mut unfinished = Vec::from_iter(0..outputs.len());
        while !unfinished.is_empty() {
            for at in std::mem::take(&mut unfinished) {
                if !self.extend(&mut outputs[at], at < discovered, objects)? {
                    unfinished.push(at);
                }
            }
            // A library has to compile once it is tried, while a fallback need not.
            for &id in self
                .wanted
                .iter()
                .filter(|id| self.libraries.tried.contains(id))
            {
                objects.compilations.select(id, Selection::Matched);
            }
            objects.compile(std::mem::take(&mut self.wanted));
        }
        Ok(())
    }

    /// The discovered files of which the build has learnt nothing but their role.
    pub fn unopened(&self) -> impl Iterator<Item = CompilationId> {
        let files = self
            .libraries
            .unopened
            .iter()
            .chain(&self.fallbacks.unopened);
        files.map(|it| it.compilation)
    }

    /// Adds to `output` what its members import, and then the suppliers of their prototypes.
    /// Returns whether the output is complete.
    fn extend(
        &mut self,
        output: &mut OutputPlan,
        is_discovered: bool,
        objects: &mut Objects,
    ) -> Result<bool> {
        let mut present = add_imports(output, objects);
        let members = Vec::from_iter(output.compilations());
        if members.iter().any(|&id| !objects.is_compiled(id)) {
            self.wanted.extend(members);
            return Ok(false);
        }
        let mut pending = Vec::from_iter(members.iter().flat_map(|&id| prototypes(id, objects)));
        if pending.is_empty() {
            return Ok(true);
        }
        let composed = self.composed_modules(&members, objects)?;
        let summaries = members.iter().filter_map(|&id| objects.summary(id));
        let exports = Set::from_iter(summaries.flat_map(|it| &it.exports));
        // Files are grouped by a guess. Unless they import modules, a library that defines the same
        // function as one of them is linked in too, so that the linker reports the conflict.
        let is_guessed =
            is_discovered && composed.is_empty() && output.members.iter().all(|it| !it.is_internal);
        let takes_libraries = !output.options.flags.allow_partial_linkage;

        let (mut modules, mut libraries, mut is_known) = (Set::new(), Set::new(), true);
        while let Some(name) = pending.pop() {
            for supplier in PRECEDENCE {
                let candidates = match supplier {
                    Supplier::Member if exports.contains(&name) && !is_guessed => break,
                    Supplier::Member => continue,
                    Supplier::ComposedModule => {
                        let defines = |&at: &usize| {
                            self.composed_functions[&composed[at].1.name].contains(&name)
                        };
                        let found = Vec::from_iter((0..composed.len()).filter(defines));
                        modules.extend(&found);
                        if found.is_empty() { continue } else { break }
                    }
                    Supplier::Library if takes_libraries => &mut self.libraries,
                    Supplier::Fallback if takes_libraries && !exports.contains(&name) => {
                        &mut self.fallbacks
                    }
                    Supplier::Library | Supplier::Fallback => break,
                };
                match candidates.find(&name, &self.plan.listed, objects, &mut self.wanted) {
                    Some([]) => continue,
                    Some(found) => {
                        let new = found.iter().filter(|&&id| libraries.insert(id));
                        pending.extend(new.flat_map(|&id| prototypes(id, objects)));
                    }
                    None => is_known = false,
                }
                break;
            }
        }

        // The order of the members decides who keeps a contested binding. Modules come first, and
        // what they export may make a library needless. Libraries follow in the order of their paths.
        let count = output.members.len();
        for (importer, file) in modules.into_iter().map(|at: usize| &composed[at]) {
            if output
                .compilations()
                .all(|id| objects.name(id) != file.name)
            {
                output
                    .members
                    .push(LinkInput::imported(objects.add_module(*importer, file)?));
            }
        }
        if let Some(discovery) = self
            .plan
            .discovery
            .as_ref()
            .filter(|_| is_known && output.members.len() == count)
        {
            let ids = libraries
                .into_iter()
                .map(|id| discovery.compiled_for(id, &output.options));
            let new = Vec::from_iter(ids.filter(|&id| present.insert(id)));
            output
                .members
                .extend(new.into_iter().map(|id| LinkInput::new(id, None)));
        }
        Ok(is_known && output.members.len() == count)
    }

    /// Each module that one of `members` composes, with that member.
    fn composed_modules(
        &mut self,
        members: &[CompilationId],
        objects: &mut Objects,
    ) -> Result<Vec<(CompilationId, ModuleFile)>> {
        let of_member = |&id: &CompilationId| {
            objects
                .composed(id)
                .iter()
                .map(move |file| (id, file.clone()))
        };
        let composed = Vec::from_iter(members.iter().flat_map(of_member));
        for (_, file) in &composed {
            if !self.composed_functions.contains_key(&file.name) {
                let functions = file
                    .language
                    .frontend()
                    .defined_functions(&objects.source_of(file)?.bytes);
                self.composed_functions.insert(file.name.clone(), functions);
            }
        }
        Ok(composed)
    }
}

/// Adds the imported modules that are compiled apart, nearest first. Returns all members.
fn add_imports(output: &mut OutputPlan, objects: &Objects) -> Set<CompilationId> {
    let mut present = Set::from_iter(output.compilations());
    let mut at = 0;
    while let Some(member) = output.members.get(at) {
        let modules = objects.linked(member.compilation).iter().map(|it| it.1);
        output.members.extend(
            modules
                .filter(|&id| present.insert(id))
                .map(LinkInput::imported),
        );
        at += 1;
    }
    present
}

/// The functions that a compiled file needs from others, apart from those that it imports by a path.
pub(super) fn prototypes(id: CompilationId, objects: &Objects) -> Vec<String> {
    let is_imported = |file: &String| objects.linked(id).iter().any(|it| it.0.name == *file);
    let imports = objects.summary(id).into_iter().flat_map(|it| &it.imports);
    imports
        .filter(|it| !is_imported(&it.1))
        .map(|it| it.0.clone())
        .collect()
}
