"""Reading text and archives, and where the cache lies."""

import gzip
import io
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

import platformdirs

from graphpred.errors import InputError

StrPath: TypeAlias = str | os.PathLike[str]

MAX_UNPACKED_BYTES = 4 * 2**30
MAX_LINE_CHARACTERS = 2**24
_ENCODINGS = ("ascii", "utf-8", "utf-8-sig", "utf-16", "cp1252")
_ENCODING_SAMPLE_BYTES = 2**22
UNPACKING_ERRORS = (EOFError, gzip.BadGzipFile, zipfile.BadZipFile, zlib.error)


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


def is_stream(path: StrPath) -> bool:
    """Whether this is a pipe or a device, which can be neither read twice nor replaced."""
    if os.fspath(path).startswith(("/dev/std", "/dev/fd/")):  # even if redirected to a file
        return True
    return os.path.exists(path) and not (os.path.isfile(path) or os.path.isdir(path))


def cache_dir() -> Path:
    """The user's cache folder, or the one named by the variable GRAPHPRED_CACHE."""
    folder = Path(os.environ.get("GRAPHPRED_CACHE") or platformdirs.user_cache_dir("graphpred"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder
