//! Finds what a preprocessed HLSL or Slang file declares outside all braces.

use crate::base::{Set, Stage, is_word};
use crate::compile::preprocess::lines::Token;
use crate::compile::symbols::direction;
use crate::module::Direction;

/// Each stage's name in `[shader("…")]`.
pub(super) const STAGES: [(Stage, &str); 16] = [
    (Stage::Vertex, "vertex"),
    (Stage::TessellationControl, "hull"),
    (Stage::TessellationEvaluation, "domain"),
    (Stage::Geometry, "geometry"),
    (Stage::Task, "amplification"),
    (Stage::Task, "task"),
    (Stage::Mesh, "mesh"),
    (Stage::Fragment, "pixel"),
    (Stage::Fragment, "fragment"),
    (Stage::Compute, "compute"),
    (Stage::RayGeneration, "raygeneration"),
    (Stage::Intersection, "intersection"),
    (Stage::AnyHit, "anyhit"),
    (Stage::ClosestHit, "closesthit"),
    (Stage::Miss, "miss"),
    (Stage::Callable, "callable"),
];

/// Words that may precede a type and are not part of it.
const MODIFIERS: &str = "public internal export static inline const precise uniform in out inout \
    no_diff row_major column_major nointerpolation noperspective linear centroid";

const INTERFACE: &str = "it is an interface, or takes or gives one";

/// A parameter or a constant, as `ty name lengths` declares it.
pub(super) struct Variable<'a> {
    pub ty: &'a [Token],
    pub name: &'a Token,
    pub lengths: &'a [Token],
}

pub(super) struct Function<'a> {
    pub result: &'a [Token],
    pub parameters: Vec<(Direction, Variable<'a>)>,
}

pub(super) enum Kind<'a> {
    Function(Function<'a>),
    Constant(Variable<'a>),
    Struct,
    /// The reason why other languages cannot import it.
    Unavailable(&'static str),
}

pub(super) struct Item<'a> {
    pub name: &'a Token,
    pub kind: Kind<'a>,
    pub is_public: bool,
}

/// A function with a body, which may be an entry point.
struct Candidate<'a> {
    name: &'a Token,
    /// The stage in its `[shader("…")]`.
    stated: Option<Stage>,
    /// The stage that `[numthreads]` or its result's semantic implies.
    implied: Option<Stage>,
    result: Option<&'a str>,
}

pub(super) struct EntryPoint<'a> {
    pub name: &'a Token,
    /// This is `None` for a `main` whose stage is unknown.
    pub stage: Option<Stage>,
    pub has_attribute: bool,
}

#[derive(Default)]
pub(super) struct Outline<'a> {
    pub items: Vec<Item<'a>>,
    /// The operand of each `__include`.
    pub parts: Vec<String>,
    candidates: Vec<Candidate<'a>>,
    /// The structs whose semantics make them a stage's result.
    results: Vec<(&'a str, Stage)>,
    /// The names that stand before a `(` within braces.
    called: Set<&'a str>,
    interfaces: Set<&'a str>,
}

/// Joins tokens, with a space only between two words: `::` is two tokens.
pub(super) fn spell(tokens: &[Token]) -> String {
    let mut text = String::new();
    for token in tokens {
        text.extend((text.ends_with(is_word) && token.text.starts_with(is_word)).then_some(' '));
        text += &token.text;
    }
    text
}

pub(super) fn has(tokens: &[Token], word: &str) -> bool {
    tokens.iter().any(|it| it.is(word))
}

/// The first position outside all brackets at which `found` holds. `<` and `>` count as brackets.
fn position(tokens: &[Token], found: impl Fn(usize) -> bool) -> Option<usize> {
    let (mut depth, mut angles) = (0_usize, 0_usize);
    for (at, token) in tokens.iter().enumerate() {
        if depth + angles == 0 && found(at) {
            return Some(at);
        }
        match &*token.text {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            "<" if depth == 0 => angles += 1,
            ">" | ">>" if depth == 0 => angles = angles.saturating_sub(token.text.len()),
            _ => {}
        }
    }
    None
}

pub(super) fn split_at_commas(mut tokens: &[Token]) -> Vec<&[Token]> {
    let mut parts = Vec::new();
    while let Some(at) = position(tokens, |at| tokens[at].is(",")) {
        parts.push(&tokens[..at]);
        tokens = &tokens[at + 1..];
    }
    parts.extend((!tokens.is_empty()).then_some(tokens));
    parts
}

