//! What one run of glslang or glslc takes and gives.

use crate::base::Stage;
use crate::compile::request::Request;

pub(super) struct Job<'a> {
    pub request: &'a Request<'a>,
    pub stage: Stage,
    pub text: &'a str,
    /// How many functions the text defines.
    #[cfg_attr(feature = "bundled-glslang", expect(dead_code))]
    pub functions: usize,
    /// Gives the text for a compiler that drops uncalled functions.
    #[cfg_attr(feature = "bundled-glslang", expect(dead_code))]
    pub with_calls: &'a dyn Fn() -> String,
}

pub(super) struct CompilerOutput {
    /// `None` if there were errors.
    pub words: Option<Vec<u32>>,
    pub log: String,
}
