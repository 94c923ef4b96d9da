# Installs the tools that the tests need. Other scripts source it, from the repository's root.

install_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "The tests need what Debian calls: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${Status}' "$package" 2>/dev/null) == *"ok installed" ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        ((EUID == 0)) || as_root=(sudo)
        "${as_root[@]}" apt-get update
        "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
    fi
}

# Slang's makers ship slangc in a Python wheel, which is a zip file. Arguments after the folder go to pip.
unpack_slang() {
    [[ ! -d $1/slangtorch/bin ]] || return 0
    python3 -m pip download --quiet --no-deps --only-binary :all: --dest "$@" "slangtorch==1.3.22"
    unzip -q -o "$1"/slangtorch-*.whl 'slangtorch/bin/*' -d "$1"
    chmod +x "$1"/slangtorch/bin/slangc*
}

install_packages spirv-tools glslang-tools glslc spirv-cross clang-15 llvm-spirv-15 \
    libvulkan1 mesa-vulkan-drivers vulkan-validationlayers \
    git make ninja-build bsdutils chromium python3-pip unzip

# A distribution's spirv-val is years old, and the current one knows more rules. Both judge.
if [[ -z ${CURRENT_SPIRV_VAL:-} ]]; then
    tools=$PWD/target/tools/spirv-tools
    if [[ ! -x $tools/bin/spirv-val ]] && command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$tools" --channel conda-forge 'spirv-tools>=2026.4' ||
            echo "micromamba could not install the current spirv-val." >&2
    fi
    [[ ! -x $tools/bin/spirv-val ]] || export CURRENT_SPIRV_VAL=$tools/bin/spirv-val
fi
if [[ -n ${CURRENT_SPIRV_VAL:-} ]]; then
    echo "Validating with spirv-val on PATH, and with $("$CURRENT_SPIRV_VAL" --version | sed -n 1p)" >&2
else
    echo "There is no current spirv-val: install micromamba, or name one in CURRENT_SPIRV_VAL." >&2
    [[ -z ${REQUIRE_CURRENT_SPIRV_VAL:-} ]] || exit 1
    echo "Validating only with spirv-val on PATH." >&2
fi

# Debian's lavapipe has no bindless tables and traces no rays. The tests of those take a current one.
if [[ -z ${CURRENT_VULKAN:-} ]]; then
    tools=$PWD/target/tools/lavapipe
    if [[ ! -d $tools/layers ]] && command -v micromamba >/dev/null; then
        micromamba create --quiet --yes --prefix "$tools" --channel conda-forge 'mesa-lavapipe>=26' vulkan-validation-layers
        cp "$tools"/share/vulkan/icd.d/lvp_icd.*.json "$tools/driver.json"
        mkdir "$tools/layers"
        sed "s|\"libVkLayer|\"$tools/lib/libVkLayer|" "$tools"/share/vulkan/explicit_layer.d/*validation.json >"$tools/layers/validation.json"
    fi
    if [[ -d $tools/layers ]]; then
        export CURRENT_VULKAN=$tools
    else
        echo "There is no micromamba, so the system's own Vulkan driver must be able to trace rays." >&2
    fi
fi

if ! command -v slangc >/dev/null; then
    unpack_slang "$PWD/target/tools/slang"
    export PATH=$PATH:$PWD/target/tools/slang/slangtorch/bin
fi
