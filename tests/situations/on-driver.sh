#!/usr/bin/env bash
# Runs the real-driver situations on another driver, which it installs under FOLDER if need be.
# Usage: on-driver.sh FOLDER  pocl-cpu | intel-opencl-rt | oclgrind  TEST_COMMAND...
set -euo pipefail
folder=$(realpath -m "$1") driver=$2
shift 2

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
    ;;
oclgrind)
    export OCL_ICD_VENDORS=/usr/lib/oclgrind/liboclgrind-rt-icd.so
    [[ -f $OCL_ICD_VENDORS ]] || refuse "install Debian's oclgrind package"
    # Oclgrind aborts when two threads run kernels at once, and takes many minutes over a long queue.
    set -- "$@" --skip threads_that_share_a_context --skip a_hundred_thousand_blocked
    ;;
*) refuse "unknown driver '$driver': use pocl-cpu, intel-opencl-rt or oclgrind" ;;
esac

echo "== $driver"
SITUATIONS_NO_ASAN=1 exec "$@" real_driver
