//! Resolves names and paths.

use naga::keywords::wgsl::BUILTIN_IDENTIFIER_SET;

use super::imports::Import;
use super::loading::{LoadedModule, Loader, ModuleId};
use crate::base::{Diagnostic, Label, Location, nearest};
use crate::compile::language::Language;
use crate::compile::modules::ModulePackage;
use crate::compile::request::Stop;
use crate::compile::text::fault;
use crate::compile::wgsl::composed::value_of;
use crate::compile::wgsl::scan::Visibility;
use crate::compile::wgsl::tokens::{MAX_DEPTH, Segment};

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
    /// The string goes after the name: `.member` for a member of an unnamed GLSL block.
    Declaration(DeclarationId, String),
    Text(String),
    /// A built-in, or an undefined name.
    Predeclared,
}

/// Whether WGSL itself declares `name`. naga's list lacks the short names, such as `vec3f`.
pub(super) fn is_predeclared(name: &str) -> bool {
    let generic = name
        .strip_suffix(['f', 'h', 'i', 'u'])
        .filter(|it| it.starts_with("vec") || it.starts_with("mat"));
    BUILTIN_IDENTIFIER_SET.contains(generic.unwrap_or(name))
}

fn spell(path: &[Segment]) -> String {
    Vec::from_iter(path.iter().map(|it| &*it.text)).join("::")
}

impl LoadedModule {
    fn reexports(&self, name: &str) -> bool {
        self.syntax
            .bound
            .get(name)
            .is_some_and(|&at| self.syntax.imports[at].is_public)
    }

    fn left_out(&self, name: &str) -> Option<&String> {
        self.foreign.as_ref()?.1.left_out.get(name)
    }
}

impl Loader<'_, '_> {
    pub fn first_declaration(&self, module: ModuleId, name: &str) -> Option<DeclarationId> {
        let index = self.syntax(module).names.get(name)?[0];
        Some(DeclarationId { module, index })
    }

