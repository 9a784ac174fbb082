"""Files of molecules with a class for each."""

import logging
import math
import unicodedata
from collections import Counter
from typing import NamedTuple

from rdkit import Chem

from chem.molecules.identity import flat_smiles, parse_molecule
from chem.molecules.reading import MoleculeRecord, read_molecules
from chem.tables import ID_HEADERS, STRUCTURE_HEADERS, parse_number, simplify_header
from graphpred.errors import InputError
from graphpred.files import StrPath

logger = logging.getLogger(__name__)

LABEL_HEADERS = ("class", "class_label", "labels", "category", "activity", "active", "y", "target")
MAX_RECORDS = 50_000
_MISSING = {"", "na", "n/a", "#n/a", "nan", "null", "?"}
_NOT_LABELS = {simplify_header(header) for header in (*ID_HEADERS, *STRUCTURE_HEADERS)}


class LabelledMolecules(NamedTuple):
    molecules: list[Chem.Mol]
    labels: list[str]


def read_labelled(path: StrPath, label: str | None = None) -> LabelledMolecules:
    """The molecules of a table, an SDF or a SMILES list, and their classes.

    `label` names the column. By default it is ``label``, one of `LABEL_HEADERS`, or the only
    column that is neither a structure nor an id. Spellings of a class that differ in case, or that
    are the same number, are merged. A record without a structure or a label is left out with a
    warning. Copies and stereoisomers with one label count once, so that no inner fold tests on
    what it has learned.
    """
    records = []
    for record in read_molecules(path, {label: ()} if label else {"label": LABEL_HEADERS}):
        records.append(record)
        if len(records) > MAX_RECORDS:
            raise InputError(f"{path} has over {MAX_RECORDS:,} molecules, the limit for training")
    column = _label_column(path, records, label)
    molecules, labels = [], []
    for record in records:
        text = record.id if column is None else record.fields.get(column, "")
        try:
            if text.casefold() in _MISSING:
                raise InputError("it has no label")
            molecules.append(parse_molecule(record.text))
            labels.append(text)
        except InputError as error:
            logger.warning("%s: left out, because %s", record.place, error)
    if not molecules:
        raise InputError(f"{path} has no molecule with a label")
    examples: dict[tuple[str, str], Chem.Mol] = {}
    for mol, name in zip(molecules, _merge_spellings(path, labels), strict=True):
        examples.setdefault((flat_smiles(mol), name), mol)
    if copies := len(molecules) - len(examples):
        logger.info("%s: %d rows repeat a structure and its label, and count once", path, copies)
    return LabelledMolecules(list(examples.values()), [name for _, name in examples])


def _label_column(path: StrPath, records: list[MoleculeRecord], label: str | None) -> str | None:
    """None stands for the text after each SMILES of a plain list."""
    columns = list(dict.fromkeys(name for record in records for name in record.fields))
    if (label or "label") in columns:
        return label or "label"
    others = [name for name in columns if simplify_header(name) not in _NOT_LABELS]
    if label is None and (len(others) == 1 or not columns):
        return next(iter(others), None)
    hint = f"; name one with --label: {', '.join(others)}" if others else ""
    raise InputError(f"{path} has no column '{label or 'label'}'{hint}")


def _merge_spellings(path: StrPath, labels: list[str]) -> list[str]:
    meanings = {text: _meaning(text) for text in labels}
    sizes = Counter(meanings[text] for text in labels)
    if len(sizes) > max(len(labels) / 2, 3):
        raise InputError(
            f"{path}: labels such as '{labels[0]}' look like names or measurements, not classes"
        )
    spelling: dict[str | int, str] = {}
    for text, _ in Counter(labels).most_common():
        spelling.setdefault(meanings[text], text)
    return [spelling[meanings[text]] for text in labels]


def _meaning(text: str) -> str | int:
    text = unicodedata.normalize("NFKC", text).rstrip(".")
    try:
        number = parse_number(text)
    except ValueError:
        number = math.nan
    # Only whole numbers merge: the enzyme class 1.10 is not 1.1.
    return int(number) if number.is_integer() else " ".join(text.casefold().split())
