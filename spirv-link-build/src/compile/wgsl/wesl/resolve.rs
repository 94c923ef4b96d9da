//! What a name or a path means.

use super::imports::Import;
use super::loading::{LoadedModule, Loader, ModuleId};
use crate::base::{Diagnostic, Label, Location, nearest};
use crate::compile::language::Language;
use crate::compile::modules::ModulePackage;
use crate::compile::request::{Define, Stop};
use crate::compile::text::fault;
use crate::compile::wgsl::scan::Visibility;
use crate::compile::wgsl::tokens::{DEEPEST, Segment};

/// The package whose items are the defines, as other WESL tools have it.
const CONSTANTS: &str = "constants";

/// The first declaration of a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct DeclarationId {
    pub module: ModuleId,
    pub index: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Meaning {
    /// With what follows its name: the member, for one of a GLSL block that has no name.
    Declaration(DeclarationId, String),
    /// The value of a define.
    Text(String),
    /// A built-in, or nothing at all.
    Predeclared,
}

fn spell(path: &[Segment]) -> String {
    Vec::from_iter(path.iter().map(|it| &*it.text)).join("::")
}

impl LoadedModule {
    fn own(&self, module: ModuleId, name: &str) -> Option<(Meaning, Visibility)> {
        let (name, member) = match self.foreign.as_ref().and_then(|it| it.1.members.get(name)) {
            Some(block) => (&**block, format!(".{name}")),
            None => (name, String::new()),
        };
        let index = self.syntax.names.get(name)?[0];
        Some((
            Meaning::Declaration(DeclarationId { module, index }, member),
            self.syntax.declarations[index].visibility,
        ))
    }

    fn reexports(&self, name: &str) -> bool {
        self.syntax
            .bound
            .get(name)
            .is_some_and(|&at| self.syntax.imports[at].is_public)
    }

    fn left_out(&self, name: &str) -> Option<&String> {
        self.foreign.as_ref()?.1.left_out.get(name)
    }

    fn label(&self, at: &Segment, text: &str) -> Label {
        let label = self.syntax.label(at, text);
        match self.foreign {
            Some(_) => Label {
                location: Location::file(label.location.file),
                ..label
            },
            None => label,
        }
    }
}

impl Loader<'_, '_> {
    /// What `path` means where a declaration of `user` has it.
    pub fn resolve(&mut self, user: ModuleId, path: &[Segment]) -> Result<Meaning, Stop> {
        let (module, first) = (&self.modules[user.0], &*path[0].text);
        if path.len() == 1
            && let Some(&[index, ..]) = module.syntax.names.get(first).map(Vec::as_slice)
        {
            return Ok(Meaning::Declaration(
                DeclarationId {
                    module: user,
                    index,
                },
                String::new(),
            ));
        }
        match module.syntax.bound.get(first) {
            Some(&import) => self.item(
                user,
                &[&module.syntax.imports[import].path, &path[1..]].concat(),
                0,
            ),
            None if path.len() > 1 => self.item(user, path, 0),
            None if module.syntax.wildcards.is_empty() => Ok(Meaning::Predeclared),
            None => {
                let key = (user, first.to_owned());
                if !self.wildcard_names.contains_key(&key) {
                    let meaning = self.through_wildcards(user, &path[0])?;
                    self.wildcard_names.insert(key.clone(), meaning);
                }
                Ok(self.wildcard_names[&key].clone())
            }
        }
    }

    fn sees(&self, user: ModuleId, owner: ModuleId, visibility: Visibility) -> bool {
        match visibility {
            Visibility::Public => true,
            Visibility::Package => {
                self.modules[user.0].package.key == self.modules[owner.0].package.key
            }
            Visibility::Private => user == owner,
        }
    }

