// As a DLL, it destroys its context in a static destructor. As a program, it calls that DLL.
#ifdef PROGRAM
#include <windows.h>

int main(int, char **argv) {
    reinterpret_cast<void (*)()>(GetProcAddress(LoadLibraryA(argv[1]), "set_up"))();
}
#else
#define CL_TARGET_OPENCL_VERSION 120
#include <TracyOpenCL.h>

struct Runtime {
    TracyCLCtx gpu;

    Runtime() {
        cl_platform_id platform;
        cl_device_id device;
        clGetPlatformIDs(1, &platform, nullptr);
        clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 1, &device, nullptr);
        gpu = TracyCLContext(clCreateContext(nullptr, 1, &device, nullptr, nullptr, nullptr), device);
    }

    ~Runtime() {
        { TracyCLZone(gpu, "late"); }
        TracyCLCollect(gpu);
        TracyCLDestroy(gpu);
    }
};

extern "C" __declspec(dllexport) void set_up() { static Runtime runtime; }
#endif
