//! Copies of this process that answer questions with a shared library's help.
//!
//! Loading a compiler once is much faster than starting it for each file. It is loaded in another
//! process, so that a crash in it costs only the answer that it was working on.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::{Condvar, Mutex, PoisonError};

use crate::base::lock;

/// A process that finds this variable is a worker, for the library that the variable names.
const VARIABLE: &str = "SPIRV_LINK_WORKER";

/// This line comes before each message, since the library may print to the same stream.
const MARKER: &[u8] = b"@spirv-link-message\n";

/// A compiler recurses as deeply as its source nests.
const STACK_BYTES: usize = 16 << 20;

/// Why there is no answer.
pub(crate) enum Failure {
    CannotStart(String),
    /// The worker has ended with this status.
    Crashed(String),
}

/// The workers for one library. Threads share them.
pub(crate) struct Workers {
    pub library: PathBuf,
    pool: Mutex<Pool>,
    changed: Condvar,
}

#[derive(Default)]
struct Pool {
    idle: Vec<Worker>,
    is_starting: bool,
}

impl Workers {
    pub fn new(library: PathBuf) -> Self {
        Self {
            library,
            pool: Mutex::default(),
            changed: Condvar::new(),
        }
    }

    pub fn ask(&self, question: &[u8]) -> Result<Vec<u8>, Failure> {
        let mut worker = self.take()?;
        let answer = worker.exchange(Some(question))?;
        lock(&self.pool).idle.push(worker);
        self.changed.notify_all();
        Ok(answer)
    }

    /// Starting a worker costs as much as several answers, so only one starts at a time.
    fn take(&self) -> Result<Worker, Failure> {
        let must_wait = |pool: &mut Pool| pool.idle.is_empty() && pool.is_starting;
        let waited = self.changed.wait_while(lock(&self.pool), must_wait);
        let mut pool = waited.unwrap_or_else(PoisonError::into_inner);
        if let Some(worker) = pool.idle.pop() {
            return Ok(worker);
        }
        pool.is_starting = true;
        drop(pool);
        let started = Worker::start(&self.library);
        lock(&self.pool).is_starting = false;
        self.changed.notify_all();
        started
    }
}

struct Worker(Child);

impl Worker {
    fn start(library: &Path) -> Result<Self, Failure> {
        // On Linux this finds the program even after Cargo has replaced its file.
        let own = match cfg!(target_os = "linux") {
            true => Ok("/proc/self/exe".into()),
            false => std::env::current_exe(),
        };
        let child = own.and_then(|own| {
            let mut command = Command::new(own);
            command.env(VARIABLE, library).stdin(Stdio::piped());
            command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
        });
        let mut worker = Self(child.map_err(|it| Failure::CannotStart(it.to_string()))?);
        // Its first message is empty, or says why it cannot work.
        match worker.exchange(None) {
            Ok(cause) if cause.is_empty() => Ok(worker),
            Ok(cause) => Err(Failure::CannotStart(String::from_utf8_lossy(&cause).into())),
            Err(Failure::Crashed(cause) | Failure::CannotStart(cause)) => {
                Err(Failure::CannotStart(cause))
            }
        }
    }

    fn exchange(&mut self, question: Option<&[u8]>) -> Result<Vec<u8>, Failure> {
        let Child { stdin, stdout, .. } = &mut self.0;
        let answer = stdin.as_mut().zip(stdout.as_mut()).and_then(|(to, from)| {
            question.map_or(Ok(()), |it| send(to, it)).ok()?;
            receive(&mut BufReader::new(from))
        });
        answer.ok_or_else(|| {
            let status = self.0.wait();
            Failure::Crashed(status.map_or_else(|it| it.to_string(), |it| it.to_string()))
        })
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn send(to: &mut impl Write, message: &[u8]) -> io::Result<()> {
    to.write_all(&[MARKER, &(message.len() as u64).to_le_bytes(), message].concat())?;
    to.flush()
}

/// Returns `None` once the other process has ended.
fn receive(from: &mut impl BufRead) -> Option<Vec<u8>> {
    let (mut line, mut length, mut message) = (Vec::new(), [0; 8], Vec::new());
    while !line.ends_with(MARKER) {
        line.clear();
        from.read_until(b'\n', &mut line)
            .ok()
            .filter(|&it| it > 0)?;
    }
    from.read_exact(&mut length).ok()?;
    let length = u64::from_le_bytes(length);
    let count = from.take(length).read_to_end(&mut message).ok()?;
    (count as u64 == length).then_some(message)
}

/// Answers one question.
pub(crate) type Answerer = Box<dyn Fn(&[u8]) -> Vec<u8>>;

/// If this process is a worker, answers questions until they end, and then exits. `load` is given the
/// library's path.
pub(crate) fn serve_if_worker(load: fn(&Path) -> Result<Answerer, String>) {
    let Some(library) = super::program::variable(VARIABLE) else {
        return;
    };
    let serve = move || {
        let answer = match load(library.as_ref()) {
            Ok(answer) => answer,
            Err(cause) => return send(&mut io::stdout(), cause.as_bytes()),
        };
        send(&mut io::stdout(), &[])?;
        while let Some(question) = receive(&mut io::stdin().lock()) {
            send(&mut io::stdout(), &answer(&question))?;
        }
        Ok(())
    };
    let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
    let is_done = thread.spawn(serve).is_ok_and(|it| it.join().is_ok());
    std::process::exit((!is_done).into());
}