    /// `depth` counts the `public import`s that led here.
    fn item(&mut self, user: ModuleId, path: &[Segment], depth: usize) -> Result<Meaning, Stop> {
        let (module, name) = match path {
            [package, name] if package.text == CONSTANTS => return self.constant(user, name),
            [module @ .., name] if !module.is_empty() => (module, name),
            _ => {
                return Err(self.fault(
                    user,
                    &path[0],
                    fault(format!("`{}` names a package, and no item", path[0].text)),
                ));
            }
        };
        let owner = self.load(user, module)?;
        match self.offered(owner, &name.text, depth)? {
            Some((meaning, visibility)) if self.sees(user, owner, visibility) => Ok(meaning),
            Some((meaning, visibility)) => {
                let (scope, help) = match visibility {
                    Visibility::Package => ("package", "mark it `public`"),
                    _ => (
                        "module",
                        "only a `.wesl` file shares a name that starts with `_`, and none shares what is `private`",
                    ),
                };
                let hidden = fault(format!("`{}` is private to its {scope}", spell(path)))
                    .label(self.modules[user.0].syntax.label(name, ""));
                Err(self.within(
                    user,
                    self.with_declaration(hidden, &meaning, "declared here")
                        .help(help)
                        .into(),
                ))
            }
            None => Err(self.within(user, self.no_item(user, owner, module, name).into())),
        }
    }

    fn with_declaration(&self, fault: Diagnostic, meaning: &Meaning, text: &str) -> Diagnostic {
        let Meaning::Declaration(id, _) = meaning else {
            return fault;
        };
        let module = &self.modules[id.module.0];
        fault.label(module.label(&module.syntax.declarations[id.index].name, text))
    }

    /// What `owner` declares, or re-exports, as `name`.
    fn offered(
        &mut self,
        owner: ModuleId,
        name: &str,
        depth: usize,
    ) -> Result<Option<(Meaning, Visibility)>, Stop> {
        let module = &self.modules[owner.0];
        match module.own(owner, name) {
            None if module.reexports(name) => {
                let syntax = module.syntax.clone();
                Ok(Some((
                    self.reexported(owner, &syntax.imports[syntax.bound[name]], depth)?,
                    Visibility::Public,
                )))
            }
            own => Ok(own),
        }
    }

    pub fn reexported(
        &mut self,
        owner: ModuleId,
        import: &Import,
        depth: usize,
    ) -> Result<Meaning, Stop> {
        let name = &import.name;
        if depth > DEEPEST {
            return Err(self.fault(
                owner,
                name,
                fault(format!(
                    "`{}` is re-exported in a cycle, or more than {DEEPEST} times",
                    name.text
                )),
            ));
        }
        match self.item(owner, &import.path, depth + 1)? {
            Meaning::Declaration(id, _)
                if self.modules[id.module.0].syntax.declarations[id.index].visibility
                    != Visibility::Public =>
            {
                let message = format!(
                    "`public import` cannot re-export `{}`, which is not `public`",
                    spell(&import.path)
                );
                Err(self.fault(owner, name, fault(message)))
            }
            meaning => Ok(meaning),
        }
    }

    fn constant(&self, user: ModuleId, name: &Segment) -> Result<Meaning, Stop> {
        let defines = &self.modules[user.0].defines;
        let value = defines
            .iter()
            .rfind(|it| it.0 == name.text)
            .map(|(_, value)| match value {
                Define::Bool(truth) => truth.to_string(),
                Define::Text(_) => format!("({value})"),
            });
        value.map(Meaning::Text).ok_or_else(|| {
            let missing = fault(format!(
                "`{CONSTANTS}::{0}` has no value, since `{0}` is no define",
                name.text
            ));
            self.fault(
                user,
                name,
                missing
                    .suggest(&name.text, defines.iter().map(|it| &*it.0))
                    .help("set it in `defines` or `variants`"),
            )
        })
    }

    fn no_item(
        &self,
        user: ModuleId,
        owner: ModuleId,
        path: &[Segment],
        name: &Segment,
    ) -> Diagnostic {
        let (module, label) = (&self.modules[owner.0], |text: &str| {
            self.modules[user.0].syntax.label(name, text)
        });
        if let Some(reason) = module.left_out(&name.text) {
            return fault(format!(
                "WGSL cannot import `{}` of `{}`",
                name.text,
                spell(path)
            ))
            .label(label(""))
            .note(reason);
        }
        let own = module
            .syntax
            .declarations
            .iter()
            .filter(|it| self.sees(user, owner, it.visibility))
            .map(|it| &it.name.text);
        let foreign = module
            .foreign
            .iter()
            .flat_map(|it| it.1.members.keys().chain(it.1.left_out.keys()));
        let known = own
            .chain(foreign)
            .chain(module.syntax.bound.keys().filter(|it| module.reexports(it)));
        let near = nearest(&name.text, known.map(String::as_str));
        let missing = fault(format!("`{}` has no item `{}`", spell(path), name.text));
        let missing = missing.label(label(
            &near.map_or(String::new(), |near| format!("did you mean `{near}`?")),
        ));
        let missing = missing.note(format!("the module is {}", module.syntax.file.name));
        let declares = |range: &std::ops::Range<usize>| {
            crate::base::mentions(&module.syntax.file.text[range.clone()], &name.text)
        };
        match &module.foreign {
            Some(_) if name.text.starts_with('_') => {
                missing.help("a name that starts with `_` is private to its file")
            }
            None if module.syntax.bound.contains_key(&name.text) => {
                missing.help("it only imports that name; `public import` would pass it on")
            }
            None if near.is_none() && module.syntax.cuts.iter().any(declares) => {
                missing.help("an `@if` there turns off code that has this name")
            }
            _ => missing,
        }
    }

