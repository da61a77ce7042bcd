"""What a process remembers of a query under review, so that a verdict usually costs one statement."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property, lru_cache, partial
from itertools import islice
from math import isnan
from typing import NamedTuple, TypeAlias, cast

import numpy as np

from ...engine.review.records import Judgement, Standing
from ...model.errors import ChangedError, ConflictError, DatabaseError, InputError, NotFoundError
from ...model.progress import log as notes
from ...model.records import QueryRecord
from ...model.verdicts import Answer, Place, Review, ReviewQuestion, Verdict
from ...store.connection import Store, Transaction
from ...store.graphs import find_graph
from ...store.refresh import is_gone
from ...store.verdicts import Log, Ranks, read_log, write_log
from ..query.background import begin, finish, under_way
from ..query.recording import show, sources_of
from ..questions.choice import question_of
from .subjects import Bearing, Nominated

Recorder: TypeAlias = Callable[[Transaction, Sequence[Verdict]], None]

_SESSIONS_KEPT = 8
_NAMES_SEARCHED = 50_000


class ReviewState:
    """A log, and the ranking that follows from it."""

    def __init__(self, nominated: Nominated, log: Log, before: Standing | None = None) -> None:
        self.nominated, self.log, self._before = nominated, log, before

    def then(self, log: Log) -> "ReviewState":
        """The state once `log` is written. It is marked if its answers call for a new search."""
        state = ReviewState(self.nominated, log, self.standing)
        if not log.pending and self.nominated.calls_for_search(state.judgements, log.rule, self.judgements):
            state.log = replace(log, pending=True)
        return state

    @cached_property
    def judgements(self) -> list[Judgement]:
        return [
            Judgement(
                verdict.reviewer,
                verdict.vertex,
                cast(Answer, verdict.answer),
                candidates,
                near,
                closeness,
                verdict.partner,
            )
            for verdict, candidates, near, closeness in self.log.in_force.values()
        ]

    @cached_property
    def standing(self) -> Standing:
        return self.nominated.standing(self.judgements, self.log.rule, self._before)

    @cached_property
    def ranks(self) -> Ranks:
        ranks = (np.argsort(self.standing.order) + 1).tolist()
        stated = self.nominated.values(self.standing.probability).tolist()
        values = [None if isnan(value) else value for value in stated]
        answers: list[Answer | None] = [None] * len(ranks)
        for candidate, tally in self._tallies.items():
            answers[candidate] = tally.answer
        return Ranks(ranks, values, answers, self.standing.partners, self.standing.notes)

    def question(self, reviewer: str) -> ReviewQuestion | None:
        question = self.nominated.next_question(self.standing, self._current, reviewer)
        self.nominated.last_asked[reviewer] = question
        return question

    def review(self, reviewer: str, top: int, verdict: Verdict | None = None) -> Review:
        ranks, standing, query = self.ranks, self.standing, self.nominated.query
        places = tuple(
            Place(
                rank=ranks.ranks[i],
                first_rank=i + 1,
                name=self.nominated.names[i],
                value=ranks.values[i],
                answer=ranks.answers[i],
                confirmed=bool(standing.confirmed[i]),
                whole=tally.whole,
                yes=tally.count_of("yes"),
                no=tally.count_of("no"),
                partner=standing.partners[i] if standing.partners else None,
                caption=self.nominated.result[i].caption,
                said=tally.said,
            )
            for i in standing.order[:top].tolist()
            for tally in [self._tallies.get(i, _Tally())]
        )
        return Review(
            query=query.id,
            vertices=query.layout.of_vertices,
            rule=self.log.rule,
            answers=len(self.judgements),
            top=places,
            question=self.question(reviewer),
            ranks=query.layout.name,
            verdict=verdict,
            learned=standing.learned,
            searching=self.log.pending,
        )

    @cached_property
    def _current(self) -> list[Judgement]:
        """In an alignment, an answer about a former partner says nothing of the present one."""
        partners = self.standing.partners
        return [
            each
            for each in self.standing.counted or self.judgements
            if not partners or all(partners[place] == each.partner for place in each.candidates)
        ]

    @cached_property
    def _tallies(self) -> dict[int, "_Tally"]:
        """By candidate, the answers about it as a whole, or else those about its vertices."""
        said: dict[tuple[bool, int], list[tuple[str, Answer]]] = defaultdict(list)
        for each in self._current:
            for candidate in each.candidates:
                said[each.vertex is None, candidate].append((each.reviewer, each.answer))
        tallies: dict[int, _Tally] = {}
        for (whole, candidate), answers in sorted(said.items()):
            tally = _Tally(whole or self.nominated.query.layout.of_vertices, tuple(answers))
            if tally.answer != "unsure" or candidate not in tallies:
                tallies[candidate] = tally
        return tallies


class _Tally(NamedTuple):
    whole: bool = False
    said: tuple[tuple[str, Answer], ...] = ()

    def count_of(self, answer: Answer) -> int:
        return sum(given == answer for _, given in self.said)

    @property
    def answer(self) -> Answer:
        yes, no = self.count_of("yes"), self.count_of("no")
        return "yes" if yes > no else "no" if no > yes else "unsure"


class _RowsChanged(Exception):
    """A new search has changed the query's rows since they were read."""


