"""Workers that know nothing of tracy_opencl. The first argument is how they are started."""

import multiprocessing
import sys

from device import Device


def work(times):
    device = Device()
    for _ in range(times):
        device.launch("advance")
        device.queue.finish()


if __name__ == "__main__":
    context = multiprocessing.get_context(sys.argv[1])
    if "in-a-zone" in sys.argv:
        import tracy_opencl

        tracy_opencl.zone("all").__enter__()
    alone = context.Process(target=work, args=(11,))
    alone.start()
    alone.join()
    assert alone.exitcode == 0
    # Leaving the block terminates its workers.
    with context.Pool(2) as pool:
        pool.map(work, [23, 31, 47])
