#!/usr/bin/env bash
# Installs what a task needs and the machine lacks: system packages with apt, and Python packages
# in a virtual environment under target/. Without apt it lists what is missing, and fails.
# Usage: setup.sh compilers | live | demo | test | lint | installs | micromamba | PORT, where PORT is as in port.sh
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
target=${CARGO_TARGET_DIR:-target}
venv=$target/venv
missing=() updated=false

# need PACKAGE [CHECK...]: the default check is for a program named as the package.
need() {
    local package=$1
    shift
    (($#)) || set -- command -v "$package"
    "$@" &>/dev/null </dev/null || missing+=("$package")
}

links_opencl() { c++ -x c++ - -include CL/cl.h -w -lOpenCL -o /dev/null <<<'int main() {}'; }
has_header() { c++ -x c++ -E - -include "$1" </dev/null; }
has_device() { [[ $(clinfo --list) == *Device* ]]; }
links_asan() { clang -x c - -fsanitize=address -o /dev/null <<<'int main(void) {}'; }

as_root() {
    if ((EUID == 0)); then "$@"; else sudo "$@"; fi
}

has_apt() { command -v apt-get >/dev/null; }

install_missing() {
    ((${#missing[@]})) || return 0
    # Keep collecting, so that the list is complete.
    has_apt || return 0
    echo "Installing with apt: ${missing[*]}"
    $updated || as_root apt-get update -qq
    updated=true
    as_root env DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "${missing[@]}"
    missing=()
}

need_linker() {
    need g++ command -v c++
    need binutils command -v objcopy
    install_missing
}

need_compilers() {
    need_linker
    need ocl-icd-opencl-dev links_opencl
    need opencl-clhpp-headers has_header CL/opencl.hpp
}

# Before any package that would pull in a driver of its own choice.
need_device() {
    need clinfo
    install_missing
    need pocl-opencl-icd has_device
    install_missing
}

need_python() { need python3-venv python3 -c 'import ensurepip, venv'; }

need_test_tools() {
    local program
    for program in chromium clang clpeak ffmpeg oclgrind; do
        need "$program"
    done
    need clblast-tests command -v clblast_test_xaxpy
    need clfft-client command -v clFFT-client
    need libboost-dev has_header boost/compute/version.hpp
    need libclblast-dev has_header clblast_c.h
    need libclfft-dev has_header clFFT.h
    need nodejs command -v node
    need openmpi-bin command -v mpirun
    [[ $HOSTTYPE != x86_64 ]] || need libc6-i386 test -x /lib32/libc.so.6
    install_missing
    if ! links_asan &>/dev/null; then
        local major
        major=$(clang -dumpversion 2>/dev/null | cut -d . -f 1) || true
        missing+=("libclang-rt${major:+-$major}-dev")
    fi
}

need_build_systems() {
    need cmake
    need git
    need meson
    need ninja-build command -v ninja
    need pkg-config
}

# No script can install it: Debian 12 has no such package.
require_micromamba() {
    command -v micromamba >/dev/null && return
    echo "This needs packages from conda-forge, and micromamba is not on PATH to install them." >&2
    echo "Install micromamba first. \`make\`, \`make test\` and \`make archive\` do not need it." >&2
    exit 1
}

finish_system_packages() {
    install_missing
    if ((${#missing[@]})); then
        echo "This machine has no apt. Install its equivalents of these Debian packages: ${missing[*]}" >&2
        exit 1
    fi
}

# python_packages [REQUIREMENTS...]
python_packages() {
    if [[ ! -x $venv/bin/pip ]]; then
        echo "Creating a Python environment in $venv"
        python3 -m venv "$venv"
    fi
    local file installed
    for file in "$@"; do
        installed=$venv/installed/$file
        cmp --silent "$file" "$installed" && continue
        echo "Installing from PyPI into $venv: $(grep -v '^#' "$file" | xargs)"
        "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$file"
        install -D -m 644 "$file" "$installed"
    done
}

# Only the loader in it is used, so the wheel need not suit this Python.
old_loader() {
    local file=crates/layer/tests/requirements-old-loader.txt folder=$target/old-loader
    cmp --silent "$file" "$folder/installed" && return
    echo "Installing from PyPI into $folder: $(grep -v '^#' "$file")"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --no-deps --upgrade --only-binary :all: \
        --python-version 3.7 --platform manylinux1_x86_64 --target "$folder" --requirement "$file"
    ln -sf "$(realpath "$folder"/pyopencl.libs/libOpenCL-*)" "$folder/libOpenCL.so.1"
    cp "$file" "$folder/installed"
}

# node_package NAME@VERSION: its commands go beside Python's.
node_package() {
    npm list --global --prefix "$venv" "$1" &>/dev/null && return
    echo "Installing from npm into $venv: $1"
    npm install --silent --ignore-scripts --global --prefix "$venv" "$1"
}

if ! command -v "${CARGO:-cargo}" >/dev/null; then
    echo "cargo is not on PATH. Install Rust 1.88 or later: https://rustup.rs" >&2
    exit 1
fi

# One set-up at a time, since builds for several systems may run at once. Only Linux has flock.
if [[ $OSTYPE == linux* ]]; then
    mkdir -p "$target"
    exec 9>"$target/setup.lock"
    flock 9
fi

case ${1:-} in
compilers)
    need_compilers
    finish_system_packages
    ;;
live)
    need_compilers
    need_device
    finish_system_packages
    ;;
demo)
    need_compilers
    need_device
    need_python
    finish_system_packages
    python_packages
    ;;
test)
    need_compilers
    need_device
    need_python
    need_test_tools
    finish_system_packages
    mapfile -t requirements < <(find crates tests -name requirements.txt ! -path 'tests/install/*' | sort)
    python_packages "${requirements[@]}"
    [[ $HOSTTYPE != x86_64 ]] || old_loader
    # Once, rather than inside whichever test comes first.
    PATH=$(realpath "$venv")/bin:$PATH scripts/tracy-server.sh >/dev/null
    ;;
lint)
    need_compilers
    need_python
    need git
    need npm
    need shellcheck
    finish_system_packages
    python_packages scripts/lint-requirements.txt
    node_package @biomejs/biome@2.6.12
    ;;
installs)
    need_build_systems
    need_python
    finish_system_packages
    python_packages tests/install/requirements.txt
    ;;
micromamba) require_micromamba ;;
old-glibc | windows | aarch64 | macos | android | unprofiled | wine | qemu)
    # Cargo's build scripts are for this machine.
    need_linker
    # shellcheck source=scripts/setup-ports.sh
    source scripts/setup-ports.sh
    "set_up_${1/-/_}"
    ;;
*)
    echo "Usage: setup.sh compilers | live | demo | test | lint | installs | micromamba | PORT" >&2
    exit 2
    ;;
esac
