"""Each function is a scenario, named in the first argument."""

import asyncio
import contextlib
import signal
import sys
import threading
import time

import pyopencl as cl
import tracy_opencl
from device import Device, counts, zones


@tracy_opencl.zone("decorated")
def decorated(device):
    device.launch("other", 2)
    return "result"


def refusal(action):
    try:
        action()
    except tracy_opencl.TracingError as error:
        return str(error)
    raise AssertionError("no error")


def interrupts():
    """An alarm stands in for Ctrl-C, since it can come at any moment."""
    tracy_opencl.start(live=False, quiet=True)
    device = Device()
    signal.signal(signal.SIGALRM, signal.default_int_handler)
    for attempt in range(300):
        with contextlib.suppress(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_REAL, 0.001 + attempt * 1e-6)
            while signal.getitimer(signal.ITIMER_REAL)[0] > 0:
                with tracy_opencl.profile(), tracy_opencl.zone("interrupted"):
                    pass
            time.sleep(30)
            raise AssertionError("an interrupt was lost")
    with tracy_opencl.profile() as profile, tracy_opencl.zone("after"):
        device.launch("advance")
    assert zones(profile.summary) == {"after": (1, 1)}, profile.summary["zones"]


def one_block():
    tracy_opencl.start(stacks=True)
    device = Device()
    device.launch("advance", 5)
    with tracy_opencl.profile() as profile:
        with tracy_opencl.zone("solve"):
            device.launch("advance", 7)
            assert decorated(device) == "result"
        device.launch("advance")
    device.launch("advance", 11)
    summary = profile.summary
    assert counts(summary) == {"advance": (8, 8), "other": (2, 2)}, summary
    assert zones(summary) == {"solve": (1, 9), "decorated": (1, 2)}, summary
    assert summary["complete"] and summary["memory"]["peak_bytes"] == 4096, summary
    assert "clCreateContext" not in str(summary["host"])
    # Both were told before the block.
    assert "x[get_global_id(0)] += 1" in str(summary["device"]) and "device.py" in str(summary["sites"])
    assert "solve" in str(profile) and "solve" in profile.html()
    device.queue.finish()


def short_block_of_a_sample():
    device = Device()
    device.launch("advance", 5)
    with tracy_opencl.profile() as profile:
        device.launch("advance", 3)
    count, timed = counts(profile.summary)["advance"]
    assert count == 3 and timed >= 1, profile.summary
    device.queue.finish()


def earlier_command():
    tracy_opencl.start()
    device = Device()
    gate = cl.UserEvent(device.context)
    device.launch("advance", wait_for=[gate])
    with tracy_opencl.profile() as profile:
        time.sleep(0.01)
    # The first is over once another begins, whenever it is read.
    with tracy_opencl.profile() as second:
        time.sleep(0.01)
    read_early = second.summary
    gate.set_status(0)
    device.queue.finish()
    for summary in (read_early, profile.summary):
        assert counts(summary) == {} and summary["untimed"] == {}, summary
        assert summary["breakdown"][0]["unknown_ns"] == summary["overview"]["wall_ns"], summary


def beside_a_busy_thread():
    def keep_busy():
        while not done.is_set():
            device.launch("other", 20)
            device.queue.finish()

    tracy_opencl.start()
    device, done = Device(), threading.Event()
    thread = threading.Thread(target=keep_busy, daemon=True)
    thread.start()
    for _ in range(300):
        with tracy_opencl.profile() as profile:
            time.sleep(0.001)
        count, timed = counts(profile.summary).get("other", (0, 0))
        assert count == timed and profile.summary["untimed"] == {}, profile.summary
    done.set()
    thread.join()


def too_many_open_zones():
    with contextlib.ExitStack() as stack:
        for _ in range(300):
            stack.enter_context(tracy_opencl.zone("request"))


def nested_blocks_and_threads():
    tracy_opencl.start()
    with tracy_opencl.profile() as outer, tracy_opencl.zone("from the start"):
        device = Device()
        with tracy_opencl.profile() as inner:
            thread = threading.Thread(target=device.launch, args=("other", 3))
            thread.start()
            thread.join()
        device.launch("advance", 2)
    assert counts(inner.summary) == {"other": (3, 3)}
    assert counts(outer.summary) == {"other": (3, 3), "advance": (2, 2)}
    assert zones(outer.summary) == {"from the start": (1, 2)}


def commands_that_outlast_the_block():
    tracy_opencl.start()
    device = Device()
    gate = cl.UserEvent(device.context)
    with tracy_opencl.profile() as late:
        device.launch("advance", 2, wait_for=[gate])
    with tracy_opencl.profile() as never:
        device.launch("other")
    tracy_opencl._profile.PATIENCE_SECONDS = 0.1
    assert counts(never.summary) == {"other": (1, 0)} and never.summary["untimed"] == {"unfinished at the end": 1}
    tracy_opencl._profile.PATIENCE_SECONDS = 60
    gate.set_status(0)
    assert counts(late.summary) == {"advance": (2, 2)}
    # The gate held them for the 0.1 s that `never` was waited for.
    assert late.summary["overview"]["wall_ns"] > 100_000_000
    assert late.summary["breakdown"][0]["kernels_ns"] > 0
    device.queue.finish()


def generators_and_coroutines():
    @tracy_opencl.zone("generator")
    def generator():
        device.launch("advance")
        device.launch("advance", (yield))
        yield

    @tracy_opencl.zone("coroutine")
    async def coroutine():
        device.launch("advance")
        await asyncio.sleep(0)
        return 7

    async def beside():
        device.launch("other")

    async def both():
        return await asyncio.gather(coroutine(), beside())

    tracy_opencl.start()
    device = Device()
    with tracy_opencl.profile() as profile:
        steps = generator()
        next(steps)
        device.launch("other")
        steps.send(2)
        assert asyncio.run(both()) == [7, None]
    assert zones(profile.summary) == {"generator": (2, 3), "coroutine": (2, 1)}


def tracing_off():
    device = Device()
    with tracy_opencl.zone("unseen"):
        assert decorated(device) == "result"
    device.queue.finish()
    with open("/proc/self/maps") as maps:
        assert "tracy_opencl_layer" not in maps.read()
    assert "call tracy_opencl.start()" in refusal(tracy_opencl.profile().__enter__)
    assert "before the first OpenCL call" in refusal(tracy_opencl.start)


def zones_alone():
    device = Device()
    with tracy_opencl.zone("<größe>\0"):
        device.launch("advance", 3)
        decorated(device)
    device.queue.finish()


globals()[sys.argv[1]]()
