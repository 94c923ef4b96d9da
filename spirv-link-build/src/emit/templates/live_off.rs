
/// Live reload is off in this build, so this does nothing.
#[derive(Debug)]
pub struct Watcher(());

impl Watcher {
    /// Does nothing.
    pub fn start() -> Self {
        Self(())
    }

    /// Returns an empty update at once.
    pub fn wait(&self, _timeout: ::core::time::Duration) -> Update {
        Update::default()
    }
}
