import io

import pandas as pd
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from chem.spectra.de_novo import chance_proposed, propose
from chem.spectra.queries import read_queries


def test_proposals_have_likely_formulas_and_can_hold_an_unseen_answer(identifier, files, unseen):
    found = 0
    for query in list(read_queries(files / "queries.mgf"))[:4]:
        proposed = propose(identifier, query)
        likely = {str(formula) for formula, _, _ in identifier.likely_formulas(query, 3)}
        assert {CalcMolFormula(Chem.MolFromSmiles(smiles)) for smiles in proposed} <= likely
        assert max(proposed.values()) == 0
        found += Chem.CanonSmiles(unseen[query.id]) in proposed
    assert found >= 2


def test_predict_without_candidates_marks_its_structures(identifier, files, command, tmp_path):
    first = (files / "queries.mgf").read_text().split("END IONS")[0]
    (tmp_path / "one.mgf").write_text(first + "END IONS\n")
    table = pd.read_csv(io.StringIO(command("predict", files / "model", tmp_path / "one.mgf").out))
    assert set(table["status"]) == {"de novo"}
    assert table["smiles"].is_unique and table["ppm_error"].abs().max() < 10


def test_a_built_structure_is_less_certain_than_a_listed_one(identifier, files):
    query = next(read_queries(files / "queries.mgf"))
    built = identifier.predict([query.spectrum])
    listed = identifier.predict([query.spectrum], {query.id: list(propose(identifier, query))})
    assert 0 < built.confidence.sum() < listed.confidence.sum()


def test_a_library_compound_that_matches_is_proposed_for_certain(files):
    query = next(read_queries(files / "queries.mgf"))
    columns = {"predicted contrast": [0.1, 0.4, 0.1], "best match": [0, 0, 1]}
    unlike, like, matching = (chance_proposed(query, columns, row) for row in range(3))
    assert 0 < unlike < like < matching == 1
