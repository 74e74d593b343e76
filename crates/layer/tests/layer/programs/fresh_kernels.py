"""Gets a new kernel object for each launch, as many scripts do."""

import pyopencl as cl

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void blur(global float *a) { a[0] += 1; }").build()
buffer = cl.Buffer(context, cl.mem_flags.READ_WRITE, 4)
for _ in range(3000):
    program.blur(queue, (1,), None, buffer)  # launch
queue.finish()
