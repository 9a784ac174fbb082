"""What the page shows for a query of any task: its proposals, and the truth where it is known."""

from dataclasses import dataclass
from typing import Any

from rdkit import Chem

from chem.molecules.identity import parse_molecule
from chem.report.differences import compare, surroundings
from chem.report.drawing import draw, lay_out
from chem.results.table import Row
from graphpred.errors import InputError


@dataclass
class Case:
    rows: list[Row]
    """The first few proposals, the best first."""
    query: Any = None
    """The fingerprint's record or the spectrum's query, if it is at hand."""
    truth: str | Chem.Mol | None = None


def describe(case: Case) -> tuple[dict[str, Any], list[Chem.Mol | None]]:
    """The page's entry, and each proposal's molecule as it is drawn.

    Proposals are compared with the truth, or else with the first, which is compared with the
    second.
    """
    cards = [{"row": row} for row in case.rows if row["smiles"] or row.get("label")]
    shown: list[dict[str, Any]] = list(cards)
    mols = [_molecule(card["row"]["smiles"]) for card in cards]
    entry: dict[str, Any] = {"proposals": cards}
    if case.truth is not None:
        mols.insert(0, parse_molecule(case.truth))
        entry["truth"] = {"row": {"smiles": Chem.MolToSmiles(mols[0])}}
        shown.insert(0, entry["truth"])
    first = None
    for position, (card, mol) in enumerate(zip(shown, mols, strict=True)):
        if mol is None:
            continue
        if first is None:
            mols[position] = lay_out(mol)
            first = card, mols[position], surroundings(mol)
        else:
            pairs, theirs, card["different"] = compare(first[2], surroundings(mol))
            first[0].setdefault("different", theirs)
            mols[position] = lay_out(mol, (first[1], pairs))
        card["drawing"] = draw(mols[position])
    return entry, mols[len(shown) - len(cards) :]


def _molecule(smiles: str | None) -> Chem.Mol | None:
    try:
        return parse_molecule(smiles or "")
    except InputError:  # its card says that it cannot be drawn
        return None
