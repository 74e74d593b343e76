"""Traces itself with the Python package: pyopencl, which links the loader, and OpenCV, which opens it."""

import cv2
import numpy
import pyopencl
import tracy_opencl

tracy_opencl.start(live=False, stacks=True)
context = pyopencl.Context(pyopencl.get_platforms()[0].get_devices())
queue = pyopencl.CommandQueue(context)
kernel = pyopencl.Program(context, "kernel void nothing() {}").build().nothing
with tracy_opencl.profile() as profile, tracy_opencl.zone("both"):
    for _ in range(7):
        kernel(queue, (1,), None)  # the launch
    queue.finish()
    cv2.bitwise_not(cv2.UMat(numpy.zeros((64, 64), numpy.uint8))).get()
print(profile)
