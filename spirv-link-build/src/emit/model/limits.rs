//! Checks each output against the weakest device, and works out the limits to open a device with.

use super::family::Family;
use super::layout::{OutputLayouts, layouts_by_entry_point};
use super::limit_needs::{Need, needs};
use crate::base::{
    Addition, Before, Diagnostic, Error, ErrorKind, Map, Result, Set, Stage, Target,
};
use crate::emit::device_limits::{DeviceLimits, LimitPreset};
use crate::emit::options::{GenerateOptions, LinkedOutput};
use crate::reflect::{Binding, BindingKind};

/// A value of `wgpu::Limits`.
#[derive(Clone, Default)]
pub struct WgpuLimits {
    pub preset: LimitPreset,
    /// The fields that differ from the preset's, by their names in the app's version.
    pub fields: Map<String, u64>,
    /// Mesh stages and acceleration structures need limits that no shader tells, such as a mesh's size.
    pub has_mesh_stages: bool,
    pub has_acceleration_structures: bool,
}

impl WgpuLimits {
    /// The weakest device's limits where they are lower than its preset's, before any output raises them.
    pub fn weakest(options: &GenerateOptions) -> Self {
        let device = options.device_limits.clone().unwrap_or_default();
        let mut limits = Self {
            preset: device.preset,
            ..Self::default()
        };
        let stated = device.stated.into_iter();
        let lower = stated.filter(|it| it.1 < device.preset.value(it.0));
        limits.fields.extend(
            lower.filter_map(|(name, value)| Some((field_name(name, options)?.into(), value))),
        );
        limits
    }

    pub fn of(family: &Family, layouts: &OutputLayouts, options: &GenerateOptions) -> Self {
        let mut limits = Self::weakest(options);
        let each = family.outputs.iter().zip(layouts);
        for need in each.flat_map(|(output, layouts)| needs(output, layouts)) {
            if let Some(name) = field_name(need.limit, options)
                && need.amount > limits.preset.value(need.limit)
            {
                limits.raise(name, need.amount);
            }
        }
        limits.has_mesh_stages = family.entries.iter().any(|it| it.stage == Stage::Mesh);
        let mut resources = family.reflections().flat_map(|it| &it.bindings);
        limits.has_acceleration_structures =
            resources.any(|it| it.kind == BindingKind::AccelerationStructure);
        limits
    }

    pub fn absorb(&mut self, other: &Self) {
        other
            .fields
            .iter()
            .for_each(|(name, &value)| self.raise(name, value));
        self.has_mesh_stages |= other.has_mesh_stages;
        self.has_acceleration_structures |= other.has_acceleration_structures;
    }

    fn raise(&mut self, name: &str, amount: u64) {
        // All but the sizes of buffers are 32 bits wide, and those too before wgpu 29.
        let amount = amount.min(u32::MAX.into());
        let value = self.fields.entry(name.into()).or_default();
        *value = amount.max(*value);
    }
}

const COMPONENTS: &str = "max_inter_stage_shader_components";
const VARIABLES: &str = "max_inter_stage_shader_variables";

/// The field for `limit` in the app's version of `wgpu::Limits`, if that has one.
fn field_name<'a>(limit: &'a str, options: &GenerateOptions) -> Option<&'a str> {
    let counts_variables = options.version().has(Addition::Limit(VARIABLES));
    match options.version().lacks(Addition::Limit(limit)) {
        _ if limit == COMPONENTS => (!counts_variables).then_some(limit),
        Some((_, Before::Called(old))) => (old != COMPONENTS).then_some(old),
        lacked => lacked.is_none().then_some(limit),
    }
}

/// Refuses each output that exceeds `device-limits`. `generated` has the layouts that are generated for
/// each family. Without those, the app makes its own, and each entry point is counted alone.
pub fn check_limits<'a, 'l>(
    families: &[Family<'a>],
    generated: impl Iterator<Item = Option<&'l OutputLayouts<'a>>>,
    options: &GenerateOptions,
) -> Result<()>
where
    'a: 'l,
{
    let Some(device) = &options.device_limits else {
        return Ok(());
    };
    let (mut errors, mut is_used) = (Vec::new(), false);
    for (family, generated) in families.iter().zip(generated) {
        let layouts = match generated {
            Some(layouts) => layouts,
            None if family.target() == Target::Wgpu => &layouts_by_entry_point(family, options),
            None => continue,
        };
        is_used = true;
        // Each limit is reported once for a family, with the permutation that needs the most.
        let mut worst = Map::<&str, (Need, usize, Set<usize>)>::new();
        for (at, (output, layouts)) in family.outputs.iter().zip(layouts).enumerate() {
            for need in needs(output, layouts) {
                let is_known =
                    need.limit != COMPONENTS || field_name(COMPONENTS, options).is_some();
                if !is_known || device.allows(need.limit).is_none_or(|it| need.amount <= it) {
                    continue;
                }
                let (earlier, mut all) = match worst.remove(need.limit) {
                    Some((most, first, all)) => (Some((most, first)), all),
                    None => (None, Set::new()),
                };
                all.insert(at);
                let (need, at) = earlier
                    .filter(|it| it.0.amount >= need.amount)
                    .unwrap_or((need, at));
                worst.insert(need.limit, (need, at, all));
            }
        }
        errors.extend(
            worst
                .into_values()
                .map(|(need, at, all)| refusal(family, at, all.len(), &need, device)),
        );
    }
    if !is_used && !families.is_empty() {
        let message = "`device-limits` holds for wgpu, and no output is for wgpu";
        errors.push(
            Diagnostic::config(message)
                .at(device.location.clone())
                .help("set `target = \"wgpu\"`"),
        );
    }
    Error::check(errors)
}

/// `count` is the number of the family's permutations that exceed the limit, of which `at` is one.
fn refusal(
    family: &Family,
    at: usize,
    count: usize,
    need: &Need,
    device: &DeviceLimits,
) -> Diagnostic {
    let (output, limit) = (family.outputs[at].linked, need.limit.replace('_', "-"));
    let stage = need
        .stage
        .map_or(String::new(), |it| format!(" in its {it} stage"));
    let allowed = device.allows(need.limit).unwrap_or_default();
    let message = format!(
        "`{}` needs {} of `{limit}`{stage}, and the weakest device allows {allowed}",
        output.name, need.amount
    );
    let mut error = Diagnostic::new(ErrorKind::Limit, message).at(device.location.clone());
    if family.key.has_axes() {
        let (choices, all) = (family.key.describe(at), family.outputs.len());
        error = error.note(format!(
            "it is `{}`{choices}; {count} of the {all} permutations exceed this limit",
            family.name
        ));
    }
    let mut by_file = Map::<&str, Vec<&Binding>>::new();
    for resource in &need.resources {
        by_file.entry(&resource.source).or_default().push(resource);
    }
    for (file, resources) in by_file {
        let names = Vec::from_iter(resources.iter().map(|it| format!("`{}`", it.name)));
        error = error.note(format!(
            "{} from {file}{}",
            names.join(", "),
            import_chain(file, output)
        ));
    }
    let skip = if family.key.has_axes() {
        ", or `skip` these permutations"
    } else {
        ""
    };
    error.help(format!("raise `{limit}` in `device-limits`{skip}"))
}

fn import_chain(file: &str, output: LinkedOutput) -> String {
    let (importers, mut seen) = (&output.codegen_info.importers, Set::from([file]));
    let chain = std::iter::successors(importers.get(file), |it| importers.get(*it));
    let chain = chain.take_while(|it| seen.insert(it));
    chain.map(|it| format!(", imported by {it}")).collect()
}
