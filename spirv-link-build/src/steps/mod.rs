//! The cached steps of a build: compile, link, optimise and generate.

mod compile;
mod context;
mod first_links;
mod generate;
mod imports;
mod libraries;
mod link;
mod link_inputs;
mod mentions;
mod object;
mod objects;
mod optimize;
mod paused;
mod product;
mod query;
mod same_files;
mod scheduling;
mod shared_slots;
mod tested_modules;

pub(crate) use context::{Context, Pass};
#[cfg(feature = "watch")]
pub(crate) use first_links::link_and_relocate;
pub(crate) use generate::generate;
pub(crate) use libraries::{check_modules, libraries};
pub(crate) use link::link_alone;
pub(crate) use objects::Objects;
pub(crate) use optimize::optimize;
pub(crate) use product::Product;
pub(crate) use shared_slots::link_all;
pub(crate) use tested_modules::{caller_texts, link_callers, plan_callers};
