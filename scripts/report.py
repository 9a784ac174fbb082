"""The report's size and speed, and the memory of a long run that is interrupted and resumed."""

import argparse
import shutil
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
from commands import graphpred
from common import DATA, print_table
from playwright.sync_api import sync_playwright

import chem
from chem.spectra.queries import read_queries


def fingerprint_case(model, count):
    records = list(islice(chem.read_fingerprints(DATA / "qm9/queries.fps", model.kind_), count))
    return model.propose(records), model, records


def spectrum_case(model, count):
    """The 200 natural products, over and over. Each query's entry is compressed alone."""
    folder = DATA / "spectra/natural"
    spectra = [query.spectrum for query in islice(read_queries(folder / "queries.mgf"), count)]
    once = model.predict(spectra, database=next(folder.glob("database.*")))
    groups = [rows for _, rows in once.groupby("query_id", sort=False)]
    repeated = zip(range(count), cycle(groups), cycle(spectra), strict=False)
    tables, queries = [], []
    for number, rows, spectrum in repeated:
        tables.append(rows.assign(query_id=f"q{number}"))
        queries.append(replace(spectrum, id=f"q{number}", feature=""))
    return pd.concat(tables), model, queries


def seconds_until_usable(path):
    """From asking for the page until it has answered a search and drawn the query it found."""
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        start = time.perf_counter()
        page.goto(path.as_uri())
        page.fill("#search", "199")
        name = page.inner_text("td.query_id")
        page.click("td.query_id")
        page.wait_for_selector(f"#detail h2:text-is('{name}')")
        return time.perf_counter() - start


def report_row(name, case, path):
    results, model, queries = case
    start = time.process_time()
    chem.write_report(results, path, model, queries)
    writing = time.process_time() - start
    return name, len(queries), path.stat().st_size / 1e6, seconds_until_usable(path), writing


def stream_row(model, count, folder):
    lines = (DATA / "qm9/queries.fps").read_text().splitlines()
    prints = cycle(line.split()[0] for line in lines if not line.startswith("#"))
    queries, whole, resumed = (folder / name for name in ("q.fps", "whole.csv", "resumed.csv"))
    with open(queries, "w") as stream:
        for number in range(count):
            stream.write(f"{next(prints)}\tq{number}\n")
    command = "predict", model, queries, "--top", 1, "--jobs", 1, "-o"
    seconds, _, memory = graphpred(*command, whole)
    journal, midway = resumed.with_name("resumed.csv.partial"), whole.stat().st_size
    graphpred(*command, resumed, until=lambda: journal.exists() and journal.stat().st_size > midway)
    was_stopped = journal.exists()
    graphpred(*command, resumed, "--resume")
    same = whole.read_bytes() == resumed.read_bytes()
    return count, seconds, memory, same if was_stopped else "not interrupted midway"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["page", "stream"])
    parser.add_argument("--fingerprints", type=Path, help="a model fitted on qm9/train.smi.gz")
    parser.add_argument("--spectra", type=Path, help="a model fitted on spectra/library.mgf.gz")
    parser.add_argument("--quick", action="store_true", help="a tenth of the queries")
    options = parser.parse_args()
    scale = 1 if options.quick else 10
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.part == "stream":
            counts = (1000 * scale, 10_000 * scale)
            rows = (stream_row(options.fingerprints, n, folder) for n in counts)
            print_table(["queries", "seconds", "peak MB", "same file after --resume"], rows)
            return
        tasks = [
            ("fingerprints", fingerprint_case, chem.FingerprintDecoder, options.fingerprints),
            ("spectra", spectrum_case, chem.MetaboliteIdentifier, options.spectra),
        ]
        rows = (
            report_row(task, case(kind.load(model), 200 * scale), folder / "report.html")
            for task, case, kind, model in tasks
            if model
        )
        print_table(["task", "queries", "MB (target 25)", "s to use (3)", "CPU s to write"], rows)


if __name__ == "__main__":
    main()
