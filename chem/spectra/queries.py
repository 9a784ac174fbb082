"""From the records of a file to queries: one for each feature, precursor and polarity."""

import logging
import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from chem.spectra.adducts import Adduct, common_adducts, parse_adduct
from chem.spectra.annotation import NOMINAL_DALTON, Fragments, select_fragments
from chem.spectra.formats.reading import SpectraLike, read_quietly, read_spectra
from chem.spectra.formulas import Formula
from chem.spectra.isotopes import observed_ratios
from chem.spectra.spectrum import Spectrum, merge_peaks
from chem.tables.ids import with_unique_ids

logger = logging.getLogger(__name__)

MAX_PRECURSOR_MZ = 10_000
_SAME_PRECURSOR_PPM = 10.0
#: Below this m/z the tolerance stays what it is here, as the error of a TOF instrument does.
_LOW_MZ = 200.0
#: A tolerance is this many usual errors.
_SPREADS = 4


@dataclass(frozen=True, eq=False)
class Query:
    """One MS/MS spectrum to identify. ``isotopes`` are the heights of M+1 and M+2 relative to M."""

    id: str
    spectrum: Spectrum
    isotopes: NDArray[np.float64] | None = None

    @property
    def fault(self) -> str:
        """Why it cannot be identified, if so."""
        spectrum = self.spectrum
        if spectrum.problem:
            return f"damaged record: {spectrum.problem}"
        if spectrum.precursor_mz is None:
            return "no precursor m/z"
        if not 0 < spectrum.precursor_mz * (spectrum.charge or 1) <= MAX_PRECURSOR_MZ:
            return f"the precursor is not between 0 and {MAX_PRECURSOR_MZ:,}"
        if spectrum.ms_level != 2:
            return f"an MS{spectrum.ms_level} spectrum, not MS2"
        return "" if spectrum.intensity.any() else "no peaks"

    @property
    def precursor_mz(self) -> float:
        return self.spectrum.precursor_mz or 0.0

    @cached_property
    def formula(self) -> Formula | None:
        try:
            return Formula.parse(self.spectrum.formula)
        except ValueError:
            return None

    def adducts(self) -> dict[Adduct, float]:
        """The stated adduct, or else the common ones, each with its prior odds."""
        stated = parse_adduct(self.spectrum.adduct, self.spectrum.polarity)
        return (
            {stated: 1.0}
            if stated
            else common_adducts(self.spectrum.polarity, self.spectrum.charge)
        )

    def spread(self, ppm: float) -> float:
        """The usual error of the precursor, in m/z."""
        written = self.spectrum.precursor_step  # a whole step: some tools cut, and do not round
        rough = NOMINAL_DALTON if self.spectrum.low_resolution_instrument else 0.0
        return max(ppm * 1e-6 * max(self.precursor_mz, _LOW_MZ), written, rough) / _SPREADS

    def tolerance(self, ppm: float) -> float:
        """How far, in m/z, a candidate's precursor may lie. A given formula is always in reach."""
        formula = self.formula
        gaps = [abs(a.mz(formula.mass) - self.precursor_mz) for a in self.adducts() if formula]
        reach = min((gap + 1e-6 for gap in gaps if gap < NOMINAL_DALTON), default=0.0)
        return max(self.spread(ppm) * _SPREADS, reach)

    def fragments(self, charge: int) -> Fragments:
        if charge not in self._fragments:
            peaks, nominal = self.spectrum.peaks, self.spectrum.nominal
            self._fragments[charge] = select_fragments(peaks, self.precursor_mz, charge, nominal)
        return self._fragments[charge]

    @cached_property
    def _fragments(self) -> dict[int, Fragments]:
        return {}


def read_queries(source: SpectraLike) -> Iterator[Query]:
    """The queries of a file or of some spectra, in order, with unique ids.

    Records that share feature, precursor and polarity are merged, and an MS1 record lends its
    isotope pattern. A file is read twice, so that only unfinished features are held in memory.
    """
    if not isinstance(source, str | os.PathLike) or not (
        os.path.isfile(source) or os.path.isdir(source)
    ):
        source = list(read_quietly(source))
    groups = _group_numbers(read_quietly(source))
    named = with_unique_ids(_merged(read_spectra(source), groups))
    return (replace(query, id=name) for name, query in named)


def _group_numbers(spectra: Iterable[Spectrum]) -> list[int]:
    """For each record, the position of the first record of its query."""
    seen: dict[tuple[object, ...], list[tuple[float, int]]] = defaultdict(list)
    groups = []
    for position, spectrum in enumerate(spectra):
        group, mz = position, spectrum.precursor_mz
        if spectrum.feature and mz and not spectrum.problem:
            known = seen[spectrum.feature, spectrum.polarity, spectrum.name]
            close = (
                first for other, first in known if abs(other / mz - 1) < _SAME_PRECURSOR_PPM * 1e-6
            )
            group = next(close, position)
            if group == position:
                known.append((mz, position))
        groups.append(group)
    return groups


def _merged(spectra: Iterable[Spectrum], groups: list[int]) -> Iterator[Query]:
    missing = Counter(groups)
    waiting: dict[int, list[Spectrum]] = {}
    survey: Spectrum | None = None
    unused = 0
    for spectrum, group in zip(spectra, groups, strict=True):
        waiting.setdefault(group, []).append(spectrum)
        missing[group] -= 1
        while waiting and not missing[first := next(iter(waiting))]:
            records = waiting.pop(first)
            # A named MS1 record is an entry of a library, whose owner expects a row for it.
            if any(record.ms_level > 1 or record.name for record in records):
                yield _query(records, survey)
            elif records[0].precursor_mz is None:
                survey = records[0]
            else:
                unused += 1
    if unused:
        logger.warning("%d features have only an MS1 block, and so are not queries", unused)


def _query(records: list[Spectrum], survey: Spectrum | None) -> Query:
    tandem = [record for record in records if record.ms_level == 2] or records[-1:]
    spectrum = tandem[0]
    if len(tandem) > 1:
        nominal = all(record.nominal for record in tandem)
        lists = [record.peaks for record in tandem]
        mz, intensity = merge_peaks(lists, dalton=NOMINAL_DALTON) if nominal else merge_peaks(lists)
        spectrum = replace(spectrum, mz=mz.round(1) if nominal else mz, intensity=intensity)
    spectrum = replace(
        spectrum,
        adduct=next((record.adduct for record in (*tandem, *records) if record.adduct), ""),
        formula=next((record.formula for record in (*tandem, *records) if record.formula), ""),
    )
    survey = next((record for record in records if record.ms_level == 1), survey)
    if survey is None or spectrum.precursor_mz is None:
        return Query(spectrum.id, spectrum)
    return Query(
        spectrum.id, spectrum, observed_ratios(survey.peaks, spectrum.precursor_mz, spectrum.charge)
    )
