/* A layer that changes nothing. It leaves the file LOADED_MARK, to show that a loader took it. */
#include <stdio.h>
#include <string.h>

enum { CL_LAYER_API_VERSION = 0x4240, CL_LAYER_API_VERSION_100 = 100, CL_INVALID_VALUE = -30 };

int clGetLayerInfo(unsigned name, size_t size, void *value, size_t *size_ret) {
    const unsigned version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
    if (value && size >= sizeof version) memcpy(value, &version, sizeof version);
    if (size_ret) *size_ret = sizeof version;
    return 0;
}

int clInitLayer(unsigned entries, const void *target, unsigned *entries_ret, const void **dispatch_ret) {
    FILE *mark = fopen("LOADED_MARK", "w");
    if (mark) fclose(mark);
    *entries_ret = entries;
    *dispatch_ret = target;
    return 0;
}
