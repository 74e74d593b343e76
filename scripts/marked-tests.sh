#!/usr/bin/env bash
# Runs the workspace's tests that are marked #[ignore = "run by `COMMAND`"], and fails if there is none.
# Usage: marked-tests.sh COMMAND
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
mark="run by \`$1\`"

tests() { "${CARGO:-cargo}" test --locked --no-fail-fast --workspace --tests "$@"; }

ignored=$(tests --quiet -- --ignored --list | sed -n 's/: test$//p')
mapfile -t names <<<"$ignored"
# The list has no reasons. A test gives its reason when it is asked for and not run.
marked=$(tests --quiet -- --format pretty --exact "${names[@]}" | sed -n "s/^test \([^ ]*\) .*ignored, $mark$/\1/p")
if [[ -z $marked ]]; then
    echo "No test is marked #[ignore = \"$mark\"]" >&2
    exit 1
fi
mapfile -t names <<<"$marked"
tests -- --ignored --exact "${names[@]}"
