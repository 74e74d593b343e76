// One context, used from a C++ file and a C file.
#include "mixed.h"

int main() {
    static Device d;
    open_device(&d);
    gpu = TracyCLContext(d.context, d.id);
    gpu->Name("GPU", 3);
    {
        TracyCLZone(gpu, "cpp");
        work_in_c(gpu, &d);
    }
    finish(&d);
    TracyCLDestroy(gpu);
}
