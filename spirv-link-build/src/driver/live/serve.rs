//! Serves an application that reloads its shaders.
//!
//! The application starts its own build script again, so the watcher has every setting and pass that the
//! build had. `emit/templates/live.rs` is the application's side, and `host/live.rs` frames the messages.

use crate::base::{Diagnostic, Map, OutputForm, Result, Set, Stored};
use crate::driver::builder::Builder;
use crate::driver::expected::{Compiled, Expectations};
use crate::driver::report::{Contents, Output};
use crate::driver::setup::Purpose;
use crate::host::{crate_identity, live};

/// Watches until the application ends, and then ends this process.
pub(crate) fn serve(builder: &Builder) -> ! {
    let error = try_to_serve(builder).err();
    error.inspect(|it| live::send("error", &[it.to_string().as_bytes()]));
    live::finish()
}

fn try_to_serve(builder: &Builder) -> Result<()> {
    let record = Stored::from_record(&live::receive_and_exit_with_parent());
    let Some((_, compiled)): Option<(_, Compiled)> =
        record.filter(|it: &(blake3::Hash, _)| it.0 == crate_identity())
    else {
        return Err(Diagnostic::config(
            "the shaders have been built anew since this program was; start it again",
        )
        .into());
    };
    let compiled = std::sync::Arc::new(compiled);
    let mut loaded = Map::from_iter(
        compiled
            .0
            .iter()
            .map(|(name, it)| (name.clone(), it.0.clone())),
    );
    for update in builder.watch_for(Purpose::Serve(compiled.clone()))? {
        let hold_back = |name: &str, cause: &str| {
            let text = format!(
                "warning: `{name}` is not reloaded, since {cause}\n  = help: compile the program again"
            );
            live::send("error", &[text.as_bytes()]);
        };
        match update {
            Ok(update) => {
                let changed = Set::from_iter(update.changed.iter().map(|it| &it.name));
                for output in update
                    .report
                    .outputs
                    .iter()
                    .filter(|it| changed.contains(&it.name))
                {
                    if let Some(cause) = send_if_it_fits(output, &compiled, &mut loaded)? {
                        hold_back(&output.name, &cause);
                    }
                }
                update
                    .removed
                    .iter()
                    .filter(|it| loaded.contains_key(*it))
                    .for_each(|it| hold_back(it, "it is gone"));
            }
            Err(error) => live::send("error", &[error.to_string().as_bytes()]),
        }
        live::send("done", &[]);
    }
    Ok(())
}

/// Returns why the output does not fit. `loaded` has the contents that the application has been given.
fn send_if_it_fits(
    output: &Output,
    compiled: &Compiled,
    loaded: &mut Map<String, Contents>,
) -> Result<Option<String>> {
    let (Some((_, old)), Some((product, target))) =
        (compiled.0.get(&output.name), &output.product.0)
    else {
        return Ok(Some("it is new".into()));
    };
    let new = Expectations::of(product, *target)?;
    let misfit = old.misfit(&new);
    if misfit.is_none()
        && loaded
            .insert(output.name.clone(), output.contents.clone())
            .as_ref()
            != Some(&output.contents)
    {
        let [spirv, wgsl] = [OutputForm::Spirv, OutputForm::Wgsl]
            .map(|it| product.forms.get(&it).map_or(&[][..], Vec::as_slice));
        let (kind, keys) = (
            if new.loads_wgsl() { "wgsl" } else { "spirv" },
            Vec::from_iter(new.override_keys()).join(" "),
        );
        live::send(
            kind,
            &[output.name.as_bytes(), spirv, wgsl, keys.as_bytes()],
        );
    }
    Ok(misfit)
}