/// Whether a value or a semantic starts at `at`.
fn ends_declarator(tokens: &[Token], at: usize) -> bool {
    let is_colon = |at: usize| tokens.get(at).is_some_and(|it| it.is(":"));
    tokens[at].is("=") || is_colon(at) && !is_colon(at + 1) && !is_colon(at.wrapping_sub(1))
}

/// Splits off the leading attributes and modifiers.
pub(super) fn split_modifiers(tokens: &[Token]) -> (&[Token], &[Token]) {
    let is_modifier = |it: &Token| it.is("[") || MODIFIERS.split(' ').any(|word| it.is(word));
    tokens.split_at(position(tokens, |at| !is_modifier(&tokens[at])).unwrap_or(tokens.len()))
}

/// Reads a declarator. `ty` is empty for the `b` of `float a, b`.
pub(super) fn variable(tokens: &[Token]) -> Option<Variable<'_>> {
    let end = position(tokens, |at| ends_declarator(tokens, at)).unwrap_or(tokens.len());
    let is_name =
        |at: usize| tokens[at].is_name() && (at + 1 == end || at > 0 && tokens[at + 1].is("["));
    let at = position(&tokens[..end], is_name)?;
    Some(Variable {
        ty: &tokens[..at],
        name: &tokens[at],
        lengths: &tokens[at + 1..end],
    })
}

fn stage_of_semantics(tokens: &[Token]) -> Option<Stage> {
    let mut semantics = tokens.windows(2).filter(|pair| pair[0].is(":"));
    semantics.find_map(|pair| {
        let semantic = pair[1].text.to_ascii_lowercase();
        match semantic.trim_end_matches(char::is_numeric) {
            "sv_target" | "sv_depth" => Some(Stage::Fragment),
            "sv_position" => Some(Stage::Vertex),
            _ => None,
        }
    })
}

impl<'a> Outline<'a> {
    pub fn of(tokens: &'a [Token]) -> Self {
        let mut outline = Self::default();
        outline.read(tokens);
        outline
    }

    /// Adds the declarations of a file, or of one that it names with `__include`.
    pub fn read(&mut self, tokens: &'a [Token]) {
        let (mut depth, mut start, mut body, mut has_value) = (0_usize, 0, None, false);
        for (at, token) in tokens.iter().enumerate() {
            match token.first_byte() {
                byte @ (b'{' | b'(' | b'[') => {
                    if byte == b'(' && body.is_some() {
                        self.called.insert(&tokens[at - 1].text);
                    } else if byte == b'{' && depth == 0 && !has_value {
                        body = Some(at);
                    }
                    depth += 1;
                    continue;
                }
                b'}' | b')' | b']' => depth = depth.saturating_sub(1),
                b'=' if depth == 0 => has_value = true,
                _ => {}
            }
            if depth == 0 && (body.is_some() || token.is(";")) {
                let end = body.take().unwrap_or(at);
                self.statement(&tokens[start..end], &tokens[end..at]);
                (start, has_value) = (at + 1, false);
            }
        }
    }

    /// `body` is empty for a statement that ends with `;`.
    fn statement(&mut self, head: &'a [Token], body: &'a [Token]) {
        const GENERIC: Kind = Kind::Unavailable("it is generic");
        let (modifiers, rest) = split_modifiers(head);
        let is_public = has(modifiers, "public") || has(modifiers, "export");
        let mut add = |name, kind| {
            self.items.push(Item {
                name,
                kind,
                is_public,
            })
        };
        match rest {
            [keyword, name @ ..] if keyword.is("__include") => self.parts.push(spell(name)),
            [keyword, name, after @ ..] if keyword.is("struct") && !body.is_empty() => {
                let is_generic = after.first().is_some_and(|it| it.is("<"));
                add(name, if is_generic { GENERIC } else { Kind::Struct });
                self.results
                    .extend(stage_of_semantics(body).map(|stage| (&*name.text, stage)));
            }
            [keyword, name, ..] if keyword.is("interface") => {
                add(name, Kind::Unavailable(INTERFACE));
                self.interfaces.insert(&name.text);
            }
            [keyword, name, ..] if keyword.is("namespace") || keyword.is("enum") => {
                add(name, Kind::Unavailable("it is a namespace or an enum"));
            }
            _ if body.is_empty() => {
                let is_constant = has(modifiers, "static") && has(modifiers, "const");
                let mut ty = None;
                let declared = split_at_commas(rest).into_iter().filter_map(variable);
                for mut one in declared.filter(|_| is_constant) {
                    one.ty = ty.get_or_insert(one.ty);
                    add(one.name, Kind::Constant(one));
                }
            }
            _ => self.function(modifiers, rest, is_public),
        }
    }

