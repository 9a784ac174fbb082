"""How this project calls numba."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba

F = TypeVar("F", bound=Callable[..., Any])
_INNER = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def entry(function: F) -> F:
    """Compile a function that Python calls. It is cached on disk and releases the lock."""
    return numba.njit(cache=True, nogil=True, error_model="numpy")(function)


def inner(function: F) -> F:
    """Compile a function that only compiled code may call; it is cached within its callers."""
    return numba.njit(**_INNER)(function)


def hot(function: F) -> F:
    """Like `inner`, for a function that makes no arrays and so need not count references."""
    return numba.njit(_nrt=False, **_INNER)(function)
