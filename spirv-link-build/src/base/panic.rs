//! naga panics on some valid input. That becomes an error of ours.

#[cfg(any(feature = "wgsl", feature = "cli"))]
thread_local!(static IS_CATCHING: std::cell::Cell<bool> = const { std::cell::Cell::new(false) });

/// Returns `None` if `work` panics. The panic hook is the process's own, and runs as usual.
#[cfg(feature = "wgsl")]
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    let was_catching = IS_CATCHING.replace(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    IS_CATCHING.set(was_catching);
    outcome.ok()
}

/// Whether a panic on this thread will be reported as an error.
#[cfg(feature = "cli")]
pub(crate) fn is_catching_panic() -> bool {
    IS_CATCHING.get()
}

/// Runs a built-in compiler. They recurse over expressions, deeper than a thread's usual stack.
#[cfg(any(feature = "wgsl", feature = "bundled-glslang"))]
pub(crate) fn on_large_stack<T: Send>(
    compiler: &str,
    work: impl FnOnce() -> super::Result<T> + Send,
) -> super::Result<T> {
    const STACK: usize = 256 << 20;
    let fault = |message| super::Diagnostic::new(super::ErrorKind::Compile, message);
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK);
        let failed = |cause| fault(format!("cannot start a thread for {compiler}: {cause}"));
        let outcome = thread.spawn_scoped(scope, work).map_err(failed)?.join();
        outcome.map_err(|_| fault(format!("{compiler} crashed on this file")))?
    })
}
