"""Reviews of stored queries by a simulated reviewer who answers what is asked, and how they are scored."""

import secrets
import time
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from subnom_db import Database, Example, Graph, Hierarchy, Nomination, QueryResult, Subgraph
from subnom_db.model.address import Address
from subnom_db.model.verdicts import ReviewQuestion

QUESTIONS = 20
SURE = 0.9
RIGHT = 0.5
"""A row is a true match from this Jaccard index with it."""
BARE_WRITE = "CREATE (:Scratch)"


class Trial(NamedTuple):
    """A query, and the truth about it."""

    ask: Callable[[], QueryResult]
    stands_for: Callable[[Nomination], Hashable | None]
    """Which of the things that are sought a row is, if any."""
    sought: int
    answer: Callable[[ReviewQuestion], bool] | None = None
    """For a question about a vertex of a block. Otherwise the answer is whether the row is sought."""


class Listed(NamedTuple):
    """A row at one moment of a review."""

    first_rank: int
    stands_for: Hashable | None
    probability: float | None
    judged: bool


@dataclass
class Sitting:
    sought: int
    steps: list[list[Listed]] = field(default_factory=list)
    """The whole ranking, before any answer and after each."""
    query_seconds: float = 0
    verdict_seconds: list[float] = field(default_factory=list)
    bare_seconds: list[float] = field(default_factory=list)

    def after(self, answers: int) -> list[Listed]:
        return self.steps[min(answers, len(self.steps) - 1)]

    def precisions(
        self, answers: int, *, added_too: bool = True, judged_too: bool = False
    ) -> tuple[float, float]:
        """Average precision over the rows not yet judged: as they first stood, and as they stand."""
        first = len(self.steps[0])
        rows = [row for row in self.after(answers) if added_too or row.judged or row.first_rank <= first]
        judged = {row.first_rank for row in rows if row.judged and not judged_too}
        known = {row.stands_for for row in rows if row.first_rank in judged}
        left = self.sought - len(known - {None})
        before, now = (
            _average_precision([row.stands_for for row in each if row.first_rank not in judged], known, left)
            for each in (self.steps[0], rows)
        )
        return before, now

    def missed(self, answers: int, top: int) -> int:
        return self.sought - len({row.stands_for for row in self.after(answers)[:top]} - {None})

    def sure(self) -> list[bool]:
        """Whether each unjudged row is right that is shown as sure at the end."""
        shown = (row for row in self.steps[-1] if not row.judged and (row.probability or 0) >= SURE)
        return [row.stands_for is not None for row in shown]

    def time_over_allowance(self) -> float:
        allowed = 2 * np.median(self.bare_seconds) + self.query_seconds / 10
        return float(np.median(self.verdict_seconds) / allowed)


def sit(db: Database, trial: Trial, *, wrong: float = 0, seed: int = 0, budget: int = QUESTIONS) -> Sitting:
    """Answer up to `budget` questions, of which the share `wrong` at random wrongly."""
    rng, start = np.random.default_rng(seed), time.perf_counter()
    query = trial.ask().id
    sitting, truth = Sitting(trial.sought, query_seconds=time.perf_counter() - start), {}

    def note_ranking() -> QueryResult:
        rows = db.show(query, top=2**31)
        for row in rows:
            if (row.first_rank, row.partner) not in truth:
                truth[row.first_rank, row.partner] = trial.stands_for(row)
        sitting.steps.append(
            [
                Listed(r.first_rank, truth[r.first_rank, r.partner], r.probability, bool(r.answer))
                for r in rows
            ]
        )
        return rows

    rows = note_ranking()
    while len(sitting.steps) <= budget and rows and (question := db.next_question(query)):
        right = sitting.steps[-1][question.rank - 1].stands_for is not None
        if trial.answer and question.vertex is not None:
            right = trial.answer(question)
        start = time.perf_counter()
        with db.session("WRITE") as session:
            session.execute_write(lambda transaction: transaction.run(BARE_WRITE).consume())
        written = time.perf_counter()
        db.verdict(query, question.target, bool(right != (rng.random() < wrong)))
        sitting.bare_seconds.append(written - start)
        sitting.verdict_seconds.append(time.perf_counter() - written)
        db.review(query, wait=True)
        rows = note_ranking()
    return sitting


class Shelf:
    """Stores each graph and block once, under a name of its own."""

    def __init__(self, db: Database) -> None:
        self.db, self._names = db, {}

    def stored(self, graph: Graph, hierarchy: Hierarchy) -> str:
        key = graph, *(members.tobytes() for members in hierarchy.blocks.values())
        if key not in self._names:
            self._names[key] = self.db.save_graph(f"g{secrets.token_hex(4)}", graph, hierarchy).name
        return self._names[key]

    def addresses(self, *blocks: Subgraph) -> list[str]:
        """Blocks of one graph are stored together."""
        host = blocks[0].host
        if any(block.host is not host for block in blocks):
            return [self.addresses(block)[0] for block in blocks]
        parts = {(str(n),): block.members for n, block in enumerate(blocks) if block.size < host.n_vertices}
        name = self.stored(host, Hierarchy({(): np.arange(host.n_vertices), **parts}))
        return [f"{name}:{n}" if (str(n),) in parts else name for n in range(len(blocks))]

    def example(self, block: Subgraph, host: Graph, name: str) -> Example | Graph:
        """For a query in `host`, which is stored as `name`."""
        if block.size == block.host.n_vertices:
            return block.host
        if block.host is not host:
            name = Address.parse(self.addresses(block.parent or Subgraph.whole(block.host))[0]).graph
        return Example(name, block.ids)


def closest_of(truths: Sequence[set[str]]) -> Callable[[Nomination], int | None]:
    def stands_for(row: Nomination) -> int | None:
        members = set(row.members)
        overlaps = [len(members & truth) / len(members | truth) for truth in truths]
        return int(np.argmax(overlaps)) if max(overlaps, default=0) >= RIGHT else None

    return stands_for


def _average_precision(ranked: Sequence[Hashable | None], known: set[Hashable | None], sought: int) -> float:
    """Each thing that is sought counts once. With none left to find there is nothing to get wrong."""
    seen, total, found = {None, *known}, 0.0, 0
    for rank, each in enumerate(ranked, start=1):
        if each not in seen:
            seen.add(each)
            found += 1
            total += found / rank
    return total / sought if sought else 1.0
