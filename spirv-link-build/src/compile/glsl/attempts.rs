//! Compiles a GLSL file until glslang confirms what its preprocessing has assumed.

use super::compilation::Compilation;
use super::dialect::GlslDialect;
use super::glslang::Glslang;
use super::job::Job;
use super::{scan, stage, stubs};
use crate::base::{Result, Stage};
use crate::compile::frontend::CompileState;
use crate::compile::request::{Output, Stop};
use crate::compile::tool::glslang_log::{self, Message};

/// One reading of the file, with glslang's verdict on it.
struct Attempt {
    dialect: GlslDialect,
    messages: Vec<Message>,
    /// This holds only if the dialect has nothing to learn from the messages.
    outcome: Result<Output>,
}

pub(super) fn compile(state: &mut CompileState, compiler: &Glslang) -> Result<Output, Stop> {
    let request = state.request;
    let mut last = match state.take_progress::<Compilation>() {
        Some(compilation) => finish(compilation, state, compiler)?,
        None => {
            let stage = request.stage().or_else(|| library_stage(state));
            let dialect = GlslDialect::new(request, stage.unwrap_or(Stage::Fragment));
            attempt(dialect, state, compiler)?
        }
    };
    while last.dialect.learn_from(&last.messages) {
        last = attempt(last.dialect.for_next_attempt(request), state, compiler)?;
    }
    Ok(last.outcome?)
}

/// The stage that a library needs, if it states none and the fragment stage will not do.
fn library_stage(state: &mut CompileState) -> Option<Stage> {
    let mut dialect = GlslDialect::new(state.request, Stage::Fragment);
    let shader = dialect.preprocess(state).ok()?;
    let outline = scan::outline(&shader.tokens);
    stage::needed(&shader.tokens, &outline).filter(|_| outline.is_library)
}

fn attempt(
    mut dialect: GlslDialect,
    state: &mut CompileState,
    compiler: &Glslang,
) -> Result<Attempt, Stop> {
    let request = state.request;
    match dialect.preprocess(state) {
        Ok(shader) => finish(Compilation::new(request, shader, dialect)?, state, compiler),
        // The fault may lie in a branch that glslang would not take, so it checks the guessed macros.
        Err(Stop::Failed(fault)) if !dialect.guesses.is_empty() => {
            let text = stubs::preamble(&dialect) + "void main() {}\n";
            let output = compiler.run(&Job {
                request,
                stage: dialect.stage,
                text: &text,
                functions: 1,
                with_calls: &|| text.clone(),
            })?;
            Ok(Attempt {
                dialect,
                messages: glslang_log::messages(&output.log),
                outcome: Err(fault),
            })
        }
        Err(stop) => Err(stop),
    }
}

fn finish(
    mut compilation: Compilation,
    state: &mut CompileState,
    compiler: &Glslang,
) -> Result<Attempt, Stop> {
    match compilation.run(state.request, compiler) {
        Ok((words, messages)) => Ok(Attempt {
            outcome: compilation.conclude(words, &messages, state),
            dialect: compilation.dialect,
            messages,
        }),
        Err(Stop::WaitingForBatch) => {
            let size = compilation.size();
            state.save_progress(compilation, size);
            Err(Stop::WaitingForBatch)
        }
        Err(stop) => Err(stop),
    }
}
