//! Puts the results of a build into the output folder.

use super::report::OutputSummary;
use crate::base::{Map, Result};
use crate::emit::report;
use crate::host::{Aspect, OutDir};
use crate::project::OutputPlan;
use crate::steps::{Objects, Product};

pub(super) const GENERATED_FILE: &str = "shaders.rs";

/// The contents of files, each with its path in the output folder.
type Files<'a> = Vec<(String, &'a [u8])>;

/// `shaders.rs` and what that includes besides the outputs, each with its name.
pub(super) type OtherFiles = Vec<(&'static str, Vec<u8>)>;

fn files_of<'a>(
    products: impl Iterator<Item = (&'a OutputPlan, &'a Product)>,
    headers: &'a Map<String, String>,
) -> Files<'a> {
    let modules = products.flat_map(|(output, product)| {
        product
            .forms
            .iter()
            .map(|(form, bytes)| (form.file_name(&output.name), &**bytes))
    });
    modules
        .chain(
            headers
                .iter()
                .map(|(name, text)| (name.clone(), text.as_bytes())),
        )
        .collect()
}

fn replace(files: &Files, objects: &Objects) -> Result<()> {
    let (out, inputs) = (objects.context.out, objects.compilations.iter());
    out.refuse_to_replace(inputs.map(|it| &*it.source.path), files)?;
    out.replace(files)
}

/// Writes all files of a good build, and adds them to its observations.
pub(super) fn outputs(
    (outputs, products): (&[OutputPlan], &[Product]),
    summaries: &[OutputSummary],
    others: &OtherFiles,
    report_json: &[u8],
    objects: &Objects,
) -> Result<()> {
    let (out, headers) = (objects.context.out, objects.module_headers());
    let mut files = files_of(outputs.iter().zip(products), &headers);
    files.extend(
        others
            .iter()
            .map(|(name, bytes)| ((*name).into(), &**bytes)),
    );
    files.push((report::FILE_NAME.into(), report_json));
    replace(&files, objects)?;
    // The report's counts differ from one build to the next, so the no-change check reads it by itself.
    let observe = |name: &str, digest| {
        objects
            .context
            .observed
            .note(Aspect::Output, &out.real().join(name), Some(digest))
    };
    for output in summaries {
        output
            .contents
            .iter()
            .for_each(|(form, &digest)| observe(&form.file_name(&output.name), digest));
    }
    headers
        .iter()
        .for_each(|(name, text)| observe(name, blake3::hash(text.as_bytes())));
    others
        .iter()
        .for_each(|(name, bytes)| observe(name, blake3::hash(bytes)));
    observe(
        OutDir::OUTPUT_LIST,
        blake3::hash(&out.read(OutDir::OUTPUT_LIST).unwrap_or_default()),
    );
    Ok(())
}

/// A folder that has had a good build keeps its modules, since they go with its `shaders.rs`. Any
/// other folder gets the modules that did link. Both get the headers, which an editor can use.
pub(super) fn after_failure(
    outputs: &[OutputPlan],
    products: &[Result<Product>],
    objects: &Objects,
) {
    let (out, headers) = (objects.context.out, objects.module_headers());
    let linked = outputs.iter().zip(products);
    let files = files_of(
        linked.filter_map(|(output, it)| Some((output, it.as_ref().ok()?))),
        &headers,
    );
    let is_first = [GENERATED_FILE, report::FILE_NAME]
        .iter()
        .all(|name| out.read(name).is_none());
    // The build's own errors matter more than a failure here.
    let is_written = is_first && files.len() > headers.len() && replace(&files, objects).is_ok();
    if !is_written && !headers.is_empty() {
        out.add_headers(&Vec::from_iter(headers.clone()));
    }
}
