//! The step that compiles one file.

use std::sync::Arc;

use super::imports::{Importer, Need, Query};
use super::object::Object;
use super::objects::Objects;
use crate::base::{Location, Stored};
use crate::compile::{CompileState, Compiler, Dependency, Stop, Support};
use crate::engine::{Outcome, Recorder, Step};
use crate::host::{Aspect, Digest, trace};
use crate::project::{Compilation, CompilationId};

pub(super) struct Compile<'a> {
    pub objects: &'a Objects<'a>,
    pub id: CompilationId,
    pub compiler: &'a dyn Compiler,
}

impl Step for Compile<'_> {
    type Output = Arc<Object>;
    type Need = Need;
    const ACTIVITY: &'static str = "Compiling";

    fn title(&self) -> (&'static str, &str) {
        let is_partial = self.compilation().options.only_declarations;
        (
            if is_partial { "describe" } else { "compile" },
            self.objects.name(self.id),
        )
    }

    fn declare(&self, recorder: &mut Recorder) {
        let Compilation {
            source,
            options,
            settings,
            ..
        } = self.compilation();
        recorder.digest("the source", source.hash);
        recorder.file_identity(&source.exact_name, source.hash);
        let settings = match self.compilation().language.frontend().support() {
            Support::External => settings.digest,
            Support::BuiltIn | Support::Precompiled => settings.common,
        };
        let command = (
            &source.exact_name,
            options,
            settings,
            self.always_describes(),
        );
        recorder.value("a define, an option or the target", command);
        recorder.value("a flag", &self.compilation().compiler_options().flags);
        recorder.digest("the compiler", self.compiler.release());
    }

    fn variant(&self) -> Option<Digest> {
        self.compilation().settings.variant
    }

    fn run(&self, recorder: &mut Recorder) -> Outcome<Arc<Object>, Need> {
        let (
            Compilation {
                source, language, ..
            },
            scratch,
        ) = (self.compilation(), self.objects.context.out.state());
        let importer = Importer::new(self.objects, self.id);
        let request = self
            .compilation()
            .request(&scratch, &importer, self.always_describes());
        let mut state = CompileState::new(&request);
        let mut output = self.compiler.compile(&mut state);
        if let Some(Err(error)) = state
            .composed
            .filter(|_| !request.options.only_declarations)
            .map(|it| trace::write_composed(&source.name, &it))
        {
            output = Err(error.into());
        }
        self.record_files(&state.headers.dependencies, recorder);
        if !state.knows_all_inputs {
            recorder.mark_incomplete();
        }
        if state.reads_unknown_files {
            self.objects
                .context
                .observed
                .note(Aspect::UnknownInput, &source.path, None);
        }
        if state.fails_repeatably {
            recorder.keep_failure();
        }
        let warnings = state.warnings;
        let needs = record_answers(importer, recorder);
        match output {
            // A compiler may have gone on without an answer, and then its result does not count.
            _ if !needs.is_empty() => Outcome::Waiting(needs),
            Err(Stop::WaitingForImports) => Outcome::Waiting(needs),
            Err(Stop::WaitingForBatch) => Outcome::Waiting(vec![Need::Batch]),
            Ok(output) => Outcome::Done(Object::new(output, warnings, language).into()),
            Err(Stop::Failed(mut error)) => {
                for fault in &mut error.diagnostics {
                    fault
                        .location
                        .get_or_insert_with(|| Location::file(&*source.name));
                }
                Outcome::Failed(error)
            }
        }
    }

    fn ask_again(&self, query: &[u8], recorder: &mut Recorder) -> Vec<Need> {
        let importer = Importer::new(self.objects, self.id);
        Query::from_record(query).and_then(|query| importer.ask(&query));
        record_answers(importer, recorder)
    }
}

impl Compile<'_> {
    fn compilation(&self) -> &Compilation {
        self.objects.compilations.get(self.id)
    }

    fn always_describes(&self) -> bool {
        self.objects.imported_shaders.contains(&self.id)
    }

    /// Records each file that was read, and after it the defines that it is the first to mention.
    fn record_files(&self, headers: &[Dependency], recorder: &mut Recorder) {
        let Compilation {
            source, settings, ..
        } = self.compilation();
        let (constants, others): (Vec<_>, Vec<_>) =
            settings.defines.iter().partition(|it| it.1.is_constant());
        let mut unread = Vec::from_iter(constants.iter().map(|it| &*it.0));
        let mut record_defines = |hash, bytes: &[u8], recorder: &mut Recorder| {
            for name in self.objects.mentions.take(&mut unread, hash, bytes) {
                self.ask_again(&Query::Define(name.into()).to_record(), recorder);
            }
        };
        // The value of one define can name another.
        let values = String::from_iter(others.iter().map(|it| format!("{} ", it.1)));
        record_defines(blake3::hash(values.as_bytes()), values.as_bytes(), recorder);
        record_defines(source.hash, &source.bytes, recorder);
        for header in headers {
            let name = match header.is_absolute {
                true => header.path.to_string_lossy().into(),
                false => self.objects.packages.names.name(&header.path),
            };
            recorder.file(&name, header.hash);
            if let Some(hash) = header.hash {
                record_defines(hash, &header.bytes, recorder);
            }
            // Such a name does not lead back to the file.
            if header.path.to_str().is_none() {
                recorder.mark_incomplete();
            }
        }
    }
}

/// Returns what the queries without an answer wait for.
fn record_answers(importer: Importer, recorder: &mut Recorder) -> Vec<Need> {
    let asked = importer.finish();
    for (query, digest) in &asked.answers {
        recorder.answer(query.to_string(), query.to_record(), *digest);
    }
    asked.needs
}
