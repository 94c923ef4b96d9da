//! The linker.

mod options;
mod summary;

pub use options::{Input, LinkOptions, Linked};
pub(crate) use summary::{Summary, symbols_of};

use crate::error::Result;
use crate::module::Module;
use crate::target::Version;

/// Links `inputs` into one module.
pub fn link(inputs: &[Input<'_>], _options: &LinkOptions) -> Result<Linked> {
    let mut module = Module::empty(Version::V1_0);
    for input in inputs {
        module.append(&input.name, &input.words)?;
    }
    Ok(Linked {
        module,
        warnings: Vec::new(),
        moves: Vec::new(),
        used_pins: Default::default(),
    })
}

/// A library appends the parameter types to the names of overloads.
fn plain_name(linkage_name: &str) -> &str {
    linkage_name.split('(').next().unwrap_or_default()
}
