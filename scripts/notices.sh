#!/usr/bin/env bash
# Prints the licences of the crates in the lists that build.sh wrote, and of the code they carry.
# Usage: notices.sh PART.crates...
set -euo pipefail
root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
declare -A first_title

# notice TITLE TEXT
notice() {
    local key
    key=$(sha256sum <<<"$2")
    printf '\n======== %s ========\n\n' "$1"
    if [[ -n ${first_title[$key]:-} ]]; then
        echo "The same text as ${first_title[$key]}."
    else
        first_title[$key]=$1
        echo "$2"
    fi
}

# These parts of Tracy's client have their notice in the comment at their top.
tracy_client() {
    local crate=$1 name=$2 file
    for file in LICENSE libbacktrace/LICENSE; do
        notice "$name/tracy/$file" "$(cat "$crate/tracy/$file")"
    done
    for file in common/tracy_lz4.cpp client/tracy_SPSCQueue.h client/tracy_rpmalloc.cpp; do
        notice "$name/tracy/$file" "$(sed -n '/^\/\*/,$p; /\*\//q' "$crate/tracy/$file")"
    done
    file=client/tracy_concurrentqueue.h
    notice "$name/tracy/$file" "$(sed -n '/^#/q; /Simplified BSD/,$p' "$crate/tracy/$file")"
}

echo "tracy-opencl's binaries contain the Tracy profiler's client and Rust's standard library"
echo "(MIT OR Apache-2.0), and were built with the crates below. They may also contain parts of"
echo "GCC's libstdc++ (GPL-3.0 WITH GCC-exception-3.1)."

manifests=$(sort -u "$@")
while read -r manifest; do
    crate=${manifest%/*} name=$(basename "$crate")
    case $crate in "$root" | "$root"/crates/*) continue ;; esac
    if [[ $name == tracy-client-sys* ]]; then
        tracy_client "$crate" "$name"
    fi
    notice "$name" "$(grep -E '^(name|version|license) = ' "$manifest" | head -n 3)"
    for file in "$crate"/{LICEN[SC]E,COPYING,COPYRIGHT,NOTICE}*; do
        if [[ -f $file ]]; then
            notice "$name/${file##*/}" "$(cat "$file")"
        fi
    done
done <<<"$manifests"
