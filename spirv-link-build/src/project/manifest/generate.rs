//! Reads `[generate]` and `device-limits`.

use super::value::{At, Parsed, Value};
use crate::base::WgpuVersion;
use crate::emit::{
    BufferOverride, DeviceLimits, GenerateOptions, HitGroups, LayoutOverride, LimitPreset, Math,
    VertexFormat,
};

const KEYS: &str = "wgpu wgpu-source wgpu-version ash vulkano bytemuck glam half mint serde derives layout vertex \
    hit-groups live test";

const LAYOUT_KEYS: &str = "filtering dynamic-offset count always-bound partially-bound \
    update-after-bind update-unused-while-pending variable-count push";

/// `tested` gets the patterns of `test`.
pub(super) fn read(
    whole: Value,
    options: &mut GenerateOptions,
    tested: &mut Vec<At<String>>,
) -> Parsed<()> {
    for entry in whole.entries_in_order()? {
        let types = &mut options.types;
        match entry.key {
            "wgpu" => options.wgpu = entry.boolean()?,
            "wgpu-source" => {
                options.always_wgsl = entry.one_of(&[("wgsl", true), ("auto", false)])?
            }
            "wgpu-version" => options.wgpu_version = Some(wgpu_version(entry)?),
            "live" => options.live = Some(entry.boolean()?),
            "test" if !cfg!(feature = "wgsl") => {
                return Err(entry.key_fault("`test` needs the feature `wgsl` of spirv-link-build"));
            }
            "test" => *tested = entry.list(Value::path)?,
            "half" => types.half = entry.boolean()?,
            "ash" => options.ash = entry.boolean()?,
            "vulkano" => types.vulkano = entry.boolean()?,
            "bytemuck" => types.bytemuck = entry.boolean()?,
            "serde" => types.serde = entry.boolean()?,
            "glam" | "mint" if !entry.boolean()? => {}
            "glam" | "mint" if types.math != Math::Arrays => {
                return Err(entry.key_fault("vectors are either `glam`'s or `mint`'s"));
            }
            "glam" => types.math = Math::Glam,
            "mint" => types.math = Math::Mint,
            "derives" => types.derives = entry.list(rust_path)?,
            "layout" => options.layout = entry.entries()?.map(layout).collect::<Parsed<_>>()?,
            "vertex" => options.vertex = entry.entries()?.map(buffer).collect::<Parsed<_>>()?,
            "hit-groups" => {
                options.hit_groups = entry.entries()?.map(hit_groups).collect::<Parsed<_>>()?
            }
            _ => return Err(entry.unknown("`[generate]`", &[KEYS])),
        }
        if types.math == Math::Mint && (types.bytemuck || types.vulkano) {
            let fault = entry.key_fault(
                "`mint`'s types cannot be cast to bytes, as `bytemuck` and `vulkano` need",
            );
            return Err(fault.help("use `glam`, or plain arrays"));
        }
    }
    Ok(())
}

fn wgpu_version(entry: Value) -> Parsed<WgpuVersion> {
    let (oldest, newest) = (WgpuVersion::OLDEST, WgpuVersion::NEWEST);
    let major = entry
        .text()
        .ok()
        .and_then(|it| it.split('.').next()?.parse().ok());
    let version = major.or(entry.number().ok()).map(WgpuVersion);
    let known = version.filter(|it| (oldest..=newest).contains(it));
    known.ok_or_else(|| entry.expected(&format!("a version from {} to {}", oldest.0, newest.0)))
}

/// Reads `device-limits`, which is a preset's name, or a table that changes a preset.
pub(super) fn device_limits(whole: Value) -> Parsed<DeviceLimits> {
    let mut limits = DeviceLimits {
        location: whole.key_location(),
        ..DeviceLimits::default()
    };
    if !whole.get().is_table() {
        limits.preset = whole.one_of(&LimitPreset::ALL)?;
        return Ok(limits);
    }
    for entry in whole.entries()? {
        match DeviceLimits::names().find(|it| *it == entry.key.replace('-', "_")) {
            Some(name) => drop(limits.stated.insert(name, entry.number()?.into())),
            None if entry.key == "preset" => limits.preset = entry.one_of(&LimitPreset::ALL)?,
            None => {
                let names = Vec::from_iter(DeviceLimits::names())
                    .join(" ")
                    .replace('_', "-");
                return Err(entry.unknown("`device-limits`", &["preset", &names]));
            }
        }
    }
    Ok(limits)
}

fn rust_path(entry: Value) -> Parsed<String> {
    let text = entry.text()?;
    let is_name = |name: &str| {
        name.starts_with(|it: char| it.is_ascii_alphabetic() || it == '_')
            && name
                .chars()
                .all(|it| it.is_ascii_alphanumeric() || it == '_')
    };
    match text
        .strip_prefix("::")
        .unwrap_or(text)
        .split("::")
        .all(is_name)
    {
        true => Ok(text.into()),
        false => Err(entry.expected("paths of derive macros, such as `PartialOrd`")),
    }
}

fn layout(whole: Value) -> Parsed<LayoutOverride> {
    let mut layout = LayoutOverride {
        key: whole.key.into(),
        location: whole.key_location(),
        ..LayoutOverride::default()
    };
    for entry in whole.entries()? {
        match entry.key {
            "filtering" => layout.filtering = Some(entry.boolean()?),
            "dynamic-offset" => layout.dynamic_offset = Some(entry.boolean()?),
            "count" => layout.count = Some(entry.number()?),
            "always-bound" => layout.always_bound = Some(entry.boolean()?),
            "partially-bound" => layout.flags.partially_bound = Some(entry.boolean()?),
            "update-after-bind" => layout.flags.update_after_bind = Some(entry.boolean()?),
            "update-unused-while-pending" => {
                layout.flags.update_unused_while_pending = Some(entry.boolean()?)
            }
            "variable-count" => layout.flags.variable_count = Some(entry.boolean()?),
            "push" => layout.flags.push = Some(entry.boolean()?),
            _ => {
                let place = format!("the layout of `{}`", whole.key);
                return Err(entry.unknown(&place, &[LAYOUT_KEYS]));
            }
        }
    }
    Ok(layout)
}

fn buffer(whole: Value) -> Parsed<BufferOverride> {
    let mut buffer = BufferOverride {
        key: whole.key.into(),
        location: whole.key_location(),
        ..BufferOverride::default()
    };
    for entry in whole.entries()? {
        match entry.key {
            "step" => {
                buffer.per_instance = Some(entry.one_of(&[("vertex", false), ("instance", true)])?)
            }
            "attributes" => {
                for attribute in entry.entries_in_order()? {
                    let formats =
                        Vec::from_iter(VertexFormat::all().map(|it| (it.to_string(), it)));
                    let format = attribute
                        .one_of(&Vec::from_iter(formats.iter().map(|it| (&*it.0, it.1))))?;
                    buffer.attributes.push((attribute.key.into(), format));
                }
            }
            _ => {
                return Err(entry.unknown(
                    &format!("the vertex buffer `{}`", whole.key),
                    &["step attributes"],
                ));
            }
        }
    }
    Ok(buffer)
}

fn hit_groups(whole: Value) -> Parsed<HitGroups> {
    let group = |entry: Value| Ok((entry.key.into(), entry.list(|it| Ok(it.path()?.value))?));
    Ok(HitGroups {
        output: whole.key.into(),
        location: whole.key_location(),
        groups: whole
            .entries_in_order()?
            .into_iter()
            .map(group)
            .collect::<Parsed<_>>()?,
    })
}
