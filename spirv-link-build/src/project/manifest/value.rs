//! Typed access to TOML values, with errors at their line and column.

use toml::Spanned;
use toml::de::{DeTable, DeValue};

use crate::base::{Diagnostic, Label, Location, Sort, TextFile};
use crate::host::walk::Exclusions;

pub(super) type Parsed<T> = Result<T, Diagnostic>;

/// A value with its byte offset in the manifest, of which only an error makes a line and column.
#[derive(Clone, Debug, Default)]
pub(crate) struct At<T> {
    pub value: T,
    pub offset: usize,
}

/// A value with the key that it stands under. The elements of an array have the array's key.
#[derive(Clone, Copy)]
pub(super) struct Value<'a> {
    file: &'a TextFile,
    pub key: &'a str,
    pub key_offset: usize,
    value: &'a Spanned<DeValue<'a>>,
}

impl<'a> Value<'a> {
    pub fn all(file: &'a TextFile, table: &'a DeTable<'a>) -> impl Iterator<Item = Self> {
        table.iter().map(move |(key, value)| Self {
            file,
            key: key.get_ref(),
            key_offset: key.span().start,
            value,
        })
    }

    pub fn get(self) -> &'a DeValue<'a> {
        self.value.get_ref()
    }

    pub fn location(self) -> Location {
        self.file.locate(self.value.span().start)
    }

    pub fn key_location(self) -> Location {
        self.file.locate(self.key_offset)
    }

    pub fn fault(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::config(message).at(self.location())
    }

    pub fn key_fault(self, message: impl Into<String>) -> Diagnostic {
        Diagnostic::config(message).at(self.key_location())
    }

    pub fn expected(self, what: &str) -> Diagnostic {
        let found = match self.get() {
            DeValue::String(text) => format!("the string {text:?}"),
            DeValue::Integer(number) => format!("the number {number}"),
            DeValue::Float(number) => format!("the number {number}"),
            DeValue::Boolean(truth) => truth.to_string(),
            DeValue::Datetime(_) => "a date".into(),
            DeValue::Array(_) => "an array".into(),
            DeValue::Table(_) => "a table".into(),
        };
        self.fault(format!("`{}` takes {what}, not {found}", self.key))
    }

    /// The error for a key that is no word of `known`, in the table that `place` describes.
    pub fn unknown(self, place: &str, known: &[&str]) -> Diagnostic {
        let known = Vec::from_iter(known.iter().flat_map(|keys| keys.split(' ')));
        self.key_fault(format!("unknown key `{}` in {place}", self.key))
            .note(format!("the keys are {}", known.join(", ")))
            .suggest(self.key, known)
    }

    pub fn missing(self, key: &str, place: &str) -> Diagnostic {
        self.fault(format!("{place} has no `{key}`"))
    }

    pub fn boolean(self) -> Parsed<bool> {
        let truth = self.get().as_bool();
        truth.ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(self) -> Parsed<u32> {
        let integer = self.get().as_integer();
        integer
            .and_then(|digits| u32::from_str_radix(digits.as_str(), digits.radix()).ok())
            .ok_or_else(|| self.expected("a whole number from 0 to 4294967295"))
    }

    pub fn text(self) -> Parsed<&'a str> {
        self.get().as_str().ok_or_else(|| self.expected("a string"))
    }

    pub fn string(self) -> Parsed<String> {
        self.text().map(str::to_owned)
    }

    pub fn placed(self) -> Parsed<At<String>> {
        let (value, offset) = (self.string()?, self.value.span().start);
        Ok(At { value, offset })
    }

    /// A path, in which either slash separates, so that one manifest serves every system.
    pub fn path(self) -> Parsed<At<String>> {
        let mut path = self.placed()?;
        if path.value.contains(char::is_control) {
            let fault = self.fault(format!("the path {:?} has a control character", path.value));
            return Err(fault.help("in double quotes `\\` starts an escape; write `/`"));
        }
        if path.value.contains('\\') {
            path.value = path.value.replace('\\', "/");
        }
        Ok(path)
    }

    pub fn list<T>(self, mut read: impl FnMut(Self) -> Parsed<T>) -> Parsed<Vec<T>> {
        let array = self.get().as_array();
        let array = array.ok_or_else(|| self.expected("an array in square brackets"))?;
        let mut items = Vec::new();
        for value in array {
            items.push(read(Self { value, ..self })?);
        }
        Ok(items)
    }

    pub fn exclusions(self) -> Parsed<Exclusions> {
        let mut exclusions = Exclusions::default();
        self.list(|it| {
            let added = exclusions.add(&it.path()?.value);
            added.map_err(|fault| fault.at(it.location()))
        })?;
        Ok(exclusions)
    }

    /// Returns the entries in the order in which the file has them.
    pub fn entries_in_order(self) -> Parsed<Vec<Self>> {
        let mut entries = Vec::from_iter(self.entries()?);
        entries.order_by_key(|it| it.key_offset);
        Ok(entries)
    }

    /// A string that is one of `choices`.
    pub fn one_of<T: Copy>(self, choices: &[(&str, T)]) -> Parsed<T> {
        let (text, names) = (self.text()?, choices.iter().map(|it| it.0));
        choices
            .iter()
            .find(|it| it.0 == text)
            .map(|it| it.1)
            .ok_or_else(|| {
                let fault = self.fault(format!(
                    "`{}` cannot be `{}`",
                    self.key,
                    text.escape_debug()
                ));
                fault
                    .note(format!(
                        "it is one of {}",
                        Vec::from_iter(names.clone()).join(", ")
                    ))
                    .suggest(text, names)
            })
    }

    pub fn entries(self) -> Parsed<impl Iterator<Item = Self>> {
        let table = self.get().as_table();
        let table = table.ok_or_else(|| self.expected("a table"))?;
        Ok(Self::all(self.file, table))
    }
}

pub(super) fn invalid_toml(file: &TextFile, cause: &toml::de::Error) -> Diagnostic {
    let offset = cause.span().map_or(0, |span| span.start);
    let mut label = Label::new(file.locate(offset), "");
    // Text that is pasted from a web page has spaces and quotes that only look right.
    let found = file.text.get(offset..).and_then(|rest| rest.chars().next());
    if let Some(odd) = found.filter(|found| !found.is_ascii()) {
        label.text = format!("here is U+{:04X}, which is not ASCII", odd as u32);
    }
    let message = format!("invalid TOML: {}", cause.message().trim());
    Diagnostic::config(message).label(label)
}
