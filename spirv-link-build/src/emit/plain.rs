//! The part of an output's module that needs no graphics crate.

use super::code::{Code, bracketed, entry_point_doc, literal, quoted, stage_constant, union};
use super::family::Family;
use super::interface::OutputInterface;
use super::names::{Case, Namer};
use super::vertex::VertexStage;
use super::{constants, layout};
use crate::base::{Map, Set, Sort, Stage};

/// `types` is the module that holds the structs of all outputs.
pub(super) fn write(family: &Family, types: &str, code: &mut Code) {
    if family.key.has_axes() {
        family.key.write(family.name, code);
    }
    if family.members.iter().all(|it| it.reflection.has_spirv()) {
        match family.key.has_axes() {
            true => blobs(family, code),
            false => blob(family.name, code),
        }
    }
    if family.members.iter().any(|it| it.reflection.has_wgsl()) {
        wgsl(family, code);
    }
    entry_points(family, code);
    bindings(family, code);
    push_constants(family, code);
    constants::write(family, code);
    let structs = family.union(|it| &it.structs, |it| &it.0);
    if !structs.is_empty() {
        code.item("The structs of its buffers and push constants.");
        code.module("types");
        let structs = structs.iter().map(|(first, each)| {
            (
                &*first.0,
                each.iter().map(|it| it.map(|own| &*own.1)).collect(),
            )
        });
        family.write_aliases(structs.collect(), types, code);
        code.close("}");
    }
    for stage in VertexStage::all(family) {
        stage.write(family, types, code);
    }
}

fn blob(name: &str, code: &mut Code) {
    let file = literal(&format!("{name}.spv"));
    code.lines(format!(
        "\
static BLOB: &super::Blob<[u8]> = &super::Blob(*include_bytes!({file}));

/// The SPIR-V module, aligned to four bytes.
pub fn bytes() -> &'static [u8] {{
    &BLOB.0
}}

/// The SPIR-V module as words. The first call makes a copy.
pub fn words() -> &'static [u32] {{
    static WORDS: ::std::sync::OnceLock<Vec<u32>> = ::std::sync::OnceLock::new();
    WORDS.get_or_init(|| BLOB.to_words())
}}"
    ));
}

/// The permutations that are the first with their files, and an expression for the key's among those.
fn stored<'a, 'b>(family: &'b Family<'a>) -> (Vec<&'b OutputInterface<'a>>, String) {
    let mut seen = Set::new();
    let firsts = Vec::from_iter(
        family
            .members
            .iter()
            .filter(|it| seen.insert(it.linked.stored_as)),
    );
    let positions = Map::<_, _>::from_iter(
        firsts
            .iter()
            .enumerate()
            .map(|(at, it)| (it.linked.stored_as, at)),
    );
    let position = match firsts.len() == family.members.len() {
        true => "key.index()".into(),
        false => format!(
            "[{}][key.index()]",
            Vec::from_iter(
                family
                    .members
                    .iter()
                    .map(|it| positions[it.linked.stored_as].to_string())
            )
            .join(", ")
        ),
    };

    (firsts, position)
}

fn blobs(family: &Family, code: &mut Code) {
    let (firsts, position) = stored(family);
    let file = |it: &&OutputInterface| literal(&format!("{}.spv", it.linked.stored_as));
    let blobs = firsts
        .iter()
        .map(|it| format!("&super::Blob(*include_bytes!({}))", file(it)));
    let count = firsts.len();
    code.item("");
    code.list(
        format!("static BLOBS: [&super::Blob<[u8]>; {count}] = ["),
        blobs,
        "];",
    );
    code.item("A permutation's SPIR-V module, aligned to four bytes.");
    code.function(
        "bytes(key: Key) -> &'static [u8]",
        format!("&BLOBS[{position}].0"),
    );
    code.item("The same as words. The first call for a module makes a copy.");
    code.function("words(key: Key) -> &'static [u32]", format!("static WORDS: [::std::sync::OnceLock<Vec<u32>>; {count}] = [const {{ ::std::sync::OnceLock::new() }}; {count}];\nlet at = {position};\nWORDS[at].get_or_init(|| BLOBS[at].to_words())"));
}

fn wgsl(family: &Family, code: &mut Code) {
    let text = |it: &OutputInterface| match it.reflection.has_wgsl() {
        true => format!(
            "include_str!({})",
            literal(&format!("{}.wgsl", it.linked.stored_as))
        ),
        false => "\"\"".into(),
    };
    if family.key.has_axes() {
        let (firsts, position) = stored(family);
        let texts = bracketed(
            "static TEXTS: &[&str] = &[",
            firsts.into_iter().map(text),
            "];",
        );
        code.item("A permutation as WGSL; empty if WGSL cannot express it.");
        code.function(
            "wgsl(key: Key) -> &'static str",
            format!("{texts}\nTEXTS[{position}]"),
        );
    } else {
        code.item("The module as WGSL.");
        code.function("wgsl() -> &'static str", text(family.first()));
    }
    code.item("What `wgsl()` calls each of `ENTRY_POINTS`, since WGSL has each name only once.");
    let names = |it: &OutputInterface| {
        bracketed(
            "&[",
            it.reflection
                .entry_points
                .iter()
                .map(|entry| literal(entry.name_in_wgsl())),
            "]",
        )
    };
    family.key.value(
        code,
        "WGSL_ENTRY_POINTS",
        "&'static [&'static str]",
        family.members.iter().map(names),
    );
}

