//! Collects the declarations that a file reaches.

use std::collections::VecDeque;

use naga::{FastHashMap, FastHashSet};

use super::loading::{Loader, ModuleId};
use super::resolve::{DeclarationId, Meaning, is_predeclared};
use super::syntax::Declaration;
use crate::base::{Diagnostic, Error, Result};
use crate::compile::request::Stop;
use crate::compile::text::fault;
use crate::compile::wgsl::scan::Visibility;

pub(super) struct Gathered {
    pub id: DeclarationId,
    /// The name by which it was first reached, which it keeps if that is free.
    pub preferred_name: String,
    /// The meaning of each of its references.
    pub meanings: Vec<Meaning>,
}

#[derive(Default)]
pub(super) struct Program {
    /// The file's own declarations come first, and then the others, depth first.
    pub declarations: Vec<Gathered>,
    /// What the file re-exports, each with its name there.
    pub reexports: Vec<(DeclarationId, String)>,
    /// Maps each struct that another language's module repeats to its original.
    pub same: FastHashMap<DeclarationId, DeclarationId>,
}

impl Loader<'_, '_> {
    pub fn declaration(&self, id: DeclarationId) -> &Declaration {
        &self.syntax(id.module).declarations[id.index]
    }
}

struct Gatherer<'l, 'a, 's> {
    loader: &'l mut Loader<'a, 's>,
    program: Program,
    seen: FastHashSet<DeclarationId>,
    /// The modules whose `const_assert`s have been added.
    asserted: FastHashSet<ModuleId>,
    faults: Vec<Diagnostic>,
    is_waiting: bool,
}

/// One bad import causes an error at every use, so errors are capped.
const MAX_FAULTS: usize = 20;

pub(super) fn gather(loader: &mut Loader) -> Result<Program, Stop> {
    let root = loader.modules[0].syntax.clone();
    let mut gatherer = Gatherer::new(loader);
    let mut reached = Vec::new();
    for (index, own) in root.declarations.iter().enumerate() {
        if own.keyword == "fn"
            && own.visibility == Visibility::Private
            && !own.name.text.starts_with('_')
            && own.is_entry_point
        {
            return Err(fault("an entry point cannot be `private`")
                .label(root.label(&own.name, ""))
                .into());
        }
        let module = ModuleId::ROOT;
        reached.extend(gatherer.visit(DeclarationId { module, index }, own.name.text.clone()));
    }
    for import in root.imports.iter().filter(|it| it.is_public) {
        let meaning = gatherer.loader.reexported(ModuleId::ROOT, import, 0);
        if let Meaning::Declaration(id, member) = gatherer.or_predeclared(meaning)
            && member.is_empty()
        {
            let name = import.name.text.clone();
            gatherer.program.reexports.push((id, name));
        }
    }
    let mut pending = [gatherer.program.reexports.clone(), reached].concat();
    pending.reverse();
    while let Some((id, preferred_name)) = pending.pop() {
        if id.module != ModuleId::ROOT && gatherer.seen.insert(id) {
            pending.extend(
                gatherer
                    .visit_with_related(id, &preferred_name)
                    .into_iter()
                    .rev(),
            );
        }
    }
    if gatherer.is_waiting {
        return Err(Stop::WaitingForImports);
    }
    Error::check(gatherer.faults)?;
    let mut program = gatherer.program;
    let own = program
        .declarations
        .iter()
        .filter(|it| it.id.module == ModuleId::ROOT);
    let used = own.flat_map(|it| &root.declarations[it.id.index].references.list);
    let used = FastHashSet::from_iter(used.map(|it| &it.path[0].text));
    for import in &root.imports {
        if import.name.text != "*" && !used.contains(&import.name.text) {
            loader.check_unused(import);
        }
    }
    program.merge_same_structs(loader);
    Ok(program)
}

/// Collects only the file's constants and structs. One that needs something that is missing, such as a
/// define, is left out, since no shader may be using it.
pub(super) fn gather_data(loader: &mut Loader) -> Result<Program, Stop> {
    let root = loader.modules[0].syntax.clone();
    let own = root
        .declarations
        .iter()
        .enumerate()
        .filter(|it| it.1.is_data);
    let own = own.map(|(index, it)| {
        (
            DeclarationId {
                module: ModuleId::ROOT,
                index,
            },
            it.name.text.clone(),
        )
    });
    let (mut gatherer, mut pending) = (Gatherer::new(loader), VecDeque::from_iter(own));
    while let Some((id, name)) = pending.pop_front() {
        if gatherer.seen.insert(id) {
            pending.extend(gatherer.visit(id, name));
            gatherer.faults.clear();
        }
    }
    if gatherer.is_waiting {
        return Err(Stop::WaitingForImports);
    }
    let mut program = gatherer.program;
    let (mut users, mut broken) = (FastHashMap::<_, Vec<_>>::default(), Vec::new());
    for gathered in &program.declarations {
        let references = &loader.declaration(gathered.id).references.list;
        for (reference, meaning) in references.iter().zip(&gathered.meanings) {
            match (meaning, &reference.path[..]) {
                (Meaning::Declaration(used, _), _) => {
                    users.entry(*used).or_default().push(gathered.id)
                }
                (Meaning::Predeclared, [name]) if is_predeclared(&name.text) => {}
                (Meaning::Predeclared, _) => broken.push(gathered.id),
                (Meaning::Text(_), _) => {}
            }
        }
    }
    let mut left_out = FastHashSet::default();
    while let Some(id) = broken.pop() {
        left_out.insert(id);
        broken.extend(users.remove(&id).into_iter().flatten());
    }
    program.declarations.retain(|it| !left_out.contains(&it.id));
    program.merge_same_structs(loader);
    Ok(program)
}

