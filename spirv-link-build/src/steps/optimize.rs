//! The step that runs `spirv-opt` on a linked module. The module's reflection stays as it was.

use std::convert::Infallible;
use std::path::{Path, PathBuf};

use super::objects::Objects;
use super::product::Product;
use crate::base::{Diagnostic, ErrorKind, OutputForm, Result, Target, stored};
use crate::engine::{Outcome, Recorder, Step};
use crate::host::program::{self, Scratch};
use crate::host::{Digest, Observations, Release, naga_identity, toolchain};
use crate::module::words_from_bytes;
use crate::pipeline;
use crate::project::{Optimize, OutputPlan};

/// Optimises the products that ask for it, and returns the outcome for every output.
pub(crate) fn optimize(
    outputs: &[OutputPlan],
    products: Vec<Product>,
    objects: &Objects,
) -> Result<Vec<Result<Product>>> {
    let wanted = outputs.iter().zip(&products).enumerate();
    let wanted = Vec::from_iter(
        wanted.filter_map(|(at, (output, it))| Some((at, module_to_optimize(output, it)?))),
    );
    if wanted.is_empty() {
        return Ok(products.into_iter().map(Ok).collect());
    }
    let context = objects.context;
    let ((program, release), scratch) = (find(context.observed)?, context.out.state());
    let steps = Vec::from_iter(wanted.iter().map(|&(at, module)| Optimization {
        program: &program,
        release,
        scratch: &scratch,
        output: &outputs[at],
        module,
    }));
    let attempts = context.engine.attempt(&steps, &objects.packages.names);
    let positions = Vec::from_iter(wanted.iter().map(|it| it.0));
    let mut products = Vec::from_iter(products.into_iter().map(Ok));
    for (at, attempt) in positions.into_iter().zip(attempts) {
        match (attempt.into_result(), &mut products[at]) {
            (Ok(Optimized::Module(bytes)), Ok(it)) => {
                drop(it.forms.insert(OutputForm::Spirv, bytes))
            }
            (Ok(Optimized::Unusable(cause)), Ok(it)) => {
                let name = &outputs[at].name;
                let message = format!(
                    "`{name}` is not optimised, since wgpu would not take it as it does now"
                );
                it.warnings
                    .push(Diagnostic::new(ErrorKind::Link, message).note(cause));
            }
            (Err(error), product) => *product = Err(error),
            (Ok(_), Err(_)) => {}
        }
    }
    Ok(products)
}

fn module_to_optimize<'a>(output: &OutputPlan, product: &'a Product) -> Option<&'a [u8]> {
    let flags = output.options.flags;
    // A library must keep the notes that a later link reads.
    let is_library = || {
        let has_imports = || product.described().is_ok_and(|it| !it.0.imports.is_empty());
        flags.create_library || flags.allow_partial_linkage && has_imports()
    };
    (output.optimize != Optimize::None && !is_library()).then_some(())?;
    Some(product.forms.get(&OutputForm::Spirv)?)
}

fn find(observed: &Observations) -> Result<(PathBuf, Digest)> {
    const VARIABLE: &str = "SPIRV_OPT";
    const NAME: &str = "spirv-opt";
    let program = observed.find_program(VARIABLE, &[NAME])?.ok_or_else(|| {
        toolchain::not_found("cannot find spirv-opt, which `optimize` needs", &[VARIABLE]).help(
            "install it: `apt install spirv-tools`, `brew install spirv-tools`, or the Vulkan SDK",
        )
    })?;
    let release = Release::new(observed).add(&program, Some(NAME))?.digest();
    Ok((program, release))
}

#[derive(Clone)]
enum Optimized {
    Module(Vec<u8>),
    /// This says why wgpu needs the module as it was.
    Unusable(String),
}

stored! { enum Optimized { 0 => Module(bytes), 1 => Unusable(cause) } }

struct Optimization<'a> {
    program: &'a Path,
    release: Digest,
    scratch: &'a Path,
    output: &'a OutputPlan,
    module: &'a [u8],
}

impl Step for Optimization<'_> {
    type Output = Optimized;
    type Need = Infallible;
    const ACTIVITY: &'static str = "Optimising";

    fn title(&self) -> (&'static str, &str) {
        ("optimize", &self.output.name)
    }

    fn declare(&self, recorder: &mut Recorder) {
        let options = &self.output.options;
        recorder.digest("the linked module", blake3::hash(self.module));
        recorder.value("an option", (self.output.optimize, options.debug_info));
        recorder.digest("spirv-opt", self.release);
        if options.target == Target::Wgpu {
            recorder.digest("naga", naga_identity());
        }
    }

    fn run(&self, _: &mut Recorder) -> Outcome<Optimized, Infallible> {
        self.run_program().map(|bytes| self.accept(bytes)).into()
    }
}

impl Optimization<'_> {
    fn accept(&self, mut bytes: Vec<u8>) -> Optimized {
        let options = &self.output.options;
        if options.target == Target::Wgpu {
            match pipeline::refit_for_wgpu(self.module, &bytes, options.debug_info.has_lines()) {
                Ok(refitted) => bytes = refitted,
                Err(mut error) => return Optimized::Unusable(error.diagnostics.remove(0).message),
            }
        }
        // Inlining can make a module grow.
        let has_grown = self.output.optimize == Optimize::Size && bytes.len() > self.module.len();
        Optimized::Module(if has_grown { self.module.into() } else { bytes })
    }

    fn run_program(&self) -> Result<Vec<u8>> {
        let (program, scratch) = (self.program, Scratch::new(self.scratch)?);
        scratch.write("in.spv", self.module)?;
        let level = if self.output.optimize == Optimize::Size {
            "-Os"
        } else {
            "-O"
        };
        // Which layouts are valid depends on the device.
        let arguments = [
            level,
            "--preserve-spec-constants",
            "--skip-block-layout",
            "in.spv",
            "-o",
            "out.spv",
        ];
        let finished = program::run(program, &arguments, scratch.path())?;
        let bytes = scratch.read("out.spv");
        if finished.status.success() && words_from_bytes("", &bytes).is_ok() {
            return Ok(bytes);
        }
        let log = program::log(&finished);
        let failed =
            program::made_no_module(ErrorKind::Link, program.display(), finished.status, &log);
        Err(failed
            .help("install a current one, or set `optimize = \"none\"` in the output's table")
            .into())
    }
}
