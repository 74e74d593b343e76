#!/usr/bin/env bash
# Builds one part into FOLDER, for the Makefile and for CMake. PART.crates lists what went into it.
# CARGO_BUILD_TARGET names another system, and TARGET_TOOLS the prefix of its gcc and binutils.
# CARGO_CONFIG names a file of further settings for cargo.
# Usage: build.sh library | launcher  FOLDER  TRACY  [ON_DEMAND]
set -euo pipefail
part=$1 tracy=$3 on_demand=${4:-0}
mkdir -p "$2"
folder=$(cd "$2" && pwd -P)
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cargo=${CARGO:-cargo} target=${CARGO_TARGET_DIR:-target}
system=${CARGO_BUILD_TARGET:-$("$cargo" -vV | sed -n 's/^host: //p')}
built=$target/${CARGO_BUILD_TARGET:-}/release

case $tracy in
0.15) client=capi layer_client= ;;
0.14) client=capi,_bundled-0-14 layer_client=tracy-0-14 ;;
0.13.1) client=capi,_bundled-0-13 layer_client=tracy-0-13-1 ;;
*)
    echo "The Tracy version must be 0.15, 0.14 or 0.13.1, not \"$tracy\"" >&2
    exit 2
    ;;
esac
if [[ $on_demand == 1 ]]; then
    client+=,_bundled-on-demand
fi

mkdir -p "$target"
# Cargo writes every variant to the same file. Only Linux has flock.
exec 9>"$target/build.lock"
if [[ $OSTYPE == linux* ]]; then
    flock 9
fi

# Files are moved into place whole, since a running program may have the old ones mapped.
scratch=$(mktemp -d "$folder/build.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
touch "$scratch/.start"

compile() {
    "$cargo" "$1" --locked --release --target-dir "$target" --message-format json-render-diagnostics \
        ${CARGO_CONFIG:+--config "$CARGO_CONFIG"} "${@:2}" >"$scratch/.messages" 9>&-
    grep -o '"manifest_path":"[^"]*"' "$scratch/.messages" | cut -d '"' -f 4 | sort -u >"$folder/$part.crates"
}

# library CRATE_TYPE [RUSTC_ARGUMENTS...]
library() { compile rustc --package tracy-opencl --lib --crate-type "$1" --features "$client" -- "${@:2}"; }

case $part:$system in
library:*-linux-gnu*)
    library staticlib
    if [[ -n ${TARGET_TOOLS:-} ]]; then
        export CC=${TARGET_TOOLS}gcc LD=${TARGET_TOOLS}ld OBJCOPY=${TARGET_TOOLS}objcopy AR=${TARGET_TOOLS}ar
    fi
    scripts/seal.sh "$built/libtracy_opencl.a" exported-symbols.txt "$scratch/tracy_opencl.o"
    # shellcheck disable=SC2086 # both may hold several words
    ${CC:-cc} -shared -Wl,-soname,libtracy_opencl.so.0,-z,nodelete,-z,defs,--gc-sections ${LDFLAGS:-} \
        "$scratch/tracy_opencl.o" -lstdc++ -lpthread -ldl -lm -o "$scratch/libtracy_opencl.so.0"
    "${AR:-ar}" rcsD "$scratch/libtracy_opencl.a" "$scratch/tracy_opencl.o"
    rm "$scratch/tracy_opencl.o"
    ln -s libtracy_opencl.so.0 "$scratch/libtracy_opencl.so"
    ;;
library:*-windows-*)
    # The DLL needs none of MinGW's own.
    [[ $system == *-msvc ]] || export CXXSTDLIB=static:-bundle=stdc++
    library cdylib
    cp "$built/tracy_opencl.dll" "$scratch"
    # Both linkers read this kind of import library.
    (echo EXPORTS && cat exported-symbols.txt) >"$scratch/.def"
    llvm-dlltool -m i386:x86-64 -D tracy_opencl.dll -d "$scratch/.def" -l "$scratch/tracy_opencl.lib"
    cp "$scratch/tracy_opencl.lib" "$scratch/libtracy_opencl.dll.a"
    ;;
library:*-apple-*)
    library cdylib -C link-arg=-Wl,-install_name,@rpath/libtracy_opencl.dylib
    cp "$built/libtracy_opencl.dylib" "$scratch"
    ;;
library:*)
    library cdylib -C link-arg=-Wl,-soname,libtracy_opencl.so
    cp "$built/libtracy_opencl.so" "$scratch"
    ;;
launcher:*-linux-gnu*)
    compile build --package tracy-opencl-launcher --bins --features "$layer_client"
    cp "$built/tracy-opencl" "$scratch"
    cp "$built/libtracy_opencl_layer" "$scratch/libtracy_opencl_layer.so"
    if [[ $system == x86_64-* && $(uname -ms) == 'Linux x86_64' ]]; then
        "$scratch/tracy-opencl" write-shim "$folder/shim"
    fi
    ;;
launcher:*-windows-*)
    [[ $system == *-msvc ]] || export CXXSTDLIB=static:-bundle=stdc++
    compile build --package tracy-opencl-launcher --bins --features "$layer_client"
    cp "$built/tracy-opencl.exe" "$scratch"
    cp "$built/libtracy_opencl_layer.exe" "$scratch/libtracy_opencl_layer.dll"
    ;;
launcher:*)
    compile build --package tracy-opencl-launcher --bin tracy-opencl
    cp "$built/tracy-opencl" "$scratch"
    ;;
esac

# Dated to the start, so that a source edited during the build still counts as newer.
touch -h -r "$scratch/.start" "$scratch"/*
mv "$scratch"/* "$folder"
