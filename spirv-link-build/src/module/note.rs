//! Notes: what a source file says about a declaration that SPIR-V itself cannot express.
//!
//! A library stores a note as an `OpLine` before the declaration, whose `OpString` reads
//! `spirv-link-build/FORMAT UNIT DIRECTIONS MODES FILE`. That is valid in every version, and tools that
//! renumber ids keep it attached. Format 3 has one more field before `FILE`.

use crate::base::Location;

const PREFIX: &str = "spirv-link-build/";

/// Which way a parameter's value travels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    In,
    Out,
    InOut,
    /// A pointer of the source language, which suits `out` and `inout` alike.
    Pointer,
}

const LETTERS: [(char, Direction); 4] = [
    ('i', Direction::In),
    ('o', Direction::Out),
    ('b', Direction::InOut),
    ('p', Direction::Pointer),
];

/// A function that a source file imports or exports.
#[derive(Clone, Debug)]
pub(crate) struct SourceSymbol {
    /// The plain name, which overloads share.
    pub name: String,
    pub location: Location,
    /// The direction of each parameter, if the compiler reports them.
    pub directions: Option<Vec<Direction>>,
}

impl SourceSymbol {
    /// A symbol whose parameter directions are unknown.
    pub fn plain(name: &str, location: Location) -> Self {
        Self {
            name: name.into(),
            location,
            directions: None,
        }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Role {
    #[default]
    Declaration,
    /// A function of a source file. It may be overloaded, and calls to it are adapted.
    Symbol,
    /// An entry point that may be there only because the compiler demanded one.
    SpareEntry,
    /// A global from a header, or from a module that is compiled into its importer. All files that
    /// include it share one variable.
    Included,
}

/// Which other declarations a global may become one with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Sharing {
    /// Any that agree with it.
    #[default]
    Alike,
    /// Only the copies of the same declaration, since it belongs to its module.
    Private,
    /// None, since its name does not tell which declaration it is a copy of.
    Ambiguous,
}

/// What HLSL and Slang call a stage's input or output, such as `TEXCOORD` and 1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Semantic {
    /// This is in upper case.
    pub name: String,
    pub index: u32,
}

impl Semantic {
    pub fn parse(text: &str) -> Self {
        let name = text.trim_end_matches(|it: char| it.is_ascii_digit());
        Self {
            name: name.to_ascii_uppercase(),
            index: text[name.len()..].parse().unwrap_or(0),
        }
    }
}

impl std::fmt::Display for Semantic {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{}{}", self.name, self.index)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Note {
    pub location: Location,
    /// Says which of the files that a library was linked from has the declaration.
    pub unit: u32,
    pub role: Role,
    pub directions: Option<Vec<Direction>>,
    /// Execution modes, all without operands, that the function's library declared.
    pub modes: Vec<u32>,
    pub sharing: Sharing,
    /// The execution modes, each with its operands, whose numbers the compiler has folded into the
    /// function. An entry point that reaches it must have the same.
    pub assumed_modes: Vec<Vec<u32>>,
    /// An input or an output has this if its location is the compiler's choice.
    pub semantic: Option<Semantic>,
}

/// A module's words with the line and column of each `OpLine` set to 0. An output without debug
/// information depends on nothing else.
pub(crate) fn without_positions(words: &[u32]) -> Vec<u32> {
    const LINE: u32 = 4 << 16 | spirv::Op::Line as u32;
    let mut copy = words.to_vec();
    let mut at = super::HEADER_WORDS;
    while at + 3 < words.len() {
        if words[at] == LINE {
            copy[at + 2..at + 4].fill(0);
        }
        at += (words[at] as usize >> 16).max(1);
    }
    copy
}

impl Note {
    pub fn direction(&self, parameter: usize) -> Option<Direction> {
        self.directions.as_ref()?.get(parameter).copied()
    }

    /// The text of the note's `OpString`; the line and column go in the `OpLine`.
    pub(super) fn text(&self) -> String {
        let directions = match &self.directions {
            _ if self.role == Role::Declaration => "-".to_owned(),
            _ if self.role == Role::SpareEntry => "spare".to_owned(),
            _ if self.role == Role::Included => "header".to_owned(),
            None => "?".to_owned(),
            Some(list) => format!(
                "({})",
                String::from_iter(list.iter().map(|&one| LETTERS[one as usize].0))
            ),
        };
        let modes: Vec<String> = self.modes.iter().map(u32::to_string).collect();
        let sharing = match self.sharing {
            Sharing::Alike => None,
            Sharing::Private => Some("private".into()),
            Sharing::Ambiguous => Some("ambiguous".into()),
        };
        let semantic = self.semantic.as_ref().map(|it| format!(":{it}"));
        let spell = |mode: &Vec<u32>| Vec::from_iter(mode.iter().map(u32::to_string)).join(":");
        let facts = Vec::from_iter(
            self.assumed_modes
                .iter()
                .map(spell)
                .chain(sharing)
                .chain(semantic),
        );
        // A library is written in the oldest format that can hold it.
        let (format, facts) = match facts.is_empty() {
            true if self.role == Role::Included => (2, String::new()),
            true => (1, String::new()),
            false => (3, format!("{{{}}} ", facts.join(","))),
        };
        format!(
            "{PREFIX}{format} {} {directions} [{}] {facts}{}",
            self.unit,
            modes.join(","),
            self.location.file
        )
    }

