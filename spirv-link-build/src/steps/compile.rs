//! The step that compiles one file.

use std::sync::Arc;

use super::imports::{Importer, Need};
use super::mentions::searched_text;
use super::object::Object;
use super::objects::Objects;
use super::paused::Paused;
use super::query::Query;
use crate::base::{Location, Set, Stored};
use crate::compile::{CompileState, Compiler, Dependency, NeededFeatures, Stop, Support};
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
        let mut paused = self.objects.paused.take(self.id);
        let mut features = match &paused {
            Some(paused) => paused.features.clone(),
            None => self.features_of_source(),
        };
        loop {
            if let Some(outcome) = self.run_with(&mut features, paused.take(), recorder) {
                return outcome;
            }
        }
    }

    fn ask_again(&self, query: &[u8], recorder: &mut Recorder) -> Vec<Need> {
        let features = NeededFeatures::default();
        let importer = Importer::new(self.objects, self.id, &features);
        Query::from_record(query).and_then(|query| importer.ask(&query));
        record_answers(importer, recorder)
    }
}

impl Compile<'_> {
    fn features_of_source(&self) -> NeededFeatures {
        let Compilation {
            source, settings, ..
        } = self.compilation();
        let mut features = NeededFeatures::default();
        features.add(&settings.defines, || searched_text(&source.bytes));
        features.add(&settings.defines, || {
            searched_text(self.define_values().as_bytes())
        });
        features
    }

    /// Returns `None` if a header mentions further features. Those are then added to `features`.
    fn run_with(
        &self,
        features: &mut NeededFeatures,
        paused: Option<Paused>,
        recorder: &mut Recorder,
    ) -> Option<Outcome<Arc<Object>, Need>> {
        let Compilation {
            source,
            language,
            settings,
            ..
        } = self.compilation();
        let (given, scratch) = (features.clone(), self.objects.context.out.state());
        let (importer, defines) = (
            Importer::new(self.objects, self.id, &given),
            given.expand(&settings.defines),
        );
        let request =
            self.compilation()
                .request(&defines, &scratch, &importer, self.always_describes());
        let mut state = CompileState::new(&request, &self.objects.scanned);
        if let Some(Paused { work, queries, .. }) = paused {
            state.resume(work);
            for query in &queries {
                importer.ask(query);
            }
        }
        let mut output = self.compiler.compile(&mut state);
        let may_read_any =
            !state.knows_all_inputs || language.frontend().support() == Support::External;
        let mut has_more = may_read_any && features.add(&settings.defines, || None);
        for header in &state.headers.found.dependencies {
            has_more |= features.add(&settings.defines, || searched_text(&header.bytes));
        }
        if has_more {
            return None;
        }
        if let Some(Err(error)) = state
            .composed
            .take()
            .filter(|_| !request.options.only_declarations)
            .map(|it| trace::write_composed(&source.name, &it))
        {
            output = Err(error.into());
        }
        self.record_files(&state.headers.found.dependencies, recorder);
        for axis in Set::from_iter(given.axes()) {
            importer.ask(&Query::Define(axis.into()));
        }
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
        let warnings = std::mem::take(&mut state.warnings);
        if let Some(work) = state.pause() {
            let (features, queries) = (given.clone(), importer.answered());
            self.objects.paused.keep(
                self.id,
                Paused {
                    work,
                    features,
                    queries,
                },
            );
        }
        let needs = record_answers(importer, recorder);
        Some(match output {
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
        })
    }

    /// The value of one define can name another.
    fn define_values(&self) -> String {
        let others = self
            .compilation()
            .settings
            .defines
            .iter()
            .filter(|it| !it.1.is_constant());
        others.map(|it| format!("{} ", it.1)).collect()
    }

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
        let constants = settings.defines.iter().filter(|it| it.1.is_constant());
        let mut unread = Vec::from_iter(constants.map(|it| &*it.0));
        let mut record_defines = |hash, bytes: &[u8], recorder: &mut Recorder| {
            for name in self.objects.mentions.take(&mut unread, hash, bytes) {
                self.ask_again(&Query::Define(name.into()).to_record(), recorder);
            }
        };
        let values = self.define_values();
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
