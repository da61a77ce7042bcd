"""What the tests of exact and inexact search share."""

import numpy as np

from subnom_db.engine.nominate.search import find_occurrences
from subnom_db.engine.patterns.sketch import pattern_graph
from subnom_db.model.arrays import object_array
from subnom_db.model.graph import Graph, Subgraph
from subnom_db.model.requests import DeltaSettings
from subnom_db.model.types import Types


def exact(example, graph, top=100_000, **options):
    examples = [Subgraph.whole(pattern_graph(example) if isinstance(example, str) else example)]
    return find_occurrences(examples, Subgraph.whole(graph), DeltaSettings(), exact=True, top=top, **options)


def sets_of(found):
    assert len({members.tobytes() for members in found.members}) == len(found)
    return {frozenset(members.tolist()) for members in found.members}


def random_multigraph(rng, size, edges, directed, labels, kinds):
    return Graph(
        object_array(list(map(str, range(size)))),
        *rng.integers(size, size=(2, edges)),
        np.ones(edges),
        directed,
        vertex_types=Types.of(labels[each] for each in rng.integers(len(labels), size=size)),
        edge_types=Types.of([kinds[each]] for each in rng.integers(len(kinds), size=edges)),
    )
