#!/usr/bin/env bash
# Runs all tests. On Debian or Ubuntu it first installs the tools that they need.
# Arguments go to `cargo test`. With --quick, it leaves out the slow groups of tests.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/install.sh

cargo_test=(cargo test --locked --workspace --features example-app/ash,spirv-link-apps/vulkan)
if [[ ${1:-} != --quick ]]; then
    exec "${cargo_test[@]}" "$@"
fi

# Most of these start Cargo, rustc, Slang or a browser.
slow=(
    build::{cargo,crates,distribution,drivers,staleness,watch} cases generated manual windows
    languages::{modules::crates,programs,slang} wgpu_target
)
exec "${cargo_test[@]}" --lib --test suite -- $(printf -- '--skip %s:: ' "${slow[@]}") "${@:2}"
