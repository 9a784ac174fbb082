"""Dictionaries, classifiers, clusters and the TU sets."""

import zipfile

import networkx as nx
import pandas as pd
from cases.inputs import made, smiles
from cases.registry import case
from cases.solvers import pot_srgw
from commands import graphpred
from common import DATA

from chem import MoleculeClassifier, read_labelled
from graphpred import (
    FNGWClassifier,
    Graph,
    SrGWClassifier,
    SrGWClustering,
    SrGWDictionary,
    cross_validate,
    partition,
    read_tu,
)

SETS = "MUTAG", "PTC_MR"


def archive(name):
    return DATA / "tu" / f"{name}.zip"


@case("read_tu", "{}", ("MUTAG", "PROTEINS_full"), "pandas: the same tables")
def read(name):
    def floor():
        with zipfile.ZipFile(archive(name)) as files:
            tables = [n for n in files.namelist() if n.endswith(".txt") and f"/{name}_" in f"/{n}"]
            return [pd.read_csv(files.open(table), header=None) for table in tables]

    return lambda: read_tu(archive(name)), floor


@case("SrGWDictionary", "10 epochs and transform, {}", SETS, "POT, from 1 in 5", lambda _: 55)
def dictionary(name):
    graphs = read_tu(archive(name), edge_labels=False)[0]
    model = SrGWDictionary(20, 0, 0.5, epochs=10)
    atom = model.fit(graphs).atom_
    return lambda: model.fit(graphs).transform(graphs), lambda: [
        pot_srgw(g, atom) for g in graphs[::5]
    ]


def classifier(kind):
    def prepare(name):
        graphs, labels = read_tu(archive(name))
        return lambda: kind().fit(graphs[::2], labels[::2]).predict_proba(graphs[1::2]), None

    return prepare


for kind in (SrGWClassifier, FNGWClassifier):
    case(kind.__name__, "fit on half of {}, predict the rest", SETS)(classifier(kind))


@case("cross_validate", "FNGWClassifier, once, {}", SETS[:1])
def validation(name):
    data = read_tu(archive(name))
    return lambda: cross_validate(FNGWClassifier(), *data, repeats=1), None


@case("read_labelled + MoleculeClassifier", "fit and predict, {} molecules", (60, 300))
def molecules(count):
    texts = smiles(count)
    pd.DataFrame({"smiles": texts, "label": ["n" in text for text in texts]}).to_csv("in.csv")
    return lambda: MoleculeClassifier().fit(*read_labelled("in.csv")).predict(texts), None


@case("SrGWClustering", "{}", SETS)
def clustering(name):
    graphs = read_tu(archive(name))[0]
    return lambda: SrGWClustering().fit(graphs), None


@case("partition", "{} nodes", (100, 2000), "networkx: Louvain")
def communities(n):
    network = nx.planted_partition_graph(5, n // 5, 50 / n, 2 / n, seed=0)
    graph = Graph.from_networkx(network)
    return lambda: partition(graph, 5), lambda: nx.community.louvain_communities(network, seed=0)


@case("graphpred fit classes", "{}", SETS)
def fit_command(name):
    return lambda: graphpred("fit", "classes", archive(name), "-o", f"{name}.model"), None


@case("graphpred predict", "the classes of {}", SETS)
def predict_command(name):
    model = made(f"{name}.model", "fit", "classes", archive(name))
    return lambda: graphpred("predict", model, archive(name), "-o", "out.csv"), None


@case("graphpred cross-validate", "once, {}", SETS)
def validate_command(name):
    return lambda: graphpred("cross-validate", archive(name), "--repeats", 1), None
