"""What holds for the source as a whole."""

import doctest
import importlib
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

from subnom_db.api.database import Database
from subnom_db.api.loading import demo

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = sorted(
    ".".join(["subnom_db", *path.relative_to(ROOT).with_suffix("").parts]).replace(
        "subnom_db.subnom_db", "subnom_db"
    )
    for folder in ("subnom_db", "loaders")
    for path in (ROOT / folder).rglob("*.py")
    if ">>>" in path.read_text() and path.resolve() == path
)


@pytest.fixture(scope="module")
def database(empty_store, server):
    with Database(server.start) as opened:
        yield opened


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples_run(module, request, tmp_path, monkeypatch):
    """In an example, the folder is empty, and `db` is a database with the demo's graphs that it names."""
    module, names = importlib.import_module(module), {}
    source = Path(module.__file__).read_text()
    if re.search(r"(>>>|\.\.\.) .*\bdb\b", source):
        db = names["db"] = request.getfixturevalue("database")
        stored = {graph.name for graph in db.graphs()}
        for name, (_, load) in demo._SAMPLES.items():
            if name in source and name not in stored:
                load(db)
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(module, extraglobs=names, optionflags=doctest.NORMALIZE_WHITESPACE)
    assert outcome.attempted and not outcome.failed


def test_no_two_classes_share_a_name():
    files = {path.resolve() for folder in ("subnom_db", "loaders") for path in (ROOT / folder).rglob("*.py")}
    names = Counter(name for path in files for name in re.findall(r"(?m)^class ([A-Z]\w*)", path.read_text()))
    assert [name for name, count in names.items() if count > 1] == []


def test_no_modules_import_each_other():
    imports = grimp.build_graph("subnom_db", cache_dir=None)
    TopologicalSorter(
        {name: imports.find_modules_directly_imported_by(name) for name in imports.modules}
    ).prepare()