    /// Returns `None` if the string is not a note, such as a path that merely starts like one.
    pub(super) fn parse(text: &str) -> Result<Option<Self>, String> {
        let Some((format, rest)) = text
            .strip_prefix(PREFIX)
            .and_then(|text| text.split_once(' '))
        else {
            return Ok(None);
        };
        match format {
            "1" | "2" | "3" => Self::parse_fields(rest)
                .and_then(|note| {
                    if format == "3" {
                        note.with_facts()
                    } else {
                        Some(note)
                    }
                })
                .map(Some)
                .ok_or_else(|| format!("the note `{text}` is damaged")),
            _ if format.parse::<u32>().is_ok() => Err(format!(
                "it is a library of format {format}, which needs a newer spirv-link-build"
            )),
            _ => Ok(None),
        }
    }

    fn parse_fields(text: &str) -> Option<Self> {
        let mut fields = text.splitn(4, ' ');
        let (unit, directions, modes, file) = (
            fields.next()?,
            fields.next()?,
            fields.next()?,
            fields.next()?,
        );
        let direction = |letter| LETTERS.iter().find(|row| row.0 == letter).map(|row| row.1);
        let modes = modes
            .strip_prefix('[')?
            .strip_suffix(']')?
            .split_terminator(',');
        Some(Self {
            location: Location::file(file),
            unit: unit.parse().ok()?,
            role: match directions {
                "-" => Role::Declaration,
                "spare" => Role::SpareEntry,
                "header" => Role::Included,
                _ => Role::Symbol,
            },
            directions: match directions {
                "-" | "spare" | "header" | "?" => None,
                _ => Some(
                    directions
                        .strip_prefix('(')?
                        .strip_suffix(')')?
                        .chars()
                        .map(direction)
                        .collect::<Option<_>>()?,
                ),
            },
            modes: modes.map(|mode| mode.parse().ok()).collect::<Option<_>>()?,
            ..Self::default()
        })
    }

    /// Reads the field of format 3, which [`Self::parse_fields`] has taken for the start of the file's name.
    fn with_facts(mut self) -> Option<Self> {
        let text = std::mem::take(&mut self.location.file);
        let (facts, file) = text.strip_prefix('{')?.split_once("} ")?;
        self.location.file = file.into();
        for fact in facts.split_terminator(',') {
            match fact {
                "private" => self.sharing = Sharing::Private,
                "ambiguous" => self.sharing = Sharing::Ambiguous,
                _ if fact.starts_with(':') => self.semantic = Some(Semantic::parse(&fact[1..])),
                _ => {
                    let words = fact.split(':').map(|word| word.parse().ok());
                    self.assumed_modes.push(words.collect::<Option<_>>()?);
                }
            }
        }
        Some(self)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn format_1_reads_and_writes_unchanged() {
        let text = "spirv-link-build/1 3 (iobp) [12,14] my shaders/a.glsl";
        let note = Note::parse(text).unwrap().unwrap();
        use Direction::*;
        assert_eq!(note.directions, Some(vec![In, Out, InOut, Pointer]));
        assert_eq!(
            (note.unit, &*note.modes, &*note.location.file),
            (3, &[12, 14][..], "my shaders/a.glsl")
        );
        assert_eq!(note.text(), text);
    }

    #[test]
    fn format_3_reads_and_writes_unchanged() {
        let text =
            "spirv-link-build/3 0 header [] {17:16:1:1,22,private,:COLOR1} my {shaders} /a.wesl";
        let note = Note::parse(text).unwrap().unwrap();
        assert_eq!(note.assumed_modes, [vec![17, 16, 1, 1], vec![22]]);
        assert_eq!(note.sharing, Sharing::Private);
        assert_eq!(note.semantic, Some(Semantic::parse("color1")));
        assert_eq!(note.location.file, "my {shaders} /a.wesl");
        assert_eq!(note.text(), text);
    }

    #[test]
    fn later_formats_are_refused_and_paths_are_no_notes() {
        assert!(
            Note::parse("spirv-link-build/4 x")
                .unwrap_err()
                .contains("newer")
        );
        assert_eq!(Note::parse("spirv-link-build/my shaders/a.glsl"), Ok(None));
    }
}
