"""`nominate --vertices`: which vertices are part of something like the examples?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...model.errors import InputError
from ...model.graph import Subgraph
from ...model.records import Example
from ...model.requests import NominateRequest
from ...model.results import Nomination, QueryResult
from ..query.merging import merged
from ..query.pipeline import Ranked, Search, vertex_row
from ..review.subjects import Nominated, NominatedVertices
from ..sources.stored import StoredSources
from .blocks import compared_with_example
from .question import Question

_KEPT_PER_EXAMPLE_VERTEX = 5


class LikeVertices(Question):
    request = NominateRequest
    title = "Counterparts of {}"

    def rank(self, search: Search, examples: Sequence[Example]) -> Ranked:
        from ...engine.nominate.vertices import rank_vertices

        settings, pulled = search.settings, search.pull(examples)
        if settings.delta != "default" or settings.grow or settings.exact:
            raise InputError(
                "Vertices are ranked in a way of their own: leave out `delta`, `grow` and `exact`."
            )
        kept = max(search.kept, _KEPT_PER_EXAMPLE_VERTEX * max(example.size for example in pulled))
        parts = []
        for address in search.scopes:
            scope = search.whole_scope(address)
            ranking = rank_vertices(pulled, scope, settings)
            vertices, scores = ranking.vertices, ranking.score
            if settings.where is not None:
                allowed = search.sources[address.graph].vertices_where(settings.where)
                vertices, scores = vertices[allowed[vertices]], scores[allowed[vertices]]
            best = zip(vertices[:kept].tolist(), scores[:kept].tolist(), strict=True)
            rows = [vertex_row(address.graph, scope, vertex, score=score) for vertex, score in best]
            parts.append(Ranked(rows, ranking.used, len(vertices)))
        return merged(parts, "score", kept)

    def under_review(self, sources: StoredSources, result: QueryResult) -> Nominated:
        return NominatedVertices(sources, result)

    def explain(self, result: QueryResult, chosen: Nomination) -> dict[str, Any]:
        return compared_with_example(result, chosen, _top_vertices(result, chosen))


def _top_vertices(result: QueryResult, chosen: Nomination) -> Subgraph:
    """The chosen vertex and the best of the others, as many in all as the example has."""
    own = chosen.subgraph
    ids = dict.fromkeys(str(row.vertex) for row in [chosen, *result] if row.graph == chosen.graph)
    return Subgraph(own.host, np.sort(own.host.positions(list(ids)[: result.query.example_size])), own.parent)
