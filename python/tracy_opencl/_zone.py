"""Zones, as blocks and as decorators."""

from __future__ import annotations

import functools
import sys
import types
from collections.abc import Callable, Generator
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar, cast

from . import _layer

Function = TypeVar("Function", bound=Callable[..., Any])


@functools.lru_cache(maxsize=4096)
def location(layer: _layer.Layer, name: str, function: str, file: str, line: int) -> int | None:
    texts = (text.replace("\0", "\\0").encode(errors="backslashreplace") for text in (name, function, file))
    return cast("int | None", layer.location(*texts, line))


def nothing(*arguments: object) -> None:
    """Stands in for the layer while tracing is off."""


class Method:
    """A method that is one call of the layer, with no Python code around it.

    An interrupt can come between any two steps of Python code, and would then leave a zone open. So `prepare` runs
    as `with` looks the method up, when nothing is open yet, and gives the call.
    """

    def __init__(self, prepare: Callable[[Any, _layer.Layer], Callable[..., None]]) -> None:
        self._prepare = prepare

    def __get__(self, block: object, kind: object = None) -> Callable[..., None]:
        if block is None:
            # As `contextlib.ExitStack` asks for it.
            return lambda block, *arguments: self.__get__(block)(*arguments)
        return nothing if _layer.current is None else self._prepare(block, _layer.current)


class Block:
    """A zone whose place in the source is known. One object may be entered again, and by several threads."""

    __slots__ = ("_source",)

    def __init__(self, source: tuple[str, str, str, int]) -> None:
        self._source = source

    def _place(self) -> tuple[str, str, str, int]:
        return self._source

    if TYPE_CHECKING:

        def __enter__(self) -> None: ...
        def __exit__(self, kind: object, error: object, traceback: object) -> None: ...

    else:
        __enter__ = Method(lambda self, layer: partial(layer.begin_zone, id(self), location(layer, *self._place())))
        __exit__ = Method(lambda self, layer: partial(layer.end_zone, id(self)))


class zone(Block):
    """Covers every command that this thread enqueues inside it. It is a block or a decorator."""

    __slots__ = ("_name",)

    def __init__(self, name: str) -> None:
        if not isinstance(name, str):
            raise TypeError('a zone needs a name: write zone("solve") or @zone("solve")')
        self._name = name

    def _place(self) -> tuple[str, str, str, int]:
        caller = sys._getframe(3)
        while caller.f_back and caller.f_globals.get("__name__") in (__name__, "contextlib"):
            caller = caller.f_back
        return self._name, caller.f_code.co_name, caller.f_code.co_filename, caller.f_lineno

    def __call__(self, function: Function) -> Function:
        import inspect  # It is slow to import.

        if inspect.isasyncgenfunction(function):
            raise TypeError("a zone cannot decorate an async generator: open it inside, between the yields")
        code = getattr(inspect.unwrap(function), "__code__", None) or sys._getframe(1).f_code
        block = Block((self._name, code.co_name, code.co_filename, code.co_firstlineno))

        def plain(*arguments: Any, **keywords: Any) -> Any:
            if _layer.current is None:
                return function(*arguments, **keywords)
            with block:
                return function(*arguments, **keywords)

        def generator(*arguments: Any, **keywords: Any) -> Generator[Any, Any, Any]:
            return (yield from in_steps(function(*arguments, **keywords), block))

        async def coroutine(*arguments: Any, **keywords: Any) -> Any:
            return await in_steps(function(*arguments, **keywords), block)

        wrapper: Callable[..., Any] = plain
        if inspect.isgeneratorfunction(function):
            wrapper = generator
        elif inspect.iscoroutinefunction(function):
            wrapper = coroutine
        return cast(Function, functools.wraps(function)(wrapper))


@types.coroutine
def in_steps(steps: Any, block: Block) -> Generator[Any, Any, Any]:
    """Opens a zone for each step, so that none covers what other code enqueues in between."""
    resume, value = steps.send, None
    while True:
        try:
            with block:
                given = resume(value)
        except StopIteration as stop:
            return stop.value
        try:
            resume, value = steps.send, (yield given)
        except BaseException as error:  # noqa: BLE001 - it is thrown on, into the function
            resume, value = steps.throw, error
