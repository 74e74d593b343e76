// Zones around other libraries' calls, and on their wrappers' objects.
#define CL_HPP_TARGET_OPENCL_VERSION 120
#define CL_HPP_MINIMUM_OPENCL_VERSION 120
#define CL_HPP_ENABLE_EXCEPTIONS
#include <TracyOpenCL.h>

#include <CL/opencl.hpp>
#include <boost/compute/algorithm/reduce.hpp>
#include <boost/compute/container/vector.hpp>
#include <boost/compute/system.hpp>
#include <clFFT.h>
#include <clblast.h>
#include <cstdio>

namespace compute = boost::compute;

int main() {
    const size_t N = 1 << 16;
    cl::Device device = cl::Device::getDefault();
    const cl::Context context(device);
    cl::CommandQueue queue(context, device, CL_QUEUE_PROFILING_ENABLE);
    cl::Buffer numbers(context, CL_MEM_READ_WRITE, 2 * N * sizeof(float)), sum(context, CL_MEM_READ_WRITE, 4);
    cl::Program program(context, "kernel void set(global float *x, float to) { x[get_global_id(0)] = to; }", true);
    cl::KernelFunctor<cl::Buffer, float> set(program, "set");

    TracyCLCtx gpu = TracyCLContext(context, device);
    cl::Event event = TracyCLTimed(gpu, "functor", set(cl::EnqueueArgs(queue, cl::NDRange(2 * N)), numbers, 2.0f));
    {
        TracyCLZone(gpu, "event");
        queue.enqueueFillBuffer(sum, 0.0f, 0, 4, nullptr, &event);
        TracyCLZoneSetEvent(event);
    }
    {
        TracyCLQueueZone(gpu, queue, "CLBlast");
        clblast::Dot<float>(N, sum(), 0, numbers(), 0, 1, numbers(), N, 1, &queue());
    }
    float dot = 0;
    queue.enqueueReadBuffer(sum, true, 0, 4, &dot);

    clfftSetupData setup;
    clfftPlanHandle plan;
    clfftInitSetupData(&setup), clfftSetup(&setup);
    clfftCreateDefaultPlan(&plan, context(), CLFFT_2D, std::array<size_t, 2>{{16, 16}}.data());
    clfftBakePlan(plan, 1, &queue(), nullptr, nullptr);
    {
        TracyCLQueueZone(gpu, queue, "clFFT");
        clfftEnqueueTransform(plan, CLFFT_FORWARD, 1, &queue(), 0, nullptr, nullptr, &numbers(), nullptr, nullptr);
    }
    queue.finish();
    clfftDestroyPlan(&plan), clfftTeardown();
    TracyCLDestroy(gpu);

    compute::command_queue its_queue(queue());
    gpu = TracyCLContext(its_queue.get_context(), its_queue.get_device());
    compute::vector<int> ones(N, its_queue.get_context());
    int one = 1, count = 0;
    TracyCLTimed(gpu, "Boost event", its_queue.enqueue_fill_buffer(ones.get_buffer(), &one, 4, 0, 4 * N)).wait();
    {
        TracyCLQueueZone(gpu, its_queue, "Boost.Compute");
        compute::reduce(ones.begin(), ones.end(), &count, its_queue);
    }
    TracyCLDestroy(gpu);
    std::printf("dot %.0f, count %d\n", dot, count);
}
