"""Repeated blurs through OpenCV's UMat."""

import os
import time

os.environ.setdefault("OPENCV_OPENCL_DEVICE", ":ALL:")

import cv2
import numpy

assert cv2.ocl.useOpenCL(), "OpenCV finds no OpenCL device"
image = cv2.UMat(numpy.full((256, 256), 7, numpy.uint8))
image = cv2.GaussianBlur(image, (5, 5), 0)
start = time.perf_counter()
for _ in range(2000):
    image = cv2.GaussianBlur(image, (5, 5), 0)
assert image.get()[0, 0] == 7
print("launches_ms", (time.perf_counter() - start) * 1e3)
