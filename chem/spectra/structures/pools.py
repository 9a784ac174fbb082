"""The candidates of one query."""

import logging
import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from chem.molecules.identity import parent, parse_molecule
from chem.spectra.structures.skeletons import Skeleton, Skeletons, pack, to_skeleton
from graphpred.errors import InputError

logger = logging.getLogger(__name__)

_SHOWN_REJECTIONS = 20
#: A SMILES without a dot or a charge is its own parent. RDKit makes a nitro group charged, but
#: `parent` leaves that as it is.
_MAY_NEED_PARENT = re.compile(r"[.+\n]|-[\d:]*\]|InChI")


class Pool(NamedTuple):
    """Desalted, neutralised skeletons, each with the text, id and name that the user gave."""

    skeletons: Skeletons
    texts: Sequence[str]
    ids: Sequence[str]
    names: Sequence[str]
    #: The status of a query that none of them fits.
    absence: str


def prepare(text: str) -> Skeleton:
    mol = parse_molecule(text)
    return to_skeleton(parent(mol) if _MAY_NEED_PARENT.search(text) else mol)


def prepare_all(texts: Sequence[str]) -> tuple[Skeletons, dict[int, str]]:
    """The skeletons of the valid texts, and why each other one, by position, is not valid."""
    skeletons, faults = [], {}
    for position, text in enumerate(texts):
        try:
            skeletons.append(prepare(text))
        except InputError as error:
            faults[position] = str(error)
    return pack(skeletons), faults


def pool_of(smiles: Iterable[str]) -> Pool:
    """A pool of structures that are known to be valid."""
    texts = list(smiles)
    blank = [""] * len(texts)
    return Pool(prepare_all(texts)[0], texts, blank, blank, "no structure could be built")


class Rejections:
    """Reports structures that cannot be used: the first few one by one, and then their number."""

    def __init__(self) -> None:
        self.count = 0

    def add(self, place: str, fault: str) -> None:
        self.count += 1
        level = logging.WARNING if self.count <= _SHOWN_REJECTIONS else logging.DEBUG
        logger.log(level, "%s: %s", place, fault)

    def summarise(self) -> None:
        if self.count > _SHOWN_REJECTIONS:
            logger.warning("left out %s structures in all that are not valid", f"{self.count:,}")
