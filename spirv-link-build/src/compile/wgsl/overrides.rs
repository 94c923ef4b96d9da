//! Edits the text so that naga can write a file whose `override`s are not all set.
//!
//! Each becomes a private variable that starts at its default, and each size that uses one becomes a
//! number. [`super::specialize`] then puts specialization constants in those places.

use super::composed::{Origin, UnitId};
use super::constants::{concrete_types, reached};
use super::edits::Edits;
use super::file::WgslFile;
use super::lexer::{Token, spell, spell_renamed};
use super::scan::Item;
use super::sizes::{self, OpenSizes, Size};
use crate::base::{GENERATED_IDS, Map, Result, Set};

/// The entry point that a library is given if it has initialisers to run.
pub(super) const DUMMY_MAIN: &str = "spirv_link_main";

/// The function that runs the initialisers in a file that has entry points.
pub(super) const INITIALISER: &str = "spirv_link_initialise";

/// What remains to be done in the module after naga has written it.
#[derive(Default)]
pub(super) struct Specializations {
    pub constants: Vec<Constant>,
    pub sizes: OpenSizes,
}

/// An override that becomes a specialization constant.
pub(super) struct Constant {
    pub name: String,
    /// The private variable that starts at its default.
    pub variable: String,
    /// A shader cannot ask whether a constant was set. So an override whose default follows another
    /// has a second constant, in this variable, with the same id and another default. The two are
    /// equal only if the application has set them.
    pub second_variable: Option<String>,
    pub id: u32,
}

/// What becomes of the sizes that use overrides.
#[derive(Clone, Copy)]
pub(super) enum Sizes {
    Open,
    /// Their overrides are fixed at their defaults, or at this number if they have none. This serves
    /// an output that wgpu loads as WGSL.
    Fixed(u32),
}

struct Lowering<'a> {
    source: &'a WgslFile<'a>,
    /// The overrides that no define sets, each after those that its default uses.
    open: Vec<&'a Item<'a>>,
    by_name: Map<&'a str, &'a Item<'a>>,
    types: Map<String, String>,
    /// The overrides that become constants.
    fixed: Set<&'a str>,
    constants: Vec<Constant>,
}

pub(super) fn lower(
    source: &WgslFile,
    parsed: &naga::Module,
    choice: Sizes,
    edits: &mut Edits,
) -> Result<Specializations> {
    let unset = source
        .declared_with("override")
        .filter(|item| !source.is_set(item));
    let by_name: Map<_, _> = unset.map(|item| (item.name.text, item)).collect();
    let find = |it: &naga::Override| Some((*by_name.get(it.name.as_deref()?)?, it.id));
    let (open, ids): (Vec<_>, Vec<_>) = parsed.overrides.iter().filter_map(|it| find(it.1)).unzip();
    let found = sizes::find(source, &|name| by_name.contains_key(name));
    let mut lowering = Lowering {
        source,
        open,
        by_name,
        types: concrete_types(parsed),
        fixed: Set::new(),
        constants: Vec::new(),
    };
    let (sizes, unset_size) = match choice {
        Sizes::Open => (sizes::leave_open(source, parsed, &found, edits)?, 0),
        Sizes::Fixed(unset_size) => {
            lowering.fix(&found);
            (OpenSizes::default(), unset_size)
        }
    };
    let statements = lowering.declare(&ids, unset_size, edits);
    lowering.initialise(statements, edits);
    let constants = lowering.constants;
    Ok(Specializations { constants, sizes })
}

fn default_of(name: &str) -> String {
    format!("spirv_link_default_{name}")
}

