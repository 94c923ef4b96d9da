//! How many modules of each compiler reach WGSL that naga and Chromium take, and why the rest do not.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use spirv_link_tests::{browser, corpus, web};

use crate::wgpu::cause;

pub fn run(folder: &Path) {
    for language in ["glsl", "hlsl", "slang"] {
        let paths = corpus::files(&folder.join(language), &["spv"]);
        let (mut refusals, mut written) = (BTreeMap::<_, Vec<_>>::new(), Vec::new());
        for path in &paths {
            match web::build_alone("in.spv", &fs::read(path).unwrap()) {
                Ok(code) => written.push((path.clone(), code)),
                Err(error) => refusals
                    .entry(cause(&error))
                    .or_default()
                    .push(path.clone()),
            }
        }
        println!(
            "  {language}: {} of {} reach WGSL",
            written.len(),
            paths.len()
        );
        corpus::print_groups(folder, &refusals);
        corpus::check_each("valid for naga", &written, |_, code| {
            web::read(code).map(drop)
        });

        let errors = browser::errors(&Vec::from_iter(written.iter().map(|it| it.1.clone())));
        let mut refusals = BTreeMap::<_, Vec<_>>::new();
        for ((path, _), error) in written.iter().zip(&errors) {
            if let Some((_, message)) = error
                .as_ref()
                .and_then(|it| it.lines().next()?.split_once(": "))
            {
                refusals.entry(message).or_default().push(path.clone());
            }
        }
        println!(
            "  Chromium takes {}",
            errors.iter().filter(|it| it.is_none()).count()
        );
        corpus::print_groups(folder, &refusals);
    }
}
