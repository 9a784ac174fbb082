"""Reading text and archives, and writing files atomically."""

import errno
import gzip
import io
import os
import sys
import uuid
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any, TypeAlias

import platformdirs

from graphpred.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_LINE_CHARACTERS = 2**24
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_ENCODING_SAMPLE_BYTES = 2**22
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
UNPACKING_ERRORS = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error)
_drafts: set[Path] = set()


def extension(path: StrPath) -> str:
    """The lower-case extension that tells the format: ``.mgf`` for ``Run.MGF.gz``."""
    return Path(Path(path).name.lower().removesuffix(".gz")).suffix


def is_gzipped(path: StrPath) -> bool:
    return Path(path).suffix.lower() == ".gz"


@contextmanager
def open_binary(path: StrPath) -> Iterator[IO[bytes]]:
    """Open a file, gzipped or not, as a stream that can be rewound."""
    opener: Any = gzip.open if is_gzipped(path) else open
    try:
        with opener(path, "rb") as stream:
            yield stream if stream.seekable() else io.BytesIO(stream.read())
    except UNPACKING_ERRORS as error:
        raise InputError(f"{path} is damaged or cut off ({error})") from error


@contextmanager
def open_text(path: StrPath) -> Iterator[Iterator[str]]:
    """The lines of a text file, gzipped or not, in UTF-8, UTF-16 or Windows-1252."""
    with open_binary(path) as stream:
        yield decode_lines(stream, str(path))


def decode_lines(stream: IO[bytes], name: str) -> Iterator[str]:
    """The lines of a binary stream, such as a member of an archive."""
    import chardet

    sample = stream.read(_ENCODING_SAMPLE_BYTES) + stream.readline(_ENCODING_SAMPLE_BYTES)
    found = chardet.detect(sample, max_bytes=len(sample) + 1, include_encodings=_ENCODINGS)
    if found["encoding"] is None:
        raise InputError(f"{name} is not a text file")
    stream.seek(0)
    text = io.TextIOWrapper(stream, encoding=found["encoding"].replace("ascii", "utf-8"))
    try:
        while line := text.readline(MAX_LINE_CHARACTERS):
            if len(line) == MAX_LINE_CHARACTERS:
                raise InputError(f"{name} has a line of over {MAX_LINE_CHARACTERS:,} characters")
            yield line
    except UnicodeDecodeError as error:
        raise InputError(f"{name} is not all {error.encoding} text; save it as UTF-8") from error


@contextmanager
def open_archive(path: StrPath, limit: int = MAX_UNPACKED_BYTES) -> Iterator[zipfile.ZipFile]:
    """Open a zip archive, unless it is damaged or would unpack to more than the limit."""
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
            if size > limit:
                raise InputError(
                    f"{path} unpacks to {size / 2**30:.1f} GiB; "
                    f"the limit is {limit / 2**30:.0f} GiB"
                )
            yield archive
    except (*UNPACKING_ERRORS, NotImplementedError) as error:
        raise InputError(f"{path} is damaged, cut off or of another format ({error})") from error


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


def is_stream(path: StrPath) -> bool:
    """Whether this is a pipe or a device, which can be neither read twice nor replaced."""
    if os.fspath(path).startswith(("/dev/std", "/dev/fd/")):  # even if redirected to a file
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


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


def cache_dir() -> Path:
    """The user's cache folder, or the one named by the variable GRAPHPRED_CACHE."""
    folder = Path(os.environ.get("GRAPHPRED_CACHE") or platformdirs.user_cache_dir("graphpred"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
