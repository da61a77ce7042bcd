"""Any failure as a status and one message that names the cause."""

from collections.abc import Mapping
from dataclasses import dataclass
from http import HTTPStatus
from typing import Any

from fastapi.exceptions import RequestValidationError
from starlette.exceptions import HTTPException

from ..model.errors import (
    ConflictError,
    InputError,
    LimitError,
    MissingExtraError,
    NotFoundError,
    SubnomError,
    UnavailableError,
)
from ..model.progress import log

_SHOWN_PROBLEMS = 5
_MAX_DETAIL_LENGTH = 2_000
_PLAIN_WORDS = {
    "missing": "is needed",
    "too_short": "needs at least one entry",
    "too_long": "has too many entries",
    "extra_forbidden": "is not a setting here",
}
_KINDS: dict[type[SubnomError], tuple[int, str]] = {
    LimitError: (422, "over_limit"),
    InputError: (422, "bad_input"),
    MissingExtraError: (422, "missing_extra"),
    NotFoundError: (404, "not_found"),
    ConflictError: (409, "conflict"),
    UnavailableError: (503, "database_unavailable"),
    SubnomError: (500, "failed"),
}


@dataclass(frozen=True)
class Failure:
    status: int
    error: str
    """The kind of failure, for programs."""
    detail: str
    """The cause, for people."""


class Refusal(SubnomError):
    """The service itself turns a request down."""

    def __init__(self, status: int, error: str, detail: str) -> None:
        super().__init__(detail)
        self.failure = Failure(status, error, detail)


def describe_failure(error: BaseException) -> Failure:
    if isinstance(error, Refusal):
        return error.failure
    if isinstance(error, RequestValidationError):
        problems = dict.fromkeys(map(_problem, error.errors()[:_SHOWN_PROBLEMS]))
        return Failure(422, "bad_input", _sendable(" ".join(problems)))
    if isinstance(error, HTTPException):
        return Failure(error.status_code, HTTPStatus(error.status_code).name.lower(), f"{error.detail}.")
    for kind, (status, name) in _KINDS.items():
        if isinstance(error, kind):
            if status == 500:
                log.error("A request failed: %s", error)
            return Failure(status, name, _sendable(str(error)))
    log.error("A request failed unexpectedly.", exc_info=error)
    return Failure(500, "failed", "Something unexpected went wrong. The service's log has the details.")


def _problem(error: Mapping[str, Any]) -> str:
    """Names the field in backticks, as messages from below name a setting."""
    field = next((part for part in error["loc"][1:] if isinstance(part, str)), None)
    if field is None:
        return f"The request cannot be read: {error['msg']}."
    if error["type"] in _PLAIN_WORDS:
        return f"`{field}` {_PLAIN_WORDS[error['type']]}."
    _, should, rest = error["msg"].partition(" should ")
    return f"`{field}` should {rest.partition(', unable')[0]}." if should else f"`{field}`: {error['msg']}."


def _sendable(text: str) -> str:
    """A message can quote input, and JSON input can hold half a surrogate pair."""
    return text[:_MAX_DETAIL_LENGTH].encode(errors="replace").decode()
