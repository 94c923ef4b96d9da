//! Finds the workgroup sizes and array lengths that use overrides, and puts numbers in their place.

use naga::{ArraySize, TypeInner};

use super::constants::{reached, remove_others};
use super::defines;
use super::edits::Edits;
use super::file::WgslFile;
use super::lexer::{Token, span, spell};
use super::scan::Item;
use crate::base::{Diagnostic, Location, Map, Result, Set, Target, Version};
use crate::compile::text::fault;

/// An expression that uses an override.
pub(super) struct Size<'a> {
    pub tokens: &'a [Token<'a>],
    /// The entry point and the axis, if it is a workgroup size and no array length.
    axis: Option<(&'a str, usize)>,
}

/// Where the sizes belong, each given by the index of its expression.
#[derive(Default)]
pub(super) struct OpenSizes {
    /// A module in which the override [`name_of`] each expression has that for its default.
    pub expressions: naga::Module,
    pub places: Vec<Location>,
    /// These are keyed by the length that stands in the expression's place.
    pub lengths: Map<u32, usize>,
    /// These are keyed by the entry point's name.
    pub workgroups: Map<String, [Option<usize>; 3]>,
    /// Whether all entry points that have a size have the same.
    pub is_one_size: bool,
}

pub(super) fn name_of(expression: usize) -> String {
    format!("spirv_link_size{expression}")
}

pub(super) fn find<'a>(source: &'a WgslFile, is_override: &dyn Fn(&str) -> bool) -> Vec<Size<'a>> {
    let mut found = Vec::new();
    for item in source.items.iter().filter(|it| !it.can_be_defined()) {
        let axes = dimensions(item).enumerate().map(|(axis, tokens)| Size {
            tokens,
            axis: Some((item.name.text, axis)),
        });
        let lengths = array_lengths(item.tokens()).into_iter();
        let lengths = lengths.map(|tokens| Size { tokens, axis: None });
        let mut sizes = Vec::from_iter(axes.chain(lengths));
        sizes.retain(|size| size.tokens.iter().any(|it| is_override(it.text)));
        if !sizes.is_empty() {
            // A member or a local constant may have an override's name.
            let uses = item.uses_of_globals();
            let is_use = |it: &Token| is_override(it.text) && uses.contains(&it.start);
            found.extend(
                sizes
                    .into_iter()
                    .filter(|size| size.tokens.iter().any(is_use)),
            );
        }
    }
    found
}

fn dimensions<'a>(item: &Item<'a>) -> impl Iterator<Item = &'a [Token<'a>]> {
    let mut depth = 0;
    let arguments = item.attribute("workgroup_size").unwrap_or_default();
    let parts = arguments.split(move |token| {
        depth += i32::from(token.text == "(") - i32::from(token.text == ")");
        depth == 0 && token.text == ","
    });
    parts.filter(|it| !it.is_empty())
}

/// The length of each outermost `array<…>` that has one.
fn array_lengths<'a>(mut tokens: &'a [Token<'a>]) -> Vec<&'a [Token<'a>]> {
    let mut found = Vec::new();
    let is_start = |it: &[Token]| (it[0].text, it[1].text) == ("array", "<");
    while let Some(start) = tokens.windows(2).position(is_start) {
        let rest = &tokens[start + 1..];
        let (mut angles, mut parentheses, mut separators) = (0, 0, Vec::new());
        let mut end = rest.len();
        for (at, token) in rest.iter().enumerate() {
            let is_angle = |at: usize| rest.get(at).is_some_and(|it| it.text == "<");
            match token.text {
                "(" | "[" => parentheses += 1,
                ")" | "]" => parentheses -= 1,
                _ if parentheses > 0 => {}
                "<" if is_angle(at + 1) || at > 0 && is_angle(at - 1) => {}
                "<" => angles += 1,
                ">" if angles > 1 => angles -= 1,
                "," if angles == 1 => separators.push(at),
                ">" => {
                    separators.push(at);
                    end = at;
                    break;
                }
                _ => {}
            }
        }
        if let [comma, next, ..] = separators[..] {
            found.push(&rest[comma + 1..next]);
        }
        tokens = &rest[end..];
    }
    found
}

/// Replaces each of `sizes` with a number that stands for it.
pub(super) fn leave_open(
    source: &WgslFile,
    parsed: &naga::Module,
    sizes: &[Size],
    edits: &mut Edits,
) -> Result<OpenSizes> {
    let mut open = OpenSizes::default();
    if sizes.is_empty() {
        return Ok(open);
    }
    // naga merges equal array types, so each expression gets a length that no other array has.
    const UNLIKELY_LENGTH: u32 = 104_729;
    let taken = Set::from_iter(parsed.types.iter().filter_map(|it| match it.1.inner {
        TypeInner::Array {
            size: ArraySize::Constant(count),
            ..
        } => Some(count.get()),
        _ => None,
    }));
    let mut free = (UNLIKELY_LENGTH..).filter(|it| !taken.contains(it));
    let (mut known, mut declarations) = (Map::new(), Edits::default());
    for size in sizes {
        let (text, bytes) = (spell(size.tokens), span(size.tokens).unwrap_or_default());
        let &mut (index, length) = known.entry(text.clone()).or_insert_with(|| {
            let index = open.places.len();
            open.places.push(source.location(bytes.start));
            declarations.append(
                bytes.start,
                format!("override {} = u32({text});", name_of(index)),
            );
            (index, free.next().unwrap_or_default())
        });
        match size.axis {
            Some((entry, axis)) => {
                open.workgroups.entry(entry.into()).or_default()[axis.min(2)] = Some(index);
                edits.replace(bytes, "1");
            }
            None => {
                open.lengths.insert(length, index);
                edits.replace(bytes, length.to_string());
            }
        }
    }
    open.is_one_size = check_workgroups(source, &open)?;

    let words = Set::from_iter(sizes.iter().flat_map(|it| it.tokens).map(|it| it.text));
    let named = source
        .items
        .iter()
        .filter(|it| words.contains(it.name.text));
    let kept = reached(source, named.collect());
    remove_others(source, kept.iter().copied(), &mut declarations);
    defines::apply(
        &source.with_items(kept.into_iter().cloned().collect()),
        &mut declarations,
    );
    open.expressions = super::naga::read(source, &declarations.apply(source.text()))?;
    Ok(open)
}

/// Returns whether all entry points have one size. Before SPIR-V 1.6, a size that can be set holds for
/// the whole module. wgpu is given no such SPIR-V.
fn check_workgroups(source: &WgslFile, open: &OpenSizes) -> Result<bool, Diagnostic> {
    let sized = source
        .declared_with("fn")
        .filter(|it| dimensions(it).next().is_some());
    let spelt = Set::from_iter(sized.map(|it| Vec::from_iter(dimensions(it).map(spell))));
    let target = source.request.target;
    let mut entries = source.declared_with("fn");
    match entries.find(|it| open.workgroups.contains_key(it.name.text)) {
        Some(entry)
            if spelt.len() > 1
                && target != Target::Wgpu
                && target.compile_version() < Version::V1_6 =>
        {
            let message = format!(
                "{target} cannot let an override set the workgroup size of only some entry points"
            );
            Err(fault(message).at(source.location(entry.name.start)).help(
                "set it in `defines`, move this entry point to a file and an output of its own, or \
                 use the target `vulkan1.3`",
            ))
        }
        _ => Ok(spelt.len() == 1),
    }
}
