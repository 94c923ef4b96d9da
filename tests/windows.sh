#!/usr/bin/env bash
# Builds the command for Windows and runs the tests of paths, the cache, concurrent builds and
# depfiles on it under Wine. It needs Debian 12 and rustup, and installs the rest.
# Arguments go to the test program in the place of that choice of tests.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/install.sh

install_packages wine wine64 g++-mingw-w64-x86-64-posix
triple=x86_64-pc-windows-gnu mingw=x86_64-w64-mingw32
rustup target add $triple

home=$PWD/target/tools/windows
mkdir -p "$home/bin"
export WINEPREFIX=$home/prefix WINEDEBUG=-all
# Debian's own `wine` is a script that complains of the missing 32-bit half at each start.
export WINE=/usr/lib/wine/wine64

# Rust's standard library takes its random numbers from a library that Wine 8 lacks.
$mingw-gcc-posix -shared -x c - -ladvapi32 -o "$home/bin/bcryptprimitives.dll" <<'EOF'
#include <windows.h>
#include <ntsecapi.h>
__declspec(dllexport) BOOL WINAPI ProcessPrng(BYTE *bytes, SIZE_T count) { return RtlGenRandom(bytes, count); }
EOF

# Debian has no glslang for Windows, so it is built in. Slang's makers ship a Windows wheel.
unpack_slang "$home/slang" --platform win_amd64
built=$PWD/target/$triple/debug
CC_x86_64_pc_windows_gnu=$mingw-gcc-posix CXX_x86_64_pc_windows_gnu=$mingw-g++-posix \
    CARGO_TARGET_X86_64_PC_WINDOWS_GNU_LINKER=$mingw-gcc-posix \
    cargo build --locked -p spirv-link-build --features cli,bundled-glslang --target $triple
for library in libstdc++-6.dll libgcc_s_seh-1.dll libwinpthread-1.dll; do
    cp "$($mingw-g++-posix -print-file-name=$library)" "$home/bin"
done

# Rust for Windows comes without the assembler that windows-sys needs, so the build script is made here.
rustc - --edition 2024 --target $triple -C linker=$mingw-gcc-posix -o "$home/bin/shader-script.exe" \
    --extern spirv_link_build="$built/libspirv_link_build.rlib" -L "$built/deps" -L target/debug/deps \
    <<<'fn main() { spirv_link_build::build() }'
export WINEPATH="Z:$home/bin;Z:$home/slang/slangtorch/bin"

toolchain=$(rustc --version | cut -d' ' -f2)-$triple
rustup toolchain install "$toolchain" --force-non-host --profile minimal --no-self-update
export WINDOWS_RUST=$(rustup show home)/toolchains/$toolchain

export TESTED_COMMAND=$home/spirv-link-build
printf '#!/bin/sh\nexec "$WINE" %q "$@"\n' "$built/spirv-link-build.exe" >"$TESTED_COMMAND"
chmod +x "$TESTED_COMMAND"

# Wine's services start with the first program, and would hold its output open.
mkdir -p "$WINEPREFIX"
wineserver --persistent
trap 'wineserver --kill' EXIT
"$WINE" wineboot >/dev/null 2>&1

tests=(windows:: build::cache build::command build::discovery build::idle build::manifest build::tables build::trees)
# These need a shell script for a compiler, another user, a named pipe or a name that is not Unicode.
for test in is_tried_only_once the_compiler_is_in_the_key edited_while_it_is_compiled a_read_only_cache unicode; do
    tests+=(--skip $test)
done
cargo test --locked -p spirv-link-tests --features wine --test suite -- "${@:-${tests[@]}}"
