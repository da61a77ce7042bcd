"""The manual's `sh` and `python` examples run as written, each page top to bottom in an empty folder."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

import subnom_db
from subnom_db.api.query.nominate import nominate
from subnom_db.cli.main import main

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
EXAMPLE = re.compile(r"^```(sh|python)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


@pytest.fixture(scope="module")
def demo(subnom, empty_store):
    assert subnom.json("demo")[0]["block"] == "demo-brain:right/region_03"
    return empty_store


def as_one_program(examples):
    """Python examples share their variables, and shell examples run between them."""
    shell = "__import__('subprocess').run(['bash', '-euo', 'pipefail', '-c', {!r}], check=True)"
    return "\n".join(code if language == "python" else shell.format(code) for language, code in examples)


@pytest.mark.parametrize(
    "page", [p for p in PAGES if EXAMPLE.search(p.read_text())], ids=lambda page: page.name
)
def test_examples_run(page, demo, subnom, tmp_path):
    query = nominate(demo, "demo-brain:left/region_03", "demo-brain:right").id
    path = os.pathsep.join([str(Path(subnom.path).parent), os.environ["PATH"]])
    done = subprocess.run(
        [sys.executable, "-c", as_one_program(EXAMPLE.findall(page.read_text()))],
        cwd=tmp_path,
        env=os.environ | {"QUERY": query, "PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stderr[-3000:]


def test_the_mouse_demo_finds_the_same_structure_on_the_other_side(demo, subnom):
    if find_spec("graspologic") is None:
        pytest.skip("needs the graspologic extra")
    rows = subnom.json("demo", "mouse")
    assert rows[0]["block"] == rows[0]["example"].replace("left", "right")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_site_builds_with_no_broken_link_and_has_the_whole_reference(tmp_path):
    sphinx = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", ROOT / "docs", tmp_path]
    done = subprocess.run(sphinx, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr[-3000:]
    api, commands = ((tmp_path / page).read_text() for page in ("api.html", "commands.html"))
    methods = [f"Database.{name}" for name in vars(subnom_db.Database) if not name.startswith("_")]
    assert [name for name in [*subnom_db.__all__, *methods] if f'id="subnom_db.{name}"' not in api] == []
    assert [name for name in main.list_commands(None) if f'id="subnom-{name}"' not in commands] == []
