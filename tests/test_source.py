"""What holds for the source as a whole."""

import doctest
import importlib
from graphlib import TopologicalSorter
from pathlib import Path

import grimp
import pytest

ROOT = Path(__file__).parents[1]
WITH_EXAMPLES = sorted(
    ".".join(["subnom_db", *path.relative_to(ROOT).with_suffix("").parts]).replace(
        "subnom_db.subnom_db", "subnom_db"
    )
    for folder in ("subnom_db", "loaders")
    for path in (ROOT / folder).rglob("*.py")
    if ">>>" in path.read_text() and path.resolve() == path
)


@pytest.mark.parametrize("module", WITH_EXAMPLES)
def test_docstring_examples_run(module):
    outcome = doctest.testmod(importlib.import_module(module), optionflags=doctest.NORMALIZE_WHITESPACE)
    assert outcome.attempted and not outcome.failed


def test_no_modules_import_each_other():
    imports = grimp.build_graph("subnom_db", cache_dir=None)
    TopologicalSorter(
        {name: imports.find_modules_directly_imported_by(name) for name in imports.modules}
    ).prepare()
