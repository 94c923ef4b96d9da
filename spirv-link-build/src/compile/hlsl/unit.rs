//! The steps that turn one file into a shader or a library.

use super::declarations::{Declaration, Variables};
use super::entry_points::{self, EntryPoint};
use super::library::{self, Library, Wrapped};
use super::origins::Origins;
use super::run::{Compiled, Refusal, Source};
use super::slang::Reflection;
use super::stated::Stated;
use super::tools::{Job, Purpose, Tool};
use super::{
    buffer_types, byte_buffers, invalid_code, loose_uniforms, patch_constants, registers, stage_io,
    survey, wrappers,
};
use crate::analysis::Uses;
use crate::base::{Diagnostic, Error, Map, Result, Target};
use crate::compile::compiled::drop_stray_modes;
use crate::compile::frontend::CompileState;
use crate::compile::interface::Interface;
use crate::compile::preprocess::lines::FileId;
use crate::compile::preprocess::numbers::macro_constants;
use crate::compile::request::Output;
use crate::compile::symbols;
use crate::compile::text::fault;
use crate::module::{Id, Module};
use crate::reflect::{Constant, SourceInfo};

pub(super) struct Unit<'a, 's> {
    pub source: &'a Source<'a>,
    pub stated: &'a Stated,
    pub state: &'a mut CompileState<'s>,
}

/// Compiles the same code again, with full debug information.
type Describe<'a> = &'a dyn Fn(&mut CompileState) -> Result<Compiled, Refusal>;

impl Unit<'_, '_> {
    pub fn compile(&mut self) -> Result<Output> {
        let (source, shader) = (self.source, self.source.shader);
        let found = entry_points::find(&shader.tokens, source.request.stage());
        if let Some(entry) = found.chosen.iter().find(|it| it.stage.is_none()) {
            return Err(fault("nothing tells the stage of `main`")
                .label(shader.label(entry.name.place, "main"))
                .help("write `[shader(\"geometry\")]` or the like before it, or name the file as in `blur.geom.hlsl`")
                .into());
        }
        if found.chosen.is_empty() {
            let job = Job {
                entries: &[],
                added: None,
                keeps_functions: true,
                purpose: Purpose::Declarations,
            };
            let reflection = source
                .run(self.state, job)
                .map_err(|it| it.error)?
                .reflection;
            // Slang may find an entry point where we see none, as in a file from `__include`.
            if reflection.entry_points.is_empty() {
                return self.library(&reflection.declarations);
            }
        }
        for name in found
            .left_out
            .iter()
            .filter(|it| it.place.file == FileId(0))
        {
            let warning = fault(format!(
                "`{}` looks like a stage, but is no entry point of this file",
                name.text
            ));
            let help = "to build it too, write `[shader(\"…\")]` before every entry point";
            self.state.warnings.push(
                warning
                    .label(shader.label(name.place, &name.text))
                    .help(help),
            );
        }
        self.shader(&found.chosen)
    }

    fn shader(&mut self, entries: &[EntryPoint]) -> Result<Output> {
        let (source, request) = (self.source, self.source.request);
        let keeps_functions =
            !(request.options.import.is_empty() && request.options.export.is_empty());
        let job = Job {
            entries,
            added: None,
            keeps_functions,
            purpose: Purpose::Code,
        };
        let Compiled {
            mut module,
            mut reflection,
            warnings,
        } = match source.tool() {
            Tool::Slangc => source.run(self.state, job).map_err(|it| it.error)?,
            Tool::Dxc => self.each_stage(job)?,
        };
        self.state.warnings.extend(warnings);
        // Slang writes the `[numthreads]` of a function that is no entry point too.
        drop_stray_modes(&mut module);
        let describe = |state: &mut CompileState| {
            source.run(
                state,
                Job {
                    purpose: Purpose::DebugInfo,
                    ..job
                },
            )
        };
        let origins = self.origins(&module, &reflection, keeps_functions, &describe)?;
        patch_constants::mend(&mut module, &mut reflection, self.stated)?;
        stage_io::follow_semantics(&mut module, &reflection.entry_points, self.stated);
        let faults = self.adapt(&mut module, &reflection, &origins, false)?;
        check_reached(&module, &faults, &reflection.declarations)?;
        symbols::mark_listed(&mut module, request)?;
        let entry = module.entry_points.first().map_or("", |it| &it.name);
        let interface = library::offer_nothing(&reflection.declarations, entry);
        let constants = self.constants(&reflection.declarations);
        self.finish(module, interface, constants)
    }

    fn each_stage(&mut self, job: Job) -> Result<Compiled> {
        let (source, mut modules, mut last) = (self.source, Vec::new(), Default::default());
        for entries in job
            .entries
            .chunk_by(|a, b| source.tool().takes_together([a.stage, b.stage]))
        {
            let mut compiled = source
                .run(self.state, Job { entries, ..job })
                .map_err(|it| it.error)?;
            // With the library profile, DXC compiles every function that has `[shader("…")]`.
            compiled
                .module
                .entry_points
                .retain(|it| entries.iter().any(|entry| entry.name.is(&it.name)));
            drop_stray_modes(&mut compiled.module);
            if entries.len() < job.entries.len() {
                stage_io::name_after_entry_point(&mut compiled.module);
            }
            modules.push(compiled.module);
            last = (compiled.reflection, compiled.warnings);
        }
        let (module, (reflection, warnings)) =
            (registers::join(source.request.name, modules)?, last);
        Ok(Compiled {
            module,
            reflection,
            warnings,
        })
    }

