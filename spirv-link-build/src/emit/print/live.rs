//! Prints the module `live`, through which an application reloads its shaders.

use super::code::*;
use super::template;
use crate::emit::model::*;

pub fn print(file: &ShadersFile, module: &LiveModule, code: &mut Code) {
    code.item("An output, or one of its permutations.");
    code.lines("#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]");
    code.open("pub enum Output");
    let mut lists = Vec::new();
    for (it, variant) in file.modules.iter().zip(&module.variants) {
        code.doc(format!("{}.", quoted(it.family.name)));
        if it.family.key.has_axes() {
            code.line(format!("{variant}(super::{}::Key),", it.name));
            lists.push(format!(
                "all.extend(super::{}::Key::all().map(Self::{variant}));",
                it.name
            ));
        } else {
            code.line(format!("{variant},"));
            lists.push(format!("all.extend([Self::{variant}]);"));
        }
    }
    code.close();
    code.blank_line();
    code.open("impl Output");
    code.doc("Every output and every permutation.");
    code.line("#[allow(unused_mut)]");
    code.function(
        "all",
        &[],
        "Vec<Self>",
        format!("let mut all = Vec::new();\n{}\nall", lists.join("\n")),
    );
    code.close();
    code.lines(include_str!("../templates/live_common.rs"));
    if !module.is_on {
        return code.lines(include_str!("../templates/live_off.rs"));
    }
    let outputs = file.modules.iter().flat_map(|it| &it.family.outputs);
    code.item("The name of each of `Output::all`.");
    code.list(
        "const NAMES: &[&str] = &[",
        outputs.map(|it| literal(it.linked.name)),
        "];",
    );
    code.blank_line();
    code.lines(template::for_file(
        include_str!("../templates/live.rs"),
        file,
    ));
    if file.options.wgpu {
        code.lines(template::for_file(
            include_str!("../templates/live_wgpu.rs"),
            file,
        ));
    }
}

impl Family<'_> {
    /// Makes an expression for the position of the key's output in `live::NAMES`, if live reload is on.
    pub(super) fn live_position(&self) -> Option<String> {
        let (_, first) = self.live.as_ref()?;
        Some(if self.key.has_axes() {
            format!("{first} + key.index()")
        } else {
            first.to_string()
        })
    }

    /// Makes an expression for the reloaded code, which is an `Option`, if live reload is on.
    pub(super) fn reloaded_code(&self) -> Option<String> {
        let ((module, _), at) = self.live.as_ref().zip(self.live_position())?;
        Some(format!("super::{module}::code({at})"))
    }

    /// Makes a statement that returns this `field` of the reloaded code, if there is any.
    pub(super) fn return_reloaded(&self, field: &str) -> String {
        self.reloaded_code().map_or(String::new(), |code| {
            format!("if let Some(code) = {code} {{\n    return &code.{field};\n}}\n")
        })
    }
}