impl<'a> Lowering<'a> {
    /// The open overrides that `tokens` use.
    fn used_in(&self, tokens: &'a [Token<'a>]) -> Vec<&'a str> {
        let is_use = |at: usize| {
            let is_member = at > 0 && tokens[at - 1].text == ".";
            let is_declared = tokens.get(at + 1).is_some_and(|next| next.text == ":");
            !is_member && !is_declared && self.by_name.contains_key(tokens[at].text)
        };
        (0..tokens.len())
            .filter(|&at| is_use(at))
            .map(|at| tokens[at].text)
            .collect()
    }

    fn is_open(&self, name: &str) -> bool {
        self.by_name.contains_key(name) && !self.fixed.contains(name)
    }

    fn follows_open(&self, item: &Item<'a>) -> bool {
        self.used_in(item.value)
            .iter()
            .any(|name| self.is_open(name))
    }

    fn fix(&mut self, sizes: &[Size<'a>]) {
        let used = sizes.iter().flat_map(|it| self.used_in(it.tokens));
        let roots = Vec::from_iter(used.map(|name| self.by_name[name]));
        self.fixed = reached(self.source, roots)
            .iter()
            .map(|it| it.name.text)
            .collect();
    }

    /// Replaces each declaration. Returns the statements that work out the dependent ones.
    fn declare(&mut self, ids: &[Option<u16>], unset_size: u32, edits: &mut Edits) -> String {
        let origin = |item: &Item| self.source.origin(item.name.text);
        let stated = self.open.iter().zip(ids);
        let stated = stated.filter_map(|(item, &id)| Some((origin(item).unit, id?.into())));
        let mut taken: Set<(UnitId, u32)> = stated.collect();
        let mut without_default = Set::new();
        let mut statements = String::new();
        for (&item, &id) in self.open.iter().zip(ids) {
            let name = item.name.text;
            let ty = self.types.get(name).map_or("", String::as_str);
            let (value, default) = (spell(item.value), default_of(name));
            let mut constant = Constant {
                name: name.into(),
                variable: name.into(),
                second_variable: None,
                id: id.map_or_else(|| free_id(&origin(item), &mut taken), u32::from),
            };
            let used = self.used_in(item.value);
            let mut text = if self.fixed.contains(name) {
                let value = if value.is_empty() {
                    format!("{ty}({unset_size})")
                } else {
                    value.clone()
                };
                // The linker gives this unused constant an id, which the WGSL output uses.
                constant.variable = default.clone();
                format!("const {name}: {ty} = {value}; var<private> {default}: {ty} = {name};")
            } else {
                let start =
                    if value.is_empty() || used.iter().any(|it| without_default.contains(it)) {
                        without_default.insert(name);
                        format!("{ty}(0)")
                    } else {
                        spell_renamed(item.value, |word| {
                            self.is_open(word).then(|| default_of(word))
                        })
                    };
                format!("const {default}: {ty} = {start}; var<private> {name}: {ty} = {default};")
            };
            if self.follows_open(item) {
                let second = format!("spirv_link_second_{name}");
                text += &format!(" var<private> {second}: {ty} = {default};");
                statements += &format!("if {name} != {second} {{ {name} = {value}; }} ");
                constant.second_variable = Some(second);
            }
            edits.replace(item.range(), text);
            self.constants.push(constant);
        }
        statements
    }

    /// Makes `statements`, and the initialisers that use overrides, run before any entry point.
    fn initialise(&self, mut statements: String, edits: &mut Edits) {
        let variables = self.source.declared_with("var");
        for item in variables.filter(|item| item.space == "private" && self.follows_open(item)) {
            let name = item.name.text;
            let ty = self.types.get(name).map_or("", String::as_str);
            edits.replace(item.range(), format!("var<private> {name}: {ty};"));
            statements += &format!("{name} = {}; ", spell(item.value));
        }
        if statements.is_empty() {
            return;
        }
        let cause = self.open.first().map_or(0, |item| item.range().start);
        let functions = self.source.declared_with("fn");
        let entries = Vec::from_iter(functions.filter(|item| item.is_entry_point()));
        let header = match entries.is_empty() {
            true => format!("@compute @workgroup_size(1) fn {DUMMY_MAIN}"),
            false => format!("fn {INITIALISER}"),
        };
        edits.append(cause, format!("{header}() {{ {statements}}}"));
        for entry in entries {
            edits.replace(entry.stop.range(), format!("{{ {INITIALISER}();"));
        }
    }
}

/// Derives an id from the name, so that two files that declare the same override share it.
fn free_id(origin: &Origin, taken: &mut Set<(UnitId, u32)>) -> u32 {
    let [low, high, ..] = *blake3::hash(origin.exposed.as_bytes()).as_bytes();
    let first = GENERATED_IDS.start
        + u32::from(u16::from_le_bytes([low, high])) % (GENERATED_IDS.end - GENERATED_IDS.start);
    (first..GENERATED_IDS.end)
        .chain(0..)
        .find(|&id| taken.insert((origin.unit, id)))
        .unwrap_or(first)
}
