//! SPIR-V versions, and the environments that an output is built for.

use std::fmt;
use std::str::FromStr;

use super::{Diagnostic, Error};

/// A SPIR-V version, 1.0 to 1.6.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Version {
    /// SPIR-V 1.0.
    V1_0,
    /// SPIR-V 1.1.
    V1_1,
    /// SPIR-V 1.2.
    V1_2,
    /// SPIR-V 1.3.
    V1_3,
    /// SPIR-V 1.4.
    V1_4,
    /// SPIR-V 1.5.
    V1_5,
    /// SPIR-V 1.6.
    V1_6,
}

impl Version {
    pub(crate) const ALL: [Self; 7] = {
        use Version::*;
        [V1_0, V1_1, V1_2, V1_3, V1_4, V1_5, V1_6]
    };

    pub(crate) fn minor(self) -> u8 {
        self as u8
    }

    /// The version as a module's header spells it.
    pub(crate) fn word(self) -> u32 {
        0x0001_0000 | (self as u32) << 8
    }

    pub(crate) fn from_word(word: u32) -> Option<Self> {
        Self::ALL.into_iter().find(|version| version.word() == word)
    }
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "1.{}", self.minor())
    }
}

/// What will load an output. Parses from, and prints as, the manifest's `target` value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Target {
    /// Vulkan 1.0: SPIR-V 1.0.
    Vulkan1_0,
    /// Vulkan 1.1: SPIR-V up to 1.3.
    Vulkan1_1,
    /// Vulkan 1.1 with `VK_KHR_spirv_1_4`.
    Vulkan1_1Spirv1_4,
    /// Vulkan 1.2: SPIR-V up to 1.5.
    #[default]
    Vulkan1_2,
    /// Vulkan 1.3: SPIR-V up to 1.6.
    Vulkan1_3,
    /// Vulkan 1.4: SPIR-V up to 1.6.
    Vulkan1_4,
    /// wgpu, which reads SPIR-V through naga.
    Wgpu,
    /// SPIR-V up to this version, with no client rules.
    Spirv(Version),
}

impl Target {
    const NAMED: [(&str, Self); 14] = [
        ("vulkan1.0", Self::Vulkan1_0),
        ("vulkan1.1", Self::Vulkan1_1),
        ("vulkan1.1spv1.4", Self::Vulkan1_1Spirv1_4),
        ("vulkan1.2", Self::Vulkan1_2),
        ("vulkan1.3", Self::Vulkan1_3),
        ("vulkan1.4", Self::Vulkan1_4),
        ("wgpu", Self::Wgpu),
        ("spv1.0", Self::Spirv(Version::V1_0)),
        ("spv1.1", Self::Spirv(Version::V1_1)),
        ("spv1.2", Self::Spirv(Version::V1_2)),
        ("spv1.3", Self::Spirv(Version::V1_3)),
        ("spv1.4", Self::Spirv(Version::V1_4)),
        ("spv1.5", Self::Spirv(Version::V1_5)),
        ("spv1.6", Self::Spirv(Version::V1_6)),
    ];

    /// The highest version that the target loads.
    pub(crate) fn highest_version(self) -> Version {
        match self {
            Self::Vulkan1_0 => Version::V1_0,
            Self::Vulkan1_1 => Version::V1_3,
            Self::Vulkan1_1Spirv1_4 => Version::V1_4,
            Self::Vulkan1_2 => Version::V1_5,
            Self::Vulkan1_3 | Self::Vulkan1_4 | Self::Wgpu => Version::V1_6,
            Self::Spirv(version) => version,
        }
    }

    /// The minor version of the oldest Vulkan that loads what is compiled for it.
    pub(crate) fn vulkan_minor(self) -> u8 {
        [0, 1, 1, 1, 1, 2, 3][usize::from(self.compile_version().minor())]
    }

    /// The version that sources are compiled to.
    pub(crate) fn compile_version(self) -> Version {
        match self {
            // Later versions make glslang write instructions that naga does not read.
            Self::Wgpu => Version::V1_3,
            _ => self.highest_version(),
        }
    }

    /// Reads `--target-env` as the Khronos tools do: their OpenCL and OpenGL names set a version.
    #[cfg(feature = "cli")]
    pub(crate) fn from_env_name(name: &str) -> Result<Self, Error> {
        match name.trim_end_matches("embedded") {
            "opencl2.2" => Ok(Self::Spirv(Version::V1_2)),
            "opencl1.2" | "opencl2.0" | "opencl2.1" | "opengl4.0" | "opengl4.1" | "opengl4.2"
            | "opengl4.3" | "opengl4.5" => Ok(Self::Spirv(Version::V1_0)),
            _ => name.parse(),
        }
    }
}

impl FromStr for Target {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self, Error> {
        let found = Self::NAMED.iter().find(|(known, _)| *known == name);
        found.map(|&(_, target)| target).ok_or_else(|| {
            Diagnostic::config(format!("unknown target `{name}`"))
                .note("the targets are vulkan1.0 to vulkan1.4, wgpu, and spv1.0 to spv1.6")
                .suggest(name, Self::NAMED.map(|(known, _)| known))
                .into()
        })
    }
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let found = Self::NAMED.iter().find(|(_, target)| target == self);
        f.write_str(found.map_or("", |(name, _)| name))
    }
}
