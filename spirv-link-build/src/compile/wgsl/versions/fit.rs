//! Respells an output's WGSL for an older wgpu, or says what that version lacks.

use std::ops::Range;

use crate::base::{Addition, Before, Diagnostic, Set, TextFile, WgpuVersion};
use crate::compile::wgsl::edits::Edits;
use crate::compile::wgsl::scan::{self, Item};
use crate::compile::wgsl::tokens::{Step, Tokens};

/// Besides the names of types, these were reserved before wgpu 29.
const ONCE_RESERVED: &str = "CompileShader ComputeShader DomainShader GeometryShader Hullshader array atomic \
    binding_array bitcast bool f16 f32 handle i32 i64 inout ptr sampler sampler_comparison signed u32 u64";

pub(in crate::compile) fn fit(text: &str, version: WgpuVersion) -> Step<String> {
    let file = TextFile::new("", text);
    let tokens = &Tokens::of(&file);
    let mut fitter = Fitter {
        tokens,
        version,
        items: scan::items(tokens).collect(),
        edits: Edits::default(),
    };
    for item in fitter.items.clone() {
        match item.keyword {
            "enable" | "requires" => fitter.directive(&item)?,
            _ => fitter.declaration(&item)?,
        }
    }
    Ok(fitter.edits.apply(text).text)
}

struct Fitter<'a> {
    tokens: &'a Tokens<'a>,
    version: WgpuVersion,
    items: Vec<Item<'a>>,
    edits: Edits,
}

impl Fitter<'_> {
    /// Fails unless the version has `addition`, which is used at the position `at`.
    fn need(&self, addition: Addition, at: usize) -> Step {
        let Some((since, _)) = self.version.lacks(addition) else {
            return Ok(());
        };
        let what = match addition {
            Addition::ConstantCall(name) => format!("`{name}` in constant expressions"),
            Addition::Wgsl(what) => what.into(),
            _ => format!("WGSL's `{}`", self.tokens.text(at)),
        };
        Err(self.quoted(self.version.refuse(&what, since), at))
    }

    /// The output's text has no places of its own, so the error quotes its line.
    fn quoted(&self, fault: Diagnostic, at: usize) -> Diagnostic {
        let (text, offset) = (&self.tokens.file.text, self.tokens.list[at].start);
        let start = text[..offset].rfind('\n').map_or(0, |it| it + 1);
        let line = text[start..].lines().next().unwrap_or_default().trim();
        let line = String::from_iter(line.chars().take(160));
        fault.note(format!("`{}` stands in `{line}`", self.tokens.text(at)))
    }

    fn directive(&mut self, item: &Item) -> Step {
        let (mut kept, mut is_changed) = (Vec::new(), false);
        for at in (item.keyword_at + 1..item.positions.end).filter(|&at| self.tokens.is_name(at)) {
            let name = self.tokens.text(at);
            match self.version.lacks(Addition::Extension(name)) {
                Some((_, Before::Implied)) => is_changed = true,
                _ => self
                    .need(Addition::Extension(name), at)
                    .map(|()| kept.push(name))?,
            }
        }
        if is_changed {
            let rest = kept.iter().map(|name| format!("{} {name};", item.keyword));
            self.edits.replace(item.range(), String::from_iter(rest));
        }
        Ok(())
    }

    fn declaration(&mut self, item: &Item) -> Step {
        let tokens = self.tokens;
        if item.keyword != "fn" {
            self.constant_expression(item.positions.clone())?;
        }
        for at in item.positions.clone() {
            let word = tokens.text(at);
            let before = if at > 0 { tokens.text(at - 1) } else { "" };
            if let (Some((_, Before::Called(old))), "<") =
                (self.version.lacks(Addition::AddressSpace(word)), before)
            {
                // A comparison can have a variable of that name on its right.
                if matches!(tokens.text(at - 2), "var" | "ptr") {
                    self.edits.replace(tokens.list[at].range(), old);
                }
            }
            let is_declared = at == item.name_at
                || matches!(before, "let" | "var" | "const")
                || tokens.byte(at + 1) == b':' && before != "case";
            match word {
                "const" | "const_assert" if item.keyword == "fn" => {
                    self.constant_expression(at..tokens.find(at, b";"))?
                }
                "view_index" if before == "(" && tokens.text(at - 2) == "builtin" => {
                    self.need(Addition::UNSIGNED_VIEW_INDEX, at)?
                }
                "workgroupUniformLoad" if self.is_atomic(tokens.text(at + 3)) => {
                    self.need(Addition::ATOMIC_UNIFORM_LOAD, at)?
                }
                _ if is_declared && was_reserved(word) => {
                    self.need(Addition::TYPE_NAMES_AS_NAMES, at)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    fn is_atomic(&self, variable: &str) -> bool {
        let mut declared = self.items.iter().filter(|it| it.name.text == variable);
        declared.any(|it| it.ty.iter().any(|word| word.text == "atomic"))
    }

    fn constant_expression(&self, positions: Range<usize>) -> Step {
        let tokens = self.tokens;
        // For each operand so far that is a vector or a matrix: the position after it, and which it is.
        let mut ends = Set::new();
        for at in positions {
            if tokens.byte(at + 1) == b'(' {
                self.need(Addition::ConstantCall(tokens.text(at)), at)?;
            }
            if self.version.has(Addition::MATRIX_CONSTANTS) {
                continue;
            }
            let Some((is_matrix, end)) = self.composite_at(at) else {
                continue;
            };
            let left_is = |is_matrix| ends.contains(&(at - 1, is_matrix));
            if tokens.byte(at - 1) == b'*' && (left_is(true) || is_matrix && left_is(false)) {
                self.need(Addition::MATRIX_CONSTANTS, at - 1)?;
            }
            ends.insert((end, is_matrix));
        }
        Ok(())
    }

    /// If a vector or a matrix starts here, by its constructor or as a constant that has one: whether it
    /// is a matrix, and the position after it.
    fn composite_at(&self, at: usize) -> Option<(bool, usize)> {
        let tokens = self.tokens;
        let is_by_product = tokens.byte(at + 1) == b'*' || at > 0 && tokens.byte(at - 1) == b'*';
        let (ty, end) = match tokens.text(at) {
            name if is_composite_type(name) => (name, tokens.after(tokens.find(at, b"(;=,"))),
            name if is_by_product
                && tokens.is_name(at)
                && !b"[.".contains(&tokens.byte(at + 1)) =>
            {
                let constant = self.items.iter().find(|it| it.name.text == name)?;
                (constant.ty.first().or(constant.value.first())?.text, at + 1)
            }
            _ => return None,
        };
        (is_composite_type(ty) && at > 0).then_some((ty.starts_with("mat"), end))
    }
}

fn is_composite_type(name: &str) -> bool {
    matches!(
        name.as_bytes(),
        [b'v', b'e', b'c', b'2'..=b'4', ..] | [b'm', b'a', b't', b'2'..=b'4', b'x', ..]
    )
}

fn was_reserved(name: &str) -> bool {
    let is_type =
        is_composite_type(name) && name.ends_with(['2', '3', '4']) || name.starts_with("texture_");
    is_type && naga::keywords::wgsl::BUILTIN_IDENTIFIER_SET.contains(name)
        || ONCE_RESERVED.split(' ').any(|it| it == name)
}
