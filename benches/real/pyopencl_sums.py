"""Many small array operations through pyopencl."""

import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1]))
values = pyopencl.array.zeros(queue, 4096, numpy.float32)
for _ in range(2000):
    values += 1
assert values.get()[0] == 2000
