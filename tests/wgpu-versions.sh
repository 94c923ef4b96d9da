#!/usr/bin/env bash
# Lints the code that is generated for the example and for tests/apps/renderer.rs with each wgpu that
# we serve, and for the web. It draws with the oldest; tests/run.sh draws with the newest.
# Arguments name other versions to draw with.
set -euo pipefail
cd "$(dirname "$0")/.."
source tests/install.sh
checkout=$PWD
drawing=" ${*:-27} "

cargo build --quiet --locked --workspace --features example-app/ash,spirv-link-apps/vulkan --bin spirv-link-cli
project=$checkout/target/wgpu-versions/project
export CARGO_TARGET_DIR=$checkout/target/wgpu-versions CARGO_PROFILE_DEV_DEBUG=false

# Makes a crate that depends on the version $1 with the backend $2. The build must find that version.
# With the profile $3 as `dev`, the example has live reload.
make_project() {
    rm -rf "$project"
    mkdir -p "$project/src"
    cd "$project"
    cat >Cargo.toml <<END
[package]
name = "with-wgpu-$1"
edition = "2024"

[dependencies]
bytemuck = { version = "1", features = ["derive", "min_const_generics"] }
half = "2"
pollster = "1"
wgpu = { version = "$1", default-features = false, features = ["std", "wgsl", "$2"] }

[lints.rust]
unexpected_cfgs = "allow"

[workspace]
END
    cp -r "$checkout"/{Cargo.lock,shaders} "$checkout/tests/apps/projects" .
    mkdir example
    sed '/^\[generate\]/a live = true' "$checkout/example-app/spirv-link.toml" >example/spirv-link.toml
    echo "[packages]
noise_shaders.path = '$checkout/example-app/noise-shaders'" >>example/spirv-link.toml
    "$checkout/target/debug/spirv-link-cli" build --quiet --manifest example --out-dir out/example --profile "$3"
    "$checkout/target/debug/spirv-link-cli" build --quiet --manifest projects/renderer.toml --out-dir out/renderer
    cat >build.rs <<END
fn main() {
    println!("cargo::rustc-env=OUT_DIR={}/out", env!("CARGO_MANIFEST_DIR"));
    if $( (($1 < 31)) && echo true || echo false) {
        println!("cargo::rustc-cfg=wgpu_version\ncargo::rustc-cfg=wgpu_version=\"$1\"");
    }
}
END
    cat >src/lib.rs <<END
pub mod example { include!("../out/example/shaders.rs"); }
pub mod generated { include!("../out/renderer/shaders.rs"); }
#[cfg(test)]
#[path = "$checkout/tests/apps/renderer.rs"]
mod renderer;
END
}

for version in 27 28 29 30 31; do
    echo "wgpu $version" >&2
    make_project $version vulkan dev
    cargo clippy --quiet --all-targets -- -D warnings
    [[ $drawing != *" $version "* ]] || cargo test --quiet --lib
done

# Take the web's standard library from rustup if it has that, or else Rust with it from conda-forge.
web=wasm32-unknown-unknown
if [[ ! -d $(rustc --print target-libdir --target $web) ]]; then
    toolchain=$checkout/target/tools/rust-wasm
    [[ -x $toolchain/bin/cargo ]] ||
        micromamba create --yes --prefix "$toolchain" --channel conda-forge 'rust>=1.95' rust-std-$web
    export PATH=$toolchain/bin:$PATH RUSTC=$toolchain/bin/rustc
fi
echo "wgpu 31 on the web" >&2
make_project 31 webgpu release
cargo check --quiet --target $web
