#!/usr/bin/env bash
# Fills BUNDLE with what the situations need beyond a checkout, a C compiler and an OpenCL driver.
# Usage: bundle.sh TARGET_DIR BUNDLE
set -euo pipefail
target=$1 bundle=$2

tests=$("${CARGO:-cargo}" test --locked -p tracy-opencl --test situations --no-run \
    --message-format json-render-diagnostics | grep -o '"executable":"[^"]*"' | cut -d '"' -f 4)
install -Ds "$tests" "$bundle/tests"
install tests/situations/run-bundle.sh "$bundle/run"
for variant in 0.15 0.15-on-demand; do
    install -Ds {"$target","$bundle"}/c/$variant/libtracy_opencl.so.0
    ln -sf libtracy_opencl.so.0 "$bundle/c/$variant/libtracy_opencl.so"
done
install -Ds {"$target","$bundle"}/release/libtracy_opencl_scripted_driver.so
install -D "$(scripts/tracy-server.sh)" "$bundle/bin/tracy-capture"

# The machine may have a driver and no development files.
install -D -m 644 -t "$bundle/include/CL" /usr/include/CL/*.h
install -D "$(cc -print-file-name=libOpenCL.so.1)" "$bundle/lib/libOpenCL.so.1"
ln -sf libOpenCL.so.1 "$bundle/lib/libOpenCL.so"
echo "In a checkout, run: $bundle/run real_driver"
