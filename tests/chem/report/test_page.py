"""The report as Chromium shows it."""

import os
import shutil

import numpy as np
import pandas as pd
import pytest
from playwright.sync_api import expect, sync_playwright
from rdkit import Chem
from synthetic_spectra import MOLECULES, library_text, queries_text

import chem
from chem.report import page as report
from graphpred import InputError

HOSTILE = ["<b>x</b>", "=1+1", '</script><img src="x" onerror="document.title=1">', "<!--<script>"]


@pytest.fixture(scope="module")
def browser():
    if not (path := shutil.which("chromium")) and not os.environ.get("CI"):
        pytest.skip("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path or "chromium")


@pytest.fixture
def show(browser):
    """Opens a file, offline. The page may neither log an error nor ask for anything else."""
    page, faults = browser.new_page(offline=True, viewport={"width": 1400, "height": 900}), []
    page.on("pageerror", faults.append)
    page.on("console", lambda message: faults.append(message.text))
    page.on("request", lambda request: request.is_navigation_request() or faults.append(request))

    def open_file(path):
        page.goto(path.as_uri())
        page.wait_for_selector("#detail h2")
        return page

    yield open_file
    page.close()
    assert faults == []


def table_of(ids, confidences):
    return pd.DataFrame(
        {"query_id": ids, "rank": 1, "smiles": "CCO", "confidence": confidences, "status": "ok"}
    )


def listed(page):
    return page.locator("td.query_id").all_inner_texts()


def test_the_table_is_sorted_searched_and_filtered(show, tmp_path):
    chem.write_report(
        table_of(["q10", "q9", "x", "y"], [0.2, 0.9, np.nan, 0.5]), tmp_path / "r.html"
    )
    page = show(tmp_path / "r.html")
    assert listed(page) == ["q10", "q9", "x", "y"]
    page.click("th:has-text('Query')")
    assert listed(page) == ["q9", "q10", "x", "y"]
    page.dblclick("th:has-text('Confidence')")
    assert listed(page) == ["q9", "y", "q10", "x"]
    page.fill("#confidence", "50")
    assert listed(page) == ["q9", "y"]
    page.fill("#search", "Q cco")
    assert listed(page) == ["q9"]


def test_users_text_stays_text(show, tmp_path):
    table = table_of(HOSTILE, 1.0).assign(candidate_name=HOSTILE, status=HOSTILE)
    table.loc[2:, "smiles"] = ["*C |$<img src=x>;$|", "<b>"]
    chem.write_report(table, tmp_path / "r.html")
    page = show(tmp_path / "r.html")
    assert listed(page) == HOSTILE
    for text in HOSTILE:
        page.press("#rows", "ArrowDown" if text != HOSTILE[0] else "ArrowUp")
        expect(page.locator("#detail h2")).to_have_text(text)
        assert page.locator("b, img").count() == 0
    expect(page.locator(".proposal")).to_contain_text("Not a valid structure")


def test_every_query_of_a_long_run_is_listed(show, tmp_path, monkeypatch):
    monkeypatch.setattr(report, "MAX_DETAILED_QUERIES", 3)
    chem.write_report(table_of([f"q{i}" for i in range(300)], 1.0), tmp_path / "r.html")
    page = show(tmp_path / "r.html")
    page.evaluate("document.querySelector('#rows').scrollTop = 1e6")
    page.click("td:text-is('q299')")
    expect(page.locator("#detail")).to_contain_text("Only the first 3 queries are drawn")


def test_a_fingerprint_shows_its_neighbours_and_their_matching(show, command, tmp_path):
    training = ["CCCCO", "CCCCCO", "CCCCN", "c1ccccc1", "Cc1ccccc1"]
    chem.FingerprintDecoder(decoder="barycenter").fit(training).save(tmp_path / "model")
    (tmp_path / "m.smi").write_text("OCCCC butanol\n")
    command("fingerprint", tmp_path / "m.smi", "-o", tmp_path / "q.fps")
    with open(tmp_path / "q.fps", "a") as queries:
        queries.write("xyz\tbroken\n")
    done = command(
        "predict", tmp_path / "model", tmp_path / "q.fps", "--report", tmp_path / "r.html"
    )
    assert done.err.count("is not a fingerprint") == 1
    page = show(tmp_path / "r.html")
    assert page.locator(".neighbour code").first.inner_text() == "CCCCO"
    assert page.locator(".matching .link").count() == 5
    page.locator(".matching circle").first.hover()
    assert page.locator(".link.lit").count() == 1
    page.locator(".neighbour").nth(1).click()
    expect(page.locator("#detail")).to_contain_text("training molecule 2")
    assert "SHA-256" in page.text_content("#run")
    page.click("td:text-is('broken')")
    expect(page.locator("#detail")).to_contain_text("No proposals")


def test_a_spectrum_shows_its_fragments_and_a_library_spectrum(show, tmp_path):
    (tmp_path / "library.mgf").write_text(library_text(MOLECULES[:24:2]))
    (tmp_path / "run.mgf").write_text(queries_text(MOLECULES[1:2]))
    model = chem.MetaboliteIdentifier().fit(tmp_path / "library.mgf")
    results = model.predict(tmp_path / "run.mgf", {"1": MOLECULES})
    chem.write_report(results, tmp_path / "r.html", model, tmp_path / "run.mgf")
    page = show(tmp_path / "r.html")
    assert page.locator(".proposal").count() == len(results) > 1
    assert page.locator(".proposal").nth(1).locator(".halo").count() > 0
    assert page.locator(".peak.library").count() > 0
    (spectrum,) = chem.read_spectra(tmp_path / "run.mgf")
    for position, smiles in enumerate(results["smiles"][:2]):
        page.locator(".proposal").nth(position).click()
        peaks = sorted(model.explain(spectrum, smiles).peaks, key=lambda peak: -peak.intensity)
        assert page.locator(".peak.explained").count() == len(peaks) > 0
        assert page.locator(".cards .fragment strong").all_inner_texts() == [
            p.formula for p in peaks
        ]
    page.locator(".cards .fragment").last.hover()
    pointed, mol = page.locator(".spectrum .fragment"), Chem.MolFromSmiles(smiles)
    bonds = Chem.GetAdjacencyMatrix(mol)[np.ix_(peaks[-1].atoms, peaks[-1].atoms)].sum() // 2
    assert pointed.locator(".halo").count() == len(peaks[-1].atoms) + bonds
    with pytest.raises(InputError, match="the queries do not"):
        chem.write_report(results.assign(query_id="2"), tmp_path / "r.html", model, [spectrum])


def test_an_evaluation_shows_its_curves_and_the_truth(show, command, tmp_path):
    chem.write_results(table_of(["a", "b"], [0.95, 0.15]), tmp_path / "r.csv")
    (tmp_path / "t.smi").write_text("OCC a\nCCN b\nCC c\n")
    arguments = ("--truth", tmp_path / "t.smi", "--report", tmp_path / "r.html")
    assert command("evaluate", tmp_path / "r.csv", *arguments).code == 0
    page = show(tmp_path / "r.html")
    assert page.locator("#top-k title").first.text_content() == "Top-1: 33%"
    assert page.locator("#calibration circle").count() == 2
    assert page.locator("td.true_rank").all_inner_texts() == ["1", "missed", "missed"]
    page.click("td:text-is('b')")
    expect(page.locator(".truth code")).to_have_text("CCN")
    page.click(".truth .enlarge")
    assert "".join(page.locator("dialog text").all_text_contents()) == "NH2"
