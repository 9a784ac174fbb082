import copy

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem
from sklearn.base import clone
from synthetic_spectra import MOLECULES, library_text, mgf_record, peaks, precursor
from threadpoolctl import threadpool_info, threadpool_limits

from chem import MetaboliteIdentifier, Spectrum, evaluate, read_spectra, split_by_structure
from chem.fingerprints.kinds import FingerprintType
from chem.spectra.formulas import Formula
from chem.spectra.identifier import SCORERS
from chem.spectra.queries import Query, read_queries
from chem.spectra.scoring.regression import Shrinkage
from graphpred.errors import InputError

AMIDE, ISOMER = "CCCC(=O)NCCCCCC", "CCCCCC(=O)NCCCC"


def spectrum_of(smiles, **fields):
    fields = {"precursor_mz": precursor(smiles), "adduct": "[M+H]+", "id": "q"} | fields
    return Spectrum(*np.transpose(peaks(smiles)), **fields)


@pytest.fixture(scope="module")
def results(identifier, files):
    return identifier.predict(files / "queries.mgf", database=files / "database.smi")


def test_unseen_structures_are_found_among_their_isomers(results, unseen):
    assert results.groupby("query_id").size().mean() > 2
    assert evaluate(results, unseen)["top_1"] > 0.85
    assert (results.groupby("query_id").confidence.sum() < 1).all()
    first = results.iloc[0]
    assert (first.retention_time, first.adduct, first.annotation_level) == (30, "[M+H]+", "3")
    assert first.inchikey == Chem.MolToInchiKey(Chem.MolFromSmiles(first.smiles))
    assert MOLECULES[int(first.candidate_id.removeprefix("DB"))] == first.smiles


def test_results_depend_on_neither_neighbours_nor_cores_nor_saving(identifier, files, results):
    loaded = MetaboliteIdentifier.load(files / "model").set_params(n_jobs=2)
    blocks = loaded.predict_blocks(files / "queries.mgf", database=files / "database.smi", skip=3)
    expected = results[results.query_id.astype(int) > 3].reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.concat(blocks, ignore_index=True), expected, check_exact=True)


