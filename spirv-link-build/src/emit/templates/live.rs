use ::std::io::{BufRead, BufReader, Write};
use ::std::process::{Child, Command, Stdio};
use ::std::sync::{Mutex, MutexGuard, PoisonError, mpsc};

/// Says how to start the build again, and what it made.
static BUILD: &[u8] = include_bytes!(".spirv-link/live.bin");

/// A message has a kind and parts.
type Message = (String, Vec<Vec<u8>>);

fn read_message(from: &mut impl BufRead) -> Option<Message> {
    let mut line = Vec::new();
    while !line.starts_with(b"@spirv-link-live ") {
        line.clear();
        from.read_until(b'\n', &mut line).ok().filter(|&count| count > 0)?;
    }
    let line = text(&line);
    let mut words = line.split_whitespace().skip(1);
    let kind = words.next()?.into();
    let parts = words.map(|length| {
        let mut part = vec![0; length.parse().ok()?];
        from.read_exact(&mut part).ok().map(|()| part)
    });
    Some((kind, parts.collect::<Option<_>>()?))
}

fn text(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// An output after an edit. It is never freed, since `words` and `wgsl` return static references.
pub(super) struct Code {
    pub(super) bytes: Vec<u8>,
    pub(super) words: Vec<u32>,
    pub(super) wgsl: String,
    loads_wgsl: bool,
    override_keys: String,
}

static CODE: Mutex<[Option<&Code>; NAMES.len()]> = Mutex::new([None; NAMES.len()]);

/// The code of the output at this position of `NAMES`, if it has been reloaded.
pub(super) fn code(output: usize) -> Option<&'static Code> {
    lock(&CODE)[output]
}

/// Rebuilds the shaders after each save, until it is dropped.
#[derive(Debug)]
#[must_use = "it stops watching when it is dropped"]
pub struct Watcher {
    child: Option<Child>,
    builds: Mutex<mpsc::Receiver<Vec<Message>>>,
}

impl Watcher {
    /// Starts to watch. If that fails, the first update says why.
    pub fn start() -> Self {
        let (sender, builds) = mpsc::channel();
        let child = Self::spawn(sender.clone()).map_err(|cause| sender.send(stopped(cause)));
        Self { child: child.ok(), builds: Mutex::new(builds) }
    }

    fn spawn(sender: mpsc::Sender<Vec<Message>>) -> ::std::io::Result<Child> {
        let (mut build, mut command, mut record) = (BUILD, Command::new(""), Vec::new());
        while let Some((kind, parts)) = read_message(&mut build) {
            match (&*kind, &parts[..]) {
                ("program", [program, folder]) => {
                    command = Command::new(text(program));
                    command.current_dir(text(folder));
                }
                ("argument", [argument]) => _ = command.arg(text(argument)),
                ("variable", [name, value]) => _ = command.env(text(name), text(value)),
                _ => record = parts.concat(),
            }
        }
        let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn()?;
        let (mut input, mut output) = (child.stdin.take().expect("a pipe"), BufReader::new(child.stdout.take().expect("a pipe")));
        // The watcher ends when its input closes, so this thread keeps that open for as long as the watcher answers.
        ::std::thread::spawn(move || {
            let _ = input.write_all(&[&(record.len() as u64).to_le_bytes(), &record[..]].concat());
            let mut messages = Vec::new();
            while let Some(message) = read_message(&mut output) {
                match &*message.0 {
                    "done" => _ = sender.send(::std::mem::take(&mut messages)),
                    _ => messages.push(message),
                }
            }
            let _ = sender.send(stopped("the build script has ended"));
        });
        Ok(child)
    }

    /// Like `poll`, but waits up to `timeout` for a build to end.
    pub fn wait(&self, timeout: ::std::time::Duration) -> Update {
        let mut update = Update::default();
        let messages = lock(&self.builds).recv_timeout(timeout);
        for (kind, parts) in messages.unwrap_or_default() {
            match <[Vec<u8>; 4]>::try_from(parts) {
                Ok([name, bytes, wgsl, keys]) => {
                    let words = bytes.chunks(4).map(super::ShaderData::read_from).collect();
                    let code = Code { bytes, words, wgsl: text(&wgsl), loads_wgsl: kind == "wgsl", override_keys: text(&keys) };
                    load(&text(&name), code, &mut update);
                }
                Err(parts) => update.errors.push(text(&parts.concat())),
            }
        }
        update.errors.iter().for_each(|it| eprintln!("{it}"));
        update
    }
}

impl Drop for Watcher {
    fn drop(&mut self) {
        if let Some(child) = &mut self.child {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}

fn stopped(cause: impl ::core::fmt::Display) -> Vec<Message> {
    vec![("error".into(), vec![format!("error: shaders are not being watched: {cause}").into()])]
}

fn load(name: &str, code: Code, update: &mut Update) {
    let Some((at, output)) = NAMES.iter().zip(Output::all()).enumerate().find(|it| *it.1.0 == name).map(|it| (it.0, it.1.1)) else {
        return;
    };
    // if wgpu {
    if let Err(cause) = remake_pipelines(at, &code) {
        return update.errors.push(format!("error: `{name}` is not reloaded, since wgpu refuses it: {cause}"));
    }
    // }
    lock(&CODE)[at] = Some(Box::leak(Box::new(code)));
    update.changed.push(output);
}
