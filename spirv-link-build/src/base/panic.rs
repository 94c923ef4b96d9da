//! naga panics on some valid input. That becomes an error of ours.

use std::cell::Cell;

thread_local!(static IS_CATCHING: Cell<bool> = const { Cell::new(false) });

/// `None` if `work` panics. The panic hook is the process's own, and runs as usual.
#[cfg(feature = "wgsl")]
pub(crate) fn catch_panic<T>(work: impl FnOnce() -> T) -> Option<T> {
    IS_CATCHING.set(true);
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(work));
    IS_CATCHING.set(false);
    outcome.ok()
}

/// Whether a panic on this thread will be reported as an error.
#[cfg(feature = "cli")]
pub(crate) fn is_catching_panic() -> bool {
    IS_CATCHING.get()
}
