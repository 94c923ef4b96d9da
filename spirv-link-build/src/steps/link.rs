//! The step that links one output.

use std::convert::Infallible;

use super::context::{Context, Pass};
use super::link_inputs::{Part, parts_of};
use super::objects::Objects;
use super::product::Product;
use super::same_files::SameFiles;
use crate::base::{
    Addition, Before, Diagnostic, Error, ErrorKind, Map, OutputForm, Result, Target, WgpuVersion,
    decode,
};
use crate::compile;
use crate::engine::{Outcome, Recorder, Step};
use crate::host::{Trace, digest_of, naga_identity};
use crate::link::ImportScope;
use crate::module::Module;
use crate::pipeline::{self, Finished, Input};
use crate::project::OutputPlan;

use crate::webgpu::OutputSettings;

/// Links each output without regard to the slots of the others.
pub(crate) fn link_alone(outputs: &[OutputPlan], objects: &Objects) -> Vec<Result<Product>> {
    link_each(outputs, objects, objects.context.passes)
}

/// The user's passes are to run only in the last link of an output.
pub(super) fn link_each(
    outputs: &[OutputPlan],
    objects: &Objects,
    passes: &[Pass],
) -> Vec<Result<Product>> {
    let (context, same_files) = (objects.context, SameFiles::new(objects));
    let (mut steps, mut errors) = (Vec::new(), Vec::new());
    for output in outputs {
        let step = parts_of(output, objects).map(|parts| Link {
            context,
            output,
            passes,
            parts,
            files: same_files.of(output, objects),
        });
        errors.push(step.map(|it| steps.push(it)).err());
    }
    let attempts = context.engine.attempt(&steps, &objects.packages.names);
    let mut products = attempts.into_iter().map(|attempt| {
        let is_reused = attempt.is_reused;
        let mut product = attempt.into_result()?;
        product.is_reused = is_reused;
        Ok(product)
    });
    let results = errors
        .into_iter()
        .filter_map(|error| error.map(Err).or_else(|| products.next()));
    results.collect()
}

struct Link<'a> {
    context: &'a Context<'a>,
    output: &'a OutputPlan,
    passes: &'a [Pass],
    parts: Vec<Part<'a>>,
    /// Maps each source and header to one name for all the paths that lead to its file.
    files: Map<String, String>,
}

impl Step for Link<'_> {
    type Output = Product;
    type Need = Infallible;
    const ACTIVITY: &'static str = "Linking";

    fn title(&self) -> (&'static str, &str) {
        let is_first = self.output.options.relocations.is_empty();
        (if is_first { "link" } else { "relink" }, &self.output.name)
    }

    fn declare(&self, recorder: &mut Recorder) {
        let Self {
            context,
            output,
            passes,
            parts,
            files,
        } = self;
        // Only a pass sees the name, so permutations with the same inputs share one link.
        let name = if passes.is_empty() {
            output.table()
        } else {
            &output.name
        };
        let always_wgsl = context.manifest.generate.always_wgsl;
        recorder.value(
            "an option or a pin",
            (name, &output.options, &context.root, always_wgsl),
        );
        recorder.value(
            "a pass's key",
            Vec::from_iter(passes.iter().map(|pass| pass.key)),
        );
        if output.options.target == Target::Wgpu {
            recorder.digest("naga", naga_identity());
            recorder.value("the version of wgpu", context.wgpu_version);
        }
        if !files.is_empty() {
            recorder.value("a symbolic link", files);
        }
        for part in parts {
            let digest = match output.options.debug_info.has_lines() {
                true => part.object.digest,
                false => part.object.digest_without_lines,
            };
            recorder.value(
                part.name,
                (digest, &part.scope, &part.modules, part.is_internal),
            );
        }
    }

    fn run(&self, recorder: &mut Recorder) -> Outcome<Product, Infallible> {
        let product = self.link();
        // Line numbers reach no output, but they do reach warnings and errors.
        if !product.as_ref().is_ok_and(|it| it.warnings.is_empty()) {
            self.ask_again(&[], recorder);
        }
        product.into()
    }

    /// Line numbers are all that a link asks about.
    fn ask_again(&self, _: &[u8], recorder: &mut Recorder) -> Vec<Infallible> {
        let digests = Vec::from_iter(self.parts.iter().map(|it| it.object.digest));
        recorder.answer(
            "the line of a warning".into(),
            Vec::new(),
            digest_of(digests),
        );
        Vec::new()
    }
}

impl Link<'_> {
    fn link(&self) -> Result<Product> {
        let (context, output) = (self.context, self.output);
        let inputs = self.parts.iter().map(|part| Input {
            scope: ImportScope {
                first: part.scope.as_deref(),
                modules: &part.modules,
                is_internal: part.is_internal,
            },
            listing: &part.object.output.listing,
            source_info: &part.object.output.source_info,
            ..Input::from_words(part.name, &part.object.output.words[..])
        });
        let run_passes = |module: &mut Module| {
            let mut passes = self.passes.iter();
            let outcome = passes.try_for_each(|pass| (pass.run)(&output.name, module));
            outcome.map_err(|cause| match cause.downcast() {
                Ok(ours) => *ours,
                Err(cause) => {
                    Diagnostic::new(ErrorKind::Link, format!("a pass failed: {cause}")).into()
                }
            })
        };
        let settings = OutputSettings {
            debug_info: output.options.debug_info.has_lines(),
            always_wgsl: context.manifest.generate.always_wgsl,
        };
        let mut finished = pipeline::build(
            &Vec::from_iter(inputs),
            &output.options.for_linker(self.files.clone()),
            settings,
            (!self.passes.is_empty()).then_some(run_passes),
            Trace::start(&output.name).as_mut().map(|it| it as _),
        )?;
        for part in &self.parts {
            for (module, _) in &part.modules {
                let importer = finished.codegen_info.importers.entry((*module).into());
                importer.or_insert_with(|| part.name.into());
            }
        }
        if context.wgpu_version != WgpuVersion::NEWEST {
            fit_to_wgpu(&mut finished, context.wgpu_version)
                .map_err(|error| self.name_inputs(error))?;
        }
        Product::new(finished, &context.root)
    }

    /// Names the output's input files in each error. An error in the finished WGSL cannot point at a source line.
    fn name_inputs(&self, mut error: Error) -> Error {
        let files = Vec::from_iter(self.parts.iter().map(|it| it.name)).join(", ");
        for fault in &mut error.diagnostics {
            fault
                .notes
                .push(format!("the output is built from {files}"));
        }
        error
    }
}

/// Gives an output the features and the WGSL of an older wgpu, or says what that lacks.
fn fit_to_wgpu(finished: &mut Finished, version: WgpuVersion) -> Result<()> {
    for feature in &mut finished.reflection.wgpu_features {
        match version.lacks(Addition::Feature(feature)) {
            Some((_, Before::Called(old))) => *feature = old.into(),
            Some((since, _)) => {
                return Err(version
                    .refuse(&format!("the feature `{feature}`"), since)
                    .into());
            }
            None => {}
        }
    }
    if let Some(text) = finished.forms.get_mut(&OutputForm::Wgsl) {
        *text = compile::fit_wgsl(&decode(text), version)?.into();
    }
    Ok(())
}
