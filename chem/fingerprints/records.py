"""Fingerprints as programs pass them: arrays, bit strings, RDKit vectors or molecules."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
from rdkit import Chem
from scipy import sparse

from chem.fingerprints.kinds import FingerprintType
from chem.molecules.identity import parse_molecule
from graphpred.errors import InputError

BIT_STRING = re.compile("[01]+")

_MAX_COUNT = 10_000


class FingerprintRecord(NamedTuple):
    id: str
    values: np.ndarray | None
    """Bits, counts or the probability of each bit. None if the record is unusable."""
    problem: str = ""
    formula: str = ""


def as_vector(item: Any, kind: FingerprintType) -> np.ndarray:
    """A checked fingerprint, from an array, a bit string, an RDKit vector or a molecule."""
    if isinstance(item, str) and BIT_STRING.fullmatch(item := item.strip()):
        item = np.frombuffer(item.encode(), np.uint8) - ord("0")
    elif isinstance(item, str | Chem.Mol):
        item = kind.compute([parse_molecule(item)])
    elif hasattr(item, "ToList"):
        _check_length(item.GetLength() if hasattr(item, "GetLength") else len(item), kind)
        item = item.ToList()
    try:
        values = np.asarray(item.toarray().ravel() if sparse.issparse(item) else item, np.float32)
    except (TypeError, ValueError) as error:
        raise InputError(f"a fingerprint must hold numbers ({error})") from error
    if values.ndim != 1:
        raise InputError("give a list of fingerprints, or a matrix with one in each row")
    _check_length(len(values), kind)
    if not (values.min() >= 0 and values.max() <= _MAX_COUNT):
        raise InputError(f"the fingerprint holds NaN, or a value outside 0 to {_MAX_COUNT:,}")
    if values.max() > 1 and not kind.counts:
        raise InputError("the fingerprint holds counts, and the model takes bits")
    return values


def as_records(fingerprints: Any, kind: FingerprintType) -> Iterator[FingerprintRecord]:
    """Records for what a program passes. A wrong fingerprint raises `InputError`."""
    if isinstance(fingerprints, str) or hasattr(fingerprints, "ToList"):
        fingerprints = [fingerprints]
    elif sparse.issparse(fingerprints):
        fingerprints = sparse.csr_array(fingerprints)
    elif hasattr(fingerprints, "__array__"):
        fingerprints = np.asarray(fingerprints)
    for position, item in enumerate(fingerprints, 1):
        is_record = isinstance(item, FingerprintRecord)
        yield item if is_record else FingerprintRecord(str(position), as_vector(item, kind))


def _check_length(length: int, kind: FingerprintType) -> None:
    if length != kind.n_bits:
        raise InputError(
            f"the fingerprint has {length:,} bits, and the model takes {kind.n_bits:,}"
        )
