"""How this project calls numba."""

import _signal as signal  # the public wrapper adds 13 µs to a call, for its enums
import logging
import sys
import threading
from collections.abc import Callable
from typing import Any, TypeVar, get_origin

import numba
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher

F = TypeVar("F", bound=Callable[..., Any])
_INNER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


class _CompilationNotice(event.Listener):
    """Tells a waiting user, once, why nothing seems to happen."""

    given = False

    def on_start(self, _: Any) -> None:
        if not self.given and sys.stderr is not None and sys.stderr.isatty():
            self.given = True
            logging.getLogger(__name__).info("Compiling, which is needed once after installing")

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _CompilationNotice())


class _Uninterrupted(CPUDispatcher):
    """Holds Ctrl-C back until the call has returned.

    numba runs Python code to build a tuple of arrays, and crashes if that code is interrupted.
    """

    def __call__(self, *arguments: Any, **options: Any) -> Any:
        is_main = threading.current_thread() is threading.main_thread()
        if not (is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler):
            return super().__call__(*arguments, **options)
        caught: list[int] = []

        def hold(number: int, frame: Any) -> None:
            if global_compiler_lock.is_locked():  # compiling takes long, and is safe to stop
                raise KeyboardInterrupt
            caught.append(number)

        signal.signal(signal.SIGINT, hold)
        try:
            return super().__call__(*arguments, **options)
        finally:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            if caught:
                raise KeyboardInterrupt


def entry(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the lock."""
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    result = function.__annotations__.get("return")
    if isinstance(compiled, CPUDispatcher) and (
        get_origin(result) is tuple or hasattr(result, "_fields")
    ):
        compiled.__class__ = _Uninterrupted
    return compiled


def inner(function: F) -> F:
    """Compile a function that only compiled code may call; it is cached within its callers."""
    return numba.njit(**_INNER)(function)


def hot(function: F) -> F:
    """Like `inner`, for a function that makes no arrays and so need not count references."""
    return numba.njit(_nrt=False, **_INNER)(function)
