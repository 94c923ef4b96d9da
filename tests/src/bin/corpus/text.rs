//! Our text form against Khronos's, in both directions.

use std::path::Path;
use std::process::Command;

use spirv_link_tests::bench::{Profile, product};
use spirv_link_tests::{corpus, tools};

/// The words that hold the version, the generator and the id bound, and are no instructions.
const HEADER_BYTES: usize = 20;

fn filter(program: &Path, args: &[&str], input: &[u8]) -> Result<Vec<u8>, String> {
    let ran = tools::run_with_input(Command::new(program).args(args), input);
    match ran.code {
        Some(0) => Ok(ran.stdout),
        _ => Err(ran.stderr),
    }
}

fn same_instructions(module: &[u8], again: &[u8]) -> Result<(), String> {
    let same = module[HEADER_BYTES..] == again[HEADER_BYTES..];
    same.then_some(()).ok_or("the words differ".into())
}

pub fn run(folder: &Path) {
    let ours = product(Profile::Debug);
    let (spirv_as, spirv_dis) = (Path::new("spirv-as"), Path::new("spirv-dis"));
    let modules = corpus::valid_modules(folder, "spv1.6");
    corpus::check_each("dis, then spirv-as", &modules, |_, module| {
        let text = filter(&ours, &["dis", "--raw-id"], module)?;
        let args = ["--preserve-numeric-ids", "-", "-o", "-"];
        same_instructions(module, &filter(spirv_as, &args, &text)?)
    });
    corpus::check_each("spirv-dis, then as", &modules, |_, module| {
        let text = filter(spirv_dis, &["--raw-id", "-"], module)?;
        let args = ["as", "--preserve-numeric-ids", "-o", "-"];
        same_instructions(module, &filter(&ours, &args, &text)?)
    });
}
