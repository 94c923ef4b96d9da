//! What the targets of `tests/fuzz` call. Only `cargo fuzz` compiles this.

use std::path::Path;
use std::sync::Arc;

use super::frontend::CompileState;
use super::headers::SourceFile;
use super::interface::Interface;
use super::modules::{ModuleFile, ModulePackage, Modules};
use super::request::{Define, InputOptions, Request};
use super::text::fault;
use crate::base::{DebugInfo, Result, Target, Version, decode};
use crate::text::{Assembly, Style, assemble, disassemble};

struct NoModules;

impl Modules for NoModules {
    fn package(&self, _: &ModulePackage, _: &str) -> Result<Option<Arc<ModulePackage>>> {
        Ok(None)
    }

    fn file(&self, _: &Arc<ModulePackage>, _: &[String]) -> Result<ModuleFile> {
        Err(fault("no modules").into())
    }

    fn interface(&self, _: &ModuleFile) -> Result<Option<Arc<Interface>>> {
        Ok(None)
    }

    fn offers_unmarked(&self, _: &ModulePackage) -> bool {
        false
    }

    fn defines(&self, _: &ModuleFile) -> Vec<(String, Define)> {
        Vec::new()
    }
}

fn with_state(source: &[u8], work: impl FnOnce(&mut CompileState)) {
    work(&mut CompileState::new(
        &Request {
            path: Path::new("main"),
            name: "main",
            source,
            flags: &[],
            options: &InputOptions::default(),
            defines: &[
                ("N".into(), Define::Text("4".into())),
                ("B".into(), Define::Bool(true)),
            ],
            include_dirs: &[],
            target: Target::default(),
            debug_info: DebugInfo::None,
            scratch: Path::new(""),
            package: &Arc::default(),
            modules: &NoModules,
            always_describes: true,
        },
        &super::ScannedFiles::default(),
    ));
}

/// Runs every GLSL step that comes before glslang. What follows a form feed is the header `a.h`.
pub fn glsl(bytes: &[u8]) {
    let mut parts = bytes.splitn(2, |&byte| byte == b'\x0C');
    let (source, header) = (parts.next(), parts.next());
    with_state(source.unwrap_or_default(), |state| {
        state.headers.remember(Arc::new(SourceFile {
            path: "a.h".into(),
            name: "a.h".into(),
            bytes: header.unwrap_or_default().into(),
        }));
        super::glsl::prepare(state);
    });
}

/// Scans, edits and composes WGSL, without naga.
#[cfg(feature = "wgsl")]
pub fn wgsl(bytes: &[u8]) {
    with_state(bytes, super::wgsl::prepare);
}

/// Text that assembles must, once printed, assemble to the same words again.
pub fn text(bytes: &[u8]) {
    let options = Assembly {
        preserve_numeric_ids: true,
        check_ids: false,
        ..Assembly::module(Version::V1_6)
    };
    let Ok(words) = assemble("fuzz", &decode(bytes), options) else {
        return;
    };
    let _ = disassemble("fuzz", &words, Style::default());
    let style = Style {
        raw_ids: true,
        ..Style::default()
    };
    // `!word` can write what no text stands for, such as an id that is defined twice.
    if let Ok(text) = disassemble("fuzz", &words, style)
        && !bytes.contains(&b'!')
    {
        assert_eq!(
            assemble("printed", &decode(&text), options).unwrap()[5..],
            words[5..]
        );
    }
}