fn stages<'a>(flags: &str, stages: impl IntoIterator<Item = &'a Stage>) -> String {
    union(
        flags,
        stages.into_iter().map(|&stage| stage_constant(stage)),
    )
}

fn entry_points(family: &Family, code: &mut Code) {
    let (key, constants) = (&family.key, &family.first().entry_constants);
    let paths = constants
        .iter()
        .map(|name| format!("entry_points::{}", key.value_of(name)));
    code.item("Every entry point.");
    match key.has_axes() {
        true => code.array_function("entry_points(key: Key)", "super::EntryPoint", paths),
        false => code.list(
            "pub const ENTRY_POINTS: &[super::EntryPoint] = &[",
            paths,
            "];",
        ),
    }
    if constants.is_empty() {
        return;
    }
    code.item("Each entry point by name.");
    code.module("entry_points");
    code.line("use super::super::{EntryPoint, Stages};");
    for (at, constant) in constants.iter().enumerate() {
        code.item(entry_point_doc(&family.first().reflection.entry_points[at]));
        let value = |output: &OutputInterface| {
            let entry = &output.reflection.entry_points[at];
            let name = if output.names_follow_wgsl {
                entry.name_in_wgsl()
            } else {
                &entry.name
            };
            let fields = [
                format!("name: {}", literal(name)),
                format!("stage: {}", stages("Stages", [&entry.stage])),
                format!(
                    "workgroup_size: {:?}",
                    entry.workgroup_size.unwrap_or([1; 3])
                ),
            ];
            bracketed("EntryPoint {", fields, "}")
        };
        key.value(
            code,
            constant,
            "EntryPoint",
            family.members.iter().map(value),
        );
    }
    code.close("}");
}

/// A resource has one slot in all permutations.
fn bindings(family: &Family, code: &mut Code) {
    let mut bindings = family.union(|it| &it.reflection.bindings, |it| (&it.name, it.slot()));
    bindings.order_by_key(|it| it.0.slot());
    let constants =
        Namer::new(Case::Upper).all(&Vec::from_iter(bindings.iter().map(|it| &it.0.name)));
    code.item("Every resource that an entry point uses, by set and binding.");
    let paths = constants.iter().map(|name| format!("bindings::{name}"));
    code.list("pub const BINDINGS: &[super::Binding] = &[", paths, "];");
    if bindings.is_empty() {
        return;
    }
    code.item("Each resource by name, with its final numbers.");
    code.module("bindings");
    code.line("use super::super::{Binding, BindingKind, Stages};");
    for ((binding, each), constant) in bindings.iter().zip(constants) {
        let origin = format!("{} from {}", quoted(&binding.name), quoted(&binding.source));
        code.item(match binding.declared == binding.slot() {
            true => format!("{origin}."),
            false => format!("{origin}, moved here from {}.", binding.declared),
        });
        let fields = [
            format!("name: {}", literal(&binding.name)),
            format!("set: {}", binding.set),
            format!("binding: {}", binding.binding),
            format!("kind: BindingKind::{:?}", binding.kind),
            format!(
                "count: {}",
                each.iter().flatten().map(|it| it.count).max().unwrap_or(1)
            ),
            format!(
                "stages: {}",
                stages(
                    "Stages",
                    Set::from_iter(each.iter().flatten().flat_map(|it| &it.stages))
                )
            ),
        ];
        code.list(
            format!("pub const {constant}: Binding = Binding {{"),
            fields,
            "};",
        );
    }
    code.close("}");
}

fn push_constants(family: &Family, code: &mut Code) {
    let ranges = |output| {
        let ranges = layout::ranges(output, None).into_iter().map(|range| {
            let (stages, offset, size) = (
                stages("super::Stages", &range.stages),
                range.offset,
                range.size,
            );
            format!(
                "super::PushConstantRange {{ stages: {stages}, offset: {offset}, size: {size} }}"
            )
        });
        match bracketed("&[", ranges, "]") {
            // A function can only lend what is a constant.
            list if family.key.has_axes() => format!("const {{ {list} }}"),
            list => list,
        }
    };
    code.item("The push constants that its stages read. No stage and no byte is in two ranges.");
    family.key.value(
        code,
        "PUSH_CONSTANT_RANGES",
        "&'static [super::PushConstantRange]",
        family.members.iter().map(ranges),
    );
}
