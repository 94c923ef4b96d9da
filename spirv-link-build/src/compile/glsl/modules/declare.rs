//! Writes, where a module's header is included, the declarations that the file uses.

use super::print::{Printer, extensions, member_name, struct_names};
use super::{BuiltInNames, ImportedItem, Imports, ModuleHeader};
use crate::base::{Diagnostic, Map, Set, Sort};
use crate::compile::glsl::{items, scan};
use crate::compile::interface::{Form, Item, ItemKind, Struct, StructId, Type, Variable};
use crate::compile::preprocess::as_written::globals;
use crate::compile::preprocess::lines::{Position, Token, tokenize};
use crate::compile::preprocess::output::Preprocessed;
use crate::compile::preprocess::tag::Tag;
use crate::compile::text::fault;

/// The names that the including file uses and declares.
struct OwnNames<'a> {
    /// Each name other than a member's, with its first use in a call if it has one.
    mentioned: Map<&'a str, Option<&'a Token>>,
    /// The names that are read as values. One that is only called, or is also a local variable's, may
    /// be a built-in function, which a module's variable of that name would hide.
    values: Set<&'a str>,
    globals: Set<&'a str>,
    /// For each struct: the index of its name's token, and its members' names.
    structs: Map<&'a str, (usize, Vec<&'a str>)>,
    outline: scan::Outline,
}

impl<'a> OwnNames<'a> {
    fn new(tokens: &'a [Token]) -> Self {
        let mut mentioned: Map<&str, Option<&Token>> = Map::new();
        let (mut values, mut locals) = (Set::new(), Set::new());
        for (at, token) in tokens.iter().enumerate() {
            if token.is_name() && (at == 0 || !tokens[at - 1].is(".")) {
                let call = mentioned.entry(&token.text).or_default();
                let is_call = tokens.get(at + 1).is_some_and(|next| next.is("("));
                *call = call.or(is_call.then_some(token));
                let follows_type = at > 0
                    && tokens[at - 1].is_name()
                    && !matches!(&*tokens[at - 1].text, "return" | "else" | "case");
                let list = if follows_type {
                    &mut locals
                } else {
                    &mut values
                };
                list.extend((!is_call).then_some(&*token.text));
            }
        }
        values.retain(|name| mentioned[name].is_none() || !locals.contains(name));
        let structs = items::structs(tokens)
            .into_iter()
            .map(|it| (&*tokens[it.name].text, (it.name, it.members())));
        let globals = globals(tokens).names.into_iter().map(|it| &*it.text);
        Self {
            mentioned,
            values,
            globals: globals.chain(items::block_members(tokens)).collect(),
            structs: structs.collect(),
            outline: scan::outline(tokens),
        }
    }

    /// Whether the file reads a variable or a constant of this name that it does not declare.
    fn needs_value(&self, name: &str) -> bool {
        self.values.contains(name) && !self.globals.contains(name)
    }
}

struct UsedItem<'a> {
    header: usize,
    position: usize,
    item: &'a Item,
    name: &'a str,
}

/// GLSL ES needs the precision of each declaration, if the header comes before the file's defaults.
pub fn declare(
    imports: &mut Imports,
    shader: &mut Preprocessed,
    states_precisions: bool,
) -> Result<(), Diagnostic> {
    let headers = std::mem::take(&mut imports.headers);
    if headers.is_empty() {
        return Ok(());
    }
    let own = OwnNames::new(&shader.tokens);
    let each = headers.iter().enumerate();
    let used =
        Vec::from_iter(each.flat_map(|(at, it)| used_items(at, it, &own, &imports.built_ins)));
    let mut writer = Writer {
        states_precisions,
        shader,
        own: &own,
        headers: &headers,
        imports,
        struct_names: Map::new(),
        lines: vec![Vec::new(); headers.len()],
    };
    let names = writer.name_structs(&used);
    writer.items(&used, &names)?;
    let lines = writer.lines;

    let mut tokens = Vec::new();
    for (header, lines) in headers.iter().zip(&lines).rev() {
        let mut text = String::new();
        let file = header.file;
        for &(line, ref code) in lines {
            text += &format!("{}{code}\n", Tag::File(file).directive(line));
            if !code.starts_with('#') {
                tokens.extend(tokenize(code, Position { file, line }));
            }
        }
        shader.text.insert_str(header.offset, &text);
        if let Some(start) = shader
            .code_start
            .as_mut()
            .filter(|it| header.offset <= **it)
        {
            *start += text.len();
        }
    }
    tokens.append(&mut shader.tokens);
    (shader.tokens, imports.headers) = (tokens, headers);
    Ok(())
}

fn name_in<'a>(header: &'a ModuleHeader, name: &'a str) -> Option<&'a str> {
    header
        .renamed
        .get(name)
        .map_or(Some(name), Option::as_deref)
}

