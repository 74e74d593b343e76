#!/usr/bin/env bash
# Turns a Rust static library into one object that exports the listed symbols and nothing else, so
# that the Tracy client inside never meets a program's own.
# Usage: seal.sh LIBRARY.a SYMBOLS.txt OUTPUT.o
set -euo pipefail
library=$1 symbols=$2 output=$3

mapfile -t wanted < <(sed 's/^/--require-defined=/' "$symbols")
"${LD:-ld}" -r --force-group-allocation --gc-sections "${wanted[@]}" "$library" -o "$output.tmp"
"${OBJCOPY:-objcopy}" --keep-global-symbols="$symbols" --strip-debug \
    --remove-section=.llvmbc --remove-section=.llvmcmd "$output.tmp" "$output"
rm "$output.tmp"
