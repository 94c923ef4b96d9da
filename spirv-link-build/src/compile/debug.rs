//! Makes debug information describe the user's files, and not the text that a compiler was given.

use spirv::Op;

use super::debug_positions::{self, arguments};
use crate::base::{Map, Set};
use crate::module::{Id, Inst, Module, View, debug_op, encode_string};
use crate::rewrite::Editor;

/// The most text that one instruction holds beside its other operands.
const MAX_BYTES: usize = 4 * 65_000;

/// Debuggers know the set by this name. Later versions only add to it.
const FIRST_VERSION: &str = "NonSemantic.Shader.DebugInfo.100";

/// The name of a file, with its text if that is known.
pub(super) type DescribedFile<'a> = (&'a str, Option<&'a str>);

/// Makes the module name `files` and hold their texts, and returns their `OpString`s. `file_of` maps a
/// file name in the module to an index in `files`. The compiler's own source maps to the first.
pub(super) fn describe_sources(
    module: &mut Module,
    files: &[DescribedFile],
    file_of: impl Fn(&str) -> Option<usize>,
) -> Vec<Id> {
    let source = module.history.iter().find(|inst| inst.op == Op::Source);
    let Some(View::Source {
        language,
        version,
        file,
    }) = source.map(|&it| module.view(it))
    else {
        return Vec::new();
    };
    let (old, debug_sources) = (file_names(module), instructions(module, debug_op::SOURCE));
    module.history.retain(|inst| inst.op != Op::Source);
    let ids = Vec::from_iter(files.iter().map(|it| add_string(module, split(it.0).0)));
    for (&(_, text), id) in files.iter().zip(&ids) {
        if let Some(text) = text.filter(|_| debug_sources.is_empty()) {
            let inst = source_text(module, vec![language, version, id.0], text);
            module.history.push(inst);
        }
    }
    let mut map = vec![0; module.bound()];
    for string in old {
        let own = (Some(string.id) == file).then_some(0);
        if let Some(id) = file_of(&module.text(string))
            .or(own)
            .and_then(|file| ids.get(file))
        {
            map[string.id.index()] = id.0;
        }
    }
    module.replace_ids(&map);
    if !debug_sources.is_empty() {
        let inst = module.make(Op::Source, &[language, version]);
        module.history.push(inst);
        replace_debug_sources(module, &debug_sources, files, &ids);
        forget_command_lines(module);
        debug_positions::drop_line_zero(module);
        use_first_version(module);
        drop_unused_strings(module);
    }
    ids
}

/// The strings that may name a file. Source-level information has strings for every name in the shader too.
pub(super) fn file_names(module: &Module) -> Vec<Inst> {
    let sets = module.debug_sets();
    let mut others = Set::new();
    for &inst in module.globals.iter().filter(|_| !sets.is_empty()) {
        if let Some(number) = module.debug_number(inst, &sets) {
            others.extend(
                arguments(module, inst)
                    .into_iter()
                    .skip((number == debug_op::SOURCE).into()),
            );
        }
    }
    for inst in instructions(module, debug_op::SOURCE) {
        arguments(module, inst)
            .first()
            .map(|file| others.remove(file));
    }
    let strings = module.strings.iter().copied();
    strings.filter(|it| !others.contains(&it.id)).collect()
}

fn instructions(module: &Module, number: u32) -> Vec<Inst> {
    let (sets, globals) = (module.debug_sets(), module.globals.iter().copied());
    globals
        .filter(|&it| module.debug_number(it, &sets) == Some(number))
        .collect()
}

fn add_string(module: &mut Module, text: &str) -> Id {
    let mut words = Vec::new();
    encode_string(text, &mut words);
    let string = Editor::new(module).declare(Op::String, None, &words);
    module.strings.push(string);
    string.id
}

/// Makes the debug instruction `number`, in the set of `like`.
fn make_like(module: &mut Module, like: Inst, number: u32, arguments: &[Id]) -> Inst {
    let (void, set) = (module.result_type(like), module.operand_words(like)[0]);
    let operands = Vec::from_iter(
        [set, number]
            .into_iter()
            .chain(arguments.iter().map(|it| it.0)),
    );
    Editor::new(module).declare(Op::ExtInst, Some(void), &operands)
}

