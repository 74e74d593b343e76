"""Finds the layer, and has OpenCL's loader take it."""

from __future__ import annotations

import ctypes
import os
import sys
import warnings
from ctypes import (
    c_bool,
    c_char_p,
    c_int64,
    c_size_t,
    c_uint32,
    c_uint64,
    c_void_p,
    py_object,
)
from pathlib import Path
from typing import Any

FILE_STEM = "libtracy_opencl_layer"
LAYERS = "OPENCL_LAYERS"
# Loaders cut that list at its first colon, and the layer restores it from this.
SPARE_COPY = "TRACY_OPENCL_LAYERS"


class TracingError(RuntimeError):
    """Tracing cannot start or is not on. The message says what to do."""


class Layer:
    """The functions that the layer exports for this package."""

    def __init__(self, path: str) -> None:
        def declare(library: ctypes.CDLL, name: str, result: Any, *arguments: Any) -> Any:
            function = getattr(library, f"tracy_opencl_layer_{name}")
            function.restype, function.argtypes = result, arguments
            return function

        try:
            # Giving up the interpreter's lock would cost more than a zone does.
            quick, slow = ctypes.PyDLL(path), ctypes.CDLL(path)
            self.location = declare(quick, "location", c_void_p, c_char_p, c_char_p, c_char_p, c_uint32)
            self.begin_zone = declare(quick, "begin_zone", None, c_size_t, c_void_p)
            self.end_zone = declare(quick, "end_zone", None, c_size_t, py_object, py_object, py_object)
            self.attach = declare(slow, "attach", c_char_p)
            self.is_bypassed = declare(slow, "is_bypassed", c_bool)
            self.begin_profile = declare(slow, "begin_profile", c_uint64)
            self.end_profile = declare(slow, "end_profile", None, c_uint64)
            self.ask_profile = declare(slow, "ask_profile", c_int64, c_uint64, c_bool)
            self.profile_summary = declare(slow, "profile_summary", c_char_p, c_uint64, c_bool)
            self.discard_profile = declare(slow, "discard_profile", None, c_uint64)
        except (OSError, AttributeError) as error:
            raise TracingError(f"cannot use the layer: {error}; install tracy-opencl again") from error


def installed(name: str) -> Path:
    """A file that was installed with this package, among the environment's commands."""
    # It is slow to import, and of no use with tracing off.
    from importlib import metadata

    for distribution in metadata.distributions(name="tracy-opencl"):
        for file in distribution.files or []:
            if file.name in (name, f"{name}.exe") and (path := Path(str(file.locate()))).is_file():
                return path.resolve()
    raise TracingError(f"{name} is missing; install tracy-opencl again with pip")


def inherited() -> Layer | None:
    """The layer of the launcher, or of the process that started this one."""
    paths = os.environ.get(LAYERS, "").split(os.pathsep)
    try:
        return next((Layer(path) for path in paths if Path(path).stem == FILE_STEM), None)
    except TracingError as error:
        # The variable may have come from another machine. The program must run all the same.
        warnings.warn(f"tracy_opencl's zones are off: {error}", stacklevel=2)
        return None


current = inherited()


def start(*, live: bool | None = None, stacks: bool | None = None, quiet: bool | None = None) -> None:
    """Trace this process and those that it starts, as `tracy-opencl run` does.

    Call it before the first OpenCL call. It does nothing if tracing is on, as under the launcher.
    `live=False` starts no Tracy client, `stacks=True` finds the line behind each call, and
    `quiet=True` prints no summary at exit. The `TRACY_OPENCL_` variables set the rest.
    """
    global current
    if current is not None:
        return
    if sys.platform not in ("linux", "win32"):
        raise TracingError("tracing from Python needs Linux or Windows")
    path = str(installed(FILE_STEM))
    if os.pathsep in path:
        raise TracingError(f"{LAYERS} cannot name {path}, since {os.pathsep} separates layers: install under another path")
    layer = Layer(path)
    if layer.is_bypassed():
        raise TracingError(
            "OpenCL is loaded already, and takes no layer now. Call tracy_opencl.start() before the first "
            "OpenCL call (in a notebook, restart the kernel first), or use `tracy-opencl run -- python ...`"
        )
    for name, value in {"LIVE": live, "STACKS": stacks, "QUIET": quiet}.items():
        if value is not None:
            os.environ[f"TRACY_OPENCL_{name}"] = "1" if value else "0"
    if others := os.environ.get(LAYERS):
        path = os.environ[SPARE_COPY] = os.pathsep.join([path, others])
    os.environ[LAYERS] = path
    # It reaches the loaders that ignore layers, here and in children.
    if shim := layer.attach():
        os.environ["LD_PRELOAD"] = ":".join(filter(None, [os.environ.get("LD_PRELOAD"), os.fsdecode(shim)]))
    current = layer
