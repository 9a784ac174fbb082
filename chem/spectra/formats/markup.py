"""mzML and mzXML, through pyteomics."""

from collections.abc import Iterator, Mapping
from functools import cache
from typing import IO, Any

from chem.spectra.formats.headers import to_spectrum
from chem.spectra.spectrum import Spectrum, centroid
from graphpred.errors import InputError


def read_markup(stream: IO[bytes], source: str, extension: str) -> Iterator[Spectrum]:
    """Every scan of an .mzml or .mzxml file. Profile scans are centroided."""
    from pyteomics import mzml, mzxml
    from pyteomics.auxiliary import PyteomicsError

    options = {"use_index": False, "read_schema": False, "huge_tree": True}
    try:
        if extension == ".mzml":
            scans, describe = mzml.MzML(stream, cv=_vocabulary(), **options), _mzml_headers
        else:
            scans, describe = mzxml.MzXML(stream, **options), _mzxml_headers
        for scan in scans:
            headers = {
                key: str(value) for key, value in describe(scan).items() if value is not None
            }
            peaks = scan.get("m/z array", ()), scan.get("intensity array", ())
            spectrum = to_spectrum(headers, *peaks, f"{source}, scan {headers['scans']}")
            if "profile spectrum" in scan or scan.get("centroided") is False:
                spectrum.mz, spectrum.intensity = centroid(spectrum.peaks)
            yield spectrum
    except (PyteomicsError, SyntaxError, KeyError, ValueError) as error:
        raise InputError(f"{source} is damaged or cut off ({error})") from error


@cache
def _vocabulary() -> Any:
    """The copy that psims ships. Left alone, pyteomics would fetch one from the network."""
    from psims.controlled_vocabulary.controlled_vocabulary import OBOCache

    return OBOCache(enabled=False, use_remote=False).load(
        "http://purl.obolibrary.org/obo/ms/psi-ms.obo"
    )


def _mzml_headers(scan: Mapping[str, Any]) -> dict[str, Any]:
    precursor = (scan.get("precursorList", {}).get("precursor") or [{}])[0]
    ion = (precursor.get("selectedIonList", {}).get("selectedIon") or [{}])[0]
    target = precursor.get("isolationWindow", {}).get("isolation window target m/z")
    time = (scan.get("scanList", {}).get("scan") or [{}])[0].get("scan start time")
    native = str(scan["id"])
    return {
        "scans": native.rpartition("scan=")[2].split()[0] if "scan=" in native else native,
        "title": scan.get("spectrum title"),
        "mslevel": scan.get("ms level"),
        "precursormz": ion.get("selected ion m/z", target),
        "charge": ion.get("charge state"),
        "polarity": "+" if "positive scan" in scan else "-" if "negative scan" in scan else None,
        "rtinseconds" if getattr(time, "unit_info", "") == "second" else "rtinminutes": time,
    }


def _mzxml_headers(scan: Mapping[str, Any]) -> dict[str, Any]:
    precursor = (scan.get("precursorMz") or [{}])[0]
    return {
        "scans": scan["num"],
        "mslevel": scan.get("msLevel"),
        "precursormz": precursor.get("precursorMz"),
        "charge": precursor.get("precursorCharge"),
        "polarity": scan.get("polarity"),
        "rtinminutes": scan.get("retentionTime"),
    }
