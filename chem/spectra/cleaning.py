"""Keep the spectra of a library that agree with their structures, and say what is left out."""

import logging
import string
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import lru_cache
from itertools import zip_longest

import numpy as np
from rdkit import Chem

from chem.fingerprints.kinds import FingerprintType
from chem.molecules.identity import MoleculeLike, as_text, parent, parse_molecule, structure_key
from chem.spectra.adducts import Adduct, common_adducts, for_charged_molecule, parse_adduct
from chem.spectra.annotation import select_fragments
from chem.spectra.formulas import Formula
from chem.spectra.library import Compound, Entry, LeftOut, Library, Single, merge_singles
from chem.spectra.spectrum import Spectrum
from chem.spectra.structures.skeletons import compositions, pack, to_skeleton
from graphpred.errors import InputError

logger = logging.getLogger(__name__)

#: How far a library precursor may lie from its structure's, at high and at low resolution.
_PRECURSOR_DALTON, _NOMINAL_PRECURSOR_DALTON = 0.05, 0.6
_LEAST_ANNOTATED = 0.2


def clean_library(
    spectra: Iterable[Spectrum], structures: Iterable[MoleculeLike] | None = None
) -> Library:
    """Keep the MS/MS spectra that agree with their structure, and say what is left out."""
    library = Library()
    parsed: dict[str, Compound | str] = {}
    by_key: dict[str, Compound] = {}
    groups: dict[tuple[str, Adduct], list[Single]] = defaultdict(list)
    for spectrum in spectra if structures is None else _with_structures(spectra, structures):
        library.n_read += 1
        place = spectrum.place or f"spectrum {library.n_read}"
        if spectrum.structure not in parsed:
            parsed[spectrum.structure] = _compound(spectrum)
        compound = parsed[spectrum.structure]
        if fault := _fault(spectrum, compound):
            library.left_out.append(LeftOut(place, spectrum.id, *fault))
            continue
        assert isinstance(compound, Compound)
        compound = by_key.setdefault(compound.key, compound)
        adduct = _fitting_adduct(spectrum, compound)
        if adduct is None:
            detail = f"m/z {spectrum.precursor_mz} {spectrum.adduct} of {compound.formula}"
            reason = "the precursor contradicts the structure"
            library.left_out.append(LeftOut(place, spectrum.id, reason, detail))
            continue
        precursor = adduct.mz(compound.formula.mass)
        fragments = select_fragments(spectrum.peaks, precursor, adduct.charge, spectrum.nominal)
        if len(fragments.mz):
            groups[compound.key, adduct].append(
                Single(fragments, place, spectrum.id, _source(spectrum))
            )
        else:
            library.left_out.append(LeftOut(place, spectrum.id, "no peaks but the precursor"))

    positions: dict[str, int] = {}
    for (key, adduct), members in groups.items():
        members.sort(key=lambda single: -np.dot(single.fragments.mz, single.fragments.weight))
        ion = merge_singles(members, by_key[key], adduct)
        if ion.annotated_weight < _LEAST_ANNOTATED:
            reason = "the peaks do not fit the structure's formula"
            library.left_out += [LeftOut(member.place, member.id, reason) for member in members]
            continue
        position = positions.setdefault(key, len(positions))
        library.entries.append(Entry(position, ion, members))
    library.compounds = [by_key[key] for key in positions]
    _report(library)
    if not library.entries:
        raise InputError("the library has no usable MS/MS spectrum with a SMILES or an InChI")
    return library


def _with_structures(
    spectra: Iterable[Spectrum], structures: Iterable[MoleculeLike]
) -> Iterator[Spectrum]:
    for spectrum, given in zip_longest(spectra, structures):
        if spectrum is None or given is None:
            raise InputError("give one structure for each spectrum")
        yield replace(spectrum, structure=as_text(given))


def _compound(spectrum: Spectrum) -> Compound | str:
    """The compound that a spectrum names, or why there is none."""
    try:
        mol = parent(parse_molecule(spectrum.structure))
    except InputError as error:
        return str(error)
    skeleton = to_skeleton(mol)
    (formula,), (charge,) = compositions(pack([skeleton]))
    names = structure_key(mol), Chem.MolToSmiles(mol), spectrum.name
    return Compound(*names, skeleton, formula, int(charge), FingerprintType().compute([mol]))


def _source(spectrum: Spectrum) -> str:
    instrument = (spectrum.metadata.get(key, "") for key in ("instrument", "instrumenttype"))
    return sys.intern(" ".join([spectrum.id.rstrip(string.digits), *instrument]))


def _fault(spectrum: Spectrum, compound: Compound | str) -> tuple[str, str] | None:
    if spectrum.problem:
        return "the record is damaged", spectrum.problem
    if "deprecated" in spectrum.metadata:
        return "withdrawn by its library", spectrum.metadata["deprecated"]
    if spectrum.ms_level != 2:
        return "not MS2", f"MS{spectrum.ms_level}"
    if not spectrum.structure:
        return "no SMILES or InChI", ""
    if isinstance(compound, str):
        return "the structure is not valid", compound
    if spectrum.precursor_mz is None and parse_adduct(spectrum.adduct) is None:
        return "neither precursor nor adduct", ""
    return None


def _fitting_adduct(spectrum: Spectrum, compound: Compound) -> Adduct | None:
    """The stated adduct if the precursor agrees; else a common one that does."""
    stated = parse_adduct(spectrum.adduct, spectrum.polarity)
    tolerance = _NOMINAL_PRECURSOR_DALTON if spectrum.nominal else _PRECURSOR_DALTON
    tolerance = max(tolerance, spectrum.precursor_step)

    def first_fitting(adducts: Iterable[Adduct]) -> Adduct | None:
        for adduct in filter(None, (for_charged_molecule(a, compound.charge) for a in adducts)):
            expected = _precursor_of(compound.formula, adduct)
            if expected and abs(expected - (spectrum.precursor_mz or expected)) <= tolerance:
                return adduct
        return None

    if stated and (adduct := first_fitting([stated])):
        return adduct
    if spectrum.precursor_mz is None:
        return None
    polarity = (1 if stated.charge > 0 else -1) if stated else spectrum.polarity
    return first_fitting(common_adducts(polarity, spectrum.charge))


@lru_cache(maxsize=256)
def _precursor_of(formula: Formula, adduct: Adduct) -> float | None:
    """None if the molecule lacks the atoms that the adduct loses."""
    return adduct.mz(formula.mass) if min(adduct.ion(formula).counts) >= 0 else None


def _report(library: Library) -> None:
    by_reason: dict[str, list[LeftOut]] = defaultdict(list)
    for record in library.left_out:
        by_reason[record.reason].append(record)
    for reason, records in by_reason.items():
        first = records[0]
        example = f"{first.place}{': ' if first.detail else ''}{first.detail}"
        logger.warning(
            "left out %s of the spectra: %s (first: %s)", f"{len(records):,}", reason, example
        )
    logger.info(
        "kept %s of %s spectra: %s structures, %s merged spectra",
        *(
            f"{count:,}"
            for count in (
                library.n_read - len(library.left_out),
                library.n_read,
                len(library.compounds),
                len(library.entries),
            )
        ),
    )
