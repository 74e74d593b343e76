"""Usage: arrays.py (pyopencl | opencv | sleep)...

pyopencl's wheel brings a loader of its own, and OpenCV opens the system's.
"""

import hashlib
import sys
import time
from collections.abc import Callable

import numpy as np

alive: list[object] = []


def pyopencl() -> None:
    import pyopencl as cl

    context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
    queue = cl.CommandQueue(context)
    source = "kernel void triple(global int *a) { a[get_global_id(0)] *= 3; }"
    triple = cl.Program(context, source).build().triple
    values = np.arange(64, dtype=np.int32)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=values)
    for _ in range(7):
        triple(queue, values.shape, None, buffer)
    cl.enqueue_copy(queue, values, buffer)
    alive.extend([context, queue])
    print(values.sum(), queue.properties)


def opencv() -> None:
    import cv2

    pixels = np.arange(64 * 64).reshape(64, 64).astype(np.uint8)
    image = cv2.UMat(pixels)
    for _ in range(5):
        image = cv2.add(image, cv2.UMat(pixels))
    print(cv2.ocl.useOpenCL(), hashlib.sha256(image.get().tobytes()).hexdigest())


def sleep() -> None:
    print("ready", flush=True)
    while True:
        time.sleep(0.1)


STEPS: dict[str, Callable[[], None]] = {
    "pyopencl": pyopencl,
    "opencv": opencv,
    "sleep": sleep,
}

for step in sys.argv[1:]:
    STEPS[step]()
