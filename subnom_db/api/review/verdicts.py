"""Review a stored query: questions, verdicts, undo and history."""

import getpass
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...model.address import check_name
from ...model.errors import ConflictError, InputError, LimitError
from ...model.limits import MAX_NOTE_LENGTH
from ...model.progress import log as notes
from ...model.records import now
from ...model.verdicts import Review, ReviewerRecord, ReviewQuestion, Rule, Verdict, parse_answer
from ...store.connection import Store
from ...store.verdicts import Log, LogEntry, subject_key
from .session import ReviewState, Session, current_state, open_session
from .subjects import Bearing

MAX_VERDICTS = 100_000
TOP_SHOWN = 10


def review(store: Store, query: str, *, reviewer: str | None = None, top: int = TOP_SHOWN) -> Review:
    """The `top` of the ranking as it stands, and the next question for `reviewer`."""
    return current_state(store, query).review(reviewer_name(reviewer), top)


def next_question(store: Store, query: str, *, reviewer: str | None = None) -> ReviewQuestion | None:
    """The question expected to help most, or None when `reviewer` has nothing left to answer."""
    return current_state(store, query).question(reviewer_name(reviewer))


def verdict(
    store: Store,
    query: str,
    target: str,
    answer: str | bool | None,
    *,
    reviewer: str | None = None,
    note: str = "",
    block: bool = False,
    partner: str | None = None,
    id: str | None = None,
    replaces: str | None = None,
    top: int = TOP_SHOWN,
) -> Review:
    """Record an answer about a vertex, or about a whole block, and write the new ranks with it.

    `target` is a vertex id or a nominated block's address; with `block`, a block's name is enough.
    A second call with the same `id` changes nothing, so a call whose outcome is unknown can be repeated.
    In an alignment the answer is about the vertex and `partner`, by default its present one.
    `replaces` guards against a stale view: give the id of the reviewer's standing answer on this target, or
    "" for none.
    """
    session, name = open_session(store, query), reviewer_name(reviewer)
    bearing = session.bearing(str(target), block=block)
    entry = new_entry(session, bearing, answer, name, note, id, partner)

    def add(log: Log) -> Log:
        if (earlier := _find(log, entry.verdict.id)) is not None:
            # A retry meets the partner that its first try brought about.
            new = entry.verdict
            retried = {name: getattr(new, name) for name in ("time", "current", "gone", "partner", "asked")}
            if replace(earlier, **retried) != new:
                raise _id_taken(earlier)
            return log
        if replaces is not None:
            _check_unchanged(log, entry.verdict, replaces)
        return extended(log, [entry])

    state = session.write(add)
    if not (entry.candidates or entry.neighbours):
        notes.info("%s is outside what %s nominated, so the ranking is unchanged.", target, query)
    return _outcome(state, entry.verdict.id, name, top)


def undo(
    store: Store,
    query: str,
    *,
    reviewer: str | None = None,
    verdict_id: str | None = None,
    note: str = "",
    id: str | None = None,
    top: int = TOP_SHOWN,
) -> Review:
    """Take back the reviewer's last answer, or the one named, by adding a record that says so."""
    session, name = open_session(store, query), reviewer_name(reviewer)
    own_id, note = _checked_id(id), _checked_note(note)

    def add(log: Log) -> Log:
        if (earlier := _find(log, own_id)) is not None:
            if earlier.undoes is None or earlier.reviewer != name or verdict_id not in (None, earlier.undoes):
                raise _id_taken(earlier)
            return log
        undone = {entry.verdict.undoes for entry in log.entries}
        for entry in reversed(log.entries):
            old = entry.verdict
            meant = old.reviewer == name if verdict_id is None else old.id == verdict_id
            if meant and old.undoes is None and old.id not in undone:
                record = replace(
                    old,
                    id=own_id,
                    answer="undo",
                    reviewer=name,
                    note=note,
                    time=now(),
                    undoes=old.id,
                    gone=False,
                )
                return log.then([LogEntry(record, entry.candidates)])
        whose = f"by {name}" if verdict_id is None else f"with the id {verdict_id!r}"
        raise InputError(f"Query {query} has no answer {whose} to undo.")

    session.read()
    return _outcome(session.write(add), own_id, name, top)


