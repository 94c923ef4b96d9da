//! Reads a manifest strictly: whatever it does not know is an error.

use std::path::Path;
use std::sync::Arc;

use toml::de::{DeTable, DeValue};

use super::value::{Parsed, Value, invalid_toml};
use super::{
    At, Defines, Input, LinkTable, Manifest, Optimize, Profile, Settings, generate, packages,
    permutations,
};
use crate::base::{
    BindPoint, DebugInfo, Diagnostic, Error, Label, Location, Map, Result, Slot, Sort, TextFile,
    decode,
};
use crate::compile::{
    CompilerCommand, CompilerOptions, Define, LanguageTable, language_table, parse_stage,
};

const PROJECT_KEYS: &str = "root discover packages device-limits link compiler generate profile";
const SETTING_KEYS: &str =
    "target exclude include-dirs defines fixed-constants debug-info optimize bindings slang hlsl";
const TABLE_KEYS: &str = "inputs uses variants permutations skip create-library allow-partial-linkage \
    allow-pointer-mismatch use-highest-version verify-ids remove-dead-code";
const INPUT_KEYS: &str = "path stage rename-entry import export";
const COMPILER_KEYS: &str = "extensions command define-flag include-flag";

impl Manifest {
    /// `directory` is where the manifest's compilers run. Reports a fault in every table.
    pub fn parse(name: String, bytes: &[u8], directory: &Path) -> Result<Self> {
        let file = TextFile::new(name, decode(bytes));
        let (mut manifest, mut faults) = (Self::default(), Vec::new());
        match DeTable::parse(&file.text) {
            Ok(document) => {
                for entry in Value::all(&file, document.get_ref()) {
                    let read = manifest.read_key(entry, directory, &mut faults);
                    faults.extend(read.err());
                    note_defines(entry, &mut manifest.define_offsets);
                }
            }
            Err(cause) => faults.push(invalid_toml(&file, &cause)),
        }
        faults.order_by_key(|fault| fault.location.as_ref().map(|at| (at.line, at.column)));
        faults.iter_mut().for_each(|fault| file.quote(fault));
        Error::check(faults)?;
        manifest.generate.pinned = manifest.settings.pins.keys().cloned().collect();
        manifest.generate.shares_sets = manifest.settings.shares_sets.unwrap_or(false);
        Ok(Self { file, ..manifest })
    }

    fn read_key(
        &mut self,
        entry: Value,
        folder: &Path,
        faults: &mut Vec<Diagnostic>,
    ) -> Parsed<()> {
        match entry.key {
            "root" => self.root = Some(entry.path()?),
            "discover" => self.discover = Some(entry.boolean()?),
            "packages" => self.packages = packages::read(entry)?,
            "device-limits" => self.generate.device_limits = Some(generate::device_limits(entry)?),
            "generate" => generate::read(entry, &mut self.generate, &mut self.tested)?,
            "wgpu-version" => {
                return Err(entry.key_fault("`wgpu-version` belongs under `[generate]`"));
            }
            "link" => {
                for entry in entry.entries()? {
                    match table(entry, faults) {
                        Ok(table) => drop(self.tables.insert(entry.key.into(), table)),
                        Err(fault) => faults.push(fault),
                    }
                }
            }
            "profile" => {
                for table in entry.entries()? {
                    let named = table
                        .key
                        .parse::<Profile>()
                        .map_err(|mut it| it.diagnostics.remove(0).at(table.key_location()))?;
                    for entry in table.entries()? {
                        if !matches!(entry.key, "optimize" | "debug-info") {
                            return Err(entry.unknown(
                                &format!("`[profile.{}]`", table.key),
                                &["optimize debug-info"],
                            ));
                        }
                        setting(entry, &mut self.profiles[named as usize])?;
                    }
                }
            }
            "compiler" => {
                let mut taken = Map::new();
                for entry in entry.entries()? {
                    let command = compiler(entry, folder, &mut taken)?;
                    self.compilers.push(Arc::new(command));
                }
            }
            _ if setting(entry, &mut self.settings)? => {}
            _ => return Err(entry.unknown("the manifest", &[PROJECT_KEYS, SETTING_KEYS])),
        }
        Ok(())
    }
}

