# shellcheck shell=bash
# Part of setup.sh: the compilers for other systems, under target/ports.
ports=${CARGO_TARGET_DIR:-target}/ports

# conda_packages FOLDER PACKAGE...
conda_packages() {
    local folder=$ports/$1
    shift
    [[ $(cat "$folder/asked" 2>/dev/null) != "$*" ]] || return 0
    require_micromamba
    echo "Installing from conda-forge into $folder: $*"
    rm -rf "$folder"
    micromamba create --yes --quiet --prefix "$(realpath -m "$folder")" --override-channels --channel conda-forge "$@"
    echo "$*" >"$folder/asked"
}

need_other_rust() {
    local targets=(aarch64-{unknown-linux-gnu,apple-darwin,linux-android} x86_64-pc-windows-msvc wasm32-unknown-unknown)
    local packages=(rust rust-src "${targets[@]/#/rust-std-}")
    conda_packages rust "${packages[@]/%/=1.93.1}"
}

set_up_old_glibc() {
    local system
    system=linux-$(uname -m | sed s/x86_64/64/)
    need_python
    finish_system_packages
    python_packages packaging/requirements-wheel.txt
    conda_packages old-glibc "gxx_impl_$system=12" "sysroot_$system=2.17" ocl-icd
    # This compiler would have every binary look for its libraries in the compiler's own folder.
    sed -i 's/%{!static:-rpath [^}]*}//' "$ports"/old-glibc/lib/gcc/*/*/specs
}

set_up_windows() {
    need g++-mingw-w64-x86-64-posix command -v x86_64-w64-mingw32-g++
    need llvm command -v llvm-dlltool
    need_python
    finish_system_packages
    python_packages packaging/requirements-wheel.txt
    need_other_rust
}

set_up_aarch64() {
    need g++-aarch64-linux-gnu command -v aarch64-linux-gnu-g++
    finish_system_packages
    need_other_rust
}

set_up_macos() {
    need llvm command -v llvm-ar
    need_python
    finish_system_packages
    python_packages tests/ports/requirements-zig.txt
    need_other_rust
}

set_up_android() { set_up_macos; }

set_up_unprofiled() {
    finish_system_packages
    need_other_rust
}

set_up_wine() {
    need wine64 command -v wineserver
    need cmake
    need wine
    need lld command -v lld-link
    finish_system_packages
}

set_up_qemu() {
    need qemu-user command -v qemu-aarch64
    finish_system_packages
}