class Session:
    """Safe to share between threads: the database's lock on the query decides who writes."""

    def __init__(self, store: Store, query_id: str) -> None:
        self.store = store
        self._state = ReviewState(_nominated(store, query_id), Log())
        self._alone = False
        """Whether the last read found no one else's writes, so that writing without a read should succeed."""
        self._worker = ThreadPoolExecutor(1, "subnom-search")

    @property
    def nominated(self) -> Nominated:
        return self._state.nominated

    @property
    def query(self) -> QueryRecord:
        return self.nominated.query

    def read(self) -> ReviewState:
        """The state that is in the database now."""
        self._state = self._transact(self._read)
        return self._state

    def write(self, change: Callable[[Log], Log], record: Recorder | None = None) -> ReviewState:
        """Store the log that `change` makes of the current one, and its ranks, in one transaction.

        `change` is run again after a conflict or a lost connection, and must return its argument if that
        already holds the change. `record` takes the place of `Nominated.record`.
        """

        def attempt(transaction: Transaction) -> tuple[Log, ReviewState]:
            known = self._state
            with suppress(ConflictError):
                if self._alone and (changed := change(known.log)) is not known.log:
                    state = known.then(changed)
                    if write_log(transaction, self.query, known.log, state.log, state.ranks):
                        return known.log, state
            current = self._read(transaction)
            if (changed := change(current.log)) is current.log:
                return current.log, current
            state = current.then(changed)
            if not write_log(transaction, self.query, current.log, state.log, state.ranks):
                raise ChangedError()
            return current.log, state

        def recorded(transaction: Transaction) -> ReviewState:
            before, state = attempt(transaction)
            if added := [entry.verdict for entry in state.log.entries[len(before.entries) :]]:
                (record or state.nominated.record)(transaction, added)
            return state

        state = self._state = self._transact(recorded)
        if state.log.pending:
            self._begin_search()
        return state

    def resume(self, *, wait: bool) -> ReviewState:
        """The state on the graphs as they are now. A search that another process left undone is begun."""
        state = self.read()
        if self.catch_up():
            state = self.read()
        if state.log.pending:
            if not under_way(query=self.query.id):
                self._begin_search()
            if wait:
                finish(query=self.query.id)
                return self.read()
        return state

    def bearing(self, target: str, *, block: bool = False) -> Bearing:
        """What a verdict on `target` is about. The address of a nominated block means that whole block."""
        if block or (not self.query.layout.of_vertices and target in self.nominated.place_of):
            return self.nominated.whole_block(target)
        if found := self.vertices([target]):
            return found[target]
        if (place := self.query.locate(target)) and is_gone(self.store, *place):
            # A refresh removed it between the question and the answer, which is kept all the same.
            return Bearing(target, None, ())
        known = islice(self.nominated.known_vertices(), _NAMES_SEARCHED)
        raise NotFoundError.among(f"vertex of {' or '.join(self.query.graphs)} called", target, known)

    def vertices(self, wanted: Iterable[str]) -> dict[str, Bearing]:
        """Those of `wanted` that exist."""
        names = set(wanted)
        with suppress(ChangedError):
            found = self.nominated.vertices(names)
            if all(name in found and found[name].candidates for name in names):
                return found
        self.catch_up()
        return self.nominated.vertices(names)

    def partner(self, bearing: Bearing, given: str | None, reviewer: str) -> str | None:
        """The other half of the pair that a verdict is about: the one given, asked about, or present.

        A search can change the present partner between the question and its answer.
        """
        if not self.query.layout.of_example:
            if given is not None:
                raise InputError(f"Query {self.query.id} is no alignment, so its verdicts have no `partner`.")
            return None
        if given is not None:
            self.nominated.sources[self.query.graph].host.positions([given])
            return given
        asked = self.nominated.last_asked.get(reviewer)
        if asked is not None and asked.partner is not None and asked.vertex == bearing.vertex:
            return asked.partner.vertex
        return next((self.resume(wait=True).standing.partners[place] for place in bearing.candidates), None)

    def catch_up(self) -> bool:
        """Forget what was pulled from a graph that has since grown or been refreshed, and say if one has."""
        sources = self.nominated.sources
        if all(
            find_graph(self.store, name).fingerprint == sources[name].record.fingerprint
            for name in list(sources)
        ):
            return False
        self._reload()
        return True

    def _reload(self) -> None:
        self._state, self._alone = ReviewState(_nominated(self.store, self.query.id), Log()), False

    def _transact(self, work: Callable[[Transaction], ReviewState]) -> ReviewState:
        while True:
            try:
                return self.store.transact(work, idempotent=True)
            except _RowsChanged:
                self._reload()

    def _begin_search(self) -> None:
        begin(self._worker, self.store, self.query.id, self._search)

    def _search(self) -> None:
        """What fails for want of the database stays pending, for the next call to take up."""
        with suppress(DatabaseError, ChangedError, NotFoundError, _RowsChanged):
            self.catch_up()
            if not (known := self.read()).log.pending:
                return
            settle = partial(self._settle, known)
            try:
                known.nominated.search_again(known.judgements, known.log.rule, settle)
            except (DatabaseError, ChangedError, _RowsChanged):
                raise
            except Exception as error:
                # No caller is left to raise it to, and trying again would fail again.
                notes.warning("The answers on %s are kept, but its search failed: %s", self.query.id, error)
                notes.debug("The failure in full:", exc_info=True)
                self.store.transact(lambda each: settle(each, known.nominated, None), idempotent=True)
            self.read()

    def _settle(
        self, known: ReviewState, transaction: Transaction, nominated: Nominated, found: Standing | None
    ) -> None:
        """`known` is the state that the search began from. Later answers are laid over its result."""
        log = read_log(transaction, self.query.id, known.log)
        if log.searches not in (known.log.searches, nominated.query.searches):
            raise _RowsChanged
        state = ReviewState(nominated, replace(log.then([]), pending=False), found)
        if found is None:
            state._before = nominated.as_stored(transaction, state.judgements)
        if nominated.calls_for_search(state.judgements, log.rule, known.judgements):
            state.log = replace(state.log, pending=True)
        write_log(transaction, nominated.query, log, state.log, state.ranks)

    def _read(self, transaction: Transaction) -> ReviewState:
        known = self._state
        log = read_log(transaction, self.query.id, known.log)
        if log.searches != known.nominated.query.searches:
            raise _RowsChanged
        self._alone = log is known.log or known.log.revision is None
        if log is known.log:
            return known
        state = ReviewState(known.nominated, log)
        if (stored := state.nominated.as_stored(transaction, state.judgements)) is not None:
            state.standing = stored
        return state


@lru_cache(_SESSIONS_KEPT)
def open_session(store: Store, query_id: str) -> Session:
    """A query's id is never used again, and a session notices when its rows change."""
    return Session(store, query_id)


def current_state(store: Store, query_id: str, *, wait: bool = False) -> ReviewState:
    """A review as it stands, on the graphs as they stand. With `wait`, after any search that is under way."""
    return open_session(store, query_id).resume(wait=wait)


def _nominated(store: Store, query_id: str) -> Nominated:
    result = show(store, query_id, top=2**31, reviewed=False)
    if not result:
        raise InputError(f"Query {query_id} found nothing, so there is nothing to review.")
    return question_of(result.query).under_review(sources_of(store, result.query), result)
