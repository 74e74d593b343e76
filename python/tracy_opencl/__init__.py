"""Profile OpenCL from Python, with pyopencl or any other library.

    tracy_opencl.start()
    with tracy_opencl.profile() as profile:
        with tracy_opencl.zone("solve"):
            ...
    print(profile)
"""

from ._layer import TracingError, start
from ._notebook import load_ipython_extension, offer_magic
from ._profile import Profile, profile
from ._zone import zone

__all__ = ["Profile", "TracingError", "load_ipython_extension", "profile", "start", "zone"]

offer_magic()
