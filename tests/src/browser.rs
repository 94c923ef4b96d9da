//! WebGPU in headless Chromium, which needs no GPU and has a WGSL compiler of its own.

use std::io::{BufRead, BufReader};
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::project::Project;

/// Around the answer, in the browser's log.
const MARK: &str = "@answer@";
const PATIENCE: Duration = Duration::from_secs(300);

/// The first error of each WGSL text.
pub fn errors(sources: &[String]) -> Vec<Option<String>> {
    ask("errors", json!(sources))
}

/// Runs one workgroup of `main`. Each buffer is a binding of group 0 with its floats; the result is
/// what the first holds afterwards.
pub fn dispatch(code: &str, buffers: &[(u32, Vec<f32>)]) -> Vec<f32> {
    ask("dispatch", json!({ "code": code, "buffers": buffers }))
}

/// Calls a function of `browser.js`.
fn ask<T: DeserializeOwned>(job: &str, argument: Value) -> T {
    let script = format!(
        "{}\nanswer({MARK:?}, {job}, {argument});",
        include_str!("browser.js")
    );
    let page = "<!doctype html><meta charset=utf-8><script src=job.js></script>";
    let project = Project::new(&[("job.js", &script), ("page.html", page)]);
    let mut command = Command::new("chromium");
    command.args([
        "--headless",
        "--enable-unsafe-webgpu",
        "--use-webgpu-adapter=swiftshader",
    ]);
    command.args([
        "--enable-logging=stderr",
        "--no-first-run",
        "--disable-background-networking",
    ]);
    // The page is a file, so no name needs to be looked up.
    command.arg("--host-resolver-rules=MAP * ~NOTFOUND");
    command.arg(format!(
        "--user-data-dir={}",
        project.beside("profile").display()
    ));
    // SAFETY: it only reads the process's user id.
    if unsafe { libc::geteuid() } == 0 {
        // Chromium does not start as root otherwise.
        command.arg("--no-sandbox");
    }
    command.arg(project.path("page.html")).process_group(0);
    let started = command.stdout(Stdio::null()).stderr(Stdio::piped()).spawn();
    let mut browser = started.expect("cannot run chromium; tests/run.sh installs it on Debian");

    let (log, (sender, receiver)) = (browser.stderr.take().unwrap(), mpsc::channel());
    std::thread::spawn(move || {
        let mut lines = BufReader::new(log).lines().map_while(Result::ok);
        sender.send(lines.find_map(|line| Some(line.split(MARK).nth(1)?.to_owned())))
    });
    let answer = receiver.recv_timeout(PATIENCE);
    // SAFETY: the group is that of our own child, which has not been waited for.
    unsafe { libc::killpg(browser.id() as i32, libc::SIGKILL) };
    browser.wait().unwrap();
    let answer = answer.ok().flatten().expect("chromium gave no answer");
    serde_json::from_str::<Result<T, String>>(&answer)
        .unwrap()
        .unwrap()
}
