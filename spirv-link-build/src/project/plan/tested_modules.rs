//! Plans the modules whose functions are called from tests.

use super::compilations::{CompilationId, CompileSettings};
use super::outputs::OutputOptions;
use super::planner::Planner;
use super::tables::select_files;
use crate::base::{DebugInfo, Map, OnCollision, Target};
use crate::project::manifest::{Flags, Input, Settings};
use crate::project::package::Package;

/// Tests run through wgpu, so they have that target whichever the project has.
pub(crate) struct TestPlan {
    pub modules: Vec<CompilationId>,
    pub options: OutputOptions,
}

pub(super) fn plan(planner: &mut Planner, project: &Package) -> TestPlan {
    let (target, debug_info) = (Target::Wgpu, DebugInfo::None);
    let mut files = Map::new();
    for pattern in &project.manifest.tested {
        let input = Input {
            pattern: pattern.clone(),
            options: Default::default(),
        };
        match select_files(planner, project, &Default::default(), &input) {
            Ok(found) => files.extend(found.into_iter().map(|it| (it.source.name.clone(), it))),
            Err(error) => {
                let place = project.manifest.locate(pattern.offset);
                planner
                    .faults
                    .extend(error.diagnostics.into_iter().map(|it| it.at(place.clone())));
            }
        }
    }
    let mut modules = Vec::new();
    if !files.is_empty() {
        let settings = CompileSettings {
            target,
            debug_info,
            ..planner.project_settings(project)
        }
        .shared();
        for file in files.into_values() {
            let options = project
                .modules
                .options
                .get(&file.source.name)
                .cloned()
                .unwrap_or_default();
            modules.push(planner.compilations.add_on_demand(
                file.source,
                file.language,
                options,
                &settings,
            ));
        }
    }
    let options = OutputOptions {
        target,
        debug_info,
        on_collision: Some(OnCollision::NextFree),
        pins: Map::new(),
        shares_sets: false,
        ..planner.output_options(project, &Settings::default(), Flags::default())
    };
    TestPlan { modules, options }
}
