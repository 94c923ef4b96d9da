//! Finds where variables are declared whose names do not tell, such as a `static` of a function.

use super::origins::{Place, globals, variable_of};
use crate::base::{Location, Map, Set};
use crate::compile::preprocess::output::Preprocessed;
use crate::module::{Function, Id, Inst, Module, View};

/// `described` is `module` as Slang compiles it with full debug information.
pub(super) fn by_debug_info(module: &Module, described: &Module) -> Map<Id, Place> {
    let info = DebugInfo {
        module: described,
        sets: described.debug_sets(),
    };
    let mut places = Map::new();
    // An entry point gives every variable its first value, with no line.
    for function in described
        .functions
        .iter()
        .filter(|it| !described.is_entry_point(it.def.id))
    {
        info.add_first_uses(function, &mut places);
    }
    places.extend(
        described
            .globals
            .iter()
            .chain(&described.trailer)
            .filter_map(|&it| info.declaration(it)),
    );
    // Both modules have the variables of one name in the same order.
    let others = by_name(described);
    let pairs = by_name(module).into_iter().filter_map(|(name, ids)| {
        let others = others.get(&name).filter(|it| it.len() == ids.len())?;
        Some(ids.into_iter().zip(others))
    });
    Map::from_iter(
        pairs
            .flatten()
            .filter_map(|(id, other)| Some((id, places.get(other)?.clone()))),
    )
}

/// Reads the instructions of `NonSemantic.Shader.DebugInfo.100`.
struct DebugInfo<'a> {
    module: &'a Module,
    sets: Set<Id>,
}

impl DebugInfo<'_> {
    const GLOBAL_VARIABLE: u32 = 18;
    const LINE: u32 = 103;

    /// Returns no operands for another instruction than `number`.
    fn operands(&self, inst: Inst, number: u32) -> Vec<Id> {
        match self.module.view(inst) {
            View::ExtInst { operands, .. }
                if self.module.debug_number(inst, &self.sets) == Some(number) =>
            {
                operands.collect()
            }
            _ => Vec::new(),
        }
    }

    fn location(&self, [source, line, column]: [Id; 3]) -> Option<Location> {
        let View::ExtInst { mut operands, .. } = self.module.view_of(source) else {
            return None;
        };
        let [line, column] =
            [line, column].map(|id| self.module.constant_bits(id).unwrap_or(0) as u32);
        let file = self.module.text(self.module.def(operands.next()?));
        (line > 0).then(|| Location::new(file, line, column))
    }

    fn declaration(&self, inst: Inst) -> Option<(Id, Place)> {
        let [_, _, source, line, column, _, _, variable, ..] =
            self.operands(inst, Self::GLOBAL_VARIABLE)[..]
        else {
            return None;
        };
        Some((
            variable,
            Place::Declared(self.location([source, line, column])?),
        ))
    }

    fn add_first_uses(&self, function: &Function, places: &mut Map<Id, Place>) {
        let (module, mut current, mut counts) = (self.module, None, Map::new());
        for &inst in &function.body {
            if let [source, line, _, column, ..] = self.operands(inst, Self::LINE)[..] {
                current = self.location([source, line, column]);
            }
            let Some(here) = current
                .as_ref()
                .filter(|_| module.debug_number(inst, &self.sets).is_none())
            else {
                continue;
            };
            for id in module.used_ids(inst).filter(|&id| module.is_state(id)) {
                let position = |it: &Location| (it.line, it.column);
                if !matches!(places.get(&id), Some(Place::Used(it, _)) if position(it) <= position(here))
                {
                    let count = counts.entry((module.name(id), position(here))).or_insert(0);
                    places.insert(id, Place::Used(here.clone(), *count));
                    *count += 1;
                }
            }
        }
    }
}

fn by_name(module: &Module) -> Map<String, Vec<Id>> {
    let mut found = Map::<String, Vec<Id>>::new();
    for id in globals(module) {
        found
            .entry(module.name(id).unwrap_or_default().into())
            .or_default()
            .push(id);
    }
    found
}

/// For DXC, which has no such debug information for a `static`: the first statement that declares its name.
pub(super) fn by_text(module: &Module, shader: &Preprocessed) -> Map<Id, Place> {
    let mut declared = Map::new();
    for statement in shader.tokens.split(|it| b";{}".contains(&it.first_byte())) {
        if statement.iter().any(|it| it.is("static")) {
            for pair in statement
                .windows(2)
                .filter(|it| it[0].is_name() || it[0].is(",") || it[0].is(">"))
            {
                declared.entry(&*pair[1].text).or_insert(pair[1].place);
            }
        }
    }
    let places = globals(module)
        .into_iter()
        .filter(|&id| module.is_state(id))
        .filter_map(|id| {
            let name = module.name(id)?;
            let place = declared.get(variable_of(name.trim_start_matches("init.done.")))?;
            Some((id, Place::Declared(shader.location(*place))))
        });
    places.collect()
}
