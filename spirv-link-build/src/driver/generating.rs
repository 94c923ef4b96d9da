//! Makes `shaders.rs` through the cache.

use std::collections::HashMap;

use super::linking::Product;
use crate::base::Result;
use crate::emit::{self, LinkedOutput};
use crate::host::cache::{Cache, Digest, key_of};
use crate::project::crates::Package;
use crate::project::discover::OutputPlan;

/// The text, and its key in the cache. An edit that leaves every interface alone finds it there.
pub(super) fn generate(
    project: &Package,
    outputs: &[OutputPlan],
    products: &[Product],
    cache: &Cache,
) -> Result<(Digest, Vec<u8>)> {
    let (manifest, mut firsts) = (&project.manifest, HashMap::new());
    let outputs = Vec::from_iter(outputs.iter().zip(products).map(|(output, product)| {
        let contents = output
            .family
            .as_ref()
            .map(|family| (family, product.contents()));
        let stored_as =
            contents.map_or(&output.name, |it| *firsts.entry(it).or_insert(&output.name));
        (output, product, stored_as)
    }));
    let inputs = outputs.iter().map(|(output, it, stored_as)| {
        (
            &output.name,
            output.options.target,
            &it.description,
            &it.shared_sets,
            stored_as,
        )
    });
    let key = key_of("code", (&manifest.file.text, Vec::from_iter(inputs)));
    if let Ok(entry) = cache.load(key) {
        return Ok((key, entry));
    }
    let linked = outputs.iter().map(|&(output, product, stored_as)| {
        let (reflection, codegen_info) = product.described()?;
        let family = output
            .family
            .as_ref()
            .and_then(|name| Some((&**name, manifest.tables[name].permutations.as_ref()?)));
        Ok(LinkedOutput {
            name: &output.name,
            stored_as,
            family,
            target: output.options.target,
            reflection,
            codegen_info,
            shared_sets: &product.shared_sets,
        })
    });
    let code = emit::shaders_rs(&linked.collect::<Result<Vec<_>>>()?, &manifest.generate)?;
    cache.store(key, code.as_bytes());
    Ok((key, code.into()))
}
