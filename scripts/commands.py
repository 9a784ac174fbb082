"""Run the installed command, and measure its time and the memory of all its processes."""

import resource
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

GRAPHPRED = Path(sys.executable).with_name("graphpred")


class Usage(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float


def graphpred(*arguments, until=lambda: False):
    """The command is killed once `until()` is true."""
    before, start, peak = _children_cpu(), time.perf_counter(), 0
    with tempfile.TemporaryFile("w+") as output:
        process = psutil.Popen([GRAPHPRED, *map(str, arguments)], stdout=output, stderr=output)
        while process.poll() is None:
            if until():
                process.kill()
            elapsed = time.perf_counter() - start
            with suppress(psutil.NoSuchProcess):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
            with suppress(psutil.TimeoutExpired):
                process.wait(min(0.25, 0.02 + elapsed / 50))
        if process.returncode and not until():
            output.seek(0)
            raise subprocess.SubprocessError(output.read())
    return Usage(time.perf_counter() - start, _children_cpu() - before, peak / 2**20)


def _children_cpu():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime
