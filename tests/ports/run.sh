#!/usr/bin/env bash
# Builds for one other system and tests there, after setting up what runs its programs.
# Usage: run.sh  windows | aarch64 | macos | android | unprofiled  [FILTER]
set -euo pipefail
port=$1 filter=${2:-}
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
home=$(realpath -m "${CARGO_TARGET_DIR:-target}/ports/$port")
echo "== $port"

# tests TARGET ARGUMENTS...
tests() { "${CARGO:-cargo}" test --locked --workspace --test "$1" -- "${@:2}"; }

# Those that rest on the system's clocks, threads, modules, sockets or exit. The others run the same code on every system.
of_the_system=(
    clocks::real_driver
    lifetime::real_driver
    rows::real_driver::{passing_threads,threads_beyond_the_rows,threads_that_share}
    viewers::real_driver
    volume::real_driver::{thirty_two_thousand_zones,zones_arrive_without_collect}
)
[[ -z $filter ]] || of_the_system=("$filter")

situations() { SITUATIONS_NO_ASAN=1 tests situations "${of_the_system[@]}" "$@"; }

set_up_wine() {
    local driver=$home/wheels/Library/bin
    export WINEPREFIX=$home/prefix WINEDEBUG=-all WINEDLLOVERRIDES='opencl=n;mscoree,mshtml='
    WINEPATH="$driver;$home/opencl;$(dirname "$(x86_64-w64-mingw32-g++ -print-file-name=libstdc++-6.dll)")"
    WINEPATH+=";$(dirname "$(x86_64-w64-mingw32-g++ -print-file-name=libwinpthread-1.dll)")"
    export WINEPATH
    if ! cmp --silent tests/ports/requirements-wine.txt "$home/installed"; then
        rm -rf "$home"
        mkdir -p "$home/opencl"
        python3 -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: \
            --platform win_amd64 --target "$home/wheels" --requirement tests/ports/requirements-wine.txt
        python3 tests/ports/align_sections.py "$driver"/{intelocl64,common_clang64}.dll
        ln -s /usr/include/CL "$home/wheels/Library/lib/OpenCL.lib" "$home/opencl"
        x86_64-w64-mingw32-gcc -shared tests/ports/programs/bcryptprimitives.c -o "$home/opencl/bcryptprimitives.dll"
        wine reg add 'HKLM\SOFTWARE\Khronos\OpenCL\Vendors' /v "Z:${driver//\//\\}\\intelocl64.dll" /t REG_DWORD /d 0 /f
        wineserver --wait
        cp "$driver/OpenCL.dll" "$WINEPREFIX/drive_c/windows/system32/opencl.dll"
        cp tests/ports/requirements-wine.txt "$home/installed"
    fi
    # Python does not look for DLLs on PATH.
    cp --update "$home/opencl/bcryptprimitives.dll" "$WINEPREFIX/drive_c/windows/system32"
    if ! cmp --silent tests/ports/requirements-wine-python.txt "$home/python/installed"; then
        rm -rf "$home/python"
        micromamba create --yes --quiet --prefix "$home/python" --platform win-64 --override-channels --channel conda-forge python=3.11
        python3 -m pip install --quiet --disable-pip-version-check --no-deps --only-binary :all: --python-version 3.11 \
            --platform win_amd64 --target "$home/python/Lib/site-packages" --requirement tests/ports/requirements-wine-python.txt
        cp tests/ports/requirements-wine-python.txt "$home/python/installed"
    fi
    python3 tests/ports/unelevated_wine.py "$home/unelevated"
    # Started by a test, Wine's own processes would hold on to that test's pipes.
    wineserver --persistent
    trap 'wineserver --kill' EXIT
    wine wineboot
}

# Debian's arm64 PoCL, unpacked apart from the machine's own packages.
set_up_qemu() {
    export QEMU_LD_PREFIX=$home/root OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd POCL_CACHE_DIR=$home/kernels
    # PoCL looks for its files beside itself, by calls that qemu does not redirect.
    export QEMU_SET_ENV=LD_LIBRARY_PATH=$home/root/usr/lib/aarch64-linux-gnu
    # It links each kernel with the linker of this name.
    mkdir -p "$home/bin"
    printf '#!/bin/sh\nexec aarch64-linux-gnu-ld "$@" -L%s\n' "$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)")" |
        install /dev/stdin "$home/bin/aarch64-unknown-linux-gnu-ld"
    export PATH=$PATH:$home/bin
    [[ ! -e $home/installed ]] || return 0
    local apt=(apt-get -qq -o APT::Architecture=arm64 -o APT::Architectures=arm64 -o "Dir::State=$home/state"
        -o "Dir::State::status=$home/state/status" -o "Dir::Cache=$home/cache" -o APT::Sandbox::User="$(id -un)")
    mkdir -p "$home"/{state/lists/partial,cache/archives/partial,opencl}
    touch "$home/state/status"
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends pocl-opencl-icd ocl-icd-libopencl1
    find "$home/cache" -name '*.deb' -exec dpkg-deb --extract {} "$home/root" \;
    ln -sf "$home/root/usr/lib/aarch64-linux-gnu/libOpenCL.so.1" "$home/opencl/libOpenCL.so"
    touch "$home/installed"
}

scripts/setup.sh "$port"
case $port in
windows)
    scripts/setup.sh wine
    set_up_wine
    export TESTKIT_SYSTEM=windows
    situations --skip a_forked_child
    tests ports "${filter:-windows::}"
    ;;
aarch64)
    scripts/setup.sh qemu
    set_up_qemu
    export TESTKIT_SYSTEM=aarch64
    situations
    tests ports "${filter:-aarch64::}"
    ;;
*) tests ports "${filter:-$port::}" ;;
esac
