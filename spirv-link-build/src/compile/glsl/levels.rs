//! In a stage without derivatives, glslang compiles `texture()` as a read of level 0. A fragment shader
//! may call that function too, so such reads become implicit again, and the linker decides for each caller.
//!
//! To tell them from a level 0 that the source states, a macro makes each stated zero negative.

use spirv::ImageOperands;

use super::scan::Outline;
use crate::base::{Diagnostic, Result, Stage};
use crate::compile::compiled::note_of;
use crate::compile::preprocess::lines::Token;
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::text::fault;
use crate::link::SAMPLING_FORMS;
use crate::module::Module;
use crate::rewrite::Editor;

const IMPLICIT: [&str; 6] = [
    "texture",
    "textureOffset",
    "textureProj",
    "textureProjOffset",
    "sparseTextureARB",
    "sparseTextureOffsetARB",
];

/// The functions whose third parameter is a level, each with the parameters after that.
const EXPLICIT: [(&str, &str); 6] = [
    ("textureLod", ""),
    ("textureLodOffset", ", a"),
    ("textureProjLod", ""),
    ("textureProjLodOffset", ", a"),
    ("sparseTextureLodARB", ", a"),
    ("sparseTextureLodOffsetARB", ", a, b"),
];

fn calls(shader: &Preprocessed) -> impl Iterator<Item = &Token> {
    shader
        .tokens
        .windows(2)
        .filter(|it| it[1].is("("))
        .map(|it| &it[0])
}

/// The macros that mark stated levels, or `None` if the file has no read to restore.
pub(super) fn macros(
    shader: &Preprocessed,
    outline: &Outline,
    stage: Stage,
) -> Result<Option<String>, Diagnostic> {
    let can_be_called = outline.definitions.iter().any(|it| !it.name.is("main"));
    if stage == Stage::Fragment
        || !can_be_called
        || !calls(shader).any(|it| IMPLICIT.contains(&&*it.text))
    {
        return Ok(None);
    }
    let mut text = String::new();
    for (name, rest) in EXPLICIT {
        let Some(call) = calls(shader).find(|it| it.is(name)) else {
            continue;
        };
        if outline.declares(name) || shader.macros.is_defined(name) {
            let message = format!(
                "a library for the {stage} stage cannot both call `texture` and define its own `{name}`"
            );
            let fault = fault(message)
                .label(shader.label(call.place, name))
                .help("rename it");
            return if outline.is_library {
                Err(fault)
            } else {
                Ok(None)
            };
        }
        text += &format!("#define {name}(s, p, l{rest}) {name}(s, p, -(0.0 - (l)){rest})\n");
    }
    Ok(Some(text))
}

/// `module` was compiled with [`macros`].
pub(super) fn restore(module: &mut Module) -> Result<()> {
    const STATED_ZERO: u64 = 1 << 31;
    let (mut editor, mut changed) = (Editor::new(module), Vec::new());
    editor.rewrite(|editor, inst| {
        let form = SAMPLING_FORMS.iter().find(|it| it.1 == inst.op);
        let access = editor
            .image_access(inst)
            .filter(|it| it.mask.contains(ImageOperands::LOD));
        let (Some(&(implicit, _)), Some(access)) = (form, access) else {
            return Ok(false);
        };
        let (field, level) = access.operands.fields()[0];
        match editor
            .constant_bits(level)
            .filter(|_| !editor.def(level).is_specializable())
        {
            Some(STATED_ZERO) => {
                let zero = editor.scalar(editor.type_of(level), 0);
                editor.module.set(inst, field, zero);
                Ok(false)
            }
            Some(0) if !editor.is_entry_point(editor.owner) => {
                let mask = access.mask - ImageOperands::LOD;
                let mut words = access.head.to_vec();
                words.extend((!mask.is_empty()).then_some(mask.bits()));
                words.extend(access.operands.skip(1).map(|id| id.0));
                let restored = editor.remake(inst, implicit, &words)?;
                editor.code.push(restored);
                changed.push(editor.owner);
                Ok(true)
            }
            _ => Ok(false),
        }
    })?;
    // The linker looks only at entry points that reach another file, or a function with a note.
    for function in changed {
        note_of(module, function).location = module.location(function);
    }
    Ok(())
}
