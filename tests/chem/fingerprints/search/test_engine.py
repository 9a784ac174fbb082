import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdkit import Chem, DataStructs
from rdkit.Chem import rdFingerprintGenerator
from rdkit.Chem.rdMolDescriptors import CalcMolFormula

from chem.fingerprints.kinds import FingerprintType
from chem.fingerprints.search.engine import MoleculeSearch
from chem.fingerprints.search.formula import Formula
from graphpred.errors import InputError

DRUGS = [
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "Cc1ccc(-c2cc(C(F)(F)F)nn2-c2ccc(S(N)(=O)=O)cc2)cc1",
    "CN1CCC23c4c5ccc(O)c4OC2C(O)C=CC3C1C5",
    "O=C(NC(CO)C(O)c1ccc([N+](=O)[O-])cc1)C(Cl)Cl",
    "CC1(C)SC2C(NC(=O)Cc3ccccc3)C(=O)N2C1C(=O)O",
    # An aziridine explains most of these bits sooner than the piperazine does.
    "COC(=O)N1CCN(C(=O)COC2CCCC(C)C2)CC1",
]
MORGAN = rdFingerprintGenerator.GetMorganGenerator(radius=2, fpSize=2048)


def bits_of(smiles, kind=None):
    return (kind or FingerprintType()).compute([Chem.MolFromSmiles(smiles)]).toarray()[0]


def exact_smiles(hits):
    return {hit.smiles for hit in hits if hit.exact}


def corrupted(bits, share, rng):
    on, off = np.flatnonzero(bits), np.flatnonzero(bits == 0)
    noisy, count = bits.copy(), round(share * len(on))
    noisy[rng.choice(on, count, replace=False)] = 0
    noisy[rng.choice(off, count, replace=False)] = 1
    return noisy


def test_unseen_molecules_are_among_the_exact_matches(engine, qm9):
    found = [Chem.CanonSmiles(s) in exact_smiles(engine.search(bits_of(s))) for s in qm9[1]]
    assert np.mean(found) >= 0.99


@pytest.mark.parametrize("smiles", DRUGS)
def test_drugs_are_found_with_elements_and_rings_that_training_lacks(engine, smiles):
    assert Chem.CanonSmiles(smiles) in exact_smiles(engine.search(bits_of(smiles)))


@pytest.mark.parametrize(
    ("radius", "n_bits", "counts"),
    [(1, 4096, True), (2, 1024, False), (2, 1500, True), (3, 1024, False), (3, 4096, True)],
)
def test_other_morgan_fingerprints(qm9, radius, n_bits, counts):
    kind = FingerprintType("morgan", radius, n_bits, counts)
    engine = MoleculeSearch(kind).fit(qm9[0][::5])
    for smiles in [*qm9[1][:5], DRUGS[0], DRUGS[4]]:
        assert Chem.CanonSmiles(smiles) in exact_smiles(engine.search(bits_of(smiles, kind)))


@pytest.mark.parametrize("family", ["fcfp", "rdkit", "atompair", "torsion", "maccs"])
def test_any_other_fingerprint_is_reached_by_edits(qm9, family):
    kind, seeds = FingerprintType(family), [Chem.MolFromSmiles("CCOC(=O)C1CC1")]
    query = bits_of("CCCOC(=O)C1CC1C", kind)
    best = MoleculeSearch(kind).fit(qm9[0][::10]).search(query, seeds=seeds)[0]
    assert best.exact
    assert np.array_equal(bits_of(best.smiles, kind), query)


def test_editing_grafts_whole_branches(qm9):
    kind = FingerprintType("rdkit")
    seeds = map(Chem.MolFromSmiles, ["c1ccsc1C(=O)NCC", "OCc1ccc2ccccc2n1"])
    truth = Chem.CanonSmiles("c1ccsc1C(=O)NCc1ccc2ccccc2n1")
    engine = MoleculeSearch(kind).fit(qm9[0][::10])
    assert engine.search(bits_of(truth, kind), seeds=seeds, steps=300_000)[0].smiles == truth


@pytest.mark.parametrize(
    "smiles",
    ["C", "[Na+].[Cl-]", "CC(=O)Nc1ccc(CCN)cc1.Cl", "CC(=O)[O-].CC(=O)[O-].[Ca+2]", "c1ccccc1"],
)
def test_lone_atoms_and_salts(engine, smiles):
    assert engine.search(bits_of(smiles))[0].smiles == Chem.CanonSmiles(smiles)


@settings(max_examples=25)
@given(st.integers(0, 300), st.sampled_from([0, 0.1, 0.4]), st.sampled_from([1, 500, 30_000]))
def test_every_claim_holds_by_rdkit(engine, qm9, row, noise, steps):
    bits = corrupted(bits_of(qm9[1][row]), noise, np.random.default_rng(row))
    query = DataStructs.CreateFromBitString("".join(str(int(bit)) for bit in bits))
    hits = engine.search(bits, top=4, steps=steps, seeds=[Chem.MolFromSmiles("CCO")])
    assert len({Chem.CanonSmiles(hit.smiles) for hit in hits}) == len(hits) > 0
    assert sum(hit.confidence for hit in hits) <= 1 + 1e-9
    for hit in hits:
        own = MORGAN.GetFingerprint(Chem.MolFromSmiles(hit.smiles))
        assert hit.similarity == pytest.approx(DataStructs.TanimotoSimilarity(own, query))
        assert hit.exact == (own == query)


