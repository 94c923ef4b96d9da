//! Who uses a resource, and so which others it meets.

use crate::base::Stage;

/// One of the groups within which everything meets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Group {
    /// By its position among the entry points.
    EntryPoint(usize),
    /// It meets every other graphics stage, and not itself: a pipeline has one of each.
    Graphics(Stage),
    RayTracing,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Audience {
    /// Sorted.
    entry_points: Vec<usize>,
    /// One bit for each graphics stage.
    graphics: u32,
    ray_tracing: bool,
}

impl Audience {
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

    /// The groups that it is in.
    pub fn groups(&self) -> Vec<Group> {
        self.with_stages(|stage| self.graphics & 1 << stage as u32 != 0)
    }

    /// The groups whose members it meets.
    pub fn rivals(&self) -> Vec<Group> {
        self.with_stages(|stage| self.graphics & !(1 << stage as u32) != 0)
    }

    fn with_stages(&self, includes: impl Fn(Stage) -> bool) -> Vec<Group> {
        let mut groups: Vec<Group> = self
            .entry_points
            .iter()
            .map(|&at| Group::EntryPoint(at))
            .collect();
        for &(stage, ..) in &Stage::ALL[..=Stage::Fragment as usize] {
            if includes(stage) {
                groups.push(Group::Graphics(stage));
            }
        }
        if self.ray_tracing {
            groups.push(Group::RayTracing);
        }
        groups
    }
}
