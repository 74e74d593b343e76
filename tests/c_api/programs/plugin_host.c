/* Loads, runs and unloads each plugin that its arguments name. It knows nothing of tracy-opencl. */
#define CL_TARGET_OPENCL_VERSION 300
#include <CL/cl.h>
#include <dlfcn.h>

#include "device.h"

#ifdef OWN_CLIENT
#include <tracy/TracyC.h>
#endif

int main(int argc, char **argv) {
    static Device d;
    open_device(&d);
#ifdef OWN_CLIENT
    TracyCZoneN(host, "host", 1);
    TracyCZoneEnd(host);
#endif
    for (int i = 1; i < argc; i++) {
        void *plugin = dlopen(argv[i], RTLD_NOW | RTLD_LOCAL);
        CHECK(plugin);
        ((void (*)(Device *))dlsym(plugin, "run_plugin"))(&d);
        CHECK(dlclose(plugin) == 0);
    }
    puts("unloaded");
    fflush(stdout);
    return 0;
}
