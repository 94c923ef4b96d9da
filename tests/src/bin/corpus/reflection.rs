//! Our reflection against `spirv-cross --reflect`. Both are turned into lines of facts.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::process::Command;

use serde_json::Value;
use spirv_link_build::Stage;
use spirv_link_build::reflect::{Access, Binding, BindingKind, Dimension, Reflection};
use spirv_link_build::reflect::{Scalar, Shape, TypeId};
use spirv_link_tests::bench::{Profile, product};
use spirv_link_tests::{corpus, tools};

type Facts = BTreeSet<String>;

/// spirv-cross's lists, with the kinds that each holds.
const LISTS: [(&str, BindingKind); 8] = [
    ("ubos", BindingKind::UniformBuffer),
    ("ssbos", BindingKind::StorageBuffer),
    ("textures", BindingKind::CombinedImageSampler),
    ("separate_images", BindingKind::SampledImage),
    ("separate_samplers", BindingKind::Sampler),
    ("images", BindingKind::StorageImage),
    ("subpass_inputs", BindingKind::InputAttachment),
    (
        "acceleration_structures",
        BindingKind::AccelerationStructure,
    ),
];

const MODES: [(&str, Stage); 14] = [
    ("vert", Stage::Vertex),
    ("tesc", Stage::TessellationControl),
    ("tese", Stage::TessellationEvaluation),
    ("geom", Stage::Geometry),
    ("task", Stage::Task),
    ("mesh", Stage::Mesh),
    ("frag", Stage::Fragment),
    ("comp", Stage::Compute),
    ("rgen", Stage::RayGeneration),
    ("rint", Stage::Intersection),
    ("rahit", Stage::AnyHit),
    ("rchit", Stage::ClosestHit),
    ("rmiss", Stage::Miss),
    ("rcall", Stage::Callable),
];

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// A variable's or a member's type, with all that is in it.
fn their_type(all: &Value, holder: &Value, with_layout: bool) -> String {
    let (name, mut spelled) = (text(&holder["type"]), String::new());
    if holder["physical_pointer"] == true {
        return "pointer".into();
    }
    for length in list(&holder["array"]).iter().rev() {
        spelled += &format!("[{length}]");
    }
    for key in ["array_stride", "matrix_stride", "row_major"] {
        if with_layout && !holder[key].is_null() {
            spelled += &format!(" {key}={}", holder[key]);
        }
    }
    match all["types"].get(name) {
        Some(_) => format!("{} {spelled}", their_members(all, name, with_layout)),
        None => format!("{name} {spelled}"),
    }
}

