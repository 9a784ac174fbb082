"""From the headers of a record, as each tool spells them, to a Spectrum."""

import math
import re
from collections.abc import Mapping
from functools import lru_cache

from numpy.typing import ArrayLike

from chem.spectra.adducts import parse_adduct
from chem.spectra.spectrum import Spectrum
from graphpred.errors import InputError

_MISSING = {"", "n/a", "na", "nan", "none", "null", "unknown"}
_NUMBER = re.compile(r"\d+(?:[.,](\d*))?(?:[eE][+-]?\d+)?")
_QUOTED_PAIR = re.compile(r'"(?:computed )?([^"=]+)=([^"]*)"')
_ADDUCT_AFTER_NAME = re.compile(r"\s(\[?\d?M[+-]\S+)$")
_FEATURE_KEYS = ("featureid", "alignmentid", "peakid", "scans")
_ID_KEYS = ("title", "accession", "spectrumid", "db", "id")


@lru_cache(maxsize=4096)
def normal_key(key: str) -> str:
    """``Precursor_M/Z`` and ``PRECURSORMZ`` are one key."""
    return re.sub(r"[^a-z0-9]", "", key.lower())


def to_spectrum(
    headers: Mapping[str, str], mz: ArrayLike, intensity: ArrayLike, place: str, problem: str = ""
) -> Spectrum:
    """Build a spectrum from headers under normal keys. A damaged record keeps no peaks."""
    known = _comment_fields(headers) | {
        key: value for key, value in headers.items() if value.lower() not in _MISSING
    }

    def first(*keys: str) -> str:
        return next((known[key] for key in keys if key in known), "")

    precursor_text, *extras = first(
        "pepmass", "precursormz", "precursor", "selectedionmz"
    ).split() or [""]
    precursor, step = _precursor(precursor_text)
    name = first("name", "compoundname")
    adduct = first("adduct", "precursortype", "iontype", "ion", "adductionname")
    if not adduct and (suffix := _ADDUCT_AFTER_NAME.search(name)):
        adduct = suffix[1]
    charge_text = first("charge", "precursorcharge") or next(
        (extra for extra in extras if re.fullmatch(r"\d[+-]|[+-]\d", extra)), ""
    )
    polarity, charge = _charge(first("ionmode", "ionizationmode", "polarity"), charge_text, adduct)
    scans_unset = known.get("scans", "").startswith("-1")
    feature = first(*_FEATURE_KEYS[: -1 if scans_unset else None])
    level = re.search(r"\d", first("mslevel", "mstype", "spectrumtype"))
    survey = first("mstype", "spectrumtype").upper() == "MS"
    fields = {
        "precursor_mz": precursor,
        "precursor_step": step,
        "adduct": adduct,
        "polarity": polarity,
        "charge": charge,
        "ms_level": int(level[0]) if level else 1 if survey else 2,
        "id": feature or first(*_ID_KEYS) or name,
        "feature": feature or first(*_ID_KEYS),
        "name": name,
        "structure": first("smiles", "inchi", "iupac").strip('"'),
        "formula": first("formula", "molecularformula"),
        "retention_time": _seconds(known),
        "place": place,
        "metadata": dict(headers),
    }
    if not problem:
        try:
            return Spectrum(mz, intensity, **fields)  # type: ignore[arg-type]
        except InputError as error:
            problem = str(error)
    return Spectrum((), (), problem=problem, **fields)  # type: ignore[arg-type]


def _comment_fields(headers: Mapping[str, str]) -> dict[str, str]:
    """MoNA quotes its fields inside the comment; MS-DIAL puts the feature there, between bars."""
    comment = headers.get("comments") or headers.get("comment")
    if not comment:
        return {}
    pairs = _QUOTED_PAIR.findall(comment) + re.findall(r"\|(PEAKID)=(\w+)", comment)
    return {normal_key(key): value for key, value in reversed(pairs)}


def _precursor(text: str) -> tuple[float | None, float]:
    """The last precursor of an MSn path such as ``301.1/153.0``, and its last decimal place."""
    match = _NUMBER.match(text.rpartition("/")[2])
    value = float(match[0].replace(",", ".")) if match else 0.0
    if match is None or not 0 < value < math.inf:
        return None, 0.0
    return value, 0.0 if "e" in match[0].lower() else 10.0 ** -len(match[1] or "")


def _charge(mode: str, charge: str, adduct_text: str) -> tuple[int, int]:
    """Polarity and unsigned charge. Many tools write ``CHARGE=1`` in either mode."""
    polarity = {"p": 1, "+": 1, "n": -1, "-": -1}.get(mode[:1].lower(), 0)
    digits = re.search(r"\d+", charge)
    size = int(digits[0]) if digits else 0
    adduct = parse_adduct(adduct_text, polarity or -("-" in charge))
    if adduct is not None:
        return (1 if adduct.charge > 0 else -1), abs(adduct.charge)
    if not polarity:
        signs = adduct_text[-1:] + charge
        polarity = -1 if "-" in signs else 1 if "+" in signs else 0
    return polarity, size


def _seconds(known: Mapping[str, str]) -> float | None:
    for key, unit in (("rtinseconds", 1), ("rtinminutes", 60), ("retentiontime", 60), ("rt", 60)):
        if key in known and (match := _NUMBER.match(known[key])):
            in_seconds = known[key][match.end() :].strip().lower().startswith("s")
            return float(match[0].replace(",", ".")) * (1 if in_seconds else unit)
    return None
