"""Search by example in graphs with no types and no blocks."""

import numpy as np

from subnom_db.api.loading.files import read_graph
from subnom_db.engine.deltas.protocol import DeltaSettings
from subnom_db.engine.deltas.registry import make_delta
from subnom_db.engine.nominate.ranking import rank
from subnom_db.engine.partition.estimate import estimate_hierarchy
from subnom_db.engine.patterns.search import find_occurrences
from subnom_db.model.graph import Subgraph

from .harness import DATA, Table
from .planted import STRUCTURES, jaccard, planted_case

FIRST_SEED = 1_000
DRAWS = {"uniform": 4, "heavy-tailed": 2, "communities": 2}


def run():
    yield planted_table()
    if DATA.is_dir():
        yield brain_table()


def partition_blocks(scope):
    return [members for path, members in estimate_hierarchy(scope).blocks.items() if path]


def first_found(example, scope, settings, seeds=()):
    return find_occurrences([example], scope, settings, seeds=seeds).members[0]


def first_block(example, scope, settings, blocks):
    candidates = [Subgraph(scope.host, members, scope) for members in blocks]
    return blocks[rank([example], candidates, make_delta("default", settings)).order[0]]


def planted_table():
    settings, rows = DeltaSettings(), []
    for name in STRUCTURES:
        row, baseline = [name], 0
        for kind, draws in DRAWS.items():
            found = []
            for seed in range(FIRST_SEED, FIRST_SEED + draws):
                example, scope, truth = planted_case(name, kind, seed, same_graph=seed % 2 == 1)
                if kind == "uniform" and seed == FIRST_SEED:
                    baseline = max(jaccard(members, truth) for members in partition_blocks(scope))
                found.append(jaccard(first_found(example, scope, settings), truth))
            row.append(f"{np.count_nonzero(np.array(found) >= 0.8)} of {draws} ({np.median(found):.2f})")
        rows.append([*row, baseline])
    return Table(
        "A planted structure",
        "A 30-vertex structure is planted, with 10% of its edges rewired, in a graph of 100,000 vertices and "
        "mean degree 6. Its vertices keep their edges to the outside. The example is a graph of its own in "
        "even draws, and planted in the same graph in odd ones. Cells count the draws whose first nomination "
        "has a Jaccard index of 0.8 or more, with the median index in brackets. In "
        "*heavy-tailed*, degrees follow a power law of exponent 2.5. In *communities*, 80% of the edges lie "
        "within groups of 25, which the structure cuts across. The last column is the Jaccard index of the "
        "best block of the default partition, in the first uniform draw. "
        "The search was tuned on other draws of these structures and backgrounds.",
        ["Structure", *DRAWS, "Best partition block"],
        rows,
    )


def brain_table():
    results = {True: [], False: []}
    for scan in ("subjB_scan1", "subjB_scan2"):
        folder = DATA / "connectomes" / "bnu1"
        brain = read_graph(folder / f"{scan}_edges.csv", nodes=folder / f"{scan}_nodes.csv", connectome=True)
        scope = brain.hierarchy.subgraph(brain.graph, ("right",))
        seeds = partition_blocks(scope)
        for example in brain.hierarchy.subgraphs_under(brain.graph, ("left",)):
            truth = brain.hierarchy.blocks.get(("right", example.path[-1]), ())
            if min(example.size, len(truth)) < 10:
                continue
            for coordinates, found in results.items():
                settings = DeltaSettings(use_coordinates=coordinates)
                firsts = (first(example, scope, settings, seeds) for first in (first_found, first_block))
                found.append([jaccard(members, truth) for members in firsts])
    return Table(
        "A brain region in a hemisphere with no regions",
        "The two BNU1 scans of subject B; the search was tuned on subject A. Each left region with 10 or "
        "more vertices on both sides is the example, and the right hemisphere the scope. Cells are the "
        "mean Jaccard index of the first nomination with the true region.",
        ["Coordinates", "Queries", "Found candidates", "Blocks of the default partition"],
        [
            ["with" if coordinates else "without", len(found), *np.mean(found, axis=0).tolist()]
            for coordinates, found in results.items()
        ],
    )