fn their_members(all: &Value, name: &str, with_layout: bool) -> String {
    let members = list(&all["types"][name]["members"]).iter().map(|member| {
        let offset = member["offset"].as_u64().filter(|_| with_layout);
        format!("{offset:?}: {}", their_type(all, member, with_layout))
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
}

fn their_facts(all: &Value) -> Facts {
    let mut facts = Facts::new();
    for entry in list(&all["entryPoints"]) {
        let stage = MODES.iter().find(|(mode, _)| entry["mode"] == *mode);
        let (name, stage) = (text(&entry["name"]), stage.map(|(_, stage)| stage));
        facts.insert(format!("entry point {name} {stage:?}"));
        facts.extend((entry.get("workgroup_size")).map(|size| format!("workgroup {size}")));
    }
    for way in ["inputs", "outputs"] {
        for variable in list(&all[way]) {
            let (location, ty) = (&variable["location"], their_type(all, variable, false));
            facts.insert(format!("{way} {location}: {ty}"));
        }
    }
    for (key, kind) in LISTS {
        for resource in list(&all[key]) {
            let slot = format!("resource {}.{}", resource["set"], resource["binding"]);
            let lengths = list(&resource["array"]).iter().filter_map(Value::as_u64);
            facts.insert(format!("{slot} {kind:?} x{}", lengths.product::<u64>()));
            let name = text(&resource["type"]);
            let content = match (resource.get("block_size"), kind) {
                (Some(size), _) => format!("{size} bytes {}", their_members(all, name, true)),
                (_, BindingKind::Sampler | BindingKind::AccelerationStructure) => continue,
                _ => name.trim_end_matches("Shadow").into(),
            };
            facts.insert(format!("{slot} {content}"));
            facts.extend((resource.get("format")).map(|it| format!("{slot} {}", text(it))));
            for access in ["readonly", "writeonly"] {
                facts.extend((resource[access] == true).then(|| format!("{slot} {access}")));
            }
        }
    }
    for block in list(&all["push_constants"]) {
        facts.insert(format!(
            "push {}",
            their_members(all, text(&block["type"]), true)
        ));
    }
    for constant in list(&all["specialization_constants"]) {
        let (id, default) = (&constant["id"], &constant["default_value"]);
        let default = default
            .as_f64()
            .map_or(default.to_string(), |it| (it as f32).to_string());
        facts.insert(format!(
            "constant {id} {} {default}",
            text(&constant["type"])
        ));
    }
    facts
}

/// GLSL's name for the scalar, and the prefix of its vectors and images.
fn glsl(scalar: Scalar) -> (String, String) {
    let (name, prefix) = match scalar {
        Scalar::Bool => ("bool", "b"),
        Scalar::I32 => ("int", "i"),
        Scalar::U32 => ("uint", "u"),
        Scalar::F32 => ("float", ""),
        Scalar::F64 => ("double", "d"),
        Scalar::U64 => ("uint64_t", "u64"),
        other => return (other.to_string(), other.to_string()),
    };
    (name.into(), prefix.into())
}

fn our_type(all: &Reflection, mut ty: TypeId, with_layout: bool) -> String {
    let (mut spelled, mut layout) = (String::new(), String::new());
    while let Shape::Array {
        element,
        length,
        stride,
    } = all[ty].shape
    {
        spelled += &format!("[{}]", length.unwrap_or(0));
        if layout.is_empty() {
            layout = format!(" array_stride={stride}");
        }
        ty = element;
    }
    let name = match all[ty].shape {
        Shape::Scalar { scalar } => glsl(scalar).0,
        Shape::Vector { scalar, components } => format!("{}vec{components}", glsl(scalar).1),
        Shape::Matrix {
            scalar,
            columns,
            rows,
            stride,
            row_major,
        } => {
            layout += &format!(" matrix_stride={stride}");
            layout += if row_major { " row_major=true" } else { "" };
            let rows = if rows == columns {
                String::new()
            } else {
                format!("x{rows}")
            };
            format!("{}mat{columns}{rows}", glsl(scalar).1)
        }
        Shape::Pointer { .. } => return "pointer".into(),
        _ => our_members(all, ty, with_layout),
    };
    format!("{name} {spelled}{}", if with_layout { &layout } else { "" })
}

fn our_members(all: &Reflection, ty: TypeId, with_layout: bool) -> String {
    let Shape::Struct { members, .. } = &all[ty].shape else {
        return format!("{:?}", all[ty]);
    };
    let members = members.iter().map(|member| {
        let offset = with_layout.then_some(member.offset);
        format!("{offset:?}: {}", our_type(all, member.ty, with_layout))
    });
    format!("{{{}}}", members.collect::<Vec<_>>().join(", "))
}

fn our_image(binding: &Binding) -> Option<String> {
    let image = binding.image.as_ref()?;
    let base = match binding.kind {
        BindingKind::CombinedImageSampler => "sampler",
        BindingKind::StorageImage => "image",
        BindingKind::InputAttachment => "subpassInput",
        _ => "texture",
    };
    let dimension = match image.dimension {
        Dimension::D1 => "1D",
        Dimension::D2 => "2D",
        Dimension::D3 => "3D",
        Dimension::Cube => "Cube",
        _ => "",
    };
    let prefix = glsl(image.sampled_type?).1;
    let samples = if image.multisampled { "MS" } else { "" };
    let layers = if image.arrayed { "Array" } else { "" };
    Some(format!("{prefix}{base}{dimension}{samples}{layers}"))
}

fn our_facts(all: &Reflection) -> Facts {
    use BindingKind::{StorageBuffer, StorageImage};
    let mut facts = Facts::new();
    for entry in &all.entry_points {
        facts.insert(format!(
            "entry point {} {:?}",
            entry.name,
            Some(entry.stage)
        ));
        facts.extend((entry.workgroup_size).map(|size| format!("workgroup {}", Value::from(size))));
        for (way, variables) in [("inputs", &entry.inputs), ("outputs", &entry.outputs)] {
            for variable in variables {
                let ty = our_type(all, variable.ty, false);
                facts.insert(format!("{way} {}: {ty}", variable.location));
            }
        }
    }
    for binding in &all.bindings {
        let slot = format!("resource {}.{}", binding.set, binding.binding);
        let block = binding
            .ty
            .map(|ty| format!("{} bytes {}", all[ty].size, our_members(all, ty, true)));
        let format = binding
            .image
            .as_ref()
            .and_then(|image| image.format.as_ref());
        let access = match (binding.kind, binding.access) {
            (StorageBuffer | StorageImage, Access::Read) => Some("readonly".into()),
            (StorageBuffer | StorageImage, Access::Write) => Some("writeonly".into()),
            _ => None,
        };
        let kind = Some(format!("{:?} x{}", binding.kind, binding.count));
        let format = format.filter(|_| binding.kind == StorageImage);
        let each = [
            kind,
            block,
            our_image(binding),
            format.map(|it| it.to_lowercase()),
            access,
        ];
        facts.extend(
            each.into_iter()
                .flatten()
                .map(|fact| format!("{slot} {fact}")),
        );
    }
    for block in &all.push_constants {
        facts.insert(format!("push {}", our_members(all, block.ty, true)));
    }
    for constant in &all.spec_constants {
        let default = constant.default.to_string();
        let default = default.parse().map_or(default, |it: f32| it.to_string());
        facts.insert(format!(
            "constant {} {} {default}",
            constant.id,
            glsl(constant.scalar).0
        ));
    }
    facts
}

fn spirv_cross(module: &[u8]) -> Option<Facts> {
    let ran = tools::tool("spirv-cross", &["-", "--reflect"], module);
    Some(their_facts(&serde_json::from_slice(&ran.stdout).ok()?))
}

/// Each known cause of a difference, with the `spirv-opt` passes that remove that cause alone.
const CAUSES: [(&str, &[&str]); 2] = [
    (
        "spirv-cross also lists resources that no entry point uses",
        &[
            "--eliminate-dead-functions",
            "--remove-unused-interface-variables",
            "--eliminate-dead-variables",
        ],
    ),
    (
        "spirv-cross gives the id of an array's specializable length, and we its default",
        &["--freeze-spec-const", "--fold-spec-const-op-composite"],
    ),
];

/// How the two compare. A cause counts only if removing it leaves no difference.
fn compare(ours: &Facts, module: &[u8]) -> Result<&'static str, String> {
    let Some(theirs) = spirv_cross(module) else {
        return Ok("spirv-cross cannot read the module");
    };
    if *ours == theirs {
        return Ok("the same");
    }
    for (cause, passes) in CAUSES {
        let changed = tools::tool("spirv-opt", &[passes, &["-", "-o", "-"]].concat(), module);
        // The passes also remove unused inputs and all specialization constants.
        let is_block = |it: &String| it.starts_with("resource") || it.starts_with("push");
        let mut facts = spirv_cross(&changed.stdout).unwrap_or_default();
        facts.retain(is_block);
        facts.extend(theirs.iter().filter(|it| !is_block(it)).cloned());
        if *ours == facts {
            return Ok(cause);
        }
    }
    let differing: Vec<_> = ours.symmetric_difference(&theirs).collect();
    let is_of_stage = |it: &&String| it.starts_with("entry point") || it.starts_with("workgroup");
    if differing.iter().all(is_of_stage) && theirs.iter().any(|it| it.ends_with(" None")) {
        return Ok("spirv-cross has no name or workgroup size for the stage");
    }
    Err(format!("only one has {differing:?}"))
}

pub fn run(folder: &Path) {
    let program = product(Profile::Debug);
    let (mut outcomes, mut by_cause) = (Vec::new(), BTreeMap::<_, Vec<_>>::new());
    for (path, module) in corpus::valid_modules(folder, "spv1.6") {
        let ran = tools::run(
            Command::new(&program)
                .args(["inspect", "--json"])
                .arg(&path),
        );
        let ours = our_facts(&serde_json::from_slice(&ran.ok().stdout).unwrap());
        let outcome = compare(&ours, &module);
        if let Ok(cause) = outcome {
            by_cause.entry(cause).or_default().push(path.clone());
        }
        outcomes.push((path, outcome.map(drop)));
    }
    corpus::print_groups(folder, &by_cause);
    let what = "agree, or differ for a known cause";
    corpus::check_each(what, &outcomes, |_, outcome| outcome.clone());
}
