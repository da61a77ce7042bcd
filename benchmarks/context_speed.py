"""Time of one query with the default Δ, in memory."""

from collections.abc import Iterator
from dataclasses import replace

from subnom_db.engine.deltas.protocol import DeltaSettings
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank
from subnom_db.model.graph import Subgraph

from .harness import Table, seconds
from .scoreboard.connectomes import regions
from .scoreboard.simulations import motifs, noisy_copy
from .scoreboard.tasks import Case


def query_seconds(task: Case, name: str, coordinates: bool) -> float:
    """On new graph objects, so that nothing is remembered from an earlier query."""
    hosts = {block.host: replace(block.host) for block in (*task.examples, *task.candidates)}

    def fresh(block: Subgraph | None) -> Subgraph | None:
        return block and Subgraph(hosts[block.host], block.members, fresh(block.parent))

    example, *candidates = map(fresh, (task.examples[0], *task.candidates))
    delta = make_delta(name, DeltaSettings(use_coordinates=coordinates))
    return seconds(lambda: rank([example], candidates, delta))


def run() -> Iterator[Table]:
    for name in ("default", "spectral", "matching"):
        query_seconds(noisy_copy(0), name, False)
    cases = [
        ("BNU1 with coordinates", regions("B1", "B1"), True),
        ("BNU1", regions("B1", "B1"), False),
        ("ds01876", regions("ds01876", "ds01876"), False),
        ("larva", regions("larva", "larva"), False),
        ("The paper's HSBM", motifs(0), False),
        ("Small blocks with no surroundings", noisy_copy(0, decoys=299), False),
    ]
    rows = [
        [
            title,
            len(task.candidates),
            *(query_seconds(task, name, coordinates) for name in ("default", "spectral", "matching")),
        ]
        for title, task, coordinates in cases
    ]
    yield Table(
        "Seconds for one example",
        "From graphs in memory to the ranking, with the libraries already imported.",
        ["Data", "Candidates", "Default", "Method 1", "Method 2"],
        rows,
    )