def test_scores_are_summed_on_one_blas_thread(identifier, monkeypatch):
    """With a real library, a product shared among threads changes a score's last digit."""
    seen, shrink = set(), Shrinkage.__call__

    def watched(self, rows):
        seen.update(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")
        return shrink(self, rows)

    monkeypatch.setattr(Shrinkage, "__call__", watched)
    with threadpool_limits(2):
        identifier.predict([spectrum_of(AMIDE)], {"q": [AMIDE, ISOMER]})
    assert seen == {1}


def test_neither_spelling_nor_order_nor_repeats_of_candidates_count(identifier):
    def respelled(smiles):
        return Chem.MolToInchi(Chem.MolFromSmiles(smiles))

    listed = [AMIDE, ISOMER, "CCC(C)CC(=O)NCCCC"]
    changed = [*map(respelled, listed[::-1]), "CC[C@H](C)CC(=O)NCCCC.Cl"]
    first, second = (identifier.predict([spectrum_of(AMIDE)], {"q": c}) for c in (listed, changed))
    assert first.smiles[0] == Chem.CanonSmiles(AMIDE)
    assert list(first.score) == list(second.score)


def test_confidence_falls_when_the_answer_is_missing(identifier):
    right, wrong = (
        identifier.predict([spectrum_of(AMIDE)], {"q": [only]}).confidence[0]
        for only in (AMIDE, "OC1CCCCC1N(CC)CC")
    )
    assert right > 0.8 and wrong < right - 0.2


def test_a_library_compound_is_a_level_2_match(identifier):
    best = identifier.predict([spectrum_of(MOLECULES[2])], {"q": MOLECULES}).iloc[0]
    assert (best.smiles, best.annotation_level) == (MOLECULES[2], "2a")


def test_adducts_compete_where_none_is_given(identifier):
    sodiated = spectrum_of(AMIDE, adduct="[M+?]+", precursor_mz=precursor(AMIDE) + 21.98194)
    assert identifier.predict([sodiated], {"q": [AMIDE]}).adduct[0] == "[M+Na]+"


def test_every_query_has_a_row_that_says_why_it_has_no_answer(identifier):
    queries = [
        spectrum_of(AMIDE, id="a", precursor_mz=None),
        Spectrum([], [], precursor_mz=100.0, id="b"),
        *(spectrum_of(AMIDE, id=name) for name in "cde"),
    ]
    table = identifier.predict(queries, {"c": ["CCO"], "d": ["C("]})
    assert set(table.smiles) == {""}
    assert dict(zip(table.query_id, table.status, strict=True)) == {
        "a": "no precursor m/z",
        "b": "no peaks",
        "c": "no candidate fits the precursor",
        "d": "no candidate is valid",
        "e": "no candidates were given for this id",
    }


def test_a_spectrum_of_its_precursor_alone_is_ranked_without_certainty(identifier):
    bare = Spectrum([precursor(AMIDE)], [1], precursor(AMIDE), "[M+H]+", id="q")
    table = identifier.predict([bare], {"q": [AMIDE, ISOMER]})
    assert list(table.explained_peaks) == [0, 0] and table.confidence.max() < 0.8


@pytest.mark.parametrize("scorer", SCORERS[1:])
def test_the_papers_scorers_prefer_the_true_class(identifier, scorer):
    ranker = copy.copy(identifier).set_params(scorer=scorer)
    true = Chem.CanonSmiles("Clc1ccccc1C(=O)NCCCCCC")
    table = ranker.predict([spectrum_of(true)], {"q": ["OC1C2CC3CC(Cl)(C2)CC1(C3)CCC#N", true]})
    assert len(table) == 2 and table.smiles[0] == true


def test_fngw_can_be_a_part_of_the_fusion(files, unseen):
    fitted = MetaboliteIdentifier(parts=["fngw"]).fit(files / "library.mgf")
    assert fitted.fusion_.weights["fngw"] > 0
    results = fitted.predict(files / "queries.mgf", database=files / "database.smi")
    assert evaluate(results, unseen)["top_1"] > 0.5


def test_explained_peaks_name_the_atoms_of_their_formula(identifier):
    explanation = identifier.explain(spectrum_of(AMIDE), AMIDE)
    acylium = next(peak for peak in explanation.peaks if peak.formula == "C4H7O+")
    assert acylium.atoms == (0, 1, 2, 3, 4)
    assert explanation.reference.similarity > 0.3


def test_formulas_and_bits_for_a_query_without_candidates(identifier):
    query = Query("q", spectrum_of(AMIDE))
    formula, adduct, _ = identifier.likely_formulas(query)[0]
    assert formula == Formula.parse("C10H21NO")
    chances = identifier.morgan_probabilities(query, formula, adduct)
    true = FingerprintType().compute([Chem.MolFromSmiles(AMIDE)]).toarray()[0] > 0
    assert chances[true].mean() > 0.3 > 10 * chances[~true].mean()


def test_what_a_library_loses_is_listed_with_its_reason(tmp_path, caplog):
    bad = [
        mgf_record(AMIDE, TITLE="nameless"),
        mgf_record(AMIDE, TITLE="broken", SMILES="C("),
        mgf_record(AMIDE, TITLE="heavy", SMILES=AMIDE, PEPMASS=500.1),
    ]
    (tmp_path / "library.mgf").write_text(library_text(MOLECULES[:1]) + "".join(bad))
    fitted = MetaboliteIdentifier().fit(tmp_path / "library.mgf")
    assert {name: reason for _, name, reason, _ in fitted.left_out_} == {
        "nameless": "no SMILES or InChI",
        "broken": "the structure is not valid",
        "heavy": "the precursor contradicts the structure",
    }
    assert "contradicts" in caplog.text
    assert len(fitted.predict([spectrum_of(AMIDE)], {"q": [AMIDE, ISOMER]})) == 2


@pytest.mark.parametrize("setting", [{"scorer": "x"}, {"ppm": 0}, {"parts": ["x"]}, {"ridge": -1}])
def test_bad_settings_are_refused(identifier, files, setting):
    with pytest.raises(InputError, match=next(iter(setting))):
        clone(identifier).set_params(**setting).fit(files / "library.mgf")


def test_a_split_keeps_each_structure_on_one_side(files):
    spectra = list(read_spectra(files / "library.mgf"))
    spectra[0].structure += ".Cl"
    train, test = split_by_structure(spectra, 0.25)
    assert len(train) + len(test) == len(spectra) and len(test) == pytest.approx(70, abs=3)
    assert not {s.name for s in train} & {s.name for s in test}


def test_the_commands(command, files, identifier, results, tmp_path):
    (tmp_path / "small.mgf").write_text(library_text(MOLECULES[:9]) + mgf_record(AMIDE, TITLE="x"))
    options = "-o", tmp_path / "model", "--left-out", tmp_path / "left.csv", "--jobs", 1
    assert command("fit", "spectra", tmp_path / "small.mgf", *options).code == 0
    assert list(pd.read_csv(tmp_path / "left.csv").id) == ["x"]
    search = files / "model", files / "queries.mgf", "--database", files / "database.smi"
    assert command("predict", *search, "--top", 1, "-o", tmp_path / "out.csv").code == 0
    written = pd.read_csv(tmp_path / "out.csv", dtype=str)
    assert list(written.smiles) == list(results[results["rank"] == 1].smiles)
    assert list(written.query_id) == [query.id for query in read_queries(files / "queries.mgf")]
    assert "unknown scorer" in command("predict", *search, "--scorer", "best").err
