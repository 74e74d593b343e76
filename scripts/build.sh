#!/usr/bin/env bash
# Builds one part into FOLDER, for the Makefile and for CMake. PART.crates lists what went into it.
# Usage: build.sh library | layer | launcher  FOLDER  TRACY  [ON_DEMAND]
set -euo pipefail
part=$1 tracy=$3 on_demand=${4:-0}
mkdir -p "$2"
folder=$(realpath "$2")
cd "$(dirname "${BASH_SOURCE[0]}")/.."

case $tracy in
0.15) client=capi layer_client=tracy-0-15 ;;
0.14) client=_bundled-0-14 layer_client=tracy-0-14 ;;
0.13.1) client=_bundled-0-13 layer_client=tracy-0-13-1 ;;
*)
    echo "The Tracy version must be 0.15, 0.14 or 0.13.1, not \"$tracy\"" >&2
    exit 2
    ;;
esac
if [[ $on_demand == 1 ]]; then
    client+=,_bundled-on-demand
fi

# Tracy's allocator asks for static thread-local storage, of which a process has about 1.6 kB for all
# that it loads with dlopen. We would fail to load, or make a later library fail.
export CXXFLAGS="${CXXFLAGS:-} -Dtls_model(model)="
# The client's symbols end up local, so its calls to itself may be inlined.
CXXFLAGS+=" -fno-semantic-interposition"
# A failed assertion in the client would abort the program.
CXXFLAGS+=" -DNDEBUG"
# From 0.14 the client can read our own clock, which spares it 200 ms of calibration and its error.
CXXFLAGS+=" -DTRACY_DISALLOW_HW_TIMER"
# See crates/os/src/linux/client/thread_id.rs.
CXXFLAGS+=" -Dsyscall=tracy_opencl_client_syscall"

target=${CARGO_TARGET_DIR:-target}
mkdir -p "$target"
# Cargo writes every variant to the same file.
exec 9>"$target/build.lock"
flock 9

# Files are moved into place whole, since a running program may have the old ones mapped.
scratch=$(mktemp -d "$folder/build.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
touch "$scratch/start"

# Dated to the start, so that a source edited during the build still counts as newer.
deliver() {
    touch --no-dereference --reference "$scratch/start" "$@"
    mv "$@" "$folder"
}

compile() {
    "${CARGO:-cargo}" "$@" --locked --release --target-dir "$target" \
        --message-format json-render-diagnostics >"$scratch/messages" 9>&-
    grep -o '"manifest_path":"[^"]*"' "$scratch/messages" | cut -d '"' -f 4 | sort -u >"$folder/$part.crates"
}

# link ARCHIVE SYMBOLS NAME
link() {
    scripts/seal.sh "$target/release/$1" "$2" "$scratch/tracy_opencl.o"
    # shellcheck disable=SC2086 # both may hold several words
    ${CC:-cc} -shared "-Wl,-soname,$3,-z,nodelete,-z,defs,--gc-sections" ${LDFLAGS:-} \
        "$scratch/tracy_opencl.o" -lstdc++ -lpthread -ldl -lm -o "$scratch/$3"
}

case $part in
library)
    compile rustc --package tracy-opencl --lib --crate-type staticlib --features "capi,$client"
    link libtracy_opencl.a exported-symbols.txt libtracy_opencl.so.0
    "${AR:-ar}" rcsD "$scratch/libtracy_opencl.a" "$scratch/tracy_opencl.o"
    ln -s libtracy_opencl.so.0 "$scratch/libtracy_opencl.so"
    deliver "$scratch"/libtracy_opencl.{a,so.0,so}
    ;;
layer)
    compile rustc --package tracy-opencl-layer --lib --crate-type staticlib --features "$layer_client"
    link libtracy_opencl_layer.a crates/layer/exported-symbols.txt libtracy_opencl_layer.so
    deliver "$scratch/libtracy_opencl_layer.so"
    ;;
launcher)
    TRACY_OPENCL_VIEWER=$tracy compile build --package tracy-opencl-launcher --bin tracy-opencl
    cp "$target/release/tracy-opencl" "$scratch"
    deliver "$scratch/tracy-opencl"
    ;;
esac
