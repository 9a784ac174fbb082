"""The text of a molecular formula."""

import re
import unicodedata
from collections import Counter

from rdkit import Chem

from graphpred.errors import InputError

ATOMIC_NUMBERS = {Chem.GetPeriodicTable().GetElementSymbol(n): n for n in range(1, 119)}
_TERM = re.compile(r"([A-Z][a-z]?)([0-9]{0,4})")
_FORMULA = re.compile(
    rf"\[?(?P<terms>(?:{_TERM.pattern})+)(?:\](?P<before>[0-9]?))?"
    r"(?P<signs>\+*|-*)(?P<after>(?<=[+-])[0-9])?\]?"
)


def parse_formula(text: str) -> tuple[Counter[str], int]:
    """The count of each element, with D for deuterium, and the charge.

    >>> parse_formula("[C₂O₄]2-")
    (Counter({'O': 4, 'C': 2}), -2)
    """
    match = _FORMULA.fullmatch("".join(unicodedata.normalize("NFKC", text).split()))
    counts: Counter[str] = Counter()
    for symbol, digits in _TERM.findall(match["terms"]) if match else ():
        counts[symbol] += int(digits or 1)
    if not match or counts.keys() - ATOMIC_NUMBERS.keys() - {"D"}:
        raise InputError(f"{text!r} is not a molecular formula such as C8H10N4O2")
    size = int(match["before"] or match["after"] or len(match["signs"]))
    return counts, -size if "-" in match["signs"] else size
