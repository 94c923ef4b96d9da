
/// What one build of the watcher has brought.
#[derive(Clone, Debug, Default)]
pub struct Update {
    /// The outputs whose `words`, `bytes` and `wgsl` now give new code. Their wgpu pipelines have been made again.
    pub changed: Vec<Output>,
    /// The errors in the shaders, and the edits that do not fit this program. They have been printed too.
    pub errors: Vec<String>,
}

impl Watcher {
    /// Loads the shaders that have been saved. This does not wait for a build, so call it in every frame.
    pub fn poll(&self) -> Update {
        self.wait(::core::time::Duration::ZERO)
    }
}
