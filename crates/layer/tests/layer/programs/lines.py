"""Launches from two lines, one of them on a thread of its own."""

import threading

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.create_some_context(interactive=False)
queue = cl.CommandQueue(context)
program = cl.Program(context, "kernel void blur(global float *a) { a[0] += 1; }").build()
blur = cl.Kernel(program, "blur")
array = pyopencl.array.to_device(queue, np.ones(64, np.float32))


def solve():
    for _ in range(5):
        blur(queue, (1,), None, array.data)  # launch


def scale():
    for _ in range(3):
        array.__imul__(2)  # scale


solve()  # solve
thread = threading.Thread(target=scale)
thread.start()
thread.join()
queue.finish()  # wait
