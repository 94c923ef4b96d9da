//! `link`: takes the place of Khronos's `spirv-link`.

use std::path::{Path, PathBuf};

use super::command::{Arg, Args, Command, Failure, Outcome};
use super::streams::{warn, write_output};
use crate::base::{Error, LinkOptions, Result, Target, Version, decode};
use crate::host::terminal::read_input_into;
use crate::host::trace::Trace;
use crate::module::{Module, bytes_of, words_from_bytes};
use crate::pipeline::link_read;
use crate::text;
use crate::text::Assembly;

pub(super) const COMMAND: Command = Command {
    name: "link",
    summary: "Link SPIR-V modules, as spirv-link does",
    help: "\
Link SPIR-V modules into one.

Usage: spirv-link-build link [OPTIONS] INPUT... [-o OUTPUT]

An input is a binary module in either byte order, or assembly text named *.spvasm.

Options:
  -o FILE                   Where to write; `-` is standard output [default: out.spv]
  --create-library          Keep the exports
  --allow-partial-linkage   Keep the imports that nothing exports
  --allow-pointer-mismatch  Cast pointer arguments whose pointee types differ
  --use-highest-version     Upgrade the inputs to the highest SPIR-V version among them
  --verify-ids              Check that the output defines each id once
  --target-env TARGET       vulkan1.0 to vulkan1.4, wgpu, spv1.0 to spv1.6, or an OpenCL or
                            OpenGL name of spirv-link's [default: spv1.6]
  --remove-dead-code        Remove what no entry point or kept export reaches
  --on-collision POLICY     next-free, keep, shift or error; without it, bindings stay as they
                            are and each collision is a warning
  --fix-constant NAME       For wgpu, fix this specialization constant at its default
",
    run,
};

fn run(mut args: Args) -> Outcome {
    let mut options = LinkOptions::default();
    let (mut paths, mut output) = (Vec::new(), PathBuf::from("out.spv"));
    while let Some(arg) = args.next()? {
        let flag = match arg {
            Arg::Flag(flag) => flag,
            Arg::Path(path) => {
                paths.push(path);
                continue;
            }
        };
        match flag.as_str() {
            "-o" => output = args.path()?,
            "--create-library" => options.create_library = true,
            "--allow-partial-linkage" => options.allow_partial_linkage = true,
            "--allow-pointer-mismatch" => options.allow_pointer_mismatch = true,
            "--use-highest-version" => options.use_highest_version = true,
            "--verify-ids" => options.verify_ids = true,
            "--remove-dead-code" => options.remove_dead_code = true,
            "--target-env" => options.target = args.parse(Target::from_env_name)?,
            "--on-collision" => options.on_collision = Some(args.parse(str::parse)?),
            "--fix-constant" => drop(options.fix_constant(args.parse(|it| Ok(it.to_owned()))?)),
            _ if flag.starts_with("--fnvar-") => {
                return Err(Failure::usage(format!(
                    "`{flag}` is not supported: function variants are not linked"
                )));
            }
            _ => return Err(args.unknown_flag()),
        }
    }
    if paths.is_empty() {
        return Err(Failure::usage("no input file given"));
    }

    let mut trace = Trace::start("link");
    let observer = trace.as_mut().map(|it| it as _);
    let linked = link_read(read(&paths, options.target)?, &options, observer)?;
    warn(&linked.warnings);
    let written = write_output(&output, &bytes_of(&linked.module.to_words()));
    // The process is about to end, which frees it faster.
    std::mem::forget(linked);
    written
}

/// Reads one file after another through one buffer, since fresh memory costs more than decoding.
fn read(paths: &[PathBuf], target: Target) -> Result<Module> {
    // This is a typical shader's size. Reserved memory that is never touched costs nothing.
    const EXPECTED_WORDS: usize = 1024;
    let mut module = Module::empty(Version::V1_0);
    module.reserve(paths.len() * EXPECTED_WORDS);
    let (mut bytes, mut errors) = (Vec::with_capacity(1 << 16), Vec::new());
    for path in paths {
        if let Err(error) = append(&mut module, path, &mut bytes, target) {
            errors.extend(error.diagnostics);
            module = Module::empty(Version::V1_0);
        }
    }
    Error::check(errors).map(|()| module)
}

fn append(module: &mut Module, path: &Path, bytes: &mut Vec<u8>, target: Target) -> Result<()> {
    let name = path.to_string_lossy();
    read_input_into(path, bytes)?;
    if path
        .extension()
        .is_some_and(|extension| extension == "spvasm")
    {
        let assembly = Assembly::module(target.highest_version());
        return module.append(&name, &text::assemble(&name, &decode(bytes), assembly)?);
    }
    match bytemuck::try_cast_slice(bytes) {
        Ok(words) => module.append(&name, words),
        Err(_) => module.append(&name, &words_from_bytes(&name, bytes)?),
    }
}
