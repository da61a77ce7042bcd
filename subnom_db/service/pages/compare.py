"""One candidate beside the example, with the reasons."""

from fastapi import APIRouter, Request, Response

from ...api.catalog import finding
from ...api.catalog import listing as catalog
from ...api.query import explain
from ...api.reddit import track as reddit_track
from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.limits import MAX_NOMINATIONS
from ..context import AllRuns, Database, Text, Window
from ..limits import MAX_PAGE_SIZE
from .evidence import evidence_in_words
from .render import Skip, page

_PAIRS_SHOWN = 20

router = APIRouter(prefix="/queries/{query}")


@router.get("/compare")
async def compare(
    request: Request, store: Database, runs: AllRuns, query: Text, block: Text, offset: Skip = 0
) -> Response:
    def work() -> Response:
        result, window = catalog.show(store, query, top=MAX_NOMINATIONS), Window(offset, _PAIRS_SHOWN)
        rows = [row for row in result.nominations if row.block is not None]
        chosen = next((row for row in rows if row.block == block), None)
        if chosen is None:
            raise NotFoundError(f"Query {query} did not nominate {block!r}.")
        activity = explanation = obstacle = None
        try:
            # Which comment pairs with which tells a moderator less than reading a few threads.
            if finding.look_up(store, block).graph.kind == "reddit":
                activity = reddit_track.activity(store, block)
            else:
                explanation = explain.explain_query(store, query, block)
        except (ConflictError, InputError, NotFoundError) as error:
            obstacle = str(error)
        return page(
            request,
            "compare.html",
            query=result.query,
            row=chosen,
            evidence=evidence_in_words([chosen], rows[:MAX_PAGE_SIZE])[0],
            activity=activity,
            explanation=explanation,
            obstacle=obstacle,
            window=window,
            pairs=window.of(explanation.pairs if explanation else []),
        )

    return await runs.complete(work)


@router.get("/pairing.svg")
async def pairing(store: Database, runs: AllRuns, query: Text, block: Text) -> Response:
    picture = await runs.complete(lambda: explain.explain_query(store, query, block).svg())
    # matplotlib draws with style attributes.
    policy = {
        "Content-Security-Policy": "default-src 'none'; style-src 'unsafe-inline'; frame-ancestors 'none'"
    }
    return Response(picture, headers=policy, media_type="image/svg+xml")
