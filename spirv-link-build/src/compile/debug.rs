//! Makes debug information describe the user's files, and not the text that a compiler was given.

use spirv::Op;

use crate::module::{Id, Inst, Module, View, encode_string};
use crate::rewrite::Editor;

/// The most text that one instruction holds beside its other operands.
const MAX_BYTES: usize = 4 * 65_000;

/// Gives the module one `OpSource` for each of `files`, which are names with their texts if known, and
/// returns their `OpString`s. `file_of` maps a file name in the module to an index in `files`. The
/// compiler's own `OpSource` maps to the first.
pub(super) fn describe_sources(
    module: &mut Module,
    files: &[(&str, Option<&str>)],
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
    let mut map = vec![0; module.bound()];
    let old = module.strings.clone();
    module.history.retain(|inst| inst.op != Op::Source);
    let mut ids = Vec::new();
    for &(name, text) in files {
        let mut words = Vec::new();
        encode_string(split(name).0, &mut words);
        let string = Editor::new(module).declare(Op::String, None, &words);
        module.strings.push(string);
        ids.push(string.id);
        if let Some(text) = text {
            let inst = source_text(module, vec![language, version, string.id.0], text);
            module.history.push(inst);
        }
    }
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
    ids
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
