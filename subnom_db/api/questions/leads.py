"""`track`: to which subreddits of later periods did a subreddit's people go?"""

import hashlib
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ...model.address import GIVEN, Address
from ...model.errors import InputError
from ...model.records import Example
from ...model.requests import TrackRequest
from ...model.results import Nomination, QueryResult
from ..query.pipeline import Ranked, Row, Search
from ..review.subjects import Nominated
from ..sources.stored import StoredSources
from .blocks import compared_with_example
from .question import Question

if TYPE_CHECKING:
    from ...engine.reddit.course import SubredditCourse
    from ...engine.reddit.tracking import CandidateMove, Tracker

LEADS_KEPT = 20


class Successors(Question):
    request = TrackRequest
    title = "Where {} went"
    candidate = "block"
    can_stand = False
    answers_are_examples = True

    def rank(self, search: Search, examples: Sequence[Example]) -> Ranked:
        """The example is a subreddit in any period. It is followed from where its leads begin."""
        from ..reddit.source import RedditSource

        address = Address.parse(examples[0].address)
        source = search.sources[address.graph]
        assert isinstance(source, RedditSource)
        tracker = source.tracker(search.settings.delta)
        ((course, options),) = tracker.options([tracker.course(address.path[1])])
        if not options:
            raise InputError(f"r/{course.name} has no leads now.")
        return ranked_leads(search, tracker, course, options)

    def under_review(self, sources: StoredSources, result: QueryResult) -> Nominated:
        from ..review.subreddits import NominatedSubreddits

        return NominatedSubreddits(sources, result, tracked=True)

    def explain(self, result: QueryResult, chosen: Nomination) -> dict[str, Any]:
        return compared_with_example(result, chosen, chosen.subgraph)


def ranked_leads(
    search: Search, tracker: "Tracker", course: "SubredditCourse", options: "Sequence[CandidateMove]"
) -> Ranked:
    """The same leads make the same query, so asking again stores nothing."""
    root, options = search.only_scope(), options[:LEADS_KEPT]
    source = search.sources[root.graph]
    example = Example(str(root.at((options[0].step[0], course.name))))
    paths = [(each.step[1], each.successor) for each in options]
    rows = []
    for option, block in zip(options, source.blocks(GIVEN, paths), strict=True):
        compared = tracker.compare(course, option)
        fields = {
            "probability": option.probability,
            "delta": float(compared.delta[0, 0]),
            "evidence": {kind: float(values[0, 0]) for kind, values in compared.evidence.items()},
        }
        rows.append(Row(root.graph, block, fields, root.at(block.path)))
    chances = [round(each.probability, 4) for each in options]
    contents = (source.record.key, example.address, search.settings.delta, paths, chances)
    query = "q" + hashlib.blake2b(repr(contents).encode(), digest_size=6).hexdigest()
    return Ranked(rows, "where its people went", len(rows), examples=[example], id=query)
