"""Launches kernels of inspected.cl once each. They all take the same arguments.

The arguments are the names of the kernels.
"""

import sys
from pathlib import Path

import numpy as np
import pyopencl as cl

SIDE = 64
COUNT = SIDE * SIDE

folder = Path(__file__).parent
context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
options = ["-I", str(folder), "-D", "ROUNDS=10"]
program = cl.Program(context, (folder / "inspected.cl").read_text()).build(options)
flags = cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR
numbers = (np.arange(4 * COUNT) % 251).astype(np.float32)

for name in sys.argv[1:]:
    # The two buffers lie side by side, so that an overrun of the first is still inside memory of the kernel's.
    whole = cl.Buffer(context, flags, hostbuf=numbers)
    y, x = (whole.get_sub_region(4 * COUNT * index, 4 * COUNT) for index in (1, 2))
    sizes = ((SIDE, SIDE), (16, 16)) if name.endswith("_2d") else ((COUNT,), (64,))
    cl.Kernel(program, name)(queue, *sizes, y, x, np.int32(SIDE), cl.LocalMemory(1024))
    queue.finish()
