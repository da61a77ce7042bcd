"""What the service gets ready at its start: the pages' graph viewer, and the compiled searches."""

import threading
from functools import cache
from zipfile import ZipFile

import numpy as np

from ..model.errors import SubnomError
from ..model.files import cache_folder
from ..model.graph import Graph
from ..model.progress import log, quietly
from ..store.private.download import Jar, fetch_jars
from .runs import Result, Run

VIEWER_VERSION = "3.33.1"
_VIEWER = Jar(
    f"org/webjars/npm/cytoscape/{VIEWER_VERSION}/cytoscape-{VIEWER_VERSION}.jar",
    1_454_324,
    "62ca1549b677163bd154184ac3b2d9686b082708d1c3364ca969e18869e107e5",
)


@cache
def viewer_script() -> bytes:
    """Cytoscape.js (MIT licence) as an ES module. It is downloaded once, and then read from the cache."""
    folder = cache_folder() / "viewer"
    fetch_jars([_VIEWER], folder, f"Cytoscape.js {VIEWER_VERSION}")
    with ZipFile(_VIEWER.file_in(folder)) as jar:
        return jar.read(f"META-INF/resources/webjars/cytoscape/{VIEWER_VERSION}/dist/cytoscape.esm.min.mjs")


class Preparation:
    """Runs behind the service, which answers meanwhile."""

    def __init__(self) -> None:
        self.under_way = False

    def start(self) -> None:
        self.under_way = True
        threading.Thread(target=self._run, name="preparation", daemon=True).start()

    def told_in(self, run: Run[Result]) -> Run[Result]:
        """A copy of a run, which says so if this holds it up."""
        if self.under_way and run.status == "running":
            run.stage, run.progress = (
                "Getting the searches ready, which takes a few minutes after an install",
                None,
            )
        return run

    def _run(self) -> None:
        try:
            viewer_script()
        except SubnomError as error:
            log.warning("%s Until then, the pages have no interactive pictures.", error)
        log.info("Compiling the searches. After an install or upgrade this takes a few minutes, once.")
        try:
            with quietly():
                ask_each_question()
            log.info("The searches are ready.")
        finally:
            self.under_way = False


def ask_each_question() -> None:
    """On small made-up graphs, which compiles the loops that real ones will need."""
    from ..api.query.memory import align, expand, nominate
    from ..engine.simulate.bank import bank, known_case
    from ..engine.simulate.corruption import corrupt
    from ..engine.simulate.draw import draw
    from ..engine.simulate.models import planted
    from ..engine.subsearch.estimator import SubSearch

    accounts = bank(100)
    nominate(accounts, pattern="(:Person)-[:OWNS]->(:Account)-[:PAID]->(:Account)", exact=True)
    nominate(accounts, known_case())
    expand(accounts, accounts.ids[:3].tolist())
    ring = Graph.from_adjacency(np.roll(np.eye(30), 1, axis=1) + np.tri(30, k=-20))
    align(ring, ring)
    SubSearch().fit(corrupt(draw(planted([30, 30], 0.6, 0.2)), 0.1).graph.adjacency)
