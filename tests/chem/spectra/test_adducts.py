import pytest
from rdkit import Chem
from rdkit.Chem.Descriptors import ExactMolWt

from chem.spectra.adducts import parse_adduct
from chem.spectra.formulas import Formula
from chem.spectra.isotopes import expected_ratios


@pytest.mark.parametrize(
    ("text", "ion"),
    [
        ("[M+H]+", "CC[OH2+]"),
        ("M-H", "CC[O-]"),
        ("[2M+Na]+", "CCO.CCO.[Na+]"),
        ("[M-H2O+H]+", "C[CH2+]"),
        ("[M+FA-H]-", "CCO.[O-]C=O"),
        ("M+Cl", "CCO.[Cl-]"),
        ("[M+2H]2+", "CC[OH2+].[H+]"),
        ("[M + H + K]++", "CC[OH2+].[K+]"),
        ("[M+ACN+NH4]1+", "CCO.CC#N.[NH4+]"),
    ],
)
def test_the_mz_of_ethanol_is_what_rdkit_gives_for_the_ion(text, ion):
    adduct, mol, mass = parse_adduct(text), Chem.MolFromSmiles(ion), Formula.parse("C2H6O").mass
    assert adduct.charge == Chem.GetFormalCharge(mol)
    assert adduct.mz(mass) == pytest.approx(ExactMolWt(mol) / abs(adduct.charge), abs=1e-5)
    assert adduct.mass(adduct.mz(mass)) == pytest.approx(mass)


@pytest.mark.parametrize("text", ["[M+?]+", "", "unknown", "[M+Xx]+", "[0M+H]+"])
def test_an_unknown_adduct_is_none(text):
    assert parse_adduct(text) is None


def test_isotopes_of_dichlorobenzene():
    assert expected_ratios(Formula.parse("C6H4Cl2")) == pytest.approx([0.065, 0.642], abs=0.002)
