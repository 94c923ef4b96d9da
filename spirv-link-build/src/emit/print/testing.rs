//! Prints the module `testing`, whose functions call those of the shaders on a device.

use super::code::*;
use super::structs::spell_outside;
use super::wgpu::features_value;
use crate::base::{Set, Sort};
use crate::emit::model::*;

pub fn print(file: &ShadersFile, module: &TestModule, code: &mut Code) {
    code.open_module(&module.name);
    code.line(format!(
        "const FEATURES: ::wgpu::Features = {};",
        features_value("::wgpu", &test_features(file.tested))
    ));
    let constants = file
        .tested
        .iter()
        .flat_map(|it| &it.functions)
        .flat_map(|it| &it.reflection.spec_constants);
    code.line(format!(
        "const OVERRIDES: &[&str] = &[{}];",
        commas(Set::from_iter(constants.map(|it| literal(&it.name))))
    ));
    code.lines(include_str!("../templates/testing.rs"));
    contents(file, module, code);
    code.close();
}

fn contents(file: &ShadersFile, module: &TestModule, code: &mut Code) {
    module
        .functions
        .iter()
        .for_each(|it| function(file, it, code));
    for child in &module.children {
        code.item(
            child
                .file
                .map_or("A folder of tested modules.".into(), |it| {
                    format!("The functions of {}.", quoted(it))
                }),
        );
        for (name, reason) in &child.left_out {
            code.doc("\n");
            code.shader_doc(&format!("{} is left out: {reason}.", quoted(name)));
        }
        code.open_module(&child.name);
        contents(file, child, code);
        code.close();
    }
}

/// Makes a tuple, unless there is exactly one item.
fn tuple(items: impl Items) -> String {
    match &Vec::from_iter(items)[..] {
        [only] => only.clone(),
        items => format!("({})", commas(items)),
    }
}

/// Makes an expression for the item `at` of what [`tuple`] has made of `count` items.
fn item_of(name: &str, at: usize, count: usize) -> String {
    if count == 1 {
        name.into()
    } else {
        format!("{name}.{at}")
    }
}

fn function(file: &ShadersFile, function: &TestFunction, code: &mut Code) {
    let (root, testing) = (code.root(), code.family_root());
    let spell = |ty: &RustType| spell_outside(ty, file, &root);
    let type_of = |it: &&TestValue| {
        if it.source.is_bool {
            "bool".into()
        } else {
            spell(&it.ty)
        }
    };
    let inputs = Vec::from_iter(function.values.iter().filter(|it| it.source.is_input));
    let mut outputs = Vec::from_iter(function.values.iter().filter(|it| it.source.is_output));
    outputs.order_by_key(|it| it.source.name.is_some());
    let gpu = format!("gpu: &{testing}Device");
    let resources = commas(
        function
            .resources
            .iter()
            .map(|it| format!("{}: {}", it.name, resource_type(it, &spell))),
    );

    let arguments = function.values.iter().filter(|it| it.source.name.is_some());
    let arguments = commas(arguments.map(|it| {
        format!(
            "{}: {}{}",
            it.name,
            if it.source.is_output { "&mut " } else { "" },
            type_of(&it)
        )
    }));
    let given = tuple(
        inputs
            .iter()
            .map(|it| format!("{}{}", if it.source.is_output { "*" } else { "" }, it.name)),
    );
    let batch = call(
        format!("self::{}", function.batch_name),
        &[
            "gpu",
            &format!("&[{given}]"),
            &commas(function.resources.iter().map(|it| &it.name)),
        ],
    );
    let (mut body, mut result) = (
        format!("let returned = {batch}.remove(0);"),
        (String::from("()"), String::new()),
    );
    for (at, output) in outputs.iter().enumerate() {
        let value = item_of("returned", at, outputs.len());
        match output.source.name {
            Some(_) => body += &format!("\n*{} = {value};", output.name),
            None => result = (type_of(output), value),
        }
    }
    code.item(format!("Calls {} once.", quoted(function.source.name)));
    code.function(
        &function.name,
        &[&gpu, &arguments, &resources],
        &result.0,
        format!("{body}\n{}", result.1),
    );

    let writes = inputs.iter().enumerate().map(|(at, it)| {
        let value = item_of("(*input)", at, inputs.len());
        let value = if it.source.is_bool {
            format!("u32::from({value})")
        } else {
            value
        };
        format!(
            "{root}ShaderData::write_to(&{value}, &mut bytes[{}..]);",
            it.offset
        )
    });
    let reads = outputs.iter().map(|it| {
        let test = if it.source.is_bool { " != 0" } else { "" };
        format!(
            "<{} as {root}ShaderData>::read_from(&bytes[{}..]){test}",
            spell(&it.ty),
            it.offset
        )
    });
    let bound = function
        .resources
        .iter()
        .map(|it| format!("({}, {testing}Resource::{})", it.binding, resource(it)));
    let arguments = [
        format!("&{}", description(function, &testing)),
        "inputs".into(),
        format!("|input, bytes| {{ {} }}", Vec::from_iter(writes).join(" ")),
        format!("|bytes| {}", tuple(reads)),
        bracketed("vec![", bound, "]"),
    ];
    code.item(format!("Calls {} for each of `inputs`, in parallel. Each output has the result, and then what it wrote to its arguments.", quoted(function.source.name)));
    let (inputs, outputs) = (
        tuple(inputs.iter().map(type_of)),
        tuple(outputs.iter().map(type_of)),
    );
    let parameters = [&*gpu, &format!("inputs: &[{inputs}]"), &resources];
    code.function(
        &function.batch_name,
        &parameters,
        &format!("Vec<{outputs}>"),
        bracketed("gpu.run(", arguments, ")"),
    );
}