    /// What `path` means where a declaration of `user` has it.
    pub fn resolve(&mut self, user: ModuleId, path: &[Segment]) -> Result<Meaning, Stop> {
        let (module, first) = (&self.modules[user.0], &*path[0].text);
        if path.len() == 1
            && let Some(id) = self.first_declaration(user, first)
        {
            return Ok(Meaning::Declaration(id, String::new()));
        }
        // A file with preprocessor directives expects a define to be a macro too.
        if path.len() == 1
            && !module.syntax.file.parts.is_empty()
            && !module.syntax.bound.contains_key(first)
            && !is_predeclared(first)
            && let Some(value) = value_of(&module.defines, first)
        {
            return Ok(Meaning::Text(value.to_string()));
        }
        match module.syntax.bound.get(first) {
            Some(&import) => {
                let start = &module.syntax.imports[import].path;
                self.item(user, &[start, &path[1..]].concat(), 0)
            }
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
                    || self.offers_unmarked(owner)
            }
            Visibility::Private => user == owner,
        }
    }

    fn leaves_its_package(&self, id: DeclarationId) -> bool {
        match self.declaration(id).visibility {
            Visibility::Public => true,
            Visibility::Package => self.offers_unmarked(id.module),
            Visibility::Private => false,
        }
    }

    /// Refuses a function that is valid whether or not its conditional blocks are scopes, and differs.
    pub fn check_late_uses(&mut self, id: DeclarationId) -> Result<(), Stop> {
        let syntax = self.syntax(id.module).clone();
        let uses = &syntax.declarations[id.index].references.late_uses;
        for late in uses.iter().filter(|it| !it.hides_local) {
            match self.resolve(id.module, std::slice::from_ref(&late.name)) {
                Ok(Meaning::Declaration(other, _)) if self.declaration(other).keyword != "fn" => {}
                Ok(Meaning::Text(_)) => {}
                Ok(_) | Err(Stop::Failed(_)) => return Ok(()),
                Err(waiting) => return Err(waiting),
            }
        }
        let Some(late) = uses.first() else {
            return Ok(());
        };
        let name = &late.name.text;
        let declared = syntax.file.locate(late.declared_at);
        let ambiguous = fault(format!("`{name}` can mean two things here"))
            .label(syntax.label(&late.name, ""))
            .label(Label::new(
                declared,
                "a block under `@if` declares it again",
            ))
            .note(
                "WESL's specification ends that name with the block, and the `wesl` crate does not",
            )
            .help("rename the block's own, or put the `@if` before the declaration itself");
        Err(self.within(id.module, ambiguous))
    }

    /// `depth` counts the `public import`s that led here.
    fn item(&mut self, user: ModuleId, path: &[Segment], depth: usize) -> Result<Meaning, Stop> {
        let (module, name) = match path {
            [package, name] if package.text == CONSTANTS => return self.constant(user, name),
            [module @ .., name] if !module.is_empty() => (module, name),
            _ => {
                let message = format!("`{}` names a package, and no item", path[0].text);
                return Err(self.fault(user, &path[0], fault(message)));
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
                    .label(self.syntax(user).label(name, ""));
                let hidden = self.with_declaration(hidden, &meaning, "declared here");
                Err(self.within(user, hidden.help(help)))
            }
            None => Err(self.within(user, self.no_item(user, owner, module, name))),
        }
    }

    fn with_declaration(&self, fault: Diagnostic, meaning: &Meaning, text: &str) -> Diagnostic {
        let Meaning::Declaration(id, _) = meaning else {
            return fault;
        };
        let mut label = self
            .syntax(id.module)
            .label(&self.declaration(*id).name, text);
        if self.modules[id.module.0].foreign.is_some() {
            label.location = Location::file(label.location.file);
        }
        fault.label(label)
    }

    /// What `owner` declares, or re-exports, as `name`.
    fn offered(
        &mut self,
        owner: ModuleId,
        name: &str,
        depth: usize,
    ) -> Result<Option<(Meaning, Visibility)>, Stop> {
        let module = &self.modules[owner.0];
        let (declared, member) = match module
            .foreign
            .as_ref()
            .and_then(|it| it.1.members.get(name))
        {
            Some(block) => (&**block, format!(".{name}")),
            None => (name, String::new()),
        };
        if let Some(id) = self.first_declaration(owner, declared) {
            let visibility = self.declaration(id).visibility;
            return Ok(Some((Meaning::Declaration(id, member), visibility)));
        } else if !module.reexports(name) {
            return Ok(None);
        }
        let syntax = module.syntax.clone();
        let meaning = self.reexported(owner, &syntax.imports[syntax.bound[name]], depth)?;
        Ok(Some((meaning, Visibility::Public)))
    }

    pub fn reexported(
        &mut self,
        owner: ModuleId,
        import: &Import,
        depth: usize,
    ) -> Result<Meaning, Stop> {
        let name = &import.name;
        if depth > MAX_DEPTH {
            let text = &name.text;
            let message =
                format!("`{text}` is re-exported in a cycle, or more than {MAX_DEPTH} times");
            return Err(self.fault(owner, name, fault(message)));
        }
        match self.item(owner, &import.path, depth + 1)? {
            Meaning::Declaration(id, _) if !self.leaves_its_package(id) => {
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
        let text = &name.text;
        match value_of(defines, text) {
            Some(value) if value.truth().is_some() => Ok(Meaning::Text(value.to_string())),
            Some(value) => Ok(Meaning::Text(format!("({value})"))),
            None => {
                let message =
                    format!("`{CONSTANTS}::{text}` has no value, since `{text}` is no define");
                let missing = fault(message).suggest(text, defines.iter().map(|it| &*it.0));
                Err(self.fault(
                    user,
                    name,
                    missing.help("set it in `defines` or `variants`"),
                ))
            }
        }
    }

    fn no_item(
        &self,
        user: ModuleId,
        owner: ModuleId,
        path: &[Segment],
        name: &Segment,
    ) -> Diagnostic {
        let (module, text, path) = (&self.modules[owner.0], &name.text, spell(path));
        let label = |text: &str| self.syntax(user).label(name, text);
        if let Some(reason) = module.left_out(text) {
            let missing = fault(format!("WGSL cannot import `{text}` of `{path}`"));
            return missing.label(label("")).note(reason);
        }
        let own = module.syntax.declarations.iter();
        let own = own.filter(|it| self.sees(user, owner, it.visibility));
        let mut known = Vec::from_iter(own.map(|it| &it.name.text));
        if let Some((_, stubs)) = module.foreign.as_deref() {
            known.extend(stubs.members.keys().chain(stubs.left_out.keys()));
        }
        known.extend(module.syntax.bound.keys().filter(|it| module.reexports(it)));
        let near = nearest(text, known.into_iter().map(String::as_str));
        let hint = near.map_or(String::new(), |near| format!("did you mean `{near}`?"));
        let missing = fault(format!("`{path}` has no item `{text}`")).label(label(&hint));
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
        let allowed = import.allowed.iter().chain(&self.syntax(user).allowed);
        let is_allowed = |rule: &str| allowed.clone().any(|it| it == rule);
        let (rule, cause) = match () {
            () if self.sees(user, owner, Visibility::Package) => return Ok(owner),
            () if !self.syntax(owner).is_wildcardable && !is_allowed("unsupported_wildcard") => {
                ("unsupported_wildcard", "it is not `@!wildcardable`")
            }
            () if !self.is_in_project(user) && !is_allowed("cross_package_wildcard") => (
                "cross_package_wildcard",
                "a new item there could break this library",
            ),
            () => return Ok(owner),
        };
        let message = format!("cannot import all of `{}`: {cause}", spell(&import.path));
        let help = format!("list the items, or put `@diagnostic(off, {rule})` before the import");
        Err(self.fault(user, &import.name, fault(message).help(help)))
    }

    fn through_wildcards(&mut self, user: ModuleId, name: &Segment) -> Result<Meaning, Stop> {
        let (syntax, mut found) = (self.syntax(user).clone(), Vec::new());
        let imports = syntax.wildcards.iter().map(|&at| &syntax.imports[at]);
        for (owner, import) in Vec::from_iter(imports.map(|it| (self.wildcard(user, it), it))) {
            let owner = owner?;
            // A built-in of that name must not silently stand in for it.
            if self.modules[owner.0].left_out(&name.text).is_some() {
                return Err(self.within(user, self.no_item(user, owner, &import.path, name)));
            }
            if let Some((meaning, visibility)) = self.offered(owner, &name.text, 0)?
                && self.sees(user, owner, visibility)
                && !found.contains(&meaning)
            {
                found.push(meaning);
            }
        }
        if let [first, second, ..] = &found[..] {
            let ambiguous = fault(format!("`{}` comes from two wildcard imports", name.text))
                .label(syntax.label(name, ""));
            let ambiguous = self.with_declaration(ambiguous, first, "this one");
            let ambiguous = self.with_declaration(ambiguous, second, "or this one");
            let help = "import the one that is meant by its name";
            return Err(self.within(user, ambiguous.help(help)));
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
