#!/usr/bin/env bash
# Builds a new edition 2021 project with the oldest Rust that the crate promises. Its resolver
# takes the newest release of every dependency, whatever Rust that release asks for.
set -euo pipefail
cd "$(dirname "$0")/.."
checkout=$PWD

# Take that Rust from rustup if it has it, or else from conda-forge.
oldest=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' Cargo.toml)
if rustc=$(RUSTUP_AUTO_INSTALL=0 rustup which --toolchain "$oldest" rustc 2>/dev/null); then
    toolchain=${rustc%/bin/rustc}
else
    toolchain=$checkout/target/tools/rust-$oldest
    [[ -x $toolchain/bin/cargo ]] ||
        micromamba create --quiet --yes --prefix "$toolchain" --channel conda-forge "rust=$oldest"
fi
export PATH=$toolchain/bin:$PATH RUSTC=$toolchain/bin/rustc CARGO_TARGET_DIR=$checkout/target/rust-$oldest

project=$(mktemp -d)
trap 'rm -r "$project"' EXIT
cd "$project"
cargo init --quiet --vcs none --edition 2021 --name first-build
cargo add --quiet --build spirv-link-build --path "$checkout/spirv-link-build" --features cli

# Write each example of the README whose first line is the name of a file.
mkdir -p shaders/lib
awk '/^```/ { file = ""; first = !first && length > 3; next }
     first && $1 == "//" && NF == 2 { file = $2 }
     { first = 0 }
     file { print > file }' "$checkout/README.md"
grep -q 'shaders::terrain' src/main.rs
cargo run
