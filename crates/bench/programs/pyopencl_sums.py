"""Many small array operations through pyopencl."""

import time

import numpy
import pyopencl
import pyopencl.array

queue = pyopencl.CommandQueue(pyopencl.Context(pyopencl.get_platforms()[0].get_devices()[:1]))
values = pyopencl.array.zeros(queue, 4096, numpy.float32)
values += 1
start = time.perf_counter()
for _ in range(20_000):
    values += 1
assert values.get()[0] == 20_001
print("launches_ms", (time.perf_counter() - start) * 1e3)
