//! Reads what Vulkan's registry says about the features and extensions that SPIR-V needs.
//!
//! Each line of `vulkan_registry.txt` has one of these forms. Extensions lack their `VK_` prefix.
//!
//! - `extension NAME CORE AGE DEPENDENCIES…`. `CORE` is the minor version that took it in, or `-`.
//!   `AGE` is `new` if ash and vulkano do not know it.
//! - `struct FIELD TYPE EXTENSION FEATURES…`. A `TYPE` that ash lacks ends in `=` and its `sType`.
//! - `spirv NAME ALTERNATIVES…` and `capability NAME ALTERNATIVES…`. Each alternative suffices by
//!   itself. It is a version such as `1.2`, an extension, or `FIELD.FEATURE@EXTENSION`.

use std::sync::LazyLock;

use spirv::Capability;

use crate::base::Map;

/// A `VkPhysicalDevice…Features` struct.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct FeatureStruct {
    /// The structs of Vulkan's core come first, each at the number of its minor version.
    position: usize,
    /// Names its field in the generated `DeviceNeeds`.
    pub field: &'static str,
    pub type_name: &'static str,
    /// Only a struct that is newer than ash and vulkano has its `sType` here.
    pub newer_type: Option<&'static str>,
    pub extension: Option<&'static str>,
    pub features: Vec<&'static str>,
}

pub struct Extension {
    pub core_minor: Option<u8>,
    /// Whether it is newer than ash and vulkano.
    pub is_newer: bool,
    pub dependencies: Vec<&'static str>,
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Feature {
    pub owner: &'static FeatureStruct,
    pub name: &'static str,
}

/// One way to allow a capability or an extension of SPIR-V.
#[derive(Clone, Copy)]
pub enum Alternative {
    /// The number is the minor version of Vulkan.
    Version(u8),
    Extension(&'static str),
    Feature(Feature, Option<&'static str>),
}

#[derive(Default)]
pub struct Registry {
    pub extensions: Map<&'static str, Extension>,
    structs: Vec<FeatureStruct>,
    spirv_extensions: Map<&'static str, Vec<&'static str>>,
    capabilities: Map<u32, Vec<&'static str>>,
}

pub static REGISTRY: LazyLock<Registry> = LazyLock::new(|| {
    let mut registry = Registry::default();
    for line in include_str!("vulkan_registry.txt").lines() {
        match &Vec::from_iter(line.split(' '))[..] {
            ["extension", name, core, age, dependencies @ ..] => {
                let extension = Extension {
                    core_minor: core.parse().ok(),
                    is_newer: *age == "new",
                    dependencies: dependencies.into(),
                };
                registry.extensions.insert(name, extension);
            }
            ["struct", field, ty, extension, features @ ..] => {
                let newer = ty.split_once('=');
                registry.structs.push(FeatureStruct {
                    position: registry.structs.len(),
                    field,
                    type_name: newer.map_or(ty, |it| it.0),
                    newer_type: newer.map(|it| it.1),
                    extension: Some(*extension).filter(|it| *it != "-"),
                    features: features.into(),
                });
            }
            ["spirv", name, alternatives @ ..] => {
                registry.spirv_extensions.insert(name, alternatives.into());
            }
            ["capability", name, alternatives @ ..] => {
                let number = name.parse::<Capability>().map(|it| it as u32);
                registry
                    .capabilities
                    .extend(number.map(|it| (it, alternatives.into())));
            }
            _ => {}
        }
    }
    registry
});

impl FeatureStruct {
    pub fn feature(&'static self, name: &str) -> Option<Feature> {
        let name = self.features.iter().find(|it| **it == name)?;
        Some(Feature { owner: self, name })
    }

    /// The minor version of Vulkan that took in its extension.
    pub fn core_minor(&self) -> Option<u8> {
        REGISTRY.extensions[self.extension?].core_minor
    }

    /// The struct of Vulkan's core that has the same features. A device takes only one of the two.
    pub fn core_struct(&self) -> Option<&'static Self> {
        Some(&REGISTRY.structs[usize::from(self.core_minor()?)])
    }
}

impl Registry {
    /// The structs of Vulkan 1.0 to 1.3.
    pub fn core_structs(&self) -> &[FeatureStruct] {
        &self.structs[..4]
    }

    /// Finds `FIELD.FEATURE`, or a plain `FEATURE` in the first extension that has it, or else in the core.
    pub fn feature(&'static self, name: &str) -> Option<Feature> {
        let (core, of_extensions) = self.structs.split_at(self.core_structs().len());
        let mut structs = of_extensions.iter().chain(core);
        match name.split_once('.') {
            Some((field, name)) => structs.find(|it| it.field == field)?.feature(name),
            None => structs.find_map(|it| it.feature(name)),
        }
    }

    /// The feature of an extension that has exactly one, without which that extension does nothing.
    pub fn only_feature(&'static self, extension: &str) -> Option<Feature> {
        let owner = self
            .structs
            .iter()
            .find(|it| it.extension == Some(extension))?;
        match owner.features[..] {
            [name] => Some(Feature { owner, name }),
            _ => None,
        }
    }

    pub fn for_spirv_extension(&'static self, name: &str) -> Option<Vec<Alternative>> {
        Some(self.alternatives(self.spirv_extensions.get(name)?))
    }

    pub fn for_capability(&'static self, number: u32) -> Option<Vec<Alternative>> {
        Some(self.alternatives(self.capabilities.get(&number)?))
    }

    fn alternatives(&'static self, words: &[&'static str]) -> Vec<Alternative> {
        let parse = |word: &&'static str| match word.split_once('.') {
            None => Some(Alternative::Extension(word)),
            Some(("1", minor)) => minor.parse().ok().map(Alternative::Version),
            Some(_) => {
                let mut parts = word.split('@');
                Some(Alternative::Feature(
                    self.feature(parts.next()?)?,
                    parts.next(),
                ))
            }
        };
        words.iter().filter_map(parse).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_in_the_table_is_defined_there() {
        let registry = &*REGISTRY;
        let lists = registry
            .spirv_extensions
            .values()
            .chain(registry.capabilities.values());
        let mut named = Vec::new();
        for words in lists {
            let alternatives = registry.alternatives(words);
            assert_eq!(alternatives.len(), words.len(), "{words:?}");
            named.extend(alternatives.into_iter().filter_map(|it| match it {
                Alternative::Version(_) => None,
                Alternative::Extension(name) => Some(name),
                Alternative::Feature(_, extension) => extension,
            }));
        }
        named.extend(registry.structs.iter().filter_map(|it| it.extension));
        named.extend(registry.extensions.values().flat_map(|it| &it.dependencies));
        named.retain(|it| !registry.extensions.contains_key(it));
        assert_eq!(named, [""; 0]);
    }
}
