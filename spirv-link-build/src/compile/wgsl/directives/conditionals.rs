//! Follows `#if` and its kin, and holds the macros that they test.

use super::line::DirectiveLine;
use crate::base::{Diagnostic, ErrorKind, Location, Set};
use crate::compile::preprocess::condition::evaluate_whole;
use crate::compile::preprocess::lines::{Position, Token, spell, word_length};
use crate::compile::preprocess::macros::Macros;
use crate::compile::preprocess::switches::{
    Switches, compared_choices, condition_of, switches_of, tested_names,
};
use crate::compile::request::Define;
use crate::compile::wgsl::composed::value_of;
use crate::compile::wgsl::tokens::Step;

/// The manifest's defines, and those that `#define` has added so far.
pub(super) struct Definitions<'a> {
    manifest: &'a [(String, Define)],
    switches: Switches<'a>,
    macros: Macros,
}

impl<'a> Definitions<'a> {
    pub fn new(manifest: &'a [(String, Define)]) -> Self {
        let mut macros = Macros::default();
        for (name, value) in manifest {
            macros.define(&format!("{name} {value}"), value.is_constant(), None);
        }
        Self {
            manifest,
            switches: switches_of(manifest),
            macros,
        }
    }

    pub fn has(&self, name: &str) -> bool {
        self.macros.is_defined(name)
    }

    /// A `#define` is only a default, as a `const` is: the manifest's value wins.
    pub fn define(&mut self, line: &DirectiveLine) -> Step {
        let text = line.operand();
        let (name, rest) = text.split_at(word_length(&text));
        if name.is_empty() || rest.starts_with('(') {
            let fault =
                line.fault("in WGSL, `#define` takes a name and a value, but no parameters");
            return Err(fault.help("write a function"));
        }
        if value_of(self.manifest, name).is_none() || !self.has(name) {
            self.macros.define(&text, false, None);
        }
        Ok(())
    }

    pub fn undefine(&mut self, name: &str) {
        self.switches.remove(name);
        self.macros.undefine(name);
    }

    /// The text that the macro `name` stands for, or `None` if that grows past the limit.
    pub fn replacement(&mut self, name: &str) -> Option<String> {
        let tokens = vec![Token::new(name, Position::default())];
        Some(spell(&self.macros.expand(tokens).ok()?))
    }

    fn holds(&mut self, line: &DirectiveLine, keyword: &str, operand: &str) -> Step<bool> {
        let place = Position::default();
        let condition = condition_of(keyword, operand, place).unwrap_or_default();
        let expanded = self.macros.expand_condition(condition);
        let mut tokens = expanded.map_err(|_| too_large(line.location()))?;
        for at in compared_choices(&tokens, &self.switches) {
            if let Some(Define::Choice { position, .. }) = self.switches.get(&*tokens[at].text) {
                tokens[at] = Token::new(&position.to_string(), place);
            }
        }
        // An operand of `defined` keeps its name, and every other define gives way to its value.
        let tested = Set::from_iter(tested_names(&tokens));
        for (_, token) in tokens
            .iter_mut()
            .enumerate()
            .filter(|it| !tested.contains(&it.0))
        {
            if let Some(define) = self.switches.get(&*token.text) {
                *token = Token::new(&define.as_number(), place);
            }
        }
        let value = evaluate_whole(&tokens, &mut |name| match self.switches.get(name) {
            Some(define) if define.is_off() => None,
            None if name == "true" => Some(1),
            _ => self.macros.is_defined(name).then_some(0),
        });
        value.map(|it| it != 0).ok_or_else(|| {
            line.fault(format!("cannot evaluate the condition `{operand}`"))
                .note("a condition has whole numbers, defines, `defined(NAME)` and the operators of C")
        })
    }
}

pub(super) fn too_large(place: Location) -> Diagnostic {
    Diagnostic::new(
        ErrorKind::Limit,
        "the macros of this file expand to too much text",
    )
    .at(place)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Branch {
    /// No branch of the conditional has been taken yet.
    Waiting,
    Taken,
    /// An earlier branch was taken, or the whole conditional is turned off.
    Done,
}

struct Conditional<'a> {
    opened_by: DirectiveLine<'a>,
    branch: Branch,
    has_else: bool,
}

/// The conditionals that are open in one file, the outermost first.
#[derive(Default)]
pub(super) struct Conditionals<'a>(Vec<Conditional<'a>>);

impl<'a> Conditionals<'a> {
    pub fn is_conditional(name: &str) -> bool {
        matches!(
            name,
            "if" | "ifdef" | "ifndef" | "elif" | "elifdef" | "elifndef" | "else" | "endif"
        )
    }

    pub fn is_active(&self) -> bool {
        self.0.last().is_none_or(|it| it.branch == Branch::Taken)
    }

    pub fn follow(&mut self, line: DirectiveLine<'a>, definitions: &mut Definitions) -> Step {
        let (name, operand) = (line.name, line.operand());
        if name.starts_with("if") {
            let branch = match self.is_active() {
                true if definitions.holds(&line, name, &operand)? => Branch::Taken,
                true => Branch::Waiting,
                false => Branch::Done,
            };
            self.0.push(Conditional {
                opened_by: line,
                branch,
                has_else: false,
            });
            return Ok(());
        }
        let Some(open) = self.0.last_mut() else {
            return Err(line.fault(format!("`#{name}` without `#if`")));
        };
        if name == "endif" {
            self.0.pop();
            return Ok(());
        } else if open.has_else {
            return Err(line.fault(format!("`#{name}` after `#else`")));
        }
        // naga_oil writes `#else ifdef A` for `#elifdef A`.
        let (word, rest) = operand.split_at(word_length(&operand));
        let test = match name {
            "else" => word.starts_with("if").then_some((word, rest.trim())),
            _ => Some((&name["el".len()..], &*operand)),
        };
        open.has_else = test.is_none();
        open.branch = match (open.branch, test) {
            (Branch::Waiting, Some((keyword, operand))) => {
                match definitions.holds(&line, keyword, operand)? {
                    true => Branch::Taken,
                    false => Branch::Waiting,
                }
            }
            (Branch::Waiting, None) => Branch::Taken,
            _ => Branch::Done,
        };
        Ok(())
    }

    pub fn finish(self) -> Step {
        let unclosed = self.0.last().map(|it| &it.opened_by);
        unclosed.map_or(Ok(()), |it| {
            Err(it.fault(format!("this `#{}` has no `#endif`", it.name)))
        })
    }
}
