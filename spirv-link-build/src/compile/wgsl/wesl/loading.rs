//! Reads the modules that paths name.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock};

use super::resolve::Meaning;
use super::stubs::{Stubs, stubs};
use super::syntax::Syntax;
use crate::base::{Diagnostic, Error, Location, Map, Result, lock};
use crate::compile::frontend::CompileState;
use crate::compile::interface::Interface;
use crate::compile::language::Language;
use crate::compile::modules::{ModuleFile, ModulePackage, through_import};
use crate::compile::request::{Define, Stop};
use crate::compile::text::fault;
use crate::compile::wgsl::directives::{self, IncludeSearch, has_directives};
use crate::compile::wgsl::lexer::text_file;
use crate::compile::wgsl::tokens::{Segment, Tokens};
use crate::host::{Digest, digest_of};

/// The modules that one build has parsed. Most are imported by many files.
#[derive(Default)]
pub struct ParsedModules(Mutex<HashMap<Digest, Arc<OnceLock<Parsed>>>>);

/// A file with preprocessor directives gives `None`, since its syntax depends on other files.
type Parsed = Result<Option<Arc<Syntax>>, Diagnostic>;

impl ParsedModules {
    fn get(&self, name: &str, bytes: &[u8], defines: &[(String, Define)]) -> Parsed {
        let key = digest_of((name, blake3::hash(bytes), defines));
        let slot = lock(&self.0).entry(key).or_default().clone();
        let parse = || {
            let file = text_file(name, bytes);
            let tokens = Tokens::of(&file);
            let parse = || Syntax::parse(file.clone(), &tokens, defines).map(Arc::new);
            (!has_directives(&tokens.list)).then(parse).transpose()
        };
        slot.get_or_init(parse).clone()
    }
}

/// A position among the loaded modules. The file that is compiled is the first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) struct ModuleId(pub usize);

impl ModuleId {
    pub const ROOT: Self = Self(0);
}

pub(super) struct LoadedModule {
    pub syntax: Arc<Syntax>,
    pub package: Arc<ModulePackage>,
    /// Its path in the package; `None` for a file outside the package's root.
    segments: Option<Vec<String>>,
    pub defines: Vec<(String, Define)>,
    /// This is set for a module in another language, whose `syntax` is that of its stubs.
    pub foreign: Option<Arc<(Arc<Interface>, Stubs)>>,
    /// The first module that named it, and the offset where.
    importer: Option<(ModuleId, usize)>,
}

pub(super) struct Loader<'a, 's> {
    state: &'a mut CompileState<'s>,
    parsed: &'a ParsedModules,
    pub modules: Vec<LoadedModule>,
    /// The meaning of each name that was looked up through wildcard imports.
    pub wildcard_names: Map<(ModuleId, String), Meaning>,
    by_name: Map<String, ModuleId>,
    /// These are keyed by a package's key and a path in that package.
    by_path: naga::FastHashMap<(String, Vec<String>), ModuleId>,
}

impl<'a, 's> Loader<'a, 's> {
    pub fn new(state: &'a mut CompileState<'s>, parsed: &'a ParsedModules, syntax: Syntax) -> Self {
        let request = state.request;
        let relative = request.path.strip_prefix(&request.package.root.path).ok();
        let segments = relative.and_then(|path| {
            let path = path.with_extension("");
            let parts = Vec::from_iter(path.iter().map(|it| it.to_string_lossy().into_owned()));
            (!parts.contains(&"..".into())).then(|| without_own(parts))
        });
        let root = LoadedModule {
            syntax: syntax.into(),
            package: request.package.clone(),
            segments,
            defines: request.defines.into(),
            foreign: None,
            importer: None,
        };
        Self {
            state,
            parsed,
            modules: vec![root],
            by_name: Map::from_iter([(request.name.into(), ModuleId::ROOT)]),
            by_path: Default::default(),
            wildcard_names: Map::new(),
        }
    }

    pub fn syntax(&self, module: ModuleId) -> &Arc<Syntax> {
        &self.modules[module.0].syntax
    }

    /// The imports that lead to `module`, the nearest first.
    pub fn chain(&self, module: ModuleId) -> impl Iterator<Item = Location> {
        let first = self.modules[module.0].importer;
        let steps = std::iter::successors(first, |step| self.modules[step.0.0].importer);
        steps.map(|(user, offset)| Location {
            column: 0,
            ..self.syntax(user).file.locate(offset)
        })
    }

    /// Adds the chain of imports that leads to `module` to an error in it.
    pub fn within(&self, module: ModuleId, error: impl Into<Error>) -> Stop {
        let mut error = error.into();
        for fault in &mut error.diagnostics {
            self.chain(module)
                .for_each(|import| fault.imported_by(import));
        }
        Stop::Failed(error)
    }

    /// Reports an error at the name `at` in `module`.
    pub fn fault(&self, module: ModuleId, at: &Segment, fault: Diagnostic) -> Stop {
        self.within(module, fault.label(self.syntax(module).label(at, "")))
    }

    fn through(&self, user: ModuleId, at: &Segment, error: Error) -> Stop {
        let mut place = self.syntax(user).file.locate(at.start);
        if error.diagnostics.iter().all(|it| it.location.is_some()) {
            place.column = 0;
        }
        self.within(user, through_import(error, &place))
    }

