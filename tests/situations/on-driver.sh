#!/usr/bin/env bash
# Runs the real-driver situations and the launcher's tests on another driver, which it installs under FOLDER if need be.
# Usage: on-driver.sh FOLDER  pocl-cpu | intel-opencl-rt | oclgrind | rusticl
set -euo pipefail
folder=$(realpath -m "$1") driver=$2
skipped=()
# Those of the launcher's tests that need no more of a driver than the standard gives.
of_launcher=(buffer_commands_are_timed bytes_are_what_moved a_forked_child_that_exits each_process_has_its_own_files
    ctrl_c_in_a_sleep objects_that_static_destructors a_child_whose_parent)
has_usm=false

run() {
    local target=$1
    shift
    SITUATIONS_NO_ASAN=1 "${CARGO:-cargo}" test --locked --workspace --test "$target" -- --test-threads=1 "$@"
}

refuse() {
    echo "on-driver.sh: $1" >&2
    exit 2
}

case $driver in
pocl-cpu | intel-opencl-rt)
    export OCL_ICD_VENDORS=$folder/$driver/etc/OpenCL/vendors
    if [[ ! -d $OCL_ICD_VENDORS ]]; then
        command -v micromamba >/dev/null || refuse "$driver comes from conda-forge: install micromamba"
        micromamba create --yes --quiet --prefix "$folder/$driver" --override-channels --channel conda-forge "$driver"
    fi
    # Intel's driver needs a newer C++ library than the system's, which Tracy's client would load first.
    export LD_PRELOAD=$folder/$driver/lib/libstdc++.so.6
    has_usm=true
    ;;
oclgrind)
    export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so
    [[ -f $OCL_ICD_VENDORS ]] || refuse "install Debian's oclgrind package"
    # Oclgrind aborts when two threads run kernels at once, and takes many minutes over a long queue.
    skipped=(--skip threads_that_share_a_context --skip a_hundred_thousand_blocked)
    # It runs one command at a time, in the order of their calls.
    skipped+=(--skip on_an_out_of_order_queue)
    # With no probes, seconds of commands are placed by extrapolation, and a few go to an overlap row.
    skipped+=(--skip thirty_two_thousand_zones)
    ;;
rusticl)
    export OCL_ICD_VENDORS=/etc/OpenCL/vendors/rusticl.icd LP_CL=1 RUSTICL_ENABLE=llvmpipe
    [[ -f $OCL_ICD_VENDORS ]] || refuse "install Debian's mesa-opencl-icd package"
    # It has no true times to test.
    run layer --ignored rusticl
    exit
    ;;
*) refuse "unknown driver '$driver': use pocl-cpu, intel-opencl-rt, oclgrind or rusticl" ;;
esac

echo "== $driver"
run situations "${skipped[@]}" real_driver
run c_api "${skipped[@]}" queue_zones::on_an
run layer "${of_launcher[@]}"
if $has_usm; then
    run layer --ignored usm_is_saved
fi
