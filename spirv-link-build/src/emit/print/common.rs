//! Prints the pieces that the printers of several APIs have in common.

use super::code::{Code, quoted};
use super::key::Elements;
use crate::base::Stage;
use crate::emit::model::{
    Descriptor, DescriptorSet, Entry, Family, FamilyLayout, SetBinding, TypeAlias, constant_case,
};

pub fn entry_doc(entry: &Entry) -> String {
    format!("The {} stage {}.", entry.stage, quoted(entry.name))
}

/// Makes a constant expression for a set of stages, of the type `flags`.
pub fn stage_union<'a>(flags: &str, stages: impl IntoIterator<Item = &'a Stage>) -> String {
    let flag = |stage: &Stage| format!("{flags}::{}", constant_case(stage.name()));
    let union = |all, next| format!("{all}.union({next})");
    let all = stages.into_iter().map(flag).reduce(union);
    all.unwrap_or_else(|| format!("{flags}::NONE"))
}

pub fn aliases_module(name: &str, aliases: &[TypeAlias], code: &mut Code) {
    code.open_module(name);
    for TypeAlias { name, target } in aliases {
        code.doc("The same type in every output that declares it alike.");
        code.line(format!("pub type {name} = {};", code.path(target)));
    }
    code.close();
}

/// Runs `print` for each layout, inside the layout's own module if it has one.
pub fn each_layout(
    family: &Family,
    layouts: &[FamilyLayout],
    code: &mut Code,
    print: impl Fn(&FamilyLayout, &mut Code),
) {
    for layout in layouts {
        let Some(module) = &layout.module else {
            print(layout, code);
            continue;
        };
        let entries = quoted(&family.join_entries(&module.entries));
        code.item(format!(
            "For {entries} alone, since others use other resources."
        ));
        code.open_module(&module.name);
        print(layout, code);
        code.close();
    }
}

/// Makes an expression for each binding of a set, in each permutation.
pub fn binding_elements(
    set: &DescriptorSet,
    element: impl Fn(&SetBinding, &Descriptor) -> String,
) -> Elements {
    let bindings = set.bindings.iter();
    Vec::from_iter(bindings.map(|it| it.descriptors.map(|entry| element(it, entry))))
}

/// Writes the struct that has a field for each resource of a set.
pub fn set_struct(
    name: &str,
    set: &DescriptorSet,
    code: &mut Code,
    field_type: impl Fn(&SetBinding) -> String,
) {
    code.open(format!("pub struct {name}"));
    for binding in &set.bindings {
        let (resource, mut ty) = (binding.descriptors.first().resource, field_type(binding));
        let (name, number) = (quoted(&resource.name), resource.binding);
        code.doc(format!("{name}, at binding {number}."));
        if binding.is_optional {
            code.doc("Only some permutations need it.");
            ty = format!("Option<{ty}>");
        }
        code.line(format!("pub {}: {ty},", binding.field));
    }
    code.close();
    code.blank_line();
}

impl SetBinding<'_> {
    /// Reads its field. An optional field is first converted with `method`, and then unwrapped.
    pub(super) fn read(&self, method: &str) -> String {
        let field = &self.field;
        match self.is_optional {
            true => format!("self.{field}.{method}().expect(\"this permutation needs `{field}`\")"),
            false => format!("self.{field}"),
        }
    }

    pub(super) fn descriptor_count(&self, entry: &Descriptor) -> String {
        match (entry.count, &self.count_parameter) {
            (None, Some(parameter)) => parameter.to_string(),
            (count, _) => count.unwrap_or(0).to_string(),
        }
    }
}
