"""What a piece of text means as a molecule, and when two molecules count as the same."""

from typing import TypeAlias

from rdkit import Chem, rdBase
from rdkit.Chem.MolStandardize import rdMolStandardize

from graphpred.errors import InputError

MoleculeLike: TypeAlias = "str | Chem.Mol"

MAX_ATOMS = 500
# Characters for each heavy atom, with its hydrogens spelled out. Parsing a SMILES is quadratic.
_BLOCK_TEXT_PER_ATOM, _LINE_TEXT_PER_ATOM = 400, 30


def parse_molecule(molecule: MoleculeLike) -> Chem.Mol:
    """The molecule that a SMILES, an InChI or a mol block stands for, hydrogens implicit.

    Raises `InputError` with the cause.
    """
    with rdBase.BlockLogs():
        mol = _parse(molecule) if isinstance(molecule, str) else _adopt(molecule)
    if mol.GetNumAtoms() == 0:
        raise InputError("the structure is empty")
    _check_size(mol)
    return mol


def parent(mol: Chem.Mol) -> Chem.Mol:
    """The largest fragment, neutralised as far as moving protons can. Permanent cations stay."""
    with rdBase.BlockLogs():
        if len(Chem.GetMolFrags(mol)) > 1:
            mol = rdMolStandardize.LargestFragmentChooser(preferOrganic=True).choose(mol)
        return rdMolStandardize.Uncharger().uncharge(mol) if mol.HasSubstructMatch(_ION) else mol


def flat_smiles(mol: Chem.Mol) -> str:
    """Canonical SMILES without stereochemistry."""
    flat = Chem.Mol(mol)
    Chem.RemoveStereochemistry(flat)
    return Chem.MolToSmiles(flat)


def structure_key(mol: Chem.Mol) -> str:
    """The first block of the InChIKey, which stereoisomers and most tautomers share."""
    with rdBase.BlockLogs():
        return Chem.MolToInchiKey(mol)[:14] or flat_smiles(mol)


def parent_key(molecule: MoleculeLike) -> str:
    """The `structure_key` that a molecule shares with its salts."""
    return structure_key(parent(parse_molecule(molecule)))


def as_text(molecule: MoleculeLike) -> str:
    """A text as it is, and an RDKit molecule as its SMILES."""
    return molecule if isinstance(molecule, str) else Chem.MolToSmiles(parse_molecule(molecule))


_ION = Chem.MolFromSmarts("[!+0]")


def _adopt(mol: Chem.Mol) -> Chem.Mol:
    if not isinstance(mol, Chem.Mol):
        raise InputError(f"expected a SMILES, an InChI or an RDKit molecule, not {mol!r}")
    try:
        return Chem.RemoveHs(mol)
    except Chem.MolSanitizeException as error:
        raise InputError(f"the molecule is not valid: {error}") from error


def _parse(text: str) -> Chem.Mol:
    is_block = "M  END" in text
    if len(text) > MAX_ATOMS * (_BLOCK_TEXT_PER_ATOM if is_block else _LINE_TEXT_PER_ATOM):
        raise InputError(f"the structure is too large; the limit is {MAX_ATOMS} heavy atoms")
    if is_block:
        reader, label = Chem.MolFromMolBlock, "the mol block"
    else:
        text = text.strip()
        reader = Chem.MolFromInchi if text.startswith("InChI=") else Chem.MolFromSmiles
        label = repr(text if len(text) <= 80 else text[:77] + "...")
        if not text.isascii():  # RDKit would drop such characters at either end, and go on
            raise InputError(f"{label} has characters that no SMILES or InChI has")
    # Ring perception on a huge molecule is slow, so long texts are counted before it runs.
    if len(text) > MAX_ATOMS and (unchecked := reader(text, sanitize=False)) is not None:
        _check_size(unchecked)
    if (mol := reader(text)) is not None:
        return mol
    unchecked = reader(text, sanitize=False)
    problems = [] if unchecked is None else Chem.DetectChemistryProblems(unchecked)
    cause = problems[0].Message().strip() if problems else "it cannot be parsed"
    raise InputError(f"{label} is not a valid structure: {cause}")


def _check_size(mol: Chem.Mol) -> None:
    if mol.GetNumHeavyAtoms() > MAX_ATOMS:
        raise InputError(
            f"the structure has {mol.GetNumHeavyAtoms():,} heavy atoms; the limit is {MAX_ATOMS}"
        )
