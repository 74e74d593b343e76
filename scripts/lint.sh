#!/usr/bin/env bash
# Runs every formatter and linter, then names those that failed. `make lint` installs them.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
cargo=${CARGO:-cargo} cache=${CARGO_TARGET_DIR:-target}/lint
failed=()
# Apart from the tests' builds, so that neither waits for the other.
export CARGO_TARGET_DIR=$cache/cargo
# Nothing is linked here, so tracy-client-sys need not compile its C++ for each set of features.
export TRACY_CLIENT_LIB=none

check() {
    echo "+ $*"
    "$@" || failed+=("$*")
}

# check_files COMMAND... -- PATHSPEC...
check_files() {
    local command=() files
    while [[ $1 != -- ]]; do
        command+=("$1")
        shift
    done
    mapfile -d '' files < <(git ls-files -z --cached --others --exclude-standard "$@")
    echo "+ ${command[*]}"
    "${command[@]}" "${files[@]}" || failed+=("${command[*]}")
}

clippy() { check "$cargo" clippy --quiet --locked "$@" -- -D warnings; }

check "$cargo" fmt --all --check
check_files shellcheck --external-sources -- '*.sh' .ci/run
check_files ruff check --quiet --cache-dir "$cache/ruff" -- '*.py'
check_files mypy --strict --ignore-missing-imports --cache-dir "$cache/mypy" -- '*.py' ':!:*tests/*'
check_files biome lint --error-on-warnings -- '*.js' '*.css'
check_files python3 scripts/check_links.py -- '*.md'
check_files python3 scripts/check_cycles.py -- '*src/lib.rs' '*src/main.rs'

forwarded=ondemand,broadcast,flush-on-exit,only-localhost
clippy --workspace --all-targets
clippy --workspace --test ports
for features in tracy tracy-0-18 capi; do
    clippy --package tracy-opencl --all-targets --features "$features"
done
for features in \
    tracy,{ondemand,broadcast,flush-on-exit,only-localhost,tracy-0-18,ocl} \
    "$forwarded" "tracy-0-18,$forwarded" tracy-remote tracy-0-18-remote \
    capi,_bundled-on-demand capi,_bundled-0-{14,13} capi,_bundled-0-{14,13},_bundled-on-demand; do
    clippy --package tracy-opencl --features "$features"
done
clippy --package tracy-opencl-example-ocl --features tracy

export RUSTDOCFLAGS='-D warnings'
check "$cargo" doc --quiet --locked --no-deps --workspace
check "$cargo" doc --quiet --locked --no-deps --package tracy-opencl --features tracy

if ((${#failed[@]})); then
    printf 'Failed: %s\n' "${failed[@]}" >&2
    exit 1
fi
