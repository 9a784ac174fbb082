"""Work on many molecules in parallel, and report those that cannot be read."""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

from chem.molecules.identity import MoleculeLike, parse_molecule
from chem.molecules.reading import MoleculeRecord
from graphpred.errors import InputError
from graphpred.parallel import batched, map_blocks

logger = logging.getLogger(__name__)

R = TypeVar("R")
_BLOCK = 2_000


def map_molecules(
    function: Callable[..., R],
    molecules: Iterable["MoleculeLike | MoleculeRecord"],
    *shared: Any,
    n_jobs: int | None = 1,
) -> Iterator[tuple[list[int], R]]:
    """For each block: the positions of its valid molecules, and ``function(mols, *shared)``.

    Each of the others is named in a warning. If none is valid, `InputError` is raised.
    """
    if isinstance(molecules, str):
        raise InputError("give a list of molecules; read_molecules reads them from a file")
    entries = (
        (i, item.text, item.place)
        if isinstance(item, MoleculeRecord)
        else (i, item, f"molecule {i + 1}")
        for i, item in enumerate(molecules)
    )
    found = False
    for positions, result, faults in map_blocks(
        *(_parse_and_apply, batched(entries, _BLOCK), function, shared),
        n_jobs=n_jobs,
        prefer="processes",
        description="Reading molecules",
    ):
        for fault in faults:
            logger.warning("%s; left out", fault)
        if positions:
            found = True
            yield positions, result
    if not found:
        raise InputError("there are no valid molecules")


def _parse_and_apply(
    entries: list[tuple[int, MoleculeLike, str]],
    function: Callable[..., R],
    shared: tuple[Any, ...],
) -> tuple[list[int], Any, list[str]]:
    positions, mols, faults = [], [], []
    for position, molecule, place in entries:
        try:
            mols.append(parse_molecule(molecule))
            positions.append(position)
        except InputError as error:
            faults.append(f"{place}: {error}")
    return positions, function(mols, *shared) if mols else None, faults