fn description(function: &TestFunction, testing: &str) -> String {
    let (source, (binding, stride)) = (function.source, function.calls);
    let overrides = source.reflection.spec_constants.iter().map(|it| {
        let key = it.wgsl_name.clone().unwrap_or(it.id.to_string());
        format!(
            "({}, {}, {})",
            literal(&it.name),
            literal(&key),
            it.required
        )
    });
    let (name, shader, overrides) = (literal(source.name), source.shader, commas(overrides));
    format!(
        "{testing}Function {{ name: {name}, shader: {shader}, binding: {binding}, stride: {stride}, overrides: &[{overrides}] }}"
    )
}

fn resource_type(resource: &TestResource, spell: &dyn Fn(&RustType) -> String) -> String {
    match &resource.kind {
        TestResourceKind::Texture => "&::wgpu::TextureView".into(),
        TestResourceKind::Sampler => "&::wgpu::Sampler".into(),
        TestResourceKind::Buffer(buffer) => {
            let items = buffer.items.iter().map(|it| format!("[{}]", spell(&it.0)));
            let reference = if buffer.is_written { "&mut " } else { "&" };
            tuple(
                buffer
                    .head
                    .iter()
                    .map(spell)
                    .chain(items)
                    .map(|it| format!("{reference}{it}")),
            )
        }
    }
}

fn resource(TestResource { name, kind, .. }: &TestResource) -> String {
    let buffer = match kind {
        TestResourceKind::Texture => return format!("Texture({name})"),
        TestResourceKind::Sampler => return format!("Sampler({name})"),
        TestResourceKind::Buffer(buffer) => buffer,
    };
    let (function, nothing) = if buffer.is_written {
        ("written", "&mut [0_u8; 0]")
    } else {
        ("read", "&[0_u8; 0]")
    };
    let [head, items] = match (&buffer.head, &buffer.items) {
        (Some(_), Some(_)) => [format!("{name}.0"), format!("{name}.1")],
        (Some(_), None) => [name.to_string(), nothing.into()],
        _ => [nothing.into(), name.to_string()],
    };
    let (offset, stride) = buffer.items.as_ref().map_or((0, 0), |it| (it.1, it.2));
    format!(
        "{function}({head}, {items}, [{offset}, {stride}, {}])",
        buffer.least_size
    )
}
