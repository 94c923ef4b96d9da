//! Runs the Khronos tools, which judge our output, and any other program.

use std::ffi::OsStr;
use std::io::Write;
use std::process::{Command, Stdio};

/// What a finished program left.
#[derive(Debug)]
pub struct Ran {
    /// The exit status; `None` if a signal ended it.
    pub code: Option<i32>,
    pub stdout: Vec<u8>,
    pub stderr: String,
}

impl Ran {
    /// Standard output as text.
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.stdout).into_owned()
    }

    /// Asserts success.
    #[track_caller]
    pub fn ok(self) -> Self {
        assert_eq!(self.code, Some(0), "{}{}", self.text(), self.stderr);
        self
    }

    /// Asserts the exit status for bad input, and that the message holds each of `words`.
    #[track_caller]
    pub fn fails(self, words: &[&str]) -> Self {
        self.exits(1, words)
    }

    /// Asserts the exit status, and that standard error holds each of `words`.
    #[track_caller]
    pub fn exits(self, code: i32, words: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{}", self.stderr);
        for word in words {
            assert!(
                self.stderr.contains(word),
                "no {word:?} in:\n{}",
                self.stderr
            );
        }
        self
    }
}

/// Runs `command` to its end with `input` on standard input.
#[track_caller]
pub fn run_with_input(command: &mut Command, input: &[u8]) -> Ran {
    command.stdin(Stdio::piped());
    command.stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = match command.spawn() {
        Ok(child) => child,
        Err(cause) => panic!(
            "cannot run {}: {cause}\ntests/run.sh installs what the tests need; on Debian: \
             apt-get install spirv-tools glslang-tools glslc spirv-cross",
            command.get_program().display()
        ),
    };
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        // A program may exit without reading its input.
        scope.spawn(move || stdin.write_all(input).is_ok());
        child.wait_with_output().unwrap()
    });
    Ran {
        code: output.status.code(),
        stdout: output.stdout,
        stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
    }
}

/// Runs `command` to its end.
#[track_caller]
pub fn run(command: &mut Command) -> Ran {
    run_with_input(command, b"")
}

/// Runs a program from `PATH` with `input` on standard input.
#[track_caller]
pub fn tool(name: &str, args: &[impl AsRef<OsStr>], input: &[u8]) -> Ran {
    run_with_input(Command::new(name).args(args), input)
}

/// Assembles `text` with `spirv-as`, as the version of a first line `; Version: 1.N`, or as 1.3.
#[track_caller]
pub fn assemble(text: &str) -> Vec<u8> {
    let version = text.trim_start().strip_prefix("; Version: ");
    let env = format!("spv{}", version.map_or("1.3", |rest| &rest[..3]));
    let args = ["--target-env", &env, "-", "-o", "-"];
    tool("spirv-as", &args, text.as_bytes()).ok().stdout
}

/// The module as `spirv-dis --no-header --no-indent` prints it.
#[track_caller]
pub fn disassemble(module: &[u8]) -> String {
    let args = ["--no-header", "--no-indent", "-"];
    tool("spirv-dis", &args, module).ok().text()
}

/// What `spirv-val` says against the module in `env`, such as `vulkan1.2`.
///
/// The one on `PATH` judges, and so does the one in `CURRENT_SPIRV_VAL`, which `tests/run.sh` sets.
#[track_caller]
pub fn validate(module: &[u8], env: &str) -> Result<(), String> {
    let current = std::env::var("CURRENT_SPIRV_VAL").ok();
    let current = current.as_deref().filter(|path| !path.is_empty());
    for validator in ["spirv-val"].into_iter().chain(current) {
        let ran = tool(validator, &["--target-env", env, "-"], module);
        if ran.code != Some(0) {
            return Err(format!("{validator}: {}{}", ran.text(), ran.stderr));
        }
    }
    Ok(())
}

/// Asserts that `spirv-val` passes the module in `env`.
#[track_caller]
pub fn assert_valid(module: &[u8], env: &str) {
    if let Err(fault) = validate(module, env) {
        panic!("invalid for {env}: {fault}\n{}", disassemble(module));
    }
}

/// The file of a program on `PATH`.
#[track_caller]
pub fn on_path(name: &str) -> std::path::PathBuf {
    let path = std::env::var_os("PATH").unwrap();
    let mut files = std::env::split_paths(&path).map(|folder| folder.join(name));
    files
        .find(|file| file.is_file())
        .unwrap_or_else(|| panic!("no {name} on PATH"))
}

/// glslang under the name that all its versions install.
pub const GLSLANG: &str = "glslangValidator";

/// Compiles a whole shader with glslang alone. `stage` is an extension, such as `comp`.
#[track_caller]
pub fn glslang(source: &str, stage: &str, flags: &[&str]) -> Vec<u8> {
    let folder = tempfile::tempdir().unwrap();
    let name = format!("shader.{stage}");
    std::fs::write(folder.path().join(&name), source).unwrap();
    let mut command = Command::new(GLSLANG);
    command.current_dir(&folder).arg("-V").args(flags);
    run(command.args([&name, "-o", "out.spv"])).ok();
    std::fs::read(folder.path().join("out.spv")).unwrap()
}

/// The words of a little-endian module.
pub fn words(module: &[u8]) -> Vec<u32> {
    let (whole, _) = module.as_chunks();
    whole.iter().map(|&word| u32::from_le_bytes(word)).collect()
}

/// The inverse of [`words`].
pub fn bytes(module: &[u32]) -> Vec<u8> {
    module.iter().flat_map(|word| word.to_le_bytes()).collect()
}
