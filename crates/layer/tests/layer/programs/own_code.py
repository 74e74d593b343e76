"""Computes on a thread of its own, and then sleeps. It needs no package, so that any Python runs it."""

import ctypes
import threading
import time

count = ctypes.c_uint()
ctypes.CDLL("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(count))


def größe():
    for _ in range(30):
        sum(range(1_000_000))  # compute


def rest():
    time.sleep(0.4)  # sleep


thread = threading.Thread(target=größe)
thread.start()
thread.join()  # join
rest()  # rest
