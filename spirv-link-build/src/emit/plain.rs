//! The part of an output's module that needs no graphics crate.

use super::code::{Code, entry_point_doc, literal, quoted, stage_constant, union};
use super::interface::OutputInterface;
use super::layout;
use super::names::{Case, Namer};
use crate::base::Stage;
use crate::reflect::{Scalar, SpecValue};

/// `types` is the module that holds the structs of all outputs.
pub(super) fn write(output: &OutputInterface, types: &str, code: &mut Code) {
    if output.reflection.has_spirv() {
        blob(output.name, code);
    }
    if output.reflection.has_wgsl() {
        wgsl(output, code);
    }
    entry_points(output, code);
    bindings(output, code);
    push_constants(output, code);
    spec_constants(output, code);
    if !output.structs.is_empty() {
        code.item("The structs of its buffers and push constants.");
        code.open("pub mod types {");
        for (name, identifier) in &output.structs {
            code.doc("The same type in every output that declares it alike.");
            let path = format!("super::super::{types}::{identifier}");
            code.line(format!("pub type {name} = {path};"));
        }
        code.close("}");
    }
    for input in &output.vertex_inputs {
        input.write(types, code);
    }
}

fn blob(name: &str, code: &mut Code) {
    let file = literal(&format!("{name}.spv"));
    code.lines(format!(
        "\
static BLOB: &super::Blob<[u8]> = &super::Blob(*include_bytes!({file}));

/// The SPIR-V module, aligned to four bytes.
pub fn bytes() -> &'static [u8] {{
    &BLOB.0
}}

/// The SPIR-V module as words. The first call makes a copy.
pub fn words() -> &'static [u32] {{
    static WORDS: ::std::sync::OnceLock<Vec<u32>> = ::std::sync::OnceLock::new();
    WORDS.get_or_init(|| BLOB.to_words())
}}"
    ));
}

fn wgsl(output: &OutputInterface, code: &mut Code) {
    code.item("The module as WGSL.");
    code.open("pub fn wgsl() -> &'static str {");
    code.line(format!(
        "include_str!({})",
        literal(&format!("{}.wgsl", output.name))
    ));
    code.close("}");
    code.item("What `wgsl()` calls each of `ENTRY_POINTS`, since WGSL has each name only once.");
    let names = output
        .reflection
        .entry_points
        .iter()
        .map(|it| literal(it.name_in_wgsl()));
    code.list("pub const WGSL_ENTRY_POINTS: &[&str] = &[", names, "];");
}

fn stages<'a>(stages: impl IntoIterator<Item = &'a Stage>) -> String {
    let constants = stages.into_iter().map(|&stage| stage_constant(stage));
    union("Stages", constants)
}

/// The constant `name`, which lists values of one of the support types.
fn slice(name: &str, ty: &str, values: impl Iterator<Item = String>, code: &mut Code) {
    code.list(
        format!("pub const {name}: &[super::{ty}] = &["),
        values,
        "];",
    );
}

fn entry_points(output: &OutputInterface, code: &mut Code) {
    let (entries, constants) = (&output.reflection.entry_points, &output.entry_constants);
    let paths = constants.iter().map(|name| format!("entry_points::{name}"));
    code.item("Every entry point.");
    slice("ENTRY_POINTS", "EntryPoint", paths, code);
    if constants.is_empty() {
        return;
    }
    code.item("Each entry point by name.");
    code.open("pub mod entry_points {");
    code.line("use super::super::{EntryPoint, Stages};");
    for (entry, constant) in entries.iter().zip(constants) {
        code.item(entry_point_doc(entry));
        let size = entry.workgroup_size.unwrap_or([1; 3]);
        let fields = [
            format!(
                "name: {}",
                literal(if output.names_follow_wgsl {
                    entry.name_in_wgsl()
                } else {
                    &entry.name
                })
            ),
            format!("stage: {}", stages([&entry.stage])),
            format!("workgroup_size: {size:?}"),
        ];
        let start = format!("pub const {constant}: EntryPoint = EntryPoint {{");
        code.list(start, fields, "};");
    }
    code.close("}");
}

