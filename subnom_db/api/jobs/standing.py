"""A standing query: ask again, with what the verdicts taught, and tell the matches that are new."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import msgspec

from ...model.address import Address
from ...model.errors import InputError
from ...model.limits import MAX_NOMINATIONS
from ...model.records import QueryRecord
from ...model.results import Nomination, QueryResult
from ...store.connection import Store
from ...store.drafts import sweep
from ...store.queries import find_query
from ...store.removal import find_loss, remove
from ..query.recording import show
from ..questions.choice import question_of
from ..review.again import rerun_reviewed

_LIKELY, _NEARLY = 0.5, 0.5
_POSSIBLE = 0.25
"""The probability from which an instance of the leading rule is a match."""
_WIDER = 4


class Case(NamedTuple):
    """A match as it is known from run to run: by the name of a stored block, or else by its vertices."""

    graph: str
    block: str | None
    members: frozenset[str]


class News(NamedTuple):
    query: str | None
    """The new ranking, which is kept only if it holds news."""
    matches: list[dict[str, Any]]
    known: bytes
    """The cases that must not be reported again."""


def find_standing(store: Store, query: str) -> QueryRecord:
    record = find_query(store, query)
    if not question_of(record).can_stand:
        raise InputError(f"Query {query} has no matches to report: only nominating and expanding do.")
    return record


def cases_so_far(store: Store, query: QueryRecord) -> bytes:
    """What the query listed, and any further matches that its `top` cut off."""
    listed = show(store, query.id, top=MAX_NOMINATIONS)
    cases = [_case(row) for row in listed]
    if _may_be_cut_short(listed, query.settings.top, query):
        wider = _ask_again(store, query, (), _WIDER * len(listed))
        cases += [_case(row) for row in _matches(wider, query)]
        _forget(store, wider)
    return _pack(cases)


def find_news(store: Store, query: QueryRecord, later: Sequence[str], known: bytes) -> News:
    """`later` are the rankings that the job has made. Their verdicts count too."""
    cases = msgspec.msgpack.decode(known, type=list[Case])
    result = _ask_again(store, query, later, query.settings.top + len(cases))
    register, matches = _Register(cases), []
    for row in result:
        if row.answer is not None:
            register.add(_case(row))
    for row in _matches(result, query):
        case = _case(row)
        is_route = row.rule is not None and result.query.rules[row.rule - 1].is_route
        if not register.holds(case, roughly=row.exact is False and not is_route):
            matches.append(_report(row))
            register.add(case)
    if not matches:
        _forget(store, result)
    return News(result.id if matches else None, matches, _pack(register.cases))


class _Register:
    def __init__(self, cases: Iterable[Case]) -> None:
        self.cases: set[Case] = set()
        self._by_vertex: dict[tuple[str, str], list[frozenset[str]]] = defaultdict(list)
        for case in cases:
            self.add(case)

    def add(self, case: Case) -> None:
        for vertex in () if case in self.cases else case.members:
            self._by_vertex[case.graph, vertex].append(case.members)
        self.cases.add(case)

    def holds(self, case: Case, *, roughly: bool) -> bool:
        """A near miss can shift by a vertex from run to run, so `roughly` it is known by most of them."""
        others = (other for vertex in case.members for other in self._by_vertex[case.graph, vertex])
        return case in self.cases or (
            roughly and any(2 * len(other & case.members) > len(case.members) for other in others)
        )


def _ask_again(store: Store, query: QueryRecord, later: Sequence[str], top: int) -> QueryResult:
    """With room for every match, however many."""
    top = min(top, MAX_NOMINATIONS)
    result = rerun_reviewed(store, query.id, also=later, top=top)
    if top == MAX_NOMINATIONS or not _may_be_cut_short(result, top, query):
        return result
    _forget(store, result)
    return _ask_again(store, query, later, _WIDER * top)


def _may_be_cut_short(result: QueryResult, top: int, query: QueryRecord) -> bool:
    last = [row for row in result if row.answer is None][-1:]
    return len(result) >= top and _matches(result, query)[-1:] == last


def _matches(result: QueryResult, query: QueryRecord) -> list[Nomination]:
    """The unanswered rows that are exact, likely, nearly as likely as an exact one, or as close as a yes."""
    rows = [row for row in result if row.answer is None]
    if query.layout.is_scored:
        return [row for row in rows if row.rank <= query.settings.top]
    if result.query.rules:
        # Chance makes copies too, and instances of any rule, so neither is enough without some probability.
        leading = range(1, len(query.scopes) + 1)
        return [
            row for row in rows if (row.probability or 0) >= (_POSSIBLE if row.rule in leading else _LIKELY)
        ]
    # Places that fit equally well share one probability, so many true matches each have a low one.
    bar = min(_LIKELY, _NEARLY * max((row.probability or 0 for row in rows if row.exact), default=1))
    accepted = max(
        (row.delta or 0 for row in result if row.answer == "yes" and row.exact is False), default=-1
    )
    return [
        row
        for row in rows
        if row.exact
        or (row.probability or 0) * row.ties >= bar
        or (row.exact is False and (row.delta or 0) <= accepted)
    ]


def _case(row: Nomination) -> Case:
    if row.block is not None and Address.parse(row.block).found_by != row.query:
        return Case(row.graph, row.block, frozenset())
    return Case(row.graph, None, frozenset(row.members))


def _report(row: Nomination) -> dict[str, Any]:
    names = ("rank", "graph", "block", "vertex", "probability", "exact", "caption", "members")
    report = {name: getattr(row, name) for name in names}
    return report if row.edges is None else report | {"rule": row.rule, "edges": row.links}


def _pack(cases: Iterable[Case]) -> bytes:
    return msgspec.msgpack.encode(list(cases))


def _forget(store: Store, result: QueryResult) -> None:
    """Its verdicts are only copies."""
    store.transact(lambda tx: remove(tx, find_loss(tx, [], [result.id], replacing=True), [result.id]))
    sweep(store)
