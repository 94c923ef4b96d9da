//! The step that writes the text of `shaders.rs`.

use std::collections::HashMap;
use std::convert::Infallible;

use super::objects::Objects;
use super::product::Product;
use crate::base::Result;
use crate::emit::{self, LinkedOutput};
use crate::engine::{Outcome, Recorder, Step};
use crate::project::{Manifest, OutputPlan};

/// An edit that leaves every interface alone finds the text in the cache.
pub(crate) fn generate(
    outputs: &[OutputPlan],
    products: &[Product],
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
        outputs: outputs.collect(),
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
            })
        });
        let linked = linked.collect::<Result<Vec<_>>>();
        linked
            .and_then(|it| emit::shaders_rs(&it, &self.manifest.generate))
            .into()
    }
}