fn used_items<'a>(
    at: usize,
    header: &'a ModuleHeader,
    own: &'a OwnNames,
    built_ins: &BuiltInNames,
) -> Vec<UsedItem<'a>> {
    let mut used = Vec::new();
    for (position, item) in header.interface.items.iter().enumerate() {
        let Some(name) = name_in(header, &item.name) else {
            continue;
        };
        let mut add = |name| {
            used.push(UsedItem {
                header: at,
                position,
                item,
                name,
            })
        };
        let is_needed = match &item.kind {
            ItemKind::Function(_) if built_ins.contains(name) => {
                let words = own.mentioned.keys().copied();
                words
                    .filter(|it| BuiltInNames::function_of(it) == Some(name))
                    .for_each(&mut add);
                false
            }
            ItemKind::Function(_) => {
                own.mentioned.get(name).is_some_and(Option::is_some)
                    && (!own.globals.contains(name) || own.outline.declares(name))
            }
            ItemKind::Variable(Variable {
                ty: Type::Struct(id),
                form: Form::Members,
                ..
            }) => {
                let mut members = header.interface.structs[id.0].members.iter();
                members.any(|it| name_in(header, &it.0).is_some_and(|name| own.needs_value(name)))
            }
            ItemKind::Struct(_) | ItemKind::Unavailable(_) => {
                own.mentioned.contains_key(name) && !own.globals.contains(name)
            }
            _ => own.needs_value(name),
        };
        if is_needed {
            add(name);
        }
    }
    used
}

struct Writer<'a> {
    shader: &'a Preprocessed,
    own: &'a OwnNames<'a>,
    headers: &'a [ModuleHeader],
    imports: &'a mut Imports,
    states_precisions: bool,
    /// The name of each struct that is declared, by its fingerprint.
    struct_names: Map<&'a str, String>,
    /// The lines of each header, with line numbers that identify their items.
    lines: Vec<Vec<(u32, String)>>,
}