def verdicts(store: Store, query: str, *, current: bool = False) -> list[Verdict]:
    """The whole log, oldest first, or only the answers that are `current`."""
    log = current_state(store, query).log
    return [log.verdict(place) for place in (log.in_force if current else range(len(log.entries)))]


def reviewers(store: Store, query: str) -> list[ReviewerRecord]:
    state = current_state(store, query)
    counts = Counter((each.reviewer, each.answer) for each in state.judgements)
    return [
        ReviewerRecord(
            name,
            counts[name, "yes"],
            counts[name, "no"],
            counts[name, "unsure"],
            *state.standing.rates.get(name, ()),
        )
        for name in sorted({name for name, _ in counts})
    ]


def set_rule(store: Store, query: str, name: str = "bayes", **settings: Any) -> None:
    """Choose how the query's verdicts, past and future, rank it. The settings are those of `Rule`."""
    rule = Rule(name, **settings)
    open_session(store, query).write(lambda log: log if log.rule == rule else log.then([], rule))


def review_automatically(
    store: Store,
    query: str,
    judge: Callable[[ReviewQuestion], bool | str | None],
    *,
    budget: int = 32,
    reviewer: str = "automatic",
    stop_when_advised: bool = True,
) -> Review:
    """Put up to `budget` questions to a function, which returns True, False or None (unsure)."""
    state = review(store, query, reviewer=reviewer)
    for _ in range(budget):
        if state.question is None or (stop_when_advised and not state.question.worthwhile):
            break
        state = verdict(store, query, state.question.target, judge(state.question), reviewer=reviewer)
    return state


def reviewer_name(given: str | None) -> str:
    """By default, the login name."""
    if given is None:
        try:
            given = getpass.getuser()
        except (KeyError, OSError):
            given = "anonymous"
    return check_name("reviewer", given).strip()


def new_entry(
    session: Session,
    bearing: Bearing,
    answer: object,
    reviewer: str,
    note: str,
    given_id: str | None = None,
    partner: str | None = None,
) -> LogEntry:
    vertex, block, candidates, neighbours, closeness = bearing
    partner = session.partner(bearing, partner)
    record = Verdict(
        _checked_id(given_id),
        vertex,
        block,
        parse_answer(answer),
        reviewer,
        _checked_note(note),
        now(),
        partner=partner,
        asked=session.nominated.words(bearing, partner),
    )
    return LogEntry(record, candidates, neighbours, closeness)


def extended(log: Log, entries: list[LogEntry]) -> Log:
    if len(log.entries) + len(entries) > MAX_VERDICTS:
        raise LimitError(f"A query can have at most {MAX_VERDICTS:,} verdicts.")
    return log.then(entries) if entries else log


def _check_unchanged(log: Log, new: Verdict, replaces: str) -> None:
    for earlier, *_ in log.in_force.values():
        if subject_key(earlier) == subject_key(new) and earlier.id != replaces:
            raise ConflictError(
                f"You already answered {earlier.answer} to {earlier.vertex or earlier.block}."
            )


def _outcome(state: ReviewState, verdict_id: str, reviewer: str, top: int) -> Review:
    return state.review(reviewer, top, _find(state.log, verdict_id))


def _find(log: Log, verdict_id: str) -> Verdict | None:
    places = (
        place for place in reversed(range(len(log.entries))) if log.entries[place].verdict.id == verdict_id
    )
    return next(map(log.verdict, places), None)


def _checked_id(given: str | None) -> str:
    return "v" + secrets.token_hex(8) if given is None else check_name("verdict id", given)


def _checked_note(note: str) -> str:
    if len(note) > MAX_NOTE_LENGTH:
        raise LimitError(f"A note can have at most {MAX_NOTE_LENGTH:,} characters.")
    # Bytes that a terminal sent in another encoding cannot be stored as they are.
    return note.encode(errors="replace").decode()


def _id_taken(earlier: Verdict) -> ConflictError:
    subject = earlier.vertex or earlier.block
    return ConflictError(
        f"The id {earlier.id!r} is taken by {earlier.reviewer}'s {earlier.answer} on {subject}."
    )
