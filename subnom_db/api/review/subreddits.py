"""Nominated subreddits under review. A verdict on a whole successor is a decision in the graph's lineage."""

from collections.abc import Sequence
from dataclasses import replace

from ...engine.reddit.calibration import CONVINCING
from ...engine.reddit.course import SubredditCourse, handover
from ...engine.reddit.presence import Presence
from ...model.address import Address
from ...model.errors import ChangedError, ConflictError
from ...model.lineage import MoveKind, Rename, standing
from ...model.records import now
from ...model.results import QueryResult
from ...model.verdicts import Verdict
from ...store.connection import Transaction
from ...store.reddit_lineage import lock_renames, write_rename
from ..reddit.source import RedditSource
from ..sources.stored import StoredSources
from .blocks import NominatedBlocks

_DECIDES = {"yes": True, "no": False}


class NominatedSubreddits(NominatedBlocks):
    def __init__(self, sources: StoredSources, result: QueryResult, *, tracked: bool = False) -> None:
        """`tracked` rows are a subreddit's leads. Other rows are only said to be like the example."""
        super().__init__(sources, result)
        self._tracked = tracked

    def record(self, transaction: Transaction, verdicts: Sequence[Verdict]) -> None:
        """A reviewer may not have seen another's decision, so theirs does not take its place."""
        for verdict in verdicts:
            if verdict.vertex is None and (rename := self.decision(verdict)):
                history = lock_renames(transaction, self.query.graph_key)
                known = {each.id for each in history}
                other = standing(history).get((rename.subreddit, rename.successor))
                if rename.id in known or rename.undoes not in (None, *known):
                    continue
                if rename.undoes or not other or other.reviewer == rename.reviewer:
                    append_decision(transaction, self.query.graph_key, history, rename)
                elif rename.confirmed not in (None, other.confirmed):
                    raise ConflictError(f"{decided(other)} Change that among the subreddit's leads.")

    def decision(self, verdict: Verdict, kind: MoveKind | None = None) -> Rename | None:
        """None where the block cannot succeed the example, as when subreddits are only said to be alike."""
        first, *others = self.query.examples
        if others or first.stands_alone or verdict.block is None:
            return None
        example, block = Address.parse(first.address), Address.parse(verdict.block)
        if not example.graph == self.query.graph == block.graph or {len(example.path), len(block.path)} != {
            2
        }:
            return None
        (start, old), (end, new) = example.path, block.path
        if old == new or end <= start:
            return None
        timeline = self._timeline(block.graph)
        course, is_track = SubredditCourse(timeline, old, (), timeline.periods[-1]), self._tracked
        if not (is_track or verdict.undoes or (course.fallen and end > course.example.period)):
            return None
        sure = [row.block for row in self.result if is_track and (row.probability or 0) >= CONVINCING]
        several = verdict.block in sure and len(sure) > 1
        return replace(
            Rename(
                old,
                new,
                *handover(timeline, old, new),
                _DECIDES.get(verdict.answer),
                verdict.reviewer,
                verdict.note,
            ),
            kind=kind or course.kind_of_move(new, (start, end), several=several),
            whole=course.fallen and not several if kind is None else kind == "renamed",
            id=verdict.id,
            query=self.query.id,
            undoes=verdict.undoes,
        )

    def _timeline(self, graph: str) -> Presence:
        """As the graph is now: a review can outlast many loads."""
        source = RedditSource.open(self.sources.store, graph)
        if source.record.key != self.query.graph_key:
            raise ChangedError()
        return source.timeline


def append_decision(
    transaction: Transaction, graph_key: str, history: Sequence[Rename], rename: Rename
) -> None:
    """`history` is what `lock_renames` gave."""
    for other in standing(history).values() if rename.followed else ():
        if other.followed and other.subreddit == rename.subreddit and other.successor != rename.successor:
            raise ConflictError(
                f"r/{other.subreddit} is already confirmed to be r/{other.successor}. Take that back first, "
                "and confirm each with `kind=split` if both are right."
            )
    # The time is taken under the lock, since it orders the decisions.
    write_rename(transaction, graph_key, replace(rename, time=now()))


def decided(rename: Rename) -> str:
    verb = "confirmed" if rename.confirmed else "rejected"
    return f"{rename.reviewer} has {verb} r/{rename.successor} as a successor of r/{rename.subreddit}."
