//! Runs compile actions in rounds, each after the modules that it turns out to import.

use std::sync::Arc;

use super::compiling::Objects;
use super::imports::Need;
use crate::base::{Diagnostic, ErrorKind, Map, Result, Set};
use crate::compile::{ModuleFile, ModulePackage};
use crate::host::consulted::Consulted;
use crate::project::crates::Packages;
use crate::project::discover::{ActionId, LoadedFile};

/// What only the main thread can use: finding crates, and noting files.
pub(super) struct Lookups<'a> {
    pub packages: &'a mut Packages,
    pub consulted: &'a mut Consulted,
}

/// The actions that wait for others.
#[derive(Default)]
struct Waiting {
    modules_of: Map<ActionId, Set<ActionId>>,
    importers_of: Map<ActionId, Vec<ActionId>>,
    /// Those that wait for the compiler.
    queued: Set<ActionId>,
}

impl Waiting {
    /// Returns whether `importer` waits no more.
    fn release(&mut self, importer: ActionId, module: ActionId) -> bool {
        let is_free = self
            .modules_of
            .get_mut(&importer)
            .is_some_and(|it| it.remove(&module) && it.is_empty());
        is_free && self.modules_of.remove(&importer).is_some()
    }

    /// Some actions that each wait for the next, and the last for the first. All that wait lead to one.
    fn cycle(&self) -> Option<Vec<ActionId>> {
        let (mut path, mut positions) = (Vec::new(), Map::new());
        let mut at = *self.modules_of.keys().next()?;
        while *positions.entry(at).or_insert(path.len()) == path.len() {
            path.push(at);
            at = *self.modules_of.get(&at)?.first()?;
        }
        Some(path.split_off(positions[&at]))
    }
}

impl Objects<'_> {
    /// Gives each of `ids` a result, and each module that they import.
    pub(super) fn run(&mut self, ids: &[ActionId], lookups: &mut Lookups) {
        let setup = self.build.setup;
        let progress = setup.console.progress("Compiling", ids.len());
        let (mut ready, mut waiting) = (Set::from_iter(ids.iter().copied()), Waiting::default());
        let mut is_first = true;
        while !ready.is_empty() {
            let round = Vec::from_iter(std::mem::take(&mut ready));
            let attempts = setup.jobs.map(&round, |&id| {
                if is_first {
                    progress.step(&self.actions[id.0].source.name);
                }
                self.attempt(id)
            });
            is_first = false;
            let mut unfinished = Vec::new();
            for (id, attempt) in round.into_iter().zip(attempts) {
                match attempt {
                    Ok(result) => {
                        self.results.insert(id, result);
                        let importers = waiting.importers_of.remove(&id).unwrap_or_default();
                        ready.extend(
                            importers
                                .into_iter()
                                .filter(|&importer| waiting.release(importer, id)),
                        );
                    }
                    Err(needs) if matches!(needs[..], [Need::Compiler(_)]) => {
                        waiting.queued.insert(id);
                    }
                    Err(needs) => unfinished.push((id, needs)),
                }
            }
            let mut wanted = Vec::new();
            for (id, needs) in unfinished {
                let modules = Set::from_iter(
                    needs
                        .into_iter()
                        .filter_map(|need| self.meet(id, need, lookups)),
                );
                for &module in &modules {
                    waiting.importers_of.entry(module).or_default().push(id);
                    wanted.push(module);
                }
                match modules.is_empty() {
                    true => drop(ready.insert(id)),
                    false => drop(waiting.modules_of.insert(id, modules)),
                }
            }
            ready.extend(
                wanted.into_iter().filter(|it| {
                    !waiting.modules_of.contains_key(it) && !waiting.queued.contains(it)
                }),
            );
            // As late as can be, so that few runs take them all.
            if ready.is_empty() && !waiting.queued.is_empty() {
                self.compilers.run_queued(&setup.jobs);
                ready = std::mem::take(&mut waiting.queued);
            }
            while ready.is_empty()
                && let Some(cycle) = waiting.cycle()
            {
                let (importer, module) = (cycle[cycle.len() - 1], cycle[0]);
                self.modules
                    .cycles
                    .insert([importer, module], self.refuse_cycle(&cycle));
                ready.extend(waiting.release(importer, module).then_some(importer));
            }
        }
    }

    /// Returns the action that `importer` has to wait for, if there is one.
    fn meet(&mut self, importer: ActionId, need: Need, lookups: &mut Lookups) -> Option<ActionId> {
        let file = match need {
            Need::Crate(user, name) => {
                // The importer gets the error, if there is one.
                let _ = self.find_crate(&user, &name, lookups);
                return None;
            }
            Need::Module(file) => file,
            Need::Twin(id) => return (!self.results.contains_key(&id)).then_some(id),
            Need::Compiler(_) => return None,
        };
        let id = self.module_action(importer, &file, lookups).ok()?;
        self.imported.insert(id);
        if self.interface(id).is_some() {
            return None;
        }
        self.results.remove(&id);
        Some(id)
    }

    pub(super) fn find_crate(
        &mut self,
        user: &str,
        name: &str,
        lookups: &mut Lookups,
    ) -> Result<Arc<ModulePackage>> {
        if let Some(known) = self.modules.krate(user, name) {
            return known.clone();
        }
        let found = lookups.packages.imported(user, name, lookups.consulted);
        self.names = lookups.packages.names.clone();
        self.modules
            .packages
            .extend(found.iter().map(|it| (it.key.clone(), it.clone())));
        self.modules
            .crates
            .push(((user.into(), name.into()), found.clone()));
        found
    }

    /// The compilation of `file`, as a library, for `importer`.
    pub(super) fn module_action(
        &mut self,
        importer: ActionId,
        file: &ModuleFile,
        lookups: &mut Lookups,
    ) -> Result<ActionId> {
        let key = (self.actions[importer.0].settings.digest, file.name.clone());
        if let Some(known) = self.modules.actions.get(&key) {
            return known.clone();
        }
        let count = self.actions.len();
        let id = self
            .source_of(file, lookups)
            .map(|source| self.actions.add_module(importer, file, source));
        if self.actions.len() > count {
            self.identify(&file.language, lookups.consulted);
        }
        self.modules.actions.insert(key, id.clone());
        id
    }

    /// Read once, so that all of a build's compilations of it agree.
    pub(super) fn source_of(
        &mut self,
        file: &ModuleFile,
        lookups: &mut Lookups,
    ) -> Result<Arc<LoadedFile>> {
        if self.sources.is_empty() {
            self.sources.extend(
                self.actions
                    .iter()
                    .map(|it| (it.source.path.clone(), it.source.clone())),
            );
        }
        if !self.sources.contains_key(&file.path) {
            let bytes = lookups
                .consulted
                .read(&file.path)
                .map_err(|cause| Diagnostic::io("read", file.name.as_ref(), cause))?;
            self.sources.insert(
                file.path.clone(),
                LoadedFile::new(&file.path, bytes, &self.names),
            );
        }
        Ok(self.sources[&file.path].clone())
    }

    fn refuse_cycle(&self, cycle: &[ActionId]) -> Diagnostic {
        const SHOWN: usize = 12;
        let names = cycle
            .iter()
            .chain(&cycle[..1])
            .take(SHOWN)
            .map(|id| &*self.actions[id.0].source.name);
        Diagnostic::new(
            ErrorKind::Compile,
            "these modules import each other, and not all of them are WGSL",
        )
        .note(Vec::from_iter(names).join(" imports "))
        .help("move what they share to a third module, or declare one function with a prototype")
    }
}
