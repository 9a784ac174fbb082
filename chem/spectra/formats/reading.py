"""Spectra from files, folders, archives and matchms."""

import io
import logging
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import IO, Any, TypeAlias

from chem.spectra.formats.headers import normal_key, to_spectrum
from chem.spectra.formats.markup import read_markup
from chem.spectra.formats.text import read_records
from chem.spectra.spectrum import Spectrum
from graphpred.errors import InputError
from graphpred.files import StrPath, decode_lines, extension, open_archive, open_binary

logger = logging.getLogger(__name__)

#: A path, or any mix of paths, our spectra and matchms's.
SpectraLike: TypeAlias = StrPath | Spectrum | Iterable[Any]

_MARKUP = (".mzml", ".mzxml")
_EXTENSIONS = (".mgf", ".msp", ".txt", *_MARKUP)


def read_spectra(source: SpectraLike) -> Iterator[Spectrum]:
    """Yield every record, MS1 and empty ones too.

    Parameters
    ----------
    source
        An MGF, MSP, MassBank, mzML or mzXML file, gzipped or not; a folder or zip archive of such
        files; or an iterable of paths and of spectra, ours or matchms's.

    A damaged record is reported with its place. It is yielded without peaks, and its ``problem``
    says why.
    """
    for spectrum in read_quietly(source):
        if spectrum.problem:
            logger.warning("%s: %s", spectrum.place, spectrum.problem)
        yield spectrum


def read_quietly(source: SpectraLike) -> Iterator[Spectrum]:
    """As `read_spectra`, for callers that report damaged records themselves."""
    single = isinstance(source, str | os.PathLike | Spectrum) or hasattr(source, "peaks")
    items: Any = [source] if single else source
    for position, item in enumerate(items, 1):
        if isinstance(item, Spectrum):
            yield item
        elif isinstance(item, str | os.PathLike):
            spectra = _read_path(Path(item))
            if (first := next(spectra, None)) is None:
                raise InputError(f"{item} holds no spectra in MGF, MSP, MassBank, mzML or mzXML")
            yield first
            yield from spectra
        elif hasattr(item, "peaks") and hasattr(item, "metadata"):
            yield _from_matchms(item, f"spectrum {position}")
        else:
            raise InputError(f"expected a spectrum or a path, not {item!r}")


def _read_path(path: Path) -> Iterator[Spectrum]:
    if path.is_dir():
        for file in sorted(path.rglob("*")):
            if file.is_file() and _holds_spectra(file.relative_to(path)):
                with open_binary(file) as stream:
                    yield from _read_member(stream, str(file))
    elif extension(path) == ".zip":
        with open_archive(path) as archive:
            for name in sorted(archive.namelist()):
                if _holds_spectra(Path(name)) and not name.endswith(".gz"):
                    yield from _read_member(io.BytesIO(archive.read(name)), f"{path}: {name}")
    else:
        with open_binary(path) as stream:
            yield from _read_stream(stream, str(path))


def _holds_spectra(path: Path) -> bool:
    return extension(path) in _EXTENSIONS and not any(part.startswith(".") for part in path.parts)


def _read_member(stream: IO[bytes], name: str) -> Iterator[Spectrum]:
    """One file of many. If it is damaged, the others go on."""
    try:
        for spectrum in _read_stream(stream, name):
            # Folders hold notes as .txt too, and a MassBank record opens with its accession.
            if extension(name) != ".txt" or {"accession", "numpeaks"} & spectrum.metadata.keys():
                yield spectrum
    except InputError as error:
        yield Spectrum((), (), id=Path(name).name, place=name, problem=str(error))  # type: ignore[arg-type]


def _read_stream(stream: IO[bytes], name: str) -> Iterator[Spectrum]:
    if extension(name) in _MARKUP:
        return read_markup(stream, name, extension(name))
    return read_records(decode_lines(stream, name), name)


def _from_matchms(spectrum: Any, place: str) -> Spectrum:
    headers = {
        normal_key(key): str(value[0] if key == "pepmass" and isinstance(value, tuple) else value)
        for key, value in spectrum.metadata.items()
        if value is not None
    }
    if "retentiontime" in headers:  # matchms keeps it in seconds
        headers["rtinseconds"] = headers.pop("retentiontime")
    return to_spectrum(headers, spectrum.peaks.mz, spectrum.peaks.intensities, place)
