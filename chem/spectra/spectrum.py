"""One mass spectrum and what its file says about it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from graphpred.errors import InputError

#: A record with more peaks than this is refused; even profile scans stay below it.
MAX_PEAKS = 1_000_000
_LOW_RESOLUTION = re.compile(r"(^|-)(Q{1,3}|Q?IT|ion ?trap)$", re.IGNORECASE)

Peaks = tuple[NDArray[np.float64], NDArray[np.float64]]


@dataclass(eq=False)
class Spectrum:
    """A peak list, sorted by m/z, and its description.

    Attributes
    ----------
    mz, intensity : arrays of equal length
    precursor_mz : float or None
    polarity : 1, -1, or 0 if unknown
    charge : the precursor's charge without its sign, or 0 if unknown
    retention_time : in seconds
    precursor_step : the last decimal place to which the precursor was written, such as 0.01
    structure : SMILES or InChI
    feature : the id that the spectra of one feature share
    place : file and line, for messages
    problem : why the record cannot be used, if its text was damaged
    metadata : every header, under a key in lower case without punctuation
    """

    mz: NDArray[np.float64]
    intensity: NDArray[np.float64]
    precursor_mz: float | None = None
    adduct: str = ""
    polarity: int = 0
    charge: int = 0
    ms_level: int = 2
    id: str = ""
    name: str = ""
    structure: str = ""
    formula: str = ""
    retention_time: float | None = None
    precursor_step: float = 0.0
    feature: str = ""
    place: str = ""
    problem: str = ""
    metadata: dict[str, str] = field(default_factory=dict, repr=False)

    def __post_init__(self) -> None:
        mz = np.asarray(self.mz, dtype=np.float64)
        intensity = np.asarray(self.intensity, dtype=np.float64)
        if mz.ndim != 1 or mz.shape != intensity.shape:
            raise InputError("mz and intensity must be flat arrays of one length")
        if len(mz) > MAX_PEAKS:
            raise InputError(f"the spectrum has more than {MAX_PEAKS:,} peaks")
        if len(mz) and not (
            np.isfinite(mz + intensity).all() and min(mz.min(), intensity.min()) >= 0
        ):
            raise InputError("peaks must be finite and not negative")
        order = np.argsort(mz, kind="stable")
        self.mz, self.intensity = mz[order], intensity[order]

    @property
    def peaks(self) -> Peaks:
        return self.mz, self.intensity

    @property
    def low_resolution_instrument(self) -> bool:
        return bool(_LOW_RESOLUTION.search(self.metadata.get("instrumenttype", "")))

    @property
    def nominal(self) -> bool:
        """Whether the peaks are rough: from a quadrupole or ion trap, or with one decimal."""
        return self.low_resolution_instrument or is_rounded(self.mz, 1)


def is_rounded(mz: NDArray[np.float64], decimals: int) -> bool:
    return len(mz) > 0 and bool(np.abs(mz - mz.round(decimals)).max() < 1e-5)


def merge_peaks(lists: Sequence[Peaks], ppm: float = 10.0, dalton: float = 0.002) -> Peaks:
    """Add peak lists, each scaled to its base peak, and join the peaks that lie close together."""
    scaled = [(mz[y > 0], y[y > 0] / y.max()) for mz, y in lists if y.any()]
    if not scaled:
        return np.empty(0), np.empty(0)
    mz, intensity = (np.concatenate(column) for column in zip(*scaled, strict=True))
    order = np.argsort(mz, kind="stable")
    mz, intensity = mz[order], intensity[order]
    apart = np.diff(mz) > np.maximum(dalton, ppm * 1e-6 * mz[1:])
    group = np.concatenate([[0], np.cumsum(apart)])
    total = np.bincount(group, intensity)
    return np.bincount(group, mz * intensity) / total, total / total.max()


def centroid(profile: Peaks) -> Peaks:
    """One peak for each local maximum of a profile scan."""
    mz, intensity = profile
    if len(mz) < 3:
        return profile
    top = 1 + np.flatnonzero(
        (intensity[1:-1] > intensity[:-2]) & (intensity[1:-1] >= intensity[2:])
    )
    around = top[:, None] + np.arange(-1, 2)
    return np.average(mz[around], axis=1, weights=intensity[around]), intensity[top]
