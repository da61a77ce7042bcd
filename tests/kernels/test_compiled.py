"""Compiled code is kept between processes, but never outlives the source that it came from."""

import os
import subprocess
import sys

import pytest

IMPORTS = "from subnom_db.engine.kernels.compiled import compiled, inlined\n"
SOURCES = {
    "numbers_used.py": "OFFSET = 100\n",
    "far.py": IMPORTS + "@inlined\ndef far(x):\n    return x + 1\n",
    "near.py": IMPORTS + "from far import far\n@inlined\ndef near(x):\n    return far(x) * 2\n",
    "caller.py": IMPORTS
    + "from near import near\nfrom numbers_used import OFFSET\n"
    + "@compiled\ndef call(x):\n    return near(x) + OFFSET\n",
}


@pytest.fixture
def run(tmp_path):
    """Returns the value that a new process computes, and whether its code came from the cache."""
    for name, source in SOURCES.items():
        (tmp_path / name).write_text(source)

    def in_new_process(cache=tmp_path / "cache"):
        code = "from caller import call; print(call(3), len(call.stats.cache_hits))"
        env = os.environ | {"SUBNOM_CACHE": str(cache), "PYTHONDONTWRITEBYTECODE": "1"}
        printed = subprocess.check_output([sys.executable, "-c", code], cwd=tmp_path, env=env)
        return tuple(map(int, printed.split()))

    return in_new_process


def test_code_is_reused_until_a_callee_or_a_constant_changes(run, tmp_path):
    assert run() == (108, False)
    assert run() == (108, True)
    (tmp_path / "far.py").write_text(SOURCES["far.py"].replace("x + 1", "x + 20"))
    assert run() == (146, False)
    (tmp_path / "numbers_used.py").write_text("OFFSET = 1000\n")
    assert run() == (1046, False)


def test_loops_run_where_nothing_can_be_written(run, tmp_path):
    assert run(cache=tmp_path / "far.py" / "under a file") == (108, False)
    assert not list(tmp_path.rglob("*.nbi"))
