"""Files and models that the cases share, made once in the working folder, and the RDKit floor."""

import gzip
from itertools import islice
from pathlib import Path

from commands import graphpred
from common import DATA
from rdkit import Chem, rdBase
from rdkit.Chem import rdFingerprintGenerator

MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)


def smiles(count, source="druglike/more.smi.gz"):
    """From a list that nothing was tuned on."""
    with gzip.open(DATA / source, "rt") as lines:
        return [line.split()[0] for line in islice(lines, 0, 9 * count, 9)]


def smiles_file(count):
    path = Path(f"{count}.smi")
    path.write_text("\n".join(smiles(count)))
    return path


def made(name, *command):
    """The file that this command writes."""
    if not Path(name).exists():
        graphpred(*command, "-o", name)
    return Path(name)


def parse(texts):
    with rdBase.BlockLogs():
        return [Chem.MolFromSmiles(text) for text in texts]


def parse_and_fingerprint(texts):
    with rdBase.BlockLogs():
        for text in texts:
            if mol := Chem.MolFromSmiles(text):
                MORGAN.GetFingerprint(mol)
