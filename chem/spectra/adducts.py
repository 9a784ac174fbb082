"""Adducts: how a molecule M becomes the ion that was measured."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from chem.spectra.formulas import ELECTRON, Formula

_ABBREVIATIONS = {
    "FA": "CH2O2",
    "FORMATE": "CHO2",
    "HAC": "C2H4O2",
    "HOAC": "C2H4O2",
    "ACOH": "C2H4O2",
    "AC": "C2H3O2",
    "OAC": "C2H3O2",
    "ACN": "C2H3N",
    "MECN": "C2H3N",
    "MEOH": "CH4O",
    "ISOPROP": "C3H8O",
    "DMSO": "C2H6OS",
    "TFA": "C2HF3O2",
    "H20": "H2O",  # a zero typed for the O, common in public libraries
    "NA": "Na",
    "CL": "Cl",
    "BR": "Br",
    "LI": "Li",
}
_ANIONS = {Formula.parse(text) for text in ("Cl", "Br", "I", "F", "CHO2", "C2H3O2", "C2F3O2")}
_HYDROGEN = Formula.parse("H")
_ADDUCT = re.compile(
    r"\[?(?P<multimer>\d?)(?:M|Cat|Anion)(?P<terms>(?:[+-]\d*[A-Z][A-Z0-9]*)*)\]?"
    r"[*.•]?(?P<before>\d?)(?P<signs>\+*|-*)(?P<after>\d?)[*.•]?",
    re.IGNORECASE,
)
_TERM = re.compile(r"([+-])(\d*)(\w+)")


@dataclass(frozen=True)
class Adduct:
    """``multimer`` molecules, changed by ``gain``, with a signed ``charge``."""

    name: str = field(compare=False)
    multimer: int
    gain: Formula
    charge: int

    def ion(self, molecule: Formula) -> Formula:
        return molecule * self.multimer + self.gain

    def mz(self, mass: float) -> float:
        """The m/z of this ion of a molecule whose atoms weigh ``mass``."""
        return (self.multimer * mass + self.gain.mass - self.charge * ELECTRON) / abs(self.charge)

    def mass(self, mz: float) -> float:
        """The inverse of :meth:`mz`."""
        return (mz * abs(self.charge) + self.charge * ELECTRON - self.gain.mass) / self.multimer


@lru_cache(maxsize=1024)
def parse_adduct(text: str, polarity: int = 0) -> Adduct | None:
    """Read an adduct; None if it is unknown (``[M+?]+``) or unreadable.

    Where the text has no sign, ``polarity`` gives it, or else the terms do.

    >>> round(parse_adduct("[2M+Na]+").mz(100.0), 4)
    222.9892
    >>> parse_adduct("M+FA-H").charge
    -1
    """
    match = _ADDUCT.fullmatch(text.replace(" ", "").replace("\N{MINUS SIGN}", "-"))
    if match is None:
        return None
    try:
        terms = [
            (int(sign + (count or "1")), Formula.parse(_ABBREVIATIONS.get(group.upper(), group)))
            for sign, count, group in _TERM.findall(match["terms"])
        ]
    except ValueError:
        return None
    signs = match["signs"]
    anionic = any(group in _ANIONS if n > 0 else group == _HYDROGEN for n, group in terms)
    sign = (1 if signs[0] == "+" else -1) if signs else polarity or (-1 if anionic else 1)
    size = int(match["before"] or match["after"] or len(signs) or 1)
    multimer = int(match["multimer"] or 1)
    if not size or not multimer:
        return None
    gain = sum((group * n for n, group in terms), Formula())
    if sign < 0 and gain == Formula.parse("CH2O2") and match["terms"].upper() == "+FA":
        gain = Formula.parse("CHO2")  # MZmine's name for the formate adduct
    name = (
        f"[{multimer if multimer > 1 else ''}M{match['terms']}]"
        f"{size if size > 1 else ''}{'+' if sign > 0 else '-'}"
    )
    return Adduct(name, multimer, gain, sign * size)


#: What competes when a query names no adduct, by charge, each with its prior odds.
_COMMON = {
    1: {"[M+H]+": 1.0, "[M+Na]+": 0.1, "[M+NH4]+": 0.05, "[M+H-H2O]+": 0.05, "[M+K]+": 0.02},
    -1: {"[M-H]-": 1.0, "[M+HCOO]-": 0.1, "[M+Cl]-": 0.03, "[M+CH3COO]-": 0.03, "[M-H-H2O]-": 0.02},
    2: {"[M+2H]2+": 1.0, "[M+H+Na]2+": 0.1},
}


def common_adducts(polarity: int, charge: int) -> dict[Adduct, float]:
    """The usual adducts and their odds, for a polarity (0: unknown) and an unsigned charge."""
    size = charge or 1
    names: dict[str, float] = {}
    for sign, symbol in ((1, "+"), (-1, "-")):
        if polarity != -sign:
            names |= _COMMON.get(sign * size, {f"[M{symbol}{size}H]{size}{symbol}": 1.0})
    return {adduct: odds for name, odds in names.items() if (adduct := parse_adduct(name))}


def for_charged_molecule(adduct: Adduct, charge: int) -> Adduct | None:
    """The adduct that stands for ``adduct`` when the molecule has a charge of its own.

    A permanent cation is seen as [M]+, and software labels that peak [M+H]+.
    """
    protons = _HYDROGEN * adduct.charge
    if charge == adduct.charge and adduct.multimer == 1 and adduct.gain == protons:
        return parse_adduct(f"[M]{abs(charge)}{'+' if charge > 0 else '-'}")
    return adduct if charge == 0 or adduct.gain != protons else None
