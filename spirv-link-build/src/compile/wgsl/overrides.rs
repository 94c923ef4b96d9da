//! Edits the text so that naga can write a file whose `override`s are not all set.
//!
//! Each becomes a private variable that starts at its default. [`super::specialize`] then puts a
//! specialization constant in that default's place.

use super::composed::{Origin, UnitId};
use super::defines;
use super::edits::Edits;
use super::file::WgslFile;
use super::lexer::{Token, spell, spell_renamed};
use super::scan::Item;
use crate::base::{Diagnostic, Map, Result, Set, Target, Version};
use crate::compile::text::fault;

/// The entry point that a library is given if it has initialisers to run.
pub(super) const DUMMY_MAIN: &str = "spirv_link_main";

/// The function that runs the initialisers in a file that has entry points.
pub(super) const INITIALISER: &str = "spirv_link_initialise";

/// What remains to be done in the module after naga has written it.
#[derive(Default)]
pub(super) struct Specializations {
    pub constants: Vec<Constant>,
    /// Each workgroup array whose length is an override, with that override.
    pub arrays: Vec<(String, String)>,
    /// Each entry point with overrides in its workgroup size, with the one for each dimension.
    pub sizes: Vec<(String, [Option<String>; 3])>,
    /// These report where the SPIR-V differs in meaning from the text.
    pub warnings: Vec<Diagnostic>,
    /// These report where SPIR-V cannot express the text. Only wgpu has any, since it accepts WGSL.
    pub errors: Vec<Diagnostic>,
}

/// An override that becomes a specialization constant.
pub(super) struct Constant {
    pub name: String,
    /// The private variable that starts at its default.
    pub variable: String,
    pub id: u32,
}

struct Lowering<'a> {
    source: &'a WgslFile<'a>,
    /// The overrides that no define sets, each after those that its default uses.
    open: Vec<&'a Item<'a>>,
    by_name: Map<&'a str, &'a Item<'a>>,
    types: Map<String, String>,
    /// The overrides that become constants, since SPIR-V cannot specialize them where they are used.
    fixed: Set<&'a str>,
    /// The value of a fixed override that has no default.
    unset_size: u32,
    pending: Specializations,
}

pub(super) fn lower(
    source: &WgslFile,
    parsed: &naga::Module,
    (fix_lengths, unset_size): (bool, u32),
    edits: &mut Edits,
) -> Result<Specializations> {
    let overrides = source.declared_with("override");
    let unset = overrides.filter(|item| defines::value_for(source, item).is_none());
    let by_name: Map<_, _> = unset.map(|item| (item.name.text, item)).collect();
    let find = |it: &naga::Override| Some((*by_name.get(it.name.as_deref()?)?, it.id));
    let (open, ids): (Vec<_>, Vec<_>) = parsed.overrides.iter().filter_map(|it| find(it.1)).unzip();
    let types = defines::concrete_types(parsed);
    let mut lowering = Lowering {
        source,
        open,
        by_name,
        types,
        fixed: Set::new(),
        unset_size,
        pending: Specializations::default(),
    };
    lowering.choose_fixed(fix_lengths);
    let statements = lowering.declare(&ids, edits)?;
    lowering.sizes(edits);
    lowering.initialise(statements, edits);
    Ok(lowering.pending)
}

fn default_of(name: &str) -> String {
    format!("spirv_link_default_{name}")
}

fn dimensions<'a>(item: &Item<'a>) -> impl Iterator<Item = &'a [Token<'a>]> {
    let mut depth = 0;
    item.attribute("workgroup_size")
        .unwrap_or_default()
        .split(move |token| {
            depth += i32::from(token.text == "(") - i32::from(token.text == ")");
            depth == 0 && token.text == ","
        })
}

/// The element type and the length of `var<workgroup> x: array<T, N>`, if the length is one word.
fn array_parts<'a>(item: &Item<'a>) -> Option<(&'a [Token<'a>], Token<'a>)> {
    match item.ty {
        [
            Token { text: "array", .. },
            element @ ..,
            Token { text: ",", .. },
            length,
            _,
        ] if item.space == "workgroup" => Some((element, *length)),
        _ => None,
    }
}

