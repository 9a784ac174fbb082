"""Reading, converting and comparing molecules."""

import csv
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
from cases.inputs import parse, parse_and_fingerprint, smiles, smiles_file
from cases.registry import case
from commands import graphpred
from rdkit import Chem

from chem import molecule_edit_distance, read_molecules, to_graph, to_mol
from chem.molecules.edit_distance import kekule_labels
from chem.molecules.identity import parse_molecule
from graphpred import pairwise_fngw


def reader(form):
    def prepare(count):
        path, texts = Path(f"{count}{form}"), smiles(count)
        table = pd.DataFrame({"smiles": texts, "id": range(count)})
        if form == ".sdf":
            path.write_text(
                "".join(Chem.MolToMolBlock(mol) + "$$$$\n" for mol in parse(texts[:100]))
                * (count // 100)
            )
        elif form == ".xlsx":
            table.to_excel(path, index=False)
        else:
            is_table = form == ".csv"
            table.to_csv(
                path, sep=" ,"[is_table], header=is_table, index=False, quoting=csv.QUOTE_NONE
            )

        def floor():
            return sum(1 for _ in Chem.SDMolSupplier(str(path))) if form == ".sdf" else parse(texts)

        return lambda: sum(1 for r in read_molecules(path) if parse_molecule(r.text)), floor

    return prepare


for form in (".smi", ".csv", ".xlsx", ".sdf"):
    case("read_molecules", f"and parse, {{}} in {form}", (100, 10_000), "RDKit")(reader(form))


@case("to_graph", "{} SMILES", (100, 5000), "RDKit: parse")
def graphs(count):
    texts = smiles(count)
    return lambda: [to_graph(text) for text in texts], lambda: parse(texts)


@case("to_mol", "{} graphs", (100, 5000), "RDKit: parse")
def mols(count):
    texts = smiles(count)
    gs = list(map(to_graph, texts))
    return lambda: [to_mol(g) for g in gs], lambda: parse(texts)


@case("molecule_edit_distance", "{} pairs of QM9", (5, 500), "networkx, from 5", lambda n: n / 5)
def edit_distances(count):
    texts = smiles(2 * count + 2000, "qm9/train.smi.gz")[2000:]
    pairs = list(zip(texts[::2], texts[1::2], strict=True))

    def as_networkx(text):
        labels = kekule_labels(text)
        graph = nx.from_numpy_array(labels - np.diag(labels.diagonal()))
        nx.set_node_attributes(graph, dict(enumerate(labels.diagonal())), "label")
        return graph

    def peer():
        for pair in pairs[:5]:
            nx.graph_edit_distance(*map(as_networkx, pair), dict.__eq__, dict.__eq__)

    return lambda: [molecule_edit_distance(*pair) for pair in pairs], peer


@case("graphpred --help", "", [""])
def usage(_):
    return lambda: graphpred("--help"), None


@case("graphpred fingerprint", "{} molecules", (1000, 100_000), "RDKit, one thread")
def fingerprint(count):
    path, texts = smiles_file(count), smiles(count)
    return lambda: graphpred("fingerprint", path, "-o", "out.fps"), lambda: parse_and_fingerprint(
        texts
    )


@case(
    "graphpred distances",
    "{} molecules of QM9",
    (500, 5000),
    "its solves on one thread, from 500",
    lambda count: count * (count - 1) / (500 * 499),
)
def distances(count):
    texts = smiles(count, "qm9/train.smi.gz")
    Path("in.smi").write_text("\n".join(texts))
    gs = list(map(to_graph, texts[:: count // 500]))
    pairwise_fngw(gs[:2])
    return lambda: graphpred("distances", "in.smi", "-o", "out.csv"), lambda: pairwise_fngw(gs)
