"""The import rules that keep the two packages apart and the optional parts optional."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = sorted([*ROOT.glob("graphpred/**/*.py*"), *ROOT.glob("chem/**/*.py*")])
# Each module, and the only folder that may import it. None: no source at all.
RULES = {
    "chem": "chem",
    "rdkit": "chem",
    "torch": "graphpred/neural",
    "typer": "chem/cli",
    "chem.cli": "chem/cli",
    **dict.fromkeys(["ot", "networkx", "matchms", "hypothesis", "torch_geometric"]),
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and node.level == 0:
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


@pytest.fixture(scope="module")
def imports():
    sources = (path for path in SOURCES if path.suffix in (".py", ".pyi"))
    return [(path, name) for path in sources for name in imported_by(path)]


@pytest.mark.parametrize(("module", "home"), RULES.items())
def test_a_module_is_imported_only_where_it_may_be(imports, module, home):
    users = {path for path, name in imports if f"{name}.".startswith(f"{module}.")}
    assert bool(users) == (home is not None)
    assert [path for path in users if not path.is_relative_to(ROOT / home)] == []


def test_help_loads_no_heavy_library():
    program = "import sys, chem.cli.app; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not {"numpy", "numba", "pandas", "rdkit", "sklearn", "torch"} & set(loaded)
