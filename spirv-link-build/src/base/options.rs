//! How to link, and how collisions are settled.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::{BindPoint, Diagnostic, Error, ErrorKind, Target, Version};

/// What to do when two resources, or two specialization constants, meet on one number.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum OnCollision {
    /// The earlier input keeps its slot; the later takes the lowest free binding of its set.
    #[default]
    NextFree,
    /// Number as `spirv-opt --resolve-binding-conflicts` does.
    Shift,
    /// Fail, and name both.
    Error,
}

impl FromStr for OnCollision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "next-free" => Ok(Self::NextFree),
            "shift" => Ok(Self::Shift),
            "error" => Ok(Self::Error),
            _ => Err(Diagnostic::new(
                ErrorKind::Config,
                format!("unknown collision policy `{name}`"),
            )
            .note("the policies are `next-free`, `shift` and `error`")
            .suggest(name, ["next-free", "shift", "error"])
            .into()),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BindingOptions {
    /// By the name of a resource or a specialization constant.
    pub pins: BTreeMap<String, BindPoint>,
    pub stage_check: StageCheck,
}

/// What to do if a stage reads what the one before it does not write.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum StageCheck {
    /// The entry points need not form a pipeline.
    #[default]
    Off,
    /// The pipeline may have a stage that is in another module.
    Warn,
    Refuse,
}

/// How to link. The defaults are those of Khronos's `spirv-link`: every flag is off.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct LinkOptions {
    /// What will load the output. By default SPIR-V 1.6, with no client rules.
    pub target: Target,
    /// Keep the exports, so that the output can be linked again.
    pub create_library: bool,
    /// Keep the imports that nothing exports.
    pub allow_partial_linkage: bool,
    /// Cast pointer arguments whose pointee types differ between import and export.
    pub allow_pointer_mismatch: bool,
    /// Upgrade inputs of lower SPIR-V versions to the highest.
    pub use_highest_version: bool,
    /// Check that the output defines each id that it uses, once.
    pub verify_ids: bool,
    /// Remove what no entry point or kept export reaches.
    pub remove_dead_code: bool,
    /// What to do when resources collide. With `None` they stay, and each collision is a warning.
    pub on_collision: Option<OnCollision>,
    pub(crate) bindings: BindingOptions,
}

impl Default for LinkOptions {
    fn default() -> Self {
        Self {
            target: Target::Spirv(Version::V1_6),
            create_library: false,
            allow_partial_linkage: false,
            allow_pointer_mismatch: false,
            use_highest_version: false,
            verify_ids: false,
            remove_dead_code: false,
            on_collision: None,
            bindings: BindingOptions::default(),
        }
    }
}