    /// A shader's code no longer has its constants, so they are compiled by themselves.
    fn constants(&mut self, declarations: &[Declaration]) -> Vec<Constant> {
        let mut items = library::items(declarations);
        items.retain(Declaration::is_constant);
        if items.is_empty() {
            return Vec::new();
        }
        match wrappers::compile(self.source, self.state, &mut items) {
            Ok(Compiled { mut module, .. }) => {
                let wrappers = wrappers::detach(&mut module);
                Wrapped {
                    items: &items,
                    wrappers,
                }
                .constants(&module)
            }
            Err(error) => {
                let explain =
                    |it: Diagnostic| it.note("the generated code lacks this file's constants");
                self.state
                    .warnings
                    .extend(error.diagnostics.into_iter().map(explain));
                Vec::new()
            }
        }
    }

    fn library(&mut self, declarations: &[Declaration]) -> Result<Output> {
        let (source, mut items) = (self.source, library::items(declarations));
        let Compiled {
            mut module,
            mut reflection,
            warnings,
        } = wrappers::compile(source, self.state, &mut items)?;
        self.state.warnings.extend(warnings);
        reflection.declarations = declarations.into();
        drop_stray_modes(&mut module);
        let wrapped = Wrapped {
            items: &items,
            wrappers: wrappers::detach(&mut module),
        };
        let describe =
            |state: &mut CompileState| wrappers::run(source, state, &items, Purpose::DebugInfo);
        let mut origins = self.origins(&module, &reflection, true, &describe)?;
        let is_scalar = source.flags.iter().any(|it| it.contains("scalar-layout"));
        for (block, first) in loose_uniforms::split(&mut module, &reflection, is_scalar)? {
            origins.add_loose_block(block, first);
        }
        let faults = self.adapt(&mut module, &reflection, &origins, true)?;
        let constants = wrapped.constants(&module);
        let library = Library {
            wrapped,
            declarations,
            stated: self.stated,
            origins: &origins,
            faults,
        };
        let interface = library.finish(&mut module, source.request)?;
        self.finish(module, interface, constants)
    }

    /// `links_state` says that other files may use this one's `static` variables.
    fn origins(
        &mut self,
        module: &Module,
        reflection: &Reflection,
        links_state: bool,
        describe: Describe,
    ) -> Result<Origins> {
        let variables = Variables::new(&reflection.declarations);
        let places = match self.source.tool() {
            _ if variables.are_clear(module, links_state) => Map::new(),
            Tool::Slangc => {
                survey::by_debug_info(module, &describe(self.state).map_err(|it| it.error)?.module)
            }
            Tool::Dxc => survey::by_text(module, self.source.shader),
        };
        Ok(Origins::find(
            module,
            &variables,
            &places,
            self.source.request.name,
        ))
    }

    /// Makes the module say what the source means. Returns the functions whose code is invalid.
    fn adapt(
        &self,
        module: &mut Module,
        reflection: &Reflection,
        origins: &Origins,
        is_library: bool,
    ) -> Result<Map<Id, String>> {
        let (request, is_slang) = (self.source.request, self.source.is_slang);
        buffer_types::restore(module, &reflection.declarations)?;
        registers::number_parts(module);
        origins.mark(module, self.stated, request.name, |file| {
            is_slang && (is_library || file != request.name)
        });
        if request.target == Target::Wgpu {
            byte_buffers::join_views(module)?;
        }
        registers::separate_register_classes(module, self.stated);
        Ok(invalid_code::repair(module))
    }

    fn finish(
        &self,
        module: Module,
        interface: Interface,
        constants: Vec<Constant>,
    ) -> Result<Output> {
        let source_info = SourceInfo {
            constants: [constants, macro_constants(self.source.shader)].concat(),
            ..SourceInfo::default()
        }
        .to_record_unless_empty();
        Ok(Output {
            source_info,
            ..symbols::finish(module, Some(interface), self.source.request)?
        })
    }
}

/// Fails if an entry point reaches a function whose code is invalid.
fn check_reached(
    module: &Module,
    faults: &Map<Id, String>,
    declarations: &[Declaration],
) -> Result<()> {
    if faults.is_empty() {
        return Ok(());
    }
    let reaches = Uses::new(module).reach_each(module.entry_points.iter().map(|it| it.function));
    let reached = faults
        .iter()
        .filter(|(id, _)| reaches.iter().any(|it| it.ids.contains(id)));
    let errors = reached.map(|(&id, message)| {
        let declared = declarations
            .iter()
            .find(|it| it.name == module.display_name(id));
        fault(message).at(declared.map_or(module.location(id), |it| it.location.clone()))
    });
    Error::check(errors.collect())
}
