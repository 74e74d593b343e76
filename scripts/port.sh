#!/usr/bin/env bash
# Runs a command with the tools that build for another system, which setup.sh installs first.
# Usage: port.sh  old-glibc | windows | aarch64 | macos | android | unprofiled  COMMAND...
# With TO_SHIP=1 it optimises fully, in a folder of its own.
set -euo pipefail
port=$1
shift
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
"$root/scripts/setup.sh" "$port" >&2
tools=$(cd "$root" && realpath "${CARGO_TARGET_DIR:-target}")/ports
export PATH=$tools/../venv/bin:$PATH CARGO_TARGET_DIR=$tools/build
if [[ $port == old-glibc ]]; then
    CARGO_TARGET_DIR+=-old-glibc
elif [[ -n ${TO_SHIP:-} ]]; then
    CARGO_TARGET_DIR+=-to-ship
elif [[ $port == windows || $port == aarch64 ]]; then
    # This build is not shipped. The lowest level still inlines and drops frames, and compiles sooner.
    export CARGO_PROFILE_RELEASE_OPT_LEVEL=1 CARGO_CONFIG=$root/tests/ports/unoptimised.toml
fi

# One command at a time builds in a folder.
mkdir -p "$CARGO_TARGET_DIR"
exec 9>"$CARGO_TARGET_DIR/make.lock"
flock 9

# build_for TARGET CC CXX AR
build_for() {
    local name=${1//-/_}
    export CARGO_BUILD_TARGET=$1 "CARGO_TARGET_${name^^}_LINKER=$2" "CC_$name=$2" "CXX_$name=$3" "AR_$name=$4"
}

# with_gcc TARGET PREFIX: build.sh links the library itself, and cargo's own programs are for this machine.
with_gcc() {
    build_for "$1" "$2gcc" "$2g++" "$2ar"
    export TARGET_TOOLS=$2
}

# with_zig TARGET ZIG_TARGET
with_zig() {
    local tool
    mkdir -p "$tools/zig"
    for tool in cc c++; do
        printf '#!/bin/sh\nexec cargo-zigbuild zig %s -- -target %s "$@"\n' "$tool" "$2" >"$tools/zig/$2-$tool"
        chmod +x "$tools/zig/$2-$tool"
    done
    build_for "$1" "$tools/zig/$2-cc" "$tools/zig/$2-c++" llvm-ar
}

if [[ $port != old-glibc ]]; then
    # rustup may have no other target, and this release has all of them in conda-forge.
    export PATH=$tools/rust/bin:$PATH CARGO=$tools/rust/bin/cargo RUSTC=$tools/rust/bin/rustc
    unset RUSTUP_TOOLCHAIN
    # Only Windows needs this, but the ports share their macro crates, which a change of it would rebuild.
    export RUSTC_BOOTSTRAP=1
fi

case $port in
old-glibc) with_gcc "$(uname -m)-unknown-linux-gnu" "$tools/old-glibc/bin/$(uname -m)-conda-linux-gnu-" ;;
windows)
    with_gcc x86_64-pc-windows-gnu x86_64-w64-mingw32-
    # conda-forge has only the source of this target's standard library.
    export CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
    export CXXSTDLIB=static:-bundle=stdc++
    export CXXFLAGS_x86_64_pc_windows_gnu=-DRelationProcessorDie='LOGICAL_PROCESSOR_RELATIONSHIP(5)'
    ;;
aarch64) with_gcc aarch64-unknown-linux-gnu aarch64-linux-gnu- ;;
macos) with_zig aarch64-apple-darwin aarch64-macos.11.0-none ;;
android)
    with_zig aarch64-linux-android aarch64-linux-musl
    # Empty stand-ins for the NDK's libraries, whose functions the device supplies.
    for library in "$tools"/zig/lib{c++_shared,log}.so; do
        [[ -e $library ]] || "$tools/zig/aarch64-linux-musl-cc" -shared -x c /dev/null -o "$library"
    done
    export CARGO_TARGET_AARCH64_LINUX_ANDROID_RUSTFLAGS=-L$tools/zig
    ;;
esac
"$@" 9>&-