impl<'a> Writer<'a> {
    fn file_name(&self, header: usize) -> &'a str {
        &self.shader.file(self.headers[header].file).name
    }

    fn printer<'p>(&'p self, header: usize, names: &'p [Vec<String>]) -> Printer<'p> {
        Printer {
            interface: &self.headers[header].interface,
            struct_names: &names[header],
            names_parameters: false,
            states_precisions: self.states_precisions,
            keeps_member: Box::new(move |name, is_global| {
                match name_in(&self.headers[header], name) {
                    Some(name) => !is_global || self.own.needs_value(name),
                    None => false,
                }
            }),
        }
    }

    /// Declares the structs that the used items need. Returns the names of each header's structs.
    fn name_structs(&mut self, used: &[UsedItem]) -> Vec<Vec<String>> {
        let headers = self.headers;
        let mut names = Vec::from_iter(headers.iter().map(|it| struct_names(&it.interface)));
        let mut needed = Set::new();
        for it in used {
            let structs = self.printer(it.header, &names).structs_of(it.item);
            needed.extend(structs.iter().map(|id| (it.header, id.0)));
        }
        let mut meanings: Map<String, Map<&str, usize>> = Map::new();
        for &(header, id) in &needed {
            let own = &headers[header].interface.structs[id];
            names[header][id] = name_in(&headers[header], &names[header][id])
                .unwrap_or_default()
                .into();
            meanings
                .entry(names[header][id].clone())
                .or_default()
                .entry(&own.fingerprint)
                .or_insert(header);
        }
        let mut declared = Vec::new();
        for (header, id) in needed {
            let own = &headers[header].interface.structs[id];
            let name = names[header][id].clone();
            let conflict = self.conflict(header, own, &name, &meanings[&name]);
            if let Some(earlier) = self.struct_names.get(&*own.fingerprint) {
                names[header][id] = earlier.clone();
                continue;
            }
            let is_own = conflict.is_none() && self.own.structs.contains_key(&*name);
            if let Some(hint) = conflict {
                names[header][id] = format!("SpirvLinkStruct_{}", own.fingerprint);
                self.imports.hints.insert(name, hint);
            }
            self.struct_names
                .insert(&own.fingerprint, names[header][id].clone());
            declared.extend((!is_own).then_some((header, StructId(id))));
        }
        self.declare_structs(declared, &names);
        names
    }

    fn declare_structs(&mut self, mut structs: Vec<(usize, StructId)>, names: &[Vec<String>]) {
        for &(header, id) in &structs {
            let forward = self.printer(header, names).forward_declaration(id);
            forward.inspect(|text| self.declare(header, &ItemKind::Struct(id), 0, text));
        }
        structs.order_by_key(|&(header, id)| {
            self.headers[header].interface.structs[id.0]
                .reference
                .is_some()
        });
        for (header, id) in structs {
            let spelt = self.printer(header, names).structure(id);
            if let Ok(text) = spelt {
                self.declare(header, &ItemKind::Struct(id), 0, &text);
                self.imports
                    .structs
                    .push((header, id, names[header][id.0].clone()));
            }
        }
    }

    /// Says why a struct cannot have `name`. It is no conflict if the file declares the same struct, as
    /// when both include one header.
    fn conflict(
        &self,
        header: usize,
        own: &Struct,
        name: &str,
        meanings: &Map<&str, usize>,
    ) -> Option<String> {
        let (file, members) = (self.file_name(header), own.members.iter().enumerate());
        let members = members.map(|(at, it)| member_name(&it.0, at));
        match self.own.structs.get(name) {
            Some((_, declared)) if !members.eq(declared.iter().copied()) => Some(format!(
                "the `{name}` of {file} is another struct than this file's"
            )),
            Some(&(at, _)) if at > self.headers[header].tokens_before => Some(format!(
                "to pass this file's `{name}` to {file}, declare it before that header is included"
            )),
            Some(_) => None,
            None if name.is_empty() || self.own.globals.contains(name) => Some(format!(
                "this file hides the struct `{}` of {file}",
                own.name
            )),
            None => meanings
                .iter()
                .filter(|it| *it.0 != own.fingerprint)
                .map(|it| *it.1)
                .min()
                .map(|other| self.clash(name, [header, other])),
        }
    }

    fn clash(&self, name: &str, mut headers: [usize; 2]) -> String {
        headers.order();
        let [first, second] = headers.map(|it| self.file_name(it));
        format!(
            "both {first} and {second} have `{name}`; `#define {name} other_name` around one `#include` renames it"
        )
    }

    fn items(&mut self, used: &[UsedItem], names: &[Vec<String>]) -> Result<(), Diagnostic> {
        let own_keys = self.own.outline.keys();
        // The items that compete for each name, or for each function signature.
        let mut claims: Map<String, Vec<(&UsedItem, String)>> = Map::new();
        let mut order = Vec::new();
        for (number, it) in (0..).zip(used) {
            let spelt = match it.item.is_public || self.headers[it.header].sees_unmarked {
                true => self
                    .printer(it.header, names)
                    .item(it.item, it.name, number),
                false => Err("it is not `public`".into()),
            };
            match spelt {
                Ok(text) if text.is_empty() => {}
                Ok(text) => {
                    let key = scan::prototype_key(&tokenize(&text, Position::default()))
                        .unwrap_or(it.name.into());
                    if !claims.contains_key(&key) && !own_keys.contains(&*key) {
                        order.push(key.clone());
                    }
                    claims.entry(key).or_default().push((it, text));
                }
                Err(reason) => {
                    let hint = format!(
                        "`{}` of {} is left out of its header: {reason}",
                        it.name,
                        self.file_name(it.header)
                    );
                    self.imports.hints.insert(it.name.into(), hint);
                }
            }
        }
        for key in order {
            let (first, text) = &claims[&key][0];
            let file_of =
                |it: &UsedItem| self.headers[it.header].interface.files.get(&it.item.name);
            let is_constant = matches!(first.item.kind, ItemKind::Constant(..));
            let second = claims[&key][1..]
                .iter()
                .filter(|other| file_of(first).is_none() || file_of(first) != file_of(other.0))
                .find(|other| !is_constant || other.1 != *text);
            let clash = second.map(|other| self.clash(first.name, [first.header, other.0.header]));
            match (clash, &first.item.kind) {
                (None, _) => self.item(first, text),
                // Another overload, or a built-in, would silently take the call.
                (Some(clash), ItemKind::Function(_)) => {
                    let place = self.own.mentioned[first.name]
                        .map(|call| call.place)
                        .unwrap_or_default();
                    return Err(fault(format!("the call of `{}` is ambiguous", first.name))
                        .label(self.shader.label(place, first.name))
                        .help(clash));
                }
                (Some(clash), _) => drop(self.imports.hints.insert(first.name.into(), clash)),
            }
        }
        Ok(())
    }

    fn item(&mut self, used: &UsedItem, text: &str) {
        self.imports.items.push(ImportedItem {
            header: used.header,
            item: used.position,
            name: used.name.into(),
        });
        let number = self.imports.items.len() as u32;
        self.declare(used.header, &used.item.kind, number, text);
    }

    /// Adds `text` to a header, after the `#extension` lines that it needs.
    fn declare(&mut self, header: usize, kind: &ItemKind, number: u32, text: &str) {
        let needs = extensions(&self.headers[header].interface, kind);
        let lines = needs.into_iter().chain([text]);
        self.lines[header].extend(lines.map(|line| (number, line.into())));
    }
}
