"""Review a stored query: questions, verdicts, undo and history."""

import getpass
import secrets
from collections import Counter
from collections.abc import Callable
from dataclasses import replace

from ...model.address import check_name
from ...model.errors import ConflictError, InputError, LimitError
from ...model.limits import MAX_NOTE_LENGTH, MAX_VERDICTS
from ...model.progress import log as notes
from ...model.records import now
from ...model.verdicts import Review, ReviewerRecord, ReviewQuestion, Rule, Verdict, parse_answer
from ...store.connection import Store
from ...store.verdicts import Log, LogEntry, subject_key
from .session import ReviewState, Session, current_state, open_session
from .subjects import Bearing

TOP_SHOWN = 10


def review(
    store: Store, query: str, *, reviewer: str | None = None, top: int = TOP_SHOWN, wait: bool = False
) -> Review:
    """The top of a ranking as it stands, and the next question.

    Parameters
    ----------
    query
        The stored query's id.
    reviewer
        Who is answering. By default the login name.
    top
        How much of the ranking to return.
    wait
        Return only when any new search that the answers call for has finished. Otherwise it goes on behind,
        and the review says that it is `searching`.

    Returns
    -------
    Review
        With `top`, `question`, and what the answers have shown to matter in `learned`.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> len(db.review(query, top=3).top)
    3
    """
    return current_state(store, query, wait=wait).review(reviewer_name(reviewer), top)


def next_question(store: Store, query: str, *, reviewer: str | None = None) -> ReviewQuestion | None:
    """The question that is expected to help most.

    Parameters
    ----------
    query
        The stored query's id.
    reviewer
        Who is answering. By default the login name.

    Returns
    -------
    ReviewQuestion or None
        About a whole case where the candidates were found by search, and otherwise about a vertex. Give its
        `target` to `verdict`. None when the reviewer has nothing left to answer.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> db.next_question(query).words.endswith("part of what you are looking for?")
    True
    """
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
    wait: bool = False,
) -> Review:
    """Record an answer about a vertex, or about a whole block or case, and write the new ranks with it.

    Parameters
    ----------
    query
        The stored query's id.
    target
        A vertex id, or the address of a nominated block or case.
    answer
        "yes", "no" or "unsure", or True, False or None.
    reviewer
        Who is answering. By default the login name.
    note
        Kept with the verdict.
    block
        Whether `target` is a block, whose name is then enough.
    partner
        In an alignment, the partner that is judged. By default the one that was asked about, or else the
        vertex's present one.
    id
        Of your own making. A second call with the same one changes nothing, so a call whose outcome is
        unknown can be repeated.
    replaces
        Guards against a stale view: the id of the reviewer's standing answer on this target, or "" for none.
    top
        How much of the ranking to return.
    wait
        Return only when any new search that the answers call for has finished. Otherwise it goes on behind,
        and the review says that it is `searching`.

    Returns
    -------
    Review
        The new ranking, the `verdict` as it was recorded, and the next `question`.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> db.verdict(query, "demo-brain:right/region_03", "yes").top[0].name
    'demo-brain:right/region_03'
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
    return _outcome(session.resume(wait=True) if wait else state, entry.verdict.id, name, top)


def undo(
    store: Store,
    query: str,
    *,
    reviewer: str | None = None,
    verdict_id: str | None = None,
    note: str = "",
    id: str | None = None,
    top: int = TOP_SHOWN,
    wait: bool = False,
) -> Review:
    """Take back an answer, by adding a record that says so.

    Parameters
    ----------
    query
        The stored query's id.
    reviewer
        Who is answering. By default the login name.
    verdict_id
        The answer's id. By default the reviewer's last.
    note
        Kept with the record.
    id
        Of your own making. A second call with the same one changes nothing, so a call whose outcome is
        unknown can be repeated.
    top
        How much of the ranking to return.
    wait
        Return only when any new search that the answers call for has finished. Otherwise it goes on behind,
        and the review says that it is `searching`.

    Returns
    -------
    Review
        As from `verdict`.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> _ = db.verdict(query, "demo-brain:right/region_03", "yes", reviewer="ann")
    >>> db.undo(query, reviewer="ann").answers
    0
    """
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
    state = session.write(add)
    return _outcome(session.resume(wait=True) if wait else state, own_id, name, top)


def verdicts(store: Store, query: str, *, current: bool = False) -> list[Verdict]:
    """The history of a review.

    Parameters
    ----------
    query
        The stored query's id.
    current
        Leave out undos, and answers that were undone or replaced.

    Returns
    -------
    list of Verdict
        Oldest first, each with the question that was `asked`.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> _ = db.verdict(query, "demo-brain:right/region_03", "yes", reviewer="ann")
    >>> [(each.reviewer, each.answer) for each in db.verdicts(query)]
    [('ann', 'yes')]
    """
    log = current_state(store, query).log
    return [log.verdict(place) for place in (log.in_force if current else range(len(log.entries)))]


def reviewers(store: Store, query: str) -> list[ReviewerRecord]:
    """Who has answers in force on a query.

    Parameters
    ----------
    query
        The stored query's id.

    Returns
    -------
    list of ReviewerRecord
        By name, with their counts and, where the rule estimates them, their rates θ and γ.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> _ = db.verdict(query, "demo-brain:right/region_03", "yes", reviewer="ann")
    >>> [(each.reviewer, each.yes) for each in db.reviewers(query)]
    [('ann', 1)]
    """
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


def set_rule(
    store: Store,
    query: str,
    name: str = "bayes",
    *,
    per_block: int = 1,
    round_size: int | None = None,
    accuracy: float | None = None,
) -> None:
    """Choose how a query's verdicts, past and future, rank it.

    Parameters
    ----------
    query
        The stored query's id.
    name
        "bayes", "paper" (Definition 2.8) or "first-yes" (the variant in the paper's simulations).
    per_block
        For "paper": how many vertices of a block are asked about in a row (Remark 2.4).
    round_size
        For "paper": after this many answers, start again from the new ranking (Remark 2.5).
    accuracy
        For "bayes": how often reviewers are known to be right. By default it is estimated.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> db.set_rule(query, "paper", per_block=2)
    >>> db.review(query).rule.name
    'paper'

    References
    ----------
    Al-Qadhi, Priebe, Helm and Lyzinski (2022), "Subgraph nomination: query by example subgraph retrieval in
    networks", section 2.4.
    """
    rule = Rule(name, per_block, round_size, accuracy)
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
    """Let a function answer the questions.

    Parameters
    ----------
    query
        The stored query's id.
    judge
        Takes a `ReviewQuestion`, and returns True, False or None (unsure).
    budget
        The most questions to ask.
    reviewer
        The name under which its answers are kept.
    stop_when_advised
        Stop once more questions are unlikely to help.

    Returns
    -------
    Review
        As it stands at the end.

    Examples
    --------
    >>> query = db.nominate("demo-brain:left/region_03", "demo-brain:right", delta="size").id
    >>> review = db.review_automatically(query, lambda asked: asked.properties["region"] == "region_03")
    >>> review.top[0].name
    'demo-brain:right/region_03'
    """
    state = review(store, query, reviewer=reviewer, wait=True)
    for _ in range(budget):
        if state.question is None or (stop_when_advised and not state.question.worthwhile):
            break
        answer = judge(state.question)
        state = verdict(store, query, state.question.target, answer, reviewer=reviewer, wait=True)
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
    partner = session.partner(bearing, partner, reviewer)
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
