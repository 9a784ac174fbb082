import re
from pathlib import Path

import chem
import graphpred

ROOT = Path(__file__).parents[2]


def test_the_api_page_names_everything_public():
    page = (ROOT / "docs/api.md").read_text("utf-8")
    assert [name for name in graphpred.__all__ + chem.__all__ if f"`{name}" not in page] == []


def test_links_lead_somewhere():
    links = [
        page.parent / target
        for page in [*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")]
        for target in re.findall(r"\]\((?!http)([^)#]+)", page.read_text("utf-8"))
    ]
    assert len(links) > 20
    assert [link for link in links if not link.exists()] == []


def test_the_example_for_pot_users_runs():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/pot.md").read_text("utf-8"), re.S)
    exec(code, names := {})
    assert names["found"].converged
