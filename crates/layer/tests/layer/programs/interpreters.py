"""Calls OpenCL from the main interpreter and from another, each on two threads."""

import _testcapi
import threading

CALL = """
import ctypes
def call(kind):
    kind("libOpenCL.so.1").clGetPlatformIDs(0, None, ctypes.byref(ctypes.c_uint()))
call(ctypes.PyDLL)
"""

assert _testcapi.run_in_subinterp(CALL + "call(ctypes.CDLL)") == 0
thread = threading.Thread(target=_testcapi.run_in_subinterp, args=(CALL + "call(ctypes.CDLL)",))
thread.start()
thread.join()
exec(CALL)  # noqa: S102 - it is the text above
