"""A spectrum read as the fragments of one precursor formula: what every scorer starts from."""

from dataclasses import dataclass

from chem.spectra.adducts import Adduct
from chem.spectra.annotation import Annotation, Fragments, annotate
from chem.spectra.formulas import Formula


@dataclass(frozen=True, eq=False)
class Ion:
    """``formula`` is the molecule's, and ``own_charge`` its charge before the adduct is formed."""

    fragments: Fragments
    formula: Formula
    adduct: Adduct
    own_charge: int
    annotation: Annotation

    @classmethod
    def read(
        cls, fragments: Fragments, formula: Formula, adduct: Adduct, own_charge: int = 0
    ) -> "Ion":
        annotation = annotate(fragments, adduct.ion(formula), adduct.charge)
        return cls(fragments, formula, adduct, own_charge, annotation)

    @property
    def polarity(self) -> int:
        return 1 if self.adduct.charge > 0 else -1

    @property
    def annotated_weight(self) -> float:
        """The share of the peaks' weight that has a sub-formula."""
        return float(self.fragments.weight @ self.annotation.found)

    @property
    def effective_peaks(self) -> float:
        """How many equally tall peaks would tell as much as those that have a sub-formula."""
        weights = self.fragments.weight[self.annotation.found]
        return float(weights.sum() ** 2 / (weights @ weights or 1))

    @property
    def peak_error(self) -> float:
        """The weighted squares of the peaks' distances from their sub-formulas, in tolerances."""
        return float(self.fragments.weight @ self.annotation.error**2)
