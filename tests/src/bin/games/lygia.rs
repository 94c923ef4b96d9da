//! One call of each of lygia's WESL functions, with lygia as a package.

use std::fs;
use std::path::Path;

use regex_lite::Regex;
use spirv_link_tests::corpus;
use spirv_link_tests::project::Project;

const GOAL: f64 = 0.97;

const MANIFEST: &str = "target = 'wgpu'\n[packages]\nlygia = { path = 'lygia' }\n";

/// A shader that calls the function `name` of `module`. `parameters` is the text between its parentheses.
fn caller(module: &str, name: &str, parameters: &str, text: &str) -> String {
    let (mut globals, mut locals, mut arguments) = (String::new(), String::new(), Vec::new());
    let starts = Regex::new(r"(^|,)\s*\w+\s*:").unwrap();
    for (at, ty) in starts.split(parameters).skip(1).enumerate() {
        let ty = ty.trim().trim_end_matches(',');
        let pointee = ty.strip_prefix("ptr<").and_then(|it| it.split_once(','));
        let value = pointee.map_or(ty, |it| it.1.trim().strip_suffix('>').unwrap());
        let imported = Regex::new(&format!(
            r"import ([\w:]+)::(\{{[^}}]*)?\b{}\b",
            regex_lite::escape(value)
        ));
        let value = match imported.unwrap().captures(text) {
            _ if text.contains(&format!("struct {value} ")) => format!("{module}::{value}"),
            Some(found) => format!("{}::{value}", found[1].replace("package::", "lygia::")),
            None => value.into(),
        };
        match ty.starts_with("texture_") || ty.starts_with("sampler") {
            true => globals += &format!("@group(0) @binding({at}) var argument{at}: {value};\n"),
            false => locals += &format!("var argument{at}: {value}; "),
        }
        arguments.push(format!("{}argument{at}", pointee.map_or("", |_| "&")));
    }
    let call = format!("{module}::{name}({})", arguments.join(", "));
    format!("{globals}@fragment fn main() {{ {locals}{call}; }}")
}

pub fn run(folder: &Path) {
    let project = Project::new(&[("spirv-link.toml", MANIFEST)]);
    super::copy(&project, &folder.join("lygia"), "lygia", &["wesl", "toml"]);
    let comments = Regex::new(r"(?s)/\*.*?\*/|//[^\n]*").unwrap();
    let functions = Regex::new(r"(?m)^fn (\w+)\s*\(([^)]*)\)").unwrap();
    let (mut built, mut count, root) = (0, 0, project.path("lygia"));
    for path in corpus::files(&root, &["wesl"]) {
        let relative = path.strip_prefix(&root).unwrap().with_extension("");
        if relative.starts_with("test") {
            continue;
        }
        let module = format!("lygia::{}", relative.to_str().unwrap().replace('/', "::"));
        let text = fs::read_to_string(&path).unwrap();
        let text = comments.replace_all(&text, "");
        for function in functions.captures_iter(&text) {
            let source = caller(&module, &function[1], &function[2], &text);
            project.write("shaders/main.wesl", source);
            count += 1;
            match super::build(&project, "spirv-link.toml") {
                Ok(()) => built += 1,
                Err(fault) => println!("  {module}::{}: {fault}", &function[1]),
            }
        }
    }
    println!("  {built} of {count} calls build");
    assert!(
        f64::from(built) >= GOAL * f64::from(count),
        "the goal is {GOAL} of them"
    );
}
