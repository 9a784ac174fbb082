from collections import Counter

import numpy as np
import pytest
from scipy import sparse, special
from synthetic_spectra import MOLECULES

from chem import read_spectra
from chem.spectra.adducts import parse_adduct
from chem.spectra.annotation import select_fragments
from chem.spectra.cleaning import clean_library
from chem.spectra.formulas import Formula
from chem.spectra.ions import Ion
from chem.spectra.scoring import fragmentation
from chem.spectra.scoring.fusion import PARTS, Fusion
from chem.spectra.scoring.peak_likelihood import learn
from chem.spectra.scoring.products import SparseProducts
from chem.spectra.scoring.regression import Shrinkage
from chem.spectra.scoring.resemblance import StructureKernel
from chem.spectra.structures.pools import prepare_all
from chem.spectra.structures.skeletons import pack
from chem.spectra.structures.substructures import FAMILIES, WIDTH, substructures


def test_sparse_products_are_scipys():
    rows = sparse.random_array((40, 30), density=0.12, rng=0, dtype=np.float32, format="csr")
    expected = (rows[:7] @ rows.T).toarray()
    np.testing.assert_allclose(SparseProducts(rows)(rows[:7]), expected, atol=1e-6)


def test_the_structure_kernel_is_a_mean_of_tanimoto_similarities():
    bits = substructures(prepare_all(MOLECULES)[0])[0]
    expected = 0
    for family in range(len(FAMILIES)):
        part = bits[:, family * WIDTH : (family + 1) * WIDTH]
        shared, sizes = (part @ part.T).toarray(), part.sum(axis=1)
        expected += shared / (sizes[:, None] + sizes - shared) / len(FAMILIES)
    np.testing.assert_allclose(StructureKernel(bits)(bits).kernel, expected, atol=1e-5)


def test_a_full_sketch_gives_the_exact_ridge():
    rng = np.random.default_rng(0)
    inputs = sparse.csr_array(rng.random((20, 40)))
    shrinkage = Shrinkage.fit(lambda a, b: (a @ b.T).toarray(), inputs, 20, 0.5, rng, 1)
    queries = rng.random((3, 20)).astype(np.float32)
    exact = np.linalg.solve((inputs @ inputs.T).toarray() + 0.5 * np.eye(20), queries.T).T
    np.testing.assert_allclose(shrinkage(queries) / 0.5, exact, atol=1e-4)
    np.testing.assert_allclose(shrinkage.lengths(queries), np.linalg.norm(exact, axis=1) / 2, 1e-3)


def test_the_learning_step_follows_the_slope_of_the_likelihood(files, identifier):
    library = clean_library(list(read_spectra(files / "library.mgf"))[140:142])
    ion, skeleton = library.entries[0].merged, library.compounds[0].skeleton
    model, fitted = fragmentation.FragmentationModel(), identifier.evidence_.fragmentation
    start, model.sequels_ = np.zeros_like(fitted.table_), fitted.sequels_
    # Under huge past squares, AdaGrad's step is the plain slope.
    step, squares = start.copy(), np.full_like(start, 1e12)
    molecule = *skeleton, fragmentation._codes(skeleton[0]), fragmentation._targets(ion)
    learn(*molecule, step, model.sequels_, squares, model.sequels_.copy(), 1e6)
    for cell in np.argsort(-abs(step[:, 1:]).ravel())[:40:8]:
        row, column = divmod(cell, step.shape[1] - 1)
        values = []
        for change in (0.01, -0.01):
            model.table_ = start.copy()
            model.table_[row, column + 1] = change
            values.append(model.evidence(ion, pack([skeleton])).log_odds[0])
        assert step[row, column + 1] == pytest.approx((values[0] - values[1]) / 0.02, rel=0.02)


def test_fusion_recovers_the_weights_that_chose_the_answers(monkeypatch):
    monkeypatch.setattr("chem.spectra.scoring.fusion._PRIOR_CASES", 1)
    rng, cases = np.random.default_rng(0), []
    names = [name for part in PARTS.values() for name in part]
    for _ in range(1500):
        columns = {name: rng.normal(size=6) for name in names}
        columns["fragment likelihood"] = rng.uniform(1, 4, 6)
        chances = special.softmax(1.5 * columns["annotated weight"] - 0.5 * columns["peak error"])
        order = np.roll(np.arange(6), -rng.choice(6, p=chances))
        cases.append({name: values[order] for name, values in columns.items()})
        cases[-1]["prior"] = np.zeros(6)
    fusion = Fusion.fit(cases, ["formula"])
    assert fusion.weights == pytest.approx({"annotated weight": 1.5, "peak error": -0.5}, abs=0.1)
    chances = [fusion.confidences(case) for case in cases]
    accuracy = np.mean([each.argmax() == 0 for each in chances])
    assert np.mean([each.max() for each in chances]) == pytest.approx(accuracy, abs=0.05)


@pytest.mark.parametrize(("heights", "expected"), [([5, 5, 5, 5], 3), ([5, 1e-12, 1e-12, 5], 1)])
def test_only_tall_peaks_with_a_formula_make_a_spectrum_rich(heights, expected):
    mz = np.array([43.0542, 71.0491, 88.0757, 99.5])  # the last is no part of the molecule
    fragments = select_fragments((mz, np.array(heights, float)), 172.17, 1, False)
    ion = Ion.read(fragments, Formula.parse("C10H21NO"), parse_adduct("[M+H]+"))
    assert ion.effective_peaks == pytest.approx(expected, abs=0.01)


def test_commonness_is_the_mean_log_count_of_paths_and_pairs(identifier):
    library = identifier.library_
    bits = substructures(prepare_all(["CCCC(=O)NCC", "FC(F)(Br)SBr", "C"])[0])[0]
    counts = Counter(library.bits.indices.tolist())
    expected = []
    for row in np.split(bits.indices, bits.indptr[1:-1]):
        kept = [bit for bit in row.tolist() if FAMILIES[bit // WIDTH] in ("paths", "pairs")]
        expected.append(np.mean([np.log(counts[bit] + 0.5) for bit in kept] or [0]))
    np.testing.assert_allclose(library.commonness(bits), expected, atol=1e-5)
    assert expected[0] > 2 > expected[1]
