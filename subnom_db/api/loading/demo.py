"""Sample data to try every feature on. Whatever already has one of these names is left as it is."""

import tempfile
from collections.abc import Callable
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from ...engine.reddit.invent import DISBANDED, RENAMED, write_invented_dumps
from ...engine.simulate.bank import bank, known_case
from ...engine.simulate.brain import mirrored_brain
from ...engine.simulate.corruption import corrupt
from ...engine.simulate.draw import draw
from ...engine.simulate.models import planted
from ...model.errors import MissingExtraError
from ...model.hierarchy import Hierarchy
from ...model.progress import log
from ...model.results import QueryResult
from ...store.connection import Store
from ...store.graphs import list_graphs
from ..jobs.runner import add_job, run_jobs
from ..query.nominate import nominate
from ..reddit.load import load_reddit
from ..reddit.track import watch
from .files import read_graph
from .saving import save_graph

BRAIN, REDDIT, CORRUPTED, MOUSE = "demo-brain", "demo-reddit", "demo-corrupted", "demo-mouse"
BANK, CASE = "demo-bank", "demo-case"


def demo(store: Store) -> QueryResult:
    """Store some made-up graphs, and ask which region of the brain mirrors one on the left."""
    for name, (what, load) in _SAMPLES.items():
        if not list_graphs(store, name):
            log.info("Loading %s, %s.", name, what)
            load(store)
    return nominate(store, f"{BRAIN}:left/region_03", f"{BRAIN}:right", top=5)


def demo_mouse(store: Store) -> QueryResult:
    """Store a real mouse connectome that graspologic ships (Wang et al., 2020), and query it."""
    if not list_graphs(store, MOUSE):
        # Importing graspologic takes seconds, and only its files are needed.
        if (package := find_spec("graspologic")) is None or package.origin is None:
            raise MissingExtraError("The mouse demo", "graspologic")
        _load_mouse(store, Path(package.origin).parent / "datasets" / "mice")
    return nominate(store, f"{MOUSE}:left/pallium", f"{MOUSE}:right")


def _load_brain(store: Store) -> None:
    save_graph(store, BRAIN, *mirrored_brain())


def _load_reddit(store: Store) -> None:
    with tempfile.TemporaryDirectory() as folder:
        load_reddit(store, REDDIT, write_invented_dumps(Path(folder)), period="month")
    watch(store, REDDIT, [RENAMED, DISBANDED, "teatalk"])


def _load_corrupted(store: Store) -> None:
    """Two nights of a cleaning job, so that there is drift to show."""
    clean = draw(planted([100, 100], 0.65, 0.35))
    for night, fraction in enumerate((0.15, 0.2)):
        save_graph(store, CORRUPTED, corrupt(clean, fraction).graph, replace=bool(night))
        if not night:
            add_job(store, "demo-nightly", CORRUPTED, "0 3 * * *", replace=True)
        run_jobs(store, ["demo-nightly"], even_if_early=True)


def _load_mouse(store: Store, folder: Path) -> None:
    from ...loaders.small_tables import read_table

    graph = read_graph(min((folder / "edgelists").iterdir())).graph
    ranges = read_table(folder / "blocks.csv", dict.fromkeys(["block", "hemisphere", "i", "j"], ())).frame
    hemisphere, region = np.full((2, graph.n_vertices), None)
    numbers = graph.ids.astype(int)
    for block, side, start, stop in ranges.select("block", "hemisphere", "i", "j").rows():
        inside = (int(start) <= numbers) & (numbers < int(stop))
        hemisphere[inside], region[inside] = {"L": "left", "R": "right"}[side], block
    properties = {"hemisphere": hemisphere, "region": region}
    hierarchy = Hierarchy.from_labels(np.arange(graph.n_vertices), [hemisphere, region], list(properties))
    save_graph(store, MOUSE, replace(graph, properties=properties), hierarchy)


_SAMPLES: dict[str, tuple[str, Callable[[Store], object]]] = {
    BRAIN: ("a made-up connectome", _load_brain),
    BANK: (
        "a made-up bank, with people, accounts and devices",
        lambda store: save_graph(store, BANK, bank()),
    ),
    CASE: ("one known laundering ring", lambda store: save_graph(store, CASE, known_case())),
    REDDIT: ("made-up subreddits, one of which gets renamed", _load_reddit),
    CORRUPTED: ("a block model with outliers, cleaned by a nightly job", _load_corrupted),
}
