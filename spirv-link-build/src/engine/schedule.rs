//! Keeps track of the steps that wait for other steps, or for a batch.

use crate::base::{Map, Set};

/// What the owner of a [`Schedule`] has to do next.
#[derive(Debug, PartialEq)]
pub(crate) enum Next<Id> {
    /// Attempt these steps, and tell the schedule how each has ended.
    Attempt(Vec<Id>),
    /// Run the batch. It comes as late as it can, so that few batches take all the work.
    RunBatch,
    /// Each of these waits for the next, and the last for the first. The last one has been released
    /// from that, and has to fail when it is attempted again.
    Cycle(Vec<Id>),
}

pub(crate) struct Schedule<Id> {
    ready: Set<Id>,
    waiting_for_batch: Set<Id>,
    waits_for: Map<Id, Set<Id>>,
    waiters: Map<Id, Vec<Id>>,
}

impl<Id: Copy + Ord> Schedule<Id> {
    pub fn new(steps: impl IntoIterator<Item = Id>) -> Self {
        Self {
            ready: steps.into_iter().collect(),
            waiting_for_batch: Set::new(),
            waits_for: Map::new(),
            waiters: Map::new(),
        }
    }

    /// Returns `None` once every step has finished.
    pub fn next(&mut self) -> Option<Next<Id>> {
        if !self.ready.is_empty() {
            let steps = std::mem::take(&mut self.ready);
            return Some(Next::Attempt(steps.into_iter().collect()));
        }
        if !self.waiting_for_batch.is_empty() {
            self.ready = std::mem::take(&mut self.waiting_for_batch);
            return Some(Next::RunBatch);
        }
        let cycle = self.find_cycle()?;
        self.release(cycle[cycle.len() - 1], cycle[0]);
        Some(Next::Cycle(cycle))
    }

    /// The step is done, or has failed.
    pub fn finish(&mut self, step: Id) {
        for waiter in self.waiters.remove(&step).unwrap_or_default() {
            self.release(waiter, step);
        }
    }

    pub fn wait_for_batch(&mut self, step: Id) {
        self.ready.remove(&step);
        self.waiting_for_batch.insert(step);
    }

    /// The step is attempted again after `others`, which have not finished and are scheduled too.
    pub fn wait_for(&mut self, step: Id, others: Set<Id>) {
        if others.is_empty() {
            self.ready.insert(step);
            return;
        }
        for &other in &others {
            self.waiters.entry(other).or_default().push(step);
            if !self.waits_for.contains_key(&other) && !self.waiting_for_batch.contains(&other) {
                self.ready.insert(other);
            }
        }
        self.ready.remove(&step);
        self.waits_for.insert(step, others);
    }

    fn release(&mut self, waiter: Id, from: Id) {
        let others = self.waits_for.get_mut(&waiter);
        if others.is_some_and(|it| it.remove(&from) && it.is_empty()) {
            self.waits_for.remove(&waiter);
            self.ready.insert(waiter);
        }
    }

    /// When nothing is ready, following the waits from any step leads into a cycle.
    fn find_cycle(&self) -> Option<Vec<Id>> {
        let (mut path, mut positions) = (Vec::new(), Map::new());
        let mut at = *self.waits_for.keys().next()?;
        while *positions.entry(at).or_insert(path.len()) == path.len() {
            path.push(at);
            at = *self.waits_for.get(&at)?.first()?;
        }
        Some(path.split_off(positions[&at]))
    }
}
