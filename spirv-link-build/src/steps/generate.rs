//! The step that writes the text of `shaders.rs`.

use std::collections::HashMap;
use std::convert::Infallible;

use super::objects::Objects;
use super::product::Product;
use super::tested_modules::TestedModule;
use crate::base::{Result, WgpuVersion};
use crate::compile::without_extensions;
use crate::emit::{
    self, GenerateOptions, Generated, Library, LinkedOutput, TestedFile, TestedFunction,
};
use crate::engine::{Outcome, Recorder, Step};
use crate::project::{Manifest, OutputPlan};

/// An edit that leaves every interface alone finds the text in the cache.
pub(crate) fn generate(
    outputs: &[OutputPlan],
    products: &[Product],
    (libraries, tested): (&[Library], &[TestedModule]),
    objects: &Objects,
) -> Result<Generated> {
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
        live: objects.context.live,
        outputs: outputs.collect(),
        libraries,
        tested,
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
    tested: &'a [TestedModule],
    wgpu_version: WgpuVersion,
    live: Option<bool>,
}

impl Step for Generation<'_> {
    type Output = Generated;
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
        let functions = self.tested.iter().flat_map(|module| {
            module.functions.iter().map(|(name, it)| {
                let described = it.as_ref().map(|(product, values)| {
                    (&product.reflection_json, &product.codegen_record, values)
                });
                (&module.file, name, described)
            })
        });
        recorder.value(
            "a tested function",
            (
                Vec::from_iter(functions),
                Vec::from_iter(self.tested.iter().map(|it| &it.file)),
            ),
        );
        recorder.value("the version of wgpu", self.wgpu_version);
        recorder.value("the choice of live reload", self.live);
    }

    fn run(&self, _: &mut Recorder) -> Outcome<Generated, Infallible> {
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
            live: self.live,
            ..self.manifest.generate.clone()
        };
        linked
            .and_then(|it| emit::shaders_rs(&it, self.libraries, &self.tested_files()?, &options))
            .into()
    }
}

impl<'a> Generation<'a> {
    fn tested_files(&self) -> Result<Vec<TestedFile<'a>>> {
        let (mut files, mut shaders) = (Vec::new(), 0..);
        for TestedModule { file, functions } in self.tested {
            let path = without_extensions(file).split('/').collect();
            let mut own = TestedFile {
                file,
                path,
                functions: Vec::new(),
                left_out: Vec::new(),
            };
            for (name, function) in functions {
                match function {
                    Ok((product, values)) => {
                        let ((reflection, codegen_info), shader) =
                            (product.described()?, shaders.next().unwrap_or_default());
                        own.functions.push(TestedFunction {
                            name,
                            values,
                            reflection,
                            codegen_info,
                            shader,
                        });
                    }
                    Err(reason) => own.left_out.push((name, reason)),
                }
            }
            files.push(own);
        }
        Ok(files)
    }
}
