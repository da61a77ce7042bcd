"""What a process remembers of a query under review, so that a verdict usually costs one statement."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property, lru_cache
from itertools import islice
from typing import cast

import numpy as np

from ...engine.review.records import Judgement, Standing
from ...engine.review.rules import choose_question, replay
from ...model.errors import ChangedError, NotFoundError
from ...model.verdicts import Answer, Place, Question, Review, Verdict
from ...store.connection import Store, Transaction
from ...store.queries import find_query
from ...store.verdicts import Log, Ranks, read_log, write_log
from .subjects import Bearing, NominatedBlocks, NominatedVertices

_DESKS_KEPT = 8
_NAMES_SEARCHED = 50_000


class State:
    """A log, and the ranking that follows from it."""

    def __init__(self, nominated: NominatedBlocks | NominatedVertices, log: Log) -> None:
        self.nominated, self.log = nominated, log

    @cached_property
    def judgements(self) -> list[Judgement]:
        return [
            Judgement(
                verdict.reviewer, verdict.vertex, cast(Answer, verdict.answer), candidates, near, closeness
            )
            for verdict, candidates, near, closeness in self.log.in_force.values()
        ]

    @cached_property
    def standing(self) -> Standing:
        return replay(self.nominated.first, self.judgements, self.log.rule)

    @cached_property
    def ranks(self) -> Ranks:
        ranks = (np.argsort(self.standing.order) + 1).tolist()
        values = self.nominated.values(self.standing.probability).tolist()
        return Ranks(ranks, values, self._answers())

    def question(self, reviewer: str) -> Question | None:
        choice = choose_question(self.standing, self.judgements, reviewer, self.nominated.members)
        return choice and self.nominated.question(choice, self.ranks.ranks[choice.candidate])

    def review(self, reviewer: str, top: int, verdict: Verdict | None = None) -> Review:
        ranks, values, answers = self.ranks
        places = tuple(
            Place(
                ranks[i],
                i + 1,
                self.nominated.names[i],
                values[i],
                answers[i],
                bool(self.standing.confirmed[i]),
            )
            for i in self.standing.order[:top].tolist()
        )
        query, question = self.nominated.query, self.question(reviewer)
        return Review(
            query.id, query.settings.vertices, self.log.rule, len(self.judgements), places, question, verdict
        )

    def _answers(self) -> list[Answer | None]:
        """By candidate, the majority of the answers about it as a whole, or else about its vertices."""
        lead: Counter[tuple[bool, int]] = Counter()
        for each in self.judgements:
            for candidate in each.candidates:
                lead[each.vertex is None, candidate] += (each.answer == "yes") - (each.answer == "no")
        answers: list[Answer | None] = [None] * len(self.nominated.names)
        for (_, candidate), votes in sorted(lead.items()):
            answers[candidate] = "yes" if votes > 0 else "no" if votes < 0 else answers[candidate] or "unsure"
        return answers


class Desk:
    """Safe to share between threads: the database's lock on the query decides who writes."""

    def __init__(self, store: Store, query_id: str) -> None:
        self.store, self.query = store, find_query(store, query_id)
        kind = NominatedVertices if self.query.settings.vertices else NominatedBlocks
        self.nominated: NominatedBlocks | NominatedVertices = kind(store, self.query)
        self._state = State(self.nominated, Log())
        self._alone = False
        """Whether the last read found no one else's writes, so that writing without a read should succeed."""

    def read(self) -> State:
        """The state that is in the database now."""
        self._state = self.store.transact(self._read, idempotent=True)
        return self._state

    def write(self, change: Callable[[Log], Log]) -> State:
        """Store the log that `change` makes of the current one, and its ranks, in one transaction.

        `change` is run again after a conflict or a lost connection, and must return its argument if that
        already holds the change.
        """

        def attempt(transaction: Transaction) -> State:
            known = self._state.log
            if self._alone and (changed := change(known)) is not known:
                state = State(self.nominated, changed)
                if write_log(transaction, self.query.id, known, changed, state.ranks):
                    return state
            current = self._read(transaction)
            if (changed := change(current.log)) is current.log:
                return current
            state = State(self.nominated, changed)
            if not write_log(transaction, self.query.id, current.log, changed, state.ranks):
                raise ChangedError()
            return state

        state = self._state = self.store.transact(attempt, idempotent=True)
        return state

    def bearing(self, target: str, *, block: bool = False) -> Bearing:
        """What a verdict on `target` is about. The address of a nominated block means that whole block."""
        if block or (isinstance(self.nominated, NominatedBlocks) and target in self.nominated.place_of):
            return self.nominated.whole_block(target)
        if found := self.nominated.vertices([target]):
            return found[target]
        raise self.no_vertex(target)

    def no_vertex(self, vertex: str) -> NotFoundError:
        known = islice(self.nominated.known_vertices(), _NAMES_SEARCHED)
        hint = f"`subnom review {self.query.id} --next` names one to judge."
        return NotFoundError.among(f"vertex of {self.query.graph} called", vertex, known, hint)

    def _read(self, transaction: Transaction) -> State:
        known = self._state
        log = read_log(transaction, self.query.id, known.log)
        self._alone = log is known.log or known.log.revision is None
        return known if log is known.log else State(self.nominated, log)


@lru_cache(_DESKS_KEPT)
def open_desk(store: Store, query_id: str) -> Desk:
    """A query's first ranking never changes, and its id is never used again."""
    return Desk(store, query_id)
