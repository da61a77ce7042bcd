"""Who is asking, and who else may."""

from dataclasses import dataclass

from fastapi import APIRouter, Request
from pydantic import Field

from ...api.upkeep import tokens, visits
from ...store.tokens import Role, TokenRecord
from ..access import sign_in_link
from ..context import OWNERS_ONLY, Body, Caller, Database, Page, Paging, Settings, Text
from ..limits import MAX_EXAMPLE_VERTICES

router = APIRouter(tags=["people"])


@dataclass(frozen=True)
class Me:
    reviewer: str
    role: Role
    cypher_allowed: bool


class NewToken(Body):
    reviewer: Text
    role: Role = "reviewer"
    same_person: bool = Field(default=False, description="Allow a name that is in use.")


class Seen(Body):
    subject: Text
    things: list[Text] = Field(max_length=MAX_EXAMPLE_VERTICES)


class TokenName(Body):
    token: Text


@dataclass(frozen=True)
class Invitation:
    reviewer: str
    token: str
    link: str
    """Signs them in."""


@router.get("/me")
async def read_caller(caller: Caller, settings: Settings) -> Me:
    """Whose token this is."""
    return Me(caller.reviewer, caller.role, settings.allow_cypher)


@router.post("/me/seen", status_code=204)
def mark_seen(store: Database, caller: Caller, body: Seen) -> None:
    """Take the mark of news off some things, on your own pages."""
    visits.mark_seen(store, caller.reviewer, body.subject, body.things)


@router.get("/tokens", dependencies=OWNERS_ONLY)
def list_tokens(store: Database, window: Paging) -> Page[TokenRecord]:
    """For owners: who has a token."""
    return window.of(tokens.tokens(store))


@router.post("/tokens", dependencies=OWNERS_ONLY)
def add_token(request: Request, store: Database, settings: Settings, body: NewToken) -> Invitation:
    """For owners: make a token, which is shown this once."""
    if body.reviewer.strip().casefold() == settings.reviewer.casefold() and not body.same_person:
        raise tokens.name_taken(settings.reviewer)
    token = tokens.add_token(store, body.reviewer, body.role, same_person=body.same_person)
    link = sign_in_link(settings.public_url or str(request.base_url).rstrip("/"), token)
    return Invitation(body.reviewer, token, link)


@router.post("/tokens/revoke", status_code=204, dependencies=OWNERS_ONLY)
def revoke_token(store: Database, body: TokenName) -> None:
    """For owners: revoke a token by its id, or all of a reviewer's. Their sessions end too."""
    tokens.revoke_token(store, body.token)
