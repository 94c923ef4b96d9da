//! Checks random programs for a while: `cargo run -p spirv-link-tests --bin programs -- SECONDS [SEED]`.

use std::process::ExitCode;
use std::time::Instant;

use spirv_link_tests::programs;

fn main() -> ExitCode {
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(1).map(|it| it.parse()).collect();
    let (seconds, first) = match numbers.as_deref() {
        Ok(&[seconds]) => (seconds, fastrand::u64(..1 << 32)),
        Ok(&[seconds, first]) => (seconds, first),
        _ => {
            eprintln!("usage: programs SECONDS [FIRST_SEED]");
            return ExitCode::from(2);
        }
    };
    let (started, mut tried, mut failed) = (Instant::now(), 0, 0);
    while tried == 0 || started.elapsed().as_secs() < seconds {
        let seed = first + tried;
        // glslang, or the driver, may be what fails on a program.
        let outcome = std::panic::catch_unwind(|| programs::check(seed));
        if let Err(fault) = outcome.unwrap_or_else(|_| Err(format!("seed {seed}: panicked"))) {
            println!("{fault}");
            failed += 1;
        }
        tried += 1;
    }
    println!("{failed} of {tried} programs failed, from seed {first}");
    ExitCode::from(u8::from(failed > 0))
}
