"""What a route can ask for. Each is async so that FastAPI does not spend a thread on it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Annotated, Any, Generic, TypeVar

from fastapi import Depends, Query, Request, Response
from pydantic import BaseModel, ConfigDict, Field, StringConstraints

from ..store.connection import Store
from ..store.tokens import Person
from .access import check_owner
from .limits import MAX_CYPHER_LENGTH, MAX_OFFSET, MAX_PAGE_SIZE, MAX_TEXT_LENGTH, MAX_WAIT_SECONDS
from .preparation import Preparation
from .runs import Run, Runs
from .settings import ServiceSettings
from .uploads import Uploads

Item = TypeVar("Item")

Text = Annotated[str, StringConstraints(max_length=MAX_TEXT_LENGTH)]
Cypher = Annotated[str, StringConstraints(max_length=MAX_CYPHER_LENGTH)]
Offset = Annotated[int, Query(ge=0, le=MAX_OFFSET)]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Wait = Annotated[
    float, Query(ge=0, le=MAX_WAIT_SECONDS, description="Seconds to wait for the run to finish.")
]


class Body(BaseModel):
    """A misspelt field is refused, not ignored."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class Page(BaseModel, Generic[Item]):
    items: list[Item]
    next_offset: int | None = Field(description="The `offset` of the next page, or null on the last.")


@dataclass(frozen=True)
class Window:
    offset: int
    limit: int

    @property
    def end(self) -> int:
        return self.offset + self.limit

    def of(self, everything: Sequence[Item]) -> Page[Item]:
        return self.read(lambda offset, limit: everything[offset : offset + limit])

    def read(self, fetch: Callable[[int, int], Sequence[Item]]) -> Page[Item]:
        items = fetch(self.offset, self.limit + 1)
        return Page(
            items=list(items[: self.limit]), next_offset=self.end if len(items) > self.limit else None
        )


@dataclass(frozen=True)
class Starter:
    runs: Runs
    response: Response
    wait: float
    preparation: Preparation

    async def __call__(self, work: Callable[[], Item], *, slow: bool = False) -> Run[Item]:
        """Start `work`. The answer is 200 with its result, its failure's status, or 202 if it goes on."""
        run = await self.runs.wait(self.runs.start(work, slow=slow).id, self.wait)
        run.raise_failure()
        if run.status != "done":
            run = self.preparation.told_in(run)
            self.response.status_code = 202
            self.response.headers["Location"] = f"/api/runs/{run.id}"
        return run


STILL_RUNNING: dict[int | str, dict[str, Any]] = {
    202: {"model": Run[None], "description": "Not finished yet. Poll the run at `Location`."}
}


async def _store(request: Request) -> Any:
    return request.app.state.store


async def _settings(request: Request) -> Any:
    return request.app.state.settings


async def _runs(request: Request) -> Any:
    return request.app.state.runs


async def _uploads(request: Request) -> Any:
    return request.app.state.uploads


async def _person(request: Request) -> Any:
    return request.state.person


async def _reviewer(request: Request) -> Any:
    return request.state.person.reviewer


async def _owner(request: Request) -> None:
    check_owner(request.state.person)


async def _window(offset: Offset = 0, limit: Annotated[int, Query(ge=1, le=MAX_PAGE_SIZE)] = 100) -> Window:
    return Window(offset, limit)


async def _starter(request: Request, response: Response, wait: Wait = 5) -> Starter:
    return Starter(request.app.state.runs, response, wait, request.app.state.preparation)


Database = Annotated[Store, Depends(_store)]
Settings = Annotated[ServiceSettings, Depends(_settings)]
AllRuns = Annotated[Runs, Depends(_runs)]
AllUploads = Annotated[Uploads, Depends(_uploads)]
Caller = Annotated[Person, Depends(_person)]
Reviewer = Annotated[str, Depends(_reviewer)]
Paging = Annotated[Window, Depends(_window)]
Start = Annotated[Starter, Depends(_starter)]
OWNERS_ONLY = [Depends(_owner)]
