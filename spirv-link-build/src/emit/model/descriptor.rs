//! Describes the pipeline layout of one output, in terms that suit every graphics API.

use super::interface::{BufferSize, PushRange};
use super::names::ItemPath;
use crate::base::{Map, Set, Stage};
use crate::reflect::{Binding, BindingKind};

#[derive(Clone, Copy, PartialEq)]
pub enum Api {
    Wgpu,
    /// ash and vulkano use the same layouts.
    Vulkan,
}

#[derive(Clone)]
pub struct Descriptor<'a> {
    /// Vulkan allows several resources at one binding. This is the first.
    pub resource: &'a Binding,
    pub is_aliased: bool,
    pub kind: BindingKind,
    pub stages: Set<Stage>,
    /// `None` leaves the length of an array to the application.
    pub count: Option<u32>,
    pub filtering: bool,
    /// The manifest gives this value for `filtering`.
    pub stated_filtering: Option<bool>,
    /// wgpu lets a pass have the resource bound without using it.
    pub is_safe_if_unused: bool,
    pub dynamic_offset: bool,
    pub size: Option<BufferSize>,
}

impl Descriptor<'_> {
    /// Widens the descriptor so that it can also stand for `other`.
    pub fn absorb(&mut self, other: &Self) {
        self.stages.extend(&other.stages);
        self.count = self.count.zip(other.count).map(|(a, b)| a.max(b));
        self.filtering |= other.filtering;
        self.dynamic_offset |= other.dynamic_offset;
        self.size = self.size.max(other.size);
    }
}

#[derive(Clone, Default)]
pub struct SetLayout<'a> {
    pub index: u32,
    pub entries: Map<u32, Descriptor<'a>>,
    /// A set that several outputs share has this type.
    pub shared: Option<ItemPath>,
}

pub struct PipelineLayout<'a> {
    /// The layout is for these entry points, or for all if this is `None`.
    pub only_for: Option<Vec<usize>>,
    pub sets: Map<u32, SetLayout<'a>>,
    pub push_ranges: Vec<PushRange>,
}

impl<'a> PipelineLayout<'a> {
    pub fn entries(&self) -> impl Iterator<Item = &Descriptor<'a>> {
        self.sets.values().flat_map(|set| set.entries.values())
    }
}

/// Holds the pipeline layouts of each output of a family.
pub type OutputLayouts<'a> = Vec<Vec<PipelineLayout<'a>>>;
