"""What every benchmark shares: tables, timing, a scratch database and the public data sets."""

import os
import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from subnom_db.store.private.server import PrivateServer

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("SUBNOM_DATA", ROOT.parent / "shared" / "data"))
SUBNOM = str(Path(sys.executable).with_name("subnom"))


@dataclass(frozen=True)
class Table:
    title: str
    method: str
    """How the figures were made, in a sentence or two."""
    columns: Sequence[str]
    rows: Sequence[Sequence[object]]

    def markdown(self) -> str:
        lines = [self.columns, ["---"] * len(self.columns), *self.rows]
        body = "\n".join("| " + " | ".join(map(_cell, line)) + " |" for line in lines)
        return f"## {self.title}\n\n{self.method}\n\n{body}\n"


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    """The shortest wall time of `repeats` calls."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def command_cost(*command: object) -> tuple[float, float]:
    """The wall seconds and peak megabytes of one command, which must succeed."""
    # A child's peak starts at its parent's size, so a small process does the measuring.
    measure = (
        "import resource, subprocess, sys, time\n"
        "start = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL)\n"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    done = subprocess.run([sys.executable, "-c", measure, *map(str, command)], capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(done.stderr)
    wall, peak = map(float, done.stdout.split())
    return wall, peak / (2**20 if sys.platform == "darwin" else 2**10)


@contextmanager
def scratch_home() -> Iterator[Path]:
    """Point SUBNOM_HOME at a new private database, and remove it afterwards."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory(prefix="subnom-benchmark-") as folder:
        os.environ.pop("NEO4J_URI", None)
        os.environ.pop("SUBNOM_SOURCE_URI", None)
        os.environ["SUBNOM_HOME"] = folder
        try:
            yield Path(folder)
        finally:
            PrivateServer(Path(folder)).stop(patience=0)
            os.environ.clear()
            os.environ.update(before)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)


@contextmanager
def service() -> Iterator[str]:
    """Run `subnom serve` on the current database, and yield its address."""
    with subprocess.Popen([SUBNOM, "serve", "--port", "0"], stdout=subprocess.PIPE, text=True) as process:
        try:
            yield re.findall(r"http://[^/]+", process.stdout.readline())[0]
        finally:
            process.terminate()
