//! Runs work on several threads, within the tokens of Cargo's or Make's jobserver.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, OnceLock, mpsc};
use std::thread;

use jobserver::Client;

use crate::base::lock;

/// Unoptimised, a compiler's recursion takes many times the usual stack.
const STACK_SIZE: usize = 64 << 20;

pub(crate) struct Jobs {
    most: Option<usize>,
    server: Option<&'static Client>,
}

impl Jobs {
    /// `inherits` says whether to use the jobserver that the environment names.
    pub fn new(most: Option<usize>, inherits: bool) -> Self {
        static SERVER: OnceLock<Option<Client>> = OnceLock::new();
        // SAFETY: the descriptors that the environment names are taken once and never closed, and
        // only if they are pipes. Cargo opens them for every build script. The command gets here
        // before it opens a file of its own.
        #[allow(unsafe_code)]
        let connect = || unsafe { Client::from_env_ext(true) }.client.ok();
        let server = inherits.then(|| SERVER.get_or_init(connect).as_ref());
        let server = server.flatten();
        Self { most, server }
    }

    pub fn threads(&self) -> usize {
        let from_cargo = || std::env::var("NUM_JOBS").ok()?.parse().ok();
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        self.most.or_else(from_cargo).unwrap_or_else(cores)
    }

    /// Runs `work` on each item, and returns the results in the items' order.
    pub fn map<'a, T: Sync, R: Send>(
        &self,
        items: &'a [T],
        work: impl Fn(&'a T) -> R + Sync,
    ) -> Vec<R> {
        let results = Vec::from_iter(items.iter().map(|_| Mutex::new(None)));
        self.for_each(items.len(), &|at| {
            *lock(&results[at]) = Some(work(&items[at]))
        });
        results.iter().filter_map(|it| lock(it).take()).collect()
    }

    /// This is not generic, so that the code for threads is compiled only once.
    fn for_each(&self, count: usize, work: &(dyn Fn(usize) + Sync)) {
        if count == 0 {
            return;
        }
        let next = AtomicUsize::new(0);
        let drain = || {
            let positions = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
            positions.take_while(|&at| at < count).for_each(work);
        };
        // The process owns one slot. Each further thread waits for a token, or for the end.
        let extra = self.threads().min(count).saturating_sub(1);
        let (sender, tokens) = mpsc::channel();
        let tokens = Mutex::new(tokens);
        let drain_with_token = || {
            let token = self.server.map(|_| tokens.lock().ok()?.recv().ok());
            if let None | Some(Some(Ok(_))) = token {
                drain();
            }
        };
        thread::scope(|scope| {
            let server = self.server.filter(|_| extra > 0).cloned();
            let forward = move |token| drop(sender.send(token));
            let helper = server.and_then(|server| server.into_helper_thread(forward).ok());
            let thread = || thread::Builder::new().stack_size(STACK_SIZE);
            let first = thread().spawn_scoped(scope, drain);
            let others = (0..extra).filter_map(|_| {
                helper.iter().for_each(|helper| helper.request_token());
                thread().spawn_scoped(scope, drain_with_token).ok()
            });
            let others: Vec<_> = others.collect();
            let first = first.map(|it| it.join());
            if first.is_err() {
                // No thread could be started, so this one does the work.
                drain();
            }
            drop(helper);
            for outcome in others.into_iter().map(|it| it.join()).chain(first) {
                outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic));
            }
        });
    }
}
