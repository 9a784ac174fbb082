"""Ten times the usual size: a fit on 1.58 million molecules, and 100,000 queries as a stream.

Memory is the sum over the command's processes, so pages that they share count twice.
"""

import argparse
import filecmp
import gzip
import tempfile
from pathlib import Path

import numpy as np
from commands import graphpred
from common import DATA, print_table


def shuffled_lines(*names):
    lines = []
    for name in names:
        with gzip.open(DATA / name, "rt") as stream:
            lines += stream
    np.random.default_rng(0).shuffle(lines)
    return lines


def written(path, lines):
    path.write_text("".join(lines))
    return path


def fit_rows(folder, options):
    lines = shuffled_lines("druglike/train.smi.gz", "druglike/more.smi.gz")
    for share in (10, 1):
        count = len(lines) // share // options.divide
        molecules = written(folder / "molecules.smi", lines[:count])
        arguments = molecules, "-o", folder / "model", "--jobs", options.jobs
        yield f"fit on {count:,} molecules", *graphpred("fit", "fingerprints", *arguments)


def stream_rows(folder, options):
    lines, model = shuffled_lines("qm9/train.smi.gz"), folder / "model"
    graphpred("fit", "fingerprints", written(folder / "train.smi", lines[100_000:]), "-o", model)
    for share in (10, 1):
        count, queries = 100_000 // share // options.divide, folder / "queries.fps"
        graphpred("fingerprint", written(folder / "queries.smi", lines[:count]), "-o", queries)
        predict = "predict", model, queries, "--top", 1, "--jobs", options.jobs, "-o"
        whole = graphpred(*predict, folder / "whole.csv")
        yield f"predict {count:,} queries", *whole
        if share == 10:
            graphpred(*predict, folder / "resumed.csv", stop_after=0.6 * whole.seconds)
            rest = graphpred(*predict, folder / "resumed.csv", "--resume")
            same = filecmp.cmp(folder / "whole.csv", folder / "resumed.csv", shallow=False)
            yield f"resumed after a kill at 60%: {'the same' if same else 'ANOTHER'} file", *rest


def main():
    parts = {"fit": fit_rows, "stream": stream_rows}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--jobs", type=int, default=-1)
    parser.add_argument("--divide", type=int, default=1, help="take this much less")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print_table(
            ["", "seconds", "CPU seconds", "MB"], parts[options.part](Path(folder), options)
        )


if __name__ == "__main__":
    main()
