//! Finds entry points in a file's text.
//!
//! A compiler finds only those with `[shader("…")]`, and HLSL mostly has none. Discovery also has to tell
//! a shader from a library on a machine without a compiler.

use super::syntax::{Signature, Statement, ends_declarator, has, split_modifiers, statements};
use crate::base::{Map, Set, Stage};
use crate::compile::preprocess::lines::Token;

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

pub(super) struct EntryPoint<'a> {
    pub name: &'a Token,
    /// This is `None` for a `main` whose stage is unknown.
    pub stage: Option<Stage>,
    pub has_attribute: bool,
}

#[derive(Default)]
pub(super) struct EntryPoints<'a> {
    pub chosen: Vec<EntryPoint<'a>>,
    /// The uncalled functions that look like stages, and that other entry points have displaced.
    pub left_out: Vec<&'a Token>,
}

/// A function with a body.
struct Candidate<'a> {
    name: &'a Token,
    /// The stage in its `[shader("…")]`.
    stated: Option<Stage>,
    /// The stage that its attributes or its results' semantics imply.
    implied: Option<Stage>,
    /// Whether it may just as well be a helper that makes a stage's result.
    is_doubtful: bool,
}

/// The functions with `[shader("…")]`, or else `main`, or else the uncalled functions that imply a stage.
/// `stage` is what the file's name or its input table states.
pub(super) fn find(tokens: &[Token], stage: Option<Stage>) -> EntryPoints<'_> {
    let statements = statements(tokens);
    let structs = Map::from_iter(statements.iter().filter_map(|it| match it.head {
        [keyword, name, ..] if keyword.is("struct") => Some((&*name.text, it.body)),
        _ => None,
    }));
    let candidates = Vec::from_iter(
        statements
            .iter()
            .filter_map(|it| Some(candidate(it, &it.function()?, &structs))),
    );
    let pairs = statements.iter().flat_map(|it| it.body.windows(2));
    let called = Set::from_iter(pairs.filter(|it| it[1].is("(")).map(|it| &*it[0].text));
    let implied = |it: &Candidate| it.implied.filter(|_| !called.contains(&*it.name.text));
    let with = |stage_of: &dyn Fn(&Candidate) -> Option<Option<Stage>>| {
        let found = candidates.iter().filter_map(|it| {
            Some(EntryPoint {
                name: it.name,
                stage: stage_of(it)?,
                has_attribute: it.stated.is_some(),
            })
        });
        Some(Vec::from_iter(found)).filter(|found| !found.is_empty())
    };
    let chosen = with(&|it| it.stated.map(Some))
        .or_else(|| with(&|it| it.name.is("main").then(|| stage.or(it.implied))))
        .or_else(|| with(&|it| implied(it).filter(|_| !it.is_doubtful).map(Some)))
        .unwrap_or_default();
    let names = Set::from_iter(chosen.iter().map(|it| &it.name.text));
    let others = candidates
        .iter()
        .filter(|it| implied(it).is_some() && !names.contains(&it.name.text));
    EntryPoints {
        left_out: others.map(|it| it.name).collect(),
        chosen,
    }
}

fn candidate<'a>(
    statement: &Statement,
    function: &Signature<'a>,
    structs: &Map<&str, &[Token]>,
) -> Candidate<'a> {
    let attribute = statement.modifiers.windows(3).find(|it| it[0].is("shader"));
    let word = attribute.map(|it| it[2].text.trim_matches('"'));
    let members = |ty: Option<&Token>| {
        ty.and_then(|it| structs.get(&*it.text))
            .copied()
            .unwrap_or_default()
    };
    let parameters = function.parameters.iter().map(|it| split_modifiers(it));
    let (outputs, inputs): (Vec<_>, Vec<_>) = parameters.partition(|it| has(it.0, "out"));
    let direct = stage_of_attributes(statement)
        .or(stage_of_semantics(function.tail))
        .or(outputs.iter().find_map(|it| stage_of_semantics(it.1)));
    let mut results = outputs
        .iter()
        .map(|it| it.1.first())
        .chain([function.result.last()]);
    let of_struct = results.find_map(|ty| stage_of_semantics(members(ty)));
    let has_semantic = |tokens: &[Token]| {
        (0..tokens.len()).any(|at| tokens[at].is(":") && ends_declarator(tokens, at))
    };
    let only_a_stage_can_call = !inputs.is_empty() && inputs.iter().all(|it| has_semantic(it.1));
    Candidate {
        name: function.name,
        stated: STAGES
            .iter()
            .find(|row| Some(row.1) == word)
            .map(|row| row.0),
        implied: direct.or(of_struct),
        is_doubtful: direct.is_none()
            && !only_a_stage_can_call
            && !suggests_stage(&function.name.text),
    }
}

fn suggests_stage(name: &str) -> bool {
    let lower = name.to_ascii_lowercase();
    lower.contains("main")
        || ["vs", "ps", "fs", "vert", "frag", "pixel"]
            .iter()
            .any(|it| lower.starts_with(it))
        || ["VS", "PS", "FS", "_vs", "_ps", "_fs"]
            .iter()
            .any(|it| name.ends_with(it))
}

fn stage_of_attributes(statement: &Statement) -> Option<Stage> {
    let has_attribute = |name: &str| {
        statement
            .modifiers
            .iter()
            .any(|it| it.text.eq_ignore_ascii_case(name))
    };
    let rows = [
        ("maxvertexcount", Stage::Geometry),
        ("patchconstantfunc", Stage::TessellationControl),
        ("domain", Stage::TessellationEvaluation),
        ("outputtopology", Stage::Mesh),
        (
            "numthreads",
            if has(statement.body, "DispatchMesh") {
                Stage::Task
            } else {
                Stage::Compute
            },
        ),
    ];
    rows.into_iter()
        .find(|row| has_attribute(row.0))
        .map(|row| row.1)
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
