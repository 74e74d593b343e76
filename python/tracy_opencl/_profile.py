"""The summary of one block."""

from __future__ import annotations

import ctypes
import json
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
        self._handle = self._layer.begin_profile()
        if not self._handle:
            raise TracingError("this process is not traced: it was forked after its parent had made a context")
        self._discard = weakref.finalize(self, self._layer.take_profile, self._handle, _layer.Reader())
        return self

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._has_ended = True
        if self._layer.end_profile(self._handle) == 0:
            self._take()
        if self._layer.is_bypassed():
            warnings.warn(
                "nothing was traced, since this process's OpenCL loader ignores layers or started before "
                "tracing did. `tracy-opencl run -- python ...` mends both",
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
            self._take()
        if self._taken is None:
            raise TracingError("this profile belongs to the process that this one was forked from")
        return self._taken

    def _wait(self) -> None:
        before, deadline = None, 0.0
        while unfinished := self._layer.end_profile(self._handle):
            if unfinished != before:
                before, deadline = unfinished, time.monotonic() + PATIENCE_SECONDS
            elif time.monotonic() > deadline:
                return
            time.sleep(POLL_SECONDS)

    def _take(self) -> None:
        def keep(stored: int, stored_size: int, text: int, text_size: int) -> None:
            self._taken = ctypes.string_at(stored, stored_size).decode(), ctypes.string_at(text, text_size).decode()

        self._discard.detach()
        self._layer.take_profile(self._handle, _layer.Reader(keep))


def profile() -> Profile:
    """Use it as `with tracy_opencl.profile() as profile:`."""
    return Profile()
