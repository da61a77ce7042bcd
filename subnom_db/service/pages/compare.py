"""One candidate beside the example, with the reasons."""

from dataclasses import asdict, dataclass, field
from typing import Any

from fastapi import APIRouter, Request, Response

from ...api.catalog import listing as catalog
from ...api.catalog.comparison import compare as side_by_side
from ...api.own.nodes import browse
from ...api.query.explain import explain
from ...api.reddit import track as reddit_track
from ...api.reddit.decisions import lineage
from ...api.review import verdicts as review
from ...model.address import Address
from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.limits import MAX_NOMINATIONS
from ...model.lineage import standing
from ...model.results import Nomination, QueryResult
from ...store.connection import Store
from ..context import AllRuns, Database, Reviewer, Text, Window
from ..limits import MAX_PAGE_SIZE
from .cases import Drawing, beside_example, is_case
from .evidence import evidence_in_words
from .jobs import reported_by_job
from .naming import Naming
from .render import Skip, page
from .review import own_answer, places

_PAIRS_SHOWN = 20
_PARTS = ("obstacle", "explanation", "sides", "threads", "move", "decided", "statement")

router = APIRouter(prefix="/queries/{query}")


@dataclass(frozen=True)
class Member:
    """A vertex of the match, and the one of the example that it stands for."""

    id: str
    name: str
    example: str | None
    example_name: str | None
    agreement: float | None = None
    properties: dict[str, Any] = field(default_factory=dict)


@router.get("/compare")
async def compare(
    request: Request,
    store: Database,
    runs: AllRuns,
    reviewer: Reviewer,
    query: Text,
    block: Text | None = None,
    rank: int | None = None,
    offset: Skip = 0,
) -> Response:
    """With no `block`, a row of a ranking of vertices, members or pairs: by default the first."""

    def work() -> Response:
        result, window = catalog.show(store, query, top=MAX_NOMINATIONS), Window(offset, _PAIRS_SHOWN)
        row = next((each for each in result if each.block == block and rank in (None, each.rank)), None)
        if row is None:
            raise NotFoundError(f"Query {query} did not nominate {block or rank!r}.")
        parts: dict[str, Any] = dict.fromkeys(_PARTS) | {"members": [], "is_case": False}
        names = Naming.of(store, result)
        try:
            # Which comment pairs with which tells a moderator less than reading a few threads.
            if block and not names.reddit and row.size <= MAX_PAGE_SIZE:
                (parts["statement"],) = browse(store, result[row.rank - 1 : row.rank])
            if names.reddit and block:
                parts |= _subreddits(store, row)
            else:
                parts |= _case(result, row) if is_case(result, row) else _pairing(result, row)
        except (ConflictError, InputError, NotFoundError) as error:
            parts["obstacle"] = str(error)
        history = review.verdicts(store, query)
        return page(
            request,
            "compare.html",
            query=result.query,
            names=names,
            row=row,
            new=(row.block or row.vertex) in reported_by_job(store, query),
            **_labels(names, row),
            before=result[row.rank - 2] if row.rank > 1 else None,
            after=result[row.rank] if row.rank < len(result) else None,
            place=places(store, result.query, reviewer, row.rank).get(row.rank),
            evidence=evidence_in_words([row], result[:MAX_PAGE_SIZE])[0],
            history=history,
            own=own_answer(history, reviewer, block),
            candidate_graph=Address.parse(result.query.scope).graph
            if result.query.layout.of_example
            else row.graph,
            window=window,
            **parts | {"members": window.of(parts["members"])},
        )

    return await runs.complete(work)


def _pairing(result: QueryResult, row: Nomination) -> dict[str, Any]:
    explanation = explain(result, row.rank)
    sides = side_by_side(explanation.pairing, explanation.use_coordinates)
    example, match = explanation.pairing.example.graph, explanation.pairing.candidate.graph
    members = [
        Member(
            pair.candidate,
            match.caption_with_type(match.position_of[pair.candidate]),
            pair.example,
            example.caption_with_type(example.position_of[pair.example]),
            pair.agreement,
        )
        for pair in (explanation.pairs if not result.query.layout.of_group else ())
    ]
    return {"explanation": explanation, "sides": list(map(asdict, sides)), "members": members}


def _case(result: QueryResult, row: Nomination) -> dict[str, Any]:
    def named(side: Drawing | None) -> dict[str | None, str]:
        vertices = side["picture"]["vertices"] if side else ()
        return {each["id"]: each["caption"] + f" ({each['type']})" * bool(each["type"]) for each in vertices}

    sides = beside_example(result, row)
    ours, theirs = map(named, sides)
    members = [
        Member(
            vertex["id"], theirs[vertex["id"]], partner, ours.get(partner), properties=vertex["properties"]
        )
        for vertex, partner in zip(sides[1]["picture"]["vertices"], sides[1]["partners"], strict=True)
    ]
    return {"sides": sides, "members": members, "is_case": True}


def _labels(names: Naming, row: Nomination) -> dict[str, tuple[str | None, str | None]]:
    """What stands under each picture, and which vertex is marked in it."""
    if names.query.layout.of_example:
        partner = "its neighbours’ partners" if row.partner is None else names.partner(row.partner)
        return {
            "captions": (f"Around {names.row(row)}", f"Around {partner}"),
            "chosen": (row.vertex, row.partner),
        }
    if names.query.layout.of_group:
        return {"captions": ("The known members", f"With {names.row(row)}"), "chosen": (None, row.vertex)}
    return {"captions": ("Example", "Match"), "chosen": (None, row.vertex)}


def _subreddits(store: Store, row: Nomination) -> dict[str, Any]:
    """Saying that a later subreddit of another name is the example's match is confirming a move."""
    old, new = Address.parse(row.example), Address.parse(row.block or "")
    compared = [each for each in (old, new) if len(each.path) == 2]
    parts: dict[str, Any] = {
        "threads": {str(each): reddit_track.activity(store, each).shapes for each in compared}
    }
    if (
        len(compared) == 2
        and old.graph == new.graph
        and old.path[0] < new.path[0]
        and old.path[1] != new.path[1]
    ):
        move = parts["move"] = old.path[1], new.path[1]
        parts["decided"] = standing(lineage(store, row.graph, history=True)).get(move)
    return parts
