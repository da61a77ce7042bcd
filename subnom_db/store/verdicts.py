"""A query's append-only log of verdicts, and the ranks that are written together with it."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import msgspec

from ..model.errors import NotFoundError
from ..model.records import QueryRecord
from ..model.verdicts import Answer, Rule, Verdict
from .connection import Transaction


class LogEntry(NamedTuple):
    """A verdict and the nominations that it bears on, by their places in the first ranking, from 0."""

    verdict: Verdict
    candidates: tuple[int, ...] = ()
    neighbours: tuple[int, ...] = ()
    closeness: tuple[float, ...] = ()


@dataclass(frozen=True, eq=False)
class Log:
    revision: str | None = None
    """Changes with every write. None means that nothing has been read yet."""
    rule: Rule = Rule()  # noqa: RUF009
    entries: tuple[LogEntry, ...] = ()
    pending: bool = False
    """Whether the answers call for a new search that has yet to be written."""
    searches: int = 0
    """How many such searches have changed the query's rows."""

    @cached_property
    def in_force(self) -> dict[int, LogEntry]:
        """By place in the log: each reviewer's last answer on each vertex or block, unless undone."""
        undone = {entry.verdict.undoes for entry in self.entries}
        last = {
            subject_key(verdict): place
            for place, (verdict, *_) in enumerate(self.entries)
            if verdict.undoes is None and verdict.id not in undone
        }
        return {place: self.entries[place] for place in sorted(last.values())}

    def verdict(self, place: int) -> Verdict:
        return replace(self.entries[place].verdict, current=place in self.in_force)

    def then(self, entries: Sequence[LogEntry], rule: Rule | None = None) -> "Log":
        entries = (*self.entries, *entries)
        return replace(self, revision=secrets.token_hex(8), rule=rule or self.rule, entries=entries)


class Ranks(NamedTuple):
    """What the nominations are to hold, in the order of the first ranking."""

    ranks: list[int]
    values: list[float | None]
    """Probabilities or scores."""
    answers: list[Answer | None]
    partners: Sequence[str | None]
    notes: tuple[str, ...] | None


def subject_key(verdict: Verdict) -> tuple[str | None, ...]:
    """Equal for two answers of which the later replaces the earlier."""
    return (
        verdict.reviewer,
        verdict.vertex,
        verdict.partner,
        verdict.block if verdict.vertex is None else None,
    )


def read_log(transaction: Transaction, query_id: str, known: Log) -> Log:
    """Lock the query and bring `known` up to date, reading only what is new."""
    # Sequence numbers count from 1, so this reads the last known record again.
    start = {"from": len(known.entries)}
    rows = transaction.run("verdicts/log", id=query_id, known=known.revision, **start)
    if not rows:
        raise _dropped(query_id)
    revision, rule, stored, pending, searches = rows[0]
    if revision == known.revision:
        return known
    entries = tuple(map(_entry, stored))
    if known.entries and entries[:1] != known.entries[-1:]:
        # A restore has rewound the log.
        return read_log(transaction, query_id, Log())
    return Log(
        revision,
        msgspec.json.decode(rule or "{}", type=Rule),
        known.entries[:-1] + entries,
        pending,
        searches,
    )


def read_ranks(transaction: Transaction, query_id: str) -> Ranks:
    """What the nominations hold. Call it after `read_log`, which locks the query."""
    ((notes, rows),) = transaction.run("verdicts/ranks", id=query_id)
    ranks, values, answers, partners = map(list, zip(*rows, strict=True))
    return Ranks(ranks, values, answers, partners, tuple(notes or ()))


def write_log(transaction: Transaction, query: QueryRecord, old: Log, new: Log, ranks: Ranks) -> bool:
    """Lock the query and, if its log is still `old`, write what `new` adds, with the ranks."""
    start = len(old.entries)
    changed = old.in_force.keys() ^ new.in_force.keys()
    rows = [
        {
            "properties": _properties(query.id, new, place),
            "vertex": None if verdict.vertex is None else query.locate(verdict.vertex),
        }
        for place, (verdict, *_) in enumerate(new.entries[start:], start)
    ]
    return bool(
        transaction.run(
            "verdicts/append",
            id=query.id,
            known=old.revision,
            revision=new.revision,
            rule=msgspec.json.encode(new.rule).decode(),
            pending=new.pending,
            rows=rows,
            flags=[[place + 1, place in new.in_force] for place in changed if place < start],
            **ranks._asdict(),
        )
    )


def _properties(query_id: str, log: Log, place: int) -> dict[str, Any]:
    entry = log.entries[place]
    return vars(log.verdict(place)) | {
        "query": query_id,
        "sequence": place + 1,
        "first_ranks": [candidate + 1 for candidate in entry.candidates],
        "neighbour_first_ranks": [candidate + 1 for candidate in entry.neighbours] or None,
        "closeness": list(entry.closeness) or None,
    }


def _entry(stored: dict[str, Any]) -> LogEntry:
    # Whether a verdict is current follows from the log, so an entry never changes.
    verdict = msgspec.convert({"vertex": None, "block": None, **stored, "current": True}, Verdict)
    return LogEntry(
        verdict,
        tuple(rank - 1 for rank in stored["first_ranks"]),
        tuple(rank - 1 for rank in stored.get("neighbour_first_ranks", ())),
        tuple(stored.get("closeness", ())),
    )


def _dropped(query_id: str) -> NotFoundError:
    return NotFoundError(f"There is no query {query_id!r} any more: it was dropped, or its graph replaced.")
