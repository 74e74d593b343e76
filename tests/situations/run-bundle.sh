#!/usr/bin/env bash
# Runs the bundled situations from the root of a checkout. The arguments are the test harness's.
# OCL_ICD_VENDORS may name the driver's library, such as libnvidia-opencl.so.1.
set -euo pipefail
bundle=$(realpath "$(dirname "${BASH_SOURCE[0]}")")
export TESTKIT_PREBUILT=$PWD CARGO_TARGET_DIR=$bundle PATH=$bundle/bin:$PATH
export CPATH=$bundle/include LIBRARY_PATH=$bundle/lib
export LD_LIBRARY_PATH=$bundle/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export RUST_TEST_THREADS=${RUST_TEST_THREADS:-1}
exec "$bundle/tests" --nocapture "$@"
