//! The variants of the shaders of ggml-org/ggml, for benchmarks and corpus checks.

use std::path::{Path, PathBuf};

/// One way in which ggml compiles one of its sources.
pub struct Variant {
    pub name: String,
    pub source: String,
    pub defines: Vec<(String, String)>,
}

impl Variant {
    pub fn target(&self) -> &'static str {
        if self.name.contains("_cm2") {
            "vulkan1.3"
        } else {
            "vulkan1.2"
        }
    }
}

/// `folder` holds a checkout named `ggml`.
pub fn shaders(folder: &Path) -> PathBuf {
    folder.join("ggml/src/ggml-vulkan/vulkan-shaders")
}

/// Reads `ggml-variants.tsv` in `folder`. Each line has a name, a source, and `NAME=VALUE` for each define.
pub fn variants(folder: &Path) -> Vec<Variant> {
    let text = std::fs::read_to_string(folder.join("ggml-variants.tsv")).unwrap();
    Vec::from_iter(text.lines().map(|line| {
        let mut cells = line.split('\t');
        let (name, source) = (cells.next().unwrap().into(), cells.next().unwrap().into());
        let defines = cells
            .filter_map(|it| it.split_once('='))
            .map(|(name, value)| (name.into(), value.into()));
        Variant {
            name,
            source,
            defines: defines.collect(),
        }
    }))
}

/// A manifest with one table for each variant.
pub fn manifest(folder: &Path, variants: &[Variant]) -> String {
    let quoted = |text: &str| toml::Value::from(text);
    let tables = variants.iter().map(|it| {
        let defines = it
            .defines
            .iter()
            .map(|(name, value)| format!("defines.{name} = {}\n", quoted(value)));
        let (name, target, source) = (&it.name, it.target(), quoted(&it.source));
        format!(
            "[link.{name}]\ninputs = [{source}]\ntarget = '{target}'\n{}",
            String::from_iter(defines)
        )
    });
    format!(
        "root = {}\n{}",
        quoted(shaders(folder).to_str().unwrap()),
        String::from_iter(tables)
    )
}
