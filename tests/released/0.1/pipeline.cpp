// Finds the edges in a few frames, with a zone for each step. Without TRACY_ENABLE there are none.
//
//     c++ -DTRACY_ENABLE pipeline.cpp $(pkg-config --cflags --libs tracy-opencl) -o pipeline
//     TRACY_NO_EXIT=1 ./pipeline      # waits for a viewer before it exits
#define CL_HPP_ENABLE_EXCEPTIONS
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_TARGET_OPENCL_VERSION 120
#include <CL/opencl.hpp>
#include <TracyOpenCL.h>

#include <iostream>
#include <vector>

#include "image.h"

using Filter = cl::KernelFunctor<cl::Buffer, cl::Buffer>;

static cl::Device best_device() {
    std::vector<cl::Platform> platforms;
    cl::Platform::get(&platforms);
    cl::Device best;
    for (const cl::Platform &platform : platforms) {
        std::vector<cl::Device> devices;
        platform.getDevices(CL_DEVICE_TYPE_ALL, &devices);
        for (const cl::Device &device : devices) {
            if (device.getInfo<CL_DEVICE_TYPE>() & CL_DEVICE_TYPE_GPU) return device;
            if (!best()) best = device;
        }
    }
    if (!best()) throw cl::Error(CL_DEVICE_NOT_FOUND, "clGetDeviceIDs");
    return best;
}

int main() try {
    cl::Device device = best_device();
    std::cout << "Device: " << device.getInfo<CL_DEVICE_NAME>() << std::endl;

    cl::Context context(device);
    // Zones take their times from the queue's profiling.
    cl::CommandQueue queue(context, device, CL_QUEUE_PROFILING_ENABLE);
    cl::Program program(context, KERNELS, true);
    Filter gray(program, "gray"), blur(program, "blur"), find_edges(program, "edges");
    cl::EnqueueArgs each_pixel(queue, cl::NDRange(WIDTH, HEIGHT));

    std::vector<uint8_t> rgba(4 * PIXELS), edges(PIXELS);
    cl::Buffer color(context, CL_MEM_READ_WRITE, rgba.size());
    cl::Buffer front(context, CL_MEM_READ_WRITE, PIXELS), back(context, CL_MEM_READ_WRITE, PIXELS);

    TracyCLCtx gpu = TracyCLContext(context(), device());

    int wrong = 0;
    for (int frame = 0; frame < FRAMES; frame++) {
        draw_frame(rgba.data(), frame);
        {
            // A parent covers its children, and needs no event.
            TracyCLNamedZone(gpu, whole_frame, "frame", true);
            // Each zone takes its own reference, so one variable serves them all.
            cl::Event event;
            {
                TracyCLZoneC(gpu, "upload", 0x3080c0);
                queue.enqueueWriteBuffer(color, CL_FALSE, 0, rgba.size(), rgba.data(), nullptr, &event);
                TracyCLZoneSetEvent(event());
            }
            {
                TracyCLZone(gpu, "gray");
                event = gray(each_pixel, color, front);
                TracyCLZoneSetEvent(event());
            }
            {
                TracyCLZone(gpu, "blur");
                event = blur(each_pixel, front, back);
                TracyCLZoneSetEvent(event());
            }
            {
                TracyCLZone(gpu, "edges");
                event = find_edges(each_pixel, back, front);
                TracyCLZoneSetEvent(event());
            }
            {
                TracyCLZoneC(gpu, "download", 0x30a060);
                queue.enqueueReadBuffer(front, CL_FALSE, 0, edges.size(), edges.data(), nullptr, &event);
                TracyCLZoneSetEvent(event());
            }
        }
        queue.finish();
        TracyCLCollect(gpu); // cheapest right after a wait
        wrong += count_wrong_pixels(rgba.data(), edges.data());
    }

    TracyCLDestroy(gpu);

    std::cout << FRAMES << " frames, " << wrong << " wrong pixels" << std::endl;
    return wrong ? EXIT_FAILURE : EXIT_SUCCESS;
} catch (const cl::Error &error) {
    std::cerr << error.what() << " failed: OpenCL error " << error.err() << std::endl;
    return EXIT_FAILURE;
}
