// Calls through opencl.hpp and the standard library, from functions that are inlined.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <thread>

namespace solver {
__attribute__((always_inline)) inline void step(cl::CommandQueue &queue, cl::Kernel &kernel)
{
    queue.enqueueNDRangeKernel(kernel, cl::NullRange, 1); // launch
}

__attribute__((noinline)) void solve(cl::CommandQueue &queue, cl::Kernel &kernel, int steps)
{
    while (steps--) step(queue, kernel); // step
    if (queue.finish() != CL_SUCCESS) abort(); // wait
}
}

int main()
{
    cl::Context context(CL_DEVICE_TYPE_ALL);
    cl::CommandQueue queue(context);
    cl::Program program(context, "kernel void blur(global int *a) { a[0] += 1; }");
    program.build(); // build
    cl::Buffer buffer(context, CL_MEM_READ_WRITE, 64); // allocation
    cl::Kernel kernel(program, "blur");
    kernel.setArg(0, buffer);
    solver::solve(queue, kernel, 5);
    std::thread([&] { solver::solve(queue, kernel, 2); }).join();
}
