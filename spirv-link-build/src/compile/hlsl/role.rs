//! Tells a shader from a library for discovery, which runs no compiler.

use std::collections::HashSet;
use std::sync::Arc;

use super::dialect::HlslDialect;
use super::entry_points;
use super::syntax::{has, spell, statements};
use super::tools::Tool;
use crate::base::{decode, mentions};
use crate::compile::frontend::FileRole;
use crate::compile::headers::{HeaderName, Headers, SourceFile};
use crate::compile::language::stage_of_name;
use crate::compile::preprocess::as_written;
use crate::compile::preprocess::lines::{Token, directive};
use crate::compile::preprocess::preprocessor::preprocess;
use crate::compile::preprocess::scanned::ScannedFiles;
use crate::compile::request::Define;
use crate::compile::tool::inputs::files_of_module;

pub(super) fn of_text(name: &str, source: &[u8]) -> FileRole {
    let text = decode(source);
    let tokens = as_written::read(&text).0;
    let is_part_of_module = tokens.first().is_some_and(|it| it.is("implementing"));
    if is_part_of_module {
        FileRole::Library
    } else if stage_of_name(name).is_some() || shows_entry_point(&tokens) {
        FileRole::Standalone
    } else if ["include", "__include", "define"]
        .iter()
        .any(|it| mentions(&text, it))
    {
        FileRole::Unclear
    } else {
        FileRole::Library
    }
}

pub(super) fn has_entry_point(
    file: SourceFile,
    defines: &[(String, Define)],
    headers: &mut Headers,
) -> bool {
    let (mut dialect, file) = (
        HlslDialect {
            tool: Tool::Slangc,
            flags: &[],
        },
        Arc::new(file),
    );
    if !may_have_entry_point(&file, headers) {
        return false;
    }
    let (mut seen, mut pending) = (HashSet::from([file.identity()]), vec![file]);
    while let Some(file) = pending.pop() {
        let read = preprocess(
            file.clone(),
            defines,
            headers,
            &ScannedFiles::default(),
            &mut dialect,
        )
        .unwrap_or_default();
        if shows_entry_point(&read.tokens) {
            return true;
        }
        for statement in statements(&read.tokens)
            .iter()
            .filter(|it| has(it.head, "__include"))
        {
            let find = |name: &String| {
                headers
                    .find(
                        HeaderName {
                            name,
                            angled: false,
                        },
                        std::slice::from_ref(&file),
                    )
                    .ok()
            };
            let part = files_of_module(&spell(&statement.head[1..]))
                .iter()
                .find_map(find);
            pending.extend(part.filter(|it| seen.insert(it.identity())));
        }
    }
    false
}

/// Whether a file or one of its headers has a word that an entry point needs. This is much faster than
/// preprocessing, and a tree of libraries mostly has none.
fn may_have_entry_point(file: &Arc<SourceFile>, headers: &mut Headers) -> bool {
    const WORDS: [&str; 8] = [
        "main(",
        "main (",
        "shader(",
        "shader (",
        "numthreads",
        "sv_",
        "maxvertexcount",
        "__include",
    ];
    let (mut seen, mut pending) = (HashSet::from([file.name.clone()]), vec![file.clone()]);
    while let Some(file) = pending.pop() {
        let text = decode(&file.bytes).to_lowercase();
        if WORDS.iter().any(|it| text.contains(it)) {
            return true;
        }
        for line in decode(&file.bytes)
            .lines()
            .filter(|it| it.contains("include"))
        {
            if let Some(("include", rest)) = directive(line) {
                let found =
                    HeaderName::parse(rest).map(|it| headers.find(it, std::slice::from_ref(&file)));
                let Some(Ok(header)) = found else { return true };
                pending.extend(seen.insert(header.name.clone()).then_some(header));
            }
        }
    }
    false
}

/// `tokens` may hold every branch of the preprocessor. Two may each open a brace, and hide what follows.
fn shows_entry_point(tokens: &[Token]) -> bool {
    let is_attribute = |it: &[Token]| it[0].is("[") && it[1].is("shader") && it[2].is("(");
    tokens.windows(3).any(is_attribute) || !entry_points::find(tokens, None).chosen.is_empty()
}