    /// The module of a wildcard import, if `user` may import all of it.
    fn wildcard(&mut self, user: ModuleId, import: &Import) -> Result<ModuleId, Stop> {
        let owner = self.load(user, &import.path)?;
        let is_allowed = |rule: &str| {
            import
                .allowed
                .iter()
                .chain(&self.modules[user.0].syntax.allowed)
                .any(|it| it == rule)
        };
        let (rule, cause) = match () {
            () if self.sees(user, owner, Visibility::Package) => return Ok(owner),
            () if !self.modules[owner.0].syntax.is_wildcardable
                && !is_allowed("unsupported_wildcard") =>
            {
                ("unsupported_wildcard", "it is not `@!wildcardable`")
            }
            () if !self.is_in_project(user) && !is_allowed("cross_package_wildcard") => (
                "cross_package_wildcard",
                "a new item there could break this library",
            ),
            () => return Ok(owner),
        };
        let refusal = fault(format!(
            "cannot import all of `{}`: {cause}",
            spell(&import.path)
        ));
        Err(self.fault(
            user,
            &import.name,
            refusal.help(format!(
                "list the items, or put `@diagnostic(off, {rule})` before the import"
            )),
        ))
    }

    fn through_wildcards(&mut self, user: ModuleId, name: &Segment) -> Result<Meaning, Stop> {
        let (syntax, mut found) = (self.modules[user.0].syntax.clone(), Vec::new());
        let owners = Vec::from_iter(
            syntax
                .wildcards
                .iter()
                .map(|&at| self.wildcard(user, &syntax.imports[at])),
        );
        for (owner, &at) in owners.into_iter().zip(&syntax.wildcards) {
            let owner = owner?;
            // A built-in of that name must not silently stand in for it.
            if self.modules[owner.0].left_out(&name.text).is_some() {
                return Err(self.within(
                    user,
                    self.no_item(user, owner, &syntax.imports[at].path, name)
                        .into(),
                ));
            }
            let offered = self.offered(owner, &name.text, 0)?;
            found.extend(
                offered
                    .filter(|it| self.sees(user, owner, it.1) && !found.contains(&it.0))
                    .map(|it| it.0),
            );
        }
        if let [first, second, ..] = &found[..] {
            let ambiguous = fault(format!("`{}` comes from two wildcard imports", name.text))
                .label(syntax.label(name, ""));
            let ambiguous = self.with_declaration(
                self.with_declaration(ambiguous, first, "this one"),
                second,
                "or this one",
            );
            return Err(self.within(
                user,
                ambiguous
                    .help("import the one that is meant by its name")
                    .into(),
            ));
        }
        Ok(found.pop().unwrap_or(Meaning::Predeclared))
    }

    /// WESL allows an unused import that names nothing, but in the compiled file it is likely a slip.
    pub fn check_unused(&mut self, import: &Import) {
        let [module @ .., name] = &import.path[..] else {
            return;
        };
        let is_own = module.len() > 1 && matches!(&*module[0].text, ModulePackage::OWN | "super");
        if is_own
            && matches!(self.language(ModuleId::ROOT, module), Ok(Language::Wgsl))
            && self.language(ModuleId::ROOT, &import.path).is_err()
            && let Ok(owner) = self.load(ModuleId::ROOT, module)
            && let Ok(None) = self.offered(owner, &name.text, 0)
        {
            self.warn(
                self.no_item(ModuleId::ROOT, owner, module, name)
                    .note("nothing uses this import"),
            );
        }
    }
}