/// What stands between the angle brackets of each outermost `array<…>`.
fn array_arguments<'a>(mut tokens: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let mut found = Vec::new();
    while let Some(start) = tokens
        .windows(2)
        .position(|it| (it[0].text, it[1].text) == ("array", "<"))
    {
        let (mut angles, mut parentheses, rest) = (0, 0, &tokens[start + 1..]);
        let end = rest.iter().position(|token| {
            parentheses += i32::from(token.text == "(") - i32::from(token.text == ")");
            if parentheses == 0 {
                angles += i32::from(token.text == "<") - i32::from(token.text == ">");
            }
            angles == 0
        });
        let (arguments, after) = rest.split_at(end.unwrap_or(rest.len()));
        found.push(arguments);
        tokens = after;
    }
    found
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

    fn choose_fixed(&mut self, fix_lengths: bool) {
        let target = self.source.request.target;
        // Before SPIR-V 1.6, one specializable workgroup size holds for the whole module.
        let functions = self.source.declared_with("fn");
        let sized = functions.filter(|item| item.attribute("workgroup_size").is_some());
        let open_sizes = sized.count() == 1 || target.compile_version() == Version::V1_6;
        let is_plain = |tokens: &[Token]| {
            let is_independent = |item: &&Item<'a>| self.used_in(item.value).is_empty();
            target != Target::Wgpu
                && matches!(tokens, [only] if self.by_name.get(only.text).is_some_and(is_independent))
        };
        let functions = self.source.declared_with("fn").filter(|_| fix_lengths);
        let lengths = functions.flat_map(|item| array_arguments(item.tokens()));
        let mut pending: Vec<&str> = lengths.flat_map(|tokens| self.used_in(tokens)).collect();
        for item in &self.source.items {
            for dimension in
                dimensions(item).filter(|dimension| !(open_sizes && is_plain(dimension)))
            {
                pending.extend(self.used_in(dimension));
            }
            let ty = array_parts(item)
                .filter(|(_, length)| is_plain(&[*length]))
                .map_or(item.ty, |(element, _)| element);
            pending.extend([ty, item.parameters].iter().flat_map(|it| self.used_in(it)));
            if item.keyword == "alias" {
                pending.extend(self.used_in(item.value));
            }
        }
        while let Some(name) = pending.pop() {
            if self.fixed.insert(name) {
                pending.extend(self.used_in(self.by_name[name].value));
            }
        }
    }

    /// Replaces each declaration. Returns the statements that work out the dependent ones.
    fn declare(&mut self, ids: &[Option<u16>], edits: &mut Edits) -> Result<String> {
        let origin = |item: &Item| self.source.origin(item.name.text);
        let stated = self.open.iter().zip(ids);
        let stated = stated.filter_map(|(item, &id)| Some((origin(item).unit, id?.into())));
        let mut taken: Set<(UnitId, u32)> = stated.collect();
        let mut without_default = Set::new();
        let mut statements = String::new();
        for (&item, &id) in self.open.iter().zip(ids) {
            let (name, place) = (item.name.text, self.source.location(item.name.start));
            let ty = self.types.get(name).map_or("", String::as_str);
            let (value, default) = (spell(item.value), default_of(name));
            let id = id.map_or_else(|| free_id(&origin(item), &mut taken), u32::from);
            if self.fixed.contains(name) {
                let target = self.source.request.target;
                let cause = format!("it sets a size that {target} cannot leave open");
                let help = format!("set `{name}` in `defines` or `variants`");
                let is_linked_as_text = target == Target::Wgpu;
                let what = if value.is_empty() {
                    "needs a value"
                } else {
                    "is fixed at its default"
                };
                let fault = fault(format!("the override `{name}` {what}"))
                    .at(place)
                    .note(cause)
                    .help(help);
                let value = match value.is_empty() {
                    true if !is_linked_as_text => return Err(fault.into()),
                    true => {
                        self.pending.errors.push(fault);
                        format!("{ty}({})", self.unset_size)
                    }
                    false => {
                        self.pending.warnings.push(fault);
                        value
                    }
                };
                let mut text = format!("const {name}: {ty} = {value};");
                // The linker gives this unused constant an id, which the WGSL output uses.
                if is_linked_as_text {
                    text += &format!(" var<private> {default}: {ty} = {name};");
                    self.pending.constants.push(Constant {
                        name: name.into(),
                        variable: default,
                        id,
                    });
                }
                edits.replace(item.range(), text);
                continue;
            }
            let used = self.used_in(item.value);
            let start = if value.is_empty() || used.iter().any(|it| without_default.contains(it)) {
                without_default.insert(name);
                format!("{ty}(0)")
            } else {
                spell_renamed(item.value, |word| {
                    self.is_open(word).then(|| default_of(word))
                })
            };
            edits.replace(
                item.range(),
                format!("const {default}: {ty} = {start}; var<private> {name}: {ty} = {default};"),
            );
            // A specialization constant's default cannot be an expression.
            if self.follows_open(item) {
                statements += &format!("if {name} == {default} {{ {name} = {value}; }} ");
                let message = format!(
                    "the override `{name}` counts as not set when it is set to its own default"
                );
                let warning = fault(message).at(place).note(format!("it then follows `{value}`: a SPIR-V module cannot tell whether a constant was set"));
                self.pending.warnings.push(warning.help("give it a default that uses no other override, or compute the value in a function"));
            }
            self.pending.constants.push(Constant {
                name: name.into(),
                variable: name.into(),
                id,
            });
        }
        Ok(statements)
    }

    /// Puts numbers in the place of the open overrides that set sizes.
    fn sizes(&mut self, edits: &mut Edits) {
        // naga merges equal array types, so each override gets a placeholder length of its own.
        const UNLIKELY_LENGTH: usize = 104_729;
        for item in &self.source.items {
            if let Some((_, length)) = array_parts(item)
                && self.is_open(length.text)
            {
                let index = self.open.iter().position(|it| it.name.text == length.text);
                edits.replace(
                    length.range(),
                    (UNLIKELY_LENGTH + index.unwrap_or(0)).to_string(),
                );
                self.pending
                    .arrays
                    .push((item.name.text.into(), length.text.into()));
            }
            let mut size = [None, None, None];
            for (slot, dimension) in size.iter_mut().zip(dimensions(item)) {
                if let [word] = dimension
                    && self.is_open(word.text)
                {
                    edits.replace(word.range(), "1");
                    *slot = Some(word.text.to_owned());
                }
            }
            if size.iter().any(Option::is_some) {
                self.pending.sizes.push((item.name.text.into(), size));
            }
        }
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
    // These lie above the ids that people choose, and within WGSL's 16 bits.
    const IDS: std::ops::Range<u32> = 10_000..65_536;
    let [low, high, ..] = *blake3::hash(origin.exposed.as_bytes()).as_bytes();
    let first = IDS.start + u32::from(u16::from_le_bytes([low, high])) % (IDS.end - IDS.start);
    (first..IDS.end)
        .chain(0..)
        .find(|&id| taken.insert((origin.unit, id)))
        .unwrap_or(first)
}
