import io

import pandas as pd
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from chem.spectra.de_novo import propose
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