/// Leaves one `DebugSource` for each file, with the file's own text. `names` has the string of each file.
fn replace_debug_sources(module: &mut Module, old: &[Inst], files: &[DescribedFile], names: &[Id]) {
    let positions = Map::from_iter(names.iter().zip(0..));
    let (mut made, mut by_file, mut replaced) = (Vec::new(), Map::new(), Vec::new());
    for &source in old {
        let name = arguments(module, source).first().copied();
        let file = name.and_then(|it| positions.get(&it).copied()).unwrap_or(0);
        let new = *by_file.entry(file).or_insert_with(|| {
            let (first, mut rest) = split(files[file].1.unwrap_or_default());
            let text = files[file].1.map(|_| add_string(module, first));
            let arguments = Vec::from_iter([names[file]].into_iter().chain(text));
            let head = make_like(module, source, debug_op::SOURCE, &arguments);
            made.push(head);
            while !rest.is_empty() {
                let (part, after) = split(rest);
                let part = add_string(module, part);
                made.push(make_like(
                    module,
                    source,
                    debug_op::SOURCE_CONTINUED,
                    &[part],
                ));
                rest = after;
            }
            head.id
        });
        replaced.push((source.id, new));
    }
    let continued = Set::from_iter(
        instructions(module, debug_op::SOURCE_CONTINUED)
            .iter()
            .map(|it| it.id),
    );
    module.globals.retain(|it| !continued.contains(&it.id));
    let first = module
        .globals
        .iter()
        .position(|it| it.id == old[0].id)
        .unwrap_or(0);
    module.globals.splice(first..first, made);
    let mut map = vec![0; module.bound()];
    replaced
        .into_iter()
        .for_each(|(old, new)| map[old.index()] = new.0);
    module.replace_ids(&map);
    let texts = by_file
        .iter()
        .filter_map(|(&file, &id)| Some((id, files[file].1?)));
    debug_positions::keep_within_text(module, &texts.collect());
}

/// A compiler records its arguments and its folder, which are this machine's paths and would rebuild nothing.
fn forget_command_lines(module: &mut Module) {
    for old in instructions(module, debug_op::ENTRY_POINT) {
        if let [function, unit, compiler, ..] = arguments(module, old)[..] {
            let arguments = [function, unit, compiler, add_string(module, "")];
            let new = make_like(module, old, debug_op::ENTRY_POINT, &arguments);
            module
                .globals
                .iter_mut()
                .filter(|it| **it == old)
                .for_each(|it| *it = new);
        }
    }
}

/// glslang names a later version of the set for the operand that [`forget_command_lines`] has removed.
fn use_first_version(module: &mut Module) {
    let sets = module.debug_sets();
    let is_later = |&inst: &Inst| match module.debug_number(inst, &sets) {
        Some(debug_op::TYPE_BASIC) => arguments(module, inst).len() > 4,
        number => number > Some(debug_op::TYPE_MATRIX),
    };
    if module.globals.iter().any(is_later) {
        return;
    }
    for at in 0..module.ext_sets.len() {
        let set = module.ext_sets[at];
        if sets.contains(&set.id) && module.is_non_semantic(set) {
            let mut operands = vec![set.id.0];
            encode_string(FIRST_VERSION, &mut operands);
            module.ext_sets[at] = module.make(Op::ExtInstImport, &operands);
        }
    }
}

fn drop_unused_strings(module: &mut Module) {
    let lines = module.lines.values().copied();
    let users = module
        .globals
        .iter()
        .chain(&module.trailer)
        .copied()
        .chain(lines)
        .chain(module.code());
    let users = users.filter(|it| it.is_extended() || it.op == Op::Line);
    let used = Set::from_iter(users.flat_map(|it| module.used_ids(it)));
    module.strings.retain(|it| used.contains(&it.id));
}

fn source_text(module: &mut Module, mut operands: Vec<u32>, text: &str) -> Inst {
    let (first, mut rest) = split(text);
    encode_string(first, &mut operands);
    let mut inst = module.make(Op::Source, &operands);
    while !rest.is_empty() {
        let (part, after) = split(rest);
        operands.clear();
        encode_string(part, &mut operands);
        inst.end = module.make(Op::SourceContinued, &operands).end;
        rest = after;
    }
    inst
}

/// Splits off as much text as fits in one instruction.
fn split(text: &str) -> (&str, &str) {
    let mut cuts = (0..=MAX_BYTES.min(text.len())).rev();
    cuts.find_map(|at| text.split_at_checked(at))
        .unwrap_or((text, ""))
}
