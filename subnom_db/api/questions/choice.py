"""The one place that turns a query's kind into its question."""

from ...model.records import QueryKind, QueryRecord
from ...model.requests import QuerySettings
from .blocks import LikeBlocks
from .leads import Successors
from .members import MoreMembers
from .pairs import Partners
from .question import Question
from .vertices import LikeVertices

QUESTIONS: dict[QueryKind, Question] = {
    "nominate": LikeBlocks(),
    "expand": MoreMembers(),
    "align": Partners(),
    "track": Successors(),
}


def question_for(kind: QueryKind, settings: QuerySettings) -> Question:
    return LikeVertices() if kind == "nominate" and settings.vertices else QUESTIONS[kind]


def question_of(query: QueryRecord) -> Question:
    return question_for(query.kind, query.settings)
