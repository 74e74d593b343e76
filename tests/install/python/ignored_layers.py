"""Profiles a loader that ignores layers, which is opened before or after the start, and then in a child."""

import ctypes
import os
import subprocess
import sys

import tracy_opencl

when, path = sys.argv[1:]
# pyopencl's build of that loader crashes without it.
os.environ["PYOPENCL_HOME"] = os.getcwd()
if when == "before":
    ctypes.CDLL(path)
tracy_opencl.start(live=False, quiet=True)
loader = ctypes.CDLL(path)
with tracy_opencl.profile() as profile:
    assert loader.clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint())) == 0
calls = {call["name"]: call["count"] for call in profile.summary["host"]}
assert calls == {"clGetPlatformIDs": 1}, calls
if when != "inherited":
    subprocess.run([sys.executable, __file__, "inherited", path], env=dict(os.environ), check=True)
