"""A structure database, indexed by mass once and then read straight from the user's cache."""

import logging
from pathlib import Path

import numpy as np

from chem.spectra.adducts import for_charged_molecule
from chem.spectra.queries import Query
from chem.spectra.structures.index import FIELD_END, build_index, index_path, open_index
from chem.spectra.structures.pools import Pool
from chem.spectra.structures.skeletons import Skeletons
from graphpred.files import StrPath
from graphpred.runs import take_runs

logger = logging.getLogger(__name__)
_CHARGES = (0, 1, -1, 2, -2)


class Database:
    """A .smi, CSV or SDF file of structures, to be searched by precursor mass.

    The index is kept in the user's cache, and built again when the file's content changes.
    """

    def __init__(self, path: StrPath, n_jobs: int | None = 1) -> None:
        cached = index_path(Path(path))
        try:
            self._index = open_index(cached)
            if rejected := int(self._index.rejected[0]):
                logger.warning(
                    "%s: %s structures are not valid, and are left out", path, f"{rejected:,}"
                )
        except (OSError, ValueError):
            build_index(path, cached, n_jobs)
            self._index = open_index(cached)

    def __len__(self) -> int:
        return len(self._index.mass)

    def pool(self, query: Query, ppm: float) -> Pool:
        """The structures that give the query's precursor as any of its possible adducts."""
        index, tolerance = self._index, query.tolerance(ppm)
        hits = [np.empty(0, np.intp)]
        for stated in () if query.fault else query.adducts():
            for charge in _CHARGES:
                if adduct := for_charged_molecule(stated, charge):
                    window = [
                        adduct.mass(query.precursor_mz + side * tolerance) for side in (-1, 1)
                    ]
                    low, high = np.searchsorted(index.mass, window)
                    hits.append(low + np.flatnonzero(index.charge[low:high] == charge))
        rows = np.unique(np.concatenate(hits))
        skeletons = Skeletons(index.atoms, index.bonds, index.atom_start, index.bond_start)
        labels, _ = take_runs(index.labels, index.label_start, rows)
        fields = labels.tobytes().decode().split(FIELD_END)[:-1]
        absence = "no structure in the database fits the precursor"
        return Pool(skeletons.take(rows), fields[0::3], fields[1::3], fields[2::3], absence)
