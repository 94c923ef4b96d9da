//! The WGSL form of an output, which wgpu is given wherever there is one.
//!
//! An output of WGSL files is composed from their text. Any other is translated from its SPIR-V.
//! Either is read back, and must agree with the reflection.

mod adapters;
mod agreement;
mod compose;
mod constant_operands;
mod facts;
mod formulas;
pub(crate) mod ir;
pub(crate) mod listing;
mod names;
mod needs;
mod overrides;
mod repair;
mod sources;
mod statements;
mod text;
mod translate;
mod uniformity;

use compose::Composer;
pub(crate) use sources::Sources;
use spirv::Decoration;
use text::{Wgsl, read_back};

use super::{OutputSettings, check, features, open_constants};
use crate::base::{Diagnostic, Error, LinkOptions, Result, on_large_stack};
use crate::module::Module;
use crate::reflect::{Forms, Reflection, WgpuSource};

impl Sources {
    /// Links the sources as text. `module` is their linked SPIR-V, which is lowered for wgpu if it
    /// can be. After a failure, `reflection` must be discarded.
    pub fn compose(
        &self,
        module: &mut Module,
        reflection: &mut Reflection,
        options: &LinkOptions,
        settings: OutputSettings,
    ) -> Result<String> {
        on_large_stack("naga", || {
            let composer = Composer::new(self, module, reflection, options);
            // To naga `array<Level, 4>` is no `array<f32, 4>`, though one file may say each.
            let wgsl = read_back(composer.write(false)?).or_else(|fault| {
                match composer.has_aliases() {
                    true => read_back(composer.write(true)?),
                    false => Err(fault),
                }
            })?;
            facts::add(&wgsl.loaded, reflection);
            agreement::check(&wgsl.loaded, reflection)?;

            let no_spirv = self.listings.iter().find_map(|it| it.no_spirv.clone());
            let has_spirv = no_spirv.is_none();
            let because =
                no_spirv.or_else(|| self.lower_spirv(module, reflection, &wgsl, options, settings));
            Ok(wgsl.finish(reflection, has_spirv, because))
        })
    }

    /// Lowers the SPIR-V of a composed output. Returns why wgpu should not be given it, if so.
    fn lower_spirv(
        &self,
        module: &mut Module,
        reflection: &Reflection,
        wgsl: &Wgsl,
        options: &LinkOptions,
        settings: OutputSettings,
    ) -> Option<String> {
        let mut lowered = module.clone();
        let steps =
            super::split_samplers(&mut lowered).and_then(|_| super::lower(&mut lowered, options));
        if let Err(error) = steps.and_then(|_| super::make_layouts_natural(&mut lowered)) {
            return Some(first_message(&error));
        }
        *module = lowered;
        let mut errors = self.listings.iter().flat_map(|it| &it.spirv_errors);
        let loss = errors.next().map(|it| it.message.clone());
        let loss = loss.or_else(|| self::loss(module, reflection));
        open_constants::close(module);
        self.spirv_fault(module, loss, wgsl, settings)
    }

    /// Why wgpu would misread or refuse the SPIR-V, unless the project only ever loads `wgsl`.
    fn spirv_fault(
        &self,
        module: &Module,
        loss: Option<String>,
        wgsl: &Wgsl,
        settings: OutputSettings,
    ) -> Option<String> {
        if settings.always_wgsl {
            return None;
        }
        // An app would wait long for a larger module, and it has the WGSL.
        let load = || {
            check::check_size(module, 1_000_000)
                .and_then(|()| check::load(module, settings.debug_info, &|_| {}))
        };
        loss.or_else(|| match load() {
            Err(error) => Some(first_message(&error)),
            Ok(_) if self.listings.is_empty() => None,
            Ok(spirv) => facts::unused_only_in(&spirv, &wgsl.loaded)
                .map(|name| format!("wgpu would not count `{name}` as used in SPIR-V")),
        })
    }

    /// Writes `module`, which is lowered, as WGSL. Fails if wgpu can be given neither form.
    pub fn translate(
        &self,
        module: &mut Module,
        reflection: &mut Reflection,
        options: &LinkOptions,
        settings: OutputSettings,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Option<String>> {
        on_large_stack("naga", || {
            let mut described = reflection.clone();
            let text = translate::translate(module, &mut described, self, options);
            let wgsl = text
                .and_then(read_back)
                .and_then(|it| agreement::check(&it.loaded, &described).map(|()| it));
            let loss = loss(module, &described);
            let mut error = match wgsl {
                Ok(wgsl) => {
                    *reflection = described;
                    open_constants::close(module);
                    let because = self.spirv_fault(module, loss, &wgsl, settings);
                    return Ok(Some(wgsl.finish(reflection, true, because)));
                }
                Err(error) => error,
            };
            if let Err(mut unsettable) = open_constants::refuse(module) {
                let cause = format!("the output can have no WGSL: {}", first_message(&error));
                unsettable.diagnostics[0].notes.push(cause);
                return Err(unsettable);
            }
            let loaded = check::load(module, settings.debug_info, &|_| {})?;
            let because = Some(first_message(&error));
            let fault = &mut error.diagnostics[0];
            if fault.location.is_none() {
                fault.location = module
                    .entry_points
                    .first()
                    .map(|it| module.location(it.function));
            }
            if settings.always_wgsl || loss.is_some() {
                fault.notes.push(
                    loss.unwrap_or("`wgpu-source = \"wgsl\"` needs WGSL for every output".into()),
                );
                return Err(error);
            }
            fault.notes.push(
                "the output keeps its SPIR-V and gets no WGSL, so it cannot run in a browser"
                    .into(),
            );
            warnings.append(&mut error.diagnostics);
            reflection.wgpu_features = features::needed(&loaded, "");
            reflection.forms = Some(Forms {
                spirv: true,
                wgsl: false,
                wgpu_source: WgpuSource::Spirv,
                because,
            });
            Ok(None)
        })
    }
}

/// Describes what wgpu would silently change if it loaded the SPIR-V.
fn loss(module: &Module, reflection: &Reflection) -> Option<String> {
    if let Some(constant) = reflection.spec_constants.iter().find(|it| it.required) {
        return Some(format!(
            "in SPIR-V the override `{}` would not be required",
            constant.name
        ));
    }
    if let Err(error) =
        open_constants::refuse(module).and_then(|()| super::layer_counts::check(module))
    {
        return Some(first_message(&error));
    }
    let has = |id, kinds: [Decoration; 2]| kinds.iter().any(|&kind| module.is_decorated(id, kind));
    let lost = module.variables().find(|&id| {
        has(id, [Decoration::Centroid, Decoration::Sample])
            && !has(id, [Decoration::Flat, Decoration::NoPerspective])
    })?;
    Some(format!(
        "from SPIR-V wgpu would sample `{}` at the centre of the pixel",
        module.display_name(lost)
    ))
}

fn first_message(error: &Error) -> String {
    error.diagnostics[0].message.replace(
        "the wgpu target does not support",
        "from SPIR-V wgpu does not take",
    )
}
