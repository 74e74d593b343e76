"""The summary of one block."""

from __future__ import annotations

import json
import math
import time
import warnings
import weakref
from pathlib import Path
from typing import TYPE_CHECKING, Any

from . import _layer
from ._layer import TracingError

if TYPE_CHECKING:
    from typing_extensions import Self

# A command that waits for the program's own next step never finishes while we wait.
PATIENCE_SECONDS = 10
POLL_SECONDS = 0.002

# What the layer answers, if not how many commands are unfinished.
READY = 0
NO_ANSWER_YET = -1
FAILURES = {
    -2: "this profile belongs to the process that this one was forked from",
    -3: "a profile needs the process that reads the records, which could not start or was killed",
    -4: "this profile was lost, since the process that reads the records was too far behind",
}

# The handles that the layer still keeps, and which of their profiles are gone. A finalizer written in Python would
# swallow an interrupt, so those are discarded when the next one begins.
handles: dict[weakref.ref[Profile], int] = {}
gone: list[weakref.ref[Profile]] = []


class Profile:
    """What all threads of this process did with OpenCL during a `with` block."""

    def __init__(self) -> None:
        self._handle = 0
        self._has_ended = False
        self._taken: tuple[str, str] | None = None

    def __enter__(self) -> Self:
        if _layer.current is None:
            raise TracingError(
                "tracing is off: call tracy_opencl.start() before the first OpenCL call, "
                "or use `tracy-opencl run -- python ...`"
            )
        if self._handle:
            raise TracingError("a profile serves one block: call tracy_opencl.profile() again")
        self._layer = _layer.current
        while gone:
            self._layer.discard_profile(handles.pop(gone.pop()))
        self._handle = self._layer.begin_profile()
        if not self._handle:
            raise TracingError("this process is not traced: it was forked after its parent had made a context")
        handles[weakref.ref(self, gone.append)] = self._handle
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._has_ended = True
        self._layer.end_profile(self._handle)
        if self._layer.is_bypassed():
            warnings.warn(
                "nothing was traced, since this process's OpenCL loader started before tracing did, or cannot "
                "take the layer. Use `tracy-opencl run -- python ...`, and see `tracy-opencl doctor`",
                stacklevel=2,
            )

    @property
    def summary(self) -> dict[str, Any]:
        """The stored format. Reading it waits for the block's unfinished commands."""
        summary: dict[str, Any] = json.loads(self._result()[0])
        return summary

    def html(self) -> str:
        """The page, as one document."""
        import subprocess
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "summary.json").write_text(self._result()[0], encoding="utf-8")
            command = [str(_layer.installed("tracy-opencl")), "report", "--html", "page.html", "summary.json"]
            done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
            if done.returncode != 0:
                raise TracingError(done.stderr.strip())
            return Path(folder, "page.html").read_text(encoding="utf-8")

    def __str__(self) -> str:
        return self._result()[1].rstrip("\n")

    def __repr__(self) -> str:
        return str(self) if self._has_ended else object.__repr__(self)

    def _repr_html_(self) -> str | None:
        import html

        if not self._has_ended:
            return None
        # The frame keeps the page's styles and script apart from the notebook's.
        style = "width:100%;height:40em;border:0;resize:vertical"
        return f'<iframe sandbox="allow-scripts" style="{style}" srcdoc="{html.escape(self.html())}"></iframe>'

    def _result(self) -> tuple[str, str]:
        if not self._has_ended:
            raise TracingError("a profile has its summary once its `with` block has ended")
        if self._taken is None:
            self._wait()
            stored, text = (self._layer.profile_summary(self._handle, as_text).decode() for as_text in (False, True))
            self._taken = stored, text
            self._layer.discard_profile(self._handle)
        return self._taken

    def _wait(self) -> None:
        unfinished, deadline = None, math.inf
        while (answer := self._layer.ask_profile(self._handle, time.monotonic() > deadline)) != READY:
            if answer in FAILURES:
                raise TracingError(FAILURES[answer])
            if answer not in (NO_ANSWER_YET, unfinished):
                unfinished, deadline = answer, time.monotonic() + PATIENCE_SECONDS
            time.sleep(POLL_SECONDS)


def profile() -> Profile:
    """Use it as `with tracy_opencl.profile() as profile:`."""
    return Profile()