fn bindings(output: &OutputInterface, code: &mut Code) {
    let bindings = &output.reflection.bindings;
    let names: Vec<_> = bindings.iter().map(|binding| &binding.name).collect();
    let constants = Namer::new(Case::Upper).all(&names);
    code.item("Every resource that an entry point uses, by set and binding.");
    let paths = constants.iter().map(|name| format!("bindings::{name}"));
    slice("BINDINGS", "Binding", paths, code);
    if bindings.is_empty() {
        return;
    }
    code.item("Each resource by name, with its final numbers.");
    code.open("pub mod bindings {");
    code.line("use super::super::{Binding, BindingKind, Stages};");
    for (binding, constant) in bindings.iter().zip(constants) {
        let origin = format!("{} from {}", quoted(&binding.name), quoted(&binding.source));
        code.item(match binding.declared == binding.slot() {
            true => format!("{origin}."),
            false => format!("{origin}, moved here from {}.", binding.declared),
        });
        let fields = [
            format!("name: {}", literal(&binding.name)),
            format!("set: {}", binding.set),
            format!("binding: {}", binding.binding),
            format!("kind: BindingKind::{:?}", binding.kind),
            format!("count: {}", binding.count),
            format!("stages: {}", stages(&binding.stages)),
        ];
        let start = format!("pub const {constant}: Binding = Binding {{");
        code.list(start, fields, "};");
    }
    code.close("}");
}

fn push_constants(output: &OutputInterface, code: &mut Code) {
    let ranges = layout::ranges(output, None).into_iter().map(|range| {
        let stages = stages(&range.stages).replace("Stages::", "super::Stages::");
        let (offset, size) = (range.offset, range.size);
        format!("super::PushConstantRange {{ stages: {stages}, offset: {offset}, size: {size} }}")
    });
    code.item("The push constants that its stages read. No stage is in two ranges.");
    slice("PUSH_CONSTANT_RANGES", "PushConstantRange", ranges, code);
}

fn spec_constants(output: &OutputInterface, code: &mut Code) {
    let constants = &output.reflection.spec_constants;
    if constants.is_empty() {
        return;
    }
    let names: Vec<_> = constants.iter().map(|constant| &constant.name).collect();
    code.item("The constants that a pipeline can set, with their final ids.");
    code.line("#[allow(clippy::approx_constant, clippy::excessive_precision)]");
    code.open("pub mod spec_constants {");
    code.line("use super::super::SpecConstant;");
    for (constant, identifier) in constants.iter().zip(Namer::new(Case::Upper).all(&names)) {
        let (scalar, bits) = (constant.scalar, constant.default_bits);
        let (ty, default) = match (scalar, &constant.default) {
            (Scalar::F16, _) => (Scalar::U16, format!("{bits:#x}")),
            (_, SpecValue::NotFinite(_)) => (scalar, format!("{scalar}::from_bits({bits:#x})")),
            (Scalar::F32, _) => (scalar, format!("{:?}", f32::from_bits(bits as u32))),
            (Scalar::F64, _) => (scalar, format!("{:?}", f64::from_bits(bits))),
            (_, value) => (scalar, value.to_string()),
        };
        let origin = format!(
            "{} from {}",
            quoted(&constant.name),
            quoted(&constant.source)
        );
        code.item(match ty == scalar {
            _ if constant.required => {
                format!("{origin}. It has no default, so each pipeline must set it.")
            }
            true => format!("{origin}."),
            false => format!("{origin}, as the bits of a half float."),
        });
        let key = constant
            .wgsl_name
            .clone()
            .filter(|_| output.names_follow_wgsl);
        let fields = [
            format!("name: {}", literal(&constant.name)),
            format!("id: {}", constant.id),
            format!("key: {}", literal(&key.unwrap_or(constant.id.to_string()))),
            format!("default: {default}"),
        ];
        let start = format!("pub const {identifier}: SpecConstant<{ty}> = SpecConstant {{");
        code.list(start, fields, "};");
    }
    code.close("}");
}