/// Notes where the defines stand that `entry` holds, at the top or in a table.
fn note_defines(entry: Value, offsets: &mut Map<String, usize>) {
    fn inside(value: Value<'_>) -> Vec<Value<'_>> {
        Vec::from_iter(
            value
                .get()
                .is_table()
                .then(|| value.entries().ok())
                .flatten()
                .into_iter()
                .flatten(),
        )
    }
    let tables = match entry.key {
        "defines" | "permutations" => vec![entry],
        "variants" => inside(entry),
        "link" => {
            return inside(entry)
                .into_iter()
                .flat_map(inside)
                .for_each(|it| note_defines(it, offsets));
        }
        _ => return,
    };
    for define in tables.into_iter().flat_map(inside) {
        let offset = offsets
            .entry(define.key.into())
            .or_insert(define.key_offset);
        *offset = define.key_offset.min(*offset);
    }
}

/// Reads `entry` if it is one of [`SETTING_KEYS`], and says whether it was.
fn setting(entry: Value, settings: &mut Settings) -> Parsed<bool> {
    match entry.key {
        "target" => settings.target = Some(choice(entry)?),
        "include-dirs" => settings.include_dirs = entry.list(Value::path)?,
        "exclude" => settings.exclude = entry.exclusions()?,
        "defines" => settings.defines = defines(entry)?,
        "fixed-constants" => settings.fixed_constants = entry.list(|it| Ok(it.text()?.into()))?,
        "debug-info" => {
            let level = entry
                .boolean()
                .map(DebugInfo::from)
                .or_else(|_| match entry.text() {
                    Ok("source") => Ok(DebugInfo::Source),
                    _ => Err(entry.expected("true, false or \"source\"")),
                });
            settings.debug_info = Some(level?);
        }
        "optimize" => {
            let choices = [
                ("none", Optimize::None),
                ("size", Optimize::Size),
                ("speed", Optimize::Speed),
            ];
            settings.optimize = Some(entry.one_of(&choices)?);
        }
        "bindings" => bindings(entry, settings)?,
        key => {
            let Some(table) = language_table(key) else {
                return Ok(false);
            };
            let options = compiler_options(entry, table)?;
            settings.language_tables.0.insert(table.name, options);
        }
    }
    Ok(true)
}

fn compiler_options(whole: Value, table: &LanguageTable) -> Parsed<CompilerOptions> {
    let mut options = CompilerOptions::default();
    let flag = |it: Value| {
        (table.check_flag)(it.text()?).map_err(|fault| fault.at(it.location()))?;
        it.string()
    };
    let choices = Vec::from_iter(table.compilers.iter().map(|&it| (it, it)));
    let keys = if choices.is_empty() {
        "flags"
    } else {
        "flags compiler"
    };
    for entry in whole.entries()? {
        match entry.key {
            "flags" => options.flags = entry.list(flag)?,
            "compiler" if !choices.is_empty() => {
                options.compiler = Some(entry.one_of(&choices)?.into())
            }
            _ => return Err(entry.unknown(&format!("`[{}]`", table.name), &[keys])),
        }
    }
    Ok(options)
}

fn choice<T: std::str::FromStr<Err = Error>>(entry: Value) -> Parsed<T> {
    let parsed = entry.text()?.parse();
    parsed.map_err(|mut error: Error| error.diagnostics.remove(0).at(entry.location()))
}

fn bindings(table: Value, settings: &mut Settings) -> Parsed<()> {
    for entry in table.entries()? {
        match entry.key {
            "on-collision" => settings.on_collision = Some(choice(entry)?),
            "sets" => {
                settings.shares_sets = Some(entry.one_of(&[("declared", false), ("shared", true)])?)
            }
            "pin" => {
                for pin in entry.entries()? {
                    let (value, offset) = (bind_point(pin)?, pin.key_offset);
                    settings.pins.insert(pin.key.into(), At { value, offset });
                }
            }
            _ => return Err(entry.unknown("`bindings`", &["on-collision sets pin"])),
        }
    }
    Ok(())
}

fn bind_point(pin: Value) -> Parsed<BindPoint> {
    let place = format!("the pin `{}`", pin.key);
    let (mut set, mut binding, mut id) = (None, None, None);
    for entry in pin.entries()? {
        match entry.key {
            "set" => set = Some(entry.number()?),
            "binding" => binding = Some(entry.number()?),
            "id" => id = Some(entry.number()?),
            _ => return Err(entry.unknown(&place, &["set binding id"])),
        }
    }
    match (set, binding, id) {
        (Some(set), Some(binding), None) => Ok(BindPoint::Resource(Slot { set, binding })),
        (None, None, Some(id)) => Ok(BindPoint::Constant(id)),
        _ => Err(pin.fault(format!("{place} takes either `set` and `binding`, or `id`"))),
    }
}

fn defines(table: Value) -> Parsed<Defines> {
    let mut defines = Defines::new();
    for entry in table.entries()? {
        let define = define(entry)?;
        check_define(entry.key, &define).map_err(|fault| fault.at(entry.key_location()))?;
        defines.insert(entry.key.into(), define);
    }
    Ok(defines)
}

pub(super) fn define(entry: Value) -> Parsed<Define> {
    Ok(match entry.get() {
        DeValue::Boolean(truth) => Define::Bool(*truth),
        DeValue::String(text) => Define::Text(text.to_string()),
        DeValue::Integer(it) => match i128::from_str_radix(it.as_str(), it.radix()) {
            Ok(number) => Define::Text(number.to_string()),
            Err(_) => return Err(entry.expected("a smaller number")),
        },
        DeValue::Float(digits) => match digits.as_str().parse::<f64>() {
            Ok(number) if number.is_finite() => Define::Text(format!("{number:?}")),
            _ => return Err(entry.expected("a finite number")),
        },
        _ => return Err(entry.expected("a number, a string, true or false")),
    })
}

/// Refuses what would not stay one definition on a compiler's command line or in its source.
pub(crate) fn check_define(name: &str, define: &Define) -> Parsed<()> {
    let starts_well = name.starts_with(|first: char| first.is_alphabetic() || first == '_');
    let message = if !starts_well || name.contains(|c: char| !c.is_alphanumeric() && c != '_') {
        format!("the define `{}` is not an identifier", name.escape_debug())
    } else if matches!(define, Define::Text(text) if text.contains(['\n', '\r', '\0'])) {
        format!("the value of the define `{name}` is more than one line")
    } else {
        return Ok(());
    };
    Err(Diagnostic::config(message))
}

/// The names of tables and variants become names of files.
fn check_name(entry: Value) -> Parsed<()> {
    let name = entry.key;
    let forbidden = |c: char| c.is_control() || matches!(c, '/' | '\\' | ':');
    if name.is_empty() || name.starts_with('.') || name.contains(forbidden) {
        let fault = entry.key_fault(format!("{name:?} cannot be the name of an output"));
        return Err(fault.note("it names a file: no `/`, `\\` or `:`, and no `.` at the start"));
    }
    Ok(())
}

fn table(whole: Value, faults: &mut Vec<Diagnostic>) -> Parsed<LinkTable> {
    check_name(whole)?;
    if !whole.get().is_table() {
        let fault = whole.key_fault(format!("`{}` stands directly under `[link]`", whole.key));
        return Err(fault.help("each output has a table of its own, such as `[link.terrain]`"));
    }
    let mut table = LinkTable {
        offset: whole.key_offset,
        ..LinkTable::default()
    };
    let earlier_faults = faults.len();
    for entry in whole.entries()? {
        faults.extend(table_key(entry, whole.key, &mut table).err());
    }
    faults.extend(permutations::read(whole, &mut table).err());
    if table.inputs.is_empty() && table.uses.is_empty() && faults.len() == earlier_faults {
        return Err(whole.key_fault(format!("`[link.{}]` has no `inputs`", whole.key)));
    }
    Ok(table)
}

fn table_key(entry: Value, name: &str, table: &mut LinkTable) -> Parsed<()> {
    let flags = &mut table.flags;
    match entry.key {
        "inputs" => table.inputs = entry.list(input)?,
        "uses" => table.uses = entry.list(Value::placed)?,
        "variants" => {
            for variant in entry.entries()? {
                check_name(variant)?;
                let (value, offset) = (defines(variant)?, variant.key_offset);
                let name = variant.key.into();
                table.variants.insert(name, At { value, offset });
            }
        }
        // They are read last, together.
        "permutations" | "skip" => {}
        "create-library" => flags.create_library = entry.boolean()?,
        "allow-partial-linkage" => flags.allow_partial_linkage = entry.boolean()?,
        "allow-pointer-mismatch" => flags.allow_pointer_mismatch = entry.boolean()?,
        "use-highest-version" => flags.use_highest_version = entry.boolean()?,
        "verify-ids" => flags.verify_ids = entry.boolean()?,
        "remove-dead-code" => flags.remove_dead_code = entry.boolean()?,
        _ if setting(entry, &mut table.settings)? => {
            if table.settings.shares_sets.take().is_some() {
                return Err(entry
                    .key_fault("`sets` holds for all outputs")
                    .help("move it to `[bindings]`"));
            }
        }
        key => {
            let fault = entry.unknown(&format!("`[link.{name}]`"), &[TABLE_KEYS, SETTING_KEYS]);
            return Err(match key {
                "root" | "discover" => fault.help(format!("`{key}` goes above the first table")),
                "on-collision" | "pin" => fault.help(format!("write `bindings.{key}`")),
                _ if INPUT_KEYS.split(' ').any(|it| it == key) => fault.help(format!(
                    "`{key}` belongs to one input: `inputs = [{{ path = …, … }}]`"
                )),
                _ => fault,
            });
        }
    }
    Ok(())
}

fn input(whole: Value) -> Parsed<Input> {
    let mut input = Input::default();
    if whole.get().is_str() {
        input.pattern = whole.path()?;
        return Ok(input);
    }
    let entries = whole.entries();
    let (options, mut pattern) = (&mut input.options, None);
    for entry in entries.map_err(|_| whole.expected("paths, and tables with a `path`"))? {
        match entry.key {
            "path" => pattern = Some(entry.path()?),
            "stage" => {
                let stage = parse_stage(entry.text()?);
                options.stage = Some(stage.map_err(|fault| fault.at(entry.location()))?);
            }
            "rename-entry" => {
                for name in entry.entries()? {
                    options.rename_entry.push((name.key.into(), name.string()?));
                }
            }
            "import" => options.import = entry.list(Value::string)?,
            "export" => options.export = entry.list(Value::string)?,
            _ => return Err(entry.unknown("an input", &[INPUT_KEYS])),
        }
    }
    input.pattern = pattern.ok_or_else(|| whole.missing("path", "this input"))?;
    Ok(input)
}

/// `taken` has each extension of the compilers so far, with its compiler's name and its place.
fn compiler(
    whole: Value,
    folder: &Path,
    taken: &mut Map<String, (String, Location)>,
) -> Parsed<CompilerCommand> {
    let place = format!("`[compiler.{}]`", whole.key);
    let mut compiler = CompilerCommand {
        name: whole.key.into(),
        extensions: Vec::new(),
        command: Vec::new(),
        define_flag: "-D".into(),
        include_flag: "-I".into(),
        directory: folder.into(),
    };
    let mut extension = |entry: Value| {
        let extension = entry.text()?.trim_start_matches(['*', '.']).to_lowercase();
        let own = (whole.key.into(), entry.location());
        match taken.insert(extension.clone(), own) {
            Some((other, place)) if other != whole.key => {
                let fault =
                    entry.fault(format!("`[compiler.{other}]` already takes `.{extension}`"));
                Err(fault.label(Label::new(place, "first taken here")))
            }
            _ if extension.is_empty() => Err(entry.expected("file extensions")),
            _ => Ok(extension),
        }
    };
    for entry in whole.entries()? {
        match entry.key {
            "extensions" => compiler.extensions = entry.list(&mut extension)?,
            "command" => compiler.command = entry.list(Value::string)?,
            "define-flag" => compiler.define_flag = entry.string()?,
            "include-flag" => compiler.include_flag = entry.string()?,
            _ => return Err(entry.unknown(&place, &[COMPILER_KEYS])),
        }
    }
    if compiler.extensions.is_empty() {
        return Err(whole.missing("extensions", &place));
    }
    let checked = compiler.check();
    checked.map_err(|fault| fault.at(whole.key_location()))?;
    Ok(compiler)
}
