"""A kernel to launch. Importing this makes no OpenCL call."""

import numpy as np
import pyopencl as cl

SOURCE = """
kernel void advance(global float *x) { x[get_global_id(0)] += 1; }
kernel void other(global float *x) { x[get_global_id(0)] *= 2; }
"""


class Device:
    def __init__(self):
        self.context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
        self.queue = cl.CommandQueue(self.context)
        self.kernels = {its.function_name: its for its in cl.Program(self.context, SOURCE).build().all_kernels()}
        self.buffer = cl.Buffer(self.context, cl.mem_flags.COPY_HOST_PTR, hostbuf=np.zeros(1024, np.float32))

    def launch(self, name, times=1, **keywords):
        for _ in range(times):
            self.kernels[name](self.queue, (1024,), None, self.buffer, **keywords)


def counts(summary):
    return {entry["name"]: (entry["count"], entry["timed"]) for entry in summary["device"]}


def zones(summary):
    return {entry["name"]: (entry["count"], entry["commands"]) for entry in summary["zones"]}
