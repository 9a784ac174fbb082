"""The graph classifiers, for molecules."""

from collections.abc import Iterable
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.utils.validation import check_is_fitted

from chem.molecules.graphs import to_graph
from chem.molecules.identity import MoleculeLike
from graphpred.estimators.classifiers import GraphClassifier, SrGWClassifier
from graphpred.graph import Graph
from graphpred.model_file import Saveable


class MoleculeClassifier(Saveable, ClassifierMixin, BaseEstimator):
    """Classify SMILES, InChIs or RDKit molecules by their graphs.

    Parameters
    ----------
    classifier : SrGWClassifier or FNGWClassifier, optional
        By default ``SrGWClassifier()``. The fitted copy is `classifier_`.

    Examples
    --------
    >>> smiles = ["CCO", "CCCO", "CCCCO", "CC(C)O", "CCN", "CCCN", "CCCCN", "CC(C)N"]
    >>> model = MoleculeClassifier().fit(smiles, ["alcohol"] * 4 + ["amine"] * 4)
    >>> model.predict(["CC(C)CN"]).tolist()
    ['amine']
    """

    def __init__(self, classifier: GraphClassifier | None = None) -> None:
        self.classifier = classifier

    def fit(self, molecules: Iterable[MoleculeLike], y: Any) -> Self:
        classifier = SrGWClassifier() if self.classifier is None else clone(self.classifier)
        self.classifier_ = classifier.fit(_graphs(molecules), y)
        self.classes_ = self.classifier_.classes_
        return self

    def predict_proba(self, molecules: Iterable[MoleculeLike]) -> np.ndarray:
        """(molecules, classes): probabilities, in the order of `classes_`."""
        check_is_fitted(self)
        return self.classifier_.predict_proba(_graphs(molecules))

    def predict(self, molecules: Iterable[MoleculeLike]) -> np.ndarray:
        check_is_fitted(self)
        return self.classifier_.predict(_graphs(molecules))


def _graphs(molecules: Iterable[MoleculeLike]) -> list[Graph]:
    return [to_graph(one) for one in ([molecules] if isinstance(molecules, str) else molecules)]
