"""Every public function and command, on a small and a large input, beside its peer or floor.

Rows are printed worst first: by our time over the reference's. Functions run on one thread, and
commands as a user runs them, on all cores, from a cold start. Each case has a process of its own.
Memory is a function's growth in resident size, or the sum over a command's processes. Linux only.
"""

import argparse
import multiprocessing
import os
import re
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from cases import classes, fingerprints, molecules, solvers, spectra  # noqa: F401 - they register
from cases.registry import CASES
from commands import Usage
from common import print_table, timed
from threadpoolctl import threadpool_limits

_ENOUGH_SECONDS = 1.0


def resident(field):
    return int(re.search(rf"{field}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) / 1024


def measure(function):
    """The least time of up to three runs, and the megabytes of the first."""
    Path("/proc/self/clear_refs").write_text("5")  # resets the peak
    before = resident("VmRSS")
    result, seconds = timed(function)
    if isinstance(result, Usage):
        return result.seconds, result.megabytes
    megabytes = resident("VmHWM") - before
    if seconds < _ENOUGH_SECONDS:
        seconds = min(seconds, *(timed(function)[1] for _ in range(2)))
    return seconds, megabytes


def run_case(position, quick):
    case, rows = CASES[position], []
    for size in case.sizes[: 1 if quick else None]:
        ours, reference = case.prepare(size)
        with threadpool_limits(1):
            if (
                not rows or isinstance(size, str)
            ) and not case.is_command:  # loads the compiled code
                ours(), reference and reference()
            seconds, megabytes = measure(ours)
            theirs = measure(reference)[0] * case.reference_scale(size) if reference else None
        shown = f"{size:,}" if isinstance(size, int) else size
        name = f"`{case.name}`, {case.unit.format(shown)}".removesuffix(", ")
        ratio = seconds / theirs if theirs else ""
        rows.append((name, seconds, round(megabytes), case.reference, theirs or "", ratio))
        print(*rows[-1], sep="\t", file=sys.stderr)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for names")
    parser.add_argument("--quick", action="store_true", help="only the small inputs")
    parser.add_argument("--work", type=Path, help="a folder that keeps fitted models between runs")
    options, rows = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(options.work or scratch)
        os.environ["GRAPHPRED_CACHE"] = str(Path("cache").resolve())
        for position, case in enumerate(CASES):
            if re.search(options.pattern, case.name):
                with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as process:
                    rows += process.submit(run_case, position, options.quick).result()
    rows.sort(key=lambda row: -(row[-1] or 0))
    print_table(["what", "seconds", "MB", "peer or floor", "its seconds", "ratio"], rows)


if __name__ == "__main__":
    main()