    fn function(&mut self, modifiers: &'a [Token], head: &'a [Token], is_public: bool) {
        let open = position(head, |at| head[at].is("(") || ends_declarator(head, at));
        let Some((before, [open, after @ ..])) = open.map(|at| head.split_at(at)) else {
            return;
        };
        let is_name = |at: usize| {
            at > 0 && before[at].is_name() && (at + 1 == before.len() || before[at + 1].is("<"))
        };
        let name = position(before, |at| at + 1 == before.len() && is_name(at))
            .or_else(|| position(before, is_name));
        let (true, Some(at), Some(close)) =
            (open.is("("), name, position(after, |at| after[at].is(")")))
        else {
            return;
        };
        let (result, name) = (&before[..at], &before[at]);
        let attribute = modifiers.windows(3).find(|it| it[0].is("shader"));
        let word = attribute.map(|it| it[2].text.trim_matches('"'));
        let stated = STAGES.iter().find(|row| Some(row.1) == word);
        let implied = stage_of_semantics(&after[close..])
            .or(has(modifiers, "numthreads").then_some(Stage::Compute));
        self.candidates.push(Candidate {
            name,
            stated: stated.map(|row| row.0),
            implied,
            result: result.last().map(|it| &*it.text),
        });

        let parameters = split_at_commas(&after[..close]).into_iter();
        let parameters = parameters
            .filter(|it| !matches!(it, [only] if only.is("void")))
            .map(|tokens| {
                let (modifiers, rest) = split_modifiers(tokens);
                let direction = direction(|word| has(modifiers, word));
                Some((direction, variable(rest).filter(|it| !it.ty.is_empty())?))
            });
        let is_generic =
            at + 1 < before.len() || has(result, "template") || has(result, "__generic");
        let kind = match parameters.collect::<Option<Vec<_>>>() {
            _ if is_generic => Kind::Unavailable("it is generic"),
            Some(parameters) if !has(result, "func") => {
                let types = parameters.iter().flat_map(|it| it.1.ty);
                match types.chain(result).any(|it| self.is_interface(it)) {
                    true => Kind::Unavailable(INTERFACE),
                    false => Kind::Function(Function { result, parameters }),
                }
            }
            _ => Kind::Unavailable("it is not declared as `type name(type name)`"),
        };
        self.items.push(Item {
            name,
            kind,
            is_public,
        });
    }

    /// An interface from another file is recognised by the form of its name, such as `ILight`.
    fn is_interface(&self, word: &Token) -> bool {
        matches!(word.text.as_bytes(), [b'I', b'A'..=b'Z', b'a'..=b'z', ..])
            || self.interfaces.contains(&*word.text)
    }

    /// The functions with `[shader("…")]`, or else `main`, or else the uncalled functions that imply a
    /// stage. `stage` is what the file's name or its input table states.
    pub fn entry_points(&self, stage: Option<Stage>) -> Vec<EntryPoint<'a>> {
        let implied = |it: &Candidate| {
            // A helper may return such a struct too, so the name must suggest a stage.
            let name = it.name.text.to_ascii_lowercase();
            let prefixes = ["vs", "ps", "fs", "vert", "frag", "pixel"];
            let is_named_so =
                name.contains("main") || prefixes.iter().any(|it| name.starts_with(it));
            let mut results = self.results.iter();
            let of_struct = results.find(|row| is_named_so && Some(row.0) == it.result);
            it.implied.or(of_struct.map(|row| row.1))
        };
        let with = |stage_of: &dyn Fn(&Candidate) -> Option<Option<Stage>>| {
            let found = self.candidates.iter().filter_map(|it| {
                Some(EntryPoint {
                    name: it.name,
                    stage: stage_of(it)?,
                    has_attribute: it.stated.is_some(),
                })
            });
            Some(Vec::from_iter(found)).filter(|found| !found.is_empty())
        };
        let is_uncalled = |it: &Candidate| !self.called.contains(&*it.name.text);
        with(&|it| it.stated.map(Some))
            .or_else(|| with(&|it| it.name.is("main").then(|| stage.or(implied(it)))))
            .or_else(|| with(&|it| implied(it).filter(|_| is_uncalled(it)).map(Some)))
            .unwrap_or_default()
    }
}
