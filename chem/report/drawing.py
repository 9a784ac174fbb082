"""RDKit's drawing of a molecule, reduced to its lines and letters.

The page rebuilds it, a fifth of the size of RDKit's SVG, and adds highlights of its own.
"""

import html
import re
from collections import defaultdict
from typing import Any

import numpy as np
from rdkit import Chem
from rdkit.Chem import rdDepictor
from rdkit.Chem.Draw import rdMolDraw2D

_PATH = re.compile(r"<path class='[^']*' d='([^']*)' style='fill:([^;]*);[^']*?stroke:(#\w+)")
_TEXT = re.compile(r"<text x='(.*?)' y='(.*?)'.*?font-size:(\d+)px.*?fill:(#\w+)' >(.*?)</text>")
_SPACE_BY_COMMAND = re.compile(r" (?=[A-Z])|(?<=[A-Z]) ")
# RDKit's cyan fluorine and yellow sulfur are hard to read on white.
_PALETTE = {7: (0.1, 0.2, 0.8), 8: (0.8, 0.05, 0.05), 9: (0, 0.5, 0.5), 16: (0.6, 0.5, 0)}
_PALETTE |= {15: (0.8, 0.4, 0), 17: (0, 0.55, 0)}


def lay_out(mol: Chem.Mol, partners: tuple[Chem.Mol, np.ndarray] | None = None) -> Chem.Mol:
    """A copy with 2D coordinates.

    `partners` is a molecule that is laid out, and a matrix that matches its atoms to ours. The
    copy is turned, and if need be flipped, to lie as that one does.
    """
    mol = Chem.Mol(mol)
    rdDepictor.Compute2DCoords(mol, useRingTemplates=True)
    if partners is not None and partners[1].any():
        other, plan = partners
        ours, theirs = mol.GetConformer().GetPositions(), other.GetConformer().GetPositions()
        ours -= plan.sum(axis=0) @ ours / plan.sum()
        theirs -= plan.sum(axis=1) @ theirs / plan.sum()
        u, _, v = np.linalg.svd(ours[:, :2].T @ plan.T @ theirs[:, :2])
        ours[:, :2] = ours[:, :2] @ u @ v
        mol.GetConformer().SetPositions(ours)
    return mol


def draw(mol: Chem.Mol) -> dict[str, Any]:
    """What molecules.js takes, for a molecule that is laid out."""
    canvas = _canvas(mol)
    svg = canvas.GetDrawingText()
    paths: dict[tuple[str, bool], str] = defaultdict(str)
    for path, fill, colour in _PATH.findall(svg):
        paths[colour, fill != "none"] += path
    places = (canvas.GetDrawCoords(atom) for atom in range(mol.GetNumAtoms()))
    return {
        "size": [canvas.Width(), canvas.Height()],
        "paths": [[*style, _SPACE_BY_COMMAND.sub("", path)] for style, path in paths.items()],
        "letters": [[*place, html.unescape(letter)] for *place, letter in _TEXT.findall(svg)],
        "atoms": [[round(place.x), round(place.y)] for place in places],
        "bonds": np.argwhere(np.triu(Chem.GetAdjacencyMatrix(mol))).tolist(),
    }


def to_svg(mol: Chem.Mol) -> str:
    return _canvas(lay_out(mol)).GetDrawingText()


def _canvas(mol: Chem.Mol) -> rdMolDraw2D.MolDraw2DSVG:
    canvas = rdMolDraw2D.MolDraw2DSVG(-1, -1, -1, -1, True)  # as large as it needs; plain letters
    options = canvas.drawOptions()
    options.updateAtomPalette(_PALETTE)
    options.bondLineWidth = 1.4
    canvas.DrawMolecule(mol)
    canvas.FinishDrawing()
    return canvas
