//! Composes a WESL file, and what it reaches of the modules that it imports, into one WGSL text.
//!
//! Declarations are copied as they are written, apart from names, so every byte of the result leads
//! back to a file. A module in another language comes in as stubs, which the linker replaces.

pub mod callers;
pub mod conditions;
mod gather;
mod imports;
pub mod loading;
mod names;
mod resolve;
mod stubs;
pub mod syntax;

use std::ops::Range;
use std::sync::Arc;

use gather::{Gathered, Program};
use loading::{Loader, ModuleId, ParsedModules};
use naga::FastHashMap;
use resolve::{DeclarationId, Meaning};
use syntax::{DefinedAs, Syntax};

use super::composed::{Composed, Origin, Unit, UnitId};
use super::scan::Visibility;
use super::tokens::Tokens;
use crate::base::{Result, Set, Sort, TextFile};
use crate::compile::frontend::CompileState;
use crate::compile::request::Stop;

pub(super) fn compose(
    state: &mut CompileState,
    parsed: &ParsedModules,
    file: Arc<TextFile>,
    tokens: &Tokens,
) -> Result<Composed, Stop> {
    let root = Syntax::parse(file, tokens, state.request.defines)?;
    let gather = match state.request.options.only_declarations {
        true => gather::gather_data,
        false => gather::gather,
    };
    let mut loader = Loader::new(state, parsed, root);
    let program = gather(&mut loader)?;
    let names = names::assign(&loader, &program);
    let units = loader.modules.iter().enumerate().map(|(at, module)| Unit {
        file: module.syntax.file.clone(),
        defines: module.defines.clone(),
        features: module.syntax.features.clone(),
        is_foreign: module.foreign.is_some(),
        // The nearest import and the last are all that a long chain shows.
        chain: loader.chain(ModuleId(at)).take(64).collect(),
    });
    let mut writer = Writer {
        composed: Composed {
            units: units.collect(),
            ..Composed::default()
        },
        loader: &loader,
        names: &names,
    };
    writer.directives(&program);
    for gathered in &program.declarations {
        writer.declaration(gathered);
    }
    writer.origins(&program);
    Ok(writer.composed)
}

struct Writer<'w, 'a, 's> {
    composed: Composed,
    loader: &'w Loader<'a, 's>,
    names: &'w FastHashMap<DeclarationId, String>,
}

impl Writer<'_, '_, '_> {
    /// Writes the directives of each used module. Only the file's own `diagnostic`s apply globally.
    fn directives(&mut self, program: &Program) {
        let used = Set::<usize>::from_iter(program.declarations.iter().map(|it| it.id.module.0));
        let mut written = Set::new();
        for (at, module) in self.loader.modules.iter().enumerate() {
            for directive in &module.syntax.directives {
                if (at == 0 || used.contains(&at) && directive.rule.is_none())
                    && written.insert(&directive.text)
                {
                    let text = format!("{};\n", directive.text);
                    self.composed.write(UnitId(at), directive.start, &text);
                }
            }
        }
    }

    fn declaration(&mut self, Gathered { id, meanings, .. }: &Gathered) {
        let syntax = self.loader.syntax(id.module);
        let own = self.loader.declaration(*id);
        let unit = UnitId(id.module.0);
        for directive in &syntax.directives {
            if own.keyword == "fn"
                && id.module != ModuleId::ROOT
                && let Some(rule) = &directive.rule
                && !own.diagnostics.contains(rule)
            {
                let attribute = format!("@{} ", directive.text);
                self.composed.write(unit, directive.start, &attribute);
            }
        }
        let cuts = &syntax.cuts[syntax.cuts.partition_point(|it| it.start < own.bytes.start)..];
        let cuts = cuts.iter().take_while(|it| it.start < own.bytes.end);
        let mut edits: Vec<(Range<usize>, String)> =
            cuts.map(|it| (it.clone(), " ".into())).collect();
        if let Some(first) = self.loader.first_declaration(id.module, &own.name.text) {
            let site = own.name.start..own.name.start + own.name.text.len();
            edits.push((site, self.names[&first].clone()));
        }
        for (reference, meaning) in own.references.list.iter().zip(meanings) {
            let Some(text) = self.spell(meaning) else {
                continue;
            };
            if reference.path.len() > 1 || text != reference.path[0].text {
                edits.extend(reference.sites.iter().map(|it| (it.clone(), text.clone())));
            }
        }
        edits.order_by_key(|it| it.0.start);
        let mut copied = own.bytes.start;
        for (range, text) in edits {
            self.composed.copy(unit, copied..range.start.max(copied));
            self.composed.write(unit, range.start, &text);
            copied = range.end.max(copied);
        }
        self.composed.copy(unit, copied..own.bytes.end);
        self.composed.write(unit, own.bytes.end, "\n");
    }

    /// Returns `None` for a name that stays as it is.
    fn spell(&self, meaning: &Meaning) -> Option<String> {
        match meaning {
            Meaning::Declaration(id, member) => Some(self.names[id].clone() + member),
            Meaning::Text(text) => Some(text.clone()),
            Meaning::Predeclared => None,
        }
    }

    fn spell_define(&self, value: &DefinedAs, meanings: &[Meaning]) -> String {
        let mut text = value.text.clone();
        for (site, index) in value.names.iter().rev() {
            if let Some(name) = self.spell(&meanings[*index]) {
                text.replace_range(site.clone(), &name);
            }
        }
        text
    }

    fn origins(&mut self, program: &Program) {
        for &Gathered {
            id, ref meanings, ..
        } in &program.declarations
        {
            let (Some(name), own) = (self.names.get(&id), self.loader.declaration(id)) else {
                continue;
            };
            let foreign = self.loader.modules[id.module.0].foreign.as_ref();
            let declared = foreign
                .and_then(|it| it.1.symbols.get(&own.name.text))
                .unwrap_or(&own.name.text);
            let visibility = if id.module == ModuleId::ROOT {
                own.visibility
            } else {
                Visibility::Private
            };
            let origin = Origin {
                unit: UnitId(id.module.0),
                name: declared.clone(),
                exposed: declared.clone(),
                visibility,
                is_private: own.visibility == Visibility::Private,
                is_marked_private: own.is_marked_private,
                defined_as: own
                    .defined_as
                    .as_ref()
                    .map(|it| self.spell_define(it, meanings)),
            };
            self.composed.origins.insert(name.clone(), origin);
        }
        for (id, exposed) in program.reexports.iter().rev() {
            if id.module != ModuleId::ROOT
                && let Some(origin) = self.composed.origins.get_mut(&self.names[id])
            {
                (origin.exposed, origin.visibility) = (exposed.clone(), Visibility::Public);
            }
        }
    }
}
