"""Writing files atomically."""

import errno
import gzip
import io
import os
import sys
import uuid
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

from graphpred.errors import InputError
from graphpred.files import StrPath, is_gzipped, is_stream

_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_drafts: set[Path] = set()


@contextmanager
def atomic_write(path: StrPath, mode: str = "w") -> Iterator[IO[Any]]:
    """Write a file that replaces `path` only once it is whole.

    `mode` is ``"w"`` (UTF-8, line ends as written) or ``"wb"``. A ``.gz`` path is compressed.
    """
    with _replacing(Path(path)) as raw:
        packed: Any = gzip.GzipFile("", "wb", 6, raw, mtime=0) if is_gzipped(path) else raw
        with packed if mode == "wb" else io.TextIOWrapper(packed, "utf-8", newline="") as stream:
            yield stream


def text_output(path: StrPath | None) -> AbstractContextManager[IO[str]]:
    """`atomic_write`, or standard output where there is no path."""
    return nullcontext(sys.stdout) if path is None else atomic_write(path)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    if is_stream(path):
        with open(path, "wb") as stream:
            yield stream
        return
    target = path.resolve()
    if not target.parent.is_dir():
        raise InputError(f"cannot write {path}: the folder {target.parent} does not exist")
    if target.is_dir():
        raise InputError(f"cannot write {path}: it is a folder")
    draft = target.with_name(f".{uuid.uuid4().hex}.part")
    _drafts.add(draft)
    try:
        with open(draft, "xb") as stream:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            yield stream
        with open(draft, "r+b") as stream:
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        if error.filename == str(draft) or error.errno in _NO_ROOM:
            raise OSError(error.errno, error.strerror, str(path)) from error
        raise
    finally:
        draft.unlink(missing_ok=True)
        _drafts.discard(draft)


def discard_drafts() -> None:
    """Delete what `atomic_write` has not finished, for a process that is about to be ended."""
    for draft in list(_drafts):
        draft.unlink(missing_ok=True)
