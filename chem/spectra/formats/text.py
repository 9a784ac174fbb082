"""MGF, MSP and MassBank records: each is a run of headers followed by peaks."""

import re
from collections.abc import Iterable, Iterator

from chem.spectra.formats.headers import normal_key, to_spectrum
from chem.spectra.spectrum import MAX_PEAKS, Spectrum

_HEADER = re.compile(r"([^=:]+)[=:](.*)")
_ANNOTATION = re.compile(r'"[^"]*"')
_NUMBER = r"[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?"
_PEAK = re.compile(rf"\s*({_NUMBER})(?:[\s,:]+({_NUMBER}))?(?=$|[\s,])")
_ONLY_NUMBERS = re.compile(rf"\s*(?:{_NUMBER}\s+)*{_NUMBER}\s*")
#: MassBank writes these as ``TAG: SUBTAG value``.
_SUBTAGGED = {"AC$MASS_SPECTROMETRY", "AC$CHROMATOGRAPHY", "MS$FOCUSED_ION", "CH$LINK"}
_PEAK_COUNTS = {"numpeaks", "numpeak"}


class _Record:
    def __init__(self, source: str, line: int, headers: dict[str, str], bracketed: bool) -> None:
        self.place = f"{source}, line {line}"
        self.defaults = headers
        self.bracketed = bracketed
        self.headers: dict[str, str] = {}
        self.mz: list[float] = []
        self.intensity: list[float] = []
        self.problem = ""
        self.in_annotations = False
        self.counted = False

    def add_header(self, tag: str, value: str) -> None:
        self.in_annotations = tag == "PK$ANNOTATION"
        if tag in _SUBTAGGED:
            tag, _, value = value.partition(" ")
        key = normal_key(tag.rpartition("$")[2])
        self.counted |= key in _PEAK_COUNTS
        self.headers.setdefault(key, value)

    def add_peaks(self, line: str, number: int) -> None:
        if len(self.mz) > MAX_PEAKS:
            return
        try:
            mz, intensity = line.split()
            position, height = float(mz), float(intensity)
        except ValueError:
            peaks = _odd_peaks(line)
            self.mz += [position for position, _ in peaks]
            self.intensity += [height for _, height in peaks]
            if not peaks:
                self.problem = self.problem or f"line {number} is not a peak: {line[:40]!r}"
        else:
            self.mz.append(position)
            self.intensity.append(height)

    def spectrum(self) -> Spectrum:
        headers = self.defaults | self.headers
        return to_spectrum(headers, self.mz, self.intensity, self.place, self.problem)


def read_records(lines: Iterable[str], source: str) -> Iterator[Spectrum]:
    """Yield every record. Neither ``Num Peaks`` nor ``END IONS`` is trusted to end one."""
    record: _Record | None = None
    defaults: dict[str, str] = {}
    after_gap = False
    for number, raw in enumerate(lines, 1):
        line = raw.strip()
        if not line or line[0] in "#;!":
            after_gap |= not line
            continue
        starts_with_number = line[0] in "0123456789.(+-"
        if starts_with_number and record is not None:
            if not record.in_annotations:
                record.add_peaks(line, number)
        elif (marker := " ".join(line.upper().split())) in ("BEGIN IONS", "END IONS", "//"):
            if record is not None and (record.bracketed or record.mz or marker != "BEGIN IONS"):
                yield record.spectrum()
            elif record is not None:  # MGF parameters that hold for the whole file
                defaults = {k: v for k, v in record.headers.items() if k in ("charge", "ionmode")}
            record = _Record(source, number, defaults, True) if marker == "BEGIN IONS" else None
        elif header := _HEADER.match(line):
            tag = header[1].strip()
            if record is not None and _is_complete(record, normal_key(tag), after_gap):
                yield record.spectrum()
                record = None
            record = record or _Record(source, number, defaults, False)
            record.add_header(tag.upper(), header[2].strip())
        elif record is not None and (record.mz or record.counted) and not record.in_annotations:
            if not after_gap or record.bracketed:
                record.add_peaks(line, number)
        elif record is None and _ONLY_NUMBERS.fullmatch(line) and _odd_peaks(line):
            record = _Record(source, number, defaults, False)
            record.add_peaks(line, number)
        after_gap = False
    if record is not None and (record.bracketed or record.mz or record.counted):
        yield record.spectrum()


def _is_complete(record: _Record, next_key: str, after_gap: bool) -> bool:
    """Whether a header opens the next record."""
    if record.bracketed:
        return bool(record.mz) and next_key in record.headers
    if "accession" in record.headers and next_key != "accession" and not record.mz:
        return False
    repeats = next_key in ("name", "accession") and next_key in record.headers
    return bool(record.mz) or repeats or (record.counted and after_gap)


def _odd_peaks(line: str) -> list[tuple[float, float]]:
    """Peaks with annotations, decimal commas, or several to a line; none if it is unreadable."""
    line = _ANNOTATION.sub(" ", line).partition("#")[0].strip()
    if "." not in line and re.search(r"\d[\s;:]+\d", line):
        line = re.sub(r"(?<=\d),(?=\d)", ".", line)
    parts = [part for part in re.split(r"[;()]", line) if part.strip()]
    if len(parts) == 2 and all(re.fullmatch(_NUMBER, part.strip()) for part in parts):
        parts = [" ".join(parts)]
    peaks = []
    for part in parts:
        numbers = re.sub(r"[,:]", " ", part)
        if _ONLY_NUMBERS.fullmatch(numbers) and len(values := numbers.split()) % 2 == 0:
            peaks += [(float(a), float(b)) for a, b in zip(values[::2], values[1::2], strict=True)]
        elif (match := _PEAK.match(part)) and match[2]:
            peaks.append((float(match[1]), float(match[2])))
            if not _ONLY_NUMBERS.fullmatch(numbers):
                break  # the rest is an annotation, which may hold semicolons
        else:
            break
    return peaks