    /// The package that `path`, written in `user`, starts in, and the rest of the path from its root.
    fn anchor(
        &self,
        user: ModuleId,
        path: &[Segment],
    ) -> Result<(Arc<ModulePackage>, Vec<String>), Stop> {
        let package = &self.modules[user.0].package;
        let texts = |rest: &[Segment]| Vec::from_iter(rest.iter().map(|it| it.text.clone()));
        match &*path[0].text {
            ModulePackage::OWN => Ok((package.clone(), texts(&path[1..]))),
            "super" => {
                let count = path.iter().take_while(|it| it.text == "super").count();
                let segments = self.modules[user.0].segments.as_ref();
                let above = segments.and_then(|own| Some(&own[..own.len().checked_sub(count)?]));
                let above = above.ok_or_else(|| {
                    let root = &package.root.name;
                    let message = format!("`super` leads out of the shader folder `{root}`");
                    self.fault(user, &path[count - 1], fault(message))
                })?;
                Ok((package.clone(), [above, &texts(&path[count..])].concat()))
            }
            name => match self.state.request.modules.package(package, name) {
                Ok(found) => Ok((found.ok_or(Stop::WaitingForImports)?, texts(&path[1..]))),
                Err(mut error) => {
                    // An error with a place of its own is about a package that exists, such as its manifest.
                    if error.diagnostics[0].location.is_none() {
                        let help = format!("a module of this package is `package::{name}`");
                        error.diagnostics[0].help.insert(0, help);
                    }
                    Err(self.through(user, &path[0], error))
                }
            },
        }
    }

    fn file(
        &self,
        user: ModuleId,
        path: &[Segment],
        package: &Arc<ModulePackage>,
        segments: &[String],
    ) -> Result<ModuleFile, Stop> {
        let segments = if segments.is_empty() {
            &[ModulePackage::OWN.into()]
        } else {
            segments
        };
        let file = self.state.request.modules.file(package, segments);
        file.map_err(|error| self.through(user, &path[path.len() - 1], error))
    }

    /// The language of the module that `path` names, without reading it.
    pub fn language(&self, user: ModuleId, path: &[Segment]) -> Result<Language, Stop> {
        let (package, segments) = self.anchor(user, path)?;
        Ok(self.file(user, path, &package, &segments)?.language)
    }

    /// The module that `path`, which is not empty, names in `user`.
    pub fn load(&mut self, user: ModuleId, path: &[Segment]) -> Result<ModuleId, Stop> {
        let (package, segments) = self.anchor(user, path)?;
        let key = (package.key.clone(), segments);
        if let Some(&known) = self.by_path.get(&key) {
            return Ok(known);
        }
        let file = self.file(user, path, &package, &key.1)?;
        let at = &path[path.len() - 1];
        if !self.by_name.contains_key(&file.name) {
            let module = self
                .read(&file)
                .map_err(|error| self.through(user, at, error))?
                .ok_or(Stop::WaitingForImports)?;
            self.by_name
                .insert(file.name.clone(), ModuleId(self.modules.len()));
            self.modules.push(LoadedModule {
                importer: Some((user, at.start)),
                ..module
            });
        }
        Ok(*self.by_path.entry(key).or_insert(self.by_name[&file.name]))
    }

    fn read(&mut self, file: &ModuleFile) -> Result<Option<LoadedModule>> {
        let (modules, parsed) = (self.state.request.modules, self.parsed);
        let (syntax, defines, foreign) = if file.language == Language::Wgsl {
            let headers = &mut self.state.headers;
            let source = headers.read(file.path.clone(), file.name.clone())?;
            let source = source.ok_or_else(|| fault(format!("cannot read {}", file.name)))?;
            let defines = modules.defines(file);
            let syntax = match parsed.get(&file.name, &source.bytes, &defines)? {
                Some(syntax) => syntax,
                None => {
                    let request = self.state.request;
                    let folders = match file.package.key == request.package.key {
                        true => request.include_dirs,
                        false => &file.package.include_dirs,
                    };
                    let folders = folders.iter().chain([&file.package.root]).collect();
                    let search = IncludeSearch { headers, folders };
                    let text = directives::expand(&source, &defines, search)?;
                    Syntax::parse(text.clone(), &Tokens::of(&text), &defines)?.into()
                }
            };
            (syntax, defines, None)
        } else {
            let Some(interface) = modules.interface(file)? else {
                return Ok(None);
            };
            let stubs = stubs(&interface);
            let syntax = parsed.get(&file.name, stubs.text.as_bytes(), &[]);
            let name = &file.name;
            let syntax = syntax
                .map_err(|it| fault(format!("cannot spell {name} in WGSL: {}", it.message)))?
                .unwrap_or_default();
            (syntax, Vec::new(), Some(Arc::new((interface, stubs))))
        };
        let segments = Some(without_own(file.segments.clone()));
        Ok(Some(LoadedModule {
            syntax,
            package: file.package.clone(),
            segments,
            defines,
            foreign,
            importer: None,
        }))
    }

    pub fn is_in_project(&self, module: ModuleId) -> bool {
        self.modules[module.0].package.name == ModulePackage::OWN
    }

    pub fn offers_unmarked(&self, module: ModuleId) -> bool {
        self.state
            .request
            .modules
            .offers_unmarked(&self.modules[module.0].package)
    }

    pub fn warn(&mut self, warning: Diagnostic) {
        self.state.warnings.push(warning);
    }
}

/// `package.wesl` is the module of the package itself, whose path is empty.
fn without_own(mut segments: Vec<String>) -> Vec<String> {
    if segments == [ModulePackage::OWN] {
        segments.clear();
    }
    segments
}
