//! The step that writes the text of `shaders.rs`.

use std::collections::HashMap;
use std::convert::Infallible;

use super::objects::Objects;
use super::product::Product;
use crate::base::{Result, WgpuVersion};
use crate::emit::{self, GenerateOptions, Library, LinkedOutput};
use crate::engine::{Outcome, Recorder, Step};
use crate::project::{Manifest, OutputPlan};

/// An edit that leaves every interface alone finds the text in the cache.
pub(crate) fn generate(
    outputs: &[OutputPlan],
    products: &[Product],
    libraries: &[Library],
    objects: &Objects,
) -> Result<String> {
    let mut firsts = HashMap::new();
    let outputs = outputs.iter().zip(products).map(|(output, product)| {
        let files = output
            .family
            .as_ref()
            .map(|table| (table, product.contents()));
        let stored_as = files.map_or(&output.name, |it| *firsts.entry(it).or_insert(&output.name));
        (output, product, &**stored_as)
    });
    let step = Generation {
        manifest: objects.context.manifest,
        wgpu_version: objects.context.wgpu_version,
        outputs: outputs.collect(),
        libraries,
    };
    let mut attempts = objects
        .context
        .engine
        .attempt(&[step], &objects.packages.names);
    attempts.remove(0).into_result()
}

struct Generation<'a> {
    manifest: &'a Manifest,
    /// Each output comes with the name of the first permutation that has the same files.
    outputs: Vec<(&'a OutputPlan, &'a Product, &'a str)>,
    libraries: &'a [Library],
    wgpu_version: WgpuVersion,
}

impl Step for Generation<'_> {
    type Output = String;
    type Need = Infallible;
    const ACTIVITY: &'static str = "Generating";

    fn title(&self) -> (&'static str, &str) {
        ("generate", "shaders.rs")
    }

    fn declare(&self, recorder: &mut Recorder) {
        recorder.value("the manifest", &self.manifest.file.text);
        let outputs = self.outputs.iter().map(|(output, it, stored_as)| {
            let described = (&it.reflection_json, &it.codegen_record, &it.shared_sets);
            (&output.name, output.options.target, described, stored_as)
        });
        recorder.value("the interface of an output", Vec::from_iter(outputs));
        let libraries = self
            .libraries
            .iter()
            .map(|it| (&it.file, it.items.digest(), &it.fault));
        recorder.value("a library's constant or struct", Vec::from_iter(libraries));
        recorder.value("the version of wgpu", self.wgpu_version);
    }

    fn run(&self, _: &mut Recorder) -> Outcome<String, Infallible> {
        let tables = &self.manifest.tables;
        let linked = self.outputs.iter().map(|&(output, product, stored_as)| {
            let (reflection, codegen_info) = product.described()?;
            let table = output.family.as_ref();
            Ok(LinkedOutput {
                name: &output.name,
                stored_as,
                family: table.and_then(|name| Some((&**name, tables[name].permutations.as_ref()?))),
                target: output.options.target,
                reflection,
                codegen_info,
                shared_sets: &product.shared_sets,
                absent_entries: &[],
            })
        });
        let linked = linked.collect::<Result<Vec<_>>>();
        let options = GenerateOptions {
            wgpu_version: Some(self.wgpu_version),
            ..self.manifest.generate.clone()
        };
        linked
            .and_then(|it| emit::shaders_rs(&it, self.libraries, &options))
            .into()
    }
}
