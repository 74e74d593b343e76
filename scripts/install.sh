#!/usr/bin/env bash
# Copies the built files under PREFIX, or takes them away again. Run it from the source's root.
# Usage: install.sh install PREFIX VERSION TRACY LIBRARY_FOLDER LAUNCHER_FOLDER NOTICES
#        install.sh uninstall PREFIX
set -euo pipefail
umask 022
action=$1 prefix=${2%/}

own_headers=$prefix/include/tracy-opencl
cmake=$prefix/lib/cmake/TracyOpenCL
docs=$prefix/share/doc/tracy-opencl

# Tracy installs a TracyOpenCL.hpp too. A file in the shared folder is ours only if it equals the
# copy in our own.
remove_headers() {
    [[ -d $own_headers ]] || return 0
    local header
    while read -r header; do
        if cmp --silent "$own_headers/$header" "$prefix/include/$header"; then
            rm "$prefix/include/$header"
        fi
    done < <(cd "$own_headers" && find . -type f | cut -c 3-)
    rm -r "$own_headers"
}

install_headers() {
    local header
    mkdir -p "$own_headers/tracy" "$prefix/include/tracy"
    while read -r header; do
        install -m 644 "include/$header" "$own_headers/$header"
        if [[ -e $prefix/include/$header || -L $prefix/include/$header ]]; then
            echo "Keeping $prefix/include/$header, which is not ours; ours is in $own_headers"
        else
            install -m 644 "include/$header" "$prefix/include/$header"
        fi
    done < <(cd include && find . -type f | cut -c 3-)
}

install_all() {
    local version=$1 tracy=$2 library=$3 launcher=$4 notices=$5
    local file
    mkdir -p "$prefix"/{bin,lib/pkgconfig} "$cmake" "$docs"
    # Each system has some of these.
    for file in "$launcher"/{tracy-opencl,tracy-opencl.exe,libtracy_opencl_layer.dll} "$library"/tracy_opencl.dll; do
        [[ ! -e $file ]] || install -m 755 "$file" "$prefix/bin"
    done
    for file in "$library"/libtracy_opencl.{so.0,dylib}; do
        [[ ! -e $file ]] || install -m 755 "$file" "$prefix/lib"
    done
    for file in "$library"/{libtracy_opencl.{a,dll.a},tracy_opencl.lib}; do
        [[ ! -e $file ]] || install -m 644 "$file" "$prefix/lib"
    done
    if [[ -e $library/libtracy_opencl.so.0 ]]; then
        ln -sf libtracy_opencl.so.0 "$prefix/lib/libtracy_opencl.so"
        install -D -m 755 -t "$prefix/lib/tracy-opencl" "$launcher/libtracy_opencl_layer.so"
        if [[ -d $launcher/shim ]]; then
            cp -RP --remove-destination "$launcher/shim" "$prefix/lib/tracy-opencl"
            chmod -R a+rX "$prefix/lib/tracy-opencl/shim"
        fi
        # The command that pip or cargo put there has just been replaced, and would find their layer first.
        file=$prefix/bin/libtracy_opencl_layer
        [[ ! -e $file ]] || install -m 755 "$launcher/libtracy_opencl_layer.so" "$file"
    elif [[ -e $library/libtracy_opencl.so ]]; then
        install -m 755 "$library/libtracy_opencl.so" "$prefix/lib"
    fi
    remove_headers
    install_headers
    install -m 644 LICENSE-MIT LICENSE-APACHE "$notices" "$docs"
    install -m 644 packaging/TracyOpenCLTargets.cmake "$cmake"
    local fill=(sed -e "s/@VERSION@/$version/g" -e "s/@TRACY@/$tracy/g")
    "${fill[@]}" packaging/tracy-opencl.pc.in >"$prefix/lib/pkgconfig/tracy-opencl.pc"
    "${fill[@]}" packaging/TracyOpenCLConfig.cmake.in >"$cmake/TracyOpenCLConfig.cmake"
    "${fill[@]}" packaging/TracyOpenCLConfigVersion.cmake.in >"$cmake/TracyOpenCLConfigVersion.cmake"
    echo "Installed tracy-opencl $version, for a Tracy $tracy viewer, in $prefix"
}

uninstall_all() {
    remove_headers
    rm -f "$prefix"/bin/{tracy-opencl{,.exe},tracy_opencl.dll,libtracy_opencl_layer.dll} \
        "$prefix"/lib/{libtracy_opencl.{a,so,so.0,dylib,dll.a},tracy_opencl.lib,pkgconfig/tracy-opencl.pc}
    rm -rf "$prefix/lib/tracy-opencl" "$cmake" "$docs"
    rmdir "$prefix/include/tracy" 2>/dev/null || true
}

"${action}_all" "${@:3}"

if [[ $EUID == 0 && -x /sbin/ldconfig && ($prefix == /usr || $prefix == /usr/local) ]]; then
    /sbin/ldconfig
fi
