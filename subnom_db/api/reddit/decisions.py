"""Decide on leads, and list what was decided."""

from collections.abc import Sequence
from typing import NoReturn, get_args

from ...engine.reddit.course import SubredditCourse, handover
from ...model.address import Address
from ...model.errors import ConflictError, InputError, NotFoundError
from ...model.lineage import MoveKind, Rename, standing
from ...model.verdicts import Verdict
from ...store.connection import Store, Transaction
from ...store.graphs import find_graph
from ...store.reddit import read_state
from ...store.reddit_lineage import lock_renames, read_renames
from ...store.verdicts import Log
from ..review.session import open_session
from ..review.subreddits import NominatedSubreddits, append_decision, decided
from ..review.verdicts import extended, new_entry, reviewer_name
from ..sources.stored import again_if_replaced
from .leads import LeadQueries


@again_if_replaced
def decide_lead(
    store: Store,
    graph: str,
    subreddit: str,
    successor: str,
    *,
    confirmed: bool | None,
    reviewer: str | None = None,
    note: str = "",
    kind: MoveKind | None = None,
    id: str | None = None,
    replaces: str | None = None,
) -> Rename:
    """Give a verdict on a lead. It takes the place of any earlier decision on the pair.

    Parameters
    ----------
    graph
        The name of a Reddit graph.
    subreddit, successor
        The two names. The successor need not be among the leads.
    confirmed
        True confirms the move, and False rejects the lead. None takes a decision back.
    reviewer, note
        Who decides, by default your login name, and why.
    kind
        By default the lead's own. "renamed" has `track` follow the new name even if the old one lives on.
    id
        A second call with the same one changes nothing, so a call whose outcome is unknown can be repeated.
    replaces
        Guards against a stale view: the id of the decision that stands on the pair, or "" for none.

    Returns
    -------
    Rename
        The decision, with the id of its verdict and of that verdict's query.

    Examples
    --------
    >>> db.decide_lead("demo-reddit", "kitefliers", "windriders", confirmed=True).kind
    'renamed'
    >>> _ = db.decide_lead("demo-reddit", "kitefliers", "windriders", confirmed=None)
    """
    if kind is not None and kind not in get_args(MoveKind):
        raise NotFoundError.among("kind of move", kind, get_args(MoveKind))
    queries = LeadQueries(store, graph)
    timeline, key = queries.tracker.timeline, queries.source.record.key
    old, new = timeline.find(subreddit), timeline.find(successor)
    course = SubredditCourse(timeline, old, (), timeline.periods[-1])
    result = queries.nominating(course, new, handover(timeline, old, new))
    session = open_session(store, result.id)
    block = next(row.block for row in result if row.block and Address.parse(row.block).path[1] == new)
    entry = new_entry(session, session.bearing(block), confirmed, reviewer_name(reviewer), note, id)
    assert isinstance(session.nominated, NominatedSubreddits)
    rename = session.nominated.decision(entry.verdict, kind)
    if rename is None:
        raise InputError(f"r/{new} cannot succeed r/{old}: it is not active afterwards.")

    def add(log: Log) -> Log:
        return log if any(each.verdict.id == rename.id for each in log.entries) else extended(log, [entry])

    def decide(transaction: Transaction, _: Sequence[Verdict]) -> None:
        history = lock_renames(transaction, key)
        now_standing = standing(history).get((old, new))
        if replaces not in (None, now_standing.id if now_standing else ""):
            change = decided(now_standing) if now_standing else "That decision has been taken back."
            raise ConflictError(f"{change} Nothing was changed.")
        append_decision(transaction, key, history, rename)

    if not _written(store, key, rename):
        session.write(add, decide)
    return _written(store, key, rename) or _id_taken(rename)


def lineage(store: Store, graph: str, *, history: bool = False) -> list[Rename]:
    """List the confirmed moves.

    Parameters
    ----------
    graph
        The name of a Reddit graph.
    history
        List every decision ever made instead, with rejections and those taken back.

    Returns
    -------
    list of Rename
        Oldest first.

    Examples
    --------
    >>> db.lineage("demo-reddit")
    []
    """
    record = find_graph(store, graph)
    read_state(store, record)
    renames = read_renames(store, record.key)
    return renames if history else [rename for rename in standing(renames).values() if rename.confirmed]


def _written(store: Store, graph_key: str, rename: Rename) -> Rename | None:
    found = next((each for each in read_renames(store, graph_key) if each.id == rename.id), None)
    asked = ("subreddit", "successor", "confirmed", "reviewer", "note")
    if found and any(getattr(found, name) != getattr(rename, name) for name in asked):
        _id_taken(rename)
    return found


def _id_taken(rename: Rename) -> NoReturn:
    raise ConflictError(f"The id {rename.id!r} is taken by another verdict.")
