//! Checks random programs for a while: `cargo run -p spirv-link-tests --bin programs -- LANGUAGE SECONDS [SEED]`.

use std::process::ExitCode;
use std::time::Instant;

use spirv_link_tests::programs;

fn main() -> ExitCode {
    let check = match std::env::args().nth(1).as_deref() {
        Some("glsl") => Some(programs::glsl::check as fn(u64) -> _),
        Some("slang") => Some(programs::slang::check as _),
        Some("wesl") => Some(programs::wesl::check as _),
        _ => None,
    };
    let numbers: Result<Vec<u64>, _> = std::env::args().skip(2).map(|it| it.parse()).collect();
    let (check, seconds, first) = match (check, numbers.as_deref()) {
        (Some(check), Ok(&[seconds])) => (check, seconds, fastrand::u64(..1 << 32)),
        (Some(check), Ok(&[seconds, first])) => (check, seconds, first),
        _ => {
            eprintln!("usage: programs glsl|slang|wesl SECONDS [FIRST_SEED]");
            return ExitCode::from(2);
        }
    };
    let (started, mut tried, mut failed) = (Instant::now(), 0, 0);
    while tried == 0 || started.elapsed().as_secs() < seconds {
        let seed = first + tried;
        // glslang, or the driver, may be what fails on a program.
        let outcome = std::panic::catch_unwind(|| check(seed));
        if let Err(fault) = outcome.unwrap_or_else(|_| Err(format!("seed {seed}: panicked"))) {
            println!("{fault}");
            failed += 1;
        }
        tried += 1;
    }
    println!("{failed} of {tried} programs failed, from seed {first}");
    ExitCode::from(u8::from(failed > 0))
}
