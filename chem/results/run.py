"""What a run was made of, so that it can be cited, repeated and resumed."""

import hashlib
import json
import os
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

from graphpred.files import is_stream
from graphpred.output import atomic_write


@dataclass(frozen=True)
class Run:
    versions: dict[str, str] = field(
        default_factory=lambda: {name: version(name) for name in ("graphpred", "rdkit")}
    )
    files: dict[str, dict[str, str | None]] = field(default_factory=dict)
    """For each role, such as ``model``: the `path`, and the `sha256`, which a pipe lacks."""
    settings: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, **given: Any) -> Self:
        """From the paths and the settings that were used. Those that are None are left out."""
        paths = {name: value for name, value in given.items() if isinstance(value, Path)}
        files = {
            name: {"path": _as_text(path), "sha256": _digest(path)} for name, path in paths.items()
        }
        settings = {k: v for k, v in given.items() if v is not None and k not in paths}
        return cls(files=files, settings=settings)

    def difference(self, other: Self) -> str | None:
        """The first thing that could make the results of two runs differ. Files may have moved."""
        ours, theirs = self._essentials(), other._essentials()
        names = (name for name in ours | theirs if ours.get(name) != theirs.get(name))
        return next(names, None)

    def facts(self) -> dict[str, str]:
        """Everything as text. Files are named without their folders, which may be private."""
        files = {
            role: Path(str(file["path"])).name + (f" (SHA-256 {sha})" if sha else "")
            for role, file in self.files.items()
            for sha in [file["sha256"]]
        }
        return {name: str(value) for name, value in (self.versions | files | self.settings).items()}

    def save_beside(self, results: Path) -> None:
        with atomic_write(results.with_name(results.name + ".run.json")) as stream:
            stream.write(json.dumps(asdict(self), indent=2) + "\n")

    def _essentials(self) -> dict[str, Any]:
        parts: Mapping[str, Mapping[str, Any]] = {
            "the version of {}": self.versions,
            "the {} file": {role: file["sha256"] for role, file in self.files.items()},
            "--{}": self.settings,
        }
        return {form.format(k): v for form, part in parts.items() for k, v in part.items()}


def _as_text(path: Path) -> str:
    return os.fsencode(path.absolute()).decode(errors="replace")


def _digest(path: Path) -> str | None:
    """Of a file's bytes, or of the names and digests of a folder's files."""
    if path.is_dir():
        members = sorted(member for member in path.rglob("*") if member.is_file())
        listing = [(str(member.relative_to(path)), _digest(member)) for member in members]
        return hashlib.sha256(json.dumps(listing).encode()).hexdigest()
    if is_stream(path):
        return None
    with open(path, "rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
