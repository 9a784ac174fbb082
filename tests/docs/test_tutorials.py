"""Runs the `sh` and `python` blocks of each tutorial, in order, in an empty folder.

A script of the same name in inputs/ first writes the files that the reader is expected to have.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parents[1]
BLOCK = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("name", ["fingerprints", "spectra", "classes"])
def test_a_tutorial_runs(name, tmp_path, monkeypatch):
    blocks = BLOCK.findall((TESTS.parent / "docs" / f"{name}.md").read_text("utf-8"))
    assert {language for language, _ in blocks} == {"sh", "python"}
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("MPLBACKEND", "agg")
    if (inputs := TESTS / "docs" / "inputs" / f"{name}.py").exists():
        subprocess.run([sys.executable, inputs], check=True, env=os.environ | {"PYTHONPATH": TESTS})
    namespace = {}
    for number, (language, code) in enumerate(blocks, 1):
        if language == "sh":
            subprocess.run(["bash", "-euo", "pipefail", "-c", code], check=True)
        else:
            exec(compile(code, f"{name}.md, block {number}", "exec"), namespace)
