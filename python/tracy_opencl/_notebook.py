"""The cell magic `%%tracy_opencl`."""

from __future__ import annotations

import sys
from typing import Any, cast

from ._layer import start
from ._profile import profile


def load_ipython_extension(shell: Any) -> None:
    """What `%load_ext tracy_opencl` calls."""

    def tracy_opencl(line: str, cell: str) -> None:
        """Profile this cell, and show its page. `%%tracy_opencl NAME` keeps the profile in NAME."""
        from IPython.core.error import UsageError
        from IPython.display import display

        name = line.strip()
        if name and not name.isidentifier():
            raise UsageError(f"%%tracy_opencl takes one variable's name or nothing, not {name!r}")
        start()
        with profile() as taken:
            result = shell.run_cell(cell)
        if name:
            shell.user_ns[name] = taken
        cast("Any", display)(taken)
        # Its traceback has been shown, and the cells after this one must not run.
        if not result.success:
            raise UsageError("the profiled cell failed")

    shell.register_magic_function(tracy_opencl, "cell")


def offer_magic() -> None:
    """Importing the package in a notebook is enough."""
    ipython = sys.modules.get("IPython")
    if ipython is not None and (shell := ipython.get_ipython()) is not None:
        load_ipython_extension(shell)
