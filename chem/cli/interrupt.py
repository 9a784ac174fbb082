"""Ctrl-C ends a command promptly, even while BLAS, a solver or the compiler holds Python up."""

import atexit
import os
import signal
import socket
import sys
import threading
import time
from contextlib import suppress
from typing import Any

_GRACE_SECONDS = 1.0
_interrupted = threading.Event()


def watch_for_interrupt() -> None:
    """From now on, Ctrl-C leaves the command a moment to stop by itself, and then ends it."""
    listener, bell = socket.socketpair()
    bell.setblocking(False)
    signal.set_wakeup_fd(bell.fileno())
    threading.Thread(target=_watch, args=(listener, bell), daemon=True).start()
    sys.unraisablehook = _report_unless_interrupt
    atexit.register(_skip_teardown)  # registered first, so it runs after the libraries' own


def _watch(listener: socket.socket, _bell_kept_open: socket.socket) -> None:
    while listener.recv(1)[0] != signal.SIGINT:
        pass
    _interrupted.set()
    time.sleep(_GRACE_SECONDS)
    # Nothing is imported here, because the main thread may hold the import's lock.
    with suppress(Exception):
        for worker in sys.modules["multiprocessing"].active_children():
            worker.terminate()
    with suppress(Exception):
        sys.modules["graphpred.output"].discard_drafts()
    if os.isatty(2):
        os.write(2, b"\x1b[?25h\n")  # a progress bar hides the cursor
    os._exit(128 + signal.SIGINT)


def _skip_teardown() -> None:
    """Unloading the libraries takes a while, and no thread can cut it short."""
    if _interrupted.is_set():
        with suppress(OSError):
            sys.stdout.flush()
        os._exit(128 + signal.SIGINT)


def _report_unless_interrupt(unraisable: Any) -> None:
    """Ctrl-C can land in a callback of the compiler, where Python would only print it."""
    if unraisable.exc_type is not KeyboardInterrupt:
        sys.__unraisablehook__(unraisable)
