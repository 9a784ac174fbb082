"""The report's size and speed, and the memory of a long run that is interrupted and resumed."""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from itertools import cycle, islice
from pathlib import Path

import pandas as pd
from common import DATA, print_table, timed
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


def predict(model, queries, output, *options, stop_at=None):
    """The command's peak memory in MB. It is killed once its journal has `stop_at` bytes."""
    program = [Path(sys.executable).with_name("graphpred"), "predict", model, queries]
    process = subprocess.Popen([*program, "-o", output, "--top", "1", "--jobs", "1", *options])
    if stop_at:
        journal = output.with_name(output.name + ".partial")
        while process.poll() is None:
            if journal.exists() and journal.stat().st_size > stop_at:
                break
            time.sleep(0.02)
        process.kill()
        return process.wait()
    return os.wait4(process.pid, 0)[2].ru_maxrss / 1024


def stream_row(model, count, every, folder):
    lines = (DATA / "qm9/queries.fps").read_text().splitlines()
    prints = cycle(line.split()[0] for line in lines if not line.startswith("#"))
    queries, whole, resumed = (folder / name for name in ("q.fps", "whole.csv", "resumed.csv"))
    with open(queries, "w") as stream:
        for number in range(count):
            stream.write(f"{'0' * 512 if number % every else next(prints)}\tq{number}\n")
    memory, seconds = timed(predict, model, queries, whole)
    predict(model, queries, resumed, stop_at=whole.stat().st_size)
    was_stopped = resumed.with_name("resumed.csv.partial").exists()
    predict(model, queries, resumed, "--resume")
    same = whole.read_bytes() == resumed.read_bytes()
    return count, seconds, memory, same if was_stopped else "not interrupted midway"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["page", "stream"])
    parser.add_argument("--fingerprints", type=Path, help="a model fitted on qm9/train.smi.gz")
    parser.add_argument("--spectra", type=Path, help="a model fitted on spectra/library.mgf.gz")
    parser.add_argument("--quick", action="store_true", help="a tenth of the queries")
    parser.add_argument("--every", type=int, default=1, help="stream: the rest are empty queries")
    options = parser.parse_args()
    scale = 1 if options.quick else 10
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if options.part == "stream":
            counts = (1000 * scale, 10_000 * scale)
            rows = (stream_row(options.fingerprints, n, options.every, folder) for n in counts)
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