def test_molecules_that_share_a_fingerprint_share_the_confidence(engine):
    twins = {Chem.CanonSmiles(s) for s in ["N#CC1CC1C1CC1O", "N#CC1CC2C(O)CC12"]}
    hits = engine.search(bits_of("N#CC1CC1C1CC1O"))
    assert twins <= exact_smiles(hits)
    assert all(0.15 < hit.confidence < 0.85 for hit in hits if hit.smiles in twins)


@pytest.mark.parametrize("smiles", ["N#CC1C2CC2C2CC12", "OC12C3C4C3C3C4C1C32"])
def test_cages_that_look_alike_from_every_atom_are_told_apart(engine, smiles):
    assert Chem.CanonSmiles(smiles) in exact_smiles(engine.search(bits_of(smiles)))


def test_a_formula_settles_the_length_of_a_chain(engine):
    acid = "CCCCCCCCCCCCCCCC(=O)O"
    hits = engine.search(bits_of(acid), formula="C16H32O2", top=3)
    assert (hits[0].smiles, hits[0].confidence) == (acid, 1)
    assert {CalcMolFormula(Chem.MolFromSmiles(hit.smiles)) for hit in hits} == {"C16H32O2"}


def test_a_formula_that_contradicts_the_bits_gives_no_exact_match(engine):
    hits = engine.search(bits_of("CCCO"), formula="C3H9N", top=4, steps=50_000)
    assert {hit.smiles for hit in hits} >= {"CCCN", "CCNC", "CC(C)N"}
    assert not exact_smiles(hits)


@pytest.mark.parametrize("levels", [(0, 1), (0.01, 0.95), (0.1, 0.9)])
def test_noisy_bits_and_probabilities(engine, qm9, levels):
    rng, found = np.random.default_rng(0), []
    for smiles in qm9[1][:20]:
        query = np.where(corrupted(bits_of(smiles), 0.1, rng) > 0, levels[1], levels[0])
        best = engine.search(query, steps=300_000)[0]
        assert not best.exact
        found.append(best.smiles == Chem.CanonSmiles(smiles))
    assert np.mean(found) >= 0.8


def test_the_prior_of_a_whole_molecule_is_what_assembly_adds_up(engine):
    for smiles in ["CC(C)(O)C#N", "OC1CCOC1", "Cc1ccccc1N"]:
        best = engine.search(bits_of(smiles))[0]
        whole = engine._prior.log_probability(Chem.MolFromSmiles(best.smiles))
        assert best.score == pytest.approx(whole, abs=1e-6)


def test_a_copy_gives_the_same_hits(engine, tmp_path):
    query = corrupted(bits_of(DRUGS[0]), 0.1, np.random.default_rng(1))
    hits = engine.search(query, top=3, steps=100_000)
    engine.save(tmp_path / "search")
    for copy in MoleculeSearch.load(tmp_path / "search"), pickle.loads(pickle.dumps(engine)):
        assert copy.search(query, top=3, steps=100_000) == hits


@pytest.mark.parametrize(
    ("query", "options", "message"),
    [
        (np.zeros(2048), {}, "empty"),
        (np.ones(2048), {}, "saturated"),
        (np.arange(2048) % 2, {}, "saturated"),
        (np.full(2048, 0.5), {}, "saturated"),
        (np.ones(10), {}, "10 bits"),
        (np.full(2048, np.nan), {}, "probabilities"),
        (bits_of("CCO"), {"formula": "ethanol"}, "not a molecular formula"),
        (bits_of("CCO"), {"formula": "C500H1002"}, "120 heavy atoms"),
        (bits_of("CCO"), {"steps": 0}, "steps"),
    ],
)
def test_refusals(engine, query, options, message):
    with pytest.raises(InputError, match=message):
        engine.search(query, **options)


@pytest.mark.parametrize("formula", ["U3", "C2H100", "CH4Si", "C120", "He"])
def test_an_impossible_formula_finds_nothing_of_another(engine, formula):
    for hit in engine.search(bits_of("CCO"), formula=formula, steps=20_000):
        assert Formula.of(Chem.MolFromSmiles(hit.smiles)) == Formula.parse(formula)


@pytest.mark.parametrize("text", ["C5H14NO+", "[C5H14NO]+", " C5 H14 N O +", "C₅H₁₄NO⁺"])
def test_spellings_of_a_formula(text):
    assert Formula.parse(text) == Formula.of(Chem.MolFromSmiles("C[N+](C)(C)CCO"))