impl Program {
    fn merge_same_structs(&mut self, loader: &Loader) {
        self.same = same_structs(loader, &self.declarations);
        self.declarations
            .retain(|it| !self.same.contains_key(&it.id));
    }
}

impl<'l, 'a, 's> Gatherer<'l, 'a, 's> {
    fn new(loader: &'l mut Loader<'a, 's>) -> Self {
        Self {
            loader,
            program: Program::default(),
            seen: FastHashSet::default(),
            asserted: FastHashSet::default(),
            faults: Vec::new(),
            is_waiting: false,
        }
    }

    /// A name that has no meaning yet counts as a built-in, so that the search goes on.
    fn or_predeclared(&mut self, meaning: Result<Meaning, Stop>) -> Meaning {
        match meaning {
            Ok(meaning) => return meaning,
            Err(Stop::WaitingForImports | Stop::WaitingForBatch) => self.is_waiting = true,
            Err(Stop::Failed(mut error)) => {
                error.diagnostics.retain(|it| !self.faults.contains(it));
                self.faults.append(&mut error.diagnostics);
            }
        }
        Meaning::Predeclared
    }

    /// Also visits the other declarations of its name, and the assertions of its module.
    fn visit_with_related(
        &mut self,
        id: DeclarationId,
        preferred_name: &str,
    ) -> Vec<(DeclarationId, String)> {
        let syntax = self.loader.syntax(id.module).clone();
        let mut indices = Vec::new();
        if self.asserted.insert(id.module) {
            indices.extend(
                (0..syntax.declarations.len())
                    .filter(|&at| syntax.declarations[at].keyword == "const_assert"),
            );
        }
        indices.extend(&syntax.names[&syntax.declarations[id.index].name.text]);
        indices
            .into_iter()
            .flat_map(|index| self.visit(DeclarationId { index, ..id }, preferred_name.into()))
            .collect()
    }

    /// Adds a declaration, and returns those that it refers to, with the names that it uses for them.
    fn visit(&mut self, id: DeclarationId, preferred_name: String) -> Vec<(DeclarationId, String)> {
        let syntax = self.loader.syntax(id.module).clone();
        let (mut meanings, mut reached) = (Vec::new(), Vec::new());
        for reference in &syntax.declarations[id.index].references.list {
            if self.faults.len() >= MAX_FAULTS {
                break;
            }
            let meaning = self.loader.resolve(id.module, &reference.path);
            let meaning = self.or_predeclared(meaning);
            if let Meaning::Declaration(other, member) = &meaning
                && !self.seen.contains(other)
            {
                let name = if member.is_empty() {
                    &reference.path[reference.path.len() - 1]
                } else {
                    &self.loader.declaration(*other).name
                };
                reached.push((*other, name.text.clone()));
            }
            meanings.push(meaning);
        }
        let ambiguity = self.loader.check_late_uses(id);
        self.or_predeclared(ambiguity.map(|()| Meaning::Predeclared));
        self.program.declarations.push(Gathered {
            id,
            preferred_name,
            meanings,
        });
        reached
    }
}

/// A module in another language declares again the structs that it took from WGSL, or from a header
/// that others include too. WGSL would take those for other types.
fn same_structs(
    loader: &Loader,
    declarations: &[Gathered],
) -> FastHashMap<DeclarationId, DeclarationId> {
    let structs = declarations.iter().map(|it| it.id);
    let structs = structs.map(|id| (id, &loader.modules[id.module.0], loader.declaration(id)));
    let (foreign, own): (Vec<_>, Vec<_>) = structs
        .filter(|it| it.2.keyword == "struct")
        .partition(|it| it.1.foreign.is_some());
    let by_origin = FastHashMap::from_iter(
        own.iter()
            .map(|(id, module, it)| ((&module.syntax.file.name, &it.name.text), *id)),
    );
    let mut by_fingerprint = FastHashMap::default();
    let pairs = foreign.iter().filter_map(|&(id, module, declaration)| {
        let (interface, stubs) = &**module.foreign.as_ref()?;
        let described = &interface.structs[stubs.structs.get(&declaration.name.text)?.0];
        let original = described
            .origin
            .as_ref()
            .and_then(|(file, name)| by_origin.get(&(file, name)));
        let first = *by_fingerprint
            .entry(&described.fingerprint)
            .or_insert(*original.unwrap_or(&id));
        (first != id).then_some((id, first))
    });
    pairs.collect()
}
