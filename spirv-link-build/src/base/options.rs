//! How to link, and how collisions are settled.

use std::str::FromStr;

use super::{BindPoint, Diagnostic, Error, Map, Set, Slot, Target, Version};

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
    /// What a file with an entry point declares stays, as an alias where Vulkan allows that. The
    /// rest gives way as under `NextFree`.
    Keep,
}

impl FromStr for OnCollision {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        match name {
            "next-free" => Ok(Self::NextFree),
            "shift" => Ok(Self::Shift),
            "error" => Ok(Self::Error),
            "keep" => Ok(Self::Keep),
            _ => Err(
                Diagnostic::config(format!("unknown collision policy `{name}`"))
                    .note("the policies are `next-free`, `keep`, `shift` and `error`")
                    .suggest(name, ["next-free", "keep", "shift", "error"])
                    .into(),
            ),
        }
    }
}

/// How much an output tells a debugger about its sources.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum DebugInfo {
    /// Nothing. This is `debug-info = false`.
    #[default]
    None,
    /// Names, line numbers and the source text. This is `debug-info = true`.
    Lines,
    /// Also the scopes, variables and types of GLSL and Slang, so that a debugger such as RenderDoc can
    /// step through the source. This is `debug-info = "source"`.
    Source,
}

impl From<bool> for DebugInfo {
    fn from(keeps_lines: bool) -> Self {
        if keeps_lines { Self::Lines } else { Self::None }
    }
}

impl DebugInfo {
    pub(crate) fn has_lines(self) -> bool {
        self >= Self::Lines
    }

    /// naga reads no source-level information, so for wgpu the lines are all that is worth making.
    pub(crate) fn for_target(self, target: Target) -> Self {
        if target == Target::Wgpu {
            self.min(Self::Lines)
        } else {
            self
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BindingOptions {
    /// The pin for each name of a resource or a specialization constant.
    pub pins: Map<String, BindPoint>,
    pub stage_check: StageCheck,
    /// Whether to warn of moving what a file with an entry point declares.
    pub warns_of_moves: bool,
    pub relocations: Relocations,
}

/// Maps the slot that a resource gets when its output is linked alone, with its name, to the slot on
/// which several outputs have agreed, with the reason.
pub(crate) type Relocations = Map<(Slot, String), (Slot, String)>;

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
    /// The specialization constants that keep their defaults on the wgpu target.
    pub(crate) fixed_constants: Set<String>,
    /// Whether ray-tracing entry points of one name and stage get the names of their files.
    pub(crate) name_ray_shaders: bool,
    /// Maps each source and header of the inputs to one name for all paths that lead to its file.
    pub(crate) files: Map<String, String>,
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
            fixed_constants: Set::new(),
            name_ray_shaders: false,
            files: Map::new(),
        }
    }
}

impl LinkOptions {
    /// Puts the resource `name` on this slot, whatever its files declare.
    pub fn pin(&mut self, name: impl Into<String>, set: u32, binding: u32) -> &mut Self {
        let slot = BindPoint::Resource(Slot { set, binding });
        self.bindings.pins.insert(name.into(), slot);
        self
    }

    /// On the wgpu target, fixes the specialization constant `name` at its default.
    ///
    /// wgpu cannot set one that gives a size in SPIR-V, so such a constant is otherwise an error.
    pub fn fix_constant(&mut self, name: impl Into<String>) -> &mut Self {
        self.fixed_constants.insert(name.into());
        self
    }

    /// Gives the specialization constant `name` this id, whatever its files declare.
    pub fn pin_constant(&mut self, name: impl Into<String>, id: u32) -> &mut Self {
        self.bindings
            .pins
            .insert(name.into(), BindPoint::Constant(id));
        self
    }
}
