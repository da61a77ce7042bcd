"""Ask a query again, with what its review taught."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Unpack

from ...model.address import Address
from ...model.errors import InputError
from ...model.records import Example
from ...model.requests import NominateRequest, with_keywords
from ...model.results import QueryResult
from ...model.verdicts import Verdict
from ...store.connection import Store
from ...store.verdicts import LogEntry
from ..query.nominate import ask_like
from ..query.recording import show
from ..questions.choice import question_of
from .session import ReviewState, Session, current_state, open_session
from .subjects import Nominated


@with_keywords
def nominate_confirmed(store: Store, query: str, **changes: Unpack[NominateRequest]) -> QueryResult:
    """Ask a query again, with what its review confirmed as further examples.

    Parameters
    ----------
    query
        The stored query's id. A setting that is not given here keeps the value that it had there.
    **changes

    Returns
    -------
    QueryResult
        The new query. The answers that bear on its candidates are copied to it.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> _ = db.verdict(query, "demo-brain:right/region_03", "yes", reviewer="ann")
    >>> len(db.nominate_confirmed(query).query.examples)
    2
    """
    state = current_state(store, query, wait=True)
    standing, old = state.standing, state.nominated.query
    if question_of(old).answers_are_examples:
        raise InputError(f"Every answer on query {query} already counts as an example.")
    confirmed = [state.nominated.result[i] for i in standing.order.tolist() if standing.confirmed[i]]
    if not confirmed:
        raise InputError(
            f"Nothing in query {query} is confirmed yet. Answer more questions, or say yes to a whole block."
        )
    found = [Example(row.block) for row in confirmed if row.block is not None] or [
        Example(str(Address(graph)), [row.vertex for row in confirmed if row.graph == graph])
        for graph in dict.fromkeys(row.graph for row in confirmed)
    ]
    return _with_answers(store, ask_like(store, old, [*old.examples, *found], **changes), [state])


@with_keywords
def rerun_reviewed(
    store: Store, query: str, *, also: Sequence[str] = (), **changes: Unpack[NominateRequest]
) -> QueryResult:
    """Ask a query again on the graphs as they are now, and let its verdicts rank the new one too.

    Parameters
    ----------
    query
        The stored query's id. A setting that is not given here keeps the value that it had there.
    also
        Earlier reruns of `query`, whose own answers count as well.
    **changes

    Returns
    -------
    QueryResult
        The new query, in which the rows that the old one lacked are `new`.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> _ = db.verdict(query, "demo-brain:right/region_03", "yes", reviewer="ann")
    >>> best = db.rerun_reviewed(query)[0]
    >>> best.answer, best.new
    ('yes', False)
    """
    first = show(store, query, top=1)
    # A query that found nothing has no review, but may find something now.
    states = [current_state(store, each) for each in ([query, *also] if first else also)]
    return _with_answers(store, ask_like(store, first.query, first.query.examples, **changes), states)


def _with_answers(store: Store, new: QueryResult, states: Sequence[ReviewState]) -> QueryResult:
    """Copy to a new query the answers of earlier ones, and the review rule of the first."""
    if not (new and states):
        return new
    session = open_session(store, new.id)
    entries, seen = [], set[str]()
    for state in states:
        # A copy has the id of its original, which alone says whether it still counts.
        answers = [each.verdict for each in state.log.in_force.values() if each.verdict.id not in seen]
        seen.update(each.verdict.id for each in state.log.entries)
        entries += _carried(answers, state, session)
    entries.sort(key=lambda entry: entry.verdict.time)
    session.write(lambda log: log if log.entries else log.then(entries, states[0].log.rule))
    return show(store, new.id)


def _carried(answers: Sequence[Verdict], old: ReviewState, session: Session) -> list[LogEntry]:
    by_vertex = session.vertices(each.vertex for each in answers if each.vertex is not None)
    successors = (
        _successors(old.nominated, session.nominated) if any(not each.vertex for each in answers) else {}
    )
    entries, all_count = [], question_of(old.nominated.query).answers_are_examples
    for each in answers:
        bearing = by_vertex.get(each.vertex or "")
        if each.vertex is None and each.block in successors:
            bearing = session.nominated.whole_block(successors[each.block])
        if bearing is not None and (bearing.candidates or bearing.neighbours or all_count):
            entries.append(LogEntry(replace(each, block=bearing.block), *bearing[2:]))
    return entries


def _successors(old: Nominated, new: Nominated) -> dict[str, str]:
    """For each old block, its name in the new query. Found candidates are the same if their vertices are."""
    name_of = {row.identity: str(row.block) for row in new.result}
    return {str(row.block): name_of[row.identity] for row in old.result if row.identity in name_of}
