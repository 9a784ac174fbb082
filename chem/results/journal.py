"""The answers that a run has so far, kept on disk so that it can go on after an interruption.

The file is JSON Lines: the `Run`, then a list of rows for each block. A line counts once it is
whole, so the file may be cut off anywhere.
"""

import json
import logging
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, Self

import pandas as pd

from chem.results.run import Run
from chem.results.table import Row, rows_of
from graphpred.errors import InputError
from graphpred.output import atomic_write

logger = logging.getLogger(__name__)


class Journal:
    """Lies beside `output` until the run ends well. Without an output, it is a temporary file.

    Each run moves a file of its own into place, so two runs never write to one. It does so with
    its first answers, so a command that fails at once leaves the last run's journal as it was.
    """

    def __init__(self, output: Path | None, run: Run, resume: bool = False) -> None:
        self.queries = 0
        """How many are answered."""
        self._path = output and output.with_name(output.name + ".partial")
        self._run = run
        self._file: IO[bytes] | None = None
        if resume and self._path and self._path.exists():
            self._add(self._earlier_blocks(self._path))
            logger.info("Resuming after %s queries", f"{self.queries:,}")
        elif resume:
            logger.info("No interrupted run was found, so this one starts at the first query")

    def record(self, blocks: Iterable[pd.DataFrame]) -> Iterator[Row]:
        """Keep each block, which holds whole queries, and yield its rows."""
        for block in blocks:
            rows = list(rows_of(block))
            self._add([rows])
            yield from rows

    def __iter__(self) -> Iterator[Row]:
        """Every row so far."""
        if self._file is not None:
            self._file.seek(0)
            self._file.readline()
            for line in self._file:
                yield from json.loads(line)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._file is None:
            return
        ours = os.fstat(self._file.fileno())
        with suppress(OSError):  # on a full disk, the unwritten line fails once more
            self._file.close()
        if self._path and failure:
            logger.info(
                "The answers to %s queries are kept in %s; add --resume to go on from there",
                *(f"{self.queries:,}", self._path),
            )
        elif self._path and self._path.exists() and os.path.samestat(ours, self._path.stat()):
            self._path.unlink()

    def _add(self, blocks: Iterable[list[Row]]) -> None:
        if self._file is not None:
            self._write(blocks, self._file)
        elif self._path is None:
            self._file = TemporaryFile()  # noqa: SIM115 - closed in __exit__
            self._write(blocks, self._file)
        else:
            with atomic_write(self._path, "wb") as stream:
                self._write(blocks, stream)
            self._file = open(self._path, "a+b")  # noqa: SIM115

    def _write(self, blocks: Iterable[list[Row]], stream: IO[bytes]) -> None:
        if stream.tell() == 0:
            stream.write(json.dumps(asdict(self._run)).encode() + b"\n")
        for rows in blocks:
            stream.write(json.dumps(rows).encode() + b"\n")
            stream.flush()
            self.queries += len({row["query_id"] for row in rows})

    def _earlier_blocks(self, path: Path) -> Iterator[list[Row]]:
        with open(path, "rb") as lines:
            try:
                changed = self._run.difference(Run(**json.loads(lines.readline())))
            except (ValueError, TypeError, KeyError, AttributeError):
                raise InputError(f"{path} is damaged; start again without --resume") from None
            if changed:
                raise InputError(f"cannot resume: {changed} is not that of the interrupted run")
            with suppress(ValueError):  # the line that was being written
                yield from map(json.loads, lines)
