#!/usr/bin/env bash
# Runs all tests. On Debian or Ubuntu it first installs the tools that they need.
# Arguments go to `cargo test`.
set -euo pipefail
cd "$(dirname "$0")/.."

packages=(
    spirv-tools glslang-tools glslc spirv-cross clang-15 llvm-spirv-15
    libvulkan1 mesa-vulkan-drivers vulkan-validationlayers
    git make ninja-build bsdutils
)

if command -v apt-get >/dev/null; then
    missing=()
    for package in "${packages[@]}"; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        as_root=()
        ((EUID == 0)) || as_root=(sudo)
        "${as_root[@]}" apt-get update
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
    fi
else
    echo "The tests need what Debian calls: ${packages[*]}" >&2
fi

cargo test --locked --workspace --features example-app/ash "$@"
