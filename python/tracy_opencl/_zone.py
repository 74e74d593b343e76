"""Zones, as blocks and as decorators."""

from __future__ import annotations

import functools
import sys
import threading
import types
from collections.abc import Callable, Generator
from typing import Any, TypeVar, cast

from . import _layer

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.lru_cache(maxsize=4096)
def location(layer: _layer.Layer, name: str, function: str, file: str, line: int) -> int | None:
    texts = (text.replace("\0", "\\0").encode(errors="backslashreplace") for text in (name, function, file))
    return cast("int | None", layer.location(*texts, line))


class zone:
    """Covers every command that this thread enqueues inside it. It is a block or a decorator."""

    __slots__ = ("_name", "_open")

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a zone needs a name: write zone("solve") or @zone("solve")')
        self._name = name
        self._open: dict[int, list[int]] | None = None

    def __enter__(self) -> None:
        layer = _layer.current
        if layer is not None:
            caller = sys._getframe(1)
            code = caller.f_code
            place = location(layer, self._name, code.co_name, code.co_filename, caller.f_lineno)
            # One object may be entered again, and by several threads.
            if self._open is None:
                self._open = {}
            self._open.setdefault(threading.get_ident(), []).append(layer.begin_zone(place))

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if self._open is not None and _layer.current is not None:
            # A generator may leave it on another thread than it entered on.
            ids = self._open.get(threading.get_ident()) or next(filter(None, list(self._open.values())), None)
            if ids:
                _layer.current.end_zone(ids.pop())

    def __call__(self, function: Function) -> Function:
        import inspect  # It is slow to import.

        if inspect.isasyncgenfunction(function):
            raise TypeError("a zone cannot decorate an async generator: open it inside, between the yields")
        code = getattr(inspect.unwrap(function), "__code__", None) or sys._getframe(1).f_code
        source = (self._name, code.co_name, code.co_filename, code.co_firstlineno)

        def plain(*arguments: Any, **keywords: Any) -> Any:
            layer = _layer.current
            if layer is None:
                return function(*arguments, **keywords)
            opened = layer.begin_zone(location(layer, *source))
            try:
                return function(*arguments, **keywords)
            finally:
                layer.end_zone(opened)

        def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            return (yield from in_steps(function(*arguments, **keywords), source))

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            return await in_steps(function(*arguments, **keywords), source)

        wrapper: Callable[..., Any] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        return cast(Function, functools.wraps(function)(wrapper))


@types.coroutine
def in_steps(steps: Any, source: tuple[str, str, str, int]) -> Generator[Any, Any, Any]:
    """Opens a zone for each step, so that none covers what other code enqueues in between."""
    resume, value = steps.send, None
    while True:
        layer = _layer.current
        opened = layer and layer.begin_zone(location(layer, *source))
        try:
            given = resume(value)
        except StopIteration as stop:
            return stop.value
        finally:
            if layer:
                layer.end_zone(opened)
        try:
            resume, value = steps.send, (yield given)
        except BaseException as error:  # noqa: BLE001 - it is thrown on, into the function
            resume, value = steps.throw, error
