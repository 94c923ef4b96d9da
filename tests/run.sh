#!/usr/bin/env bash
# Runs all tests. On Debian or Ubuntu it first installs the tools that they need.
# Arguments go to `cargo test`. With --quick it skips the tests that start Cargo, rustc, Slang or a browser.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/install.sh

cargo test --locked --workspace --features example-app/ash,spirv-link-apps/vulkan "$@"
