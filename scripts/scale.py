"""A fit on all 1.58 million drug-like molecules, beside one on a tenth of them."""

import argparse
import gzip
import tempfile
from pathlib import Path

import numpy as np
from commands import graphpred
from common import DATA, print_table


def rows(folder, jobs):
    lines = []
    for name in ("train", "more"):
        with gzip.open(DATA / f"druglike/{name}.smi.gz", "rt") as stream:
            lines += stream
    np.random.default_rng(0).shuffle(lines)
    for count in (len(lines) // 10, len(lines)):
        (folder / "molecules.smi").write_text("".join(lines[:count]))
        arguments = folder / "molecules.smi", "-o", folder / "model", "--jobs", jobs
        yield count, *graphpred("fit", "fingerprints", *arguments)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--jobs", type=int, default=-1)
    with tempfile.TemporaryDirectory() as scratch:
        measured = rows(Path(scratch), parser.parse_args().jobs)
        print_table(["molecules", "seconds", "CPU seconds", "MB"], measured)
