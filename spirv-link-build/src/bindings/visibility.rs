//! Which entry points and stages use a resource, and so which others it can collide with.

use crate::base::Stage;

/// What can share a pipeline layout: within it, a slot holds one resource.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Domain {
    /// One entry point, given by its position.
    EntryPoint(usize),
    /// It overlaps every other graphics stage, and not itself: a pipeline has one of each.
    Graphics(Stage),
    RayTracing,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Visibility {
    /// The positions of the entry points, in ascending order.
    entry_points: Vec<usize>,
    /// One bit for each graphics stage.
    graphics: u32,
    ray_tracing: bool,
}

impl Visibility {
    /// Entry points must be added in order.
    pub fn add(&mut self, entry_point: usize, stage: Stage) {
        if self.entry_points.last() != Some(&entry_point) {
            self.entry_points.push(entry_point);
        }
        if stage.is_graphics() {
            self.graphics |= 1 << stage as u32;
        }
        self.ray_tracing |= stage.is_ray_tracing();
    }

    pub fn is_empty(&self) -> bool {
        self.entry_points.is_empty()
    }

    pub fn domains(&self) -> Vec<Domain> {
        self.with_stages(|stage| self.graphics & 1 << stage as u32 != 0)
    }

    /// The domains whose members it can collide with.
    pub fn overlapping(&self) -> Vec<Domain> {
        self.with_stages(|stage| self.graphics & !(1 << stage as u32) != 0)
    }

    /// The domains of the entry points that use it.
    pub fn entry_points(&self) -> Vec<Domain> {
        self.entry_points
            .iter()
            .map(|&at| Domain::EntryPoint(at))
            .collect()
    }

    fn with_stages(&self, includes: impl Fn(Stage) -> bool) -> Vec<Domain> {
        let mut domains = self.entry_points();
        for &(stage, ..) in &Stage::ALL[..=Stage::Fragment as usize] {
            if includes(stage) {
                domains.push(Domain::Graphics(stage));
            }
        }
        if self.ray_tracing {
            domains.push(Domain::RayTracing);
        }
        domains
    }
}
