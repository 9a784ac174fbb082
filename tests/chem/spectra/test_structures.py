from itertools import combinations

import networkx as nx
import numpy as np
import pytest
from rdkit import Chem
from rdkit.Chem.rdMolDescriptors import CalcMolFormula
from synthetic_spectra import MOLECULES, mgf_record

from chem.spectra.formulas import Formula
from chem.spectra.queries import read_queries
from chem.spectra.structures import database
from chem.spectra.structures.candidates import CandidateLists
from chem.spectra.structures.database import Database
from chem.spectra.structures.decoys import DecoyMaker
from chem.spectra.structures.pools import prepare, prepare_all
from chem.spectra.structures.skeletons import compositions, pack, to_smiles
from chem.spectra.structures.substructures import substructures
from chem.spectra.structures.topology import cuts, neighbours, ring_sizes

CHOLINE, BETAINE = "C[N+](C)(C)CCO", "C[N+](C)(C)CC(=O)[O-]"
VARIED = ["Cn1cnc2c1c(=O)n(C)c(=O)n2C", "CC1(C)C2CCC1(C)C(=O)C2", "Oc1ccc2[nH]ccc2c1", BETAINE]


def query_for(folder, smiles, **headers):
    (folder / "query.mgf").write_text(mgf_record(smiles, TITLE="q", **headers))
    return next(read_queries(folder / "query.mgf"))


@pytest.mark.parametrize("smiles", VARIED)
def test_cuts_are_the_minimal_ones_of_one_or_two_bonds(smiles):
    atoms, bonds = prepare(smiles)
    graph, expected = nx.Graph(bonds[:, :2].tolist()), set()
    bridges = list(nx.bridges(graph))
    in_rings = nx.restricted_view(graph, [], bridges).edges
    for removed in [*([bridge] for bridge in bridges), *combinations(in_rings, 2)]:
        parts = list(nx.connected_components(nx.restricted_view(graph, [], removed)))
        expected |= {frozenset(part) for part in parts if len(parts) == 2}
    adjacent = neighbours(len(atoms), bonds)
    _, inside = cuts(len(atoms), bonds, ring_sizes(len(atoms), bonds, *adjacent), *adjacent, 1000)
    assert {frozenset(np.flatnonzero(row).tolist()) for row in inside} == expected


@pytest.mark.parametrize("smiles", VARIED)
def test_bits_do_not_depend_on_the_spelling(smiles):
    mol = Chem.MolFromSmiles(smiles)
    spellings = [*Chem.MolToRandomSmilesVect(mol, 6, randomSeed=1), Chem.MolToInchi(mol)]
    skeletons = prepare_all(spellings)[0]
    bits, identities = substructures(skeletons)
    assert len(set(identities)) == 1
    assert set(bits.sum(axis=0)) == {0, len(spellings)}
    assert set(compositions(skeletons)[0]) == {Formula.parse(CalcMolFormula(mol))}


def test_isomers_differ_and_tautomers_salts_and_stereoisomers_do_not():
    assert len(set(substructures(prepare_all(MOLECULES)[0])[1])) == len(set(MOLECULES))
    same = ["CC(N)C(=O)NC", "C[C@H](N)C(O)=NC", "C[C@@H]([NH3+])C(=O)NC.[Cl-]"]
    assert len(set(substructures(prepare_all(same)[0])[1])) == 1


def test_decoys_are_valid_molecules_of_the_same_mass():
    maker, true = DecoyMaker([prepare(smiles) for smiles in MOLECULES]), prepare(MOLECULES[80])
    decoys = maker.make(true, 40, 0.5, np.random.default_rng(0))
    skeletons, faults = prepare_all([to_smiles(decoy) for decoy in decoys])
    assert not faults and len(set(substructures(skeletons)[1])) > 5
    mass = compositions(pack([true]))[0][0].mass
    assert all(abs(formula.mass / mass - 1) < 6e-6 for formula in compositions(skeletons)[0])


def test_the_database_desalts_and_keeps_permanent_cations(tmp_path, caplog):
    path = tmp_path / "db.csv"
    path.write_text(f"ID;Name;SMILES\n007;acetate;CC(=O)[O-].[Na+]\nb;choline;{CHOLINE}\nc;x;C(\n")
    index = Database(path)
    assert len(index) == 2 and "line 4" in caplog.text
    pool = index.pool(query_for(tmp_path, "COC=O"), 10)
    assert (pool.ids, pool.names) == (["007"], ["acetate"])
    assert index.pool(query_for(tmp_path, "COC", PEPMASS=104.1070), 10).names == ["choline"]


def test_few_decimals_widen_the_search(tmp_path):
    (tmp_path / "db.smi").write_text("CC(=O)O\nCCCO\n")  # 61.0284 and 61.0648
    index = Database(tmp_path / "db.smi")
    sizes = [
        index.pool(query_for(tmp_path, "COC", PEPMASS=written), 10).skeletons.size
        for written in ("61.0350", "61.03", "61")
    ]
    assert sizes == [0, 1, 2]


def test_the_index_is_built_once_and_again_when_the_file_changes(tmp_path, monkeypatch):
    path, builds, build = tmp_path / "db.smi", [], database.build_index
    monkeypatch.setattr(database, "build_index", lambda *given: builds.append(build(*given)))
    path.write_text("CCO\nCCN\n")
    assert (len(Database(path)), len(Database(path)), len(builds)) == (2, 2, 1)
    path.write_text("CCCCCCO\n")
    assert (len(Database(path)), len(builds)) == (1, 2)


def test_candidates_as_a_table_or_as_metfrag_files(tmp_path):
    inchi = "InChI=1S/C2H6O/c1-2-3/h3H,2H2,1H3"
    (tmp_path / "all.csv").write_text(f"Feature ID,Identifier,InChI\nq,702,{inchi}\nr,1,CC\n")
    (tmp_path / "lists").mkdir()
    (tmp_path / "lists/q.psv").write_text(f"Identifier|InChI|MonoisotopicMass\n702|{inchi}|46.04\n")
    for source in ("all.csv", "lists"):
        pool = CandidateLists(tmp_path / source).pool(query_for(tmp_path, "COC"), 10)
        assert (list(pool.texts), list(pool.ids)) == ([inchi], ["702"])
